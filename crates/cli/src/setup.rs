//! `inoculate init` and `uninstall`

use std::io::Write;

use inoculate_core::{Guard, Machine, Protection, Setup};
use inoculate_report::printable;
use inoculate_report::terminal::{Options, pins, write_difference};

use crate::arguments::{DryRun, Init};
use crate::status::{Outcome, Status, Stop};

pub fn init(out: &mut dyn Write, machine: &Machine, arguments: Init) -> Outcome {
    let guard = Guard::open_on(".", machine.clone())?;
    // A harness may be started from somewhere that does not have the variable.
    let state = machine
        .state
        .as_ref()
        .filter(|_| machine.variables.contains_key(std::ffi::OsStr::new("INOCULATE_HOME")));
    let options: Vec<String> = state
        .iter()
        .flat_map(|state| ["--state".to_owned(), state.display().to_string()])
        .collect();
    let setup = guard.plan_install(
        &arguments.harness,
        &std::env::current_exe()?.to_string_lossy(),
        &options,
    )?;
    let mut status = show(out, machine, &setup, &arguments.dry_run)?;
    if arguments.dry_run.dry_run {
        return Ok(status);
    }
    if let Some(pinned) = guard.set_up(&setup, true)? {
        pins::pinned(
            out,
            &pinned,
            Options { home: machine.home.as_deref(), ..Options::default() },
        )?;
        status = status
            .max(Status::after(&pinned.troubles))
            .max(Status::unless_failed(!pinned.refused.is_empty()));
    }
    for harness in &setup.harnesses {
        let state = match guard.protection(harness) {
            Protection::NotInstalled if !setup.troubles.is_empty() => {
                "not guarded; mend the errors above, and run this again".to_owned()
            }
            Protection::NotInstalled => {
                format!(
                    "not guarded, since it has no folder in your home; `inoculate init --harness {harness}` makes one"
                )
            }
            protection => protection.describe(harness).to_owned(),
        };
        writeln!(out, "{}: {}", printable(harness), printable(&state))?;
    }
    let closing = if setup.harnesses.is_empty() {
        "No harness is in use here; name one with --harness."
    } else {
        "Restart any agent that is running."
    };
    writeln!(out, "{closing}")?;
    Ok(status)
}

pub fn uninstall(out: &mut dyn Write, machine: &Machine, arguments: DryRun) -> Outcome {
    let guard = Guard::open_on(".", machine.clone())?;
    let setup = guard.plan_uninstall()?;
    let status = show(out, machine, &setup, &arguments)?;
    if !arguments.dry_run {
        guard.set_up(&setup, false)?;
        let closing = match status {
            Status::Fine => {
                "The hooks are gone for every workspace. The lockfile and the state folder, with any holds, are left."
            }
            _ => "Hooks may be left in the files that have errors.",
        };
        writeln!(out, "{closing}")?;
    }
    Ok(status)
}

fn show(
    out: &mut dyn Write,
    machine: &Machine,
    setup: &Setup,
    arguments: &DryRun,
) -> Result<Status, Stop> {
    let options = Options { home: machine.home.as_deref(), ..Options::default() };
    for change in &setup.changes {
        let verb = match (&change.before, &change.now) {
            (None, _) => "create",
            (_, Ok(None)) => "remove",
            _ => "edit",
        };
        if arguments.dry_run {
            write_difference(out, change, options)?;
        } else {
            writeln!(out, "  {verb:<8} {}", options.path(&change.path))?;
        }
    }
    if arguments.dry_run {
        writeln!(out, "Files that would change: {}. Nothing was written.", setup.changes.len())?;
    }
    out.flush()?;
    Ok(Status::after(&setup.troubles))
}
