//! The cmdlets that pass objects on: picking, sorting, reshaping and showing them.

use std::rc::Rc;

use super::Run::{Flows, Gives};
use super::{Cmdlet, cmdlet};
use crate::limits;
use crate::replay::machine::Succeeds;
use crate::replay::powershell::binding::Bound;
use crate::replay::powershell::blocks::Scoping;
use crate::replay::powershell::object::Object;
use crate::replay::powershell::state::State;
use crate::replay::powershell::syntax::operator_named;
use crate::replay::powershell::{Evaluated, Flow, PowerShell};
use crate::value::{Token, Unknown, text};

#[rustfmt::skip]
pub(super) const CMDLETS: &[Cmdlet] = &[
    cmdlet("ForEach-Object", "% foreach", "Process,MemberName,Parallel# Begin= End= InputObject= ArgumentList,Args= ThrottleLimit= TimeoutSeconds= AsJob", Flows(each)),
    cmdlet("Where-Object", "? where", "FilterScript,Property# Value# In InputObject=", Gives(filter)),
    cmdlet("Select-Object", "select", "Property# First= Last= Skip= SkipLast= Index= SkipIndex= ExpandProperty= ExcludeProperty= Unique Wait InputObject=", Gives(select)),
    cmdlet("Sort-Object", "sort!", "Property# Descending Unique Top= Bottom= Stable CaseSensitive Culture= InputObject=", Gives(sort)),
    cmdlet("Get-Unique", "gu", "InputObject= AsString", Gives(|_, _, bound| Ok(bound.objects("InputObject")))),
    cmdlet("Group-Object", "group", "Property# NoElement InputObject=", Gives(group)),
    cmdlet("Measure-Object", "measure", "Property# InputObject=", Gives(|shell, _, _| Ok(vec![shell.some_number()]))),
    cmdlet("Format-Table", "ft fl fw Format-List Format-Wide Out-Host oh Out-Default more!", "Property# GroupBy= InputObject=", Gives(select)),
    cmdlet("Out-Null", "", "InputObject=", Flows(|_, state, _| Ok(Flow::success(state)))),
    cmdlet("Out-String", "", "InputObject= Stream Width= NoNewline", Gives(as_string)),
    cmdlet("Write-Output", "echo write!", "InputObject# NoEnumerate", Gives(|_, _, bound| Ok([bound.objects("InputObject"), bound.rest.clone()].concat()))),
    cmdlet("Write-Host", "Write-Warning Write-Information Write-Verbose Write-Debug",
           "Object,Message,Msg,MessageData# ForegroundColor= BackgroundColor= Separator= NoNewline",
           Flows(|shell, state, bound| Ok(Flow::success(show(shell, state, bound))))),
    cmdlet("Write-Error", "", "Object,Message,Msg# Category= ErrorId= Exception=", Flows(|shell, state, bound| Ok(Flow::failure(show(shell, state, bound))))),
    cmdlet("Get-Date", "", "Date# Format= UFormat=", Gives(|shell, _, _| Ok(vec![shell.hole(Unknown::Token(Token::Printed("date".into())))]))),
    cmdlet("Get-Random", "", "Maximum# Minimum= InputObject= Count=", Gives(random)),
    cmdlet("New-Guid", "", "", Gives(|shell, _, _| Ok(vec![shell.hole(Unknown::Fresh(shell.machine.current.span.start))]))),
    cmdlet("Start-Sleep", "sleep!", "Seconds#", Flows(|_, state, _| Ok(Flow::success(state)))),
];

fn each(shell: &mut PowerShell<'_, '_>, mut state: State, bound: &Bound) -> Evaluated<Flow> {
    let (input, holes) = (bound.objects("InputObject"), shell.machine.holes);
    if let Some(name @ Object::Text(_)) = bound.get("Process") {
        let (name, all) = (shell.text(name).to_lowercase(), Object::list(input));
        let args = [bound.get("ArgumentList").map(Object::items).unwrap_or_default(), bound.rest.clone()].concat();
        let is_method = name == "delete" || name.starts_with("trim") || name.starts_with("to") || !args.is_empty();
        let value = if is_method {
            shell.call_method(&mut state, &all, &name, &args)?
        } else {
            shell.member(&mut state, &all, &name)
        };
        shell.emit(&mut state, value.items());
        return Ok(Flow::success(state));
    }
    // Of several blocks without names the first is the beginning, and the third the end.
    let given =
        ["Begin", "Process"].iter().filter_map(|name| bound.get(name)).chain(&bound.rest).chain(bound.get("End"));
    let blocks = Vec::from_iter(given.flat_map(Object::items));
    let before_end = blocks.len().saturating_sub(usize::from(bound.get("End").is_some()));
    let repeated = if before_end > 1 { 1 } else { 0 };
    let mut flow = Flow::success(state);
    for (position, block) in blocks.iter().enumerate() {
        if let Object::Code(code) = block
            && let Some(state) = flow.take_done(holes)
        {
            flow.absorb(match position == repeated {
                true if bound.input.is_some() || !input.is_empty() => shell.for_each_object(input.clone(), code, state),
                _ => shell.invoke(code, &[], None, Scoping::Same, state),
            });
        }
    }
    Ok(flow)
}

fn filter(shell: &mut PowerShell<'_, '_>, state: &mut State, bound: &Bound) -> Evaluated<Vec<Object>> {
    let (input, test) = (bound.objects("InputObject"), bound.get("FilterScript").cloned().unwrap_or(Object::Null));
    if let Object::Code(code) = &test {
        return shell.filtered(state, input, code);
    }
    let (property, operator) =
        (shell.text(&test).to_lowercase(), bound.get("In").map(|_| "in").or(bound.unknown.first().map(String::as_str)));
    shell.filtered_by(state, input, |shell, state, item| {
        let value = shell.member(state, item, &property);
        Ok(match operator.map(operator_named) {
            Some(Some(operator)) => shell.operate(state, operator, value, bound.get("Value").unwrap_or(&Object::Null)),
            Some(None) => shell.flag(Succeeds::Maybe),
            None => value,
        })
    })
}

fn select(shell: &mut PowerShell<'_, '_>, state: &mut State, bound: &Bound) -> Evaluated<Vec<Object>> {
    let mut items = bound.objects("InputObject");
    let counts = ["Skip", "SkipLast", "First", "Last", "Index", "SkipIndex"]
        .map(|name| bound.get(name).map(|_| shell.count_of(bound, name)));
    let is_in_order =
        items.iter().all(|item| !shell.may_repeat(item) && matches!(item, Object::Text(_) | Object::Number(_)));
    items = match counts {
        [None, None, None, None, None, None] => items,
        [Some(Some(skipped)), None, None, None, None, None] if is_in_order => items.split_off(skipped.min(items.len())),
        [None, None, Some(Some(first)), None, None, None] if is_in_order => items.into_iter().take(first).collect(),
        [None, None, None, Some(Some(last)), None, None] if is_in_order => {
            items.split_off(items.len().saturating_sub(last))
        }
        _ => shell.some_of(state, &items),
    };
    if let Some(name) = shell.text_of(bound, "ExpandProperty") {
        return Ok(shell.member(state, &Object::list(items), &name.to_lowercase()).items());
    }
    let wanted = bound.get("Property").map(Object::items).unwrap_or_default();
    if wanted.is_empty()
        || wanted.iter().any(|name| shell.text(name).contains('*'))
        || items.len() > limits::FOLLOWED_ITEMS
    {
        return Ok(items);
    }
    let mut reshaped = Vec::new();
    for item in &items {
        let properties = wanted.iter().map(|wanted| property(shell, state, wanted, item)).collect::<Evaluated<_>>()?;
        reshaped.push(if item.is_choice() { Object::Table(properties).perhaps() } else { Object::Table(properties) });
    }
    Ok(reshaped)
}

/// A property of `item` that is `wanted` by its name, as a block, or as a table with both.
fn property(
    shell: &mut PowerShell<'_, '_>,
    state: &mut State,
    wanted: &Object,
    item: &Object,
) -> Evaluated<(Rc<str>, Object)> {
    let part = |names: &[&str]| names.iter().find_map(|name| wanted.property(name)).unwrap_or(wanted);
    let name = shell.text(part(&["n", "name", "l", "label"]));
    let value = match part(&["e", "expr", "expression"]) {
        Object::Code(code) => shell.value_for(state, code, item)?,
        other => shell.member(state, item, &shell.text(other).to_lowercase()),
    };
    Ok((name.into(), value))
}

/// Runs the blocks by which objects are sorted or grouped.
fn work_out_keys(shell: &mut PowerShell<'_, '_>, state: &mut State, bound: &Bound) -> Evaluated<()> {
    for key in bound.objects("Property").iter().filter(|key| !matches!(key, Object::Text(_))) {
        for item in bound.objects("InputObject") {
            property(shell, state, key, &item)?;
        }
    }
    Ok(())
}

fn sort(shell: &mut PowerShell<'_, '_>, state: &mut State, bound: &Bound) -> Evaluated<Vec<Object>> {
    work_out_keys(shell, state, bound)?;
    let mut items = bound.objects("InputObject");
    let are_texts = items.iter().all(|item| matches!(item, Object::Text(text) if text::is_known(text)));
    if bound.get("Top").or(bound.get("Bottom")).is_some() || (are_texts && bound.get("Property").is_some()) {
        return Ok(shell.some_of(state, &items));
    } else if are_texts {
        items.sort_by_cached_key(|item| shell.text(item).to_lowercase());
        if shell.may_have(bound, "Descending") {
            items.reverse();
        }
    } else if items.iter().any(|item| matches!(item, Object::Text(_) | Object::Number(_))) {
        items = items.iter().map(Object::perhaps).collect();
    }
    Ok(items)
}

fn group(shell: &mut PowerShell<'_, '_>, state: &mut State, bound: &Bound) -> Evaluated<Vec<Object>> {
    work_out_keys(shell, state, bound)?;
    let members = Object::list(shell.some_of(state, &bound.objects("InputObject")));
    let (name, count) = (shell.derived("Group-Object", &[]), shell.some_number());
    Ok(vec![Object::table([("Name", name), ("Count", count), ("Group", members)]).perhaps()])
}

fn as_string(shell: &mut PowerShell<'_, '_>, _: &mut State, bound: &Bound) -> Evaluated<Vec<Object>> {
    let shown = shell.shown(&bound.objects("InputObject"));
    Ok(if shell.may_have(bound, "Stream") { shell.lines(&shown) } else { vec![shell.affordable(shown)] })
}

/// These go to the agent, wherever the output goes.
fn show(shell: &mut PowerShell<'_, '_>, mut state: State, bound: &Bound) -> State {
    if shell.machine.holes.is_any_secret.get() {
        let shown = shell.shown(&[bound.objects("Object"), bound.rest.clone()].concat());
        shell.machine.log_words(&mut state.world, [shown.as_str()]);
    }
    state
}

fn random(shell: &mut PowerShell<'_, '_>, state: &mut State, bound: &Bound) -> Evaluated<Vec<Object>> {
    let items = bound.objects("InputObject");
    Ok(if items.is_empty() {
        vec![shell.hole(Unknown::Token(Token::Variable("random".into())))]
    } else {
        shell.some_of(state, &items)
    })
}
