//! The caches of package managers, which commands in the sandbox may write to.
//!
//! None is a folder of installed programs, such as `~/.cargo/bin` or `~/.local/share/uv`.

use self::Base::{Cache, Data, Home, Moved};
use crate::system::AbsPath;
use crate::system::platform::NATIVE;
use crate::system::process;

#[derive(Clone, Copy)]
enum Base {
    Home,
    /// The platform's folders for caches, and for an application's data.
    Cache,
    Data,
    /// The folder that a variable names, or else this path below home.
    Moved(&'static str, &'static str),
}

/// Opened for everybody, so that the program works from the day it is installed.
const COMMON: &[(Base, &str)] = &[
    (Moved("npm_config_cache", ".npm"), ""),
    (Moved("CARGO_HOME", ".cargo"), "registry"),
    (Moved("CARGO_HOME", ".cargo"), "git"),
    (Moved("XDG_CACHE_HOME", ".cache"), "uv"),
    (Cache, "pip"),
];

/// Opened where the program is on the `PATH`.
const OF_PROGRAMS: &[(&str, Base, &str)] = &[
    ("yarn", Cache, if NATIVE.follows_xdg { "yarn" } else { "Yarn" }),
    ("yarn", Home, ".yarn/berry"),
    ("pnpm", Cache, "pnpm"),
    ("pnpm", Data, "pnpm/store"),
    ("bun", Home, ".bun/install/cache"),
    ("deno", Cache, "deno"),
    ("go", Cache, "go-build"),
    ("go", Moved("GOPATH", "go"), "pkg"),
    ("mvn", Home, ".m2/repository"),
    ("composer", Cache, "composer"),
    ("dotnet", Home, ".nuget/packages"),
];

/// Variables that name a cache itself.
const NAMING: [&str; 4] = ["UV_CACHE_DIR", "PIP_CACHE_DIR", "GOCACHE", "GOMODCACHE"];

fn variable(name: &str) -> Option<AbsPath> {
    AbsPath::from_os(std::env::var_os(name)?)
}

impl Base {
    /// Where it is unless something has moved it.
    fn usual(self) -> &'static str {
        match self {
            Home => "",
            Cache => NATIVE.caches,
            Data => NATIVE.data,
            Moved(_, usual) => usual,
        }
    }

    fn moved(self) -> Option<AbsPath> {
        match self {
            Moved(name, _) => variable(name),
            Cache if NATIVE.follows_xdg => variable("XDG_CACHE_HOME"),
            Data => variable("XDG_DATA_HOME"),
            Home | Cache => None,
        }
    }
}

/// The caches that are the same on anybody's machine.
pub fn common(home: &AbsPath) -> Vec<AbsPath> {
    COMMON.iter().map(|(base, path)| home.join(base.usual()).join(path)).collect()
}

/// This user's caches. A variable may name any folder, so one that holds home or a part of the `PATH` is left out.
pub fn of_this_user(home: &AbsPath) -> Vec<AbsPath> {
    let installed = OF_PROGRAMS.iter().filter(|(program, ..)| process::on_path(program).is_some());
    let rows = COMMON.iter().copied().chain(installed.map(|(_, base, path)| (*base, *path)));
    let caches = rows.map(|(base, path)| base.moved().unwrap_or_else(|| home.join(base.usual())).join(path));
    let path = std::env::var_os("PATH").unwrap_or_default();
    let kept_closed: Vec<AbsPath> =
        std::env::split_paths(&path).filter_map(AbsPath::from_os).chain([home.clone()]).collect();
    let all = caches.chain(NAMING.into_iter().filter_map(variable));
    all.filter(|cache| !kept_closed.iter().any(|folder| folder.is_within(cache))).collect()
}
