//! Reading, searching, writing and fetching the content of files.

use super::Run::{Changes, Flows, Gives};
use super::listing::Selecting;
use super::{Cmdlet, cmdlet};
use crate::effect::Action;
use crate::limits;
use crate::replay::machine::Succeeds;
use crate::replay::powershell::binding::Bound;
use crate::replay::powershell::object::Object;
use crate::replay::powershell::paths::Named;
use crate::replay::powershell::state::State;
use crate::replay::powershell::syntax::Comparison;
use crate::replay::powershell::{Evaluated, Flow, PowerShell};
use crate::replay::programs::filter::Filter;
use crate::replay::programs::{Arg, Data, Op, api_deletion};
use crate::system::Follow;
use crate::system::path::basename;
use crate::value::pattern::Case;
use crate::value::{Unknown, regex};

#[rustfmt::skip]
pub(super) const CMDLETS: &[Cmdlet] = &[
    cmdlet("Get-Content", "gc type cat!",
           "Path# LiteralPath,PSPath,LP= TotalCount,First,Head= Tail,Last= Raw Force Encoding= ReadCount= Delimiter= Filter= Include= Exclude= Stream= Wait AsByteStream",
           Flows(read)),
    cmdlet("Import-Csv", "ipcsv Import-Clixml Import-PowerShellDataFile", "Path# Delimiter# LiteralPath,PSPath,LP= Header= Encoding=", Gives(import)),
    cmdlet("Format-Hex", "fhx", "Path# LiteralPath,PSPath,LP= InputObject= Encoding= Count= Offset=", Gives(import)),
    cmdlet("Select-String", "sls",
           "Pattern# Path# LiteralPath,PSPath,LP= SimpleMatch CaseSensitive NotMatch Quiet List Raw AllMatches Context= Include= Exclude= Encoding= InputObject=",
           Gives(search)),
    cmdlet("Set-Content", "", "Path# Value# LiteralPath,PSPath,LP= Encoding= Force NoNewline PassThru AsByteStream Stream=",
           Changes(|shell, state, bound| put(shell, state, bound, Action::Overwrite))),
    cmdlet("Add-Content", "ac!", "Path# Value# LiteralPath,PSPath,LP= Encoding= Force NoNewline PassThru AsByteStream Stream=",
           Changes(|shell, state, bound| put(shell, state, bound, Action::Append))),
    cmdlet("Clear-Content", "clc", "Path# LiteralPath,PSPath,LP= Force Filter= Include= Exclude= Stream=", Changes(clear)),
    cmdlet("Out-File", "Export-Csv epcsv Export-Clixml Start-Transcript",
           "Path,FilePath# Encoding# LiteralPath,PSPath,LP= Append Force NoClobber,NoOverwrite NoNewline Width= Value,InputObject= Delimiter= Depth= NoTypeInformation",
           Changes(|shell, state, bound| put(shell, state, bound, Action::Overwrite))),
    cmdlet("Tee-Object", "tee!", "Path,FilePath# LiteralPath,PSPath,LP= Append Variable= Encoding= Value,InputObject=", Changes(tee)),
    cmdlet("Invoke-WebRequest", "iwr Invoke-RestMethod irm",
           "Uri# OutFile= InFile= Body= Form= Method= Headers= ContentType= TimeoutSec= UseBasicParsing", Gives(fetch)),
];

fn read(shell: &mut PowerShell<'_, '_>, mut state: State, bound: &Bound) -> Evaluated<Flow> {
    let (first, last) = (shell.count_of(bound, "TotalCount"), shell.count_of(bound, "Tail"));
    for (named, _) in shell.given_paths(&mut state, bound) {
        if let Named::Environment(name) = named {
            let value = shell.read_environment(&mut state, &name);
            shell.emit(&mut state, value.items());
        }
    }
    let files = shell.files(&mut state, bound);
    let succeeds = match &files[..] {
        [only] if shell.exists(&mut state, &only.text, None) == Succeeds::Yes => Succeeds::Yes,
        _ => Succeeds::Maybe,
    };
    if !shell.scope.captures && !files.is_empty() {
        let filter = first.map(Filter::First).or(last.map(Filter::Last)).unwrap_or(Filter::Copy);
        shell.perform(&mut state, Op::Filter(filter, files));
        return Ok(Flow::decided(succeeds, state));
    }
    for file in files_worth_reading(shell, &mut state, files) {
        let content = shell.content(&mut state, &file);
        let lines = if shell.may_have(bound, "Raw") { vec![content.into()] } else { shell.lines(&content) };
        let skipped = last.map_or(0, |last| lines.len().saturating_sub(last));
        shell.emit(&mut state, lines.into_iter().skip(skipped).take(first.unwrap_or(usize::MAX)));
    }
    Ok(Flow::decided(succeeds, state))
}

/// Of too many files, only those that are named as secrets are read. An unknown line is put out for the others.
fn files_worth_reading(shell: &mut PowerShell<'_, '_>, state: &mut State, mut files: Vec<Arg>) -> Vec<Arg> {
    if files.len() > limits::LAST_OPERANDS {
        files.retain(|file| shell.machine.scene.oracle.is_named_as_secret(&file.text));
        shell.emit(state, [shell.derived("Get-Content", &[])]);
    }
    files
}

fn import(shell: &mut PowerShell<'_, '_>, state: &mut State, bound: &Bound) -> Evaluated<Vec<Object>> {
    let secrets = Vec::from_iter(
        shell.files(state, bound).iter().filter_map(|file| secret_content(shell, state, file)).map(Object::from),
    );
    Ok(vec![shell.derived("a file's content", &[secrets, bound.objects("InputObject")].concat())])
}

fn secret_content(shell: &mut PowerShell<'_, '_>, state: &mut State, file: &Arg) -> Option<String> {
    let path = shell.machine.locate(&mut state.world, &file.text, Follow::Last)?;
    shell.machine.scene.oracle.is_secret(&path).then(|| shell.content(state, file))
}

/// Only the files that hold secrets are really searched. Any other may match.
fn search(shell: &mut PowerShell<'_, '_>, state: &mut State, bound: &Bound) -> Evaluated<Vec<Object>> {
    let patterns = shell.texts_of(bound, "Pattern").into_iter();
    let patterns = patterns
        .map(|pattern| if shell.may_have(bound, "SimpleMatch") { regex_lite::escape(&pattern) } else { pattern });
    let case = if shell.may_have(bound, "CaseSensitive") { Case::Exact } else { Case::Folded };
    let expression =
        regex::compile(&Vec::from_iter(patterns).join("|"), case).filter(|_| bound.get("Context").is_none());
    let input = bound.objects("InputObject");
    let takes_files =
        bound.path().is_some() || input.iter().flat_map(Object::leaves).any(|leaf| matches!(leaf, Object::Item(_)));
    let mut texts = if takes_files { Vec::new() } else { vec![(Arg::new("InputStream"), input)] };
    let files = if takes_files { shell.files(state, bound) } else { Vec::new() };
    let are_few = files.len() <= limits::LAST_OPERANDS;
    let selecting = Selecting::of(shell, bound);
    for file in files.into_iter().filter(|file| selecting.takes(basename(&file.text))) {
        let may_be_secret = are_few || shell.machine.scene.oracle.is_named_as_secret(&file.text);
        let lines =
            may_be_secret.then(|| secret_content(shell, state, &file)).flatten().map(|content| shell.lines(&content));
        texts.push((file, lines.unwrap_or_else(|| vec![shell.derived("Select-String", &[])])));
    }
    let mut found = Vec::new();
    for (file, lines) in texts {
        for line in lines.iter().flat_map(Object::leaves) {
            let holds = shell.compare(Comparison::Match, case, &line, &"".into(), expression.as_ref());
            if holds != Succeeds::when(shell.may_have(bound, "NotMatch")) {
                let path = shell.machine.spelled(&file.text);
                let number = shell.some_number();
                let properties = [
                    ("Line", line.clone()),
                    ("Matches", shell.derived("Select-String", &[line])),
                    ("Path", path.into()),
                    ("Filename", basename(&file.text).into()),
                    ("LineNumber", number),
                ];
                found.push(Object::table(properties).perhaps());
            }
        }
    }
    Ok(if shell.may_have(bound, "Quiet") { vec![shell.flag(Succeeds::Maybe)] } else { found })
}

fn put(shell: &mut PowerShell<'_, '_>, state: &mut State, bound: &Bound, action: Action) -> Succeeds {
    let keeps = ["Append", "NoClobber"].iter().any(|name| shell.switch_of(bound, name) == Succeeds::Yes)
        || bound.get("Stream").is_some();
    let names_file = bound.path().is_some();
    // What is piped in is the content, unless that is given.
    let files = if names_file || bound.get("Value").is_some() { shell.files(state, bound) } else { Vec::new() };
    for file in files.iter().filter(|file| file.text != "/dev/null") {
        shell.write(state, if keeps { &Action::Append } else { &action }, file, &bound.objects("Value"));
    }
    Succeeds::Maybe
}

fn clear(shell: &mut PowerShell<'_, '_>, state: &mut State, bound: &Bound) -> Succeeds {
    let selecting = Selecting::of(shell, bound);
    for file in shell.files(state, bound).iter().filter(|file| selecting.takes(basename(&file.text))) {
        shell.write(state, &Action::Overwrite, file, &[]);
    }
    Succeeds::Maybe
}

fn tee(shell: &mut PowerShell<'_, '_>, state: &mut State, bound: &Bound) -> Succeeds {
    if let Some(name) = shell.text_of(bound, "Variable") {
        state.set(&name.to_lowercase(), Object::of_output(bound.objects("Value")));
    }
    shell.emit(state, bound.objects("Value"));
    put(shell, state, bound, Action::Overwrite)
}

fn fetch(shell: &mut PowerShell<'_, '_>, state: &mut State, bound: &Bound) -> Evaluated<Vec<Object>> {
    let sent = ["Uri", "Body", "Form", "Headers"]
        .iter()
        .filter_map(|name| bound.get(name))
        .chain(bound.input.iter().flatten());
    shell.perform(state, Op::SendText(vec![Arg::new(shell.shown(&Vec::from_iter(sent.cloned())))]));
    if let Some(file) = shell.file_of(state, bound, "InFile") {
        shell.act(state, &Action::Send, &file);
    }
    if let Some((method, url)) = shell.text_of(bound, "Method").zip(shell.text_of(bound, "Uri")) {
        shell.perform(state, Op::Otherwise(Vec::from_iter(api_deletion(&method, &url))));
    }
    let Some(file) = shell.file_of(state, bound, "OutFile") else {
        return Ok(vec![shell.hole(Unknown::Download("Invoke-WebRequest".into()))]);
    };
    shell.perform(state, Op::Write(Action::Overwrite, file, Data::Download));
    Ok(Vec::new())
}
