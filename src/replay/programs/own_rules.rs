//! The user's own rules, as rows like the built-in ones.

use super::form::{Word, form};
use super::options::Options;
use super::*;
use crate::effect::program::Shape;
use crate::value::pattern;

/// Whether a call with `args` has `shape`, however its options are read.
pub fn has_shape(shape: &Shape, args: &[Arg]) -> bool {
    fn keys(options: &[String]) -> Vec<&str> {
        options.iter().map(|option| option.trim_start_matches('-')).collect()
    }
    let words: Vec<Word<'_>> = shape.subcommand.iter().map(|glob| Word::Matches(glob)).collect();
    let (with, unless) = (keys(&shape.with), keys(&shape.unless));
    let row = form(&words).with(&with).unless(&unless);
    let fits = |args: &[Arg]| row.fits(&Options::parse("", args));
    shape.args.iter().all(|glob| args.iter().any(|arg| pattern::matches(glob, &arg.text)))
        && (fits(args) || guesses::guessed(args).any(|args| fits(&args)))
}
