//! A shell's options.

/// The options of `set`, `shopt` and `setopt` that change what a command does.
#[derive(Clone, Copy, PartialEq)]
pub enum ShellOption {
    AllExport,
    DotGlob,
    ErrExit,
    ExtendedGlob,
    GlobStar,
    LastPipe,
    NoCaseGlob,
    NoGlob,
    NoUnset,
    NullGlob,
    Physical,
    PipeFail,
    ShWordSplit,
    XTrace,
}

impl ShellOption {
    /// zsh ignores letter case and underscores in a name.
    pub fn named(name: &str) -> Option<Self> {
        Some(match name.to_ascii_lowercase().replace('_', "").as_str() {
            "allexport" => Self::AllExport,
            "dotglob" | "globdots" => Self::DotGlob,
            "errexit" => Self::ErrExit,
            "extendedglob" => Self::ExtendedGlob,
            "globstar" => Self::GlobStar,
            "lastpipe" => Self::LastPipe,
            "nocaseglob" => Self::NoCaseGlob,
            "noglob" => Self::NoGlob,
            "nounset" => Self::NoUnset,
            "nullglob" => Self::NullGlob,
            "physical" => Self::Physical,
            "pipefail" => Self::PipeFail,
            "shwordsplit" => Self::ShWordSplit,
            "xtrace" => Self::XTrace,
            _ => return None,
        })
    }

    pub fn lettered(letter: char) -> Option<Self> {
        match letter {
            'a' => Some(Self::AllExport),
            'e' => Some(Self::ErrExit),
            'f' => Some(Self::NoGlob),
            'u' => Some(Self::NoUnset),
            'x' => Some(Self::XTrace),
            _ => None,
        }
    }
}

/// The options that are on, a bit for each.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct ShellOptions(u16);

impl ShellOptions {
    pub fn has(self, option: ShellOption) -> bool {
        self.0 & 1 << option as u16 != 0
    }

    pub fn turn_on(&mut self, option: ShellOption) {
        self.0 |= 1 << option as u16;
    }

    pub fn turn_off(&mut self, option: ShellOption) {
        self.0 &= !(1 << option as u16);
    }

    /// The options where two branches meet. One that makes a command do less holds only if both have it.
    pub fn join(self, other: Self) -> Self {
        use ShellOption::{ErrExit, NoGlob, NoUnset, PipeFail};
        let restraining = Self::from_iter([ErrExit, NoGlob, NoUnset, PipeFail]);
        Self((self.0 & other.0) | ((self.0 | other.0) & !restraining.0))
    }
}

impl FromIterator<ShellOption> for ShellOptions {
    fn from_iter<I: IntoIterator<Item = ShellOption>>(options: I) -> Self {
        let mut all = Self::default();
        options.into_iter().for_each(|option| all.turn_on(option));
        all
    }
}
