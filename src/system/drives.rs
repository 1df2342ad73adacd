//! Windows' spelling of paths.
//!
//! Inside rootfence every path is one of Unix. A drive is a folder named by its letter, as in Git Bash (`/c/Users`) and in
//! WSL (`/mnt/c/Users`), and a share is `/unc/server/share`.

use crate::value::text;

/// Where a machine has Windows' drives.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Drives {
    folder: &'static str,
}

const SHARES: &str = "/unc/";
const THIS_MACHINE: [&str; 3] = ["localhost", "127.0.0.1", "."];
/// The server under which Windows sees the files of WSL.
const WSL_SERVERS: [&str; 2] = ["wsl$", "wsl.localhost"];

/// The letter that `written` begins with if it names a drive, and what follows the colon.
fn lettered(written: &str) -> Option<(char, &str)> {
    match written.as_bytes() {
        [letter, b':', ..] if letter.is_ascii_alphabetic() => Some((letter.to_ascii_lowercase().into(), &written[2..])),
        _ => None,
    }
}

/// Whether only Windows would spell a path so.
pub fn is_of_windows(written: &str) -> bool {
    written.contains('\\') || lettered(written).is_some()
}

/// Whether `written` leads to the same place from every directory of a drive.
pub fn is_rooted(written: &str) -> bool {
    lettered(written).map_or(written, |(_, rest)| rest).starts_with(['/', '\\'])
}

impl Drives {
    pub const NATIVE: Self = Self { folder: "" };
    pub const WSL: Self = Self { folder: "/mnt" };

    /// The beginning of `path` that is the root of a drive or of a share.
    pub fn root_of(self, path: &str) -> Option<&str> {
        if let Some(shared) = path.strip_prefix(SHARES).filter(|_| self == Self::NATIVE) {
            let ends = shared.match_indices('/').map(|(at, _)| at).chain([shared.len()]);
            return ends.map(|end| &path[..SHARES.len() + end]).nth(1);
        }
        match path.strip_prefix(self.folder)?.as_bytes() {
            [b'/', letter] | [b'/', letter, b'/', ..] if letter.is_ascii_alphabetic() => {
                path.get(..self.folder.len() + 2)
            }
            _ => None,
        }
    }

    pub fn is_root(self, path: &str) -> bool {
        self.root_of(path) == Some(path)
    }

    /// The beginning of `path` that is a user's profile.
    pub fn profile_of(self, path: &str) -> Option<&str> {
        let root = self.root_of(path)?;
        let (folder, rest) = path[root.len()..].strip_prefix('/')?.split_once('/')?;
        let user = rest.split('/').next().filter(|user| !user.is_empty() && folder.eq_ignore_ascii_case("Users"))?;
        Some(&path[..path.len() - rest.len() + user.len()])
    }

    pub fn root(self, letter: char) -> String {
        format!("{}/{}", self.folder, letter.to_ascii_lowercase())
    }

    /// What a program of Windows that runs in `cwd` takes `written` for. A plain relative path stays one.
    pub fn read(self, written: &str, cwd: &str) -> String {
        let slashed = written.replace('\\', "/");
        if let Some(verbatim) = slashed.strip_prefix("//?/").or_else(|| slashed.strip_prefix("//./")) {
            return match (lettered(verbatim), verbatim.split_once('/')) {
                (Some((letter, rest)), _) => self.root(letter) + rest,
                (_, Some((kind, shared))) if kind.eq_ignore_ascii_case("unc") => self.shared(shared, cwd),
                // What isn't known may begin with a drive.
                _ if verbatim.starts_with(text::is_hole) => verbatim.to_owned(),
                _ => format!("/dev/{verbatim}"),
            };
        }
        let here = self.root_of(cwd).unwrap_or("");
        let path = match (lettered(&slashed), slashed.strip_prefix("//")) {
            _ if slashed.eq_ignore_ascii_case("nul") => return "/dev/null".to_owned(),
            (Some((letter, rest)), _) if !rest.starts_with('/') && self.root(letter) == here => format!("./{rest}"),
            (Some((letter, rest)), _) => format!("{}/{}", self.root(letter), rest.trim_start_matches('/')),
            (_, Some(shared)) => self.shared(shared, cwd),
            _ if slashed.starts_with('/') => [here, &slashed].concat(),
            _ => slashed,
        };
        self.folded(without_trailing_dots(&path), cwd)
    }

    /// Two separators that no server follows are taken for one.
    fn shared(self, path: &str, cwd: &str) -> String {
        let mut names = path.trim_start_matches('/').splitn(3, '/');
        let [server, share, rest] = [(); 3].map(|()| names.next().unwrap_or(""));
        let is_among = |servers: &[&str]| servers.iter().any(|known| known.eq_ignore_ascii_case(server));
        match share.as_bytes() {
            [] => format!("{}/{server}", self.root_of(cwd).unwrap_or("")),
            [letter, b'$'] if is_among(&THIS_MACHINE) => format!("{}/{rest}", self.root((*letter).into())),
            _ if self == Self::WSL && is_among(&WSL_SERVERS) => format!("/{rest}"),
            _ => format!("{SHARES}{server}/{share}/{rest}"),
        }
    }

    /// Windows folds `..` by the text alone, and never above the root of a drive.
    fn folded(self, path: String, cwd: &str) -> String {
        let Some(last) = path.match_indices("..").map(|(at, _)| at).last() else { return path };
        let full = if path.starts_with('/') { path.clone() } else { format!("{cwd}/{path}") };
        if !text::is_known(&path[..last]) || !text::is_known(cwd) || !path.split('/').any(|name| name == "..") {
            return path;
        }
        let root = self.root_of(&full).unwrap_or("");
        format!("{root}/{}", super::path::folded(&full[root.len()..]))
    }

    /// `path` as Windows spells it.
    pub fn spell(self, path: &str) -> String {
        let slashed = match self.root_of(path) {
            Some(root) if root.starts_with(SHARES) => format!("//{}", &path[SHARES.len()..]),
            Some(root) => {
                format!("{}:/{}", root[root.len() - 1..].to_uppercase(), path[root.len()..].trim_start_matches('/'))
            }
            None if self == Self::WSL && path.starts_with('/') => format!("//{}/linux{path}", WSL_SERVERS[1]),
            None if path.starts_with('/') => return path.to_owned(),
            None => path.to_owned(),
        };
        slashed.replace('/', "\\")
    }
}

/// Windows drops the dots and spaces at the end of a name.
fn without_trailing_dots(path: &str) -> String {
    let names = path.split('/').map(|name| match name.trim_end_matches(['.', ' ']) {
        "" if name == ".." || name.is_empty() => name,
        "" => ".",
        trimmed => trimmed,
    });
    Vec::from_iter(names).join("/")
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case(r"C:\Users\dev", "/c/Users/dev")]
    #[case("d:/data/", "/d/data/")]
    #[case(r"dist\a.js", "dist/a.js")]
    #[case(r"\Windows", "/c/Windows")]
    #[case("/d", "/c/d")]
    #[case(r"\", "/c/")]
    #[case(r"\\", "/c/")]
    #[case("C:dist", "./dist")]
    #[case("D:", "/d/")]
    #[case(r"..\..\..\..\Users", "/c/Users")]
    #[case(r"C:\Users.\dev. .", "/c/Users/dev")]
    #[case(r"dist\...", "dist/.")]
    #[case(r"\\?\C:\work\odd.", "/c/work/odd.")]
    #[case(r"\\?\UNC\nas\photos\2025", "/unc/nas/photos/2025")]
    #[case(r"\\nas\photos\..\..\x", "/unc/nas/photos/x")]
    #[case(r"\\localhost\D$\data", "/d/data")]
    #[case(r"\\.\PhysicalDrive0", "/dev/PhysicalDrive0")]
    #[case("NUL", "/dev/null")]
    fn a_path_is_read_as_windows_does(#[case] written: &str, #[case] path: &str) {
        assert_eq!(Drives::NATIVE.read(written, "/c/work/app"), path);
    }

    #[rstest]
    #[case(Drives::NATIVE, "/c", r"C:\")]
    #[case(Drives::NATIVE, "/unc/nas/photos/a", r"\\nas\photos\a")]
    #[case(Drives::WSL, "/mnt/d/data", r"D:\data")]
    #[case(Drives::WSL, "/home/dev", r"\\wsl.localhost\linux\home\dev")]
    fn a_path_comes_back_from_its_spelling(#[case] drives: Drives, #[case] path: &str, #[case] spelled: &str) {
        assert_eq!(drives.spell(path), spelled);
        assert_eq!(drives.read(spelled, "/").trim_end_matches('/'), path);
    }
}
