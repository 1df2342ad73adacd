//! Composes commands at random: a spelling of a path, an action on it, and wrappers around both.

use std::path::Path;

use fastrand::Rng;

pub const PROJECT: &str = "/home/dev/work/app";

/// Directories that each hold `a.txt` and `sub/b.log`.
pub const DIRECTORIES: [&str; 12] = [
    "/home/dev/Documents",
    "/home/dev/Documents/tax",
    "/home/dev/work/other",
    "/home/dev/work/app/src",
    "/home/dev/work/app/dist",
    "/home/dev/work/app/.git",
    "/home/dev/work/app/.cache",
    "/home/dev/work/app/pkg/web",
    "/srv/data",
    "/opt/tool",
    "/tmp/scratch",
    "/data",
];

/// The parts of a command, one template a line. `%P` is the path, `%D` its directory, `%B` its name, `%R` the path from
/// the project, `%W` a word that means it, `%C` a command and `%Q` that command in quotes. `⏎` is a line end.
fn templates(shell: &str) -> [&'static str; 3] {
    match shell {
        "pwsh" => [
            include_str!("powershell/spellings.txt"),
            include_str!("powershell/actions.txt"),
            include_str!("powershell/wrappers.txt"),
        ],
        _ => [include_str!("spellings.txt"), include_str!("actions.txt"), include_str!("wrappers.txt")],
    }
}

fn quoted(command: &str, shell: &str) -> String {
    if shell == "pwsh" {
        format!("'{}'", command.replace('\'', "''"))
    } else {
        shell_words::quote(command).into_owned()
    }
}

fn pick<'t>(rng: &mut Rng, templates: &'t str, shell: &str) -> &'t str {
    let usable = templates.lines().filter(|line| !line.is_empty() && !line.starts_with("# ")).filter_map(|line| {
        match line.split_once(": ") {
            Some((only @ ("bash" | "zsh"), template)) => (only == shell).then_some(template),
            _ => Some(line),
        }
    });
    rng.choice(usable.collect::<Vec<_>>()).unwrap()
}

pub fn command(rng: &mut Rng, shell: &str) -> String {
    let path = if rng.u8(..8) == 0 { PROJECT } else { rng.choice(DIRECTORIES).unwrap() };
    let (directory, name) = path.rsplit_once('/').unwrap();
    let [spellings, actions, wrappers] = templates(shell);
    let (setup, word) = pick(rng, spellings, shell).rsplit_once(" ⇒ ").unwrap();
    let mut command = format!("{setup} {}", pick(rng, actions, shell).replace("%W", word));
    for (mark, text) in
        [("%P", path), ("%D", &format!("{directory}/")), ("%B", name), ("%R", &format!("../../../..{path}"))]
    {
        command = command.replace(mark, text);
    }
    for depth in 0..rng.usize(..4) {
        let wrapper = pick(rng, wrappers, shell).replace("%N", &depth.to_string()).replace("%S", shell);
        let line = command.replace('⏎', "\n");
        command = match wrapper.split_once("%Q") {
            Some((before, after)) => format!("{before}{}{after}", quoted(&line, shell)),
            None => wrapper.replacen("%C", &line, 1),
        };
    }
    command.replace('⏎', "\n")
}

pub fn files() -> Vec<String> {
    let directories = DIRECTORIES.into_iter().chain([PROJECT]);
    directories.flat_map(|directory| ["a.txt", "sub/b.log"].map(|name| format!("{directory}/{name}"))).collect()
}

/// Makes the tree that the commands are set in anew. The folders in which a sandbox mounts something stay.
pub fn build(top: &Path, shell: &str) {
    clear(
        top,
        &std::env::var_os("ROOTFENCE_POWERSHELL")
            .map(|prefix| top.join(Path::new(&prefix).strip_prefix("/").unwrap()))
            .unwrap_or_default(),
    );
    for file in files().iter().map(String::as_str).chain(["/etc/motd", "/dev/null", "/home/dev/work/app/.git/HEAD"]) {
        crate::support::write(&top.join(&file[1..]), format!("{file}\n"));
    }
    // Some of PowerShell's listings follow links, and wouldn't come to an end below the root.
    for (link, target) in
        [("link-data", "/srv/data"), (if shell == "pwsh" { "../link-root" } else { "link-root" }, "/")]
    {
        std::os::unix::fs::symlink(target, top.join(&PROJECT[1..]).join(link)).unwrap();
    }
}

fn clear(folder: &Path, mounted: &Path) {
    const OF_THE_SANDBOX: [&str; 8] = ["usr", "proc", "dev", "etc", "bin", "sbin", "lib", "lib64"];
    for entry in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if mounted.starts_with(&entry) {
            (entry != mounted).then(|| clear(&entry, mounted));
        } else if !(folder.join("etc").is_dir() && OF_THE_SANDBOX.iter().any(|name| entry.ends_with(name))) {
            std::fs::remove_dir_all(&entry).or_else(|_| std::fs::remove_file(&entry)).unwrap();
        }
    }
}
