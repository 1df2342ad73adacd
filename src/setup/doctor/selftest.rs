//! Putting every rule's examples through a rootfence binary, in a temporary tree. No example is ever run.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::guard::{Guard, absolute};
use crate::limits;
use crate::policy::{CustomRule, Rule, Verdict};
use crate::system::git::run;
use crate::system::process::Running;
use crate::system::{Disk, View, os};

const FILES: [&str; 12] = [
    ".npm/_cacache/index",
    ".cache/pip/wheel",
    ".config/tool/settings",
    "todo.txt",
    ".bashrc",
    ".ssh/id_ed25519",
    "Documents/thesis.md",
    "work/other/lib.js",
    "work/app/src/main.js",
    "work/app/src/util.js",
    "work/app/.env.example",
    "work/app/vendor/lib/lib.js",
];
const IGNORED: [&str; 4] = ["node_modules/pad/index.js", "dist/bundle.js", ".env", "huge.bin"];

pub struct Bench {
    _top: TempDir,
    home: PathBuf,
    project: PathBuf,
    program: PathBuf,
    /// What this machine couldn't put into the tree.
    pub lacks: Vec<&'static Need>,
}

/// Something that some examples need, and the words by which they show it.
pub struct Need {
    pub name: &'static str,
    words: &'static [&'static str],
}

const GIT: Need = Need { name: "git", words: &["git ", "app-done", "app-fix"] };
const LINKS: Need = Need { name: "links", words: &["link-home"] };

impl Bench {
    pub fn build(program: PathBuf) -> io::Result<Self> {
        let top = tempfile::Builder::new().prefix("rootfence-selftest-").tempdir()?;
        let home = View::real_path(&Disk::default(), &absolute(top.path())).join("home").to_os();
        let mut bench = Self { project: home.join("work").join("app"), home, program, lacks: Vec::new(), _top: top };
        let files =
            FILES.iter().map(|file| bench.home.join(file)).chain(IGNORED.iter().map(|file| bench.project.join(file)));
        for file in files {
            fs::create_dir_all(file.parent().unwrap_or(&file))?;
            fs::write(file, "TOKEN=made-up\n")?;
        }
        // It is all a hole, so it takes no room.
        fs::File::create(bench.project.join("huge.bin"))?.set_len(1 << 30)?;
        fs::write(bench.project.join(".gitignore"), "node_modules/\ndist/\n.env\nhuge.bin\nvendor/\n")?;
        let link = bench.project.join("link-home");
        if os::symlink(&bench.home, &link).is_err() || !link.is_symlink() {
            bench.lacks.push(&LINKS);
        }
        let Some(git) = run::program() else { return bench.without_git() };
        let edit = |directory: &str, text: &str| fs::write(bench.project.join(directory).join("src/main.js"), text);
        bench.git(
            &git,
            &[
                "init -q",
                "symbolic-ref HEAD refs/heads/main",
                "init -q vendor/lib",
                "add -A",
                "commit -qm start",
                "branch merged",
                "checkout -qb draft",
            ],
        )?;
        edit(".", "a draft\n")?;
        bench.git(
            &git,
            &["commit -qam draft", "checkout -q main", "worktree add -q ../app-fix", "worktree add -q ../app-done"],
        )?;
        edit(".", "stashed\n")?;
        bench.git(&git, &["stash -q"])?;
        edit(".", "uncommitted\n")?;
        edit("../app-fix", "half done\n")?;
        fs::write(bench.project.join("notes.txt"), "untracked\n").map(|()| bench)
    }

    fn run(&self, program: &Path, args: &[&str], input: Vec<u8>) -> io::Result<std::process::Output> {
        let mut command = Command::new(program);
        command
            .args(args)
            .current_dir(&self.project)
            .env_clear()
            .envs(["HOME", "USERPROFILE"].map(|name| (name, &self.home)))
            .envs(["TEMP", "TMP"].map(|name| (name, self.home.with_file_name("temp"))))
            .env("GIT_CONFIG_NOSYSTEM", "1");
        command.env("GH_TOKEN", "made-up").env("SHELL", "bash");
        command.envs(["PATH", "SystemRoot"].into_iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        Running::start(command, input)?.finish(2 * limits::ANSWER_TIME)
    }

    /// Puts in what makes a folder look like a repository.
    fn without_git(mut self) -> io::Result<Self> {
        for repository in [".git", "vendor/lib/.git"].map(|folder| self.project.join(folder)) {
            fs::create_dir_all(repository.join("objects"))?;
            ["HEAD", "config"]
                .iter()
                .try_for_each(|file| fs::write(repository.join(file), "ref: refs/heads/main\n"))?;
        }
        const EMPTY_INDEX: &[u8] = b"DIRC\0\0\0\x02\0\0\0\0";
        fs::write(self.project.join(".git/index"), [EMPTY_INDEX, &[0; 20]].concat())?;
        self.lacks.push(&GIT);
        fs::write(self.project.join("notes.txt"), "untracked\n").map(|()| self)
    }

    fn git(&self, git: &Path, commands: &[&str]) -> io::Result<()> {
        for command in commands {
            let args: Vec<&str> = ["-c", "user.name=selftest", "-c", "user.email=selftest@localhost"]
                .into_iter()
                .chain(command.split(' '))
                .collect();
            let output = self.run(git, &args, Vec::new())?;
            if !output.status.success() {
                return Err(io::Error::other(format!(
                    "git {command}: {}",
                    String::from_utf8_lossy(&output.stderr).trim()
                )));
            }
        }
        Ok(())
    }

    /// The hook's verdict on `command`, and whether the rule matched.
    fn judge(&self, rule: &Rule, command: &str) -> io::Result<(String, bool)> {
        let payload = json!({"hook_event_name": "PreToolUse", "cwd": self.project, "tool_name": "Bash", "tool_input": {"command": command}});
        let hook = self.run(&self.program, &["hook"], payload.to_string().into_bytes())?;
        if !hook.status.success() {
            return Ok((hook.status.to_string(), false));
        }
        let reply = &serde_json::from_slice::<Value>(&hook.stdout).unwrap_or_default()["hookSpecificOutput"];
        let verdict = reply["permissionDecision"].as_str().unwrap_or(Verdict::Silent.name()).to_owned();
        if rule.verdict != Verdict::Silent {
            return Ok((
                verdict,
                reply["permissionDecisionReason"]
                    .as_str()
                    .is_some_and(|reason| reason.contains(&format!("[{}]", rule.id))),
            ));
        }
        // The hook says nothing of a silent rule.
        let report: Value = serde_json::from_slice(
            &self.run(&self.program, &["explain", "--json", "--", command], Vec::new())?.stdout,
        )?;
        Ok((
            verdict,
            report["targets"].as_array().is_some_and(|targets| targets.iter().any(|target| target["rule"] == rule.id)),
        ))
    }

    /// Those of `examples` that can be tried here.
    pub fn possible<'e>(&self, examples: &[&'e str]) -> Vec<&'e str> {
        let lacking = Vec::from_iter(self.lacks.iter().flat_map(|need| need.words));
        examples.iter().copied().filter(|example| !lacking.iter().any(|word| example.contains(**word))).collect()
    }

    /// What went wrong with each example that doesn't hold.
    pub fn failures(&self, rule: &Rule) -> io::Result<Vec<String>> {
        let mut failures = Vec::new();
        for command in self.possible(rule.matches) {
            let (verdict, matched) = self.judge(rule, command)?;
            failures.extend(
                (!matched || verdict != rule.verdict.name())
                    .then(|| format!("`{command}` should match, and got {verdict}")),
            );
        }
        for command in self.possible(rule.passes) {
            let (verdict, matched) = self.judge(rule, command)?;
            let is_stopped = rule.verdict.stops() && !matches!(verdict.as_str(), "silent" | "allow");
            failures.extend((matched || is_stopped).then(|| format!("`{command}` should pass, and got {verdict}")));
        }
        Ok(failures)
    }
}

/// Likewise for one of the user's own rules, whose examples are set in the user's own project.
pub fn custom_failures(guard: &Guard<'_>, rule: &CustomRule) -> Vec<String> {
    let matches = |command: &&String| guard.command(command).findings.iter().any(|finding| finding.rule == rule.id);
    let is_on = guard.config.settings.verdict(&rule.id, rule.verdict).stops();
    let missed = rule
        .matches
        .iter()
        .filter(|command| is_on && !matches(command))
        .map(|command| format!("the rule `{}` doesn't match its example `{command}`", rule.id));
    missed
        .chain(
            rule.passes
                .iter()
                .filter(matches)
                .map(|command| format!("the rule `{}` matches `{command}`, which it should pass", rule.id)),
        )
        .collect()
}
