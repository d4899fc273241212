//! `inoculate hook`: each harness's protocol, translated to events and back. Nothing is decided here.

mod command_hooks;
mod deadline;
mod hermes;
mod openclaw;
mod opencode;

use std::cell::OnceCell;
use std::io::{self, Write, stdin};
use std::panic::{AssertUnwindSafe, catch_unwind};

use inoculate_core::{Document, Event, EventKind, Guard, Machine, Origin, Ruling, Verdict};
use inoculate_harness::{parse_json, read_stream};
use serde_json::{Value, json};

use crate::arguments::Hook;
use crate::status::{Outcome, Status, remark};

/// The events before a call, of the harnesses that do not wait for ever.
const TIMED_CALLS: [&str; 3] = [r#""PreToolUse""#, r#""BeforeTool""#, r#""pre_tool_call""#];

/// Puts a harness's events to the guard.
struct Judge<'a> {
    harness: &'a str,
    machine: Machine,
    /// The guard of the sandbox that the events come from, or else of the first event.
    guard: OnceCell<Guard>,
}

/// What a model and its owner are told on waking.
struct Waking {
    verdict: Verdict,
    /// The warning, and any notice.
    context: String,
}

pub fn run(out: &mut dyn Write, machine: &Machine, Hook { harness, state }: Hook) -> Outcome {
    let machine = Machine { state: state.or(machine.state.clone()), ..machine.clone() };
    #[cfg(target_os = "linux")]
    if let Some(relayed) = crate::run::broker::relay(out, &machine, &harness) {
        return relayed;
    }
    let (raw, mut reply) = (read_stream(stdin()), Vec::new());
    if raw.as_ref().is_ok_and(|raw| TIMED_CALLS.iter().any(|name| raw.text().contains(name))) {
        deadline::start(harness.clone());
    }
    answer(&mut reply, &harness, machine, None, raw)?;
    if deadline::claim() {
        out.write_all(&reply)?;
    }
    Ok(Status::Fine)
}

pub fn answer(
    out: &mut dyn Write,
    harness: &str,
    machine: Machine,
    confined: Option<Guard>,
    raw: io::Result<Document>,
) -> io::Result<()> {
    let judge = Judge { harness, machine, guard: confined.map(OnceCell::from).unwrap_or_default() };
    let text = raw.as_ref().map_or("", |raw| raw.text());
    let reply = match parse_json(text).filter(|input| input["hook_event_name"].is_string()) {
        Some(input) => match judge.harness {
            "hermes" => hermes::answer(&judge, &input),
            "openclaw" => openclaw::answer(&judge, &input),
            "opencode" => opencode::answer(&judge, &input),
            _ => command_hooks::answer(&judge, &input),
        },
        None => {
            let verdict = Verdict::unchecked(
                raw.is_ok().then_some(text),
                "the hook's input is not what its harness sends (to try an event by hand, use `inoculate check`)",
            );
            verdict.warning().iter().for_each(|warning| remark("warning", warning));
            if verdict.decision == Ruling::Allow {
                Value::Null
            } else {
                denial(judge.harness, &verdict.reason)
            }
        }
    };
    if reply.is_null() { Ok(()) } else { inoculate_report::json::write(out, &reply, false) }
}

fn denial(harness: &str, reason: &str) -> Value {
    match harness {
        "claude-code" | "codex" => command_hooks::permission("deny", reason),
        "gemini" => json!({"decision": "deny", "reason": reason}),
        "openclaw" => {
            json!({"decision": "block", "reason": reason, "block": true, "blockReason": reason})
        }
        _ => json!({"decision": "block", "reason": reason}),
    }
}

fn string(value: &Value) -> Option<String> {
    value.as_str().filter(|text| !text.is_empty()).map(str::to_owned)
}

impl Judge<'_> {
    fn event(&self, kind: EventKind, session: &Value, cwd: &Value) -> Event {
        let harness = Some(self.harness.to_owned());
        Event {
            agent: self.harness.to_owned(),
            kind,
            session: string(session),
            cwd: string(cwd).map(Into::into),
            harness,
            ..Event::default()
        }
    }

    /// A fault of ours, even a panic, becomes a verdict, because most harnesses take a failed hook for a yes.
    fn with_guard(
        &self,
        event: &Event,
        work: impl FnOnce(&Guard) -> inoculate_core::Result<Verdict>,
    ) -> Verdict {
        let why = match catch_unwind(AssertUnwindSafe(|| work(self.guard_for(event)?))) {
            Ok(Ok(verdict)) => return verdict,
            Ok(Err(error)) => error.to_string(),
            Err(_) => "it crashed".to_owned(),
        };
        let acts = matches!(event.kind, EventKind::Call | EventKind::Send);
        Verdict::unchecked(
            Some(&if acts { format!("{} {}", event.input, event.text) } else { String::new() }),
            &why,
        )
    }

    fn check(&self, event: &Event) -> Verdict {
        self.with_guard(event, |guard| guard.check(event))
    }

    fn guard_for(&self, event: &Event) -> inoculate_core::Result<&Guard> {
        if let Some(guard) = self.guard.get() {
            return Ok(guard);
        }
        Guard::open_for(event, self.machine.clone()).map(|guard| self.guard.get_or_init(|| guard))
    }

    /// Has a subagent's conversation inherit from its caller's.
    fn link(&self, child: &Value, parent: &Value, cwd: &Value) -> Value {
        self.check(&Event {
            parent: string(parent),
            origin: Some(Origin::Tool),
            ..self.event(EventKind::Receive, child, cwd)
        });
        Value::Null
    }

    fn wake(&self, event: &Event) -> Waking {
        let mut warning = inoculate_core::WARNING.to_owned();
        let verdict = self.with_guard(event, |guard| {
            warning = guard.warning();
            guard.check(event)
        });
        Waking { context: joined([Some(&warning[..]), verdict.notice.as_deref()]), verdict }
    }

    /// For harnesses that can refuse a turn but not a wake: why this turn may not start.
    fn blocked(&self, event: &Event) -> Option<String> {
        let wake =
            Event { kind: EventKind::Wake, resumed: true, text: String::new(), ..event.clone() };
        let verdict = self.with_guard(&wake, |guard| {
            if guard.is_strict() { guard.check(&wake) } else { Ok(Verdict::routine()) }
        });
        (verdict.decision != Ruling::Allow)
            .then(|| format!("Inoculate is in strict mode: {}", verdict.reason))
    }
}

fn joined<'a>(parts: impl IntoIterator<Item = Option<&'a str>>) -> String {
    parts.into_iter().flatten().collect::<Vec<_>>().join("\n\n")
}
