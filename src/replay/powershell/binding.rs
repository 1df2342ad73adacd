//! From a command's arguments to its parameters.

use super::PowerShell;
use super::object::Object;
use crate::replay::machine::Succeeds;
use crate::replay::programs::Arg;
use crate::value::Span;

/// An argument once it has been evaluated.
#[derive(Clone)]
pub(super) struct Given {
    pub span: Span,
    /// What follows its dash, if it is a parameter.
    pub name: Option<String>,
    /// `None` for a parameter without a colon.
    pub value: Option<Object>,
    pub spelling: Spelling,
}

/// How an argument was written, which matters to a program.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Spelling {
    Word,
    Quoted,
    /// All after `--%`.
    Verbatim,
}

/// A parameter that a command has.
pub(super) struct Wanted<'n> {
    /// Its name, and then its aliases.
    pub names: Vec<&'n str>,
    pub takes: Takes,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Takes {
    Nothing,
    Value,
    /// A value, for which the name may be left out.
    Position,
}

/// What every cmdlet has. A prefix means one of these only if it means none of the cmdlet's own.
const COMMON: &str = "ErrorAction,ea= WarningAction,wa= InformationAction,infa= ProgressAction,proga= ErrorVariable,ev= \
                      WarningVariable,wv= InformationVariable,iv= OutVariable,ov= OutBuffer,ob= PipelineVariable,pv= \
                      Verbose,vb Debug,db WhatIf,wi Confirm,cf";

#[derive(Clone, Default)]
pub(super) struct Bound {
    values: Vec<(String, Span, Object)>,
    /// The arguments that no parameter took.
    pub rest: Vec<Object>,
    /// Those that follow a parameter that isn't known, and so may be meant as paths.
    pub doubtful: Vec<(Span, Object)>,
    /// The names of those parameters.
    pub unknown: Vec<String>,
    pub input: Option<Vec<Object>>,
    /// Whether its output is only shown, so that a listing needn't be made.
    pub is_unneeded: bool,
}

impl Given {
    pub fn of_value(value: Object) -> Self {
        Self { span: Span::default(), name: None, value: Some(value), spelling: Spelling::Quoted }
    }

    /// An argument of `pwsh -File`.
    pub fn of_word(word: &Arg) -> Self {
        let Some(parameter) = word.text.strip_prefix('-').filter(|name| name.starts_with(char::is_alphabetic)) else {
            return Self::of_value(word.text.as_str().into());
        };
        let (name, value) = parameter.split_once(':').map_or((parameter, None), |(name, value)| (name, Some(value)));
        let value =
            value.map(|value| if value.eq_ignore_ascii_case("$false") { Object::Flag(false) } else { value.into() });
        Self { span: Span::default(), name: Some(name.to_owned()), value, spelling: Spelling::Word }
    }
}

/// A cmdlet's parameters, separated by spaces, each with its aliases: `Path# LiteralPath,LP= Force`. `=` marks one that
/// takes a value, and `#` one that also has a position.
pub(super) fn parameters(spec: &str) -> Vec<Wanted<'_>> {
    let wanted = spec.split_ascii_whitespace().map(|parameter| {
        let takes = match parameter.chars().next_back() {
            Some('#') => Takes::Position,
            Some('=') => Takes::Value,
            _ => Takes::Nothing,
        };
        Wanted { names: parameter.trim_end_matches(['#', '=']).split(',').collect(), takes }
    });
    wanted.collect()
}

/// The parameter that `name` is, or else the first of which it is a beginning. PowerShell refuses one that is the beginning
/// of several, and that is judged as it was most likely meant.
fn find<'w, 'n>(wanted: &'w [Wanted<'n>], name: &str) -> Option<&'w Wanted<'n>> {
    let begins = |known: &&str| known.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name));
    let exact = wanted.iter().find(|parameter| parameter.names.iter().any(|known| known.eq_ignore_ascii_case(name)));
    exact.or_else(|| wanted.iter().find(|parameter| parameter.names.iter().any(begins)))
}

impl Bound {
    pub fn new(mut wanted: Vec<Wanted<'_>>, given: &[Given]) -> Self {
        wanted.extend(parameters(COMMON));
        let (mut bound, mut unnamed, mut given) = (Self::default(), Vec::new(), given.iter().peekable());
        while let Some(argument) = given.next() {
            match (&argument.name, &argument.value) {
                (Some(name), _) if let Some(parameter) = find(&wanted, name) => {
                    let follows = argument.value.is_none() && parameter.takes != Takes::Nothing;
                    let holder = given.next_if(|next| follows && next.name.is_none()).unwrap_or(argument);
                    bound.set(parameter.names[0], holder.span, holder.value.clone().unwrap_or(Object::Flag(true)));
                }
                (Some(name), _) => bound.unknown.push(name.to_lowercase()),
                (None, Some(value)) if *value != Object::from("--") => unnamed.push((argument.span, value.clone())),
                (None, _) => {}
            }
        }
        let is_taken = |name: &str| bound.get(name).is_some() || (name == "Path" && bound.get("LiteralPath").is_some());
        let open = Vec::from_iter(
            wanted.iter().filter(|parameter| parameter.takes == Takes::Position && !is_taken(parameter.names[0])),
        );
        let mut unnamed = unnamed.into_iter();
        open.iter()
            .zip(unnamed.by_ref())
            .for_each(|(parameter, (span, value))| bound.set(parameter.names[0], span, value));
        bound.rest.extend(unnamed.as_slice().iter().map(|(_, value)| value.clone()));
        bound.doubtful.extend(unnamed.filter(|_| !bound.unknown.is_empty()));
        bound
    }

    /// The same for one of the objects that are piped in.
    pub fn for_one(&self, item: &Object) -> Self {
        Self {
            values: self.values.clone(),
            unknown: self.unknown.clone(),
            input: Some(vec![item.clone()]),
            ..Self::default()
        }
    }

    pub fn set(&mut self, name: &str, span: Span, value: Object) {
        self.values.retain(|(known, ..)| known != name);
        self.values.push((name.to_owned(), span, value));
    }

    pub fn get(&self, name: &str) -> Option<&Object> {
        self.values.iter().find(|(known, ..)| known == name).map(|(.., value)| value)
    }

    /// What is given as `-Path`, or else as `-LiteralPath`.
    pub fn path(&self) -> Option<&Object> {
        self.get("Path").or(self.get("LiteralPath"))
    }

    pub fn span(&self, name: &str) -> Span {
        self.values.iter().find(|(known, ..)| known == name).map_or(Span::default(), |(_, span, _)| *span)
    }

    pub fn all(&self) -> impl Iterator<Item = (&str, &Object)> {
        self.values.iter().map(|(name, _, value)| (name.as_str(), value))
    }

    /// What is given as the parameter of this name, or else piped in.
    pub fn objects(&self, name: &str) -> Vec<Object> {
        self.get(name).map(Object::items).or_else(|| self.input.clone()).unwrap_or_default()
    }
}

impl PowerShell<'_, '_> {
    pub(super) fn switch_of(&self, bound: &Bound, name: &str) -> Succeeds {
        bound.get(name).map_or(Succeeds::No, |value| self.truth(value))
    }

    pub(super) fn may_have(&self, bound: &Bound, name: &str) -> bool {
        self.switch_of(bound, name) != Succeeds::No
    }

    pub(super) fn text_of(&self, bound: &Bound, name: &str) -> Option<String> {
        bound.get(name).map(|value| self.text(value))
    }

    pub(super) fn texts_of(&self, bound: &Bound, name: &str) -> Vec<String> {
        bound.get(name).map_or_else(Vec::new, |value| value.leaves().iter().map(|leaf| self.text(leaf)).collect())
    }

    pub(super) fn count_of(&self, bound: &Bound, name: &str) -> Option<usize> {
        usize::try_from(self.number(bound.get(name)?)?).ok()
    }
}
