//! What git prints that matters: the top of the work tree, lists of files, and credentials in its history.

use crate::effect::git::Address;
use crate::limits;
use crate::replay::machine::elsewhere::is_elsewhere;
use crate::replay::machine::{Flow, Machine, Stream, World};
use crate::replay::programs::Arg;
use crate::replay::programs::git::{Git, Version};
use crate::system::Kind;
use crate::value::credential::Contents;
use crate::value::{Selection, Unknown, Value, text};

impl Machine<'_> {
    pub(super) fn print_top_level(&mut self, mut world: World, address: &Address) -> Flow {
        let top = address.work_tree.clone().or_else(|| self.own_repository(&world, &address.directory));
        let is_there = self.view(&world).node(&address.directory).kind == Some(Kind::Directory);
        match top.or_else(|| self.scene.oracle.top_level(&address.directory).filter(|_| is_there)) {
            Some(top) => {
                self.print(&mut world, &format!("{}\n", top.as_str()));
                Flow::success(world)
            }
            None => Flow::failure(world),
        }
    }

    pub(super) fn print_files(&mut self, mut world: World, address: &Address, args: &[String]) -> Flow {
        let end = if args.iter().any(|arg| arg == "-z") { '\0' } else { '\n' };
        let lists_others = args.iter().any(|arg| matches!(arg.as_str(), "-o" | "--others"));
        let listed = if lists_others { Selection::Some } else { Selection::Tracked };
        let stand_in = |selection| format!("./{}{end}", self.holes.hole(Unknown::Below(selection)));
        let is_known = args.iter().all(|arg| text::is_known(arg));
        let text = match is_known.then(|| self.scene.oracle.git_listing(address, args)) {
            Some(Ok(listing)) if listing.matches(end).count() <= limits::FOLLOWED_ITEMS => listing,
            Some(Ok(listing)) => {
                let secrets = self.secrets_among(&address.directory, listing.split_terminator(end));
                secrets.iter().map(|secret| format!("{secret}{end}")).chain([stand_in(listed)]).collect()
            }
            Some(Err(_)) if self.scene.oracle.top_level(&address.directory).is_some() => stand_in(Selection::Unlisted),
            Some(Err(_)) | None => stand_in(listed),
        };
        self.print_stream(&mut world, &Stream { text: Value::one(text), shuffled: false });
        Flow::either(world)
    }

    /// Prints the credentials that git has in those of `paths` that are named as secrets.
    pub(super) fn show_versions(&mut self, world: &mut World, git: &Git, version: &Version, paths: &[Arg]) {
        const PLAIN: [&str; 3] = ["--no-ext-diff", "--no-textconv", "--no-color"];
        for operand in paths.iter().map(|path| path.text.as_str()).filter(|path| text::is_known(path)) {
            let name = if let Version::Named = version { operand.rsplit(':').next().unwrap_or("") } else { operand };
            if !self.scene.oracle.is_named_as_secret(name) {
                continue;
            }
            let Some(address) = self.address(world, git).filter(|address| !is_elsewhere(&address.directory)) else {
                return;
            };
            let args = match version {
                Version::Named => vec!["cat-file", "blob", "--end-of-options", operand],
                Version::History => {
                    [&["log", "--all", "-p", "-n", "20", "--format="], &PLAIN[..], &["--", operand]].concat()
                }
                Version::Changed => [&["diff", "-U1000"], &PLAIN[..], &["HEAD", "--", operand]].concat(),
            };
            let file = address.directory.join(name);
            if self.scene.oracle.git_shows_credential(&address, &file, &args) {
                self.print(world, &self.veiled(&file, &Contents::Opaque));
            }
        }
    }
}
