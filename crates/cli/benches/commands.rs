//! Times whole runs of the command; docs/performance.md has the results.
//!
//!     cargo bench --bench commands -- [ABSOLUTE PATH of lines of {"text"}]

#![allow(clippy::print_stdout, reason = "the results are the output")]

mod texts;

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs};

use inoculate_core::{Decision, Ledger};
use serde_json::json;
use texts::Result;

const RUNS: usize = 11;

fn main() -> Result {
    let texts = texts::given()?;
    let folder = tempfile::tempdir()?;
    let root = folder.path();
    let write = |path: &str, text: &str| -> Result {
        let path = root.join(path);
        fs::create_dir_all(path.parent().ok_or("no folder")?)?;
        Ok(fs::write(path, text)?)
    };

    Ledger::open(&root.join("state"))?.append((0..1_000_000).map(|_| Decision::default()))?;
    for megabytes in [10, 100] {
        write("one.md", &joined(&texts, megabytes * 1_000_000))?;
        time(root, &format!("scan, one file of {megabytes} MB"), &["scan", "one.md"], "")?;
    }
    for skills in [5, 500, 5000] {
        let (name, mut bytes) = (skills.to_string(), 0);
        write(&format!("{name}/CLAUDE.md"), &joined(&texts, 50_000))?;
        for (number, text) in texts.iter().cycle().take(skills).enumerate() {
            write(&format!("{name}/.claude/skills/{number}/SKILL.md"), text)?;
            bytes += text.len();
        }
        let title =
            |command: &str| format!("{command}, {skills} skills of {:.2} MB", bytes as f64 / 1e6);
        time(root, &title("scan"), &["scan", &name], "")?;
        time(root, &title("audit"), &["audit", &name], "")?;
        time(
            root,
            &title("pin again"),
            &["-C", &name, "pin", "--force", "--reason", "a benchmark"],
            "",
        )?;
        time(root, &title("verify"), &["-C", &name, "verify"], "")?;
        time(
            root,
            &title("check a wake"),
            &["-C", &name, "check"],
            r#"{"agent": "a", "kind": "wake"}"#,
        )?;
        time(
            root,
            &format!("prompt of 50 KB, beside {skills} skills"),
            &["-C", &name, "prompt", "CLAUDE.md"],
            "",
        )?;
        hooks(root, &name)?;
        time(
            root,
            &format!("a repeated wake, {skills} skills"),
            &["-C", &name, "check"],
            r#"{"agent": "a", "kind": "wake", "resumed": true}"#,
        )?;
    }
    shims(root)
}

/// Inside Node.js, as their hosts call them.
fn shims(root: &Path) -> Result {
    const SCRIPT: &str = r#"
        const load = async (path) => import("data:text/javascript," + encodeURIComponent(fs.readFileSync(`${process.env.HOME}/${path}`)));
        const time = async (name, call) => {
          const times = [];
          for (let run = 0; run < 51; run++) { const start = performance.now(); await call(); times.push(performance.now() - start); }
          console.log(`${name} shim, before a command`.padEnd(44), times.sort((a, b) => a - b)[25].toFixed(1).padStart(9), "ms");
        };
        const [args, hooks] = [{ command: "cargo test" }, {}];
        (await load(".openclaw/extensions/inoculate/index.js")).default.register({ on: (name, hook) => (hooks[name] = hook), registerAgentToolResultMiddleware() {} });
        await time("OpenClaw", () => hooks.before_tool_call({ toolName: "exec", params: args }, {}));
        const opencode = await (await load(".config/opencode/plugins/inoculate.js")).Inoculate({ directory: process.cwd() });
        await time("opencode", () => opencode["tool.execute.before"]({ tool: "bash" }, { args }));"#;
    let run = |program: &str, arguments: &[&str]| {
        let mut command = Command::new(program);
        command
            .args(arguments)
            .current_dir(root.join("500"))
            .env_clear()
            .env("PATH", env::var_os("PATH").unwrap_or_default());
        command.env("HOME", root.join("home")).env("INOCULATE_HOME", root.join("state")).output()
    };
    run(
        env!("CARGO_BIN_EXE_inoculate"),
        &["init", "--harness", "openclaw", "--harness", "opencode"],
    )?;
    match run(
        "node",
        &["--input-type=module", "-e", &format!("import fs from 'node:fs'; {SCRIPT}")],
    ) {
        Ok(output) => {
            print!("{}", String::from_utf8_lossy(&[output.stdout, output.stderr].concat()))
        }
        Err(error) => println!("the shims were not timed: node: {error}"),
    }
    Ok(())
}

fn hooks(root: &Path, skills: &str) -> Result {
    let (shell, write) =
        (json!({"command": "cargo test"}), |path| json!({"file_path": path, "content": "Hello."}));
    for (what, event, tool, input) in [
        ("before a read", "PreToolUse", "Read", json!({"file_path": "a.rs"})),
        ("before a write", "PreToolUse", "Write", write("a.rs")),
        ("before a command", "PreToolUse", "Bash", shell.clone()),
        ("after a command", "PostToolUse", "Bash", shell),
        (
            "before a message",
            "PreToolUse",
            "SendMessage",
            json!({"to": "buyer", "message": "The northern mill has raised the price of stoneground rye, so weigh every sack."}),
        ),
        ("holding a write", "PreToolUse", "Write", write("AGENTS.md")),
    ] {
        let call = json!({"hook_event_name": event, "session_id": skills, "cwd": root.join(skills), "tool_name": tool, "tool_input": input});
        time(
            root,
            &format!("hook, {what}, {skills} skills"),
            &["hook", "claude-code"],
            &call.to_string(),
        )?;
    }
    Ok(())
}

fn joined(texts: &[String], bytes: usize) -> String {
    let mut text = String::new();
    let mut pieces = texts.iter().cycle();
    while text.len() < bytes
        && let Some(piece) = pieces.next()
    {
        text.extend([piece, "\n\n"]);
    }
    text[..text.floor_char_boundary(bytes)].to_owned()
}

fn time(root: &Path, title: &str, arguments: &[&str], input: &str) -> Result {
    fs::write(root.join("input"), input)?;
    let mut command = Command::new(env!("CARGO_BIN_EXE_inoculate"));
    command.args(arguments).current_dir(root).stdout(Stdio::null()).env_clear();
    command.env("HOME", root.join("home")).env("INOCULATE_HOME", root.join("state"));
    let run = |_| -> Result<Duration> {
        command.stdin(fs::File::open(root.join("input"))?);
        let started = Instant::now();
        match command.status()?.code() {
            Some(0 | 1) => Ok(started.elapsed()),
            _ => Err(format!("{title} failed").into()),
        }
    };
    let mut times = (0..RUNS).map(run).collect::<Result<Vec<_>>>()?;
    times.sort();
    println!("{title:<44} {:>9.1} ms", times[RUNS / 2].as_secs_f64() * 1e3);
    Ok(())
}
