//! What the standard libraries' names, methods and functions evaluate to.

use super::evaluate::Evaluator;
use super::object::{Argument, Object, join_or_restart};
use super::{calls, databases};
use crate::limits;
use crate::replay::programs::database::Database;
use crate::replay::programs::interpreters::Language;
use crate::replay::programs::lexer::Token;
use crate::replay::programs::{Arg, Op, listed};
use crate::system::AbsPath;
use crate::system::path::{after_tilde, below, dirname};

/// What the code can find out about where it runs.
pub struct Surroundings<'a> {
    pub home: &'a str,
    pub directory: &'a str,
    pub file: Option<&'a str>,
    /// `sys.argv` from its second element on.
    pub args: Vec<String>,
    pub variable: &'a dyn Fn(&str) -> Option<String>,
    /// The variables of its environment that hold secrets, as it would print them.
    pub environment: &'a str,
    pub has_secret: &'a dyn Fn(&str) -> bool,
    /// The hole for a part of a command line that the code works out.
    pub computed: char,
    /// The hole for a working directory that it works out.
    pub elsewhere: char,
    /// A temporary directory that it has just made.
    pub temporary: &'a str,
    /// The hole for every entry of a directory.
    pub entries: char,
}

const ENVIRONMENTS: &[&str] = &["os.environ", "process.env", "ENV", "$ENV"];
/// The functions that print their arguments, and those that only give them another form.
const PRINTING: &[&str] = &[
    "print",
    "pprint",
    "puts",
    "console.log",
    "console.error",
    "console.info",
    "console.warn",
    "console.dir",
    "console.table",
    "process.stdout.write",
    "sys.stdout.write",
    "pprint.pprint",
];
const FORMATTING: &[&str] = &["dict", "repr", "JSON.stringify", "json.dumps", "Object.entries", "Object.values"];

/// A module's name as `require` or `import` is given it.
pub(super) fn module(name: &str) -> Object {
    Object::Named(name.trim_start_matches("node:").trim_end_matches("/promises").to_owned())
}

impl Evaluator<'_> {
    pub(super) fn member(&self, owner: Object, name: &str) -> Object {
        let Surroundings { file, args, variable, .. } = self.surroundings;
        let known = |string: Option<String>| string.map_or(Object::Unknown, Object::text);
        let argument =
            |first: usize| known(name.parse::<usize>().ok().and_then(|n| args.get(n.checked_sub(first)?)).cloned());
        match (&owner, name) {
            (Object::Database(_), _) => owner,
            (Object::Path(_), "parent") => owner.map(|path| dirname(path).to_owned()),
            (Object::Named(owner), _) => match (owner.as_str(), name) {
                ("", "__file__" | "__filename") => known(file.map(str::to_owned)),
                ("", "__dirname") => known(file.map(|file| dirname(file).to_owned())),
                ("", _) => Object::Named(name.to_owned()),
                (owner, "parsed") if listed(ENVIRONMENTS, owner) => Object::Named(owner.to_owned()),
                (owner, _) if listed(ENVIRONMENTS, owner) && name != "get" => known(variable(name)),
                ("sys.argv", _) => argument(1),
                ("process.argv", _) => argument(if file.is_some() { 2 } else { 1 }),
                _ if owner.len() > limits::PATH_BYTES => Object::Unknown,
                _ => Object::Named(format!("{owner}.{name}")),
            },
            _ => Object::Unknown,
        }
    }

    pub(super) fn method(&mut self, receiver: Object, name: &str) -> Object {
        if let (Object::List(items), [Token::Name(each), ..] | [Token::Symbol('('), Token::Name(each), ..]) =
            (&receiver, self.rest)
            && listed(&["forEach", "map"], name)
            && !items.is_empty()
        {
            self.names.insert((*each).to_owned(), Object::Text(items.concat()));
        }
        let mut arguments = self.arguments(')');
        match (&receiver, name) {
            (Object::Path(_), "expanduser") => self.expand_home(&receiver),
            (Object::Path(_), "resolve" | "absolute" | "as_posix") => self.absolute(&receiver),
            (Object::Path(_), "joinpath") => receiver.joined(&arguments, join_or_restart),
            (Object::Text(lines) | Object::Path(lines), "split") if arguments.is_empty() => {
                Object::list(lines[0].split_whitespace())
            }
            (Object::Text(_), "format") => receiver.joined(&arguments, |format, part| format.replacen("{}", part, 1)),
            (Object::Path(paths), "iterdir") => {
                Object::list(paths.iter().map(|path| below(path, &self.surroundings.entries.to_string())))
            }
            // A string's `replace` takes two arguments, and a path's one.
            (Object::Path(_), "replace") if arguments.len() != 1 => Object::Unknown,
            (Object::Path(_), _) => {
                arguments.insert(0, Argument { keyword: None, value: receiver, tokens: &[] });
                self.ops.extend(calls::plan(calls::PATH, name, &arguments, self.surroundings.elsewhere));
                Object::Unknown
            }
            _ => {
                self.hand_on(&receiver, name, &arguments);
                self.ops.extend(calls::plan(calls::ANY_OBJECT, name, &arguments, self.surroundings.elsewhere));
                if let Object::Database(_) = receiver { receiver } else { Object::Unknown }
            }
        }
    }

    /// Adds what `function`, called on `receiver`, may do to a database.
    pub(super) fn hand_on(&mut self, receiver: &Object, function: &str, arguments: &[Argument<'_>]) {
        let database = if let Object::Database(database) = receiver { database.clone() } else { Database::Unknown };
        if let Some(text) = arguments.first() {
            self.ops.extend(databases::run(function, database, &text.value));
        }
    }

    pub(super) fn call(&mut self, callee: &Object) -> Object {
        let arguments = self.arguments(')');
        let Object::Named(dotted) = callee else { return Object::Unknown };
        let (owner, function) = dotted.rsplit_once('.').unwrap_or((calls::NO_MODULE, dotted));
        let first = arguments.first().map_or(Object::Unknown, |argument| argument.value.clone());
        let Surroundings { home, directory, variable, .. } = *self.surroundings;
        match (function, first.strings()) {
            _ if listed(PRINTING, dotted) => {
                let printed = arguments.iter().filter_map(|argument| self.secrets_in(&argument.value));
                self.ops.extend(printed.map(Op::Print).collect::<Vec<_>>());
                Object::Unknown
            }
            _ if listed(FORMATTING, dotted) => self.secrets_in(&first).map_or(Object::Unknown, Object::text),
            _ if let Some(database) = databases::opened(dotted, &arguments) => database,
            _ if function == "dotenv_values" || dotted == "dotenv.config" => Object::Named(ENVIRONMENTS[0].to_owned()),
            ("text" | "SQL", Some(statements)) => Object::Text(statements.to_vec()),
            ("require" | "import" | "__import__", Some(names)) => self::module(&names[0]),
            ("home" | "homedir", None) => Object::Path(vec![home.to_owned()]),
            ("cwd" | "getcwd", None) => Object::Path(vec![directory.to_owned()]),
            ("mkdtemp" | "mkdtempSync" | "TemporaryDirectory", _) => Object::text(self.surroundings.temporary),
            ("Path" | "PosixPath", Some(paths)) => {
                Object::Path(paths.to_vec()).joined(&arguments[1..], join_or_restart)
            }
            ("join", Some(_)) if self.language == Language::JavaScript => first.joined(&arguments[1..], below),
            ("join" | "resolve", Some(_)) => first.joined(&arguments[1..], join_or_restart),
            ("expanduser" | "expand_path", _) => self.expand_home(&first),
            ("expandvars", _) => first.map(|path| path.replace("${HOME}", home).replace("$HOME", home)),
            ("abspath" | "realpath", _) => self.absolute(&first),
            ("split", Some(lines)) if owner == "shlex" => {
                shell_words::split(&lines[0]).map_or(Object::Unknown, Object::list)
            }
            ("chdir", None) => {
                self.ops.push(Op::ChangeDirectory(Arg::new(self.surroundings.elsewhere)));
                Object::Unknown
            }
            ("dirname", _) => first.map(|path| dirname(path).to_owned()),
            ("str" | "String" | "normpath" | "normalize" | "fspath", Some(strings)) => Object::Text(strings.to_vec()),
            ("getenv" | "get", Some(names)) if listed(&["os", "os.environ"], owner) => {
                variable(&names[0]).map_or(Object::Unknown, Object::text)
            }
            _ => {
                self.hand_on(callee, function, &arguments);
                self.ops.extend(calls::plan(owner, function, &arguments, self.surroundings.elsewhere));
                Object::Unknown
            }
        }
    }

    /// The text of `value`, if there is a secret in that.
    pub(super) fn secrets_in(&self, value: &Object) -> Option<String> {
        let text = match value {
            Object::Named(name) if listed(ENVIRONMENTS, name) => self.surroundings.environment.to_owned(),
            other => other.strings()?.concat(),
        };
        (self.surroundings.has_secret)(&text).then_some(text)
    }

    fn expand_home(&self, path: &Object) -> Object {
        path.map(|path| match after_tilde(path) {
            Some(rest) => [self.surroundings.home, rest].concat(),
            None => path.to_owned(),
        })
    }

    fn absolute(&self, path: &Object) -> Object {
        path.map(|path| {
            let full = join_or_restart(self.surroundings.directory, path);
            AbsPath::parse(&full).map_or(full, |path| path.as_str().to_owned())
        })
    }
}
