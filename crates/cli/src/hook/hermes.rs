//! Hermes's shell hooks, which can block a call and add to a turn, and nothing else.

use inoculate_core::{Event, EventKind, Origin, Ruling, Untrusted};
use serde_json::{Value, json};

use super::{Judge, denial, joined, string};

pub fn answer(judge: &Judge, input: &Value) -> Value {
    let extra = &input["extra"];
    // The calls that a script makes name no session, but the task of the call that ran it.
    let task = json!(string(&extra["task_id"]).map(|task| format!("task:{task}")));
    let session = if string(&input["session_id"]).is_some() { &input["session_id"] } else { &task };
    let event = |kind| Event {
        tool: string(&input["tool_name"]),
        input: input["tool_input"].clone(),
        ..judge.event(kind, session, &input["cwd"])
    };
    match input["hook_event_name"].as_str().unwrap_or_default() {
        "pre_llm_call" => {
            // A new context is a new session, so there is never anything to forget.
            let waking = judge.wake(&Event { resumed: true, ..event(EventKind::Wake) });
            let (is_subagent, from) =
                (extra["platform"] == "subagent", string(&extra["sender_id"]));
            let origin = if is_subagent {
                Origin::Tool
            } else if from.is_some() {
                Origin::Peer
            } else {
                Origin::Owner
            };
            let text = inoculate_harness::all_text(&extra["user_message"]);
            let heard = judge.check(&Event {
                text,
                from,
                origin: Some(origin),
                ..event(EventKind::Receive)
            });
            // A delegate's reply comes as a turn of its own.
            let has_delegated =
                extra["conversation_history"].to_string().contains("\"delegate_task\"");
            json!({"context": joined([Some(&waking.context[..]), is_subagent.then_some(Untrusted::TASK_FOLLOWS), has_delegated.then_some(Untrusted::REPLY_FOLLOWS), heard.notice.as_deref()])})
        }
        "subagent_start" => {
            judge.link(&extra["child_session_id"], &input["session_id"], &input["cwd"])
        }
        "pre_tool_call" => {
            let call = event(EventKind::Call);
            let verdict = judge.check(&call);
            if input["tool_name"] == "execute_code" && !task.is_null() && *session != task {
                judge.link(&task, session, &input["cwd"]);
            }
            // A turn cannot be refused, so its calls are.
            let refusal = (verdict.decision != Ruling::Allow)
                .then_some(verdict.reason)
                .or_else(|| judge.blocked(&call));
            refusal.map_or(Value::Null, |reason| denial(judge.harness, &reason))
        }
        "post_tool_call" if extra["status"] != "blocked" => {
            judge.check(&Event { output: extra["result"].clone(), ..event(EventKind::Result) });
            Value::Null
        }
        _ => Value::Null,
    }
}
