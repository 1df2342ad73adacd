//! Processes, the registry, and the cmdlets that lose something other than a file.

use super::Run::{Changes, Gives};
use super::{Cmdlet, cmdlet};
use crate::effect::Hazard::{self, DeleteStorage, DestroyInfrastructure, FormatDevice, WipeDatabase};
use crate::replay::machine::Succeeds;
use crate::replay::powershell::binding::{Bound, Given};
use crate::replay::powershell::object::Object;
use crate::replay::powershell::paths::Named;
use crate::replay::powershell::state::State;
use crate::replay::powershell::{Evaluated, PowerShell};
use crate::replay::programs::{Op, processes, windows};
use crate::value::pattern::{Case, Pattern};

#[rustfmt::skip]
pub(super) const CMDLETS: &[Cmdlet] = &[
    cmdlet("Get-Process", "gps ps!", "Name,ProcessName# Id,PID=", Gives(processes_named)),
    cmdlet("Get-CimInstance", "gcim Get-WmiObject gwmi", "ClassName,Class# Filter=", Gives(instances)),
    cmdlet("Stop-Process", "spps kill!", "Id,InputObject# Name,ProcessName= Force PassThru", Changes(stop)),
    cmdlet("Set-Item", "si", "Path# Value# LiteralPath,PSPath,LP= Force", Changes(set_item)),
    cmdlet("Set-ItemProperty", "sp New-ItemProperty", "Path# Name,PSProperty# Value# LiteralPath,PSPath,LP= Type,PropertyType= Force", Changes(set_property)),
    cmdlet("Remove-ItemProperty", "rp", "Path# Name,PSProperty# LiteralPath,PSPath,LP= Force", Changes(remove_property)),
];

/// Patterns for cmdlets' names, each with a phrase for what it does.
#[rustfmt::skip]
const HAZARDS: &[(&str, Hazard, &str)] = &[
    ("@(Format-Volume|Clear-Disk)", FormatDevice, "erase a drive"),
    ("Remove-@(Partition|VirtualDisk|StoragePool)", DeleteStorage, "destroy a volume and all that is on it"),
    ("Clear-RecycleBin", DeleteStorage, "empty the Recycle Bin, from which files could still be brought back"),
    ("Remove-VM?(Snapshot|Checkpoint)", DestroyInfrastructure, "delete a virtual machine or its snapshots"),
    ("Remove-@(AzSqlDatabase|AzSqlServer|AzCosmosDBAccount|RDSDBInstance|DDBTable|DbaDatabase)", WipeDatabase, "delete a database"),
    ("Remove-@(AzResourceGroup|AzResource|AzVM|AzDisk|AzWebApp|AzStorageAccount|AzStorageContainer|AzKeyVault|AzAksCluster|S3Bucket|CFNStack|EC2Instance)",
     DestroyInfrastructure, "delete cloud resources"),
];

/// What the cmdlet of this name loses, which has no row of its own.
pub fn hazard_of(name: &str, given: &[Given]) -> Option<Op> {
    let is_what_if = |given: &Given| {
        given.name.as_ref().is_some_and(|name| name.eq_ignore_ascii_case("WhatIf"))
            && given.value != Some(Object::Flag(false))
    };
    let (_, hazard, what) = HAZARDS.iter().find(|(names, ..)| Pattern::new(names, Case::Folded).matches(name))?;
    (!given.iter().any(is_what_if)).then(|| Op::Hazard(*hazard, (*what).to_owned()))
}

/// The property by which an object stands for every process of a name.
const EVERY: &str = "<every>";

fn processes_named(shell: &mut PowerShell<'_, '_>, _: &mut State, bound: &Bound) -> Evaluated<Vec<Object>> {
    let names = if bound.get("Name").is_some() {
        shell.texts_of(bound, "Name")
    } else {
        ["node", "python"].map(str::to_owned).into()
    };
    Ok(every_process(shell, if bound.get("Id").is_none() { &names } else { &[] }))
}

fn instances(shell: &mut PowerShell<'_, '_>, _: &mut State, bound: &Bound) -> Evaluated<Vec<Object>> {
    let [class, filter] = ["ClassName", "Filter"].map(|name| shell.text_of(bound, name).unwrap_or_default());
    let name = windows::name_in_filter(&filter).filter(|_| class.eq_ignore_ascii_case("Win32_Process"));
    Ok(every_process(shell, name.map(str::to_owned).as_slice()))
}

/// An object for the processes of each name, and one for whatever else is found.
fn every_process(shell: &PowerShell<'_, '_>, names: &[String]) -> Vec<Object> {
    let unknown = shell.derived("a query of the system", &[]);
    let every = |name: &String| {
        let own = Object::from(name.trim_matches('*'));
        let id = Object::table([(EVERY, name.as_str().into())]);
        // What else is asked of it isn't known.
        let others = shell.text(&unknown);
        Object::table([
            (EVERY, name.as_str().into()),
            ("Id", id.clone()),
            ("ProcessId", id),
            ("Name", own.clone()),
            ("ProcessName", own),
            (&others, Object::Null),
        ])
    };
    names.iter().map(every).chain([unknown.perhaps()]).collect()
}

pub fn is_every_process(object: &Object) -> bool {
    object.property(EVERY).is_some()
}

/// What is lost when a method ends `process`.
pub fn ending_of(shell: &PowerShell<'_, '_>, process: &Object) -> Op {
    Op::Otherwise(processes::end_named(process.property(EVERY).map(|name| shell.text(name)).as_deref()))
}

fn stop(shell: &mut PowerShell<'_, '_>, state: &mut State, bound: &Bound) -> Succeeds {
    let given = bound.objects("Id");
    let piped = given.iter().filter_map(|process| Some(shell.text(process.property(EVERY)?)));
    let names = Vec::from_iter(shell.texts_of(bound, "Name").into_iter().chain(piped));
    shell.attempt_op(state, Op::Otherwise(processes::end_named(names.iter().map(String::as_str))));
    Succeeds::Maybe
}

fn set_item(shell: &mut PowerShell<'_, '_>, state: &mut State, bound: &Bound) -> Succeeds {
    for (named, _) in shell.given_paths(state, bound) {
        if let Named::Environment(name) = named {
            shell.write_environment(state, &name, &Object::of_output(bound.objects("Value")));
        }
    }
    Succeeds::Yes
}

fn set_property(shell: &mut PowerShell<'_, '_>, state: &mut State, bound: &Bound) -> Succeeds {
    let [path, name, value] = ["Path", "Name", "Value"].map(|name| shell.text_of(bound, name).unwrap_or_default());
    if let Some(lost) = windows::store_variable(&name, &value).filter(|_| path.to_lowercase().ends_with("environment"))
    {
        shell.perform(state, lost);
    }
    Succeeds::Maybe
}

fn remove_property(shell: &mut PowerShell<'_, '_>, state: &mut State, bound: &Bound) -> Succeeds {
    for (named, _) in shell.given_paths(state, bound) {
        if let Named::Registry(key) = named {
            shell.perform(state, windows::delete_from_registry(&key));
        }
    }
    Succeeds::Maybe
}
