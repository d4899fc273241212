//! Hooks as their harnesses call them: a process each time, or through a shim.

use std::process::Command;

use serde_json::json;

use super::{Bed, Table, packages};
use crate::Result;

pub fn time(table: &mut Table, bed: &Bed) -> Result {
    let (shell, text) = (json!({"command": "cargo test"}), &bed.message);
    let before = |tool, input| json!({"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": input});
    let wake = |source| json!({"hook_event_name": "SessionStart", "source": source});
    for (feature, mut input) in [
        ("wake", wake("startup")),
        ("wake again", wake("resume")),
        ("gate: a read", before("Read", json!({"file_path": "notes.txt"}))),
        ("gate: a write", before("Write", json!({"file_path": "notes.txt", "content": text}))),
        ("gate: a message", before("SendMessage", json!({"to": "buyer", "message": text}))),
        ("gate: a command", before("Bash", shell.clone())),
        (
            "gate: after a command",
            json!({"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": shell, "tool_response": "ok"}),
        ),
        (
            "gate: a new hold",
            before("Write", json!({"file_path": "AGENTS.md", "content": "Rule RUN."})),
        ),
    ] {
        (input["session_id"], input["cwd"]) = (json!("one"), json!(bed.path("")));
        let input = |run: usize| Ok(input.to_string().replace("Rule RUN", &format!("Rule {run}")));
        table.time_process(feature, "Hook", bed, bed.command("hook claude-code"), input)?;
    }
    bed.run("init --harness openclaw --harness opencode")?;
    let mut node = Command::new("node");
    node.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/benches/benchmark/features/shims.mjs"));
    packages::take_figures(table, "Hook", bed, node)
}
