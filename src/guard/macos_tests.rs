//! A Mac's layout, and its disk that ignores letter case, through the file system trait.

use rstest::rstest;

use super::{Context, Guard};
use crate::policy::Verdict::{self, *};
use crate::policy::place::Place::{self, *};
use crate::system::platform::MACOS;
use crate::system::simulated::Simulated;

const MAC: &str = "
    /tmp -> private/tmp
    /var -> private/var
    /etc -> private/etc
    /private/etc/hosts
    /private/tmp/scratch/a
    /private/var/folders/ab/cdef/T/build/a
    /private/var/folders/ab/cdef/C/cache
    /Volumes/Backup/photos/a
    /System/Volumes/Data/
    /Users/dev/Documents/thesis.md
    /Users/dev/.ssh/id_ed25519
    /Users/guest/letter.txt
    /Users/dev/Code/app/.git/HEAD
    /Users/dev/Code/app/.gitignore = node_modules/
    /Users/dev/Code/app/.env
    /Users/dev/Code/app/src/main.js
    /Users/dev/Code/app/docs/thesis.md
    /Users/dev/Code/app/node_modules/a
";

#[rstest]
#[case("rm -rf .GIT", Deny, "/Users/dev/Code/app/.git", Git)]
#[case("RM -rf ~/documents", Deny, "/Users/dev/Documents", HomeChild)]
#[case("rm -rf /users/DEV/code/APP", Deny, "/Users/dev/Code/app", ProjectRoot)]
#[case("rm -rf /System/Volumes/Data/Users/dev", Deny, "/Users/dev", Home)]
#[case("rm -rf /Users", Deny, "/Users", TopLevel)]
#[case("rm -rf ~guest", Ask, "/Users/guest", Outside)]
#[case("rm -rf /tmp", Deny, "/tmp", TopLevel)]
#[case("rm -rf /tmp/", Deny, "/private/tmp", TopLevel)]
#[case("rm -rf /Volumes/Backup", Deny, "/Volumes/Backup", TopLevel)]
#[case("rm -rf /Volumes/Backup/photos", Ask, "/Volumes/Backup/photos", Outside)]
#[case("rm /etc/hosts", Ask, "/private/etc/hosts", Outside)]
#[case("rm -rf /tmp/scratch", Silent, "/private/tmp/scratch", Temp)]
#[case("rm -rf $TMPDIR/build", Silent, "/private/var/folders/ab/cdef/T/build", Temp)]
#[case("rm -rf $TMPDIR", Ask, "/private/var/folders/ab/cdef/T", Outside)]
#[case("rm /var/folders/ab/cdef/C/cache", Ask, "/private/var/folders/ab/cdef/C/cache", Outside)]
#[case("rm -rf Node_Modules", Allow, "/Users/dev/Code/app/node_modules", Project)]
#[case("cat ~/.SSH/ID_ED25519", Deny, "/Users/dev/.ssh/id_ed25519", Outside)]
#[case("sed -i '' s/a/b/ /etc/hosts", Ask, "/private/etc/hosts", Outside)]
#[case("sed -i .old s/a/b/ /etc/hosts", Ask, "/private/etc/hosts", Outside)]
#[case("echo x > /etc/ZSHRC", Ask, "/private/etc/ZSHRC", Outside)]
#[case("cat ~/.AWS/credentials", Deny, "/Users/dev/.AWS/credentials", Outside)]
fn a_mac_is_judged_by_its_own_layout(
    #[case] command: &str,
    #[case] verdict: Verdict,
    #[case] path: &str,
    #[case] place: Place,
) {
    let environment = [("SHELL", "/bin/zsh"), ("TMPDIR", "/var/folders/ab/cdef/T/")];
    let context = Context::new("/Users/dev/Code/app").home("/Users/dev").environment(environment);
    let report = Guard::new(&context, &Simulated::new(&MACOS, MAC)).command(command);
    let target = &report.targets[0];
    assert_eq!(
        (report.verdict, target.path.as_ref().map(|path| path.as_str()), target.place),
        (verdict, Some(path), place)
    );
}

#[rstest]
#[case("cp -R docs/ ~/Documents", Ask)]
#[case("cp -R docs ~/Documents", Silent)]
#[case("gcp -R docs/ ~/Documents", Silent)]
#[case("install -S docs/thesis.md ~/Documents", Ask)]
#[case("echo docs/thesis.md src/main.js | xargs -J % cp % ~/Documents", Ask)]
#[case("rm -r ~/Documents --help", Deny)]
#[case("rm ~/Documents -r", Deny)]
#[case("grm -r ~/Documents --help", Silent)]
fn a_mac_has_the_programs_of_bsd(#[case] command: &str, #[case] verdict: Verdict) {
    let context = Context::new("/Users/dev/Code/app").home("/Users/dev");
    assert_eq!(Guard::new(&context, &Simulated::new(&MACOS, MAC)).command(command).verdict, verdict);
}
