//! Builds each tree of `sandbox-fixtures/` and judges the cases beside it. That folder's README gives the format.

mod support;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use rootfence::{Context, Report, Verdict, judge};
use rstest::rstest;
use tempfile::TempDir;

#[derive(Clone, Default)]
struct Machine {
    top: PathBuf,
    home: String,
    project: String,
    cwd: String,
    environment: BTreeMap<String, String>,
}

fn lines(file: &Path) -> Vec<(usize, String)> {
    let text = fs::read_to_string(file).unwrap();
    let numbered = (1..).zip(text.lines()).filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
    numbered.map(|(number, line)| (number, line.replace('⏎', "\n").replace('⇥', "\t"))).collect()
}

impl Machine {
    fn real(&self, path: &str) -> PathBuf {
        self.top.join(Path::new(&self.cwd).join(path).strip_prefix("/").unwrap())
    }

    fn follow(&mut self, instruction: &str) {
        let (verb, rest) = instruction.split_once(' ').unwrap();
        match verb {
            "home" => self.home = rest.to_owned(),
            "project" => self.project = rest.to_owned(),
            "cd" | "cwd" => {}
            "env" => self.environment.extend(rest.split_once('=').map(|(name, value)| (name.into(), value.into()))),
            "dirs" => rest.split(' ').for_each(|path| fs::create_dir_all(self.real(path)).unwrap()),
            "files" => rest.split(' ').for_each(|path| support::write(&self.real(path), format!("# {path}\n"))),
            "file" => rest
                .split_once(" = ")
                .map(|(path, text)| support::write(&self.real(path), format!("{text}\n")))
                .unwrap(),
            "link" => rest
                .split_once(" -> ")
                .map(|(path, target)| std::os::unix::fs::symlink(target, self.real(path)))
                .unwrap()
                .unwrap(),
            "git" => drop(support::git(&self.real(&self.home), &self.real("."), rest).succeeded()),
            _ => panic!("unknown instruction: {instruction}"),
        }
        if ["home", "project", "cd", "cwd"].contains(&verb) {
            self.cwd = rest.to_owned();
            fs::create_dir_all(self.real(".")).unwrap();
        }
    }

    fn judge(&self, command: &str) -> Report {
        let context = Context::new(&self.cwd).project(&self.project).home(&self.home);
        judge(command, &context.environment(self.environment.clone()).mounted_at(&self.top))
    }
}

fn holds(expectation: &str, report: &Report) -> bool {
    let fields: Vec<&str> = expectation.split_whitespace().collect();
    let (verdict, rule) = fields[0].split_once(':').map_or((fields[0], None), |(verdict, rule)| (verdict, Some(rule)));
    let has_verdict = match verdict {
        "quiet" => !report.verdict.stops(),
        "not-allow" => report.verdict != Verdict::Allow,
        exact => report.verdict.name() == exact,
    };
    let has_target = fields.len() == 1
        || report
            .targets
            .iter()
            .any(|target| [target.path.as_ref().map_or("?", |path| path.as_str()), target.place.name()] == fields[1..]);
    // A stop can come about for the wrong reason, so its case has to name the rule.
    let has_rule =
        rule.map_or(!report.verdict.stops(), |rule| report.findings.first().is_some_and(|first| first.rule == rule));
    has_verdict && has_target && has_rule
}

fn built(tree: &Path) -> (TempDir, Machine) {
    let directory = tempfile::tempdir().unwrap();
    let mut machine = Machine { top: directory.path().canonicalize().unwrap(), cwd: "/".into(), ..Machine::default() };
    // git writes real absolute paths into a worktree's files, and this link makes them hold inside the tree too.
    let mirror = machine.real(machine.top.to_str().unwrap());
    fs::create_dir_all(mirror.parent().unwrap()).unwrap();
    std::os::unix::fs::symlink("/", mirror).unwrap();
    lines(tree).iter().for_each(|(_, instruction)| machine.follow(instruction));
    (directory, machine)
}

/// Each case is put into a committed script twice: at its start, and after enough work for the rest to be sifted.
#[rstest]
fn sifting_neither_lets_through_nor_stops_more(
    #[files("sandbox-fixtures/plain/*.txt")]
    #[exclude("tree")]
    cases: PathBuf,
) {
    const WORK: &str = "spent=0; while ((spent++ < 250)); do :; :; :; :; :; :; done\n";
    let (_directory, mut machine) = built(&cases.with_file_name("tree.txt"));
    let lines = lines(&cases);
    let commands: Vec<&str> = lines.iter().map_while(|(_, line)| Some(line.split_once(" | ")?.1)).collect();
    for (number, command) in commands.iter().enumerate() {
        support::write(&machine.real(&format!("bin/{number}")), command);
    }
    support::write(&machine.real("bin/idle"), "some-tool");
    machine.follow("git add bin");
    machine.follow("git commit -m scripts");
    let differs = |(number, command): (usize, &&str)| {
        let [full, sifted] = ["", WORK].map(|work| machine.judge(&format!("{work}bash bin/{number}")).verdict);
        (full.stops() != sifted.stops()).then(|| format!("{command}\n    {full:?}, and sifted {sifted:?}"))
    };
    let idle = serde_json::to_string(&machine.judge(&format!("{WORK}bash bin/idle"))).unwrap();
    assert!(idle.contains("replayed in full"), "{idle}");
    let wrong: Vec<String> = commands.iter().enumerate().filter_map(differs).collect();
    assert!(wrong.is_empty(), "{} of {}:\n{}", wrong.len(), commands.len(), wrong.join("\n"));
}

#[rstest]
fn every_case_gets_its_answer(#[files("sandbox-fixtures/*/tree.txt")] tree: PathBuf) {
    let (_directory, machine) = built(&tree);
    let files = fs::read_dir(tree.parent().unwrap()).unwrap().map(|entry| entry.unwrap().path());
    let wrong: Vec<String> =
        files.filter(|file| *file != tree).flat_map(|file| wrong_answers(machine.clone(), &file)).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

fn wrong_answers(mut machine: Machine, cases: &Path) -> Vec<String> {
    let mut wrong = Vec::new();
    for (number, line) in lines(cases) {
        let Some((expectation, command)) = line.split_once(" | ") else {
            machine.follow(&line);
            continue;
        };
        let report = machine.judge(command);
        if !holds(expectation, &report) {
            let targets: Vec<_> = report.targets.iter().take(3).map(|target| (&target.path, target.place)).collect();
            let (file, verdict) = (cases.display(), report.verdict);
            wrong.push(format!("{file}:{number}: {line}\n    got {verdict:?} {targets:?} {:?}", report.reason()));
        }
    }
    wrong
}
