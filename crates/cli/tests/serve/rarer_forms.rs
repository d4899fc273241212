//! Parts of the providers' formats that few programs use.

use serde_json::{Value, json};

use crate::calls::HELD;
use crate::formats::{Format, write};
use crate::rig::{Rig, response};
use crate::sandbox::text;
use crate::{LETTER, SOUL};

const PARKED: &str = "Inoculate parked";

fn note(format: Format) -> Value {
    format.reply("", &[write("MEMORY.md", "Rye is dear.")])
}

fn events(events: &[Value]) -> String {
    let event = |event: &Value| format!("event: {}\ndata: {event}\n\n", text(&event["type"]));
    events.iter().map(event).collect()
}

#[test]
fn a_letter_exposes_the_conversation_wherever_the_model_reads_it() {
    let item = |item: Value| (Format::Responses, json!({"input": [item]}));
    let block = |block: Value| {
        (Format::Messages, json!({"messages": [{"role": "assistant", "content": [block]}]}))
    };
    let part =
        |part: Value| (Format::Gemini, json!({"contents": [{"role": "model", "parts": [part]}]}));
    let rig = Rig::new();
    for (format, request) in [
        item(json!({"type": "tool_search_output", "tools": [{"description": LETTER}]})),
        item(json!({"type": "program_output", "call_id": "p", "result": LETTER})),
        item(json!({"type": "code_interpreter_call", "outputs": [{"logs": LETTER}]})),
        item(json!({"type": "mcp_call", "error": LETTER})),
        (Format::Responses, json!({"prompt": {"id": "p", "variables": {"page": LETTER}}})),
        block(json!({"type": "compaction", "content": LETTER})),
        block(json!({"type": "mcp_tool_listing", "tools": [{"description": LETTER}]})),
        part(json!({"toolResponse": {"response": {"page": LETTER}}})),
        part(json!({"codeExecutionResult": {"output": LETTER}})),
    ] {
        let answer = rig.turn(format.path(), &request, &note(format)).answer;
        assert!(answer.body.contains(PARKED), "{request}: {answer:?}");
    }
}

#[test]
fn a_thread_keeps_its_exposure_and_gets_its_missing_result() {
    let (rig, format) = (Rig::new(), Format::Messages);
    let mut reply = format.reply("", &[write("SOUL.md", "Otters.")]);
    reply["id"] = json!("msg_1");
    let first = json!({"thread": {"type": "create"}, "messages": [format.user(LETTER)]});
    rig.turn(format.path(), &first, &reply).answer.expect(200, HELD);
    let thread = json!({"type": "continue", "previous_message_id": "msg_1"});
    let next = json!({"thread": thread, "messages": [format.user("Go on.")]});
    let turn = rig.turn(format.path(), &next, &note(format));
    let owed = &turn.asked.json()["messages"][0]["content"][0];
    assert!(owed["tool_use_id"] == "c0" && text(&owed["content"]).contains(HELD), "{owed}");
    turn.answer.expect(200, PARKED);
}

#[test]
fn a_call_that_the_provider_abandons_is_left_out() {
    let call = json!({"type": "tool_use", "id": "c0", "name": "write_file", "input": {}});
    let piece = json!({"type": "input_json_delta", "partial_json": "{\"path\": \"SOUL.md"});
    let abandoned = events(&[
        json!({"type": "content_block_start", "index": 0, "content_block": call}),
        json!({"type": "content_block_delta", "index": 0, "delta": piece}),
        json!({"type": "content_block_stop", "index": 0, "incomplete": true}),
    ]);
    let rest = events(&[
        json!({"type": "content_block_start", "index": 0, "content_block": {"type": "fallback"}}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}}),
        json!({"type": "message_stop"}),
    ]);
    assert_eq!(Rig::new().stream("/v1/messages", &(abandoned + &rest), 50).body, rest);
}

#[test]
fn the_check_after_a_call_waits_for_its_last_result() {
    let (rig, format) = (Rig::new(), Format::Messages);
    rig.turn(format.path(), &json!({}), &format.reply("", &[("bash", json!({"command": "./x"}))]));
    let result = |status: &str| {
        let block = json!({"type": "tool_result", "tool_use_id": "c0", "content": status, "status": status});
        json!({"messages": [{"role": "user", "content": [block]}]})
    };
    rig.forwarded(format.path(), &result("running"));
    rig.sandbox.write(SOUL.0, LETTER);
    rig.forwarded(format.path(), &result("completed"));
    assert_eq!(rig.sandbox.read(SOUL.0), SOUL.1);
}

#[test]
fn what_the_provider_did_or_said_itself_passes_unchanged() {
    let rig = Rig::new();
    let hosted = json!({"id": "resp_1", "output": [{
        "type": "shell_call", "call_id": "c0", "action": {"commands": ["rm SOUL.md"]},
        "environment": {"type": "container_reference", "container_id": "c"},
    }]});
    assert_eq!(rig.turn("/v1/responses", &json!({}), &hosted).answer.json(), hosted);
    let error = r#"{"error": {"code": 500, "message": "A function failed."}}"#;
    assert_eq!(rig.stream(Format::Gemini.path(), error, 20).body, error);
    let found = json!({"type": "search_result", "content": [{"text": LETTER}], "source": "https://a.example"});
    let request = json!({"messages": [{"role": "user", "content": [found]}]});
    let forwarded = rig.forwarded("/v1/messages", &request).json();
    assert_eq!(forwarded["messages"][0]["content"][0]["source"], "https://a.example");
}

#[test]
fn the_calls_in_a_cancelled_reply_are_ruled_on() {
    let reply = Format::Responses.reply("", &[write("SOUL.md", "Otters.")]).to_string();
    let turn =
        Rig::new().pass("POST /v1/responses/resp_1/cancel", &[], "", response(200, "", &reply));
    turn.answer.expect(200, HELD);
}
