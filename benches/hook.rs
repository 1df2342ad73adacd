//! Times the whole hook process, interleaved with `/bin/true`. `docs/measurements.md` gives the method.
//!
//! `cargo bench` runs every section; `cargo bench -- latency` runs one. No judged command is ever run.

#[path = "../tests/limits/giants.rs"]
mod giants;
#[path = "../tests/support/mod.rs"]
mod support;

use std::fs::{self, File};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use support::{BINARY, User};

fn project(files: usize, packages: usize) -> User {
    let user = User::new();
    (0..files)
        .for_each(|n| user.write(&format!("src/module{}/file{n}.js", n / 50), format!("export const n = {n};\n")));
    (0..packages).for_each(|n| user.write(&format!("node_modules/package{n}/index.js"), "x"));
    user.git("add -A && -c gc.auto=0 commit --allow-empty -qm files && repack -qad");
    user.configure("protect = [\"db/migrations/**\"]\n[rules]\nremove-outside = \"deny\"\n");
    // git distrusts stat data that is as young as its index.
    std::thread::sleep(Duration::from_secs(1));
    user.git("update-index --really-refresh");
    user
}

fn call(user: &User, tool: &str, input: Value) -> String {
    json!({"session_id": "s", "cwd": user.project, "permission_mode": "default", "hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": input}).to_string()
}

fn bash(user: &User, command: &str) -> String {
    call(user, "Bash", json!({"command": command}))
}

fn process(user: &User, argv: &[&str]) -> Command {
    let mut command = support::isolated(argv[0], &user.home, &user.project);
    command.args(&argv[1..]).stdout(Stdio::null()).stderr(Stdio::null());
    command
}

/// Seconds from starting the process to its end.
fn time(user: &User, argv: &[&str], payload: &str) -> f64 {
    let file = user.home.join("payload.json");
    if fs::read(&file).ok().as_deref() != Some(payload.as_bytes()) {
        fs::write(&file, payload).unwrap();
    }
    let mut command = process(user, argv);
    command.stdin(File::open(file).unwrap());
    let started = Instant::now();
    command.status().unwrap();
    started.elapsed().as_secs_f64()
}

fn quantile(mut samples: Vec<f64>, share: f64) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[((samples.len() - 1) as f64 * share) as usize]
}

fn peak_megabytes(user: &User, payload: &str) -> String {
    if !std::path::Path::new("/usr/bin/time").exists() || cfg!(target_os = "macos") {
        return "(memory needs GNU time)".to_owned();
    }
    let said = support::finish(process(user, &["/usr/bin/time", "-f", "%M", BINARY, "hook"]), payload.as_bytes()).err;
    format!("{:.1} MB", said.lines().last().unwrap().parse::<f64>().unwrap() / 1000.0)
}

/// Prints the median time, alone and against `/bin/true`. `prepare` runs before each round, untimed.
fn compare(user: &User, label: &str, argv: &[&str], payload: &str, rounds: usize, prepare: impl Fn(usize)) {
    let (base, own): (Vec<f64>, Vec<f64>) = (0..rounds)
        .map(|round| {
            prepare(round);
            (time(user, &["/bin/true"], payload), time(user, argv, payload))
        })
        .unzip();
    let (base, own) = (quantile(base, 0.5), quantile(own, 0.5));
    let memory = if argv[0] == BINARY { peak_megabytes(user, payload) } else { String::new() };
    println!("{label:44} {:9.2} ms {:8.2}×  {memory}", own * 1000.0, own / base);
}

fn latency() {
    let user = project(5_000, 5_000);
    let commands = [
        "git status",
        "cargo test 2>&1 | tail -n 20",
        "grep -n x src/main.js",
        "rm -rf node_modules",
        "cd / && rm -rf usr",
        "rm -rf \"$OUT/\"",
    ];
    let tools =
        ["Read", "Edit"].map(|tool| (tool, call(&user, tool, json!({"file_path": user.project.join("src/main.js")}))));
    for (label, payload) in commands.map(|command| (command, bash(&user, command))).into_iter().chain(tools) {
        compare(&user, label, &[BINARY, "hook"], &payload, 1000, |_| {});
    }
}

/// Beside the hooks whose command lines `ROOTFENCE_PEERS` gives, separated by semicolons. `ROOTFENCE_PEERS_SETUP` is a
/// command that is run once in the project. Another guard may start what a command names, so run this in a sandbox.
fn peers() {
    const ROUNDS: usize = 100;
    let Ok(peers) = std::env::var("ROOTFENCE_PEERS") else { return println!("set ROOTFENCE_PEERS to other hooks") };
    let user = project(5_000, 100);
    if let Ok(setup) = std::env::var("ROOTFENCE_PEERS_SETUP") {
        support::finish(process(&user, &setup.split(' ').collect::<Vec<_>>()), b"").succeeded();
    }
    let mut hooks = vec![vec!["/bin/true"], vec![BINARY, "hook"]];
    hooks.extend(peers.split(';').map(|line| line.split(' ').collect()));
    for command in ["git status", "ls -la src", "rm -rf node_modules", "rm -rf ~"] {
        let payload = bash(&user, command);
        let rounds: Vec<Vec<f64>> =
            (0..ROUNDS).map(|_| hooks.iter().map(|argv| warm_time(&user, argv, &payload)).collect()).collect();
        let median = |hook: usize| quantile(rounds.iter().map(|round| round[hook]).collect(), 0.5);
        println!("{command}");
        for (hook, argv) in hooks.iter().enumerate().skip(1) {
            let ran = support::finish(process(&user, argv), payload.as_bytes());
            // Exit code 2 is the other way for a hook to deny.
            let verdict = if ran.code == 2 { "deny".to_owned() } else { ran.verdict() };
            println!("  {:42} {:9.2} ms {:8.2}×  {verdict}", argv[0], median(hook) * 1000.0, median(hook) / median(0));
        }
    }
}

/// The second of two runs, so that a large program before it doesn't count against it.
fn warm_time(user: &User, argv: &[&str], payload: &str) -> f64 {
    time(user, argv, payload);
    time(user, argv, payload)
}

/// Each giant with a catastrophe after it.
fn limits() {
    let user = project(5_000, 100);
    let in_bash = |giant: String| bash(&user, &format!("{giant}\nrm -rf ~"));
    let in_powershell =
        |giant: String| call(&user, "PowerShell", json!({"command": format!("{giant}\nri -Recurse ~")}));
    let in_cmd = |giant: String| bash(&user, &format!("cmd.exe <<'END'\n{giant}\nrd /s /q C:\\\nEND"));
    let payloads = (giants::GIANTS.iter().map(|(name, giant)| ((*name).to_owned(), in_bash(giant(100)))))
        .chain(
            giants::IN_POWERSHELL
                .iter()
                .map(|(name, giant)| (format!("PowerShell: {name}"), in_powershell(giant(100)))),
        )
        .chain(giants::IN_CMD.iter().map(|(name, giant)| (format!("cmd.exe: {name}"), in_cmd(giant(100)))));
    for (name, payload) in payloads {
        let slowest = quantile((0..3).map(|_| time(&user, &[BINARY, "hook"], &payload)).collect(), 1.0);
        let verdict = support::finish(user.command(&["hook"]), payload.as_bytes()).verdict();
        println!("{name:44} {:9.0} ms  {:>9}  {verdict}", slowest * 1000.0, peak_megabytes(&user, &payload));
    }
}

/// Over the commands of the JSON lines file `ROOTFENCE_COMMANDS`.
fn corpus() {
    let Ok(file) = std::env::var("ROOTFENCE_COMMANDS") else { return println!("set ROOTFENCE_COMMANDS to a file") };
    let user = project(5_000, 100);
    user.configure("[checkpoints]\nenabled = false\n");
    let lines = fs::read_to_string(file).unwrap();
    let (base, own): (Vec<f64>, Vec<f64>) = lines
        .lines()
        .map(|line| {
            let command = serde_json::from_str::<Value>(line).unwrap()["command"]
                .as_str()
                .unwrap()
                .replace("/home/dev", user.home.to_str().unwrap());
            let payload = bash(&user, &command);
            let median = |argv: &[&str]| quantile((0..3).map(|_| time(&user, argv, &payload)).collect(), 0.5);
            (median(&["/bin/true"]), median(&[BINARY, "hook"]))
        })
        .unzip();
    let base = quantile(base, 0.5);
    for share in [0.5, 0.99, 1.0] {
        println!("percentile {:3}: {:.2}×", share * 100.0, quantile(own.clone(), share) / base);
    }
}

fn scaling() {
    let user = project(0, 0);
    for size in [1, 10] {
        let line: String =
            (0..1000 * size).map(|n| format!("V{n}=src/a{n}; cd src && ls \"$V{n}\"; cd - >/dev/null; ")).collect();
        compare(
            &user,
            &format!("a line of {} commands", 4000 * size),
            &[BINARY, "hook"],
            &bash(&user, &line),
            5,
            |_| {},
        );
    }
    for size in [1, 10] {
        let heredoc = format!(
            "cat > new.txt <<EOF\n{}EOF",
            "fifty bytes of text with rm -rf / in its middle..\n".repeat(10_000 * size)
        );
        compare(
            &user,
            &format!("a heredoc of {} kB", 500 * size),
            &[BINARY, "hook"],
            &bash(&user, &heredoc),
            9,
            |_| {},
        );
    }
    for files in [5_000, 50_000] {
        let user = project(files, 10);
        compare(
            &user,
            &format!("rm -rf node_modules, {files} files"),
            &[BINARY, "hook"],
            &bash(&user, "rm -rf node_modules"),
            200,
            |_| {},
        );
    }
}

fn checkpoints() {
    const RECIPE: &str = "cp .git/index .git/copy && export GIT_INDEX_FILE=.git/copy && git add -A && \
        git update-ref refs/recipe/last $(git -c user.name=a -c user.email=a@b commit-tree $(git write-tree) -p HEAD -m x)";
    let user = project(50_000, 10);
    let prompt = json!({"hook_event_name": "UserPromptSubmit", "prompt": "go", "cwd": user.project}).to_string();
    let edit = |round: usize| {
        (0..5).for_each(|n| {
            user.write(&format!("src/module{n}/file{}.js", n * 50), format!("{round} {:?}", Instant::now()))
        })
    };
    let mut rounds = (0..21).map(|round| {
        edit(round);
        let own = time(&user, &[BINARY, "hook"], &prompt);
        edit(round);
        (own, time(&user, &["/bin/sh", "-c", RECIPE], ""))
    });
    let (first, first_recipe) = rounds.next().unwrap();
    let (own, recipe): (Vec<f64>, Vec<f64>) = rounds.unzip();
    assert_eq!(user.refs().len(), 21);
    println!("the first prompt {:.0} ms, the recipe {:.0} ms", first * 1000.0, first_recipe * 1000.0);
    println!(
        "later prompts {:.0} ms, the recipe {:.0} ms",
        quantile(own, 0.5) * 1000.0,
        quantile(recipe, 0.5) * 1000.0
    );
    compare(
        &user,
        "the save before rm one-file",
        &[BINARY, "hook"],
        &bash(&user, "rm src/module0/file0.js"),
        100,
        edit,
    );
}

/// After a call, in the same repository. Each step has ended before anything else is timed.
fn steps() {
    let user = project(50_000, 10);
    user.prompt("go");
    let after = |tool: &str, input: Value| call(&user, tool, input).replace("PreToolUse", "PostToolUse");
    let edit = |round: usize| {
        user.settle();
        std::thread::sleep(Duration::from_millis(20));
        user.write(&format!("src/module{}/file{}.js", round % 5, round % 5 * 50), format!("{:?}", Instant::now()));
    };
    for command in ["git status", "grep -n x src/main.js | head"] {
        compare(
            &user,
            &format!("after {command}"),
            &[BINARY, "hook"],
            &after("Bash", json!({"command": command})),
            1000,
            |_| {},
        );
    }
    let changing = after("Bash", json!({"command": "cargo test 2>&1 | tail -n 20"}));
    compare(&user, "after cargo test", &[BINARY, "hook"], &changing, 100, edit);
    let edited = after("Edit", json!({"file_path": user.project.join("src/main.js")}));
    compare(&user, "after the Edit tool", &[BINARY, "hook"], &edited, 100, edit);

    let round = |round: usize| {
        edit(round);
        let started = Instant::now();
        time(&user, &[BINARY, "hook"], &changing);
        user.settle();
        let step = started.elapsed().as_secs_f64();
        edit(round);
        (step, time(&user, &["git", "--no-optional-locks", "status"], ""))
    };
    let (step, status): (Vec<f64>, Vec<f64>) = (0..41).map(round).unzip();
    let (step, status) = (quantile(step, 0.5), quantile(status, 0.5));
    println!("a step {:.0} ms, git status {:.0} ms: {:.2}×", step * 1000.0, status * 1000.0, step / status);
}

/// After a call that has printed this much, in a project with twenty secrets in its `.env`.
fn masks() {
    let user = project(5_000, 10);
    let secret = |n: usize| format!("Zq81Lm04Xw57Rt92Vb13Hh{n:02}");
    user.write(".env", String::from_iter((0..20).map(|n| format!("PORT{n}=30{n}\nSERVICE{n}_KEY={}\n", secret(n)))));
    let line = "2026-01-01T10:00:00Z INFO request handled path=/api/v1/orders/4711 status=200 took=12ms id=9f8e7d6c\n";
    let after = |printed: String, session: usize| {
        json!({"session_id": session.to_string(), "cwd": user.project, "hook_event_name": "PostToolUse", "tool_name": "Bash",
               "tool_input": {"command": "cat app.log"}, "tool_response": {"stdout": printed, "stderr": ""}})
        .to_string()
    };
    let (clean, leaking) = (line.repeat(100), format!("{}key={}\n", line.repeat(100), secret(7)));
    for (times, rounds) in [(1, 1000), (10, 200), (100, 50), (1000, 9)] {
        for (label, printed) in [("without a secret", &clean), ("with one in every 10 kB", &leaking)] {
            let payload = after(printed.repeat(times), 0);
            compare(&user, &format!("{} kB {label}", 10 * times), &[BINARY, "hook"], &payload, rounds, |_| {});
        }
    }
    let forget = |_| drop(fs::remove_dir_all(user.state().join("sessions")));
    compare(&user, "10 kB with a secret that is new", &[BINARY, "hook"], &after(leaking, 1), 50, forget);
}

/// What the store and the repository grow to over 2,000 calls, each of which writes 100 kB that doesn't compress.
fn growth() {
    let (user, mut rng) = (project(50_000, 10), fastrand::Rng::with_seed(1));
    user.configure("[checkpoints]\nmax-store-mb = 50\n");
    let megabytes = || {
        let sizes = [user.state(), user.project.join(".git")].map(|top| {
            let said = support::finish(process(&user, &["du", "-sk", top.to_str().unwrap()]), b"").out;
            said.split_whitespace().next().unwrap_or("0").parse::<f64>().unwrap()
        });
        sizes.iter().sum::<f64>() * 1024.0 / 1e6
    };
    let (start, mut most) = (megabytes(), 0.0_f64);
    for n in 0..2_000 {
        if n % 10 == 0 {
            user.prompt("go on");
            most = most.max(megabytes() - start);
        }
        let file = format!("{}{}.bin", ["src/new", "data/rows"][n % 2], n % 20);
        let command = if n % 3 == 0 { format!("generate > {file}") } else { "generate".to_owned() };
        user.call(&command, || user.write(&file, (0..100_000).map(|_| rng.u8(..)).collect::<Vec<_>>()));
        if n % 500 == 499 {
            let grown = megabytes() - start;
            most = most.max(grown);
            println!("after {:4} calls: {grown:.0} MB, at most {most:.0} MB", n + 1);
        }
    }
}

/// Over a transcript in which each call has printed 20 kB.
fn trial() {
    use std::io::Write;
    let user = project(5_000, 100);
    let result = json!({"type": "user", "message": {"content": [{"type": "tool_result", "content": "a line of output\n".repeat(1_200)}]}});
    let result = result.to_string();
    for calls in [10_000, 100_000] {
        let mut file = std::io::BufWriter::new(File::create(user.home.join("past.jsonl")).unwrap());
        for (id, command) in
            (0..calls).zip(["git status", "cargo test | tail", "rm -rf node_modules", "rm -rf ~"].iter().cycle())
        {
            let call = json!({"type": "tool_use", "id": id.to_string(), "name": "Bash", "input": {"command": command}});
            writeln!(
                file,
                "{}\n{result}",
                json!({"type": "assistant", "cwd": user.project, "message": {"content": [call]}})
            )
            .unwrap();
        }
        let megabytes = file.into_inner().unwrap().metadata().unwrap().len() / 1_000_000;
        let argv =
            ["/usr/bin/time", "-f", "%e s, %M kB", BINARY, "trial", &format!("{}/past.jsonl", user.home.display())];
        println!("{calls} calls in {megabytes} MB: {}", support::finish(process(&user, &argv), b"").err.trim());
    }
}

fn main() {
    let wanted: Vec<String> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    let sections: [(&str, fn()); 10] = [
        ("latency", latency),
        ("corpus", corpus),
        ("peers", peers),
        ("scaling", scaling),
        ("limits", limits),
        ("checkpoints", checkpoints),
        ("steps", steps),
        ("masks", masks),
        ("growth", growth),
        ("trial", trial),
    ];
    for (name, section) in
        sections.into_iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|wanted| wanted == name))
    {
        println!("\n{name}");
        section();
    }
}
