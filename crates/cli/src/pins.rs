//! `inoculate pin`, `verify`, `diff` and `restore`

use std::io::Write;
use std::path::Path;

use inoculate_core::{Guard, Machine, PinOptions};
use inoculate_report::json;
use inoculate_report::terminal::{Options, pins, write_difference};

use crate::arguments::{Diff, Pin, Restore, Verify, VerifyFormat};
use crate::status::{Outcome, Status, Stop, remark};

fn options(machine: &Machine, reveal: bool) -> Options<'_> {
    Options { home: machine.home.as_deref(), reveal, ..Options::default() }
}

pub fn pin(out: &mut dyn Write, machine: &Machine, arguments: Pin) -> Outcome {
    let wanted =
        PinOptions { paths: arguments.paths, force: arguments.reason, forget: arguments.forget };
    let pinned = Guard::open_on(".", machine.clone())?.pin(&wanted)?;
    pins::pinned(out, &pinned, options(machine, false))?;
    out.flush()?;
    Ok(Status::after(&pinned.troubles).max(Status::unless_failed(!pinned.refused.is_empty())))
}

pub fn verify(out: &mut dyn Write, machine: &Machine, arguments: Verify) -> Outcome {
    let verification = Guard::open_on(".", arguments.scope.of(machine))?.verify()?;
    match arguments.format {
        VerifyFormat::Text => pins::verification(out, &verification, options(machine, false))?,
        VerifyFormat::Json => json::write(out, &json::verification(&verification), true)?,
    }
    out.flush()?;
    let status = Status::after(&verification.troubles);
    Ok(if verification.passed() { status } else { Status::Failed })
}

pub fn diff(out: &mut dyn Write, machine: &Machine, Diff { target, reveal }: Diff) -> Outcome {
    for difference in Guard::open_on(".", machine.clone())?.diff(&target.paths, target.version)? {
        write_difference(out, &difference, options(machine, reveal))?;
    }
    Ok(Status::Fine)
}

pub fn restore(
    out: &mut dyn Write,
    machine: &Machine,
    Restore { target, list }: Restore,
) -> Outcome {
    let guard = Guard::open_on(".", machine.clone())?;
    if list {
        for path in &target.paths {
            pins::history(out, &guard.history(path)?)?;
        }
        return Ok(Status::Fine);
    }
    let mut differences = guard.diff(&target.paths, target.version)?;
    if differences.is_empty() {
        writeln!(out, "Nothing to restore.")?;
    }
    // Restoring a link's target may be all that the link needs.
    differences.sort_by_key(|difference| Path::new(&difference.path).is_symlink());
    let mut status = Status::Fine;
    for difference in differences {
        if let Some(caution) = difference.caution.filter(|_| target.paths.is_empty()) {
            remark("skipped", &format!("{} {caution}; name it to restore it", difference.path));
            status = status.max(Status::Failed);
            continue;
        }
        match guard.restore(&difference) {
            Ok(restored) => restored
                .iter()
                .try_for_each(|restored| pins::restored(out, restored, options(machine, false)))?,
            Err(error) => status = Stop::from(error).report(),
        }
    }
    Ok(status)
}
