//! A secret value on its way through a line. In text it is a hole, so that no reason, trace or log can quote it.

use std::fmt;
use std::rc::Rc;

use super::marked::Marked;
use super::{Holes, Unknown, text};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Secret {
    pub source: Source,
    pub bulk: Bulk,
    /// `None`: it isn't known, or some program has made something else of it.
    value: Option<Rc<str>>,
    /// The length of the whole value, of which this may be only a part.
    whole_length: usize,
}

/// Which secret it is.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Source {
    pub origin: Origin,
    /// Its variable or setting.
    pub name: Option<Rc<str>>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    /// The file at this path.
    File(Rc<str>),
    /// Any secret in the folder at this path, but for the names that these patterns match.
    Folder(Rc<str>, Rc<[String]>),
    Environment,
    /// What rootfence can't look into, in words: "a token of GitHub's".
    Unseen(Rc<str>),
}

/// A program that is handed one value is taken to use it, and one that is handed a file's text may show it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Bulk {
    OneValue,
    FileText,
}

impl Source {
    /// Its name, or else words for it.
    pub fn label(&self) -> String {
        const LONGEST: usize = 60;
        match (&self.name, &self.origin) {
            (Some(name), _) => text::printable(&text::shorten(name, LONGEST)).replace(['[', ']'], ""),
            (None, Origin::Unseen(what)) => what.to_string(),
            (None, _) => "a credential".to_owned(),
        }
    }
}

impl Secret {
    pub fn known(source: Source, bulk: Bulk, value: &str) -> Self {
        Self { source, bulk, value: Some(value.into()), whole_length: value.len() }
    }

    pub fn opaque(origin: Origin, bulk: Bulk) -> Self {
        Self { source: Source { origin, name: None }, bulk, value: None, whole_length: 0 }
    }

    /// What is left of it after a program whose work isn't known.
    pub fn garbled(&self) -> Self {
        Self { value: None, ..self.clone() }
    }

    pub fn is_known(&self) -> bool {
        self.value.is_some()
    }

    /// Whether these parts of one value are too little to tell it by, as the first four characters of a key are.
    pub fn is_glimpse<'s>(parts: impl Iterator<Item = &'s Self> + Clone) -> bool {
        const LONGEST: usize = 10;
        const SHARE: usize = 4;
        let length: Option<usize> = parts.clone().map(|part| part.value.as_ref().map(|value| value.len())).sum();
        length.is_some_and(|length| length <= LONGEST && parts.clone().all(|part| length * SHARE <= part.whole_length))
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.source.fmt(f)
    }
}

impl Holes {
    pub fn secret(&self, secret: Secret) -> String {
        self.is_any_secret.set(true);
        self.text(Unknown::Secret(Rc::new(secret)))
    }

    pub fn secrets<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Rc<Secret>> + 'a {
        self.within(text)
            .filter_map(|(_, unknown)| if let Unknown::Secret(secret) = unknown { Some(secret) } else { None })
    }

    pub fn has_secret(&self, text: &str) -> bool {
        self.secrets(text).next().is_some()
    }

    /// If `text` is one line, its named secrets become [`Bulk::OneValue`]: they have been picked out of their file.
    pub fn as_values(&self, text: &str) -> String {
        let is_one_line = !text.trim_end().contains('\n');
        self.fill(text, |unknown| match unknown {
            Unknown::Secret(secret) if is_one_line && secret.source.name.is_some() => {
                Some(self.secret(Secret { bulk: Bulk::OneValue, ..(**secret).clone() }))
            }
            _ => None,
        })
    }

    /// `text` with each secret in pieces, so that the separators in it can be seen.
    pub fn parted(&self, text: &str, is_separator: impl Fn(char) -> bool) -> String {
        self.fill(text, |unknown| {
            let Unknown::Secret(whole) = unknown else { return None };
            let piece = |piece: &str| {
                let (part, separator) = piece.split_at(piece.find(&is_separator).unwrap_or(piece.len()));
                let part = (!part.is_empty()).then(|| Secret { value: Some(part.into()), ..(**whole).clone() });
                part.map(|part| self.secret(part)).unwrap_or_default() + separator
            };
            Some(whole.value.as_ref()?.split_inclusive(&is_separator).map(piece).collect())
        })
    }

    /// What `change` really makes of `text`, in which a secret is more than the one character that it looks like.
    pub fn changed(&self, text: &str, change: impl Fn(&str) -> String) -> String {
        let naive = change(text);
        let Some(real) = self.unveiled(text) else { return naive };
        let result = change(real.as_str());
        match real.as_str().find(&result) {
            _ if self.unveiled(&naive).is_some_and(|naive| naive.as_str() == result) => naive,
            Some(at) => self.veiled(&real.part(at..at + result.len())),
            None => self.secrets(text).map(|secret| self.secret(secret.garbled())).collect(),
        }
    }

    /// `text` as a program gets it, each secret marked by its hole. `None` if one isn't known, or shares a line
    /// with text that could be anything.
    pub fn unveiled(&self, text: &str) -> Option<Marked> {
        let mut marked = Marked::default();
        for line in text.split_inclusive('\n') {
            for c in line.chars() {
                match self.meaning(c) {
                    Some(Unknown::Secret(secret)) => marked.push_marked(secret.value.as_ref()?, c),
                    Some(unknown) if !unknown.is_name() && self.has_secret(line) => return None,
                    _ => marked.push_str(c.encode_utf8(&mut [0; 4])),
                }
            }
        }
        Some(marked)
    }

    /// What a filter has made of an [unveiled](Self::unveiled) text, with a hole for each part of a secret.
    pub fn veiled(&self, marked: &Marked) -> String {
        let (all, mut out, mut at) = (marked.as_str(), String::new(), 0);
        for (range, mark) in marked.marks() {
            out.push_str(&all[at..range.start]);
            at = range.end;
            if let Some(Unknown::Secret(whole)) = self.meaning(*mark) {
                out.push_str(&self.secret(Secret { value: Some(all[range.clone()].into()), ..(*whole).clone() }));
            }
        }
        out.push_str(&all[at..]);
        let is_bare = out.trim_matches(|c: char| c.is_whitespace() || c == '"' || c == '\'').chars().all(text::is_hole);
        if is_bare { self.as_values(&out) } else { out }
    }
}
