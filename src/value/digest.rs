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
