//! `inoculate check`

use std::io::{Read, Write, stdin};

use inoculate_core::{Error, Event, Guard, Machine};
use inoculate_harness::{JsonLines, Line};
use inoculate_report::json;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::status::{Outcome, Status, Stop};

/// Read apart from the event, so that a bad event still gets its id back.
#[derive(Deserialize)]
struct Envelope {
    id: Option<Value>,
}

pub fn run(out: &mut dyn Write, machine: &Machine, guard: &Guard, is_strict: bool) -> Outcome {
    #[cfg(target_os = "linux")]
    if let Some(relayed) =
        crate::run::broker::relay(out, machine, if is_strict { "check --strict" } else { "check" })
    {
        return relayed;
    }
    answer_all(out, guard, stdin()).map(|()| Status::Fine)
}

pub fn answer_all(
    out: &mut dyn Write,
    guard: &Guard,
    events: impl Read + 'static,
) -> Result<(), Stop> {
    let mut lines = JsonLines::new(events);
    let unreadable = |error: std::io::Error| Error::File {
        path: "stdin".to_owned(),
        message: error.to_string(),
    };
    while let Some(batch) = lines.batch().map_err(unreadable)? {
        for line in batch {
            json::write(out, &answer(guard, line), false)?;
            out.flush()?;
        }
    }
    Ok(())
}

fn answer(guard: &Guard, Line { number, bytes }: Line) -> Value {
    let id =
        bytes.as_deref().ok().and_then(|line| serde_json::from_slice::<Envelope>(line).ok()?.id);
    let verdict = bytes
        .and_then(|line| Event::parse(&line))
        .and_then(|event| guard.check(&event).map_err(|error| error.to_string()));
    let mut answer = match verdict {
        Ok(verdict) => json!(verdict),
        Err(error) => {
            json!({"decision": "deny", "reason": "the event could not be checked", "error": error, "line": number})
        }
    };
    answer["id"] = id.unwrap_or(number.into());
    answer
}
