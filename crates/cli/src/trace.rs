//! `inoculate trace`

use std::collections::HashSet;
use std::io::Write;
use std::path::PathBuf;

use inoculate_core::{Error, Guard, Machine, Severity, Trouble};
use inoculate_outbreak::{Event, Verdict, trace};
use inoculate_report::terminal::{self, Options};
use inoculate_report::{html, json};
use inoculate_transcripts::Input;

use crate::arguments::{Trace, TraceFormat};
use crate::progress::Progress;
use crate::status::{Outcome, Status, Stop, complain, error_at, remark};

const BAD_LINES_SHOWN: usize = 10;

pub fn run(out: &mut dyn Write, machine: &Machine, arguments: Trace) -> Outcome {
    let guard = Guard::open_on(".", machine.clone())?;
    let paths = paths(machine, &arguments)?;
    let progress = Progress::start();
    let recorded = if paths.is_empty() { guard.outbreak_events()? } else { Vec::new() };
    let mut inputs: Vec<Input> =
        paths.iter().map(|path| Input::new(path.clone(), paths.len() > 1)).collect();
    let found = trace(&guard.alert_rules(), |take| {
        let mut take = |batch: Vec<Event>| {
            progress.advance_by(batch.len());
            take(batch);
        };
        recorded.chunks(1024).for_each(|batch| take(batch.to_vec()));
        inoculate_transcripts::read_all(&mut inputs, &mut take);
    });
    drop(progress);

    let (troubles, skipped) =
        (troubles(&inputs), inputs.iter().map(|input| input.skipped.count).sum());
    let is_useless = found.events == 0 && skipped > 0;
    let (errors, notes): (Vec<&Trouble>, _) = troubles.iter().partition(|trouble| trouble.is_error);
    errors.iter().copied().chain(notes.into_iter().take(BAD_LINES_SHOWN)).for_each(complain);
    if skipped > 0 {
        let (word, advice) = match is_useless {
            true => {
                ("error", "; `trace` reads events and transcripts, and `scan` reads other files")
            }
            false => ("warning", ""),
        };
        remark(word, &format!("bad lines skipped: {skipped}{advice}"));
    }
    if let Err(error) = guard.remember(&found.strains) {
        remark("warning", &format!("`inoculate clean` will not know these strains: {error}"));
    }
    let output = &arguments.output;
    match arguments.format {
        TraceFormat::Text => {
            let options =
                Options { all: output.all, reveal: output.reveal, home: machine.home.as_deref() };
            terminal::outbreaks::write(out, &found, options)?
        }
        TraceFormat::Json => json::write(out, &json::outbreaks(&found, skipped, &troubles), true)?,
        TraceFormat::Html => html::outbreaks(out, &found, output.reveal)?,
    }
    let severity =
        |verdict| if verdict == Verdict::Spreading { Severity::High } else { Severity::Medium };
    let has_failed = found.strains.iter().any(|strain| severity(strain.verdict) >= output.fail_on);
    Ok(if is_useless || !errors.is_empty() {
        Status::Incomplete
    } else {
        Status::unless_failed(has_failed)
    })
}

fn paths(machine: &Machine, arguments: &Trace) -> Result<Vec<PathBuf>, Stop> {
    let given = arguments.paths.iter().map(|path| {
        (
            path.display().to_string(),
            if path.is_dir() { inoculate_transcripts::in_folder(path) } else { vec![path.clone()] },
        )
    });
    let kept = arguments
        .harness
        .iter()
        .map(|harness| (harness.clone(), inoculate_transcripts::find(harness, machine)));
    let (mut paths, mut seen) = (Vec::new(), HashSet::new());
    for (path, found) in given.chain(kept) {
        if found.is_empty() {
            return Err(Error::File {
                path,
                message: "has no transcripts; give the files, or the folder that holds them"
                    .to_owned(),
            }
            .into());
        }
        paths.extend(found.into_iter().filter(|path| seen.insert(path.clone())));
    }
    Ok(paths)
}

fn troubles(inputs: &[Input]) -> Vec<Trouble> {
    let of_input = |input: &Input| {
        let bad = input.skipped.named.iter().map(|(place, why)| Trouble {
            is_error: false,
            ..error_at(input.path.display(), format!("{place}: {why}"))
        });
        input
            .error
            .iter()
            .map(|why| error_at(input.path.display(), why))
            .chain(bad)
            .collect::<Vec<_>>()
    };
    inputs.iter().flat_map(of_input).collect()
}
