//! What a host would really do with an ask about one call.

use super::{Does, Guard, Report};
use crate::hosts::{Act, Asks, Host, OwnCheck, ToolCall};
use crate::replay::bash::syntax;
use crate::system::case;
use crate::system::path::{after_tilde, basename};
use crate::system::{AbsPath, View};
use crate::value::{Span, text};

pub enum AskFate {
    Prompts,
    /// It prompts, but about an objection of its own, and leaves out the hook's reason.
    PromptsOtherwise(&'static OwnCheck),
    /// It refuses the call.
    Refuses,
    /// The call may go ahead without the user, for this reason. So the hook has to refuse the call.
    Dropped(String),
}

impl AskFate {
    /// For a call of which nothing is known.
    pub fn at_worst(host: &Host, mode: Option<&str>) -> Self {
        Self::given(host, mode, |_| Some("may touch its protected paths".to_owned()))
    }

    /// `objection` says what the host's own check has against the call.
    fn given(host: &Host, mode: Option<&str>, objection: impl FnOnce(&OwnCheck) -> Option<String>) -> Self {
        let title = host.title;
        let (refusing_modes, own_check, mode) = match (&host.asks, mode) {
            (Asks::Never, _) => return Self::Dropped(format!("{title} can't ask on a hook's behalf")),
            (Asks::Unless { refusing_modes }, Some(mode)) if refusing_modes.contains(&mode) => return Self::Refuses,
            (Asks::Unless { .. }, _) | (_, None) => return Self::Prompts,
            (Asks::Mostly { refusing_modes, own_check }, Some(mode)) => (refusing_modes, own_check, mode),
        };
        if refusing_modes.contains(&mode) {
            return Self::Refuses;
        }
        match objection(own_check) {
            None => Self::Prompts,
            Some(_) if own_check.holding_modes.contains(&mode) => Self::PromptsOtherwise(own_check),
            Some(objection) => Self::Dropped(format!(
                "In {} mode {title} doesn't ask about a call that {objection}",
                text::printable(mode)
            )),
        }
    }
}

impl Guard<'_> {
    pub fn fate_of_ask(&self, call: &ToolCall, report: &Report, mode: Option<&str>) -> AskFate {
        AskFate::given(self.context.host, mode, |check| self.objection(check, call, report))
    }

    /// The host reads less of a line than replay does, but also what never runs. Either counts, since a needless refusal
    /// can be approved, and a dropped ask can't be taken back.
    fn objection(&self, check: &OwnCheck, call: &ToolCall, report: &Report) -> Option<String> {
        let changed = report.targets.iter().filter(|target| target.does != Does::Read);
        let in_targets =
            changed.filter_map(|target| target.origin.path.as_ref()).find_map(|path| self.part_of(check, path));
        let in_text = || match &call.act {
            Act::Command(command) => self.part_in_command(check, command),
            Act::PowerShell(script) => part_in_any_word(check, &script.replace('\\', "/")),
            Act::Files(touched, _) => {
                let mut written = touched.iter().filter(|(action, _)| !action.only_reads());
                written.find_map(|(_, path)| check.objectionable_part(path))
            }
            Act::Patch(_) | Act::RemoveWorktree(_) | Act::Server => None,
        };
        match (in_targets.or_else(in_text), &call.act) {
            (Some(part), _) => Some(format!("touches `{}`", text::printable(&part))),
            (None, Act::Command(command)) if outline(command).iter().any(|one| one.is_in_background) => {
                Some("puts a command in the background".to_owned())
            }
            (None, _) => None,
        }
    }

    fn part_of(&self, check: &OwnCheck, path: &AbsPath) -> Option<String> {
        let files = &self.context.host.files;
        let written = self.places.disk.platform().as_written(path.as_str());
        let is_hosts_own = self.places.in_host_folder(path).is_some_and(|(owner, _)| owner.folder == files.folder)
            || files.managed.iter().any(|folder| case::is_guarded_by(written, folder));
        check.objectionable_part(path.as_str()).or_else(|| is_hosts_own.then(|| path.name().to_owned()))
    }

    fn part_in_command(&self, check: &OwnCheck, command: &str) -> Option<String> {
        /// Each is looked up on the disk. Later ones are only read.
        const RESOLVED: usize = 256;
        let unquoted = |span: &Span| span.of(command).replace(['\'', '"', '\\'], "");
        let (mut paths, mut edited) = (Vec::new(), Vec::new());
        for simple in outline(command) {
            let words: Vec<String> = simple.words.iter().map(unquoted).collect();
            let operands_of = |programs: &'static [&str]| {
                words.iter().skip_while(move |word| !programs.contains(&basename(word))).skip(1).cloned()
            };
            paths.extend(operands_of(check.programs).chain(simple.outputs.iter().map(unquoted)));
            edited.extend(operands_of(check.editors));
        }
        // What holds a substitution is code as much as a name.
        edited.extend(paths.extract_if(.., |path| path.contains('`') || path.contains("$(")));
        let as_written = paths.iter().find_map(|path| check.objectionable_part(path));
        let resolved = || paths.iter().take(RESOLVED).find_map(|path| self.part_of(check, &self.resolved(path)));
        // A variable may have got its value anywhere in the line.
        let has_variable = paths.iter().chain(&edited).any(|path| path.contains('$'));
        (as_written.or_else(resolved))
            .or_else(|| edited.iter().find_map(|path| check.protected_part(path)))
            .or_else(|| has_variable.then(|| part_in_any_word(check, command)).flatten())
    }

    fn resolved(&self, word: &str) -> AbsPath {
        let path = match after_tilde(word) {
            Some(rest) => self.places.home.join(rest.trim_start_matches('/')),
            None => self.context.cwd.join(word),
        };
        View::real_path(self.places.disk, &path)
    }
}

fn outline(command: &str) -> Vec<syntax::Outline> {
    syntax::outline(&syntax::parse(command))
}

fn part_in_any_word(check: &OwnCheck, text: &str) -> Option<String> {
    check.protected_part(&text.replace(|c: char| c.is_whitespace() || "'\"=;&|()<>{},".contains(c), "/"))
}
