//! The cmdlets that run code or programs, and those that define things.

use super::Run::{Flows, Gives};
use super::{Cmdlet, cmdlet};
use crate::effect::Action;
use crate::effect::Hazard;
use crate::replay::machine::{SUCCESS, Succeeds};
use crate::replay::powershell::binding::{Bound, Given};
use crate::replay::powershell::blocks::Scoping;
use crate::replay::powershell::object::Object;
use crate::replay::powershell::state::{STRICT_MODE, State};
use crate::replay::powershell::syntax::Variable;
use crate::replay::powershell::{Evaluated, Flow, PowerShell};
use crate::replay::programs::database::{Database, Language};
use crate::replay::programs::{self, Arg, Concern, Op, Source, windows};

#[rustfmt::skip]
pub(super) const CMDLETS: &[Cmdlet] = &[
    cmdlet("Invoke-Expression", "iex", "Command#", Flows(evaluate)),
    cmdlet("Invoke-Command", "icm Start-Job sajb Start-ThreadJob",
           "ScriptBlock,Command# ComputerName,Session,HostName,VMName,ContainerId,Cn= ArgumentList,Args= FilePath= Credential= Name= NoNewScope",
           Flows(run_block)),
    cmdlet("Measure-Command", "", "Expression# InputObject=", Flows(|shell, state, bound| Ok(run_here(shell, state, bound.get("Expression"), &[])))),
    cmdlet("Start-Process", "saps start!",
           "FilePath,PSPath,Path# ArgumentList,Args# WorkingDirectory= RedirectStandardOutput,RSO= RedirectStandardError,RSE= Verb= WindowStyle= Wait NoNewWindow PassThru",
           Flows(start)),
    cmdlet("Import-Module", "ipmo", "Name# Force", Flows(import)),
    cmdlet("Add-Type", "", "TypeDefinition,MemberDefinition# AssemblyName=", Flows(compile)),
    cmdlet("New-Object", "", "TypeName,ComObject# ArgumentList,Args# Property=", Gives(construct)),
    cmdlet("Set-Variable", "set sv New-Variable nv Clear-Variable clv Remove-Variable rv", "Name# Value# Scope= Option= Force", Flows(define_variable)),
    cmdlet("Set-Alias", "sal New-Alias nal", "Name# Value# Scope= Option= Force", Flows(define_alias)),
    cmdlet("Set-StrictMode", "", "Version= Off", Flows(|_, mut state, bound| {
        state.set(STRICT_MODE, Object::Flag(bound.get("Off").is_none()));
        Ok(Flow::success(state))
    })),
    cmdlet("Invoke-Sqlcmd", "", "Query# InputFile= ServerInstance= Database= ConnectionString=", Gives(query)),
];

fn evaluate(shell: &mut PowerShell<'_, '_>, state: State, bound: &Bound) -> Evaluated<Flow> {
    let script = shell.machine.inline_script(&shell.shown(&bound.objects("Command")));
    Ok(shell.run_script(&script, &[], None, Scoping::Same, state))
}

/// Stops `code` by its words, as it can't be replayed.
fn stop_if_destructive(shell: &mut PowerShell<'_, '_>, state: &mut State, code: &str, what: &str) {
    if let Concern::Destroys(word) = programs::concern(&code.replace('\\', " ")) {
        shell.perform(
            state,
            Op::Hazard(Hazard::UnreadShell, format!("{what} that holds `{word}`, and what that touches isn't known")),
        );
    }
}

/// Runs a block with the caller's own variables.
fn run_here(shell: &mut PowerShell<'_, '_>, mut state: State, block: Option<&Object>, given: &[Given]) -> Flow {
    let Some(Object::Code(code)) = block else {
        state.world.unsettle();
        return Flow::either(state);
    };
    let flow = shell.invoke(code, given, None, Scoping::Same, state.clone());
    Flow::either(flow.map_outcomes(|_| SUCCESS).or_not_yet(state, shell.machine.holes))
}

fn run_block(shell: &mut PowerShell<'_, '_>, mut state: State, bound: &Bound) -> Evaluated<Flow> {
    let given = Vec::from_iter(bound.get("ArgumentList").iter().flat_map(|args| args.items()).map(Given::of_value));
    let block = bound.rest.iter().chain(bound.get("ScriptBlock")).find(|block| matches!(block, Object::Code(_)));
    match block {
        Some(block) if bound.get("ComputerName").is_some() || !bound.rest.is_empty() => {
            stop_if_destructive(shell, &mut state, &shell.text(block), "send PowerShell to another machine");
        }
        Some(_) if shell.may_have(bound, "NoNewScope") => return Ok(run_here(shell, state, block, &given)),
        Some(Object::Code(code)) => state = shell.may_run(code, &given, state),
        _ if let Some(file) = shell.text_of(bound, "FilePath").filter(|_| bound.get("ComputerName").is_none()) => {
            return Ok(shell.run_file(&Arg::new(file), &given, None, Scoping::New, state));
        }
        _ => state.world.overlay.unsettled = true,
    }
    Ok(Flow::either(state))
}

/// It joins the arguments with blanks, and puts no quotes around them.
fn start(shell: &mut PowerShell<'_, '_>, mut state: State, bound: &Bound) -> Evaluated<Flow> {
    for name in ["RedirectStandardOutput", "RedirectStandardError"] {
        let file = shell.file_of(&mut state, bound, name);
        file.iter().for_each(|file| shell.write(&mut state, &Action::Overwrite, file, &[]));
    }
    let program = Arg::new(shell.text_of(bound, "FilePath").unwrap_or_default());
    let op = windows::launch(&program, &shell.texts_of(bound, "ArgumentList").join(" "));
    let directory = shell.file_of(&mut state, bound, "WorkingDirectory");
    let flow =
        shell.machine.in_directory(&state.world, directory.as_slice(), |machine, world| machine.perform(op, world));
    Ok(Flow::either(state.in_worlds(flow).or_not_yet(state.clone(), shell.machine.holes)))
}

fn import(shell: &mut PowerShell<'_, '_>, mut state: State, bound: &Bound) -> Evaluated<Flow> {
    let name = shell.text_of(bound, "Name").unwrap_or_default();
    if [".psm1", ".ps1"].iter().any(|ending| name.to_lowercase().ends_with(ending)) {
        return Ok(shell.run_file(&Arg::new(name), &[], None, Scoping::Same, state));
    }
    state.world.variables.sourced_unknown |= shell.machine.frame().is_script();
    Ok(Flow::either(state))
}

fn compile(shell: &mut PowerShell<'_, '_>, mut state: State, bound: &Bound) -> Evaluated<Flow> {
    let code = shell.text_of(bound, "TypeDefinition").unwrap_or_default();
    if ["File.Delete", "Directory.Delete"].iter().any(|call| code.contains(call)) {
        stop_if_destructive(shell, &mut state, &code, "compile C#");
    }
    Ok(Flow::decided(Succeeds::Maybe, state))
}

fn construct(shell: &mut PowerShell<'_, '_>, state: &mut State, bound: &Bound) -> Evaluated<Vec<Object>> {
    if let Some(properties @ Object::Table(_)) = bound.get("Property") {
        return Ok(vec![properties.clone()]);
    }
    let kind = shell.text_of(bound, "TypeName").unwrap_or_default().to_lowercase();
    let args = bound.get("ArgumentList").map(Object::items).unwrap_or_default();
    Ok(vec![shell.call_static(state, kind.trim_start_matches("system."), "new", &args)?])
}

fn define_variable(shell: &mut PowerShell<'_, '_>, mut state: State, bound: &Bound) -> Evaluated<Flow> {
    let qualifier = shell.text_of(bound, "Scope").unwrap_or_default().to_lowercase();
    for name in shell.texts_of(bound, "Name") {
        shell.assign(
            &mut state,
            &Variable { qualifier: qualifier.clone(), name },
            Object::of_output(bound.objects("Value")),
        )?;
    }
    Ok(Flow::success(state))
}

fn define_alias(shell: &mut PowerShell<'_, '_>, mut state: State, bound: &Bound) -> Evaluated<Flow> {
    if let Some((name, meant)) = shell.text_of(bound, "Name").zip(shell.text_of(bound, "Value")) {
        shell.machine.note_function(&name);
        state.set(&format!("alias:{}", name.to_lowercase()), meant.into());
    }
    Ok(Flow::success(state))
}

fn query(shell: &mut PowerShell<'_, '_>, state: &mut State, bound: &Bound) -> Evaluated<Vec<Object>> {
    let file = shell.file_of(state, bound, "InputFile");
    let source = file.map_or_else(|| Source::Text(Arg::new(shell.shown(&bound.objects("Query")))), Source::File);
    shell.perform(state, Op::Query { language: Language::Sql, database: Database::Unknown, source });
    Ok(vec![shell.derived("Invoke-Sqlcmd", &[]).perhaps()])
}
