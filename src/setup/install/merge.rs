//! Adding what is wanted to a settings document, and taking exactly that out again.

use std::io;

use jsonc_parser::cst::CstNode;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::document::Document;
use super::handler::Handler;
use super::wanted::Want;

/// One change that `install` made. Hooks need no record, because they name rootfence.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Edit {
    /// An object or array that wasn't there.
    Container {
        path: Vec<String>,
    },
    Member {
        path: Vec<String>,
        value: Value,
        was: Option<Value>,
    },
    Item {
        path: Vec<String>,
        value: Value,
    },
}

impl Edit {
    pub fn path(&self) -> &[String] {
        let (Self::Container { path } | Self::Member { path, .. } | Self::Item { path, .. }) = self;
        path
    }
}

fn keys(dotted: &str) -> Vec<String> {
    dotted.split('.').map(str::to_owned).collect()
}

fn value_of(node: &CstNode) -> Value {
    node.to_serde_value().unwrap_or_default()
}

pub fn add(document: &Document, wants: &[Want]) -> io::Result<Vec<Edit>> {
    let mut edits = Vec::new();
    for want in wants {
        match want {
            Want::Member(path, value) | Want::Default(path, value) => {
                let path = keys(path);
                ensure(document, &path[..path.len() - 1], &json!({}), &mut edits)?;
                let was = document.get(&path).as_ref().map(value_of);
                if was.is_none() || (matches!(want, Want::Member(..)) && was.as_ref() != Some(value)) {
                    document.set(&path, value);
                    edits.push(Edit::Member { path, value: value.clone(), was });
                }
            }
            Want::Item(path, value) => {
                let path = keys(path);
                ensure(document, &path, &json!([]), &mut edits)?;
                if !document.items(&path).iter().any(|item| value_of(item) == *value) {
                    document.push(&path, value);
                    edits.push(Edit::Item { path, value: value.clone() });
                }
            }
            Want::Earlier(..) => {}
            Want::Hook(event, entry) => {
                let path = vec!["hooks".to_owned(), (*event).to_owned()];
                ensure(document, &path, &json!([]), &mut edits)?;
                if !document.items(&path).iter().any(|item| value_of(item) == *entry) {
                    remove_own_hooks(document, &path);
                    document.push(&path, entry);
                }
            }
        }
    }
    Ok(edits)
}

/// Makes sure that `path` leads through objects to a container like `empty`.
fn ensure(document: &Document, path: &[String], empty: &Value, edits: &mut Vec<Edit>) -> io::Result<()> {
    for length in 1..=path.len() {
        let (path, empty) = (&path[..length], if length == path.len() { empty } else { &json!({}) });
        match document.get(path) {
            None => {
                document.set(path, empty);
                edits.push(Edit::Container { path: path.to_vec() });
            }
            Some(node) if if empty.is_array() { node.as_array().is_some() } else { node.as_object().is_some() } => {}
            Some(_) => {
                return Err(io::Error::other(format!(
                    "`{}` must be {}",
                    path.join("."),
                    if empty.is_array() { "an array" } else { "an object" }
                )));
            }
        }
    }
    Ok(())
}

/// Removes rootfence's handlers from an event, and each group that is left with none.
fn remove_own_hooks(document: &Document, event: &[String]) {
    for entry in document.items(event) {
        let grouped =
            entry.as_object().and_then(|group| group.array_value("hooks")).map(|handlers| handlers.elements());
        let (own, others): (Vec<CstNode>, Vec<CstNode>) = grouped
            .unwrap_or_else(|| vec![entry.clone()])
            .into_iter()
            .partition(|handler| Handler::own(&value_of(handler)).is_some());
        if others.is_empty() && !own.is_empty() {
            entry.remove();
        } else {
            own.into_iter().for_each(CstNode::remove);
        }
    }
}

/// Undoes the edits of an earlier `install` that `wants` no longer call for, and gives the rest.
pub fn withdraw_unwanted(document: &Document, edits: Vec<Edit>, wants: &[Want]) -> Vec<Edit> {
    let is_wanted = |edit: &Edit| {
        wants.iter().any(|want| match (edit, want) {
            (Edit::Item { path, value }, Want::Item(at, wanted)) => *path == keys(at) && value == wanted,
            (Edit::Item { path, value }, Want::Earlier(at, stays)) => {
                *path == keys(at) && value.as_str().is_some_and(stays)
            }
            (Edit::Member { path, .. }, Want::Member(at, _) | Want::Default(at, _)) => *path == keys(at),
            _ => false,
        })
    };
    // A container only goes if that leaves it empty.
    revert(document, &edits.iter().filter(|edit| !is_wanted(edit)).cloned().collect::<Vec<_>>());
    let stays =
        |edit: &Edit| is_wanted(edit) || matches!(edit, Edit::Container { path } if document.get(path).is_some());
    edits.into_iter().filter(stays).collect()
}

/// Takes out the hooks, and undoes `edits`.
pub fn remove(document: &Document, edits: &[Edit]) {
    for event in document.value()["hooks"].as_object().into_iter().flat_map(|events| events.keys()) {
        remove_own_hooks(document, &["hooks".to_owned(), event.clone()]);
    }
    revert(document, edits);
}

/// Undoes `edits`, but leaves whatever the user has changed or added since.
fn revert(document: &Document, edits: &[Edit]) {
    for edit in edits.iter().rev() {
        match edit {
            Edit::Item { path, value } => document
                .items(path)
                .into_iter()
                .rfind(|item| value_of(item) == *value)
                .into_iter()
                .for_each(CstNode::remove),
            Edit::Member { path, value, was } if document.get(path).is_some_and(|node| value_of(&node) == *value) => {
                match was {
                    Some(was) => document.set(path, was),
                    // A flat hooks file needs its version for as long as it has any hook.
                    None if path == &["version"] && document.get(&["hooks"]).is_some() => {}
                    None => document.unset(path),
                }
            }
            Edit::Container { path }
                if document.get(path).is_some_and(|node| [json!({}), json!([])].contains(&value_of(&node))) =>
            {
                document.unset(path)
            }
            _ => {}
        }
    }
}
