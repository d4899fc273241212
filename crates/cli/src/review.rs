//! `inoculate review`

use std::io::Write;

use inoculate_core::{Guard, Hold, Machine};
use inoculate_report::terminal::{Options, holds};
use inoculate_report::{json, printable};

use crate::arguments::{Review, ReviewCommand, Selected, VerifyFormat};
use crate::status::{Outcome, Status, Stop, remark};

pub fn run(out: &mut dyn Write, machine: &Machine, arguments: Review) -> Outcome {
    let guard = Guard::open_on(".", machine.clone())?;
    let options =
        Options { home: machine.home.as_deref(), reveal: arguments.reveal, ..Options::default() };
    let ids = |selected: Selected| -> Result<Vec<i64>, Stop> {
        let parked =
            guard.holds(true)?.into_iter().filter(|hold| selected.parked && hold.note.is_some());
        let ids: Vec<i64> = selected.ids.into_iter().chain(parked.map(|hold| hold.id)).collect();
        if ids.is_empty() {
            remark("note", "no note is parked");
        }
        Ok(ids)
    };
    let mut status = Status::Fine;
    match arguments.command {
        Some(ReviewCommand::Approve { selected, reason, .. }) => {
            for id in ids(selected)? {
                match guard.approve(id, reason.as_deref()) {
                    Ok(_) if guard.hold(id)?.text_name().is_some() => writeln!(
                        out,
                        "approved {id}: the program that keeps this text may now store it"
                    )?,
                    Ok(approved) if approved.written.is_empty() && guard.hold(id)?.is_write => {
                        writeln!(
                            out,
                            "approved {id}: the machine that it is from will carry it out"
                        )?
                    }
                    Ok(approved) if approved.written.is_empty() => writeln!(
                        out,
                        "approved {id}: the same call may now go through once, so ask the agent to try again"
                    )?,
                    Ok(approved) => {
                        let files: Vec<String> = approved
                            .written
                            .iter()
                            .map(|path| printable(&path.to_string_lossy()))
                            .collect();
                        writeln!(
                            out,
                            "approved {id}: wrote {}{}",
                            files.join(", "),
                            if approved.pinned > 0 { ", and pinned it" } else { "" }
                        )?;
                    }
                    Err(error) => status = Stop::from(error).report(),
                }
            }
        }
        Some(ReviewCommand::Reject(selected)) => {
            for id in ids(selected)? {
                match guard.reject(id) {
                    Ok(()) => {
                        writeln!(out, "rejected {id}; `inoculate review --all` still shows it")?
                    }
                    Err(error) => status = Stop::from(error).report(),
                }
            }
        }
        Some(ReviewCommand::Show { id }) => {
            list(out, &guard, &[guard.hold(id)?], arguments.format, options)?
        }
        None => list(out, &guard, &guard.holds(!arguments.all)?, arguments.format, options)?,
    }
    guard.report_soon();
    Ok(status)
}

fn list(
    out: &mut dyn Write,
    guard: &Guard,
    found: &[Hold],
    format: VerifyFormat,
    options: Options,
) -> Result<(), Stop> {
    if matches!(format, VerifyFormat::Json) {
        return Ok(json::write(out, &found.iter().map(json::hold).collect::<Vec<_>>(), true)?);
    }
    for hold in found {
        holds::hold(out, hold, &guard.held_changes(hold)?, options)?;
    }
    let advice = if found.is_empty() {
        "Nothing is waiting."
    } else {
        "Decide with `inoculate review approve ID` or `reject ID`; --parked takes all notes at once."
    };
    Ok(writeln!(out, "{advice}")?)
}
