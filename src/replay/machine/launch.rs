//! Which file a program's name means, and what runs that file.

use std::io::{ErrorKind, Read};
use std::rc::Rc;

use super::{Machine, World};
use crate::effect::gap::Cause;
use crate::limits::{self, Limit};
use crate::replay::programs::{self, Arg, interpreters};
use crate::system::path::{basename, below, dirname};
use crate::system::{Follow, Kind};
use crate::value::text;

impl Machine<'_> {
    /// The command that runs the file at `program`, if that is a script worth following.
    pub(super) fn interpreter(&mut self, world: &mut World, program: &Arg) -> Option<Vec<Arg>> {
        let is_known = programs::is_known(&programs::name_of(&program.text));
        if self.is_what_its_name_says(world, &program.text) || self.elsewhere.is_some() && is_known {
            return None;
        }
        let start = self.start_of(world, &program.text)?;
        if start.contains('\0') || start.starts_with("\x7fELF") {
            return None;
        }
        let argv = interpreters::command_for(&program.text, &start)?;
        // A script with a known name, such as `manage.py`, is better judged by that name than by its code.
        let is_shell = interpreters::named(&argv.first()?.text).is_some_and(|interpreter| interpreter.is_shell);
        ((is_shell && !programs::is_launcher(basename(&program.text))) || !is_known).then_some(argv)
    }

    /// Whether the file is text that doesn't say what runs it, and whose name says that it isn't for a shell.
    pub fn is_for_another_program(&mut self, world: &mut World, file: &str) -> bool {
        let extension = basename(file).rsplit_once('.').map(|(_, extension)| extension);
        extension.is_some_and(|extension| !extension.ends_with("sh"))
            && self.start_of(world, file).is_some_and(|start| !start.starts_with("#!") && !start.contains('\0'))
    }

    /// Whether `program` is in one of the system's or a package manager's folders of programs.
    fn is_what_its_name_says(&mut self, world: &mut World, program: &str) -> bool {
        let Some(folder) = self.locate(world, dirname(program), Follow::NotLast) else { return false };
        let is_of_system = self.platform().installed.iter().any(|prefix| program.starts_with(prefix))
            && !program.contains("/../")
            && (self.scene.cwd.is_root() || !folder.is_within(self.scene.cwd));
        match folder.name() {
            ".bin" => folder.parent().is_some_and(|above| above.name() == "node_modules"),
            "bin" | "sbin" | "gnubin" | "libexec" => is_of_system,
            _ => false,
        }
    }

    /// The file that a bare name runs, where the line itself has put its directory on the `PATH`.
    pub(super) fn on_own_path(&mut self, world: &mut World, name: &str) -> Option<String> {
        let path = world.variables.bindings("PATH").first()?.first()?;
        let mut directories = path.split(':').filter(|directory| !directory.is_empty() && text::is_known(directory));
        let mut files = directories.by_ref().take(limits::PATH_FOLDERS).map(|directory| below(directory, name));
        let found = files.find(|file| self.likely_kind(world, file, Follow::Last) == Some(Kind::File));
        if found.is_none() && directories.next().is_some() {
            self.exceed(Limit::Count(limits::PATH_FOLDERS, "folders in PATH"));
        }
        found
    }

    /// The script that `program` means although it leaves out one of `endings`, as Windows lets it.
    pub fn with_ending(&mut self, world: &mut World, program: &str, endings: &[&str]) -> Option<String> {
        let mut files = endings.iter().map(|ending| [program, ending].concat());
        files.find(|file| self.likely_kind(world, file, Follow::Last) == Some(Kind::File))
    }

    fn start_of(&mut self, world: &mut World, path: &str) -> Option<String> {
        const ENOUGH_FOR_A_SHEBANG: usize = 256;
        let path = self.locate(world, path, Follow::Last)?;
        let view = self.view(world);
        if let Some(written) = view.written(&path) {
            return written.strings().last().map(|text| text::shorten(text, ENOUGH_FOR_A_SHEBANG).into_owned());
        }
        let (file, mut start) = (view.node(&path).backing?, Vec::new());
        match view.disk.open(&file).and_then(|opened| opened.take(ENOUGH_FOR_A_SHEBANG as u64).read_to_end(&mut start))
        {
            Ok(_) => Some(text::from_bytes(&start).into_owned()),
            // Only a plain file can be run.
            Err(error) if error.kind() == ErrorKind::InvalidInput => None,
            Err(_) => {
                self.leave_unknown(Cause::Unreadable(file.clone()), Rc::from([file]));
                None
            }
        }
    }
}
