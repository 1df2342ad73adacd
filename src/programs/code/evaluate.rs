//! One pass over a program's tokens that follows names bound to paths, and collects the calls made on them.
//!
//! Control flow is ignored: every call counts, and a name has the value last assigned to it.

use std::collections::{BTreeMap, BTreeSet};

use super::lexer::{self, Token};
use super::{Language, calls};
use crate::fs::path::{below, dirname};
use crate::limits::{self, Limit};
use crate::programs::{Arg, Op, listed};

/// What the code can find out about where it runs.
pub struct Surroundings<'a> {
    pub home: &'a str,
    pub directory: &'a str,
    pub file: Option<&'a str>,
    /// `sys.argv` from its second element on.
    pub args: Vec<String>,
    pub variable: &'a dyn Fn(&str) -> Option<String>,
    /// The hole for a part of a command line that the code works out.
    pub computed: char,
    /// The hole for every entry of a directory.
    pub entries: char,
}

#[derive(Clone)]
pub(super) enum Object {
    /// Any of these strings; several where a loop goes over a list.
    Text(Vec<String>),
    Path(Vec<String>),
    List(Vec<String>),
    /// A module, or something in one, by its dotted name.
    Named(String),
    Unknown,
}

pub(super) struct Argument<'a> {
    /// `-` for a positional argument.
    pub keyword: &'a str,
    pub value: Object,
    tokens: &'a [Token<'a>],
}

impl Argument<'_> {
    pub fn mentions(&self, name: &str) -> bool {
        self.keyword == name || self.tokens.contains(&Token::Name(name))
    }
}

struct Evaluator<'a> {
    rest: &'a [Token<'a>],
    language: Language,
    surroundings: &'a Surroundings<'a>,
    names: BTreeMap<String, Object>,
    /// The names assigned since the last branch began.
    assigned_in_branch: BTreeSet<&'a str>,
    ops: Vec<Op>,
    depth: usize,
    exceeded: Option<Limit>,
}

pub fn plan(language: Language, code: &str, surroundings: &Surroundings<'_>) -> Vec<Op> {
    let tokens = lexer::tokens(code, language);
    let mut evaluator = Evaluator {
        rest: &tokens,
        language,
        surroundings,
        names: BTreeMap::new(),
        assigned_in_branch: BTreeSet::new(),
        ops: Vec::new(),
        depth: 0,
        exceeded: (tokens.len() >= lexer::MOST_TOKENS).then_some(Limit::SyntaxNodes),
    };
    while !evaluator.rest.is_empty() && evaluator.ops.len() < limits::EFFECTS {
        evaluator.statement();
    }
    let exceeded = evaluator.exceeded.or((!evaluator.rest.is_empty()).then_some(Limit::Effects));
    exceeded.map(Op::Exceeded).into_iter().chain(evaluator.ops).collect()
}

fn text(string: impl Into<String>) -> Object {
    Object::Text(vec![string.into()])
}

impl Object {
    fn strings(&self) -> Option<&[String]> {
        if let Self::Text(strings) | Self::Path(strings) = self { Some(strings) } else { None }
    }

    fn map(&self, change: impl Fn(&str) -> String) -> Self {
        self.combine(&text(""), |string, _| change(string))
    }

    fn combine(&self, other: &Self, join: impl Fn(&str, &str) -> String) -> Self {
        let Some((left, right)) = self.strings().zip(other.strings()) else { return Self::Unknown };
        let joined: Vec<String> =
            left.iter().flat_map(|a| right.iter().map(|b| join(a, b))).take(limits::WAYS).collect();
        match self {
            _ if joined.iter().any(|string| string.len() > limits::PATH_BYTES) => Self::Unknown,
            Self::Path(_) => Self::Path(joined),
            _ => Self::Text(joined),
        }
    }
}

impl<'a> Evaluator<'a> {
    fn eat(&mut self, symbol: char) -> bool {
        self.rest.first() == Some(&Token::Symbol(symbol)) && self.rest.split_off_first().is_some()
    }

    /// Reads an import, a binding, a loop header or an expression, and always makes progress.
    fn statement(&mut self) {
        use Token::{Name, Symbol};
        match self.rest {
            [Name("from"), Name(module), Name("import"), rest @ ..] => {
                self.rest = rest;
                while let [Name(name), rest @ ..] = self.rest {
                    self.rest = rest;
                    self.bind_import(name, format!("{module}.{name}"));
                    self.eat(',');
                }
            }
            [Name(module), Name("as"), ..] => {
                self.rest = &self.rest[1..];
                self.bind_import(module, (*module).to_owned());
            }
            [Name("for"), Name(name), Name("in"), rest @ ..]
            | [Name("for"), Symbol('('), Name(_), Name(name), Name("of"), rest @ ..] => {
                self.rest = rest;
                let each = match self.expression() {
                    Object::List(items) if !items.is_empty() => Object::Path(items),
                    _ => Object::Unknown,
                };
                self.names.insert((*name).to_owned(), each);
            }
            [Name("def" | "function"), Name(_), Symbol('('), rest @ ..] => {
                let parameters = rest.iter().take_while(|token| **token != Symbol(')'));
                for token in parameters.clone() {
                    if let Name(name) = token {
                        self.names.remove(*name);
                    }
                }
                self.rest = &rest[parameters.count()..];
            }
            [Name("if" | "elif" | "else" | "except" | "catch"), rest @ ..] => {
                self.rest = rest.strip_prefix(&[Symbol(':')]).unwrap_or(rest);
                self.assigned_in_branch.clear();
            }
            [Name(name), Symbol('='), rest @ ..]
            | [Name(name), Symbol(':'), Name("str" | "Path" | "string" | "Final"), Symbol('='), rest @ ..]
                if !matches!(rest.first(), Some(Symbol('=' | '>'))) =>
            {
                self.rest = rest;
                let value = self.expression();
                self.assign(name, value);
            }
            [Name(first), Symbol(','), Name(second), Symbol('='), rest @ ..] => {
                self.rest = rest;
                let values = [self.expression(), if self.eat(',') { self.expression() } else { Object::Unknown }];
                [first, second].into_iter().zip(values).for_each(|(name, value)| self.assign(name, value));
            }
            [Name(name), Symbol(operator @ ('+' | '/')), Symbol('='), rest @ ..] => {
                self.rest = rest;
                let (old, added) = (self.names.remove(*name).unwrap_or(Object::Unknown), self.expression());
                self.assign(
                    name,
                    old.combine(&added, |a, b| if *operator == '+' { [a, b].concat() } else { join_or_restart(a, b) }),
                );
            }
            // `const { rmSync: remove } = require("fs")`
            [Symbol('{'), Name(function), Symbol(':'), Name(alias), rest @ ..]
                if rest.starts_with(&[Symbol('}'), Symbol('=')]) =>
            {
                self.rest = rest;
                self.names.insert((*alias).to_owned(), Object::Named((*function).to_owned()));
            }
            [Name(_) | Token::Text(_) | Token::Template(_) | Symbol('(' | '['), ..] => {
                let before = self.rest.len();
                self.expression();
                self.rest = &self.rest[usize::from(self.rest.len() == before)..];
            }
            _ => self.rest = &self.rest[1..],
        }
    }

    /// A value from before an `if` or `else` may still hold after it.
    fn assign(&mut self, name: &'a str, mut value: Object) {
        if let (true, Some(old), Object::Text(strings) | Object::Path(strings)) =
            (self.assigned_in_branch.insert(name), self.names.get(name).and_then(Object::strings), &mut value)
        {
            strings.extend(old.iter().take(limits::ALTERNATIVES).cloned());
        }
        self.names.insert(name.to_owned(), value);
    }

    fn bind_import(&mut self, mut name: &'a str, dotted: String) {
        if let [Token::Name("as"), Token::Name(alias), rest @ ..] = self.rest {
            (name, self.rest) = (alias, rest);
        }
        self.names.insert(name.to_owned(), Object::Named(dotted));
    }

    fn expression(&mut self) -> Object {
        if self.depth > limits::NESTING {
            return Object::Unknown;
        }
        self.depth += 1;
        if self.depth > limits::NESTING {
            self.exceeded = Some(Limit::Nesting);
        }
        let mut value = self.operand();
        loop {
            if self.eat('+') {
                value = value.combine(&self.operand(), |a, b| [a, b].concat());
            } else if self.eat('/') {
                value = value.combine(&self.operand(), join_or_restart);
            } else if self.eat('%') {
                value = value.combine(&self.operand(), |format, part| format.replacen("%s", part, 1));
            } else {
                self.depth -= 1;
                let changed = matches!(self.rest.first(), Some(Token::Symbol('*' | '?') | Token::Name("if")));
                return if changed { Object::Unknown } else { value };
            }
        }
    }

    fn operand(&mut self) -> Object {
        let mut value = match self.rest {
            [Token::Name("await" | "new"), Token::Name(name), rest @ ..] | [Token::Name(name), rest @ ..] => {
                self.rest = rest;
                self.names.get(*name).cloned().unwrap_or_else(|| self.member(Object::Named(String::new()), name))
            }
            [Token::Text(string), rest @ ..] => {
                self.rest = rest;
                text(string)
            }
            [Token::Template(template), rest @ ..] => {
                self.rest = rest;
                self.interpolate(template)
            }
            [Token::Symbol(opener @ ('[' | '(')), rest @ ..] => {
                self.rest = rest;
                self.list(if *opener == '[' { ']' } else { ')' })
            }
            _ => return Object::Unknown,
        };
        loop {
            value = match self.rest {
                [Token::Symbol('.'), Token::Name(name), Token::Symbol('('), rest @ ..]
                    if !matches!(value, Object::Named(_)) =>
                {
                    self.rest = rest;
                    self.method(value, name)
                }
                [Token::Symbol('.'), Token::Name(name), rest @ ..] => {
                    self.rest = rest;
                    self.member(value, name)
                }
                [Token::Symbol('('), rest @ ..] => {
                    self.rest = rest;
                    self.call(&value)
                }
                [Token::Symbol('['), rest @ ..] => {
                    self.rest = rest;
                    let key = self.arguments(']').into_iter().next().map(|argument| argument.value);
                    match key {
                        Some(Object::Text(keys)) => self.member(value, &keys[0]),
                        Some(Object::Named(number)) => self.member(value, &number),
                        _ => Object::Unknown,
                    }
                }
                _ => return value,
            };
        }
    }

    fn list(&mut self, closer: char) -> Object {
        let mut items = self.arguments(closer);
        if closer == ')' && items.len() == 1 {
            return items.remove(0).value;
        }
        let computed = self.surroundings.computed.to_string();
        Object::List(
            items.iter().map(|item| item.value.strings().map_or(&computed, |strings| &strings[0]).clone()).collect(),
        )
    }

    fn arguments(&mut self, closer: char) -> Vec<Argument<'a>> {
        let mut arguments = Vec::new();
        while !self.rest.is_empty() && !self.eat(closer) && self.depth <= limits::NESTING {
            let (start, mut keyword) = (self.rest, "-");
            self.eat('{');
            if let [Token::Name(name), Token::Symbol('=' | ':'), rest @ ..] = self.rest {
                (keyword, self.rest) = (name, rest);
            }
            let mut value = self.expression();
            self.eat('}');
            // The rest of a comprehension or callback may hold calls, and makes the value unknown.
            while self.rest.first().is_some_and(|token| ![Token::Symbol(','), Token::Symbol(closer)].contains(token)) {
                self.statement();
                value = Object::Unknown;
            }
            arguments.push(Argument { keyword, value, tokens: &start[..start.len() - self.rest.len()] });
            self.eat(',');
        }
        arguments
    }

    fn interpolate(&mut self, template: &str) -> Object {
        let mut value = text("");
        let mut rest = template;
        while let Some((literal, after)) = rest.split_once('{').filter(|_| template.len() < limits::PATH_BYTES) {
            let (code, after) = after.split_once('}').filter(|_| !after.starts_with('{')).unwrap_or(("", ""));
            let tokens = lexer::tokens(code, self.language);
            let (names, ops) = (std::mem::take(&mut self.names), Vec::new());
            let mut inner = Evaluator {
                rest: &tokens,
                names,
                assigned_in_branch: BTreeSet::new(),
                ops,
                depth: self.depth + 1,
                ..*self
            };
            let part = inner.expression();
            self.names = inner.names;
            self.ops.extend(inner.ops);
            value = value.combine(&part, |before, part| [before, literal, part].concat());
            rest = after;
        }
        value.map(|before| [before, rest].concat())
    }

    fn member(&self, owner: Object, name: &str) -> Object {
        let Surroundings { file, args, variable, .. } = self.surroundings;
        let known = |string: Option<String>| string.map_or(Object::Unknown, text);
        let argument =
            |first: usize| known(name.parse::<usize>().ok().and_then(|n| args.get(n.checked_sub(first)?)).cloned());
        match (&owner, name) {
            (Object::Path(_), "parent") => owner.map(|path| dirname(path).to_owned()),
            (Object::Named(owner), _) => match (owner.as_str(), name) {
                ("", "__file__" | "__filename") => known(file.map(str::to_owned)),
                ("", "__dirname") => known(file.map(|file| dirname(file).to_owned())),
                ("", _) => Object::Named(name.to_owned()),
                ("os.environ" | "process.env" | "ENV" | "$ENV", _) if name != "get" => known(variable(name)),
                ("sys.argv", _) => argument(1),
                ("process.argv", _) => argument(if file.is_some() { 2 } else { 1 }),
                _ if owner.len() > limits::PATH_BYTES => Object::Unknown,
                _ => Object::Named(format!("{owner}.{name}")),
            },
            _ => Object::Unknown,
        }
    }

    fn method(&mut self, receiver: Object, name: &str) -> Object {
        if let (Object::List(items), [Token::Name(each), ..] | [Token::Symbol('('), Token::Name(each), ..]) =
            (&receiver, self.rest)
            && listed("forEach map", name)
            && !items.is_empty()
        {
            self.names.insert((*each).to_owned(), Object::Text(items.clone()));
        }
        let mut arguments = self.arguments(')');
        match (&receiver, name) {
            (Object::Path(_), "expanduser") => self.expand_home(&receiver),
            (Object::Path(_), "resolve" | "absolute" | "as_posix") => self.absolute(&receiver),
            (Object::Path(_), "joinpath") => joined(receiver, &arguments, join_or_restart),
            (Object::Text(lines) | Object::Path(lines), "split") if arguments.is_empty() => {
                Object::List(lines[0].split_whitespace().map(str::to_owned).collect())
            }
            (Object::Text(_), "format") => joined(receiver, &arguments, |format, part| format.replacen("{}", part, 1)),
            (Object::Path(paths), "iterdir") => {
                Object::List(vec![below(&paths[0], &self.surroundings.entries.to_string())])
            }
            (Object::Path(_), _) => {
                arguments.insert(0, Argument { keyword: "-", value: receiver, tokens: &[] });
                self.ops.extend(calls::plan("Path", name, &arguments));
                Object::Unknown
            }
            _ => Object::Unknown,
        }
    }

    fn call(&mut self, callee: &Object) -> Object {
        let arguments = self.arguments(')');
        let Object::Named(dotted) = callee else { return Object::Unknown };
        let (owner, function) = dotted.rsplit_once('.').unwrap_or(("-", dotted));
        let module = owner.split('.').next().unwrap_or(owner);
        let first = arguments.first().map_or(Object::Unknown, |argument| argument.value.clone());
        let Surroundings { home, directory, variable, .. } = *self.surroundings;
        match (function, first.strings()) {
            ("require" | "import" | "__import__", Some(names)) => {
                Object::Named(names[0].trim_start_matches("node:").trim_end_matches("/promises").to_owned())
            }
            ("home" | "homedir", None) => Object::Path(vec![home.to_owned()]),
            ("cwd" | "getcwd", None) => Object::Path(vec![directory.to_owned()]),
            ("Path" | "PosixPath", Some(paths)) => {
                joined(Object::Path(paths.to_vec()), &arguments[1..], join_or_restart)
            }
            ("join", Some(_)) if self.language == Language::JavaScript => joined(first, &arguments[1..], below),
            ("join" | "resolve", Some(_)) => joined(first, &arguments[1..], join_or_restart),
            ("expanduser" | "expand_path", _) => self.expand_home(&first),
            ("expandvars", _) => first.map(|path| path.replace("${HOME}", home).replace("$HOME", home)),
            ("abspath" | "realpath", _) => self.absolute(&first),
            ("split", Some(lines)) if module == "shlex" => {
                shell_words::split(&lines[0]).map_or(Object::Unknown, Object::List)
            }
            ("chdir", None) => {
                self.ops.push(Op::ChangeDirectory(Arg::new(self.surroundings.computed)));
                Object::Unknown
            }
            ("dirname", _) => first.map(|path| dirname(path).to_owned()),
            ("str" | "String" | "normpath" | "normalize" | "fspath", Some(strings)) => Object::Text(strings.to_vec()),
            ("getenv" | "get", Some(names)) if listed("os os.environ", owner) => {
                variable(&names[0]).map_or(Object::Unknown, text)
            }
            _ => {
                self.ops.extend(calls::plan(module, function, &arguments));
                Object::Unknown
            }
        }
    }

    fn expand_home(&self, path: &Object) -> Object {
        path.map(|path| match path.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with('/')) {
            Some(rest) => [self.surroundings.home, rest].concat(),
            None => path.to_owned(),
        })
    }

    fn absolute(&self, path: &Object) -> Object {
        path.map(|path| {
            path_clean::clean(join_or_restart(self.surroundings.directory, path)).to_string_lossy().into_owned()
        })
    }
}

/// Python's way to join paths, where an absolute part discards what came before.
fn join_or_restart(directory: &str, path: &str) -> String {
    if path.starts_with('/') { path.to_owned() } else { below(directory, path) }
}

fn joined(first: Object, rest: &[Argument<'_>], join: fn(&str, &str) -> String) -> Object {
    rest.iter().fold(first, |path, argument| path.combine(&argument.value, join))
}
