//! The syntax tree.

use std::cell::OnceCell;
use std::rc::Rc;

use crate::limits::Limit;
pub use crate::value::Span;

pub type List = Vec<Item>;

/// Pipelines joined by `&&` and `||`.
#[derive(Debug)]
pub struct Item {
    pub first: Pipeline,
    pub rest: Vec<(Logic, Pipeline)>,
    pub background: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Logic {
    And,
    Or,
}

#[derive(Debug)]
pub struct Pipeline {
    pub negated: bool,
    pub stages: Vec<Command>,
}

#[derive(Debug)]
pub struct Command {
    pub span: Span,
    pub kind: Kind,
    pub redirects: Vec<Redirect>,
}

#[derive(Debug)]
pub enum Kind {
    Simple(Simple),
    Subshell(List),
    Group(List),
    If {
        branches: Vec<(List, List)>,
        otherwise: Option<List>,
    },
    While {
        condition: List,
        body: List,
    },
    Until {
        condition: List,
        body: List,
    },
    /// Without `words`, the loop is over the positional parameters.
    For {
        name: String,
        words: Option<Vec<Word>>,
        body: List,
    },
    Select {
        name: String,
        words: Option<Vec<Word>>,
        body: List,
    },
    ArithmeticFor {
        header: Vec<Part>,
        body: List,
    },
    Case {
        subject: Word,
        arms: Vec<Arm>,
    },
    Function {
        name: String,
        body: Rc<Command>,
    },
    Test(Condition),
    Arithmetic(Vec<Part>),
    Coprocess(Box<Command>),
    /// Text that isn't valid, or that lies past a limit.
    Unparsed(Option<Limit>),
}

#[derive(Debug, Default)]
pub struct Simple {
    pub assignments: Vec<Assignment>,
    pub words: Vec<Word>,
    /// The operands of `export`, `local` and their like that have the form of an assignment.
    pub declared: Vec<Assignment>,
}

#[derive(Debug)]
pub struct Assignment {
    pub span: Span,
    pub name: String,
    pub index: Option<Vec<Part>>,
    pub append: bool,
    pub value: Assigned,
}

#[derive(Debug)]
pub enum Assigned {
    Scalar(Word),
    Array(Vec<Element>),
}

#[derive(Debug)]
pub struct Element {
    pub key: Option<Vec<Part>>,
    pub value: Word,
}

#[derive(Debug)]
pub struct Arm {
    pub patterns: Vec<Word>,
    pub body: List,
    pub end: ArmEnd,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ArmEnd {
    /// `;;`
    Done,
    /// `;&`
    FallThrough,
    /// `;;&`
    KeepTesting,
}

/// The inside of `[[ ]]`.
#[derive(Debug)]
pub enum Condition {
    All(Vec<Condition>),
    Any(Vec<Condition>),
    Not(Box<Condition>),
    Primary(Vec<Word>),
}

#[derive(Debug)]
pub struct Redirect {
    pub descriptor: Option<u32>,
    pub kind: RedirectKind,
}

#[derive(Debug)]
pub enum RedirectKind {
    File(FileMode, Word),
    /// `&>` and `&>>`.
    Both(FileMode, Word),
    /// `>&`, whose word is a descriptor, `-`, or a file.
    DuplicateOutput(Word),
    DuplicateInput(Word),
    HereString(Word),
    /// The body is filled in when the parser reaches the end of the line.
    Heredoc(Rc<OnceCell<Vec<Part>>>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FileMode {
    Read,
    Truncate,
    Append,
    ReadWrite,
}

#[derive(Debug, Default)]
pub struct Word {
    pub span: Span,
    pub parts: Vec<Part>,
}

#[derive(Debug)]
pub enum Part {
    /// Unquoted text, where tildes, braces and globs are live.
    Bare(String),
    Quoted(String),
    Double(Vec<Part>),
    Parameter(Box<Parameter>),
    Substitution(List),
    /// `<( )`
    ReadFrom(List),
    /// `>( )`
    WriteTo(List),
    Arithmetic(Vec<Part>),
}

#[derive(Debug)]
pub struct Parameter {
    pub name: String,
    pub index: Option<Vec<Part>>,
    pub indirect: bool,
    /// zsh's `${(flags)name}`, `${=name}` and `${~name}`.
    pub flags: String,
    pub operator: Operator,
}

#[derive(Debug)]
pub enum Operator {
    /// `$name`, which in zsh takes modifiers and subscripts from the text after it.
    Unbraced,
    Plain,
    Length,
    /// `-`, `=`, `?` and `+`. With the colon, an empty value counts as unset.
    Fallback {
        kind: Fallback,
        colon: bool,
        word: Vec<Part>,
    },
    Trim {
        side: Side,
        length: Length,
        pattern: Vec<Part>,
    },
    Replace {
        scope: ReplaceScope,
        pattern: Vec<Part>,
        with: Vec<Part>,
    },
    /// `:offset:length`, or zsh's modifiers such as `:h`.
    Slice(Vec<Part>),
    /// Case changes, transformations, and anything else up to the closing brace.
    Other(Vec<Part>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fallback {
    Use,
    Assign,
    Require,
    Alternative,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Side {
    Start,
    End,
}

/// Which match is trimmed: `#` takes the shortest, and `##` the longest.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Length {
    Shortest,
    Longest,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ReplaceScope {
    First,
    All,
    Anchored(Side),
}

impl Word {
    /// The word's text, if it is unquoted and holds no expansion.
    pub fn bare(&self) -> Option<&str> {
        match self.parts.as_slice() {
            [Part::Bare(text)] => Some(text),
            _ => None,
        }
    }

    /// Whether it is a value that switches a flag on.
    pub(super) fn switches_on(&self) -> bool {
        let parts = if let [Part::Double(parts)] = self.parts.as_slice() { parts } else { &self.parts };
        matches!(parts.as_slice(), [Part::Bare(text) | Part::Quoted(text)] if matches!(text.as_str(), "1" | "true" | "yes" | "y"))
    }
}

impl Redirect {
    /// The word that names the file, if it opens one for writing.
    pub fn output(&self) -> Option<&Word> {
        match &self.kind {
            RedirectKind::File(mode, word) if *mode != FileMode::Read => Some(word),
            RedirectKind::Both(_, word) | RedirectKind::DuplicateOutput(word) => Some(word),
            _ => None,
        }
    }

    /// Whether it sends standard output to a file that a later command could read.
    pub fn writes_output_to_file(&self) -> bool {
        match &self.kind {
            RedirectKind::File(FileMode::Truncate | FileMode::Append, word) | RedirectKind::Both(_, word) => {
                self.descriptor.is_none_or(|descriptor| descriptor == 1) && word.bare() != Some("/dev/null")
            }
            _ => false,
        }
    }
}

impl Pipeline {
    pub fn span(&self) -> Span {
        let ends = self.stages.first().zip(self.stages.last());
        ends.map_or_else(Span::default, |(first, last)| Span { start: first.span.start, end: last.span.end })
    }
}

impl Arm {
    pub fn span(&self) -> Span {
        let start = self.patterns.first().map_or(0, |pattern| pattern.span.start);
        Span { start, end: self.body.last().map_or(start, |item| item.span().end) }
    }
}

impl Item {
    pub fn span(&self) -> Span {
        let first = self.first.span();
        Span { end: self.rest.last().map_or(first.end, |(_, last)| last.span().end), ..first }
    }

    pub fn pipelines(&self) -> impl Iterator<Item = &Pipeline> {
        std::iter::once(&self.first).chain(self.rest.iter().map(|(_, pipeline)| pipeline))
    }

    pub fn of(command: Command) -> Self {
        Self { first: Pipeline { negated: false, stages: vec![command] }, rest: Vec::new(), background: false }
    }
}
