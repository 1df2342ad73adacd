//! A settings file in JSON, edited so that all else in it stays as it is: comments, order, spacing and line ends.

use crate::system::os;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstRootNode};
use jsonc_parser::errors::ParseError;
use serde_json::Value;

const BOM: &str = "\u{feff}";
const LARGEST: u64 = 16 << 20;

pub const PLAIN_JSON: ParseOptions = ParseOptions {
    allow_comments: false,
    allow_loose_object_property_names: false,
    allow_trailing_commas: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub fn located(error: &ParseError) -> String {
    format!("line {}, column {}: {}", error.line_display(), error.column_display(), error.kind())
}

pub struct Document {
    root: CstRootNode,
    has_bom: bool,
}

/// A file's text, or nothing if there is no such file.
pub fn read(file: &Path) -> io::Result<Option<String>> {
    let problem = |what: &dyn std::fmt::Display| io::Error::other(format!("{}: {what}", file.display()));
    match fs::metadata(file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Ok(found) if !found.is_file() => Err(problem(&"it is not a plain file")),
        Ok(found) if found.len() > LARGEST => Err(problem(&format!("it is larger than {} MB", LARGEST >> 20))),
        _ => {
            let text = String::from_utf8(fs::read(file).map_err(|error| problem(&error))?);
            text.map(Some).map_err(|_| problem(&"it is not UTF-8 (UTF-16, perhaps); save it as UTF-8"))
        }
    }
}

/// Where `file` really is: writing there keeps a link, even one whose target doesn't exist yet.
pub fn through_links(file: &Path) -> PathBuf {
    let targets =
        std::iter::successors(Some(file.to_owned()), |link| Some(link.parent()?.join(fs::read_link(link).ok()?)));
    targets.take(crate::limits::SYMLINKS).last().unwrap_or_else(|| file.to_owned())
}

/// Replaces the file in one step, keeping its mode. A new file gets `mode`.
pub fn write(file: &Path, text: &str, mode: u32) -> io::Result<()> {
    let file = through_links(file);
    let directory = file.parent().unwrap_or(Path::new("."));
    let written = fs::create_dir_all(directory).and_then(|()| {
        let mut new = tempfile::NamedTempFile::new_in(directory)?;
        new.write_all(text.as_bytes())?;
        os::set_mode(new.path(), os::Seen::at(&file).map_or(mode, |old| old.mode))?;
        new.as_file().sync_all()?;
        new.persist(&file).map(drop).map_err(io::Error::from)
    });
    written.map_err(|error| io::Error::new(error.kind(), format!("{} can't be written: {error}", file.display())))
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(members) => {
            // The order in which the hosts' documentation writes them.
            let mut members: Vec<_> = members.iter().map(|(key, value)| (key.clone(), input(value))).collect();
            members.sort_by_key(|(key, _)| {
                ["matcher", "type", "command", "bash", "args"]
                    .iter()
                    .position(|first| first == key)
                    .unwrap_or(usize::MAX)
            });
            CstInputValue::Object(members)
        }
    }
}

impl Document {
    pub fn parse(text: &str, file: &Path) -> io::Result<Self> {
        let options = ParseOptions { allow_comments: true, allow_trailing_commas: true, ..PLAIN_JSON };
        let body = text.strip_prefix(BOM).unwrap_or(text);
        let root = CstRootNode::parse(if body.trim().is_empty() { "{}\n" } else { body }, &options)
            .map_err(|error| io::Error::other(format!("{}: {}", file.display(), located(&error))))?;
        match root.object_value_or_create() {
            Some(_) => Ok(Self { root, has_bom: text.starts_with(BOM) }),
            None => Err(io::Error::other(format!(
                "{}: line 1, column 1: the settings must be a JSON object",
                file.display()
            ))),
        }
    }

    pub fn text(&self) -> String {
        format!("{}{}", if self.has_bom { BOM } else { "" }, self.root)
    }

    pub fn value(&self) -> Value {
        self.root.to_serde_value().unwrap_or_default()
    }

    /// What is at `path`. Where a key comes twice, the last counts, as it does for the hosts.
    pub fn get(&self, path: &[impl AsRef<str>]) -> Option<CstNode> {
        path.iter().try_fold(self.root.value()?, |node, key| member(&node.as_object()?, key.as_ref())?.value())
    }

    /// Sets the member at `path`. The object above it must exist.
    pub fn set(&self, path: &[String], value: &Value) {
        let Some((key, object)) = path.split_last().and_then(|(key, above)| Some((key, self.get(above)?.as_object()?)))
        else {
            return;
        };
        match member(&object, key) {
            Some(member) => member.set_value(input(value)),
            None => drop(object.append(key, input(value))),
        }
    }

    pub fn unset(&self, path: &[String]) {
        let found = path.split_last().and_then(|(key, above)| member(&self.get(above)?.as_object()?, key));
        found.into_iter().for_each(jsonc_parser::cst::CstObjectProp::remove);
    }

    pub fn items(&self, path: &[impl AsRef<str>]) -> Vec<CstNode> {
        self.get(path).and_then(|node| node.as_array()).map(|array| array.elements()).unwrap_or_default()
    }

    pub fn push(&self, path: &[String], value: &Value) {
        if let Some(array) = self.get(path).and_then(|node| node.as_array()) {
            if array.elements().is_empty() {
                array.ensure_multiline();
            }
            array.append(input(value));
        }
    }
}

fn member(object: &CstObject, key: &str) -> Option<jsonc_parser::cst::CstObjectProp> {
    object.properties().into_iter().rfind(|member| member.decoded_name().as_deref() == Some(key))
}
