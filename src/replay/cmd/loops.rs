//! `for`, over words, files, folders, numbers or lines.

use super::Cmd;
use super::syntax::{self, For};
use crate::limits;
use crate::replay::machine::{Flow, Succeeds, Walk, World};
use crate::replay::programs::filter::Filter;
use crate::replay::programs::{Arg, Batch, Op, Start};
use crate::system::Kind;
use crate::system::path::{below, dirname};
use crate::value::{Token, Unknown, Value, text};

impl Cmd<'_, '_> {
    pub(super) fn for_loop(&mut self, repeated: &For, mut world: World) -> Flow {
        let (holes, set) = (self.machine.holes, self.at_run_time(&mut world, &repeated.set));
        let option = repeated.option.as_ref().map(|option| self.at_run_time(&mut world, option).replace('"', ""));
        let has = |switch: &str| repeated.switches.iter().any(|given| given == switch);
        let mut rounds: Vec<Vec<String>> = match () {
            () if has("/l") => vec![vec![holes.text(Unknown::Token(Token::Number))]],
            () if has("/f") => self.fields(&mut world, set.trim(), &option.unwrap_or_default()),
            () => {
                let top = has("/r").then(|| option.unwrap_or(".".to_owned()));
                let kind = if has("/d") { Kind::Directory } else { Kind::File };
                syntax::words(&set)
                    .into_iter()
                    .flat_map(|word| self.items(&mut world, word, top.as_deref(), kind))
                    .map(|item| vec![item])
                    .collect()
            }
        };
        let (mut left, mut last) = (Flow::default(), Flow::success(world));
        rounds.reverse();
        while let Some(mut fields) = rounds.pop() {
            let Some(world) = last.take_done(holes) else { break };
            left.gather(std::mem::take(&mut last), holes);
            if rounds.len() > limits::FOLLOWED_ITEMS || self.machine.budget.should_summarise() {
                let rest = std::mem::take(&mut rounds);
                for (at, field) in fields.iter_mut().enumerate() {
                    let all = rest.iter().filter_map(|round| round.get(at).cloned()).chain([field.clone()]);
                    *field = Value::any_of(all, holes).merged(holes).to_string();
                }
            }
            let mut round = Cmd::new(self.machine, self.scope.clone());
            let is_certain = fields.iter().all(|field| text::is_known(field));
            round.scope.letters.extend((repeated.variable..).zip(fields));
            last = round.command(&repeated.body, None, world.clone());
            // An item that isn't known stands for none, or for several.
            if !is_certain {
                if !round.machine.budget.should_summarise()
                    && let Some(again) = last.take_done(holes)
                {
                    last.absorb(round.command(&repeated.body, None, again));
                }
                last.absorb(Flow::success(world));
            }
        }
        left.absorb(last);
        left
    }

    /// A word without a wildcard is an item as it is, and below a `top` one for each folder.
    fn items(&mut self, world: &mut World, word: &str, top: Option<&str>, kind: Kind) -> Vec<String> {
        let is_wild = word.contains(['*', '?']);
        let paths = match top {
            None if !is_wild => return vec![word.to_owned()],
            None => {
                let path = self.path(world, word);
                self.matching(world, &path.text, 0, Some(kind))
            }
            Some(top) => {
                let top = self.path(world, top);
                let (top, name) = (self.machine.absolute(world, &top.text), self.path(world, word).text);
                if is_wild {
                    self.matching(world, &below(&top, &name), usize::MAX, Some(kind))
                } else {
                    let walk = Walk {
                        depth: usize::MAX,
                        hidden: false,
                        enters_links: true,
                        keeps: &|_, kind| kind == Kind::Directory,
                        is_indiscriminate: false,
                    };
                    let folders =
                        self.machine.list_below(world, &top, &walk).into_iter().map(|(folder, _)| folder).chain([top]);
                    let paths = Vec::from_iter(folders.map(|folder| below(&folder, &name)));
                    // Those that aren't there would only use up the budget.
                    paths.into_iter().filter(|path| self.exists_at(world, path) != Succeeds::No).collect()
                }
            }
        };
        let is_bare = top.is_none() && dirname(&word.replace('\\', "/")) == ".";
        paths
            .iter()
            .map(|path| self.machine.spelled(path.strip_prefix("./").filter(|_| is_bare).unwrap_or(path)))
            .collect()
    }

    /// The fields of each line of a file, a string or a command's output.
    fn fields(&mut self, world: &mut World, set: &str, options: &str) -> Vec<Vec<String>> {
        let lower = options.to_ascii_lowercase();
        let option = |name: &str| lower.find(name).map(|at| &options[at + name.len()..]);
        let (command_quote, string_quote) = if lower.contains("usebackq") { ('`', '\'') } else { ('\'', '"') };
        let enclosed = |quote: char| set.strip_prefix(quote)?.strip_suffix(quote);
        let text = match (enclosed(command_quote), enclosed(string_quote)) {
            (_, Some(string)) => Value::one(string),
            (command, _) => {
                let op = match command {
                    Some(command) => Op::Start(Start::Cmd(Batch::Line(Arg::new(format!("/c \"{command}\""))))),
                    None => Op::Filter(
                        Filter::Copy,
                        syntax::words(set).into_iter().map(|file| self.path(world, file)).collect(),
                    ),
                };
                self.machine.capture_any(world, |machine, world| machine.perform(op, world))
            }
        };
        let delimiters = option("delims=").map_or(" \t", |rest| {
            ["tokens=", "eol=", "skip=", "usebackq"]
                .iter()
                .find_map(|next| Some(rest.split_once(next)?.0.trim_end()))
                .unwrap_or(rest)
        });
        let tokens = option("tokens=").and_then(|rest| rest.split(' ').next()).unwrap_or("1");
        /// cmd.exe gives no more fields of a line.
        const FIELDS: usize = 31;
        let numbers = tokens.trim_end_matches('*').split(',').filter_map(|range| {
            let (first, last) = range.split_once('-').unwrap_or((range, range));
            Some(first.parse::<usize>().ok()?..=last.parse::<usize>().ok()?.min(FIELDS))
        });
        let numbers = Vec::from_iter(numbers.flatten().take(FIELDS));
        let of_line = |line: &str| {
            let (mut fields, mut rest) = (Vec::new(), line.trim_start_matches(|c| delimiters.contains(c)));
            for number in 1..=numbers.iter().copied().max().unwrap_or(0) {
                let (field, after) = rest.split_once(|c| delimiters.contains(c)).unwrap_or((rest, ""));
                fields.extend(numbers.contains(&number).then(|| field.to_owned()));
                // A line that isn't known may have any number of fields.
                rest = if self.machine.holes.only(rest).is_some() {
                    rest
                } else {
                    after.trim_start_matches(|c| delimiters.contains(c))
                };
            }
            fields.extend(tokens.ends_with('*').then(|| rest.to_owned()));
            fields
        };
        let text = text.strings().join("\n");
        Vec::from_iter(text.lines().filter(|line| !line.trim().is_empty()).map(of_line))
    }
}
