//! The builtins that fill variables from input or arguments.

use crate::effect::Action;
use crate::limits::{self, Limit};
use crate::replay::bash::expand::{ARGUMENTS, separators};
use crate::replay::bash::state::State;
use crate::replay::bash::{Bash, Flow};
use crate::replay::machine::{Binding, Input, Stream, Succeeds};
use crate::replay::programs::Arg;
use crate::replay::programs::options::Options;
use crate::value::{Unknown, Value};

fn delimiter(options: &Options) -> char {
    options.text("d").map_or('\n', |text| text.chars().next().unwrap_or('\0'))
}

/// The rest of the input on this way.
fn pending_input(bash: &mut Bash<'_, '_>, state: &mut State, options: &Options) -> std::rc::Rc<str> {
    // Another descriptor isn't followed, nor a count of characters or of lines to skip.
    if options.has("u n N O") || options.value("s").is_some() {
        return bash.machine.unknown_from("").into();
    }
    if let Input::File(file) = state.world.input.clone() {
        bash.machine.touch(&mut state.world, &Action::Load, &file);
    }
    let stream = bash.machine.input(&mut state.world);
    let input = bash.machine.pick(&stream.text);
    if !bash.machine.holes.has_secret(&input) {
        return input;
    }
    let (separators, delimiter) = (separators(bash.lookup(state, "IFS")), delimiter(options));
    bash.machine.holes.parted(&input, |c| c == delimiter || separators.contains(c)).into()
}

pub(super) fn read(bash: &mut Bash<'_, '_>, mut state: State, args: &[Arg]) -> Flow {
    let options = Options::parse(if state.is_zsh() { "d= t? u=" } else { "a= d= i= n= N= p= t= u=" }, args);
    let (input, delimiter) = (pending_input(bash, &mut state, &options), delimiter(&options));
    let (line, rest) = input.split_once(delimiter).map_or((&*input, None), |(line, rest)| (line, Some(rest)));
    // With little budget left, all the lines are read as one that may be any of them.
    let summary = (bash.machine.budget.should_summarise() || !bash.machine.budget.affords(input.len()))
        .then(|| Value::any_of(input.split_terminator(delimiter), bash.machine.holes).merged(bash.machine.holes));
    let (line, rest) = summary.as_deref().filter(|_| !input.is_empty()).map_or((line, rest), |line| (line, Some("")));
    let repeats = bash.machine.holes.within(line).any(|(_, unknown)| unknown.may_repeat());
    assign_fields(bash, &mut state, line, &options);
    let advanced = |text: &str| match state.world.input {
        _ if options.has("u") => state.clone(),
        Input::Terminal => state.clone(),
        _ => {
            let mut advanced = state.clone();
            advanced.world.input = Input::Piped(Stream::of(text));
            advanced
        }
    };
    let mut flow = Flow::decided(Succeeds::when(rest.is_some()), advanced(rest.unwrap_or("")));
    if repeats && rest.is_none_or(str::is_empty) {
        // An unknown last line stands for any number of lines, so it may be read again, or not at all.
        flow.absorb(Flow::success(advanced(&input)));
        flow.absorb(Flow::failure(advanced(&input)));
    }
    flow
}

fn assign_fields(bash: &mut Bash<'_, '_>, state: &mut State, line: &str, options: &Options) {
    let separators = separators(bash.lookup(state, "IFS"));
    let is_blank = |c: char| c.is_whitespace() && separators.contains(c);
    let line = if options.has("r") { line.to_owned() } else { crate::value::pattern::unescaped(line) };
    let mut rest = line.trim_matches(is_blank);
    let array = options.text("a").or_else(|| options.has("A").then(|| options.word(0).to_owned()));
    if let Some(array) = array {
        let items = rest.split(|c| separators.contains(c)).filter(|item| !item.is_empty());
        return bash.assign(state, &array, Binding::array(items));
    }
    let Some((last, names)) = options.operands.split_last() else { return bash.assign_text(state, "REPLY", &line) };
    for name in names {
        let (field, after) = rest.split_once(|c| separators.contains(c)).unwrap_or((rest, ""));
        bash.assign_text(state, &name.text, field);
        // Unknown text may hold the later fields too.
        if bash.machine.holes.within(field).all(|(_, unknown)| !unknown.may_be_empty()) {
            rest = after.trim_start_matches(is_blank);
        }
    }
    bash.assign_text(state, &last.text, rest);
}

pub(super) fn mapfile(bash: &mut Bash<'_, '_>, mut state: State, args: &[Arg]) -> Flow {
    let options = Options::parse("d= n= O= s= u= C= c=", args);
    let input = pending_input(bash, &mut state, &options);
    let name = options.operands.first().map_or("MAPFILE", |name| &name.text);
    let mut lines = input.split_terminator(delimiter(&options)).map(str::to_owned);
    let mut items: Vec<String> = lines.by_ref().take(limits::EFFECTS).collect();
    items.extend(lines.next().map(|_| bash.machine.holes.text(Unknown::Exceeded(Limit::Expansion))));
    bash.assign(&mut state, name, Binding::array(items));
    Flow::success(state)
}

pub(super) fn getopts(bash: &mut Bash<'_, '_>, mut state: State, args: &[Arg]) -> Flow {
    let [letters, name, ..] = args else { return Flow::failure(state) };
    let arguments = bash.lookup(&mut state, ARGUMENTS).items();
    let position = bash.text_of(&mut state, "OPTIND").parse::<usize>().unwrap_or(usize::MAX);
    let word = arguments
        .get(position.saturating_sub(1))
        .and_then(|word| word.strip_prefix('-'))
        .filter(|word| !word.is_empty());
    let Some(word) = word.filter(|word| *word != "-") else {
        bash.assign_text(&mut state, "OPTIND", &position.saturating_add(usize::from(word.is_some())).to_string());
        return Flow::failure(state);
    };
    let (letter, attached) = word.split_at(word.ceil_char_boundary(1));
    let takes_value = letters.text.contains(&format!("{letter}:"));
    // A cluster of flags is taken in one round, as any one of them.
    let cluster = bash.machine.holes.text(Unknown::Varying("an option".into()));
    bash.assign_text(&mut state, &name.text, if takes_value || attached.is_empty() { letter } else { &cluster });
    let next = arguments.get(position).filter(|_| takes_value && attached.is_empty());
    bash.assign_text(&mut state, "OPTARG", next.map_or(attached, |next| next));
    bash.assign_text(&mut state, "OPTIND", &(position + 1 + usize::from(next.is_some())).to_string());
    Flow::success(state)
}
