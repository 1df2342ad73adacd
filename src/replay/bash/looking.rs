//! Whether a line only looks at files, by its words alone. After a call the disk has changed, so it can't be replayed.

use super::syntax::{self, Outline};
use crate::replay::programs::{self, Arg, Call, listed};
use crate::system::platform::Userland;
use crate::value::Span;

const BUILTINS: &[&str] = &["cd", "pwd", "echo", "printf", "test", "[", "true", "false", ":", "export", "read", "set"];
/// Parsing a longer line would take more time than it could save.
const LONGEST_BYTES: usize = 8 << 10;

pub fn only_looks(line: &str, userland: Userland) -> bool {
    let word = |span: &Span| line.get(span.start..span.end).unwrap_or("");
    let unquoted = |span: &Span| shell_words::split(word(span)).map_or_else(|_| word(span).to_owned(), |w| w.concat());
    let looks = |command: &Outline| {
        let words: Vec<Arg> = command.words.iter().map(|span| Arg::new(unquoted(span))).collect();
        let is_looking = |(program, args): (&Arg, &[Arg])| {
            listed(BUILTINS, &program.text)
                || programs::only_looks(&Call { name: &program.text, program: &program.text, args, userland })
        };
        !command.is_unparsed
            && command.outputs.iter().all(|output| matches!(word(output), "/dev/null" | "1" | "2"))
            && words.split_first().is_none_or(is_looking)
    };
    line.len() <= LONGEST_BYTES && syntax::outline(&syntax::parse(line)).iter().all(looks)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_line_of_known_readers_only_looks() {
        let looking =
            ["git status", "cd src && grep -n 'a b' x | head -n 3 2>&1", "sed -n 1,5p x", "ls -la 2>/dev/null"];
        for line in looking {
            assert!(only_looks(line, Userland::Gnu), "{line}");
        }
        #[rustfmt::skip]
        let changing = [
            "cargo test", "ls > files", "sed -i s/a/b/ x", "echo $(tidy)", "git checkout main", "git diff --output=x",
            "find . -delete", "$TOOL x", "./ls", "cat x | tee y", "if true; then",
        ];
        for line in changing {
            assert!(!only_looks(line, Userland::Gnu), "{line}");
        }
    }
}
