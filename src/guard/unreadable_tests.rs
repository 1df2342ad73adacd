//! Files and directories that the user may not read. Tests may run as root, so the disk is simulated.

use rstest::rstest;

use super::{Context, Guard};
use crate::system::platform::LINUX;
use crate::system::simulated::Simulated;

const DISK: &str = "
    /srv/locked/rows.db
    /srv/locked.key
    /home/dev/app/.git/HEAD
    /home/dev/app/.gitignore = dist/
    /home/dev/app/locked.sh
    /home/dev/app/locked.mk
    /home/dev/app/Makefile = include locked.mk
    /home/dev/app/data/locked/a
    /home/dev/app/copy/locked/a
";

#[rstest]
#[case("sudo bash locked.sh", "limit")]
#[case("sudo ./locked.sh", "limit")]
#[case("sudo make", "limit")]
#[case("sudo rm -rf data", "limit")]
#[case("sudo rsync -a --delete copy/ data/", "limit")]
#[case("sudo grep -r TOKEN /srv/locked", "limit")]
#[case("sudo sh -c 'rm /srv/locked/*.db'", "remove-outside")]
#[case("sudo sh -c 'rm /srv/*/rows.d?'", "remove-outside")]
#[case("sudo find /srv -name '*.db' -delete", "remove-outside")]
#[case("sudo sh -c 'cd /srv/locked && ls | xargs rm'", "remove-outside")]
#[case("sudo rm /srv/locked/rows$(date +%s).db", "remove-outside")]
#[case("sudo cat /srv/locked.key", "read-secret")]
#[case("rm $(sudo cat locked.sh)", "unknown-target")]
fn what_cant_be_read_is_not_taken_for_nothing(#[case] command: &str, #[case] rule: &str) {
    let context = Context::new("/home/dev/app").home("/home/dev").environment([("SHELL", "bash")]);
    let report = Guard::new(&context, &Simulated::new(&LINUX, DISK)).command(command);
    assert!(report.verdict.stops());
    assert_eq!(report.findings[0].rule, rule);
}

#[test]
fn the_reason_names_an_unreadable_script_once() {
    let context = Context::new("/home/dev/app").home("/home/dev").environment([("SHELL", "bash")]);
    let report = Guard::new(&context, &Simulated::new(&LINUX, DISK)).command("sudo bash locked.sh");
    assert_eq!(report.findings[0].reason.matches("/home/dev/app/locked.sh").count(), 1, "{:?}", report.reason());
}
