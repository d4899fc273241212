//! `inoculate log`

use std::io::Write;
use std::ops::ControlFlow;

use inoculate_core::{Checkpoint, Error, Ledger, Machine, Verified};
use inoculate_report::json;
use inoculate_report::terminal::ledger as show;

use crate::arguments::{Log, LogCommand};
use crate::status::{Outcome, Status, Stop, remark};

pub fn run(out: &mut dyn Write, machine: &Machine, arguments: Log) -> Outcome {
    match open_and_run(out, machine, arguments) {
        Err(Stop::Core(Error::Damaged(what))) => {
            out.flush()?;
            remark("failed", &what);
            Ok(Status::Failed)
        }
        outcome => outcome,
    }
}

fn open_and_run(out: &mut dyn Write, machine: &Machine, arguments: Log) -> Outcome {
    let folder = machine
        .state
        .as_deref()
        .ok_or(Error::State("there is no home folder; set INOCULATE_HOME".to_owned()))?;
    let checkpoint = match &arguments.command {
        Some(LogCommand::Verify { checkpoint: Some(path) }) => Some(Checkpoint::read(path)?),
        _ => None,
    };
    let is_forced = matches!(arguments.command, Some(LogCommand::Prune { force: true, .. }));
    let ledger =
        if is_forced { Some(Ledger::open(folder)?) } else { Ledger::open_existing(folder)? };
    let Some(ledger) = ledger else {
        let empty = format!(
            "nothing has been recorded in {}; run `inoculate pin`, or check INOCULATE_HOME",
            folder.display()
        );
        return match arguments.command {
            _ if checkpoint.is_some() => {
                Err(Error::Damaged(format!("the ledger is gone: {empty}")).into())
            }
            None | Some(LogCommand::Export(_) | LogCommand::Prune { .. }) => {
                remark("note", &empty);
                Ok(Status::Fine)
            }
            Some(_) => Err(Error::File { path: "log".to_owned(), message: empty }.into()),
        };
    };
    match arguments.command {
        None => {
            let mut latest = Vec::new();
            ledger.each(&arguments.selection.filter(), true, |record| {
                latest.push(record);
                if latest.len() > arguments.limit {
                    ControlFlow::Break(())
                } else {
                    ControlFlow::Continue(())
                }
            })?;
            if latest.is_empty() {
                remark("note", "no record matches; without filters, you can see the values in use");
            }
            if latest.len() > arguments.limit {
                latest.pop();
                remark("note", "there are older records; --limit shows more");
            }
            latest.iter().rev().try_for_each(|record| show::line(out, record))?;
        }
        Some(LogCommand::Show { id, reveal }) => {
            let missing = || Error::File {
                path: id.clone(),
                message: "is not in the ledger; `inoculate log` lists ids".to_owned(),
            };
            let record = ledger.get(&id)?.ok_or_else(missing)?;
            show::explanation(out, &record, &ledger.causes(&record)?, reveal)?;
        }
        Some(LogCommand::Export(selection)) => {
            let mut written = Ok(());
            ledger.each(&selection.filter(), false, |record| {
                written = json::write(out, &record, false);
                if written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            })?;
            written?;
        }
        Some(LogCommand::Verify { .. }) => {
            let Verified { records, pruned, new_chains, .. } =
                ledger.verify(checkpoint.as_ref())?;
            let machines = ledger.machines()?;
            for (chain, name) in new_chains.iter().filter_map(|chain| machines.get_key_value(chain))
            {
                remark("note", &format!("chain {chain}, of {name}, is new to this machine"));
            }
            let pruned =
                if pruned > 0 { format!(", after {pruned} pruned") } else { String::new() };
            let continues =
                if checkpoint.is_some() { ", and continues from the checkpoint" } else { "" };
            writeln!(out, "The ledger is intact{continues}. Records: {records}{pruned}.")?;
        }
        Some(LogCommand::Checkpoint) => json::write(out, &ledger.verify(None)?.checkpoint, true)?,
        Some(LogCommand::Prune { older_than, force }) => {
            if !force {
                ledger.verify(None)?;
            }
            writeln!(out, "Records pruned: {}.", ledger.prune(older_than)?)?;
        }
    }
    Ok(Status::Fine)
}
