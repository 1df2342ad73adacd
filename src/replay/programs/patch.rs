//! The `apply_patch` format that Codex and Copilot edit files with.

use super::*;
use crate::effect::Action;

pub const PROGRAMS: Family = &[(&["apply_patch", "applypatch"], |call| {
    vec![Op::Patch(call.args.first().cloned().map_or(Source::Input, Source::Text)), Op::Unknown]
})];

/// What a patch does to which files.
pub fn touched(patch: &str) -> Vec<(Action, String)> {
    let mut touched: Vec<(Action, String)> = Vec::new();
    for (verb, path) in patch.lines().filter_map(|line| line.trim().strip_prefix("*** ")?.split_once(": ")) {
        if let ("Move to", Some((action, _))) = (verb, touched.last_mut()) {
            *action = Action::Remove;
        }
        match verb {
            "Delete File" => touched.push((Action::Remove, path.to_owned())),
            "Update File" => touched.push((Action::Edit, path.to_owned())),
            "Add File" | "Move to" => touched.push((Action::Overwrite, path.to_owned())),
            _ => {}
        }
    }
    touched
}
