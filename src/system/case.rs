//! Letter case in names.
//!
//! What exists is resolved to the spelling that the disk stores, so paths compare byte for byte. That leaves a name
//! which doesn't exist yet, and a disk of whose folding the platform knows nothing. So:
//!
//! - A name that rootfence guards (a secret, a protected file, a program) matches in any case, on every platform.
//! - The user's own globs match as [`Platform::case`](super::Platform) says.
//! - git's ignore patterns match as git's own `core.ignoreCase` says.

/// A guarded name in the spelling that the tables hold.
pub fn guarded(name: &str) -> String {
    name.to_ascii_lowercase()
}

/// Whether `path` is the guarded path `listed`, or lies below it.
pub fn is_guarded_by(path: impl AsRef<[u8]>, listed: impl AsRef<[u8]>) -> bool {
    let (path, listed) = (path.as_ref(), listed.as_ref());
    path.split_at_checked(listed.len())
        .is_some_and(|(start, rest)| matches!(rest, [] | [b'/', ..]) && start.eq_ignore_ascii_case(listed))
}

/// Whether `name` begins as guarded names do.
pub fn starts_with(name: &[u8], start: &str) -> bool {
    name.get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start.as_bytes()))
}

/// Whether `name` ends as guarded names do.
pub fn ends_with(name: &[u8], ending: &str) -> bool {
    name.len().checked_sub(ending.len()).is_some_and(|start| name[start..].eq_ignore_ascii_case(ending.as_bytes()))
}
