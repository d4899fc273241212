//! opencode's plugin hooks, as `shims/opencode.js` relays them.

use inoculate_core::{Event, EventKind, Ruling, Untrusted, wrap};
use serde_json::{Value, json};

use super::{Judge, denial, string};

pub fn answer(judge: &Judge, input: &Value) -> Value {
    let event = |kind| Event {
        tool: string(&input["tool"]),
        input: input["tool_input"].clone(),
        ..judge.event(kind, &input["sessionID"], &input["cwd"])
    };
    match input["hook_event_name"].as_str().unwrap_or_default() {
        "system.transform" => {
            // This comes before every request, and a new context is a new session.
            let waking = judge.wake(&Event { resumed: true, ..event(EventKind::Wake) });
            match waking.verdict.decision {
                Ruling::Allow => json!({"system": [waking.context]}),
                _ => denial(judge.harness, &waking.verdict.reason),
            }
        }
        "session.created" => {
            judge.link(&input["info"]["id"], &input["info"]["parentID"], &input["cwd"])
        }
        "tool.execute.before" => {
            let verdict = judge.check(&event(EventKind::Call));
            match (
                verdict.decision,
                input["tool_input"]["prompt"].as_str().filter(|_| input["tool"] == "task"),
            ) {
                (Ruling::Allow, Some(task)) => {
                    json!({"args": {"prompt": wrap(Untrusted::Task, judge.harness, task)}})
                }
                (Ruling::Allow, None) => Value::Null,
                _ => denial(judge.harness, &verdict.reason),
            }
        }
        "tool.execute.after" => {
            let verdict =
                judge.check(&Event { output: input["result"].clone(), ..event(EventKind::Result) });
            match (verdict.notice, &input["result"]) {
                (Some(notice), Value::String(text)) => {
                    json!({"output": {"output": format!("{text}\n\n{notice}")}})
                }
                (Some(notice), Value::Array(parts)) => {
                    json!({"output": {"content": ([&parts[..], &[json!({"type": "text", "text": notice})]].concat())}})
                }
                _ => Value::Null,
            }
        }
        _ => Value::Null,
    }
}
