//! Standard input and output as values.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::Machine;
use super::world::World;
use crate::limits::Limit;
use crate::replay::programs::Arg;
use crate::system::AbsPath;
use crate::value::{Holes, Producer, Unknown, Value};

/// Outputs that differ in more ways than this are joined as a set of lines.
const DISTINCT_OUTPUTS: usize = 4;

#[derive(Clone, PartialEq)]
pub struct Stream {
    pub text: Value,
    /// If so, the real output has some of these lines, in an order that isn't known.
    pub shuffled: bool,
}

#[derive(Clone, PartialEq)]
pub enum Input {
    Terminal,
    /// A file by its absolute path, read only when a command needs its text.
    File(Arg),
    Piped(Stream),
}

/// Where standard output goes.
#[derive(Clone)]
pub struct Sink {
    /// Whether anything later depends on the text. If not, it isn't worked out.
    pub wanted: bool,
    pub audience: Audience,
    /// Who gets the standard error.
    pub errors: Audience,
}

/// Who ends up with what is printed.
#[derive(Clone, Default, PartialEq)]
pub enum Audience {
    #[default]
    Conversation,
    /// The words of a command, by substitution.
    Variables,
    /// The next program of a pipeline.
    Pipe,
    File(Option<AbsPath>),
    Nobody,
}

impl Sink {
    pub const CONVERSATION: Self =
        Self { wanted: false, audience: Audience::Conversation, errors: Audience::Conversation };
}

impl Default for Stream {
    fn default() -> Self {
        Self::of("")
    }
}

impl Stream {
    pub fn of(text: impl Into<Rc<str>>) -> Self {
        Self { text: Value::one(text), shuffled: false }
    }

    pub fn join(&self, other: &Self, holes: &Holes) -> Self {
        let shuffled = self.shuffled || other.shuffled;
        let all = || self.text.strings().iter().chain(other.text.strings());
        if self.text == other.text
            || all().count() <= DISTINCT_OUTPUTS
            || all().all(|text| !text.trim_end().contains('\n'))
        {
            return Self { text: self.text.join(&other.text, holes), shuffled };
        }
        let mut seen = BTreeSet::new();
        let lines = all().flat_map(|text| text.split_inclusive(['\n', '\0'])).filter(|line| seen.insert(*line));
        let nothing = all().any(|text| text.is_empty()).then(String::new);
        Self { text: Value::any_of(nothing.into_iter().chain([lines.collect()]), holes), shuffled: true }
    }
}

impl Input {
    pub fn join(&self, other: &Self, holes: &Holes) -> Self {
        match (self, other) {
            (Self::Piped(ours), Self::Piped(theirs)) => Self::Piped(ours.join(theirs, holes)),
            (Self::Piped(_), _) => other.clone(),
            _ => self.clone(),
        }
    }
}

impl Machine<'_> {
    pub fn print(&mut self, world: &mut World, text: &str) {
        if self.sink.wanted || self.holes.has_secret(text) {
            self.print_stream(world, &Stream::of(text));
        }
    }

    pub(super) fn print_stream(&mut self, world: &mut World, stream: &Stream) {
        stream.text.strings().iter().for_each(|text| self.mind_printed(world, text));
        if self.sink.wanted {
            world.output = Stream {
                text: self.concatenate(&world.output.text, &stream.text),
                shuffled: world.output.shuffled || stream.shuffled,
            };
        }
    }

    pub(super) fn concatenate(&mut self, first: &Value, second: &Value) -> Value {
        if first.only().is_some_and(|text| text.is_empty()) {
            return second.clone();
        }
        let pairs = first.strings().iter().flat_map(|a| second.strings().iter().map(move |b| (a, b)));
        let joined: Vec<String> = pairs
            .map(|(a, b)| match self.budget.affords(a.len() + b.len()) {
                true => [&**a, &**b].concat(),
                false => self.holes.text(Unknown::Exceeded(Limit::Expansion)),
            })
            .collect();
        Value::any_of(joined, self.holes)
    }

    /// A line of unknown output from the current program. What came from a download, a file that wasn't read or a limit
    /// stays marked so.
    pub fn unknown_from(&self, input: &str) -> String {
        let producer = Producer {
            name: Rc::clone(&self.current.program),
            destructive_word: self.current.templates_word,
            has_printed: false,
        };
        let marked = self.holes.within(input).map(|(_, unknown)| unknown).find(|unknown| {
            matches!(unknown, Unknown::Download(_) | Unknown::Unread(_) | Unknown::Exceeded(_) | Unknown::OneOfMany(_))
        });
        self.holes.text(marked.unwrap_or(Unknown::Output(producer))) + "\n"
    }

    pub fn print_unknown(&mut self, world: &mut World) {
        if self.sink.wanted {
            let piped =
                if let Input::Piped(stream) = &world.input { stream.text.strings().concat() } else { String::new() };
            self.print(world, &self.unknown_from(&piped));
        }
    }

    pub fn input(&mut self, world: &mut World) -> Stream {
        match world.input.clone() {
            Input::Terminal => Stream::of(self.holes.text(Unknown::output_of("whatever feeds it")) + "\n"),
            Input::File(file) => Stream { text: self.content(world, &file.text), shuffled: false },
            Input::Piped(stream) => stream,
        }
    }
}
