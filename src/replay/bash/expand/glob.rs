//! Pathname expansion: which words are globs, and how the shell's options read them.

use super::{Expander, Field, Shell};
use crate::limits;
use crate::replay::machine::{Glob, Matched, Recursion};
use crate::replay::programs::Arg;
use crate::replay::programs::ShellOption::{DotGlob, ExtendedGlob, GlobStar, NoCaseGlob, NoGlob, NullGlob};
use crate::system::Kind;
use crate::value::pattern::{self, Case};

impl<S: Shell> Expander<'_, S> {
    pub fn globbed(&mut self, fields: Vec<Field>) -> Vec<Arg> {
        let mut args = Vec::with_capacity(fields.len());
        let mut fields = fields.into_iter();
        while let Some(field) = fields.next() {
            let globs = field.may_glob()
                && !self.options.has(NoGlob)
                && field.text.len() <= limits::PATH_BYTES
                && !self.shell.skims_operand(fields.len());
            let paths = if globs { self.glob(&field.pattern(pattern::push_escaped)) } else { None };
            let word = Arg::from(field);
            match paths {
                Some(paths) => args.extend(paths.into_iter().map(|path| word.with(path))),
                None => args.push(word),
            }
        }
        args
    }

    /// The paths that `pattern` matches. `None` if the word stays as it is.
    fn glob(&mut self, pattern: &str) -> Option<Vec<String>> {
        let (pattern, qualifiers) = if self.is_zsh { split_qualifiers(pattern) } else { (pattern, "") };
        let glob = Glob {
            hidden: !self.text_of("GLOBIGNORE").is_empty() || self.options.has(DotGlob) || qualifiers.contains('D'),
            recursion: match (self.is_zsh, self.options.has(GlobStar)) {
                (true, _) => Recursion::Directories,
                (false, true) => Recursion::Everything,
                (false, false) => Recursion::None,
            },
            case: if self.options.has(NoCaseGlob) { Case::Folded } else { Case::Exact },
            only: qualified_kind(qualifiers),
        };
        let pattern =
            if self.is_zsh { zsh_groups(pattern, self.options.has(ExtendedGlob)) } else { pattern.to_owned() };
        if qualifiers.is_empty() && !pattern.split('/').any(pattern::is_wild) {
            return None;
        }
        let vanishes = self.options.has(NullGlob) || qualifiers.contains('N');
        match self.shell.glob(&pattern, glob) {
            Matched::Paths(paths) => Some(paths),
            Matched::Nothing if vanishes => Some(Vec::new()),
            Matched::NothingYet if vanishes && self.shell.choose(2) == Some(0) => Some(Vec::new()),
            Matched::Nothing | Matched::NothingYet => None,
        }
    }
}

/// The one kind of entry that zsh's `(.)`, `(/)` or `(@)` asks for.
fn qualified_kind(qualifiers: &str) -> Option<Kind> {
    let marks = [('.', Kind::File), ('/', Kind::Directory), ('@', Kind::Symlink)];
    let (_, kind) = marks.into_iter().find(|(mark, _)| qualifiers.contains(*mark))?;
    if qualifiers.contains(['^', ',', '-']) { None } else { Some(kind) }
}

/// A zsh pattern, and the qualifiers in parentheses at its end.
fn split_qualifiers(pattern: &str) -> (&str, &str) {
    let split =
        pattern.strip_suffix(')').filter(|inside| !inside.ends_with('\\')).and_then(|inside| inside.rsplit_once('('));
    split.filter(|(_, qualifiers)| !qualifiers.contains('|')).unwrap_or((pattern, ""))
}

/// zsh's `(a|b)` and `^name` in bash's spelling.
fn zsh_groups(pattern: &str, extended: bool) -> String {
    let component = |name: &str| {
        let grouped = name.replace("\\(", "\0").replace('(', "@(").replace('\0', "\\(");
        grouped.strip_prefix('^').filter(|_| extended).map(|rest| format!("!({rest})")).unwrap_or(grouped)
    };
    pattern.split('/').map(component).collect::<Vec<_>>().join("/")
}
