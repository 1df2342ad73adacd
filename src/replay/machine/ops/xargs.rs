//! `xargs`.

use crate::limits::{self, Limit};
use crate::replay::machine::{Flow, Input, Machine, World};
use crate::replay::programs::{Arg, Run, Xargs};

impl Machine<'_> {
    pub(super) fn xargs(&mut self, world: World, xargs: &Xargs) -> Flow {
        self.each_way(world, |machine, mut world| {
            let text = match &xargs.file {
                Some(file) => machine.content(&mut world, &file.text),
                None => machine.input(&mut world).text,
            };
            let text = machine.pick(&text);
            let mut items = split(&text, xargs);
            if items.len() > limits::EFFECTS {
                items.truncate(limits::EFFECTS);
                machine.exceed(Limit::Effects);
            }
            let filled = |placeholder: &str, item: &str| {
                xargs.argv.iter().map(|arg| arg.with(arg.text.replace(placeholder, item))).collect()
            };
            let argvs: Vec<Vec<Arg>> = match &xargs.placeholder {
                Some(placeholder) => items.iter().map(|item| filled(placeholder, item)).collect(),
                None if items.is_empty() => vec![xargs.argv.clone()],
                None => {
                    let batches = items.chunks(xargs.per_run.unwrap_or(usize::MAX).max(1));
                    let place = xargs.argv.iter().position(|arg| Some(&arg.text) == xargs.place.as_ref());
                    let (before, after) =
                        place.map_or((&xargs.argv[..], &[][..]), |at| (&xargs.argv[..at], &xargs.argv[at + 1..]));
                    batches.map(|batch| [before, &Vec::from_iter(batch.iter().map(Arg::new)), after].concat()).collect()
                }
            };
            let runs: Vec<Run> = argvs.into_iter().map(|argv| Run { argv, ..Run::default() }).collect();
            let input = std::mem::replace(&mut world.input, Input::Terminal);
            Ok(Flow::either(machine.run_each(world, &runs).with_input(input)))
        })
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
