//! Output that can be known: printed text and paths, listings, and what filters make of them.

use std::collections::BTreeSet;

use crate::effect::{Action, Search};
use crate::limits::{self, Limit};
use crate::replay::machine::{Input, Machine, Stream, Succeeds, World};
use crate::replay::programs::filter::Filter;
use crate::replay::programs::{Arg, Listing, PathForm};
use crate::system::path::{below, dirname};
use crate::system::{self, AbsPath, Follow, Kind};
use crate::value::{Selection, Unknown, Value, text};

/// How much text a filter or `grep -l` is applied to. Past it, the output is unknown.
const FILTERED_BYTES: usize = 1 << 20;
/// Filtering a byte takes about as long as copying this many.
pub(super) const FILTER_COST: usize = 16;

impl Machine<'_> {
    pub(super) fn print_text(&mut self, world: &mut World, text: &str) -> Succeeds {
        self.print(world, text);
        Succeeds::Yes
    }

    pub(super) fn print_path(&mut self, world: &mut World, form: PathForm, arg: &Arg) -> Succeeds {
        if !self.sink.wanted {
            return Succeeds::Maybe;
        }
        let path = arg.text.as_str();
        let vague = |text: &str| self.holes.within(text).any(|(_, unknown)| !unknown.is_name());
        let (printed, required) = match form {
            PathForm::Directory if vague(crate::system::path::basename(path)) => {
                (Some(self.holes.narrowed(path)), None)
            }
            PathForm::Directory => (Some(dirname(path).to_owned()), None),
            _ if vague(path) => (Some(path.to_owned()), None),
            PathForm::Lexical => {
                (AbsPath::parse(&self.absolute(world, path)).map(|path| path.as_str().to_owned()), None)
            }
            PathForm::LinkTarget => {
                (self.locate(world, path, Follow::NotLast).and_then(|link| self.view(world).read_link(&link)), None)
            }
            PathForm::Real | PathForm::RealExisting | PathForm::RealMissing => {
                let required = match form {
                    PathForm::Real => Some(dirname(path)),
                    PathForm::RealExisting => Some(path),
                    _ => None,
                };
                (self.locate(world, path, Follow::Last).map(|real| real.as_str().to_owned()), required)
            }
        };
        let is_missing = required
            .is_some_and(|path| self.kind_at(world, path, Follow::Last).is_some_and(|node| node.kind.is_none()));
        let Some(printed) = printed.filter(|_| !is_missing || world.overlay.unsettled) else { return Succeeds::No };
        let nothing = is_missing.then(String::new);
        let text = Value::any_of(nothing.into_iter().chain([printed + "\n"]), self.holes);
        self.print_stream(world, &Stream { text, shuffled: false });
        if is_missing { Succeeds::Maybe } else { Succeeds::Yes }
    }

    pub(super) fn filter(&mut self, world: &mut World, filter: &Filter, files: &[Arg]) -> Succeeds {
        let standard_input = [Arg::new("-")];
        let files = if files.is_empty() { &standard_input } else { files };
        let mut secrets = Vec::new();
        if !self.budget.is_spent() || files.len() == 1 {
            secrets.extend(files.iter().map(|file| self.secret_stream(world, file)));
        }
        if secrets.iter().any(Option::is_some) {
            self.filter_secrets(world, filter, files, &secrets);
            return Succeeds::Maybe;
        }
        // A file that the agent didn't name is searched like one found by `grep -r`.
        let action = match filter {
            Filter::Select(search) | Filter::Report(search) if self.current.has_listed_arguments => {
                Action::Search(search.clone().into())
            }
            _ => Action::Read,
        };
        self.for_operands(files, |machine, file| machine.record_read(world, &action, file));
        if !self.sink.wanted {
            return Succeeds::Maybe;
        }
        if self.is_in_sifted() && !matches!(filter, Filter::Copy) && self.is_given_large_file(world, files) {
            self.print_unknown(world);
            return Succeeds::Maybe;
        }
        let most =
            if matches!(filter, Filter::Copy) || filter.shuffles() { limits::SCRIPT_BYTES } else { FILTERED_BYTES };
        let mut input = Stream::default();
        self.for_operands(files, |machine, file| {
            let next = if file.text == "-" {
                machine.input(world)
            } else {
                Stream { text: machine.content_up_to(world, &file.text, most), shuffled: false }
            };
            input = Stream {
                text: machine.concatenate(&input.text, &next.text),
                shuffled: input.shuffled || next.shuffled,
            };
        });
        let outputs: Vec<String> =
            input.text.strings().iter().flat_map(|text| self.filtered(world, filter, text, input.shuffled)).collect();
        let is_one_line = matches!(filter, Filter::First(1) | Filter::Last(1));
        let shuffled = (input.shuffled && !is_one_line) || filter.shuffles();
        self.print_stream(world, &Stream { text: Value::any_of(outputs, self.holes), shuffled });
        let may_fail = matches!(filter, Filter::Select(_) | Filter::Report(_) | Filter::Unknown)
            || files.iter().any(|file| file.text != "-");
        if may_fail { Succeeds::Maybe } else { Succeeds::Yes }
    }

    /// Whether one of `files` is more than is worth filtering for a sifted script, as a header is for its version.
    fn is_given_large_file(&mut self, world: &mut World, files: &[Arg]) -> bool {
        const SIFTED_BYTES: u64 = 32 << 10;
        let input = if let Input::File(file) = &world.input { Some(file.clone()) } else { None };
        files.iter().chain(&input).take(limits::LAST_OPERANDS).any(|file| {
            let metadata =
                self.locate(world, &file.text, Follow::Last).and_then(|path| self.scene.disk.metadata(&path));
            metadata.is_some_and(|metadata| metadata.size > SIFTED_BYTES)
        })
    }

    /// What `filter` may print for `input`.
    fn filtered(&mut self, world: &mut World, filter: &Filter, input: &str, shuffled: bool) -> Vec<String> {
        if matches!(filter, Filter::Copy) || filter.shuffles() {
            return vec![input.to_owned()];
        } else if input.len() > FILTERED_BYTES || !self.budget.affords(input.len() * FILTER_COST) {
            return vec![self.holes.text(Unknown::Exceeded(Limit::Count(FILTERED_BYTES, "bytes in a filter"))) + "\n"];
        }
        let end = if input.contains('\0') { '\0' } else { '\n' };
        let lines: Vec<&str> = input.split_inclusive(end).collect();
        let is_exact = !shuffled && text::is_known(input);
        vec![match filter {
            Filter::First(count) if is_exact => lines[..lines.len().min(*count)].concat(),
            Filter::Last(count) if is_exact => lines[lines.len().saturating_sub(*count)..].concat(),
            Filter::From(start) if is_exact => lines[lines.len().min(*start)..].concat(),
            Filter::First(count) | Filter::Last(count) if *count >= lines.len() && text::is_known(input) => {
                input.to_owned()
            }
            Filter::First(1) | Filter::Last(1) => {
                world.sweeps.cancel(&lines);
                return lines.iter().map(|line| self.holes.narrowed(line)).collect();
            }
            Filter::First(_) | Filter::Last(_) | Filter::From(_) => {
                world.sweeps.cancel(&lines);
                self.holes.narrowed(input)
            }
            Filter::Select(search) => {
                let test = search.line_test();
                let keeps = |line: &&str| {
                    !text::is_known(line) || test.as_ref().is_none_or(|test| test(line.trim_end_matches(end)))
                };
                if test.is_none() {
                    world.sweeps.cancel(&lines);
                }
                self.holes.narrowed(&lines.iter().copied().filter(keeps).collect::<String>())
            }
            _ => filter
                .transform(input)
                .or_else(|| self.rewritten(filter, &lines))
                .unwrap_or_else(|| self.unknown_from(input)),
        }]
    }

    fn rewritten(&self, filter: &Filter, lines: &[&str]) -> Option<String> {
        let rewritten = filter.rewritten(&lines.iter().map(|line| line.trim_end_matches('\n')).collect::<Vec<_>>())?;
        let line = |(line, rewritten): (&&str, String)| match self
            .holes
            .within(line)
            .find(|(_, unknown)| !unknown.is_name())
        {
            Some((_, Unknown::Below(Selection::NoneYet | Selection::Visible))) => String::new(),
            Some(_) => self.unknown_from(line),
            None => rewritten,
        };
        Some(lines.iter().zip(rewritten).map(line).collect())
    }

    pub(super) fn list_files(&mut self, world: &mut World, listing: &Listing) -> Succeeds {
        if !self.sink.wanted {
            return Succeeds::Maybe;
        }
        let here = [Arg::new(".")];
        let mut out = String::new();
        for path in if listing.paths.is_empty() { &here } else { listing.paths.as_slice() } {
            let directory = self.locate(world, &path.text, Follow::Last);
            match (self.kind_at(world, &path.text, Follow::Last).map(|node| node.kind), directory) {
                (Some(Some(Kind::Directory)), Some(directory)) if !listing.themselves => {
                    out += &self.entry_lines(world, directory, listing)
                }
                (Some(None), _) => {}
                (None, _)
                    if !listing.themselves
                        && !matches!(self.holes.within(&path.text).last(), Some((_, Unknown::Below(_)))) =>
                {
                    out += &self.unknown_from("");
                }
                _ => out.extend([&path.text, "\n"]),
            }
        }
        self.print_stream(world, &Stream { text: Value::one(out), shuffled: !listing.by_name });
        Succeeds::Maybe
    }

    fn entry_lines(&mut self, world: &mut World, directory: AbsPath, listing: &Listing) -> String {
        let (mut entries, cut) = system::listing::apart(self.view(world).list(&directory, limits::FOLLOWED_ITEMS));
        self.budget.spend_entries(entries.len());
        if cut.is_some() || entries.len() > limits::FOLLOWED_ITEMS {
            // The names are used without their directory, and only those of the working one are all that is there.
            let is_here = self.locate(world, ".", Follow::Last) == Some(directory);
            return self.holes.text(Unknown::Below(if is_here { Selection::All } else { Selection::Some })) + "\n";
        }
        entries.retain(|(name, _)| listing.hidden || !name.starts_with('.'));
        let paths: BTreeSet<AbsPath> = entries.iter().map(|(name, _)| directory.join(name)).collect();
        world.sweeps.add(directory, paths);
        entries.iter().flat_map(|(name, _)| [name, "\n"]).collect()
    }

    /// `grep -l`. Where there is too much to read, the result is some paths below each operand.
    pub(super) fn list_matches(&mut self, world: &mut World, search: &Search, paths: &[Arg]) -> Succeeds {
        if self.sink.wanted {
            self.for_operands(paths, |machine, top| {
                let found = machine
                    .matching_files(world, search, &top.text)
                    .unwrap_or_else(|| vec![machine.selection(&top.text, Selection::Some)]);
                let text = Value::one(found.iter().flat_map(|path| [path, "\n"]).collect::<String>());
                machine.print_stream(world, &Stream { text, shuffled: true });
            });
        }
        Succeeds::Maybe
    }

    fn matching_files(&mut self, world: &mut World, search: &Search, top: &str) -> Option<Vec<String>> {
        if self.budget.is_spent() {
            return None;
        }
        let test = search.line_test()?;
        let kind = self.kind_at(world, top, Follow::Last)?.kind;
        let mut pending: Vec<(String, Kind)> = kind.map(|kind| (top.to_owned(), kind)).into_iter().collect();
        let (mut found, mut entries, mut bytes) = (Vec::new(), limits::FOLLOWED_ITEMS, FILTERED_BYTES);
        while let Some((path, kind)) = pending.pop() {
            entries = entries.checked_sub(1).filter(|_| !self.budget.is_spent())?;
            if kind == Kind::Directory {
                let directory = self.locate(world, &path, Follow::Last)?;
                let listed = self.view(world).list(&directory, entries).ok()?.into_iter();
                let wanted =
                    listed.filter(
                        |(name, kind)| if *kind == Kind::Directory { !search.skips(name) } else { search.opens(name) },
                    );
                pending.extend(wanted.map(|(name, kind)| (below(&path, &name), kind)));
            } else if kind == Kind::File {
                let content = self.content(world, &path).strings().concat();
                bytes = bytes.checked_sub(content.len())?;
                let unveiled = self.holes.has_secret(&content).then(|| self.holes.unveiled(&content)).flatten();
                let content = unveiled.map_or(content, |marked| marked.as_str().to_owned());
                // Taking a secret that can't be read for a match would stop every search and replace.
                let is_unread = !text::is_known(&content) && !self.holes.has_secret(&content);
                if is_unread || (text::is_known(&content) && content.lines().any(&test)) {
                    found.push(path);
                }
            }
        }
        Some(found)
    }
}
