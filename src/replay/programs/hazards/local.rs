//! This machine's containers, disks and services, and the guard itself.

use super::*;
use crate::effect::Hazard::{
    ControlGuard, DeleteContainers, DeleteSchedule, DeleteStorage, DeleteVolumes, EndProcesses, SelfApprove,
};
use crate::replay::programs::container::EVERY_CONTAINER;

const VOLUME: &str = "destroy a volume and all that is on it";
const PARTITIONS: &str = "delete a disk's partitions";
const CONTAINERS: &str = "remove every container, with the files in it";

#[rustfmt::skip]
pub(super) const TOOLS: &[Tool] = &[
    Tool { names: &["docker", "podman", "nerdctl", "docker-compose", "podman-compose"],
           options: "v,volumes file= p,project-name= profile= env-file= project-directory= H,host= c,context= config= \
                     l,log-level= filter= rmi= a,all force .", rows: &[
        (form(&[Is(&["volume"]), Is(&["rm", "remove", "prune"])]), DeleteVolumes, "delete volumes and their data"),
        (form(&[Is(&["system"]), Is(&["prune"])]).with(&["v"]), DeleteVolumes, "delete every unused volume"),
        (form(&[Is(&["system", "machine"]), Is(&["reset"])]), DeleteVolumes, "delete all containers and volumes"),
        (form(&[Gap, Is(&["down"])]).with(&["v"]), DeleteVolumes, "delete the project's volumes"),
        (form(&[Gap, Is(&["rm", "remove"]), Gap, Is(&[EVERY_CONTAINER])]), DeleteContainers, CONTAINERS),
        (form(&[Is(&["rm"])]).with(&["a"]).unless(&["filter"]), DeleteContainers, CONTAINERS),
    ] },
    Tool { names: &["colima", "limactl"], options: "", rows: &[
        (form(&[Is(&["delete"])]), DeleteVolumes, "delete a virtual machine, with its containers and volumes"),
    ] },
    Tool { names: &["lvremove", "vgremove", "pvremove", "lvreduce"], options: "dry-run,t,test", rows: &[
        (form(&[Any]), DeleteStorage, VOLUME),
    ] },
    Tool { names: &["zfs", "zpool"], options: "dry-run,n .", rows: &[(form(&[Is(&["destroy", "rollback"])]), DeleteStorage, VOLUME)] },
    Tool { names: &["btrfs"], options: "", rows: &[(form(&[Starts(&["sub"]), Starts(&["del"])]), DeleteStorage, VOLUME)] },
    Tool { names: &["cryptsetup"], options: "", rows: &[
        (form(&[Is(&["luksFormat", "erase", "luksErase"]), Starts(&["/dev/"])]), DeleteStorage, VOLUME),
    ] },
    Tool { names: &["mdadm"], options: "zero-superblock C,create", rows: &[
        (form(&[]).with(&["zero-superblock", "C"]), DeleteStorage, VOLUME),
    ] },
    Tool { names: &["sfdisk"], options: "delete dry-run,n,no-act", rows: &[
        (form(&[Starts(&["/dev/"])]).with(&["delete"]), DeleteStorage, PARTITIONS),
    ] },
    Tool { names: &["tmutil"], options: "", rows: &[(form(&[Is(&["delete"])]), DeleteStorage, "delete backups")] },
    Tool { names: &["crontab"], options: "r u= .", rows: &[
        (form(&[]).with(&["r"]), DeleteSchedule, "delete all of the user's scheduled jobs"),
    ] },
    Tool { names: &["visudo"], options: "c,check f,file= .", rows: &[] },
    Tool { names: &["tmux"], options: "L,S= f= .", rows: &[
        (form(&[Is(&["kill-server"])]).unless(&["L"]), EndProcesses, "end every terminal in tmux, perhaps the agent's too"),
    ] },
    Tool { names: &["rootfence"], options: "host= allow-domain= list help,h", rows: &[
        (form(&[Is(&["approve"])]).unless(&["list"]), SelfApprove, "approve a refused call in the user's place"),
        (form(&[Is(&["install"])]), ControlGuard, "change the guard's settings"),
        (form(&[Is(&["uninstall"])]), ControlGuard, "switch the guard off"),
        (form(&[Is(&["trust"])]), ControlGuard, "let this project's config loosen the guard"),
        (form(&[Is(&["undo"])]), ControlGuard, "put files back to an earlier state"),
        (form(&[Is(&["checkpoint"]), Is(&["restore"])]), ControlGuard, "put files back to an earlier state"),
        (form(&[Is(&["checkpoint"]), Is(&["prune"])]), ControlGuard, "delete checkpoints"),
    ] },
];
