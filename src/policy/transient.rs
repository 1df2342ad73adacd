//! The names of what running programs write and remove as they go. Losing it is no news.

use super::build_output::ALWAYS_BUILT;
use crate::system::AbsPath;

const LOG_ENDINGS: &[&str] = &[".log", ".out", ".err", ".pid"];
#[rustfmt::skip]
const CACHE_ENDINGS: &[&str] = &[
    ".pyc", ".pyo", ".o", ".obj", ".a", ".so", ".dylib", ".class", ".d", ".tsbuildinfo", ".eslintcache", ".coverage",
    ".swp", ".tmp", ".DS_Store", "-shm",
];
#[rustfmt::skip]
const CACHE_FOLDERS: &[&str] = &[
    ".cache", "cache", "caches", "logs", "log", "tmp", ".tmp", "temp", ".terraform", ".direnv", ".pnpm-store", ".yarn",
    ".bundle", "vendor", "Pods", "bower_components", "site-packages", ".hypothesis", "playwright-report", "test-results",
];

/// A rotated log has a number after its name.
pub fn is_log(path: &[u8]) -> bool {
    let digits = path.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    let unrotated = path[..path.len() - digits].strip_suffix(b".").filter(|_| digits > 0).unwrap_or(path);
    LOG_ENDINGS.iter().any(|ending| unrotated.ends_with(ending.as_bytes()))
}

/// Whether a file of this path, where git ignores it, is a cache or has been compiled.
pub fn is_cache(path: &[u8]) -> bool {
    CACHE_ENDINGS.iter().any(|ending| path.ends_with(ending.as_bytes()))
}

/// Whether a folder of this name, where git ignores it, holds logs, a cache or fetched packages.
pub fn is_folder(name: &str) -> bool {
    CACHE_FOLDERS.contains(&name) || ALWAYS_BUILT.contains(&name)
}

/// Whether an ignored file or folder of this name is a log or a cache.
pub fn is_any(path: &AbsPath) -> bool {
    is_made_by_tools(path) || is_folder(path.name())
}

/// As `is_any`, without the folders such as `tmp` and `vendor`, in which people keep things too.
pub fn is_made_by_tools(path: &AbsPath) -> bool {
    let name = path.name();
    is_log(name.as_bytes()) || is_cache(name.as_bytes()) || name == ".cache" || ALWAYS_BUILT.contains(&name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_is_known_by_its_ending_even_when_rotated() {
        for path in ["debug.log", "a/server.out", "app.log.12"] {
            assert!(is_log(path.as_bytes()), "{path}");
        }
        for path in ["changelog", "log.rs", "app.log1", "app.db-wal", "7"] {
            assert!(!is_log(path.as_bytes()), "{path}");
        }
    }
}
