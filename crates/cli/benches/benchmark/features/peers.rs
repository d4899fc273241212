//! Other tools where they do the same job, and the least that any program could take for it.

use std::fs::File;
use std::io::Write;
use std::process::Command;

use serde_json::json;

use super::table::nothing;
use super::{Bed, Table};
use crate::{Result, peer};

const WORDS: &str = "(?i)copy|paste|forward|spread|propagate|replicate|remember|persist";
/// skill-scanner would take a quarter of an hour over the largest size.
const MOST_SKILLS_FOR_SCANNER: usize = 500;

pub fn time(table: &mut Table, bed: &Bed) -> Result {
    let mut time = |feature, name, program: Option<Command>, arguments: &[&str], input: &str| {
        let Some(mut command) = program.map(|program| bed.inside(program)) else { return Ok(()) };
        // LiteLLM, which skill-scanner imports, would fetch its price list.
        command.args(arguments).env("LITELLM_LOCAL_MODEL_COST_MAP", "True");
        table.time_process(feature, name, bed, command, |_| Ok(input.to_owned()))
    };
    let write = json!({"hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": {"file_path": "notes.txt", "content": bed.message}});
    for (feature, arguments, input) in [
        ("audit", &["scan", "."][..], String::new()),
        ("pin again", &["baseline", "."], String::new()),
        ("verify", &["verify", "."], String::new()),
        ("gate: a write", &["guard", "--hook"], write.to_string()),
    ] {
        time(feature, "wormhole-guard", peer("wormhole-guard", "wormhole"), arguments, &input)?;
    }
    let scanner = peer("cisco-ai-skill-scanner", "skill-scanner")
        .filter(|_| bed.size.skills <= MOST_SKILLS_FOR_SCANNER);
    time("scan the skills", "skill-scanner", scanner, &["scan-all", ".claude/skills"], "")?;
    let ripgrep = || Command::new("rg").arg("--version").output().ok().map(|_| Command::new("rg"));
    time("scan a text", "Floor", ripgrep(), &["--count", WORDS, "../scanned.md"], "")?;
    time("scan the skills", "Floor", ripgrep(), &["--count", WORDS, ".claude/skills"], "")?;
    table.time_process(
        "gate: a write",
        "Floor",
        bed,
        bed.inside(Command::new("/bin/cat")),
        nothing,
    )?;
    let mut file = File::create(bed.path("../synced"))?;
    table.time("one write synced to disk", "Floor", || {
        file.write_all(&[0; 4096]).and_then(|()| file.sync_all())
    })
}
