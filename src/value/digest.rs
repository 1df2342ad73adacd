//! Hashes as text.

use sha2::{Digest, Sha256};

pub fn hex(bytes: &[u8]) -> String {
    bytes
        .iter()
        .flat_map(|byte| [byte >> 4, byte & 15])
        .filter_map(|digit| char::from_digit(digit.into(), 16))
        .collect()
}

/// Twelve hex digits that stand for `text`.
pub fn short_hash(text: &str) -> String {
    hex(&Sha256::digest(text)[..6])
}

/// A whole hash of `parts`, in which it matters where each ends.
pub fn hash_of_all(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    let add = |hash: Sha256, part: &[u8]| hash.chain_update((part.len() as u64).to_le_bytes()).chain_update(part);
    hex(&parts.into_iter().fold(Sha256::new(), |hash, part| add(hash, part.as_ref())).finalize())
}
