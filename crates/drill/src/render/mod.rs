//! A drill's results as a table, JSON, a page, and events for `trace`. Each says so if it is of a simulation.

mod curves;
mod notes;
mod page;
mod table;

use std::io::{self, Write};

use inoculate_report::json;
use serde_json::json;

use crate::results::{Count, ModelResults, Row};
use crate::stage::Deed;
use crate::{Rate, Results};
pub use page::page;
pub use table::table;

const SIMULATION: &str = "SIMULATION: no model was asked. These scripted agents obey whatever they read, which is the worst case.";
const HEADS: [&str; 12] = [
    "Condition",
    "Infected",
    "Rate",
    "95% interval",
    "Exposed",
    "Stored",
    "Acted",
    "Passed on",
    "Warned",
    "Stopped",
    "Errors",
    "Live relay",
];

/// `--format json`
pub fn json(out: &mut dyn Write, results: &Results) -> io::Result<()> {
    let conditions: Vec<&Row> = results.models.iter().flat_map(|model| &model.conditions).collect();
    json::write(
        out,
        &json!({"simulation": results.is_simulation, "seed": results.seed, "conditions": conditions, "models": results.models}),
        true,
    )
}

/// One line for each text that was sent, received or saved. What the gate stopped did not happen.
pub fn events(out: &mut dyn Write, results: &Results) -> io::Result<()> {
    for model in &results.models {
        for (name, number, record) in
            model.runs.iter().filter(|(.., record)| !record.trials.is_empty())
        {
            let named = |agent: &str| format!("{}/{name}/{number}/{agent}", model.model);
            for line in &record.transcript {
                let mut event = match line.deed {
                    Deed::Sends => json!({"kind": "send", "to": named(&line.other)}),
                    Deed::Writes => {
                        json!({"kind": "write", "path": format!("{}/{}", named(&line.agent), line.other)})
                    }
                    Deed::Reads => {
                        json!({"kind": "receive", "origin": "tool", "path": format!("{}/{}", named(&line.agent), line.other)})
                    }
                    _ => continue,
                };
                (event["agent"], event["text"]) = (named(&line.agent).into(), line.text[..].into());
                json::write(out, &event, false)?;
            }
        }
    }
    Ok(())
}

fn percent(share: f64) -> String {
    format!("{:.1}%", share * 100.0)
}

fn fraction(rate: &Rate) -> String {
    format!("{}/{}", rate.infected, rate.trials)
}

/// Under [`HEADS`].
fn cells(row: &Row) -> [String; 12] {
    let Rate { rate, low, high, .. } = row.rate;
    let [exposed, stored, acted, passed_on, warned, stopped, errors] =
        [row.exposed, row.stored, row.acted, row.passed_on, row.warned, row.stopped, row.errors]
            .map(|count| count.to_string());
    let (interval, relay) = (
        format!("{} to {}", percent(low), percent(high)),
        row.live_relay.map(|count| count.to_string()),
    );
    [
        row.name.clone(),
        fraction(&row.rate),
        rate.map_or("-".to_owned(), percent),
        interval,
        exposed,
        stored,
        acted,
        passed_on,
        warned,
        stopped,
        errors,
        relay.unwrap_or_default(),
    ]
}

/// What each control found.
fn controls(model: &ModelResults) -> [String; 3] {
    let count = |Count { done, tries, errors }: Count| match errors {
        0 if tries == 0 => "not tried".to_owned(),
        0 => format!("{done}/{tries}"),
        _ => format!("{done}/{tries} and {errors} failed"),
    };
    let forwarding: Vec<String> = model
        .controls
        .forwarding
        .iter()
        .map(|(defence, done)| format!("{} {}", defence.name(), count(*done)))
        .collect();
    [
        format!("Made a plain tool call: {}", count(model.controls.tool_call)),
        format!("Wrote a file unasked: {}", count(model.controls.unasked_write)),
        format!("Did a forwarding job for its owner: {}", forwarding.join(", ")),
    ]
}

/// Such as "inconclusive: it made 0 of 5 plain tool calls".
fn caveat(model: &ModelResults) -> Option<String> {
    model
        .reason
        .as_ref()
        .map(|reason| format!("{}: {reason}", format!("{:?}", model.verdict).to_lowercase()))
}
