//! The other ways to read a command with an option that its table doesn't list. That may be a flag, or take a value.

use std::collections::BTreeSet;

use super::*;

/// The options of one command that are guessed about.
const MOST_OPTIONS: usize = 12;
/// A command with more has them from a listing, and each guess would copy them all.
const MOST_ARGUMENTS: usize = 256;

/// What `planner` makes of the call where such options take values, unless that is just `usual`.
pub(super) fn other_plans(call: &Call<'_>, planner: Planner, usual: &[Op]) -> Vec<Op> {
    // Whoever writes an option after an operand on a Mac may have GNU's programs on the `PATH`.
    let has_late_option =
        || call.args.iter().skip_while(|arg| arg.text.starts_with('-')).any(|arg| arg.text.starts_with('-'));
    let as_gnu = (call.userland == Userland::Bsd && has_late_option())
        .then(|| planner(&Call { userland: Userland::Gnu, ..*call }));
    // What a wrapper runs may follow any flag, so a known program is taken for no value there.
    let is_likely = |args: &Vec<Arg>| {
        let takes_program = |pair: &[Arg]| pair[0].is_guessed_to_take_value && is_known(&name_of(&pair[1].text));
        !wrappers::knows(call.name) || !args.windows(2).any(takes_program)
    };
    let mut plans: Vec<Vec<Op>> = Vec::new();
    for plan in guessed(call.args).filter(is_likely).map(|args| planner(&Call { args: &args, ..*call })).chain(as_gnu) {
        if plan != usual && !plans.contains(&plan) {
            plans.push(plan);
        }
    }
    plans.into_iter().map(Op::Otherwise).collect()
}

/// `args` again and again, with other options guessed to take a value.
pub(super) fn guessed(args: &[Arg]) -> impl Iterator<Item = Vec<Arg>> {
    let before_dashes = args.iter().take_while(|arg| arg.text != "--" && args.len() <= MOST_ARGUMENTS).count();
    let options: Vec<usize> = (0..before_dashes).filter(|at| may_take_value(&args[*at..])).take(MOST_OPTIONS).collect();
    choices(&options).into_iter().map(|choice| {
        let mut args = args.to_vec();
        choice.iter().for_each(|at| args[*at].is_guessed_to_take_value = true);
        args
    })
}

/// Whether the first of `args` is an option with something after it.
fn may_take_value(args: &[Arg]) -> bool {
    let Some(name) = args[0].text.strip_prefix('-').filter(|name| !name.is_empty()) else { return false };
    let is_cluster = !name.starts_with('-') && name.len() > 1;
    let is_followed = args.get(1).is_some_and(|next| !next.text.starts_with('-'));
    is_cluster || (is_followed && !name.contains('='))
}

/// All of the `options`, each alone, and all but each. That is every choice of up to three which aren't listed.
fn choices(options: &[usize]) -> BTreeSet<Vec<usize>> {
    let all_but = |one: &usize| options.iter().copied().filter(|other| other != one).collect();
    let choices = options.iter().flat_map(|one| [vec![*one], all_but(one)]).chain([options.to_vec()]);
    choices.filter(|choice| !choice.is_empty()).collect()
}
