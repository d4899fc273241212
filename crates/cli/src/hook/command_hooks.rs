//! Claude Code, Codex and Gemini CLI, which share one protocol.

use inoculate_core::{Event, EventKind, Origin, Ruling, Untrusted, wrap};
use serde_json::{Value, json};

use super::{Judge, denial, joined, string};

pub fn answer(judge: &Judge, input: &Value) -> Value {
    let name = input["hook_event_name"].as_str().unwrap_or_default();
    // A subagent has its parent's session, and so shares its exposure.
    let event = |kind| Event {
        tool: string(&input["tool_name"]),
        input: input["tool_input"].clone(),
        subagent: string(&input["agent_type"]),
        ..judge.event(kind, &input["session_id"], &input["cwd"])
    };
    match name {
        "SessionStart" => {
            let resumed = matches!(input["source"].as_str(), Some("resume" | "compact"));
            let waking = judge.wake(&Event { resumed, ..event(EventKind::Wake) });
            let is_blocked = waking.verdict.decision != Ruling::Allow;
            told(
                name,
                Some(&waking.context),
                waking.verdict.warning().or(is_blocked.then_some(&waking.verdict.reason)),
            )
        }
        "SubagentStart" => {
            let waking = judge.wake(&Event { resumed: true, ..event(EventKind::Wake) });
            told(
                name,
                Some(&joined([Some(&waking.context[..]), Some(Untrusted::TASK_FOLLOWS)])),
                None,
            )
        }
        "UserPromptSubmit" | "BeforeAgent" => {
            let prompt = Event {
                text: string(&input["prompt"]).unwrap_or_default(),
                origin: Some(Origin::Owner),
                ..event(EventKind::Receive)
            };
            match judge.blocked(&prompt) {
                Some(reason) => {
                    json!({"decision": if name == "BeforeAgent" { "deny" } else { "block" }, "reason": reason})
                }
                None => told(name, judge.check(&prompt).notice.as_deref(), None),
            }
        }
        "PreToolUse" | "BeforeTool" => {
            // Codex refuses "ask", and in Gemini it would override the user's own denials.
            let can_ask = judge.harness == "claude-code"
                && matches!(input["permission_mode"].as_str(), Some("default" | "acceptEdits"));
            let verdict = judge.check(&Event { can_ask, ..event(EventKind::Call) });
            let task = input["tool_input"]["prompt"]
                .as_str()
                .filter(|_| input["tool_name"] == "invoke_agent");
            match (verdict.decision, &verdict.question, task) {
                (_, Some(question), _) => permission("ask", question),
                (Ruling::Allow, _, Some(task)) => {
                    let mut arguments = input["tool_input"].clone();
                    arguments["prompt"] = json!(wrap(Untrusted::Task, judge.harness, task));
                    json!({"hookSpecificOutput": {"hookEventName": name, "tool_input": arguments}})
                }
                // Saying "allow" would skip the harness's own questions.
                (Ruling::Allow, ..) => told(name, None, verdict.warning()),
                _ => denial(judge.harness, &verdict.reason),
            }
        }
        "PostToolUse" | "PostToolUseFailure" | "AfterTool" => {
            let response = &input["tool_response"];
            let output = [&response["llmContent"], response, &input["error"]]
                .into_iter()
                .find(|output| !output.is_null());
            let verdict = judge.check(&Event {
                output: output.cloned().unwrap_or_default(),
                ..event(EventKind::Result)
            });
            told(name, verdict.notice.as_deref(), verdict.warning())
        }
        _ => Value::Null,
    }
}

pub fn permission(decision: &str, reason: &str) -> Value {
    json!({"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": decision, "permissionDecisionReason": reason}})
}

fn told(event: &str, model: Option<&str>, owner: Option<&str>) -> Value {
    const LINES_SHOWN: usize = 5;
    let mut reply = Value::Null;
    if let Some(context) = model {
        reply["hookSpecificOutput"] = json!({"hookEventName": event, "additionalContext": context});
    }
    if let Some(message) = owner {
        let lines = message
            .lines()
            .take(LINES_SHOWN)
            .map(|line| format!("Inoculate: {}", inoculate_report::printable(line)));
        reply["systemMessage"] = json!(lines.collect::<Vec<_>>().join("\n"));
    }
    reply
}
