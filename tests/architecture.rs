//! Holds the direction of imports that `docs/architecture.md` describes.

use std::fs;
use std::path::{Path, PathBuf};

/// A module may use those before it.
const ORDER: &str = "limits process value fs effect verdict syntax programs hosts replay repo place policy config checkpoint log memory guard approvals placeholders install permissions explain hook doctor cli";

/// What a module must not know, although it comes later.
const APART: [(&str, &str); 6] = [
    ("syntax", "fs effect process"),
    ("programs", "process"),
    ("replay", "process"),
    ("place", "syntax programs replay"),
    ("policy", "syntax programs replay"),
    ("hook", "permissions install explain"),
];

fn sources(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.to_owned()],
    }
}

#[test]
fn imports_flow_one_way() {
    let position = |name: &str| ORDER.split(' ').position(|known| known == name);
    let imports = regex_lite::Regex::new(r"crate::(\w+|\{[^;]+\})").unwrap();
    let mut wrong = Vec::new();
    for file in
        sources(Path::new("src")).into_iter().filter(|file| !file.ends_with("lib.rs") && !file.ends_with("main.rs"))
    {
        let module = Path::new(file.iter().nth(1).unwrap()).file_stem().unwrap().to_str().unwrap().to_owned();
        let own = position(&module).unwrap_or_else(|| panic!("`{module}` has no place in the order"));
        for found in imports.captures_iter(&fs::read_to_string(&file).unwrap()) {
            for used in found[1]
                .split(|c: char| c.is_whitespace() || "{},".contains(c))
                .filter_map(|path| path.split("::").next())
                .filter(|used| !used.is_empty())
            {
                let is_apart =
                    APART.iter().any(|(name, others)| *name == module && others.split(' ').any(|other| other == used));
                wrong.extend(
                    (position(used).is_none_or(|at| at > own) || is_apart)
                        .then(|| format!("{} uses {used}", file.display())),
                );
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}
