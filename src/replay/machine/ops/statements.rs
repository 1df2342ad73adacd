//! Text that a program applies: patches, and statements for a database.

use std::collections::BTreeSet;

use crate::effect::{Action, Hazard, What};
use crate::replay::machine::{Machine, Script, Succeeds, World};
use crate::replay::programs::{self, Arg, Source, database};
use crate::system::Follow;
use crate::value::Span;

impl Machine<'_> {
    pub(super) fn patch(&mut self, world: &mut World, source: &Source) -> Succeeds {
        let Some(Script { frame, excerpt }) = self.source(world, source) else { return Succeeds::Maybe };
        for (action, path) in [&*frame.text, &excerpt.lines.join("\n")].into_iter().flat_map(programs::patch::touched) {
            self.act_on(world, &action, &Arg::new(path));
        }
        Succeeds::Maybe
    }

    pub(super) fn query(
        &mut self,
        world: &mut World,
        language: database::Language,
        file: Option<&Arg>,
        source: &Source,
    ) -> Succeeds {
        let mut statements = match source {
            Source::Text(arg) => arg.text.clone(),
            Source::File(file) if file.text != "-" => self.content(world, &file.text).strings().join(";\n"),
            Source::File(_) | Source::Input => self.input(world).text.strings().join(";\n"),
        };
        let (mut pending, mut included) = (database::included(&statements), BTreeSet::new());
        while let Some(file) = pending.pop() {
            if included.insert(file.clone()) {
                let text = self.content(world, &file).strings().join(";\n");
                pending.extend(database::included(&text));
                statements.extend([";\n", &text]);
            }
        }
        let mut excerpt = self.excerpt_of(&statements);
        let statements = self.holes.fill(&statements, |_| Some("unknown".to_owned()));
        let mut wipes = database::wipes(language, &statements).unwrap_or_else(|limit| {
            excerpt.add(self.leave_unread(limit, self.frame.files(), &statements));
            Vec::new()
        });
        // A statement that goes on in the next line may have its `WHERE` there.
        let whole =
            excerpt.lines.iter().filter(|line| !line.to_ascii_lowercase().starts_with("update") || line.ends_with(';'));
        let plainly_written: Vec<&str> = whole.map(String::as_str).collect();
        wipes.extend(
            database::wipes(language, &plainly_written.join(";\n"))
                .inspect_err(|limit| self.exceed(*limit))
                .unwrap_or_default(),
        );
        let file = file.filter(|_| self.elsewhere.is_none() && !wipes.is_empty());
        let file = file.and_then(|file| Some((file, self.locate(world, &file.text, Follow::Last)?)));
        self.for_operands(&wipes, |machine, wipe| match &file {
            Some((file, path)) => machine.record_path(world, &Action::Wipe(wipe.clone()), file, path, path.clone()),
            None => machine.record(What::Hazard(Hazard::WipeDatabase, wipe.clone()), Span::default()),
        });
        Succeeds::Maybe
    }
}
