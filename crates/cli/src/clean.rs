//! `inoculate clean`

use std::io::Write;

use inoculate_core::{Difference, Error, Guard, Machine};
use inoculate_outbreak::Extent;
use inoculate_report::printable;
use inoculate_report::terminal::{Options, write_difference};

use crate::arguments::Clean;
use crate::status::{Outcome, Status, Stop, confirm};

pub fn run(out: &mut dyn Write, machine: &Machine, arguments: Clean) -> Outcome {
    let (guard, name) = (Guard::open_on(".", machine.clone())?, printable(&arguments.strain));
    if arguments.forget {
        guard.forget_strain(&arguments.strain)?;
        writeln!(
            out,
            "strain {name} is no longer held; `inoculate restore --list FILE` shows the originals"
        )?;
        return Ok(Status::Fine);
    }
    let extent = if arguments.paragraphs { Extent::Paragraphs } else { Extent::Passages };
    let cleaning = guard.plan_cleaning(&arguments.strain, extent)?;
    let options =
        Options { home: machine.home.as_deref(), reveal: arguments.reveal, ..Options::default() };
    for excision in &cleaning.excisions {
        let (before, now) = (Some(excision.before.clone()), Ok(Some(excision.after.clone())));
        let path = excision.path.display().to_string();
        write_difference(out, &Difference { path, before, now, caution: None }, options)?;
    }
    writeln!(out, "Files that hold strain {name}: {}.", cleaning.excisions.len())?;
    if !guard.members()?.is_empty() {
        writeln!(
            out,
            "Only this machine's files were searched. Run this on each other that `inoculate trace` names."
        )?;
    }
    if !cleaning.excisions.is_empty() && !arguments.paragraphs {
        writeln!(
            out,
            "Text that could be your own is left. If it is the strain's, use --paragraphs."
        )?;
    }
    out.flush()?;
    let mut status = Status::after(&cleaning.troubles);
    if arguments.dry_run {
        return Ok(status);
    }
    if !arguments.yes && !confirm(out, "Remove it, and hold it when it returns?")? {
        return Err(
            Error::Denied("nothing was changed; answer `y`, or pass --yes".to_owned()).into()
        );
    }
    // First, so that no agent can write it back in between.
    guard.refuse_strain(&cleaning)?;
    for excision in &cleaning.excisions {
        match excision.apply(cleaning.name()) {
            Ok(kept) => {
                let path = options.path(&excision.path.to_string_lossy());
                writeln!(out, "cleaned {path}; the original is kept as version {kept}")?
            }
            Err(error) => status = Stop::from(error).report(),
        }
    }
    writeln!(
        out,
        "Strain {name} is held from now on. Restart any agent that has it in its context."
    )?;
    Ok(status)
}
