//! `test`, `[` and `[[ ]]`: decided where the values and the disk allow, else taken both ways.

use crate::replay::bash::state::State;
use crate::replay::bash::syntax::{Condition, Word};
use crate::replay::bash::{Bash, Flow};
use crate::replay::machine::{Binding, Expanded, FAILURE, SUCCESS, Succeeds};
use crate::replay::programs::{Arg, listed};
use crate::system::{Follow, Kind, Node};
use crate::value::pattern::{self, Case};
use crate::value::{Token, Unknown, regex, text};

/// A longer test is taken both ways, since each `-a` and `-o` costs stack.
const DECIDED_WORDS: usize = 64;
const BINARY: &[&str] = &["=", "==", "!=", "<", ">", "-eq", "-ne", "-lt", "-le", "-gt", "-ge", "-nt", "-ot", "-ef"];

pub(super) fn test(bash: &mut Bash<'_, '_>, state: State, args: &[Arg]) -> Flow {
    let args = args.split_last().filter(|(last, _)| last.text == "]").map_or(args, |(_, args)| args);
    // `[ -n $NAME ]` holds when the name is empty, so a word that may vanish proves nothing.
    let may_vanish = |arg: &Arg| bash.machine.holes.may_be_empty(&arg.text) && !arg.is_quoted;
    if (args.len() > 1 && !state.is_zsh() && args[0].text != "-z" && args.iter().any(may_vanish))
        || args.len() > DECIDED_WORDS
    {
        return Flow::either(state);
    }
    bash.test_words(state, &args.iter().map(|arg| arg.text.as_str()).collect::<Vec<_>>())
}

impl Bash<'_, '_> {
    fn test_words(&mut self, state: State, words: &[&str]) -> Flow {
        let connective =
            ["-o", "-a"].into_iter().find_map(|wanted| words.iter().skip(1).position(|word| *word == wanted));
        match (words, connective) {
            ([], _) => Flow::failure(state),
            ([word], _) => self.unary(state, "-n", word),
            ([left, operator, right], _) if listed(BINARY, operator) => {
                let mut literal = String::new();
                pattern::push_escaped(&mut literal, right);
                self.binary(state, left, operator, &literal)
            }
            _ if words.contains(&"(") => Flow::either(state),
            (_, Some(at)) if words.len() > 2 => {
                let mut flow = self.test_words(state, &words[..=at]);
                if let Some(state) =
                    flow.take(if words[at + 1] == "-a" { SUCCESS } else { FAILURE }, self.machine.holes)
                {
                    flow.absorb(self.test_words(state, &words[at + 2..]));
                }
                flow
            }
            (["!", rest @ ..], _) => self.test_words(state, rest).negated(),
            ([operator, operand], _) => self.unary(state, operator, operand),
            _ => Flow::either(state),
        }
    }

    pub(in crate::replay::bash) fn double_brackets(&mut self, condition: &Condition, state: State) -> Flow {
        match condition {
            Condition::Not(inner) => self.double_brackets(inner, state).negated(),
            Condition::Primary(words) => self.each_way(state, |bash, state| bash.primary(state, words)),
            Condition::All(parts) | Condition::Any(parts) => {
                let goes_on = if matches!(condition, Condition::All(_)) { SUCCESS } else { FAILURE };
                let mut flow = Flow::of(goes_on, state);
                for part in parts {
                    let Some(state) = flow.take(goes_on, self.machine.holes) else { break };
                    flow.absorb(self.double_brackets(part, state));
                }
                flow
            }
        }
    }

    fn primary(&mut self, mut state: State, words: &[Word]) -> Expanded<Flow> {
        if let [left, operator, right] = words {
            let (left, operator) =
                (self.expander(&mut state).text(&left.parts)?, self.expander(&mut state).text(&operator.parts)?);
            self.trace(&mut state, [left.as_str()]);
            if operator == "=~" {
                let expression = self.expander(&mut state).regex(&right.parts)?;
                return Ok(self.regex_match(state, &left, &expression));
            }
            let right = self.expander(&mut state).pattern(&right.parts)?;
            return Ok(self.binary(state, &left, &operator, &right));
        }
        let texts =
            words.iter().map(|word| self.expander(&mut state).text(&word.parts)).collect::<Expanded<Vec<_>>>()?;
        self.trace(&mut state, texts.iter().map(String::as_str));
        Ok(match texts.as_slice() {
            [word] => self.unary(state, "-n", word),
            [operator, operand] => self.unary(state, operator, operand),
            _ => Flow::either(state),
        })
    }

    /// A test that holds only if `operand` isn't empty.
    fn proving_not_empty(&self, holds: Succeeds, mut state: State, operand: &str) -> Flow {
        let mut flow = if holds == Succeeds::Yes { Flow::default() } else { Flow::failure(state.clone()) };
        if holds != Succeeds::No {
            self.machine.settle(&mut state.world, operand);
            flow.add(SUCCESS, state);
        }
        flow
    }

    pub(in crate::replay::bash) fn unary(&mut self, mut state: State, operator: &str, operand: &str) -> Flow {
        let holds = match operator {
            "-z" => return self.unary(state, "-n", operand).negated(),
            "-n" if operand.is_empty() => Succeeds::No,
            "-n" if self.machine.holes.may_be_empty(operand) => Succeeds::Maybe,
            "-n" => Succeeds::Yes,
            _ if listed(&["-e", "-a", "-f", "-d", "-L", "-h", "-r", "-w", "-x", "-s"], operator) => {
                self.file_test(&mut state, operator, operand)
            }
            _ => return Flow::either(state),
        };
        self.proving_not_empty(holds, state, operand)
    }

    fn file_test(&mut self, state: &mut State, operator: &str, path: &str) -> Succeeds {
        let follow = if listed(&["-L", "-h"], operator) { Follow::NotLast } else { Follow::Last };
        let Some(Node { kind, certain, .. }) = self.machine.kind_at(&mut state.world, path, follow) else {
            return Succeeds::Maybe;
        };
        if !certain || (state.world.overlay.unsettled && !path.is_empty()) {
            return Succeeds::Maybe;
        }
        match (operator, kind) {
            (_, None) => Succeeds::No,
            ("-e" | "-a", _) => Succeeds::Yes,
            ("-f", _) => Succeeds::when(kind == Some(Kind::File)),
            ("-d", _) => Succeeds::when(kind == Some(Kind::Directory)),
            ("-L" | "-h", _) => Succeeds::when(kind == Some(Kind::Symlink)),
            _ => Succeeds::Maybe,
        }
    }

    fn binary(&mut self, mut state: State, left: &str, operator: &str, right: &str) -> Flow {
        let holes = self.machine.holes;
        let is_padding = |byte: u8| byte.is_ascii_alphabetic() || byte == b'_';
        let is_failure = |text: &str| holes.only(text) == Some(Unknown::Token(Token::FailedStatus));
        let is_failure_and_zero = (is_failure(left) && right == "0") || (left == "0" && is_failure(right));
        match operator {
            "!=" => self.binary(state, left, "=", right).negated(),
            "=" | "==" if is_failure_and_zero => Flow::failure(state),
            // `[ "x$NAME" = x ]` asks whether the name is empty, too.
            "=" | "==" if let Some(rest) = left.strip_prefix(right).filter(|_| right.bytes().all(is_padding)) => {
                self.unary(state, "-z", rest)
            }
            "=" | "==" => Flow::decided(self.expander(&mut state).pattern_matches(right, left), state),
            _ => {
                let number = |text: &str| {
                    if is_failure_and_zero && is_failure(text) { Some(1) } else { text.trim().parse::<i64>().ok() }
                };
                let order = number(left).zip(number(right)).map(|(left, right)| left.cmp(&right));
                let holds = order.and_then(|order| match operator {
                    "-eq" => Some(order.is_eq()),
                    "-ne" => Some(order.is_ne()),
                    "-lt" => Some(order.is_lt()),
                    "-le" => Some(order.is_le()),
                    "-gt" => Some(order.is_gt()),
                    "-ge" => Some(order.is_ge()),
                    _ => None,
                });
                Flow::decided(holds.map_or(Succeeds::Maybe, Succeeds::when), state)
            }
        }
    }

    fn regex_match(&mut self, mut state: State, subject: &str, expression: &str) -> Flow {
        let is_cheap = text::is_known(subject) && subject.len() <= crate::limits::PATH_BYTES;
        let Some(regex) = is_cheap.then(|| regex::compile(expression, Case::Exact)).flatten() else {
            let groups = Binding::array([self.machine.holes.text(Unknown::Varying("$BASH_REMATCH".into()))]);
            self.assign(&mut state, "BASH_REMATCH", groups);
            return Flow::either(state);
        };
        let captures = regex.captures(subject);
        let groups =
            captures.iter().flat_map(|captures| captures.iter().map(|group| group.map_or("", |group| group.as_str())));
        self.assign(&mut state, "BASH_REMATCH", Binding::array(groups));
        Flow::decided(Succeeds::when(captures.is_some()), state)
    }
}
