//! Compound commands: everything that starts with a reserved word or a parenthesis.

use super::cursor::{INVALID, Parsed, Parser};
use super::name_length;
use super::tree::*;
use super::word::Mode;

impl Parser<'_> {
    pub(super) fn compound(&mut self) -> Parsed<Option<Kind>> {
        if self.at_arithmetic() {
            return Ok(Some(Kind::Arithmetic(self.arithmetic()?)));
        }
        if self.eat("(") {
            let list = self.list()?;
            return self.expect(")").map(|()| Some(Kind::Subshell(list)));
        }
        let keyword = self.keyword();
        let rule: fn(&mut Self) -> Parsed<Kind> = match keyword {
            "{" => |parser| Ok(Kind::Group(parser.list_until("}")?)),
            "if" => Self::conditional,
            "while" => |parser| Ok(Kind::While { condition: parser.list()?, body: parser.loop_body()? }),
            "until" => |parser| Ok(Kind::Until { condition: parser.list()?, body: parser.loop_body()? }),
            "for" => Self::for_loop,
            "select" => Self::select,
            "case" => Self::case,
            "function" => Self::function,
            "coproc" => Self::coprocess,
            "[[" => Self::test,
            _ => return Ok(None),
        };
        self.at += keyword.len();
        self.skip_blanks();
        rule(self).map(Some)
    }

    fn list_until(&mut self, closer: &str) -> Parsed<List> {
        let list = self.list()?;
        self.expect_keyword(closer).map(|()| list)
    }

    fn conditional(&mut self) -> Parsed<Kind> {
        let mut branches = vec![(self.list_until("then")?, self.list()?)];
        while self.eat_keyword("elif") {
            branches.push((self.list_until("then")?, self.list()?));
        }
        let otherwise = if self.eat_keyword("else") { Some(self.list()?) } else { None };
        self.expect_keyword("fi").map(|()| Kind::If { branches, otherwise })
    }

    fn loop_body(&mut self) -> Parsed<List> {
        self.skip_blanks();
        self.eat(";");
        self.skip_lines();
        if self.eat_keyword("{") {
            return self.list_until("}");
        }
        self.expect_keyword("do")?;
        self.list_until("done")
    }

    fn for_loop(&mut self) -> Parsed<Kind> {
        if self.looking_at("((") {
            return Ok(Kind::ArithmeticFor { header: self.arithmetic()?, body: self.loop_body()? });
        }
        Ok(Kind::For { name: self.bare_word()?, words: self.loop_words()?, body: self.loop_body()? })
    }

    fn select(&mut self) -> Parsed<Kind> {
        Ok(Kind::Select { name: self.bare_word()?, words: self.loop_words()?, body: self.loop_body()? })
    }

    fn bare_word(&mut self) -> Parsed<String> {
        Ok(self.word()?.bare().ok_or(INVALID)?.to_owned())
    }

    fn loop_words(&mut self) -> Parsed<Option<Vec<Word>>> {
        self.skip_lines();
        if !self.eat_keyword("in") {
            return Ok(None);
        }
        let mut words = Vec::new();
        loop {
            self.skip_blanks();
            if !self.at_word() {
                return Ok(Some(words));
            }
            words.push(self.word()?);
        }
    }

    fn case(&mut self) -> Parsed<Kind> {
        let subject = self.word()?;
        self.skip_lines();
        self.expect_keyword("in")?;
        let mut arms = Vec::new();
        loop {
            self.skip_lines();
            if self.eat_keyword("esac") {
                return Ok(Kind::Case { subject, arms });
            }
            let (patterns, body) = (self.patterns()?, self.list()?);
            let ends = [(";;&", ArmEnd::KeepTesting), (";;", ArmEnd::Done), (";&", ArmEnd::FallThrough)];
            let end = self.eat_any(&ends).or((self.keyword() == "esac").then_some(ArmEnd::Done)).ok_or(INVALID)?;
            arms.push(Arm { patterns, body, end });
        }
    }

    fn patterns(&mut self) -> Parsed<Vec<Word>> {
        self.eat("(");
        let mut patterns = Vec::new();
        loop {
            self.skip_blanks();
            if !self.at_word() {
                return Err(INVALID);
            }
            patterns.push(self.word()?);
            self.skip_blanks();
            if !self.eat("|") {
                return self.expect(")").map(|()| patterns);
            }
        }
    }

    fn function(&mut self) -> Parsed<Kind> {
        let name = self.bare_word()?;
        self.skip_blanks();
        self.function_body(name)
    }

    fn coprocess(&mut self) -> Parsed<Kind> {
        // The first word is a name only when a compound command follows it.
        let start = self.at;
        self.at += name_length(self.rest());
        self.skip_blanks();
        if !self.looking_at("(") && !["{", "if", "while", "until", "for", "case", "[["].contains(&self.keyword()) {
            self.at = start;
        }
        Ok(Kind::Coprocess(Box::new(self.command()?)))
    }

    fn test(&mut self) -> Parsed<Kind> {
        let condition = self.disjunction()?;
        self.expect_keyword("]]").map(|()| Kind::Test(condition))
    }

    fn disjunction(&mut self) -> Parsed<Condition> {
        let mut any = Vec::new();
        loop {
            let mut all = vec![self.nested(Self::term)?];
            while self.eat("&&") {
                all.push(self.nested(Self::term)?);
            }
            any.push(Condition::All(all));
            if !self.eat("||") {
                return Ok(Condition::Any(any));
            }
        }
    }

    fn term(&mut self) -> Parsed<Condition> {
        self.skip_lines();
        if self.eat_keyword("!") {
            return Ok(Condition::Not(Box::new(self.nested(Self::term)?)));
        }
        if self.eat("(") {
            let inner = self.disjunction()?;
            self.expect(")")?;
            self.skip_lines();
            return Ok(inner);
        }
        let mut words: Vec<Word> = Vec::new();
        while self.keyword() != "]]" {
            let start = self.at;
            if words.len() == 2 && words[1].bare() == Some("=~") {
                words.push(Word { parts: self.parts(Mode::Regex)?, span: self.span_from(start) });
            } else if self.at_word() {
                words.push(self.word()?);
            } else if self.eat("<") || self.eat(">") {
                let parts = vec![Part::Bare(self.text[start..self.at].to_owned())];
                words.push(Word { parts, span: self.span_from(start) });
            } else {
                break;
            }
            self.skip_lines();
        }
        if words.is_empty() { Err(INVALID) } else { Ok(Condition::Primary(words)) }
    }
}
