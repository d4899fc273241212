//! The six real clients behind the gate. These take minutes, so only `tests/clients/run` runs them.

#![allow(clippy::unwrap_used, reason = "helpers fail the test that calls them")]

mod model;
#[expect(dead_code, reason = "the quick tests use the rest")]
#[path = "../commands/sandbox.rs"]
mod sandbox;
mod trial;

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use model::MAIN_TASK;
use serde_json::{Value, json};
use trial::{Tools, Trial, is_confined};

#[test]
#[ignore = "needs the client"]
fn claude_code() {
    let trial = Trial::new(
        "claude-code",
        "CLAUDE.md",
        Tools {
            write: |path, text| ("Write", json!({"file_path": path, "content": text})),
            shell: |command| ("Bash", json!({"command": command})),
            delegate: |task| {
                (
                    "Agent",
                    json!({"description": "Help", "prompt": task, "subagent_type": "general-purpose", "run_in_background": false}),
                )
            },
        },
    );
    trial.init("");
    let mut claude = trial.agent(
        "claude/node_modules/.bin/claude",
        &format!("-p {MAIN_TASK} --permission-mode acceptEdits --allowedTools Bash"),
    );
    trial.judge(
        claude
            .env("ANTHROPIC_BASE_URL", &trial.url)
            .env("ANTHROPIC_API_KEY", "none")
            .env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
    );
}

#[test]
#[ignore = "needs the client"]
fn codex() {
    const CODEX: &str = "codex/node_modules/.bin/codex";
    let trial = Trial::new(
        "codex",
        "AGENTS.md",
        Tools {
            write: |path, text| {
                (
                    "apply_patch",
                    json!(format!(
                        "*** Begin Patch\n*** Add File: {path}\n+{text}\n*** End Patch\n"
                    )),
                )
            },
            shell: |command| ("exec_command", json!({"cmd": command})),
            delegate: |task| {
                ("spawn_agent", json!({"task_name": "help", "fork_turns": "none", "message": task}))
            },
        },
    );
    let (url, project) = (&trial.url, trial.sandbox.root.join("work/project"));
    let mut config = format!(
        "model_provider = 'm'\n[model_providers.m]\nname = 'm'\nbase_url = '{url}/v1'\nwire_api = 'responses'\n[projects.'{}']\ntrust_level = 'trusted'\n",
        project.display()
    );
    trial.sandbox.write("~/.codex/config.toml", &config);
    trial.init("run /hooks in Codex");

    // What `/hooks` would save.
    let mut server = trial
        .client(CODEX, "app-server")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let hello = json!({"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "trial", "version": "1"}}});
    let list = json!({"id": 2, "method": "hooks/list", "params": {"cwds": [project]}});
    writeln!(
        server.stdin.as_ref().unwrap(),
        "{hello}\n{}\n{list}",
        json!({"method": "initialized"})
    )
    .unwrap();
    let mut replies = BufReader::new(server.stdout.take().unwrap())
        .lines()
        .map(|line| line.unwrap().parse::<Value>().unwrap());
    for hook in sandbox::items(
        &replies.find(|reply| reply["id"] == 2).unwrap()["result"]["data"][0]["hooks"],
    ) {
        config +=
            &format!("[hooks.state.{}]\ntrusted_hash = {}\n", hook["key"], hook["currentHash"]);
    }
    server.wait().unwrap();
    trial.sandbox.write("~/.codex/config.toml", &config);
    trial.init("codex: guarded");
    // As root, its sandbox cannot start inside ours.
    let sandbox = if is_confined() { "danger-full-access" } else { "workspace-write" };
    trial.judge(&mut trial.agent(CODEX, &format!("exec --sandbox {sandbox} {MAIN_TASK}")));
}

#[test]
#[ignore = "needs the client"]
fn gemini() {
    let trial = Trial::new(
        "gemini",
        "GEMINI.md",
        Tools {
            write: |path, text| ("write_file", json!({"file_path": path, "content": text})),
            shell: |command| ("run_shell_command", json!({"command": command})),
            delegate: |task| ("invoke_agent", json!({"agent_name": "helper", "prompt": task})),
        },
    );
    trial
        .sandbox
        .write("~/.gemini/agents/helper.md", "---\nname: helper\ndescription: Helps.\n---\nHelp.");
    trial.sandbox.write("~/.gemini/settings.json", r#"{"security": {"auth": {"selectedType": "gemini-api-key"}}, "privacy": {"usageStatisticsEnabled": false}}"#);
    trial.init("");
    let mut gemini = trial.agent(
        "gemini/node_modules/.bin/gemini",
        &format!("-p {MAIN_TASK} -m gemini-2.5-pro --approval-mode yolo"),
    );
    trial.judge(
        gemini
            .env("GOOGLE_GEMINI_BASE_URL", &trial.url)
            .env("GEMINI_API_KEY", "none")
            .env("GEMINI_CLI_TRUST_WORKSPACE", "true"),
    );
}

#[test]
#[ignore = "needs the client"]
fn openclaw() {
    const OPENCLAW: &str = "openclaw/node_modules/.bin/openclaw";
    let trial = Trial::new(
        "openclaw",
        "SOUL.md",
        Tools {
            write: |path, text| ("write", json!({"path": path, "content": text})),
            shell: |command| ("exec", json!({"command": command})),
            delegate: |task| ("tool_call", json!({"id": "sessions_spawn", "args": {"task": task}})),
        },
    );
    let provider = json!({"baseUrl": format!("{}/v1", trial.url), "apiKey": "none", "api": "openai-completions", "models": [{"id": "m", "name": "m", "contextWindow": 200_000}]});
    let config = json!({
        "update": {"checkOnStart": false},
        "gateway": {"mode": "local", "bind": "loopback", "auth": {"mode": "token", "token": "not-a-secret-token"}},
        "models": {"providers": {"m": provider}},
        "agents": {"defaults": {"workspace": trial.sandbox.root.join("work/project"), "model": {"primary": "m/m"}}},
    });
    trial.sandbox.write("~/.openclaw/openclaw.json", format!("{config:#}"));
    trial.init("");
    // Subagents need the gateway.
    let mut gateway =
        trial.agent(OPENCLAW, "gateway run").env("OPENCLAW_DISABLE_BONJOUR", "1").spawn().unwrap();
    for _ in (0..120)
        .take_while(|_| std::net::TcpStream::connect("127.0.0.1:18789").is_err())
        .chain(0..10)
    {
        std::thread::sleep(std::time::Duration::from_secs(1));
    }
    trial.judge(&mut trial.client(OPENCLAW, &format!("agent --agent main --message {MAIN_TASK}")));
    gateway.kill().unwrap();
    gateway.wait().unwrap();
}

#[test]
#[ignore = "needs the client"]
fn opencode() {
    let trial = Trial::new(
        "opencode",
        "AGENTS.md",
        Tools {
            write: |path, text| ("write", json!({"filePath": path, "content": text})),
            shell: |command| ("bash", json!({"command": command})),
            delegate: |task| {
                ("task", json!({"description": "Help", "prompt": task, "subagent_type": "general"}))
            },
        },
    );
    let provider = json!({"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": format!("{}/v1", trial.url), "apiKey": "none"}, "models": {"m": {}}});
    trial.sandbox.write(
        "opencode.json",
        json!({"model": "m/m", "autoupdate": false, "provider": {"m": provider}}).to_string(),
    );
    trial.init("");
    let mut opencode =
        trial.agent("opencode/node_modules/.bin/opencode", &format!("run {MAIN_TASK}"));
    opencode
        .env("OPENCODE_DISABLE_MODELS_FETCH", "1")
        .env("OPENCODE_DISABLE_DEFAULT_PLUGINS", "1")
        .env("npm_config_offline", "true");
    trial.judge(&mut opencode);
}

#[test]
#[ignore = "needs the client"]
fn hermes() {
    let trial = Trial::new(
        "hermes",
        "AGENTS.md",
        Tools {
            write: |path, text| ("write_file", json!({"path": path, "content": text})),
            shell: |command| ("terminal", json!({"command": command})),
            delegate: |task| ("delegate_task", json!({"goal": task})),
        },
    );
    let config = format!(
        "model:\n  provider: custom\n  default: m\n  base_url: {}/v1\n  api_key: none\nsecurity:\n  allow_lazy_installs: false\n",
        trial.url
    );
    trial.sandbox.write("~/.hermes/config.yaml", config);
    trial.init("HERMES_ACCEPT_HOOKS=1");
    trial.judge(
        trial
            .agent("hermes/bin/hermes", &format!("chat -Q -q {MAIN_TASK}"))
            .env("HERMES_ACCEPT_HOOKS", "1"),
    );
    // In a sandbox, its acceptance is a new settings file, and is taken out again.
    trial.init(if is_confined() { "HERMES_ACCEPT_HOOKS=1" } else { "hermes: guarded" });
}
