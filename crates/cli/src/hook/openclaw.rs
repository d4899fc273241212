//! OpenClaw's plugin hooks, as `shims/openclaw.js` relays them.

use inoculate_core::{Event, EventKind, Origin, Ruling, Untrusted};
use serde_json::{Value, json};

use super::{Judge, denial, joined, string};

pub fn answer(judge: &Judge, input: &Value) -> Value {
    let (given, context) = (&input["event"], &input["ctx"]);
    let event = |kind| Event {
        agent: string(&context["agentId"]).unwrap_or(judge.harness.to_owned()),
        tool: string(&given["toolName"]),
        input: [&given["params"], &given["args"]]
            .into_iter()
            .find(|input| !input.is_null())
            .cloned()
            .unwrap_or_default(),
        ..judge.event(kind, &context["sessionKey"], &context["workspaceDir"])
    };
    let note_stranger = |sender: &Value| {
        if let Some(from) = string(&sender["senderId"]).filter(|_| sender["senderIsOwner"] == false)
        {
            judge.check(&Event {
                from: Some(from),
                origin: Some(Origin::Peer),
                ..event(EventKind::Receive)
            });
        }
    };
    match input["hook_event_name"].as_str().unwrap_or_default() {
        "before_prompt_build" => {
            let is_subagent =
                context["sessionKey"].as_str().is_some_and(|key| key.contains(":subagent:"));
            let provenance = &context["inputProvenance"];
            let sender = string(&provenance["sourceSessionKey"]);
            // A session's key outlives its context, which is new when it has no messages.
            let resumed = is_subagent
                || given["messages"].as_array().is_none_or(|messages| !messages.is_empty());
            let waking = judge.wake(&Event {
                resumed,
                parent: sender.clone().filter(|_| is_subagent),
                ..event(EventKind::Wake)
            });
            let is_reply = provenance["sourceRole"] == "subagent"
                || sender.as_ref().is_some_and(|key| key.contains(":subagent:"));
            let (origin, label) = match () {
                () if is_subagent => (Origin::Tool, Some(Untrusted::TASK_FOLLOWS)),
                () if is_reply => (Origin::Tool, Some(Untrusted::Reply.label())),
                () if provenance["kind"] == "inter_session" => {
                    (Origin::Peer, Some(Untrusted::Message.label()))
                }
                // Whether a person is the owner is told later, to `before_agent_run`.
                () => (Origin::Tool, None),
            };
            let text = string(&given["prompt"]).unwrap_or_default();
            let from = sender.or(string(&context["senderId"])).or(Some("chat".to_owned()));
            let heard = judge.check(&Event {
                text,
                from,
                origin: Some(origin),
                ..event(EventKind::Receive)
            });
            let mut reply = json!({"appendSystemContext": waking.context});
            if label.is_some() || heard.notice.is_some() {
                reply["prependContext"] = json!(joined([label, heard.notice.as_deref()]));
            }
            reply
        }
        "before_agent_run" => {
            note_stranger(given);
            judge.blocked(&event(EventKind::Wake)).map_or(
                json!({"outcome": "pass"}),
                |reason| json!({"outcome": "block", "reason": reason, "message": reason}),
            )
        }
        "subagent_spawned" => {
            judge.link(&given["childSessionKey"], &context["requesterSessionKey"], &Value::Null)
        }
        "before_tool_call" => {
            note_stranger(&context["requester"]);
            // A wrapped call comes by twice, and would be asked about twice.
            let can_ask =
                context["requester"]["senderIsOwner"] == true && given["toolName"] != "tool_call";
            let verdict = judge.check(&Event { can_ask, ..event(EventKind::Call) });
            match (verdict.decision, verdict.question) {
                (Ruling::Allow, _) => Value::Null,
                (_, Some(question)) => {
                    let description: String = question.chars().take(500).collect();
                    json!({"requireApproval": {"title": "Inoculate", "description": description, "severity": "warning", "allowedDecisions": ["allow-once", "deny"]}})
                }
                _ => denial(judge.harness, &verdict.reason),
            }
        }
        "tool_result" => {
            let mut result = given["result"].clone();
            let failed = given["isError"] == true || given["error"].is_string();
            let verdict = judge.check(&Event {
                output: result["content"].clone(),
                failed,
                ..event(EventKind::Result)
            });
            let Some((notice, content)) =
                verdict.notice.zip(result.get_mut("content").and_then(Value::as_array_mut))
            else {
                return Value::Null;
            };
            content.push(json!({"type": "text", "text": notice}));
            json!({"result": result})
        }
        "message_sending" => {
            let verdict = judge.check(&Event {
                text: string(&given["content"]).unwrap_or_default(),
                to: string(&given["to"]),
                ..event(EventKind::Send)
            });
            if verdict.decision == Ruling::Allow {
                Value::Null
            } else {
                json!({"cancel": true, "cancelReason": verdict.reason})
            }
        }
        _ => Value::Null,
    }
}
