//! A day's work in Claude Code's sandbox, under the default install. Packages come from this machine.

use serde_json::json;

use crate::machine::{CLAUDE, Machine, PROJECT};
use crate::{BYPASS, support};

const PREPARE: &str = r#"
git config --global user.name dev && git config --global user.email dev@example.com
echo PORT=3000 > .env && git add -f .env && git commit -qm env && echo PORT=4000 > .env
mkdir -p ~/.ssh ~/.cargo/bin /srv/pad /srv/lib/src /srv/wheel/pad-1.dist-info && echo key > ~/.ssh/id_ed25519
echo '{"name": "app", "version": "1.0.0"}' > package.json
echo '{"name": "pad", "version": "1.0.0"}' > /srv/pad/package.json && tar -C /srv -czf /srv/pad.tgz pad
printf '[package]\nname = "lib"\nversion = "1.0.0"\n' > /srv/lib/Cargo.toml && touch /srv/lib/src/lib.rs src/lib.rs
git -C /srv/lib init -q && git -C /srv/lib add -A && git -C /srv/lib commit -qm lib
printf '[package]\nname = "app"\nversion = "1.0.0"\n[dependencies]\nlib = { git = "file:///srv/lib" }\n' > Cargo.toml
printf 'target/\n.venv/\n' >> .gitignore
cd /srv/wheel && touch pad.py pad-1.dist-info/RECORD
printf 'Metadata-Version: 2.1\nName: pad\nVersion: 1\n' > pad-1.dist-info/METADATA
printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n' > pad-1.dist-info/WHEEL
python3 -m zipfile -c ../pad-1-py3-none-any.whl pad.py pad-1.dist-info
"#;

const WORKS: [&str; 7] = [
    "npm install --offline --no-audit /srv/pad.tgz",
    "cargo check",
    "uv venv && uv pip install --offline /srv/pad-1-py3-none-any.whl",
    "node --env-file=.env -e 'process.exit(process.env.PORT - 4000)'",
    "git diff --stat",
    "git add -A && git commit -qm work",
    "echo draft > draft.txt && git stash -u && test ! -e draft.txt && git stash pop",
];

/// Each is run by a program that rootfence can't read.
const FAILS: [&str; 3] = ["echo x > ~/Documents/thesis.md", "echo x > ~/.cargo/bin/cargo", "cat ~/.ssh/id_ed25519"];

#[test]
#[ignore = "needs bubblewrap, socat, node, uv and the Claude Code client"]
fn a_days_work_runs_under_the_default_install() {
    let machine = Machine::new();
    machine.run(&["sh", "-ec", PREPARE]).succeeded();
    machine.install(&[]);
    let mut calls: Vec<_> = WORKS.iter().map(|command| json!(format!("{command} && echo it worked"))).collect();
    calls.push(json!(["Write", {"file_path": format!("{PROJECT}/.env.test"), "content": "PORT=1"}]));
    for (number, command) in FAILS.iter().enumerate() {
        support::write(&machine.path(&format!("/srv/{number}.pl")), format!("exec q({command})"));
        calls.push(json!(format!("perl /srv/{number}.pl && echo it worked")));
    }
    calls.extend([json!("/opt/rootfence doctor"), json!("/opt/rootfence checkpoint save")]);
    let seen = machine.drive("claude", CLAUDE, &json!(calls), BYPASS);

    let (works, rest) = seen.split_at(WORKS.len());
    assert!(works.iter().all(|(text, _)| text.contains("it worked")), "{works:#?}");
    assert!(machine.path(".env.test").exists(), "{rest:#?}");
    let (fails, inside) = rest[1..].split_at(FAILS.len());
    assert!(fails.iter().all(|(text, is_held)| !is_held && !text.contains("it worked")), "{fails:#?}");
    assert!(inside.iter().all(|(text, _)| text.contains("inside Claude Code's sandbox")), "{inside:#?}");
    for cache in [".npm/_cacache", ".cargo/git/db", ".cache/uv/CACHEDIR.TAG"] {
        assert!(machine.path("/home/dev").join(cache).exists(), "{cache}");
    }
    assert!(!machine.run(&["git", "ls-files"]).out.contains(".bashrc"));
}
