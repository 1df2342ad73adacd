//! A flat list of the simple commands in a tree, wherever they stand.

use super::tree::*;

#[derive(Default)]
pub struct Outline {
    /// Empty for a command that only assigns or redirects, and for text that didn't parse.
    pub words: Vec<Span>,
    pub has_prefix: bool,
    pub writes_file: bool,
    /// The files that it is redirected to.
    pub outputs: Vec<Span>,
    pub is_in_background: bool,
    pub is_unparsed: bool,
}

pub fn outline(list: &[Item]) -> Vec<Outline> {
    let mut outliner = Outliner(Vec::new());
    outliner.list(list);
    outliner.0
}

struct Outliner(Vec<Outline>);

impl Outliner {
    fn list(&mut self, list: &[Item]) {
        for item in list {
            let start = self.0.len();
            item.pipelines().flat_map(|pipeline| &pipeline.stages).for_each(|command| self.command(command));
            self.0[start..].iter_mut().for_each(|outline| outline.is_in_background |= item.background);
        }
    }

    fn command(&mut self, command: &Command) {
        let start = self.0.len();
        match &command.kind {
            Kind::Simple(simple) => {
                let mut words: Vec<Span> = simple
                    .words
                    .iter()
                    .map(|word| word.span)
                    .chain(simple.declared.iter().map(|declared| declared.span))
                    .collect();
                words.sort();
                let writes_file = command.redirects.iter().any(Redirect::writes_output_to_file);
                self.0.push(Outline {
                    words,
                    has_prefix: !simple.assignments.is_empty(),
                    writes_file,
                    ..Outline::default()
                });
                simple.assignments.iter().chain(&simple.declared).for_each(|assignment| self.assignment(assignment));
                self.words(&simple.words);
            }
            Kind::Subshell(list) | Kind::Group(list) => self.list(list),
            Kind::If { branches, otherwise } => {
                branches
                    .iter()
                    .flat_map(|(condition, body)| [condition, body])
                    .chain(otherwise)
                    .for_each(|list| self.list(list));
            }
            Kind::While { condition, body } | Kind::Until { condition, body } => {
                [condition, body].into_iter().for_each(|list| self.list(list))
            }
            Kind::For { words, body, .. } | Kind::Select { words, body, .. } => {
                self.words(words.as_deref().unwrap_or_default());
                self.list(body);
            }
            Kind::ArithmeticFor { header, body } => {
                self.parts(header);
                self.list(body);
            }
            Kind::Case { subject, arms } => {
                self.parts(&subject.parts);
                for arm in arms {
                    self.words(&arm.patterns);
                    self.list(&arm.body);
                }
            }
            Kind::Function { body, .. } => self.command(body),
            Kind::Coprocess(inner) => self.command(inner),
            Kind::Test(condition) => self.condition(condition),
            Kind::Arithmetic(parts) => self.parts(parts),
            Kind::Unparsed(_) => self.0.push(Outline { is_unparsed: true, ..Outline::default() }),
        }
        if let Some(first) = self.0.get_mut(start) {
            first.outputs.extend(command.redirects.iter().filter_map(Redirect::output).map(|word| word.span));
        }
        for redirect in &command.redirects {
            match &redirect.kind {
                RedirectKind::Heredoc(body) => self.parts(body.get().map_or(&[], Vec::as_slice)),
                RedirectKind::File(_, word)
                | RedirectKind::Both(_, word)
                | RedirectKind::DuplicateOutput(word)
                | RedirectKind::DuplicateInput(word)
                | RedirectKind::HereString(word) => self.parts(&word.parts),
            }
        }
    }

    fn assignment(&mut self, assignment: &Assignment) {
        self.parts(assignment.index.as_deref().unwrap_or_default());
        match &assignment.value {
            Assigned::Scalar(word) => self.parts(&word.parts),
            Assigned::Array(elements) => elements
                .iter()
                .flat_map(|element| element.key.iter().chain([&element.value.parts]))
                .for_each(|parts| self.parts(parts)),
        }
    }

    fn condition(&mut self, condition: &Condition) {
        match condition {
            Condition::All(parts) | Condition::Any(parts) => parts.iter().for_each(|part| self.condition(part)),
            Condition::Not(inner) => self.condition(inner),
            Condition::Primary(words) => self.words(words),
        }
    }

    fn words(&mut self, words: &[Word]) {
        words.iter().for_each(|word| self.parts(&word.parts));
    }

    fn parts(&mut self, parts: &[Part]) {
        for part in parts {
            match part {
                Part::Bare(_) | Part::Quoted(_) => {}
                Part::Double(parts) | Part::Arithmetic(parts) => self.parts(parts),
                Part::Substitution(list) | Part::ReadFrom(list) | Part::WriteTo(list) => self.list(list),
                Part::Parameter(parameter) => {
                    self.parts(parameter.index.as_deref().unwrap_or_default());
                    match &parameter.operator {
                        Operator::Unbraced | Operator::Plain | Operator::Length => {}
                        Operator::Fallback { word: parts, .. }
                        | Operator::Trim { pattern: parts, .. }
                        | Operator::Slice(parts)
                        | Operator::Other(parts) => self.parts(parts),
                        Operator::Replace { pattern, with, .. } => {
                            [pattern, with].into_iter().for_each(|parts| self.parts(parts))
                        }
                    }
                }
            }
        }
    }
}
