//! The operations that a program's arguments come down to. Replay carries them out.

use super::database::{Connection, Database};
use super::filter::Filter;
use super::find::Find;
use super::git::Git;
use super::interpreters::Language;
use super::make::Make;
use super::runners::Recipes;
use super::shell_options::ShellOptions;
use crate::effect::{Action, Hazard, Search};
use crate::limits::Limit;
use crate::value::{Span, Unknown};

/// An argument after expansion, and the word that it came from. The span is empty if no word of the text is it.
#[derive(Clone, Debug, Default)]
pub struct Arg {
    pub text: String,
    pub span: Span,
    /// Whether any of that word was in quotes.
    pub is_quoted: bool,
    /// Whether it takes a value, if it is an option that its program's table doesn't list.
    pub is_guessed_to_take_value: bool,
}

impl PartialEq for Arg {
    fn eq(&self, other: &Self) -> bool {
        (&self.text, self.span, self.is_quoted) == (&other.text, other.span, other.is_quoted)
    }
}

impl Arg {
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// Other text from the same word.
    pub fn with(&self, text: impl Into<String>) -> Self {
        Self { text: text.into(), ..*self }
    }
}

pub fn texts(args: &[Arg]) -> Vec<String> {
    args.iter().map(|arg| arg.text.clone()).collect()
}

/// The same action on each of `paths`.
pub fn touch_all<'a>(action: &Action, paths: impl IntoIterator<Item = &'a Arg>) -> Vec<Op> {
    paths.into_iter().map(|path| Op::Touch(action.clone(), path.clone())).collect()
}

/// `ops`, then `last`.
pub fn then(mut ops: Vec<Op>, last: Op) -> Vec<Op> {
    ops.push(last);
    ops
}

#[derive(PartialEq)]
pub enum Op {
    /// Prints something unknown and may fail, but changes no file.
    Unknown,
    /// As `Unknown`, and may make or remove any file.
    Opaque,
    MayFail,
    /// What the program does if its arguments are meant otherwise. It is judged, and nothing follows from it.
    Otherwise(Vec<Op>),
    /// Some of what the program would do was left out.
    Exceeded(Limit),
    /// As a file that is read or sent, `-` is the standard input.
    Touch(Action, Arg),
    /// Changes a file that exists, as `sed -i` does.
    Edit(Arg),
    /// Creates or replaces a file, or with `Action::Append` adds to it.
    Write(Action, Arg, Data),
    Transfer(Transfer),
    /// A file from another machine lands at the destination, or in it under this name.
    Arrive {
        name: String,
        destination: Arg,
    },
    MakeDirectory {
        path: Arg,
        parents: bool,
    },
    /// Makes a directory with entries unknown, and may fail.
    Populate(Arg),
    /// Empties a folder that is there, unless it is a virtual environment.
    Clear(Arg),
    Unpack(Unpack),
    MakeTemporary(Temporary),
    MakeExecutable(Arg),
    ChangeDirectory(Arg),
    Hazard(Hazard, String),

    Print(String),
    /// Prints one line that isn't known.
    PrintUnknown(Unknown),
    /// Shows its input, in some form.
    ShowInput,
    /// May show its input, as a program may that isn't known.
    UseInput,
    Reveal(Revealed),
    /// Sends these words to the network.
    SendText(Vec<Arg>),
    /// Puts some of these words into a file.
    PutText(Vec<Arg>, Arg),
    /// Prints these files, or its input if there are none, through a filter.
    Filter(Filter, Vec<Arg>),
    /// The first operations if something is piped or redirected into the program, else the second.
    IfInput(Vec<Op>, Vec<Op>),
    List(Listing),
    /// Prints the files below these paths that a search matches.
    ListMatches(Search, Vec<Arg>),
    PrintPath(PathForm, Arg),

    Run(Run),
    RunElsewhere(Elsewhere),
    Start(Start),
    /// A generator overwrites the working directory, or one of these. With a phrase for it.
    Generate(Vec<Arg>, &'static str),
    /// Drops the database of this connection. The phrase is for the reason: "drop the database shop".
    DropDatabase(Connection, String),
    /// A framework wipes its database, which is the test one if this variable is `test`.
    ResetDatabase(&'static str, String),
    /// Statements for a database client.
    Query {
        language: super::database::Language,
        database: Database,
        source: Source,
    },
    Patch(Source),
    /// This text replaces the user's scheduled jobs.
    Schedule(Source),
    Find(Find),
    Xargs(Xargs),
    Git(Git),
}

/// What a program prints that holds secrets, or may.
#[derive(PartialEq)]
pub enum Revealed {
    /// One secret, with what the reason calls it: "an access token".
    Secret(&'static str),
    /// Lines of `NAME=value`, with what the reason calls them: "the app's variables".
    Variables(&'static str),
    /// The credentials in these files, if there are any.
    Stored(Vec<Arg>),
    /// The credentials of the `settings` and the environment that the `users` take in.
    Composed {
        settings: Vec<Arg>,
        users: Vec<Arg>,
    },
    /// A line of `NAME=value` for each variable of its environment.
    Environment,
    Variable(String),
    /// These words, on its standard error.
    Logged(Vec<Arg>),
    /// An archive of these paths, without the names that the patterns match.
    Archive(Vec<Arg>, Vec<String>),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Distance {
    ThisMachine,
    AnotherMachine,
}

/// A command in a container or on another machine.
#[derive(PartialEq)]
pub struct Elsewhere {
    pub distance: Distance,
    /// The bind mounts, as source and place.
    pub mounts: Vec<(Arg, String)>,
    /// The folders there whose files outlast the command, each with words for where that is: "on vps".
    pub lasting: Vec<(String, String)>,
    pub starting: Starting,
    pub environment: Vec<(String, String)>,
    /// Words for the secrets in its environment, if it may have any.
    pub secrets: Option<&'static str>,
    pub run: Box<Op>,
}

/// The directory in which such a command starts.
#[derive(PartialEq)]
pub enum Starting {
    At(String),
    InHome,
    /// The working directory here, which is taken to be mounted there.
    InProject,
    Anywhere,
}

impl Elsewhere {
    /// A login on another machine, whose shell runs `line` or else its input.
    pub fn shell(place: String, line: Option<Arg>) -> Self {
        Self {
            distance: Distance::AnotherMachine,
            mounts: Vec::new(),
            lasting: vec![("/".to_owned(), place)],
            starting: Starting::InHome,
            environment: Vec::new(),
            secrets: Some("that machine's variables"),
            run: Box::new(line.map_or_else(|| Op::Run(Run::of(&[Arg::new("sh")])), Op::shell_line)),
        }
    }
}

/// An archive's files replace those that are in a directory.
#[derive(PartialEq)]
pub struct Unpack {
    pub archive: Arg,
    pub directory: Arg,
    /// Patterns for the members that are taken, or none for all; and for those that are left out.
    pub members: Vec<String>,
    pub spared: Vec<String>,
    /// How many folders are taken off the start of each name. `None`: all.
    pub stripped: Option<usize>,
}

/// Something to run that is written in a language.
#[derive(PartialEq)]
pub enum Start {
    Shell(Shell),
    PowerShell(PowerShell),
    Cmd(Batch),
    Code(Code),
    Package(Package),
    Turbo(Package),
    Composer(Package),
    Just(Recipes),
    Task(Recipes),
    /// With its tasks.
    Rake(Vec<String>),
    Make(Make),
}

impl Op {
    /// Whether it may lose something that no path names.
    pub fn may_be_hazard(&self) -> bool {
        if let Self::Otherwise(ops) = self {
            return ops.iter().any(Self::may_be_hazard);
        }
        matches!(
            self,
            Self::Hazard(..)
                | Self::Generate(..)
                | Self::Git(_)
                | Self::Query { .. }
                | Self::DropDatabase(..)
                | Self::ResetDatabase(..)
        )
    }

    /// `sh -c LINE`.
    pub fn shell_line(line: Arg) -> Self {
        Self::Start(Start::Shell(Shell::running(line)))
    }
}

#[derive(PartialEq)]
pub struct PowerShell {
    pub source: Source,
    /// Those of a script.
    pub args: Vec<Arg>,
}

/// What cmd.exe runs.
#[derive(PartialEq)]
pub enum Batch {
    /// All that follows its name on its command line, which it takes apart itself.
    Line(Arg),
    /// A batch file, and the text of its arguments.
    File(Arg, String),
}

/// A program in Python, JavaScript or the like.
#[derive(PartialEq)]
pub struct Code {
    pub language: Language,
    pub source: Source,
    pub args: Vec<Arg>,
    /// The `.env` files that its interpreter loads.
    pub settings: Vec<Arg>,
}

/// What is written to a file.
#[derive(PartialEq)]
pub enum Data {
    Nothing,
    Input,
    Unknown,
    Download,
    /// An archive or encoding of these files.
    From(Vec<Arg>),
    /// An archive of these files and folders, without the names that the patterns match.
    Archive(Vec<Arg>, Vec<String>),
}

#[derive(PartialEq)]
pub enum Source {
    Text(Arg),
    File(Arg),
    Input,
}

#[derive(PartialEq)]
pub struct Transfer {
    pub kind: TransferKind,
    pub sources: Vec<Arg>,
    pub destination: Arg,
    pub into: Placement,
    pub existing: Existing,
    /// Patterns for the names that are neither copied nor removed.
    pub spared: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum TransferKind {
    Move,
    CopyFiles,
    CopyTrees,
    HardLink,
    Symlink,
    /// `ln -sr`: the source is seen from the working directory, and not from the link.
    RelativeSymlink,
    /// `rsync --delete`: what the source lacks is removed.
    Mirror,
}

/// Whether sources go into the destination or become it.
#[derive(Clone, Copy, PartialEq)]
pub enum Placement {
    IfDirectory,
    /// As `IfDirectory`, but a link to a directory is replaced: `ln -n`.
    IfRealDirectory,
    Always,
    Never,
    /// rsync's rule: a source with a trailing slash stands for its entries.
    BySlash,
    /// BSD's rule: as `IfDirectory`, and a source with a trailing slash stands for its entries.
    IfDirectoryAndNoSlash,
    /// `cp --parents`: the source's whole path is kept below the destination.
    WithParents,
}

/// What happens to a file that is already at the destination.
#[derive(Clone, Copy, PartialEq)]
pub enum Existing {
    Replaced,
    Kept,
    BackedUp,
}

#[derive(PartialEq)]
pub struct Temporary {
    pub is_directory: bool,
    /// The name, with `X`s for its random part.
    pub template: String,
    /// Where it goes. `None`: in the temporary folder.
    pub parent: Option<String>,
    pub creates: bool,
}

#[derive(PartialEq)]
pub struct Listing {
    pub paths: Vec<Arg>,
    pub hidden: bool,
    /// `ls -d`: the paths themselves, and not their entries.
    pub themselves: bool,
    pub by_name: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum PathForm {
    /// Links resolved; all but the last component must exist.
    Real,
    RealExisting,
    RealMissing,
    /// Made absolute by its text alone.
    Lexical,
    LinkTarget,
    /// What `dirname` prints.
    Directory,
}

#[derive(Default, PartialEq)]
pub struct Run {
    pub argv: Vec<Arg>,
    pub directory: Option<Arg>,
    pub clears_environment: bool,
    /// Variables to set, or without a value to unset.
    pub environment: Vec<(String, Option<String>)>,
    /// The `.env` files that are loaded into its environment.
    pub settings: Vec<Arg>,
    /// Words for the secrets that a manager of them puts there.
    pub injected: Option<&'static str>,
}

impl Run {
    pub fn of(argv: &[Arg]) -> Self {
        Self { argv: argv.to_vec(), ..Self::default() }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Dialect {
    #[default]
    Bash,
    Zsh,
}

#[derive(PartialEq)]
pub struct Shell {
    pub dialect: Dialect,
    pub source: Source,
    /// `$0`, then the positional parameters.
    pub args: Vec<Arg>,
    pub options: ShellOptions,
}

impl Shell {
    /// `sh -c TEXT`.
    pub fn running(text: Arg) -> Self {
        Self { dialect: Dialect::Bash, source: Source::Text(text), args: Vec::new(), options: ShellOptions::default() }
    }
}

#[derive(PartialEq)]
pub struct Xargs {
    pub argv: Vec<Arg>,
    /// What separates items. `None`: blanks, with quoting.
    pub delimiter: Option<char>,
    /// The string that each item replaces, one item a run.
    pub placeholder: Option<String>,
    /// BSD's `-J`: the argument that all the items of a run replace.
    pub place: Option<String>,
    pub per_run: Option<usize>,
    pub file: Option<Arg>,
}

/// Scripts of a `package.json` or a `composer.json`.
#[derive(Default, PartialEq)]
pub struct Package {
    pub directory: Option<Arg>,
    /// Patterns for the names or directories of the workspaces to run in; none for the nearest package.
    pub workspaces: Vec<String>,
    /// Patterns for the scripts' names.
    pub scripts: Vec<String>,
    pub args: Vec<Arg>,
    /// What runs if there is no such script.
    pub otherwise: Vec<Arg>,
}
