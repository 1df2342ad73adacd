//! Text of which some parts are secret, and stay marked so while a filter cuts it up.

use std::ops::Range;

/// Each secret part has a *mark*: a character that tells which secret it is of, such as that secret's hole.
#[derive(Clone, Default)]
pub struct Marked {
    text: String,
    /// In order, and apart.
    marks: Vec<(Range<usize>, char)>,
}

impl Marked {
    pub fn plain(text: &str) -> Self {
        Self::with_marks(text, [])
    }

    pub fn with_marks(text: &str, marks: impl IntoIterator<Item = (Range<usize>, char)>) -> Self {
        Self { text: text.to_owned(), marks: marks.into_iter().collect() }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn marks(&self) -> &[(Range<usize>, char)] {
        &self.marks
    }

    pub fn is_marked(&self) -> bool {
        !self.marks.is_empty()
    }

    pub fn push_str(&mut self, text: &str) {
        self.text.push_str(text);
    }

    pub fn push_marked(&mut self, text: &str, mark: char) {
        let added = self.text.len()..self.text.len() + text.len();
        self.text.push_str(text);
        match self.marks.last_mut() {
            Some((last, same)) if *same == mark && last.end == added.start => last.end = added.end,
            _ if added.is_empty() => {}
            _ => self.marks.push((added, mark)),
        }
    }

    /// Adds that part of `other`, with its marks.
    pub fn push_part(&mut self, other: &Self, mut part: Range<usize>) {
        let first = other.marks.partition_point(|(range, _)| range.end <= part.start);
        for (range, mark) in other.marks[first..].iter().take_while(|(range, _)| range.start < part.end) {
            let shared = range.start.max(part.start)..range.end.min(part.end);
            self.push_str(&other.text[part.start..shared.start]);
            part.start = shared.end;
            self.push_marked(&other.text[shared], *mark);
        }
        self.push_str(&other.text[part]);
    }

    pub fn push(&mut self, other: &Self) {
        self.push_part(other, 0..other.text.len());
    }

    pub fn push_line(&mut self, line: &Self) {
        self.push(line);
        self.push_str("\n");
    }

    pub fn part(&self, range: Range<usize>) -> Self {
        let mut part = Self::default();
        part.push_part(self, range);
        part
    }

    /// Its lines, without their ends. A carriage return stays, as it does in grep and sed.
    pub fn lines(&self) -> Vec<Self> {
        let mut next = 0;
        let line = |line: &str| {
            let start = next;
            next = start + line.len() + 1;
            self.part(start..start + line.len())
        };
        self.text.split_terminator('\n').map(line).collect()
    }

    /// The text with each character changed or dropped.
    pub fn translated(&self, change: impl Fn(char) -> Option<char>) -> Self {
        let (mut out, mut marks) = (Self::default(), self.marks.iter().peekable());
        for (at, new) in self.text.char_indices().filter_map(|(at, c)| Some((at, change(c)?))) {
            while marks.next_if(|(range, _)| range.end <= at).is_some() {}
            match marks.peek().filter(|(range, _)| range.contains(&at)) {
                Some((_, mark)) => out.push_marked(new.encode_utf8(&mut [0; 4]), *mark),
                None => out.text.push(new),
            }
        }
        out
    }
}
