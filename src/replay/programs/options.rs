//! The one option parser: clusters, `--`, options after operands, and prefixes of long options.
//!
//! A spec lists the options that matter, separated by spaces, each with its aliases: `r,R,recursive t,target=`.
//! `=` marks an option that takes a value, and `?` one whose value must be attached. Others are taken as flags, and
//! [guessed](super::guesses) to take a value too. A last word `.` says that every letter with a value is listed.

use super::{Arg, Call, Userland};

/// No real cluster is longer, and a huge argument shouldn't cost a look-up for each letter.
pub const LONGEST_CLUSTER: usize = 64;

#[derive(Default)]
pub struct Options {
    /// Each option under its first alias, with its value and the number of operands before it.
    given: Vec<(String, Option<Arg>, usize)>,
    pub operands: Vec<Arg>,
    /// How many operands came before `--`.
    pub dashes: Option<usize>,
}

struct Known<'s> {
    key: &'s str,
    marker: Option<char>,
}

#[derive(PartialEq)]
enum Order {
    Any,
    OptionsFirst,
}

/// How much of an alias a name is.
#[derive(PartialEq)]
enum Spelling {
    Whole,
    Start,
}

impl Options {
    pub fn parse(spec: &str, args: &[Arg]) -> Self {
        Self::read(spec, args, &Order::Any)
    }

    /// Stops at the first operand, as a program must that runs another.
    pub fn leading(spec: &str, args: &[Arg]) -> Self {
        Self::read(spec, args, &Order::OptionsFirst)
    }

    /// As one of the system's own programs reads them. BSD's take no option after an operand.
    pub fn of_utility(spec: &str, call: &Call<'_>) -> Self {
        Self::read(spec, call.args, if call.userland == Userland::Bsd { &Order::OptionsFirst } else { &Order::Any })
    }

    fn read(spec: &str, args: &[Arg], order: &Order) -> Self {
        let mut options = Self::default();
        let mut rest = args.iter();
        while let Some(arg) = rest.next() {
            if arg.text == "--" {
                options.dashes = Some(options.operands.len());
                break;
            } else if let Some(long) = arg.text.strip_prefix("--") {
                options.long(spec, arg, long, &mut rest);
            } else if let Some(cluster) = arg.text.strip_prefix('-').filter(|cluster| !cluster.is_empty()) {
                options.cluster(spec, arg, cluster, &mut rest);
            } else {
                options.operands.push(arg.clone());
                if *order == Order::OptionsFirst {
                    break;
                }
            }
        }
        options.operands.extend(rest.cloned());
        options
    }

    fn long<'a>(&mut self, spec: &str, arg: &Arg, long: &str, rest: &mut impl Iterator<Item = &'a Arg>) {
        let (name, attached) = long.split_once('=').map_or((long, None), |(name, value)| (name, Some(arg.with(value))));
        let known = find(spec, name, Spelling::Whole).or_else(|| find(spec, name, Spelling::Start));
        let takes_value = known.as_ref().map_or(arg.is_guessed_to_take_value, |known| known.marker == Some('='));
        let value = attached.or_else(|| takes_value.then(|| rest.next().cloned()).flatten());
        self.given.push((known.map_or(name, |known| known.key).to_owned(), value, self.operands.len()));
    }

    fn cluster<'a>(&mut self, spec: &str, arg: &Arg, cluster: &str, rest: &mut impl Iterator<Item = &'a Arg>) {
        let guess = (arg.is_guessed_to_take_value && !spec.ends_with(" .")).then_some('=');
        for (at, letter) in cluster.char_indices().take(LONGEST_CLUSTER) {
            let (name, attached) = cluster[at..].split_at(letter.len_utf8());
            let known = find(spec, name, Spelling::Whole).unwrap_or(Known { key: name, marker: guess });
            let value = match known.marker {
                Some(_) if !attached.is_empty() => Some(arg.with(attached)),
                Some('=') => rest.next().cloned(),
                _ => None,
            };
            self.given.push((known.key.to_owned(), value, self.operands.len()));
            if known.marker.is_some() {
                return;
            }
        }
    }

    /// Whether any of the space-separated `keys` was given.
    pub fn has(&self, keys: &str) -> bool {
        self.last_of(keys).is_some()
    }

    /// Which of the space-separated `keys` was given last.
    pub fn last_of(&self, keys: &str) -> Option<&str> {
        self.keys().rev().find(|key| is_among(keys, key))
    }

    pub fn keys(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.given.iter().map(|(key, ..)| key.as_str())
    }

    pub fn values<'a>(&'a self, keys: &'a str) -> impl Iterator<Item = &'a Arg> {
        self.values_before(keys, usize::MAX)
    }

    /// Those that were given before the operand at `position`.
    pub fn values_before<'a>(&'a self, keys: &'a str, position: usize) -> impl Iterator<Item = &'a Arg> {
        let given = self.given.iter().filter(move |(key, _, before)| is_among(keys, key) && *before <= position);
        given.filter_map(|(_, value, _)| value.as_ref())
    }

    pub fn value(&self, keys: &str) -> Option<Arg> {
        self.values(keys).last().cloned()
    }

    pub fn text(&self, keys: &str) -> Option<String> {
        self.value(keys).map(|arg| arg.text)
    }

    /// The operand at `position`, or the empty string.
    pub fn word(&self, position: usize) -> &str {
        self.operands.get(position).map_or("", |arg| &arg.text)
    }

    /// The operands from `position` on.
    pub fn from(&self, position: usize) -> &[Arg] {
        self.operands.get(position..).unwrap_or_default()
    }

    pub fn only_informs(&self) -> bool {
        self.has("help version")
    }
}

fn is_among(keys: &str, key: &str) -> bool {
    keys.split(' ').any(|listed| listed == key)
}

/// The one option that has `name` as an alias.
fn find<'s>(spec: &'s str, name: &str, spelling: Spelling) -> Option<Known<'s>> {
    let is_alias_at = |at: &usize| {
        let (before, rest) = spec.split_at(*at);
        (before.is_empty() || before.ends_with([' ', ',']))
            && rest.strip_prefix(name).is_some_and(|after| {
                spelling == Spelling::Start || after.is_empty() || after.starts_with([' ', ',', '=', '?'])
            })
    };
    let places = memchr::memchr_iter(*name.as_bytes().first()?, spec.as_bytes()).filter(is_alias_at);
    let mut starts = places.map(|at| spec[..at].rfind(' ').map_or(0, |space| space + 1));
    let start = starts.next().filter(|start| starts.all(|other| other == *start) && !name.contains([' ', ',']))?;
    let option = spec[start..].split(' ').next()?;
    let aliases = option.trim_end_matches(['=', '?']);
    Some(Known { key: aliases.split(',').next()?, marker: option[aliases.len()..].chars().next() })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::replay::programs::texts;

    fn parse(line: &str) -> Options {
        let args: Vec<Arg> = line.split(' ').map(Arg::new).collect();
        Options::parse("r,R,recursive t,target-directory= i,in-place? reference=", &args)
    }

    #[test]
    fn reads_clusters_prefixes_and_late_options() {
        let options = parse("a -fRt dir b --in-pl=.bak -- -c");
        assert!(options.has("r") && options.has("f"));
        assert_eq!((options.text("t"), options.text("i")), (Some("dir".into()), Some(".bak".into())));
        assert_eq!((texts(&options.operands), options.dashes), (vec!["a".into(), "b".into(), "-c".into()], Some(2)));
    }

    #[test]
    fn an_ambiguous_prefix_is_no_option_of_the_spec() {
        assert!(!parse("--re x").has("r reference"));
        assert!(parse("--rec x").has("r"));
    }
}
