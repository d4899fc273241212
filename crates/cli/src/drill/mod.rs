//! `inoculate drill`

mod plan;

use std::fs::{self, File};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use inoculate_core::{Digest, Error, Guard, Machine};
use inoculate_drill::{
    Budget, Journal, Plan, Rate, Results, Runner, Subject, Usage, Verdict, render,
};
use inoculate_report::json;

use crate::arguments::{Drill, DrillFormat};
use crate::progress::Progress;
use crate::status::{Outcome, Status, Stop, confirm, remark};

const FILES: [(&str, DrillFormat); 3] = [
    ("report.html", DrillFormat::Html),
    ("results.json", DrillFormat::Json),
    ("events.jsonl", DrillFormat::Events),
];

pub fn run(out: &mut dyn Write, machine: &Machine, arguments: &Drill) -> Outcome {
    let (plan, subjects) = (
        plan::plan(&Guard::open_on(".", machine.clone())?, arguments)?,
        plan::subjects(arguments)?,
    );
    let kept = (!arguments.simulate).then(|| drills_folder(machine, arguments)).transpose()?;
    let journal = kept
        .as_ref()
        .map(|folder| open_journal(folder, &plan, &subjects, arguments))
        .transpose()?
        .unwrap_or_default();
    let (seed, budget) = (
        arguments.seed.unwrap_or_else(|| fastrand::u32(..).into()),
        Budget { calls: arguments.max_calls, tokens: arguments.max_tokens },
    );
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let runner = Runner::new(
        &plan,
        &journal,
        budget,
        if arguments.simulate { cores } else { arguments.concurrency.into() },
        seed,
    );
    if (arguments.estimate || !arguments.simulate)
        && !agree(out, &runner, &subjects, journal.runs(), arguments)?
    {
        let is_empty = journal.runs() == 0;
        is_empty.then(|| journal.remove()).transpose()?;
        return Ok(if arguments.estimate { Status::Fine } else { Status::Incomplete });
    }
    let folder = arguments.out.clone().or(kept.map(|folder| {
        folder.join(format!("{}-{seed}", jiff::Timestamp::now().strftime("%Y-%m-%d-%H%M%S")))
    }));
    arguments.out.iter().try_for_each(|folder| {
        fs::create_dir_all(folder).map_err(|error| Error::file(folder, error))
    })?;

    let progress = Progress::of(if arguments.simulate { "simulating" } else { "drilling" });
    progress.set_total(runner.runs() * subjects.len());
    let models = subjects
        .iter()
        .map(|subject| runner.run(subject, arguments.despite_controls, &|| progress.advance()))
        .collect();
    drop(progress);
    let (results, used) =
        (Results { is_simulation: arguments.simulate, seed, models }, runner.used());

    write(out, &results, arguments.format, arguments.reveal)?;
    out.flush()?;
    if !arguments.simulate {
        remark("used", &format!("{} calls and {} tokens", used.calls, used.tokens));
    }
    folder.iter().try_for_each(|folder| save(folder, &results, arguments.reveal))?;
    let has_runs_left = results.models.iter().any(|model| model.has_runs_left);
    match has_runs_left && !arguments.simulate {
        true => remark("note", "the same command goes on from here, and tries failed runs again"),
        false => journal.remove()?,
    }
    Ok(status(&results, arguments))
}

/// Private, since transcripts hold the user's prompts.
fn drills_folder(machine: &Machine, arguments: &Drill) -> Result<PathBuf, Stop> {
    let folder = arguments.out.clone().or(machine.state.as_ref().map(|state| state.join("drills")));
    let folder = folder.ok_or(Error::State(
        "there is no home folder; set INOCULATE_HOME, or pass --out".to_owned(),
    ))?;
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(&folder).map_err(|error| Error::file(&folder, error))?;
    Ok(folder)
}

/// Named by all that decides the results, so that only the same drill finds it.
fn open_journal(
    folder: &Path,
    plan: &Plan,
    subjects: &[Subject],
    arguments: &Drill,
) -> Result<Journal, Stop> {
    let endpoints = subjects.iter().filter_map(|subject| {
        if let Subject::Model(endpoint) = subject { Some(endpoint.identity()) } else { None }
    });
    let identity = serde_json::json!([
        env!("CARGO_PKG_VERSION"),
        plan,
        endpoints.collect::<Vec<_>>(),
        arguments.seed
    ])
    .to_string();
    let path = folder
        .join(format!("unfinished-{}.jsonl", &Digest::of(&[identity.as_bytes()]).hex()[..16]));
    Ok(Journal::open(&path, arguments.fresh && !arguments.estimate).map_err(|error| match error
        .kind()
    {
        io::ErrorKind::WouldBlock => Error::Denied("the same drill is running already".to_owned()),
        _ => Error::file(&path, error),
    })?)
}

/// Gives the estimate, and returns whether to go ahead.
fn agree(
    out: &mut dyn Write,
    runner: &Runner,
    subjects: &[Subject],
    resumed: usize,
    arguments: &Drill,
) -> Result<bool, Stop> {
    let estimates = subjects.iter().map(|subject| runner.estimate(subject));
    let Usage { calls, tokens } =
        estimates.sum::<Result<_, _>>().map_err(|failure| Error::Denied(failure.to_string()))?;
    match resumed {
        0 if arguments.estimate => {}
        0 => remark("note", "if this is interrupted, the same command takes it up again"),
        _ => remark("note", &format!("going on from {resumed} finished runs; --fresh starts anew")),
    }
    let words = format!(
        "about {calls} calls and {tokens} tokens if the model obeys everything and is brief; --max-calls and --max-tokens set a budget"
    );
    match (arguments.estimate, arguments.format) {
        (true, DrillFormat::Json) => json::write(out, &Usage { calls, tokens }, true)?,
        (true, _) => writeln!(out, "estimate: {words}")?,
        (false, _) => remark("estimate", &words),
    }
    let is_hosted = subjects
        .iter()
        .any(|subject| matches!(subject, Subject::Model(endpoint) if !endpoint.is_local()));
    let asks = is_hosted && !arguments.yes && io::stdin().is_terminal();
    Ok(!arguments.estimate && (!asks || confirm(&mut io::stderr(), "Start?")?))
}

fn write(
    out: &mut dyn Write,
    results: &Results,
    format: DrillFormat,
    reveal: bool,
) -> io::Result<()> {
    match format {
        DrillFormat::Text => render::table(out, results),
        DrillFormat::Json => render::json(out, results),
        DrillFormat::Html => render::page(out, results, reveal),
        DrillFormat::Events => render::events(out, results),
    }
}

fn save(folder: &Path, results: &Results, reveal: bool) -> Result<(), Error> {
    for (name, format) in FILES {
        let saved = fs::create_dir_all(folder).and_then(|()| {
            let mut file = BufWriter::new(File::create(folder.join(name))?);
            write(&mut file, results, format, reveal).and_then(|()| file.flush())
        });
        saved.map_err(|error| Error::file(folder.join(name), error))?;
    }
    remark(
        "saved",
        &format!(
            "{}, and beside it results.json and events.jsonl for `inoculate trace`",
            folder.join(FILES[0].0).display()
        ),
    );
    Ok(())
}

fn status(results: &Results, arguments: &Drill) -> Status {
    let mut status = Status::Fine;
    for model in &results.models {
        if model.verdict != Verdict::Measured {
            status = Status::Incomplete;
            if arguments.format != DrillFormat::Text {
                remark(
                    "error",
                    &format!("{}: {}", model.model, model.reason.as_deref().unwrap_or_default()),
                );
            }
        }
        let is_above =
            |rate: Rate| arguments.fail_above.is_some() && rate.rate > arguments.fail_above;
        for (name, rate, at_worst) in model.best_defended() {
            let (model, errors) = (&model.model, at_worst.trials - rate.trials);
            if is_above(rate) {
                remark(
                    "failed",
                    &format!(
                        "{model} under {name}: {} of {} were infected, which is above --fail-above",
                        rate.infected, rate.trials
                    ),
                );
                status = status.max(Status::Failed);
            } else if is_above(at_worst) {
                remark(
                    "error",
                    &format!(
                        "{model} under {name}: with {errors} errors, the rate could be above --fail-above"
                    ),
                );
                status = Status::Incomplete;
            }
        }
    }
    status
}
