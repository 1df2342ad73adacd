//! Commands that live in a project's files: package scripts and make targets.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::limits;
use crate::replay::Replay;
use crate::replay::bash::syntax;
use crate::replay::flow::Flow;
use crate::replay::programs::make::{Make, Makefile, Outside};
use crate::replay::programs::{Arg, Op, Package, Run};
use crate::replay::state::State;
use crate::replay::trace::Inner;
use crate::replay::variables::Binding;
use crate::system::{AbsPath, Follow, Kind};
use crate::value::{Unknown, Value, pattern};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Manifest {
    name: String,
    scripts: BTreeMap<String, serde_json::Value>,
}

impl Replay<'_> {
    pub(super) fn package(&mut self, state: State, package: &Package) -> Flow {
        let flow = self.in_directory(&state, package.directory.as_slice(), |replay, mut state| {
            let packages = replay.packages(&mut state, &package.workspaces);
            let mut commands = Vec::new();
            for (directory, manifest) in &packages {
                commands.extend(script_lines(manifest, package).into_iter().map(|line| (directory, line)));
            }
            if commands.is_empty() && (package.workspaces.is_empty() || packages.is_empty()) {
                return replay.run_child(&state, &Run::of(&package.otherwise));
            } else if commands.is_empty() {
                let run_in = |directory: &AbsPath| Run {
                    directory: Some(Arg::new(directory.as_str())),
                    ..Run::of(&package.otherwise)
                };
                let runs: Vec<Run> = packages.iter().map(|(directory, _)| run_in(directory)).collect();
                return Flow::either(replay.run_each(state, &runs));
            }
            let started_in = replay.cwd(&mut state);
            state.variables.export("INIT_CWD", &started_in);
            for name in ["npm_package_name", "npm_package_version", "npm_lifecycle_event"] {
                state.variables.export(name, &replay.holes.text(Unknown::Token(format!("${name}").into())));
            }
            for (directory, line) in commands {
                let frame = replay.inner_frame(&line, &Inner::Entry("package.json"));
                let flow = replay.child_shell(&state, frame, |child| child.cwd = Value::one(directory.as_str()));
                state = flow.carry_on(state, replay.holes);
            }
            Flow::either(state)
        });
        self.perform(Op::Opaque, flow.carry_on(state, self.holes))
    }

    fn manifest(&mut self, state: &mut State, directory: &AbsPath) -> Option<Manifest> {
        let file = directory.join("package.json");
        self.view(state).node(&file).kind?;
        let content = self.content(state, file.as_str());
        let text = self.pick(&content);
        self.note_if_too_large(&text);
        Some(serde_json::from_str(&text).unwrap_or_default())
    }

    /// The nearest package, or those of its workspaces that `filters` name.
    fn packages(&mut self, state: &mut State, filters: &[String]) -> Vec<(AbsPath, Manifest)> {
        /// Workspaces lie at `web` or at `packages/web`, and seldom deeper.
        const WORKSPACE_DEPTH: usize = 3;
        let here = self.locate(state, ".", Follow::Last);
        let nearest = here
            .iter()
            .flat_map(AbsPath::ancestors)
            .find_map(|directory| Some((self.manifest(state, &directory)?, directory)));
        let Some((manifest, top)) = nearest else { return Vec::new() };
        if filters.is_empty() {
            return vec![(top, manifest)];
        }
        let (mut packages, mut level) = (Vec::new(), vec![top.clone()]);
        for _ in 0..WORKSPACE_DEPTH {
            let view = self.view(state);
            let entries = level.iter().flat_map(|directory| {
                view.list(directory, limits::SPELLED_OUT).into_iter().map(move |entry| (directory, entry))
            });
            let directories = entries.filter(|(_, (name, kind))| {
                *kind == Kind::Directory && name != "node_modules" && !name.starts_with('.')
            });
            level = directories.map(|(directory, (name, _))| directory.join(&name)).take(limits::SPELLED_OUT).collect();
            level.retain(|directory| {
                self.manifest(state, directory).map(|manifest| packages.push((directory.clone(), manifest))).is_none()
            });
        }
        packages.retain(|(directory, manifest)| {
            let names = [
                &manifest.name,
                manifest.name.rsplit('/').next().unwrap_or(""),
                directory.relative_to(&top).unwrap_or(""),
            ];
            filters
                .iter()
                .any(|filter| names.iter().any(|name| pattern::matches(filter.trim_matches(['.', '/']), name)))
        });
        packages
    }

    pub(super) fn make(&mut self, state: State, make: &Make) -> Flow {
        self.in_directory(&state, &make.directories, |replay, mut state| {
            let names = make
                .file
                .clone()
                .map_or_else(|| ["GNUmakefile", "makefile", "Makefile"].map(Arg::new).to_vec(), |file| vec![file]);
            let file =
                names.into_iter().find(|name| replay.likely_kind(&mut state, &name.text, Follow::Last).is_some());
            let Some(frame) = file.as_ref().and_then(|file| replay.script(&mut state, file)) else {
                return Flow::failure(state);
            };
            replay.note_if_too_large(&frame.text);
            let (name, directory) = (file.unwrap_or_default().text, replay.cwd(&mut state));
            state.variables = state.variables.environment();
            let recipes = Makefile::recipes(
                &frame.text,
                make,
                &directory,
                &mut Surroundings { replay, state: &mut state, file: &name },
            );
            if let Some(limit) = recipes.exceeded {
                replay.exceed(limit);
            }
            recipes.environment.iter().for_each(|(name, value)| state.variables.export(name, value));
            for (later, (target, command)) in (0..recipes.commands.len()).rev().zip(&recipes.commands) {
                if replay.skims_operand(later) {
                    continue;
                }
                let frame = replay.inner_frame(command, &Inner::Entry(&format!("{name} ({target})")));
                state = replay.child_shell(&state, frame, |_| {}).carry_on(state, replay.holes);
            }
            Flow::either(state)
        })
    }
}

/// The command lines of the scripts asked for, each with its `pre` and `post` script.
fn script_lines(manifest: &Manifest, package: &Package) -> Vec<String> {
    let line = |name: &str| manifest.scripts.get(name).and_then(|line| line.as_str()).map(str::to_owned);
    let named = package.scripts.iter().flat_map(|wanted| {
        manifest
            .scripts
            .keys()
            .filter(move |name| *name == wanted || (wanted.contains('*') && pattern::matches(wanted, name)))
    });
    let arguments = shell_words::join(package.args.iter().map(|arg| &arg.text));
    let lines = named.flat_map(|name| {
        [
            line(&format!("pre{name}")),
            line(name).map(|line| format!("{line} {arguments}")),
            line(&format!("post{name}")),
        ]
    });
    lines.flatten().collect()
}

struct Surroundings<'r, 'a> {
    replay: &'r mut Replay<'a>,
    state: &'r mut State,
    file: &'r str,
}

impl Outside for Surroundings<'_, '_> {
    fn shell(&mut self, command: &str) -> String {
        if self.replay.budget.is_spent() || self.replay.budget.depth >= limits::REPLAY_DEPTH {
            return self.unknown("shell");
        }
        let (frame, list) = (self.replay.inner_frame(command, &Inner::Entry(self.file)), syntax::parse(command));
        let printed = self.replay.in_frame(frame, |replay| replay.substitution(self.state, &list));
        printed.trim_end().to_owned()
    }

    fn read(&mut self, path: &str) -> Option<String> {
        let text = self.replay.script(self.state, &Arg::new(path)).map(|frame| frame.text.to_string());
        self.state.variables.sourced_unknown |= text.as_ref().is_none_or(|text| !crate::value::text::is_known(text));
        text
    }

    fn variable(&mut self, name: &str) -> String {
        if self.state.variables.sourced_unknown
            && name != "HOME"
            && self.state.variables.get(name).bindings == [Binding::Inherited]
        {
            return self.unknown(name);
        }
        self.replay.text_of(self.state, name).to_string()
    }

    fn unknown(&mut self, function: &str) -> String {
        self.replay.holes.text(Unknown::Output(function.into()))
    }

    fn without_unassigned(&self, text: &str) -> String {
        self.replay.holes.fill(text, |unknown| matches!(unknown, Unknown::Variable(_)).then(String::new))
    }
}
