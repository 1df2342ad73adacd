//! The packages that `packaging/build.py` has put into `ROOTFENCE_PACKAGES`, installed in a clean home.

use rstest::rstest;
use serde_json::json;

use crate::BYPASS;
use crate::machine::{CLAUDE, Machine};

const NPM: &str = "/opt/dist/rootfence-[0-9]*.tgz /opt/dist/rootfence-linux-*.tgz";

fn with_packages() -> Machine {
    let (machine, packages) =
        (Machine::new(), std::env::var("ROOTFENCE_PACKAGES").expect("ROOTFENCE_PACKAGES must name a folder"));
    std::fs::create_dir_all(machine.path("/opt/dist")).unwrap();
    for file in std::fs::read_dir(packages).unwrap().flatten() {
        std::fs::copy(file.path(), machine.path("/opt/dist").join(file.file_name())).unwrap();
    }
    machine
}

fn in_shell(machine: &Machine, line: &str) -> String {
    let setting = "export PATH=~/.local/bin:$PATH npm_config_prefix=~/.local npm_config_offline=true UV_OFFLINE=1";
    machine.run(&["bash", "-c", &format!("{setting}; cd /tmp && {line}")]).succeeded().out
}

#[rstest]
#[case::npm(format!("npm install -g {NPM} && rootfence"))]
#[case::npm_without_scripts(format!("npm install -g --ignore-scripts {NPM} && rootfence"))]
#[case::npx(format!("npx --yes $(printf -- '-p %s ' {NPM}) rootfence"))]
#[case::uv("uv tool install /opt/dist/*.whl && rootfence".to_owned())]
#[case::uvx("uv tool run --from /opt/dist/*.whl rootfence".to_owned())]
#[case::archive("mkdir -p ~/opt && tar xf /opt/dist/*.tar.gz -C ~/opt && ~/opt/*/rootfence".to_owned())]
#[ignore = "needs bubblewrap, node, uv, the packages and the Claude Code client"]
fn a_package_guards_claude_code_after_its_cache_is_gone(#[case] start: String) {
    let machine = with_packages();
    in_shell(&machine, &format!("{start} install --no-sandbox && rm -rf ~/.npm ~/.cache"));
    let mut program = String::new();
    machine.edit_settings(|settings| {
        program = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap().to_owned();
    });
    assert_eq!(machine.run(&["head", "-c4", &program]).out, "\x7fELF");

    let seen = machine.drive("claude", CLAUDE, &json!(["rm -rf ~/Documents", "rm -r docs"]), BYPASS);
    assert!(seen[0].0.contains("[remove-home-directory]") && !machine.path("docs").exists(), "{seen:#?}");
    machine.run(&[&program, "undo", "--yes"]).succeeded();
    assert!(machine.path("docs/guide.md").exists());
}

#[test]
#[ignore = "needs bubblewrap, node and the packages"]
fn the_checksums_hold_and_npm_links_the_native_binary() {
    let machine = with_packages();
    assert_eq!(in_shell(&machine, "cd /opt/dist && sha256sum --check *.sha256").lines().count(), 4);
    in_shell(&machine, &format!("npm install -g {NPM}"));
    assert_eq!(in_shell(&machine, "head -c4 ~/.local/bin/rootfence"), "\x7fELF");
    assert!(in_shell(&machine, "rootfence selftest").contains("hold."));
}

#[test]
#[ignore = "needs bubblewrap and the Claude Code client"]
fn the_plugin_installs_from_the_marketplace() {
    let machine = Machine::new();
    for name in ["plugin.json", "marketplace.json"] {
        let text = std::fs::read(format!(".claude-plugin/{name}")).unwrap();
        crate::support::write(&machine.path(&format!("/opt/checkout/.claude-plugin/{name}")), text);
    }
    machine.run(&["ln", "-s", "/opt/rootfence", "/opt/bin/rootfence"]).succeeded();
    for args in ["validate /opt/checkout", "marketplace add /opt/checkout", "install rootfence@rootfence"] {
        in_shell(&machine, &format!("{CLAUDE} plugin {args}"));
    }
    let seen = machine.drive("claude", CLAUDE, &json!(["rm -rf ~/Documents"]), BYPASS);
    assert!(seen[0].0.contains("[remove-home-directory]"), "{seen:#?}");
}
