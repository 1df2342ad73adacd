//! The names of the files in an archive.

use std::io::{self, BufRead, BufReader, Read};

use flate2::bufread::MultiGzDecoder;

use super::{AbsPath, FileSystem};
use crate::limits;
use crate::value::text;

/// What `xz -9` needs to be unpacked.
const XZ_KILOBYTES: u32 = 66 << 10;

/// The names in a zip, or in a tar that is plain or in gzip, bzip2, xz or zstd, as far as the limits let them be read.
/// Any other format gives none.
pub fn files_in(disk: &dyn FileSystem, archive: &AbsPath) -> Vec<String> {
    let mut names = Vec::new();
    // tar and unzip also unpack what comes before a fault, so those names count.
    let _ = read(disk, archive, &mut names);
    names
}

fn read(disk: &dyn FileSystem, archive: &AbsPath, names: &mut Vec<String>) -> io::Result<()> {
    let mut file = BufReader::new(disk.open(archive)?);
    // Gives whether there is room for more.
    let mut add = |name: &[u8]| {
        if !name.ends_with(b"/") {
            names.push(text::from_bytes(name).into_owned());
        }
        names.len() < limits::EFFECTS
    };
    let stream: Box<dyn Read> = match file.fill_buf()? {
        [b'P', b'K', ..] => {
            let zip =
                rawzip::ZipArchive::from_slice(disk.read(archive, limits::ARCHIVE_BYTES)?).map_err(io::Error::other)?;
            let mut entries = zip.entries();
            while let Some(entry) = entries.next_entry().map_err(io::Error::other)? {
                if !add(entry.file_path().as_ref()) {
                    break;
                }
            }
            return Ok(());
        }
        [0x1f, 0x8b, ..] => Box::new(MultiGzDecoder::new(file)),
        [b'B', b'Z', b'h', ..] => Box::new(bzip2::bufread::MultiBzDecoder::new(file)),
        [0xfd, b'7', b'z', b'X', b'Z', ..] => Box::new(lzma_rust2::XzReader::new_mem_limit(file, true, XZ_KILOBYTES)),
        [0x28, 0xb5, 0x2f, 0xfd, ..] => {
            Box::new(ruzstd::decoding::StreamingDecoder::new(file).map_err(io::Error::other)?)
        }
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
