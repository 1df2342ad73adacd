//! Text that a program applies: patches, and statements for a database.

use std::collections::BTreeSet;

use crate::effect::{Action, Hazard, What};
use crate::replay::machine::{Binding, Input, Machine, Script, Succeeds, World};
use crate::replay::programs::database::{self, Connection, Database, Expendable, is_test_name};
use crate::replay::programs::{self, Arg, Distance, Source};
use crate::system::Follow;
use crate::value::{Span, Unknown, text};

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
        database: &Database,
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
        let opened = Database::opened_by(&statements);
        let database = opened.as_ref().unwrap_or(database);
        if *database == Database::InMemory {
            return Succeeds::Maybe;
        }
        let mut excerpt = self.excerpt_of(&statements);
        let expendable = match database {
            Database::Server(connection) if text::is_known(&statements) => self.expendable(world, connection),
            _ => Expendable::Nothing,
        };
        let statements = self.holes.fill(&statements, |_| Some("unknown".to_owned()));
        let mut wipes = database::wipes(language, &statements, expendable).unwrap_or_else(|limit| {
            excerpt.add(self.leave_unread(limit, self.frame.files(), &statements));
            Vec::new()
        });
        // A statement that goes on in the next line may have its `WHERE` there.
        let whole =
            excerpt.lines.iter().filter(|line| !line.to_ascii_lowercase().starts_with("update") || line.ends_with(';'));
        let plainly_written: Vec<&str> = whole.map(String::as_str).collect();
        wipes.extend(
            database::wipes(language, &plainly_written.join(";\n"), Expendable::Nothing)
                .inspect_err(|limit| self.exceed(*limit))
                .unwrap_or_default(),
        );
        let file = if let Database::File(file) = database { Some(file) } else { None };
        let file = file.filter(|_| self.elsewhere.is_none() && !wipes.is_empty());
        let file = file.and_then(|file| Some((file, self.locate(world, &file.text, Follow::Last)?)));
        if let Some((file, path)) = &file
            && is_test_name(path.name().rsplit_once('.').map_or(path.name(), |(stem, _)| stem))
        {
            self.record_path(world, &Action::Edit, file, path, path.clone());
            return Succeeds::Maybe;
        }
        self.for_operands(&wipes, |machine, wipe| match &file {
            Some((file, path)) => machine.record_path(world, &Action::Wipe(wipe.clone()), file, path, path.clone()),
            None => machine.record(What::Hazard(Hazard::WipeDatabase, wipe.clone()), Span::default()),
        });
        Succeeds::Maybe
    }

    /// A text with a line that isn't known may hold the old jobs, and so may a file from before.
    pub(super) fn schedule(&mut self, world: &mut World, source: &Source) -> Succeeds {
        let is_emptied = matches!(&world.input, Input::File(file) if file.text == "/dev/null");
        let is_new = |script: Script| {
            script.frame.files().is_empty() && script.frame.text.lines().all(|line| !line.starts_with(text::is_hole))
        };
        if is_emptied || self.source(world, source).is_some_and(is_new) {
            self.record(
                What::Hazard(Hazard::DeleteSchedule, "replace all of the user's scheduled jobs".into()),
                Span::default(),
            );
        }
        Succeeds::Maybe
    }

    pub(super) fn drop_database(&mut self, world: &mut World, connection: &Connection, what: &str) -> Succeeds {
        if self.expendable(world, connection) != Expendable::All {
            self.record(What::Hazard(Hazard::WipeDatabase, self.holes.describe(what)), Span::default());
        }
        Succeeds::Maybe
    }

    pub(super) fn reset_database(&mut self, world: &mut World, variable: &str, what: &str) -> Succeeds {
        let is_for_tests = self.setting(world, variable).is_some_and(|environment| environment == "test");
        let database = self.setting(world, "DATABASE_URL").unwrap_or_else(|| "test".to_owned());
        let connection = Connection { database: is_for_tests.then_some(database), ..Connection::default() };
        self.drop_database(world, &connection, what)
    }

    fn expendable(&mut self, world: &mut World, connection: &Connection) -> Expendable {
        let is_docker_remote = || {
            ["DOCKER_HOST", "DOCKER_CONTEXT"]
                .iter()
                .any(|name| self.scene.oracle.variable(name).is_some() || self.assigned.contains(*name))
        };
        if self.distance == Distance::AnotherMachine || (self.elsewhere.is_some() && is_docker_remote()) {
            return Expendable::Nothing;
        }
        connection.expendable(|name| self.setting(world, name))
    }

    /// What a program finds in a variable of its environment, if anything.
    fn setting(&mut self, world: &mut World, name: &str) -> Option<String> {
        let inherited = |machine: &mut Self, world: &mut World, name: &str| match machine.scene.oracle.variable(name) {
            _ if world.variables.sourced_unknown => {
                Binding::Text(machine.holes.text(Unknown::Varying(name.into())).into())
            }
            set => set.map_or(Binding::Unset, |value| Binding::Text(value.into())),
        };
        self.lookup(world, name, inherited).first().map(|value| value.to_string())
    }
}
