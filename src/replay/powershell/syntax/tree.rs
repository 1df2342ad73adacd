//! The syntax tree. Chains of operators and of members are lists, so that only real nesting makes it deep.

use std::rc::Rc;

use crate::limits::Limit;
use crate::value::Span;
use crate::value::pattern::Case;

pub type Body = Vec<Statement>;

/// A script, a function or a script block.
#[derive(Default)]
pub struct Block {
    /// Without its braces.
    pub span: Span,
    pub parameters: Vec<Parameter>,
    pub begin: Body,
    /// What runs for each object that is piped in.
    pub process: Option<Body>,
    pub end: Body,
    /// Whether there is no command, assignment or call of a method in it.
    pub is_only_operators: bool,
}

pub struct Parameter {
    pub name: String,
    /// Its types and attributes.
    pub marks: Vec<Mark>,
    pub default: Option<Expression>,
}

/// `[int]` or `[Alias('p')]`.
pub struct Mark {
    /// In lower case, and without `System.`.
    pub name: String,
    pub args: Vec<Expression>,
}

pub struct Statement {
    pub span: Span,
    pub kind: Kind,
}

pub enum Kind {
    Chain(Chain),
    Assign {
        target: Expression,
        operator: Option<Operator>,
        value: Box<Statement>,
    },
    If {
        clauses: Vec<(Statement, Body)>,
        otherwise: Body,
    },
    Loop(Box<Loop>),
    ForEach {
        variable: Variable,
        items: Box<Statement>,
        body: Body,
    },
    /// A clause without a pattern is the default.
    Switch {
        operator: Operator,
        subject: Box<Statement>,
        clauses: Vec<(Option<Expression>, Body)>,
    },
    Try {
        body: Body,
        handlers: Vec<Body>,
        finally: Body,
    },
    Trap(Body),
    /// A function, or the methods of a class, whose names begin with a dot.
    Define(Vec<(String, Rc<Block>)>),
    Leave(Leaving, Option<Box<Statement>>),
    /// A `data` section. It is empty for a declaration.
    Group(Body),
    Unparsed,
    Unread(Limit),
}

pub struct Chain {
    pub first: Vec<Stage>,
    pub rest: Vec<(Logic, Vec<Stage>)>,
    pub is_job: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Logic {
    And,
    Or,
}

#[derive(Default)]
pub struct Loop {
    pub start: Option<Statement>,
    pub condition: Option<Statement>,
    pub step: Option<Statement>,
    pub body: Body,
    pub test: Test,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Test {
    #[default]
    Before,
    After,
    Until,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Leaving {
    Break,
    Continue,
    /// With a label.
    BreakTo,
    ContinueTo,
    Return,
    Throw,
    Exit,
}

/// One element of a pipeline.
pub struct Stage {
    pub span: Span,
    pub work: Work,
    pub redirects: Vec<Redirect>,
}

pub enum Work {
    Expression(Expression),
    Command { name: Expression, is_dotted: bool, elements: Vec<Element> },
}

pub struct Redirect {
    /// Whether it takes the output, and not only errors or the like.
    pub takes_output: bool,
    pub appends: bool,
    pub file: Expression,
}

pub enum Element {
    /// `-Name` or `-Name:VALUE`.
    Parameter(Span, String, Option<Expression>),
    Argument(Expression),
    Splat(Span, Variable),
    /// What follows `--%`.
    Verbatim(String),
}

#[derive(Clone)]
pub struct Variable {
    /// What stands before the colon, in lower case: `env`, `script`. Mostly empty.
    pub qualifier: String,
    pub name: String,
}

pub struct Expression {
    pub span: Span,
    pub form: Form,
}

pub enum Form {
    Number(String),
    Literal(String),
    /// A string in double quotes.
    Expanded(Vec<Expression>),
    /// An argument that doesn't begin with a quote.
    Word(Vec<Expression>),
    Variable(Variable),
    Type(String),
    Cast(Mark, Box<Expression>),
    List(Vec<Expression>),
    Parenthesised(Box<Statement>),
    /// `$(…)`.
    Output(Body),
    /// `@(…)`.
    Array(Body),
    Table(Vec<(Expression, Statement)>),
    Block(Rc<Block>),
    Suffixed(Box<Expression>, Vec<Suffix>),
    Prefixed(Operator, Box<Expression>),
    /// `++` or `--`, with what it adds.
    Step(Box<Expression>, i64),
    Operation(Box<Expression>, Vec<(Operator, Expression)>),
    Choice(Box<[Expression; 3]>),
}

pub enum Suffix {
    Member(Expression),
    Call(Expression, Vec<Expression>),
    Index(Expression),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operator {
    And,
    Or,
    Not,
    Coalesce,
    Add,
    Subtract,
    Multiply,
    Range,
    Format,
    Join,
    As,
    Is {
        is_negated: bool,
    },
    Split(Case),
    Replace(Case),
    Compare {
        by: Comparison,
        case: Case,
        is_negated: bool,
    },
    /// One whose result isn't worked out.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Comparison {
    Equal,
    Less,
    Greater,
    Like,
    Match,
    Contains,
    In,
}

impl Statement {
    /// The expression that is all of it.
    pub fn as_expression(&self) -> Option<&Expression> {
        match &self.kind {
            Kind::Chain(Chain { first, rest, is_job: false }) if rest.is_empty() => match &first[..] {
                [Stage { work: Work::Expression(expression), redirects, .. }] if redirects.is_empty() => {
                    Some(expression)
                }
                _ => None,
            },
            _ => None,
        }
    }
}

impl Expression {
    /// Its text, if that is all written out.
    pub fn as_text(&self) -> Option<&str> {
        match &self.form {
            Form::Literal(text) | Form::Number(text) => Some(text),
            Form::Word(pieces) | Form::Expanded(pieces) if let [only] = &pieces[..] => only.as_text(),
            _ => None,
        }
    }
}

impl From<Expression> for Statement {
    fn from(expression: Expression) -> Self {
        let span = expression.span;
        let first = vec![Stage { span, work: Work::Expression(expression), redirects: Vec::new() }];
        Self { span, kind: Kind::Chain(Chain { first, rest: Vec::new(), is_job: false }) }
    }
}
