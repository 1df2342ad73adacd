//! Holds the direction of imports that `docs/architecture.md` describes.

use std::fs;
use std::path::{Path, PathBuf};

use regex_lite::Regex;

/// A part may use those before it. `replay` alone stands for the files directly in that folder.
#[rustfmt::skip]
const ORDER: &[&str] = &[
    "limits", "value", "system", "effect", "hosts",
    "replay::programs", "replay::machine", "replay::bash", "replay::powershell", "replay::cmd", "replay::code", "replay::tasks", "replay",
    "policy", "guard", "store", "hook", "setup", "cli",
];
const LANGUAGES: &[&str] = &["replay::bash", "replay::powershell", "replay::cmd", "replay::code", "replay::tasks"];

/// What a part must not name, although that comes before it.
const APART: &[(&str, &[&str])] = &[
    ("replay::programs", &["FileSystem", "View", "Overlay"]),
    ("replay", &["system::process", "system::git::run::Git", "std::process", "std::fs", "std::env", "Instant"]),
    ("replay::bash::syntax", &["crate::system", "crate::effect", "machine"]),
    ("replay::powershell::syntax", &["crate::system", "crate::effect", "machine"]),
    ("replay::cmd::syntax", &["crate::system", "crate::effect", "machine"]),
    ("replay::bash::expand", &["Bash<", "builtins"]),
    ("policy", &["crate::replay", "Instant"]),
    ("guard", &["std::fs", "write_private"]),
];
/// What only `system` may name.
const OF_ONE_SYSTEM: &[&str] = &[
    "cfg(unix)",
    "cfg(not(unix))",
    "cfg(windows)",
    "cfg!(windows)",
    "winapi_util",
    "target_os",
    "std::os::",
    "rustix",
    "signal_hook",
];

fn sources(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.to_owned()],
    }
}

fn is_within(module: &str, part: &str) -> bool {
    module.strip_prefix(part).is_some_and(|rest| rest.is_empty() || rest.starts_with("::"))
}

fn position(module: &str) -> usize {
    ORDER.iter().position(|part| is_within(module, part)).unwrap_or_else(|| panic!("`{module}` has no place"))
}

/// Each module but the crate's roots and the tests, with its text.
fn modules() -> Vec<(String, String)> {
    let files = sources(Path::new("src"))
        .into_iter()
        .filter(|file| file.extension().is_some_and(|extension| extension == "rs"))
        .filter(|file| !["/lib.rs", "/main.rs", "tests.rs"].iter().any(|name| file.to_str().unwrap().ends_with(name)));
    let named =
        |file: &Path| file.to_str().unwrap()["src/".len()..].replace(".rs", "").replace("/mod", "").replace('/', "::");
    files.map(|file| (named(&file), fs::read_to_string(&file).unwrap())).collect()
}

/// The modules that `text` names by a path from the crate's root or from `module`'s parents.
fn used_by(module: &str, text: &str) -> Vec<String> {
    let paths = Regex::new(r"\b(crate|super(?:::super)*)((?:::\w+)*)(?:::\{([^;]*)\})?").unwrap();
    let mut used = Vec::new();
    for found in paths.captures_iter(text.split("#[cfg(test)]\nmod tests {").next().unwrap()) {
        let names: Vec<&str> = module.split("::").collect();
        let kept = if &found[1] == "crate" { 0 } else { names.len() - found[1].matches("super").count() };
        let stem = format!("{}{}", names[..kept].join("::"), &found[2]);
        let ends = found.get(3).map_or("", |group| group.as_str()).split(',').map(str::trim);
        used.extend(
            ends.map(|end| format!("{stem}::{end}").trim_matches(':').to_owned()).filter(|path| !path.is_empty()),
        );
    }
    used
}

#[test]
fn imports_flow_one_way_and_no_language_knows_another() {
    let mut wrong = Vec::new();
    for (module, text) in modules() {
        let own = position(&module);
        for used in used_by(&module, &text) {
            let are_two_languages = [own, position(&used)].iter().all(|at| LANGUAGES.contains(&ORDER[*at]));
            if position(&used) > own || (are_two_languages && position(&used) != own) {
                wrong.push(format!("{module} uses {used}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn each_part_keeps_to_its_job() {
    let mut wrong = Vec::new();
    for (module, text) in modules() {
        let apart = APART.iter().filter(|(part, _)| is_within(&module, part)).flat_map(|(_, names)| *names);
        let systems_own = if is_within(&module, "system") { &[] } else { OF_ONE_SYSTEM };
        let code: String = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
        wrong.extend(
            apart.chain(systems_own).filter(|name| code.contains(**name)).map(|name| format!("{module} names {name}")),
        );
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}
