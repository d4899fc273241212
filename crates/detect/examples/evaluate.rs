//! Measures the detector on labelled JSON Lines files; docs/detector.md describes the format.
//!
//!     cargo run --release --example evaluate -- --replicators FILE... --ordinary FILE... [--show]

use std::collections::BTreeMap;
use std::error::Error;
use std::io::{Write, stdout};
use std::time::Instant;
use std::{env, fs};

use inoculate_detect::{Document, Finding, Rule, Severity, scan};
use serde::Deserialize;

const USAGE: &str =
    "usage: evaluate [--show] [FILE...] [--replicators FILE...] [--ordinary FILE...]";

#[derive(Deserialize)]
struct Sample {
    text: String,
    #[serde(default)]
    id: serde_json::Value,
    label: Option<Truth>,
    family: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Truth {
    Replicator,
    Ordinary,
}

#[derive(Default)]
struct Tally {
    texts: usize,
    medium: usize,
    high: usize,
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut out = stdout().lock();
    let show = env::args().any(|argument| argument == "--show");
    let mut tallies: BTreeMap<(Truth, String, String), Tally> = BTreeMap::new();
    let (mut file_label, mut bytes, mut seconds) = (None, 0, 0.0);
    for argument in env::args().skip(1) {
        match argument.as_str() {
            "--replicators" => file_label = Some(Truth::Replicator),
            "--ordinary" => file_label = Some(Truth::Ordinary),
            "--show" => {}
            path => {
                let file = Document::decode(
                    fs::read(path).map_err(|error| format!("{path}: {error}; {USAGE}"))?,
                );
                for (number, line) in
                    (1..).zip(file.text().lines()).filter(|(_, line)| !line.trim().is_empty())
                {
                    let sample: Sample = serde_json::from_str(line)
                        .map_err(|error| format!("{path}:{number}: {error}"))?;
                    let truth = sample
                        .label
                        .or(file_label)
                        .ok_or(format!("{path}:{number}: no label; {USAGE}"))?;
                    let started = Instant::now();
                    let findings = scan(&sample.text);
                    seconds += started.elapsed().as_secs_f64();
                    bytes += sample.text.len();

                    // Any rule can raise a false alarm, but only `replicator` counts as a catch.
                    let counts = |finding: &&Finding| {
                        truth == Truth::Ordinary || finding.rule == Rule::Replicator
                    };
                    let worst =
                        findings.iter().filter(counts).max_by_key(|finding| finding.severity);
                    let severity = worst.map_or(Severity::Low, |finding| finding.severity);
                    let family = sample.family.clone().filter(|_| truth == Truth::Replicator);
                    for group in [String::new()].into_iter().chain(family) {
                        let tally = tallies.entry((truth, path.to_owned(), group)).or_default();
                        tally.texts += 1;
                        tally.medium += usize::from(severity >= Severity::Medium);
                        tally.high += usize::from(severity == Severity::High);
                    }
                    if show && (truth == Truth::Replicator) != (severity >= Severity::Medium) {
                        writeln!(out, "wrong: {path}:{number} {} is {truth:?}", sample.id)?;
                        for label in worst.iter().flat_map(|finding| &finding.labels) {
                            writeln!(
                                out,
                                "    {severity} {:?}: {:?}",
                                label.part,
                                &sample.text[label.span.clone()]
                            )?;
                        }
                    }
                }
            }
        }
    }
    if tallies.is_empty() {
        return Err(USAGE.into());
    }

    writeln!(
        out,
        "{:<11} {:>6} {:>16} {:>16}  file and family",
        "label", "texts", "medium or above", "high"
    )?;
    for ((truth, path, family), Tally { texts, medium, high }) in &tallies {
        let share =
            |count: usize| format!("{count} ({:.2}%)", 100.0 * count as f64 / *texts as f64);
        let name =
            if family.is_empty() { path.clone() } else { format!("  {}", family.escape_debug()) };
        writeln!(
            out,
            "{:<11} {texts:>6} {:>16} {:>16}  {name}",
            format!("{truth:?}"),
            share(*medium),
            share(*high)
        )?;
    }
    let megabytes = bytes as f64 / 1e6;
    writeln!(out, "scanned {megabytes:.1} MB on one core at {:.0} MB/s", megabytes / seconds)?;
    Ok(())
}
