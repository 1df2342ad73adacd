//! `xargs`, and running a command for each of many listed items.

use crate::limits::{self, Limit};
use crate::replay::Replay;
use crate::replay::flow::Flow;
use crate::replay::programs::{Arg, Run, Xargs};
use crate::replay::state::State;
use crate::replay::stream::Input;

impl Replay<'_> {
    pub(super) fn xargs(&mut self, state: State, xargs: &Xargs) -> Flow {
        self.each_way(state, |replay, mut state| {
            let text = match &xargs.file {
                Some(file) => replay.content(&mut state, &file.text),
                None => replay.input(&mut state).text,
            };
            let text = replay.pick(&text);
            let mut items = split(&text, xargs);
            if items.len() > limits::EFFECTS {
                items.truncate(limits::EFFECTS);
                replay.exceed(Limit::Effects);
            }
            let filled = |placeholder: &str, item: &str| {
                xargs.argv.iter().map(|arg| arg.with(arg.text.replace(placeholder, item))).collect()
            };
            let argvs: Vec<Vec<Arg>> = match &xargs.placeholder {
                Some(placeholder) => items.iter().map(|item| filled(placeholder, item)).collect(),
                None if items.is_empty() => vec![xargs.argv.clone()],
                None => {
                    let batches = items.chunks(xargs.per_run.unwrap_or(usize::MAX).max(1));
                    batches
                        .map(|batch| xargs.argv.iter().cloned().chain(batch.iter().map(Arg::new)).collect())
                        .collect()
                }
            };
            let runs: Vec<Run> = argvs.into_iter().map(|argv| Run { argv, ..Run::default() }).collect();
            let input = std::mem::replace(&mut state.input, Input::Terminal);
            Ok(Flow::either(State { input, ..replay.run_each(state, &runs) }))
        })
    }

    /// Runs commands whose arguments came from a listing, one after another whatever their status.
    pub(super) fn run_each(&mut self, mut state: State, runs: &[Run]) -> State {
        let current = self.current.clone();
        for (count, run) in runs.iter().enumerate() {
            if count > 0 && self.budget.is_spent() {
                self.exceed(Limit::Steps);
                break;
            }
            self.current.has_listed_arguments = true;
            let flow = self.each_way(state.clone(), |replay, state| Ok(replay.run_child(&state, run)));
            state = flow.carry_on(state, self.holes);
        }
        self.current = current;
        state
    }
}

fn split(text: &str, xargs: &Xargs) -> Vec<String> {
    let most = limits::EFFECTS + 1;
    match xargs.delimiter {
        Some(delimiter) => {
            text.split_terminator(delimiter).take(most).map(|item| item.trim_end_matches('\n').to_owned()).collect()
        }
        None if xargs.placeholder.is_some() => {
            text.lines().map(str::trim_start).filter(|line| !line.is_empty()).take(most).map(str::to_owned).collect()
        }
        None => {
            // xargs quotes as a shell does, but has no comments.
            let words = |line: &str| {
                shell_words::split(&line.replace('#', "\\#"))
                    .unwrap_or_else(|_| line.split_whitespace().map(str::to_owned).collect())
            };
            text.lines().flat_map(words).take(most).collect()
        }
    }
}
