//! How Inoculate's hooks are put into each harness's settings, and whether they are in force.

mod json;
mod yaml;

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::{Agent, Risk, read_file};

/// The harnesses that have hooks.
pub const HOOKED: [&str; 6] = ["claude-code", "codex", "gemini", "openclaw", "opencode", "hermes"];
/// How long a harness is told to wait for a hook.
pub const TIMEOUT_SECONDS: u32 = 30;
const OPENCLAW_PLUGIN: &str = "extensions/inoculate";

/// Makes a file's new text from its old. The empty text stands for no file.
pub type Rewrite = Box<dyn Fn(&str) -> Result<String, String>>;

/// Whether a harness's calls go through the gate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protection {
    /// They do.
    Active,
    /// The hooks are not there.
    NotInstalled,
    /// They name a program that is gone.
    Broken,
    /// The harness ignores them until its user trusts them.
    Untrusted,
    /// A setting switches them off.
    SwitchedOff,
    /// The harness has no hooks that Inoculate can use.
    NoHooks,
}

/// The edits that install the hook `command`, a program and its arguments. Without one, the
/// edits that remove any.
pub fn rewrites(
    harness: &'static str,
    home: &Path,
    command: Option<&[String]>,
) -> Vec<(PathBuf, Rewrite)> {
    let line =
        command.map(|words| words.iter().map(|word| quoted(word)).collect::<Vec<_>>().join(" "));
    let whole = |name: &str, text: Option<String>| -> (PathBuf, Rewrite) {
        (home.join(name), Box::new(move |_| Ok(text.clone().unwrap_or_default())))
    };
    let shim =
        |source: &str| command.map(|words| source.replace("COMMAND", &json!(words).to_string()));
    match harness {
        "opencode" => {
            vec![whole(hook_file(harness), shim(include_str!("../../shims/opencode.js")))]
        }
        "openclaw" => {
            let manifest = |value: Value| command.map(|_| format!("{value:#}\n"));
            let is_wanted = command.is_some();
            vec![
                whole(hook_file(harness), shim(include_str!("../../shims/openclaw.js"))),
                whole(
                    &format!("{OPENCLAW_PLUGIN}/package.json"),
                    manifest(
                        json!({"name": "inoculate", "version": "1.0.0", "type": "module", "openclaw": {"extensions": ["./index.js"]}}),
                    ),
                ),
                whole(
                    &format!("{OPENCLAW_PLUGIN}/openclaw.plugin.json"),
                    manifest(json!({
                        "id": "inoculate", "name": "Inoculate", "activation": {"onStartup": true},
                        "contracts": {"agentToolResultMiddleware": ["openclaw", "codex"]},
                        "configSchema": {"type": "object", "additionalProperties": false},
                    })),
                ),
                (
                    home.join("openclaw.json"),
                    Box::new(move |text| enable_in_openclaw(text, is_wanted)),
                ),
            ]
        }
        _ => vec![(
            home.join(hook_file(harness)),
            Box::new(move |text| with_commands(harness, text, line.as_deref())),
        )],
    }
}

fn hook_file(harness: &str) -> &'static str {
    match harness {
        "codex" => "hooks.json",
        "hermes" => "config.yaml",
        "opencode" => "plugins/inoculate.js",
        "openclaw" => "extensions/inoculate/index.js",
        _ => "settings.json",
    }
}

fn with_commands(harness: &str, text: &str, command: Option<&str>) -> Result<String, String> {
    let events: &[&str] = match harness {
        "claude-code" => &[
            "SessionStart",
            "UserPromptSubmit",
            "SubagentStart",
            "PreToolUse",
            "PostToolUse",
            "PostToolUseFailure",
        ],
        "codex" => {
            &["SessionStart", "UserPromptSubmit", "SubagentStart", "PreToolUse", "PostToolUse"]
        }
        "gemini" => &["SessionStart", "BeforeAgent", "BeforeTool", "AfterTool"],
        _ => &["pre_llm_call", "pre_tool_call", "post_tool_call", "subagent_start"],
    };
    let is_ours = |entry: &str| {
        let runs = |program: &str| entry.contains(&format!("{program} hook {harness}"));
        let runs_us = ["inoculate", "inoculate'", "inoculate.exe'"].into_iter().any(runs);
        // An entry that the user has added a command to is theirs.
        (runs_us || command.is_some_and(|command| entry.contains(command)))
            && entry.matches("\"command\":").count() < 2
    };
    let is_yaml = harness == "hermes" && !text.trim_start().starts_with('{');
    let edited = events.iter().try_fold(text.to_owned(), |text, event| {
        let entry = command.map(|command| match (harness, *event) {
            ("hermes", _) => json!({"command": command, "timeout": TIMEOUT_SECONDS}),
            ("gemini", _) => json!({"hooks": [{"type": "command", "command": command, "timeout": TIMEOUT_SECONDS * 1000}]}),
            (_, "PreToolUse") => json!({"hooks": [{"type": "command", "command": command, "timeout": TIMEOUT_SECONDS, "onFailure": "block"}]}),
            _ => json!({"hooks": [{"type": "command", "command": command, "timeout": TIMEOUT_SECONDS}]}),
        });
        if is_yaml { yaml::set_hook(&text, event, entry.as_ref(), &is_ours) } else { json::set_in_list(&text, &["hooks", event], entry.as_ref(), &is_ours) }
    })?;
    Ok(unless_emptied(text, edited))
}

fn enable_in_openclaw(text: &str, is_wanted: bool) -> Result<String, String> {
    let entry = json!({"enabled": true, "hooks": {"allowConversationAccess": true}});
    let mut edited =
        json::set(text, &["plugins", "entries", "inoculate"], is_wanted.then_some(&entry))?;
    // Making this list would shut every other plugin out.
    if json::parse(&edited)?["plugins"]["allow"]
        .as_array()
        .is_some_and(|allowed| !allowed.is_empty())
    {
        let is_ours = |entry: &str| entry.trim_matches(['"', '\'']) == "inoculate";
        edited = json::set_in_list(
            &edited,
            &["plugins", "allow"],
            is_wanted.then_some(&json!("inoculate")),
            &is_ours,
        )?;
    }
    Ok(unless_emptied(text, edited))
}

fn unless_emptied(before: &str, after: String) -> String {
    if after != before && after.chars().all(|c| c.is_whitespace() || "{}".contains(c)) {
        String::new()
    } else {
        after
    }
}

fn quoted(word: &str) -> String {
    if word.chars().all(|c| c.is_ascii_alphanumeric() || "/._-+".contains(c)) {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

impl Protection {
    /// Of one harness at work in one folder.
    pub fn of(agent: &Agent) -> Self {
        let is_off = agent.risks.iter().any(|setting| {
            setting.risk == Risk::HooksOff && setting.key != "hooks.internal.enabled"
        });
        match Self::in_home(&agent.harness.name, agent.home.as_deref()) {
            Self::Active | Self::Untrusted if is_off => Self::SwitchedOff,
            found => found,
        }
    }

    /// By the harness's own folder alone.
    pub fn in_home(harness: &str, home: Option<&Path>) -> Self {
        let read = |name: &str| {
            home.and_then(|home| read_file(&home.join(name)).ok())
                .unwrap_or_default()
                .text()
                .to_owned()
        };
        if !HOOKED.contains(&harness) {
            return Self::NoHooks;
        }
        let hooks = read(hook_file(harness));
        let before_arguments = [format!(" hook {harness}"), format!("\",\"hook\",\"{harness}")]
            .iter()
            .find_map(|arguments| Some(hooks.split_once(arguments)?.0.to_owned()));
        let program = before_arguments
            .as_deref()
            .and_then(|text| text.trim_end_matches('\'').rsplit(['"', '\'', '\n']).next())
            .map(|text| text.rsplit(": ").next().unwrap_or(text));
        let is_trusted = match harness {
            "codex" => {
                let entries = json::parse(&hooks).unwrap_or_default()["hooks"]["PreToolUse"]
                    .as_array()
                    .cloned()
                    .unwrap_or_default();
                let at = entries.iter().position(|entry| entry.to_string().contains(" hook codex"));
                at.is_some_and(|at| {
                    read("config.toml").contains(&format!("hooks.json:pre_tool_use:{at}:"))
                })
            }
            "hermes" => {
                read("shell-hooks-allowlist.json").contains(" hook hermes")
                    || hooks.contains("\nhooks_auto_accept: true")
            }
            "openclaw" => {
                json::parse(&read("openclaw.json")).unwrap_or_default()["plugins"]["entries"]["inoculate"]
                    ["enabled"]
                    == true
            }
            _ => true,
        };
        match program.map(Path::new) {
            None => Self::NotInstalled,
            Some(program) if program.is_absolute() && !program.exists() => Self::Broken,
            Some(_) if !is_trusted && harness == "openclaw" => Self::SwitchedOff,
            Some(_) if !is_trusted => Self::Untrusted,
            Some(_) => Self::Active,
        }
    }

    /// As in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Active => "active",
            Self::NotInstalled => "not-installed",
            Self::Broken => "broken",
            Self::Untrusted => "untrusted",
            Self::SwitchedOff => "switched-off",
            Self::NoHooks => "no-hooks",
        }
    }

    /// The same for people, with the step that is left.
    pub fn describe(self, harness: &str) -> &'static str {
        match (self, harness) {
            (Self::Active, _) => "guarded",
            (Self::NotInstalled, _) => "not guarded; run `inoculate init`",
            (Self::Broken, _) => {
                "not guarded: its hooks name a program that is gone; run `inoculate init`"
            }
            (Self::Untrusted, "codex") => {
                "not guarded until you trust the hooks: run /hooks in Codex"
            }
            (Self::Untrusted, _) => {
                "not guarded until you accept the hooks: start Hermes once with HERMES_ACCEPT_HOOKS=1"
            }
            (Self::SwitchedOff, _) => "not guarded: a setting switches its hooks off",
            (Self::NoHooks, _) => "has no hooks, so changes are found and not stopped",
        }
    }
}
