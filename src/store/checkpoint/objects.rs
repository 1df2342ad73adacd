//! Content-addressed objects in git's loose format, for a repository and for the private store alike.
//!
//! They are written here rather than by git, so that no filter or line-ending setting ever touches the bytes.

use std::cell::RefCell;
use std::fmt;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdin, ChildStdout, Stdio};

use flate2::Compression;
use flate2::read::ZlibDecoder;
use flate2::write::ZlibEncoder;
use sha1::digest::DynDigest;

use super::room_of;
use crate::system::git::run::Git;
use crate::system::git::{SHA1_BYTES, SHA256_BYTES};
use crate::system::os;
use crate::value::digest::hex;

/// A SHA-1 or, in a repository that uses it, a SHA-256.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Id {
    bytes: [u8; SHA256_BYTES],
    length: u8,
}

/// The type of an object, as its header names it.
#[derive(Clone, Copy)]
pub enum Type {
    Blob,
    Tree,
    Commit,
}

impl Type {
    fn name(self) -> &'static str {
        match self {
            Self::Blob => "blob",
            Self::Tree => "tree",
            Self::Commit => "commit",
        }
    }
}

impl Id {
    pub fn from_bytes(raw: &[u8]) -> Self {
        let (mut bytes, length) = ([0; SHA256_BYTES], raw.len().min(SHA256_BYTES));
        bytes[..length].copy_from_slice(&raw[..length]);
        Self { bytes, length: length as u8 }
    }

    pub fn parse(text: &str) -> io::Result<Self> {
        let bytes: Option<Vec<u8>> =
            (0..text.len() / 2).map(|at| u8::from_str_radix(text.get(2 * at..2 * at + 2)?, 16).ok()).collect();
        let bytes = bytes.filter(|bytes| matches!(bytes.len(), SHA1_BYTES | SHA256_BYTES));
        bytes
            .map(|bytes| Self::from_bytes(&bytes))
            .ok_or_else(|| io::Error::other(format!("`{}` is not an object id", text.escape_default())))
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes[..self.length.into()]
    }

    pub fn is_empty_blob(self) -> bool {
        Self::of_content(self.length.into(), Type::Blob, b"").is_ok_and(|empty| empty == self)
    }

    pub fn of_content(length: usize, kind: Type, content: &[u8]) -> io::Result<Self> {
        Self::of(length, kind, content.len() as u64, content, &mut io::sink())
    }

    /// The id of an object whose `size` bytes come from `content`, which is also copied to `copy`.
    pub fn of(length: usize, kind: Type, size: u64, content: impl Read, copy: &mut dyn Write) -> io::Result<Self> {
        let mut digest: Box<dyn DynDigest> =
            if length == SHA256_BYTES { Box::new(sha2::Sha256::default()) } else { Box::new(sha1::Sha1::default()) };
        let header = format!("{} {size}\0", kind.name());
        let mut object = header.as_bytes().chain(content.take(size));
        let mut buffer = vec![0; (header.len() + size as usize).min(1 << 17)];
        loop {
            let read = object.read(&mut buffer)?;
            if read == 0 && object.get_ref().1.limit() > 0 {
                return Err(changed());
            } else if read == 0 {
                let mut id = [0; SHA256_BYTES];
                digest
                    .finalize_into_reset(&mut id[..length])
                    .map_err(|_| io::Error::other("the digest has another length"))?;
                return Ok(Self::from_bytes(&id[..length]));
            }
            digest.update(&buffer[..read]);
            copy.write_all(&buffer[..read])?;
        }
    }

    /// Copies the object, and fails if this is no longer its id.
    fn copy_checked(self, kind: Type, size: u64, content: impl Read, copy: &mut dyn Write) -> io::Result<()> {
        if Self::of(self.length.into(), kind, size, content, copy)? == self { Ok(()) } else { Err(changed()) }
    }
}

fn compressed(object: &[u8]) -> io::Result<Vec<u8>> {
    // Setting up its tables takes longer than compressing a usual file does.
    thread_local!(static ENCODER: RefCell<ZlibEncoder<Vec<u8>>> = ZlibEncoder::new(Vec::new(), Compression::fast()).into());
    ENCODER.with_borrow_mut(|encoder| encoder.write_all(object).and_then(|()| encoder.reset(Vec::new())))
}

fn changed() -> io::Error {
    io::Error::new(io::ErrorKind::Interrupted, "a file changed while it was being saved")
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex(self.as_bytes()))
    }
}

/// A directory of loose objects.
pub struct Loose {
    pub directory: PathBuf,
}

impl Loose {
    pub fn path(&self, id: Id) -> PathBuf {
        let name = id.to_string();
        self.directory.join(&name[..2]).join(&name[2..])
    }

    /// The length of its file. A power cut may leave an empty file, which is as good as none.
    pub fn size(&self, id: Id) -> Option<u64> {
        self.path(id).metadata().ok().map(|file| file.len()).filter(|size| *size > 0)
    }

    /// What these take on the disk.
    pub fn room(&self, ids: impl IntoIterator<Item = Id>) -> u64 {
        ids.into_iter().map(|id| room_of(&self.path(id))).sum()
    }

    pub fn has(&self, id: Id) -> bool {
        self.size(id).is_some()
    }

    /// Whether it is here, and reads back as what it should be.
    pub fn has_intact(&self, id: Id, kind: Type) -> bool {
        let Ok(Some((size, content))) = self.open(id) else { return false };
        Id::of(id.as_bytes().len(), kind, size, content, &mut io::sink()).is_ok_and(|found| found == id)
    }

    /// Stores `bytes` unless they are here intact. Gives their id.
    pub fn add(&self, id_length: usize, kind: Type, bytes: &[u8]) -> io::Result<Id> {
        let id = Id::of_content(id_length, kind, bytes)?;
        if !self.has_intact(id, kind) {
            self.write(id, kind, bytes.len() as u64, bytes)?;
        }
        Ok(id)
    }

    /// Stores the object under `id`, or fails if its content has changed since it was hashed.
    pub fn write(&self, id: Id, kind: Type, size: u64, content: impl Read) -> io::Result<()> {
        /// The command waits while its victims are saved, and large files seldom compress well.
        const COMPRESSED_BYTES: u64 = 256 << 10;
        let path = self.path(id);
        let directory = path.parent().unwrap_or(&self.directory);
        fs::create_dir_all(directory)?;
        // git clears away files with this prefix that a killed process left behind.
        let mut file = tempfile::Builder::new().prefix("tmp_obj_").tempfile_in(directory)?;
        if size <= COMPRESSED_BYTES {
            let mut object = Vec::new();
            id.copy_checked(kind, size, content, &mut object)?;
            file.write_all(&compressed(&object)?)?;
        } else {
            let mut encoder = ZlibEncoder::new(file.as_file_mut(), Compression::none());
            id.copy_checked(kind, size, content, &mut encoder)?;
            encoder.finish()?;
        }
        os::set_mode(file.path(), 0o444)?;
        file.persist(path).map(drop).map_err(io::Error::from)
    }

    /// The object's size and content, if it is here.
    pub fn open(&self, id: Id) -> io::Result<Option<(u64, impl Read + use<>)>> {
        if !self.has(id) {
            return Ok(None);
        }
        let file = File::open(self.path(id))?;
        let (mut reader, mut header) = (BufReader::new(ZlibDecoder::new(file)), Vec::new());
        reader.read_until(0, &mut header)?;
        let size = String::from_utf8_lossy(&header)
            .trim_end_matches('\0')
            .split(' ')
            .nth(1)
            .and_then(|size| size.parse().ok());
        Ok(Some((size.ok_or_else(|| io::Error::other(format!("the stored object {id} is damaged")))?, reader)))
    }
}

/// A running `git cat-file`, for a repository's objects wherever they are packed.
pub struct Batch {
    child: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
}

impl Batch {
    pub fn for_reading(git: &Git) -> io::Result<Self> {
        Self::start(git, "--batch")
    }

    /// It tells which objects there are, and gives no content.
    pub fn for_finding(git: &Git) -> io::Result<Self> {
        Self::start(git, "--batch-check")
    }

    fn start(git: &Git, mode: &str) -> io::Result<Self> {
        let mut command = git.command(&["cat-file", mode])?;
        let mut child = command
            .env("GIT_NO_REPLACE_OBJECTS", "1")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        let (input, output) = child.stdin.take().zip(child.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
        Ok(Self { child, input, output: BufReader::new(output) })
    }

    /// The id and size of what `name` names, if it exists.
    pub fn find(&mut self, name: &str) -> io::Result<Option<(Id, u64)>> {
        self.input.write_all(format!("{name}\n").as_bytes())?;
        self.answer()
    }

    /// Those of `items` whose objects the repository lacks. Only for a batch that is [`Self::for_finding`].
    pub fn lacking<T>(&mut self, mut items: Vec<T>, id: impl Fn(&T) -> Id) -> io::Result<Vec<T>> {
        /// Asking one at a time is slow, and this many questions or answers fit any system's pipe.
        const AT_ONCE: usize = 128;
        let mut answers = Vec::new();
        for chunk in items.chunks(AT_ONCE) {
            self.input.write_all(chunk.iter().map(|item| format!("{}\n", id(item))).collect::<String>().as_bytes())?;
            for _ in chunk {
                answers.push(self.answer()?.is_none());
            }
        }
        let mut answers = answers.into_iter();
        items.retain(|_| answers.next() == Some(true));
        Ok(items)
    }

    fn answer(&mut self) -> io::Result<Option<(Id, u64)>> {
        // An object that was read before this one left its closing line end.
        let mut lines = self.output.by_ref().lines().filter(|line| line.as_ref().map_or(true, |line| !line.is_empty()));
        let line = lines.next().ok_or_else(|| io::Error::other("git cat-file ended early"))??;
        match line.split(' ').collect::<Vec<_>>()[..] {
            [id, _, size] => Ok(Some((Id::parse(id)?, size.parse().map_err(io::Error::other)?))),
            _ => Ok(None),
        }
    }

    /// The content of the object just found. It must be read to its end.
    pub fn content(&mut self, size: u64) -> impl Read {
        self.output.by_ref().take(size)
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        // It only reads, so it can be ended at any point; an error means that it has ended already.
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
