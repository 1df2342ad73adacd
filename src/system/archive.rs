//! The names of the files in an archive.

use std::io::{self, BufRead, BufReader, Read};

use flate2::bufread::MultiGzDecoder;

use super::{AbsPath, FileSystem};
use crate::limits;
use crate::value::text;

/// Those of a zip, a tar or a gzipped tar, as far as the limits let them be read. Of another format, none.
pub fn files_in(disk: &dyn FileSystem, archive: &AbsPath) -> Vec<String> {
    let mut names = Vec::new();
    // The program too unpacks what comes before a fault.
    let _ = read(disk, archive, &mut names);
    names
}

fn read(disk: &dyn FileSystem, archive: &AbsPath, names: &mut Vec<String>) -> io::Result<()> {
    let mut file = BufReader::new(disk.open(archive)?);
    let mut add = |name: &[u8]| {
        names.extend((!name.ends_with(b"/")).then(|| text::from_bytes(name).into_owned()));
        names.len() < limits::EFFECTS
    };
    let stream: Box<dyn Read> = match file.fill_buf()? {
        [b'P', b'K', ..] => {
            let zip =
                rawzip::ZipArchive::from_slice(disk.read(archive, limits::ARCHIVE_BYTES)?).map_err(io::Error::other)?;
            let mut entries = zip.entries();
            while entries.next_entry().map_err(io::Error::other)?.is_some_and(|entry| add(entry.file_path().as_ref())) {
            }
            return Ok(());
        }
        [0x1f, 0x8b, ..] => Box::new(MultiGzDecoder::new(file)),
        _ => Box::new(file),
    };
    for entry in tar::Archive::new(stream.take(limits::ARCHIVE_BYTES as u64)).entries()? {
        let entry = entry?;
        if !entry.header().entry_type().is_dir() && !add(&entry.path_bytes()) {
            break;
        }
    }
    Ok(())
}
