//! A change to one file as a patch that `git apply` takes.

use std::io::{self, IsTerminal, Write};

use flate2::Compression;
use flate2::write::ZlibEncoder;

use super::diff;
use crate::store::checkpoint::{Version, Versions};
use crate::value::text;

/// git ignores a line that belongs to no patch, so what can't be shown gets a remark.
pub fn write(path: &[u8], versions: io::Result<Versions>, out: &mut dyn Write) -> io::Result<()> {
    match versions {
        Ok(Versions { now: Some(now), then: Some(then) }) if now.is_link != then.is_link => {
            between(path, Some(&now), None, out)?;
            between(path, None, Some(&then), out)
        }
        Ok(Versions { now, then }) => between(path, now.as_ref(), then.as_ref(), out),
        Err(error) => writeln!(out, "Not shown: {} ({error}).", text::printable(&text::from_bytes(path))),
    }
}

fn between(path: &[u8], old: Option<&Version>, new: Option<&Version>, out: &mut dyn Write) -> io::Result<()> {
    let (a, b) = (quoted("a/", path), quoted("b/", path));
    let modes = match (old.map(|old| old.mode), new.map(|new| new.mode)) {
        (None, Some(mode)) => format!("new file mode {mode:o}\n"),
        (Some(mode), None) => format!("deleted file mode {mode:o}\n"),
        (Some(old), Some(new)) if old != new => format!("old mode {old:o}\nnew mode {new:o}\n"),
        _ => String::new(),
    };
    let [before, after] = [old, new].map(|version| version.map_or(&[][..], |version| &version.bytes));
    if before == after && modes.is_empty() {
        return writeln!(out, "Not shown: {b} (git has no patch for this change of mode).");
    }
    write!(out, "diff --git {a} {b}\n{modes}")?;
    let none = "0".repeat(old.or(new).map_or(0, |version| version.id.len()));
    let [old_id, new_id] = [old, new].map(|version| version.map_or(&none, |version| &version.id));
    if old_id != new_id {
        writeln!(out, "index {old_id}..{new_id}")?;
    }
    let [from, to] = [(old, &a), (new, &b)].map(|(version, name)| version.map_or("/dev/null", |_| name));
    match (as_text(before), as_text(after)) {
        _ if before == after => Ok(()),
        (Some(before), Some(after)) => {
            writeln!(out, "--- {from}\n+++ {to}")?;
            diff::unified(before, after, out)
        }
        _ if io::stdout().is_terminal() => writeln!(out, "Binary files {from} and {to} differ"),
        _ => binary(after, out),
    }
}

/// `None` if it holds anything that a terminal would act on.
fn as_text(bytes: &[u8]) -> Option<&str> {
    let is_plain =
        |text: &&str| text.lines().flat_map(|line| line.split('\t')).all(|part| text::printable(part) == part);
    str::from_utf8(bytes).ok().filter(is_plain)
}

fn binary(content: &[u8], out: &mut dyn Write) -> io::Result<()> {
    /// A line begins with the letter that counts its bytes.
    const LENGTHS: &[u8; 52] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(content)?;
    writeln!(out, "GIT binary patch\nliteral {}", content.len())?;
    for line in encoder.finish()?.chunks(LENGTHS.len()) {
        let mut padded = line.to_vec();
        padded.resize(line.len().next_multiple_of(4), 0);
        writeln!(out, "{}{}", char::from(LENGTHS[line.len() - 1]), base85::encode(&padded))?;
    }
    writeln!(out)
}

/// The path as git writes it in a header.
fn quoted(side: &str, path: &[u8]) -> String {
    let is_plain = |byte: &u8| byte.is_ascii_graphic() && !b"\"\\".contains(byte);
    let escaped = |byte: &u8| {
        if is_plain(byte) || *byte == b' ' { char::from(*byte).to_string() } else { format!("\\{byte:03o}") }
    };
    let name: String = path.iter().map(escaped).collect();
    if path.iter().all(is_plain) { format!("{side}{name}") } else { format!("\"{side}{name}\"") }
}
