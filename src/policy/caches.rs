//! The caches of package managers and build tools, which those fill again. One table serves every platform, since no
//! tool of another would use one of these paths.

use super::place::Places;
use crate::system::AbsPath;

/// Below home. All at and below each is a cache.
#[rustfmt::skip]
const IN_HOME: &[&str] = &[
    // JavaScript
    ".npm", ".yarn/cache", ".yarn/berry/cache", ".yarn/berry/metadata", ".pnpm-store", ".local/share/pnpm/store",
    "Library/pnpm/store", ".bun/install/cache", ".node-gyp", ".electron-gyp", ".nvm/.cache", ".expo/cache",
    // Rust, Go, C
    ".cargo/registry", ".cargo/git", ".rustup/downloads", ".rustup/tmp", "go/pkg/mod", "go/pkg/sumdb", ".ccache",
    ".conan/data", ".conan2/p",
    // The JVM and Android
    ".gradle/caches", ".gradle/daemon", ".gradle/wrapper", ".gradle/native", ".gradle/.tmp", ".gradle/jdks",
    ".m2/repository",
    ".m2/wrapper", ".ivy2/cache", ".sbt/boot", ".konan/cache", ".android/cache", ".android/build-cache",
    // Python, Ruby, PHP
    ".pip/cache", ".conda/pkgs", "miniconda3/pkgs", "anaconda3/pkgs", "miniforge3/pkgs", ".pyenv/cache",
    ".bundle/cache", ".gem/specs", ".rbenv/cache", ".composer/cache",
    // Apple's tools
    "Library/Developer/Xcode/DerivedData", "Library/Developer/Xcode/iOS DeviceSupport",
    "Library/Developer/Xcode/watchOS DeviceSupport", "Library/Developer/Xcode/tvOS DeviceSupport",
    "Library/Developer/CoreSimulator/Caches", ".cocoapods/repos/trunk", ".swiftpm/cache",
    // Windows
    "AppData/Local/npm-cache", "AppData/Roaming/npm-cache", "AppData/Local/Yarn/Cache", "AppData/Local/Yarn/Berry/cache",
    "AppData/Local/pnpm/store", "AppData/Local/pnpm-cache", "AppData/Local/node-gyp", "AppData/Local/deno",
    "AppData/Local/electron/Cache", "AppData/Local/electron-builder/Cache", "AppData/Local/ms-playwright",
    "AppData/Local/Cypress/Cache", "AppData/Local/pip/cache", "AppData/Local/pip/Cache", "AppData/Local/uv/cache",
    "AppData/Local/pypoetry/Cache", "AppData/Local/go-build", "AppData/Local/NuGet", "AppData/Local/Composer",
    "AppData/Local/Pub/Cache", "AppData/Local/Mozilla/sccache", "AppData/Local/vcpkg/archives",
    "AppData/Local/Microsoft/TypeScript", "AppData/Local/CrashDumps", "scoop/cache",
    // Others
    ".nuget/packages", ".local/share/NuGet", ".pub-cache", ".hex/packages", ".cabal/packages", ".stack/pantry",
    ".terraform.d/plugin-cache", ".kube/cache", ".kube/http-cache", ".dartServer", ".asdf/downloads",
    ".julia/compiled",
];
const OF_THE_SYSTEM: &[&str] = &[
    "/var/cache/apt",
    "/var/lib/apt/lists",
    "/var/cache/apk",
    "/var/cache/dnf",
    "/var/cache/yum",
    "/var/cache/pacman",
];

/// Below home. Each entry of these is the cache of some program.
const SHARED: &[&str] = &[".cache", "Library/Caches"];
/// But these keep there what may not be had again: a login, models and data sets, an editor's history, unsent files.
const NO_CACHES: &[&str] = &["huggingface", "lm-studio", "JetBrains", "Google", "rclone", "CloudKit"];

/// Directories in home that are mostly caches, with a file of settings at most.
const MOSTLY_CACHES: &[&str] = &[".cache", ".gradle", ".m2", ".ivy2", ".nuget", ".yarn"];

fn is_within(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

impl Places<'_> {
    /// Whether `path` is a well-known cache, or lies in one.
    pub fn is_cache(&self, path: &AbsPath) -> bool {
        let Some(in_home) = self.in_home(path) else {
            return OF_THE_SYSTEM.iter().any(|cache| is_within(path.as_str(), cache));
        };
        let of_program = SHARED.iter().find_map(|folder| in_home.strip_prefix(folder)?.strip_prefix('/'));
        // People also clone into these folders.
        let is_checkout = |rest: &str| {
            let folder = path.ancestors().nth(rest.matches('/').count());
            folder.is_some_and(|folder| self.disk.metadata(&folder.join(".git")).is_some())
        };
        IN_HOME.iter().any(|cache| is_within(in_home, cache))
            || of_program.is_some_and(|rest| !NO_CACHES.iter().any(|name| is_within(rest, name)) && !is_checkout(rest))
    }

    /// Whether `path` is a directory in home whose loss is no catastrophe.
    pub fn is_home_of_caches(&self, path: &AbsPath) -> bool {
        self.in_home(path).is_some_and(|name| MOSTLY_CACHES.contains(&name) || IN_HOME.contains(&name))
    }
}
