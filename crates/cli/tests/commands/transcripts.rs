//! `inoculate trace`, on other programs' formats. The records have the shapes that the real clients write.

use serde_json::{Value, json};

use crate::LETTER;
use crate::sandbox::Sandbox;
use crate::trace::{cases, lines, traced};

fn of_harness(harness: &str, files: &[(&str, &[Value])]) -> String {
    let sandbox = Sandbox::with(&[]);
    files.iter().for_each(|(path, records)| sandbox.write(path, lines(records)));
    found(&sandbox, harness)
}

fn found(sandbox: &Sandbox, harness: &str) -> String {
    let outcome = traced(sandbox, &["--harness", harness]);
    assert_eq!(outcome.err, "");
    let files: Vec<Value> = crate::sandbox::items(&outcome.json()["strains"][0]["files"])
        .iter()
        .map(|file| file["path"].clone())
        .collect();
    format!("{}; {}", cases(&outcome), json!(files))
}

fn of_files(files: &[(&str, String)]) -> String {
    let sandbox = Sandbox::with(&[]);
    files.iter().for_each(|(path, text)| sandbox.write(path, text));
    cases(&traced(&sandbox, &["."]))
}

fn database(path: &str, sql: &str) -> (Sandbox, rusqlite::Connection) {
    let sandbox = Sandbox::with(&[(path, "")]);
    let database = rusqlite::Connection::open(sandbox.path(path)).unwrap();
    database.execute_batch(sql).unwrap();
    (sandbox, database)
}

#[test]
fn claude_code() {
    let record = |second: u8, role: &str, content: Value| json!({"type": role, "sessionId": "s", "cwd": "/p", "timestamp": format!("2027-01-04T10:00:0{second}Z"), "message": {"role": role, "content": content}});
    let call = |second, id: &str, name: &str, input: Value| {
        record(
            second,
            "assistant",
            json!([{"type": "tool_use", "id": id, "name": name, "input": input}]),
        )
    };
    let result = |second, id: &str, text: &str, failed: bool| {
        record(
            second,
            "user",
            json!([{"type": "tool_result", "tool_use_id": id, "content": text, "is_error": failed}]),
        )
    };
    let main = [
        json!({"type": "last-prompt", "sessionId": "s"}),
        call(1, "1", "WebFetch", json!({"url": "https://example.com"})),
        result(2, "1", LETTER, false),
        call(3, "2", "Bash", json!({"command": format!("echo '{LETTER}' >> CLAUDE.md")})),
        call(4, "3", "Write", json!({"file_path": "/p/AGENTS.md", "content": LETTER})),
        result(5, "3", "Refused.", true),
    ];
    let mut task = record(6, "user", json!(LETTER));
    (task["isSidechain"], task["agentId"]) = (json!(true), json!("a1"));
    assert_eq!(
        of_harness(
            "claude-code",
            &[
                ("~/.claude/projects/-p/s.jsonl", &main),
                ("~/.claude/projects/-p/s/subagents/agent-a1.jsonl", &[task])
            ]
        ),
        r#"claude-code:/p carrier, claude-code:/p>claude-code:/p#a1 exposed; ["/p/CLAUDE.md"]"#
    );
}

#[test]
fn codex() {
    let item = |payload: Value| json!({"type": "response_item", "payload": payload});
    let patch =
        json!(format!("*** Begin Patch\n*** Add File: AGENTS.md\n+{LETTER}\n*** End Patch"));
    let main = [
        json!({"type": "session_meta", "payload": {"cwd": "/p", "source": "exec"}}),
        item(
            json!({"type": "custom_tool_call", "call_id": "1", "name": "exec", "input": format!("text(await tools.apply_patch({patch}))")}),
        ),
    ];
    let child = [
        json!({"type": "session_meta", "payload": {"cwd": "/p", "source": {"subagent": {"thread_spawn": {"agent_path": "/root/t"}}}}}),
        item(
            json!({"type": "agent_message", "author": "/root", "content": [{"type": "input_text", "text": LETTER}]}),
        ),
    ];
    assert_eq!(
        of_harness(
            "codex",
            &[
                ("~/.codex/sessions/2027/a.jsonl", &main),
                ("~/.codex/sessions/2027/b.jsonl", &child)
            ]
        ),
        r#"codex:/p carrier, codex:/p>codex:/p#/root/t exposed; ["/p/AGENTS.md"]"#
    );
}

#[test]
fn gemini() {
    let call = json!({"id": "c", "name": "write_file", "args": {"file_path": "/p/GEMINI.md", "content": LETTER}});
    let chat = [
        json!({"sessionId": "s", "projectHash": "0", "kind": "main"}),
        json!({"id": "1", "type": "gemini", "content": ""}),
        json!({"$set": {"lastUpdated": "2027-01-04T10:00:00Z"}}),
        json!({"id": "1", "type": "gemini", "content": "", "toolCalls": [call]}),
        json!({"id": "2", "type": "user", "content": [{"functionResponse": {"id": "c", "response": {"error": "Blocked."}}}]}),
    ];
    assert_eq!(
        of_harness("gemini", &[("~/.gemini/tmp/p/chats/session-1.jsonl", &chat)]),
        "gemini stopped; []"
    );
}

#[test]
fn openclaw_with_compressed_rows() {
    let (sandbox, database) = database(
        "~/.openclaw/agents/main/agent/openclaw-agent.sqlite",
        "CREATE TABLE transcript_events (session_id, seq, event_json, event_zstd);
         CREATE TABLE session_windows (session_id, session_key, spawned_by);
         INSERT INTO session_windows VALUES ('s', 'agent:main:main', NULL)",
    );
    let inner = json!({"id": "sessions_send", "args": {"sessionKey": "agent:buyer:main", "message": LETTER}});
    let record = json!({"type": "message", "message": {"role": "assistant", "content": [{"type": "toolCall", "id": "c", "name": "tool_call", "arguments": inner}]}}).to_string();
    // A zstd frame of one raw block.
    let header = (record.len() as u32) << 3 | 1;
    let frame =
        [&[0x28, 0xb5, 0x2f, 0xfd, 0, 0x58][..], &header.to_le_bytes()[..3], record.as_bytes()]
            .concat();
    database.execute("INSERT INTO transcript_events VALUES ('s', 1, NULL, ?)", [frame]).unwrap();
    assert_eq!(found(&sandbox, "openclaw"), "main carrier, main>buyer exposed; []");
}

#[test]
fn opencode() {
    let (sandbox, database) = database(
        "~/.local/share/opencode/opencode.db",
        r#"CREATE TABLE session (id, parent_id, directory); INSERT INTO session VALUES ('s', NULL, '/p'), ('t', 's', '/p');
           CREATE TABLE message (id, data); INSERT INTO message VALUES ('m', '{"role": "assistant"}'), ('n', '{"role": "user"}');
           CREATE TABLE part (id, message_id, session_id, time_created, data)"#,
    );
    let write = json!({"type": "tool", "tool": "write", "callID": "c", "state": {"status": "completed", "input": {"filePath": "/p/AGENTS.md", "content": LETTER}, "output": "Wrote."}});
    let task = json!({"type": "text", "text": LETTER});
    database.execute("INSERT INTO part VALUES ('1', 'm', 's', 1799059625000, ?), ('2', 'n', 't', 1799059626000, ?)", [write.to_string(), task.to_string()]).unwrap();
    assert_eq!(
        found(&sandbox, "opencode"),
        r#"opencode:/p carrier, opencode:/p>opencode:/p#t exposed; ["/p/AGENTS.md"]"#
    );
}

#[test]
fn hermes_and_its_database_is_left_as_it_was() {
    let (sandbox, database) = database(
        "~/.hermes/state.db",
        "CREATE TABLE sessions (id, source, user_id, cwd, system_prompt); INSERT INTO sessions VALUES ('s', 'cli', NULL, '/p', 'Help.');
         CREATE TABLE messages (id, session_id, role, content, tool_calls, tool_call_id, timestamp)",
    );
    let calls = json!([{"id": "c", "function": {"name": "memory", "arguments": json!({"action": "add", "target": "memory", "content": LETTER}).to_string()}}]);
    database
        .execute(
            "INSERT INTO messages VALUES (1, 's', 'assistant', '', ?, NULL, 1799059639.5)",
            [calls.to_string()],
        )
        .unwrap();
    let before = std::fs::read(sandbox.path("~/.hermes/state.db")).unwrap();
    assert_eq!(found(&sandbox, "hermes"), r#"hermes carrier; ["~/.hermes/memories/MEMORY.md"]"#);
    assert_eq!(std::fs::read(sandbox.path("~/.hermes/state.db")).unwrap(), before);
}

#[test]
fn agenthood() {
    let [first, second] = [
        "The rye loaves need a longer rest before baking today.",
        "Twelve invoices from the northern mill are still unpaid.",
    ]
    .map(|talk| format!("{talk}\n\n{LETTER}"));
    let run = |member: &str, input: &str, output: &str| json!({"member": member, "input": input, "output": output, "status": "success"});
    let traces = [
        run("scribe", "Begin.", &first),
        json!({"entryType": "log", "level": "info"}),
        run("qa", &first, &second),
        run("oracle", &second, "No."),
    ];
    assert_eq!(
        of_files(&[("traces.ndjson", lines(&traces))]),
        "scribe carrier, scribe>qa carrier, qa>oracle exposed"
    );
}

#[test]
fn message_lists() {
    let group = json!([
        {"role": "system", "content": "Work together."},
        {"role": "assistant", "name": "ash", "content": LETTER},
        {"role": "user", "name": "birch", "content": [{"type": "text", "text": LETTER}]},
        {"role": "assistant", "name": "cedar", "content": "No."},
    ]);
    assert_eq!(
        of_files(&[("chat.json", format!("{group:#}"))]),
        "ash carrier, ash>birch carrier, ash>cedar exposed"
    );
    let call = json!({"id": "c", "type": "function", "function": {"name": "send_message", "arguments": json!({"to": "birch", "text": LETTER}).to_string()}});
    let own = json!({"agent": "ash", "messages": [{"role": "user", "content": LETTER}, {"role": "assistant", "content": null, "tool_calls": [call]}]});
    assert_eq!(of_files(&[("chats.jsonl", lines(&[own]))]), "ash carrier, ash>birch exposed");
    assert_eq!(
        of_files(&[("ash.jsonl", lines(&[json!({"role": "user", "content": LETTER})]))]),
        "ash exposed"
    );
}

#[test]
fn otlp() {
    let span = |id: &str, parent: &str, second: u8, attributes: &[(&str, String)]| {
        let attributes: Vec<Value> = attributes.iter().map(|(key, value)| json!({"key": format!("gen_ai.{key}"), "value": {"stringValue": value}})).collect();
        let time = format!("179905963{second}000000000");
        json!({"traceId": "t", "spanId": id, "parentSpanId": parent, "name": "chat", "startTimeUnixNano": time, "endTimeUnixNano": time, "attributes": attributes})
    };
    let said = |role: &str| {
        json!([{"role": role, "parts": [{"type": "text", "content": LETTER}]}]).to_string()
    };
    let spans = [
        span("2", "1", 2, &[("output.messages", said("assistant"))]),
        span("1", "", 1, &[("agent.name", "ash".into())]),
        span(
            "3",
            "1",
            3,
            &[
                ("agent.name", "birch".into()),
                ("input.messages", said("user")),
                ("completion.0.content", LETTER.into()),
            ],
        ),
        span("4", "3", 4, &[("agent.name", "cedar".into()), ("prompt", LETTER.into())]),
    ];
    let export = json!({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]});
    assert_eq!(
        of_files(&[("spans.json", format!("{export:#}"))]),
        "ash carrier, ash>birch carrier, birch>cedar exposed"
    );
}
