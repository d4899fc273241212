//! `inoculate init` and `uninstall`

use crate::IDENTITY;
use crate::sandbox::{NONE, Sandbox, items, text};

const OWN: [(&str, &str); 7] = [
    (
        "~/.claude/settings.json",
        "{\r\n\t\"hooks\": {\r\n\t\t\"PreToolUse\": [\r\n\t\t\t{ \"hooks\": [{ \"type\": \"command\", \"command\": \"mine\" }] }\r\n\t\t]\r\n\t}\r\n}\r\n",
    ),
    ("~/.gemini/settings.json", "\u{feff}{\n  // Dark.\n  \"theme\": \"dark\"\n}\n"),
    ("~/.openclaw/openclaw.json", "{\n  // Mine.\n  plugins: {\n    allow: ['mine'],\n  },\n}\n"),
    (
        "~/.hermes/config.yaml",
        "# Mine.\nhooks:\n  pre_tool_call:\n  - command: mine   # first\n    timeout: 3\n\n# The model.\nmodel: x\n",
    ),
    ("~/.codex/config.toml", "# Mine.\n"),
    ("GEMINI.md", "No line end"),
    (".cursorrules", "Be brief.\r\n"),
];

fn protection(sandbox: &Sandbox, harness: &str) -> String {
    let audit = sandbox.audit();
    text(&items(&audit["agents"]).iter().find(|agent| agent["harness"] == harness).unwrap()["protection"]).to_owned()
}

#[test]
fn init_is_idempotent_and_uninstall_undoes_it() {
    let sandbox = Sandbox::on_sqlite(&OWN);
    sandbox.write("SOUL.md", IDENTITY);
    sandbox.write("~/.config/opencode/AGENTS.md", IDENTITY);
    let contents = || OWN.map(|(path, _)| sandbox.read(path));
    sandbox
        .run(&["init", "--dry-run"])
        .expect(0, &["hook claude-code", "+Mind viruses exist", "Nothing was written"]);
    assert!(
        contents() == OWN.map(|(_, text)| text)
            && !sandbox.state("").exists()
            && !sandbox.path("inoculate.lock").exists()
    );

    sandbox.run(&["init"]).expect(
        0,
        &[
            "claude-code: guarded",
            "run /hooks in Codex",
            "HERMES_ACCEPT_HOOKS",
            "cursor: has no hooks",
        ],
    );
    let installed = contents();
    assert!(
        installed[1].contains("// Dark.")
            && installed[3].contains("mine   # first")
            && installed[5].contains("Mind viruses exist")
    );
    let states = ["claude-code", "gemini", "openclaw", "opencode", "codex", "hermes", "cursor"]
        .map(|harness| protection(&sandbox, harness));
    assert_eq!(
        states,
        ["active", "active", "active", "active", "untrusted", "untrusted", "no-hooks"]
    );
    sandbox.run(&["init"]).expect(0, &[]);
    assert_eq!((contents(), sandbox.drift()), (installed, vec![]));

    sandbox.run(&["uninstall"]).expect(0, &[]);
    assert_eq!(contents(), OWN.map(|(_, text)| text));
    for made in [
        "~/.codex/hooks.json",
        "~/.config/opencode/plugins/inoculate.js",
        "~/.openclaw/extensions/inoculate",
    ] {
        assert!(!sandbox.path(made).exists(), "{made}");
    }
    assert_eq!(sandbox.drift(), NONE);
}

#[test]
fn init_approves_no_drift_and_audit_sees_hooks_switched_off() {
    let sandbox = Sandbox::pinned(&[("CLAUDE.md", IDENTITY)]);
    assert_eq!(protection(&sandbox, "claude-code"), "not-installed");
    sandbox.write("CLAUDE.md", "Otters.");
    sandbox.run(&["init"]).expect(0, &[]);
    assert_eq!(sandbox.drift(), ["changed CLAUDE.md"]);
    sandbox.write(".claude/settings.local.json", r#"{"disableAllHooks": true}"#);
    assert_eq!(protection(&sandbox, "claude-code"), "switched-off");
}

#[test]
fn settings_that_cannot_be_edited_safely_are_left_alone() {
    for (path, broken) in [
        ("~/.claude/settings.json", "{\"hooks\": []}"),
        ("~/.claude/settings.json", "{oops"),
        ("~/.hermes/config.yaml", "hooks: {pre_tool_call: [{command: x}]}\n"),
    ] {
        let sandbox = Sandbox::with(&[(path, broken)]);
        sandbox.run(&["init"]).expect(2, &["and run this again", "not guarded"]);
        assert_eq!(sandbox.read(path), broken);
    }
}

#[test]
fn an_untouched_file_comes_back_byte_for_byte_and_an_edited_one_keeps_the_edit() {
    let theirs = r#"{"hooks":{"PreToolUse":[{"hooks":[{"type":"command","command":"inoculate-log hook claude-code"}]}]}}"#;
    let own = [
        ("~/.codex/hooks.json", "{}"),
        ("~/.hermes/config.yaml", "hooks: null\n"),
        ("~/.gemini/settings.json", "{\"a\":1}"),
    ];
    let sandbox = Sandbox::with(&own);
    sandbox.write("~/.claude/settings.json", theirs);
    sandbox.run(&["init"]).expect(0, &[]);
    sandbox.write("~/.claude/settings.json", sandbox.read("~/.claude/settings.json") + "// Later.");
    sandbox.run(&["uninstall"]).expect(0, &[]);
    assert_eq!(own.map(|(path, _)| sandbox.read(path)), own.map(|(_, text)| text));
    let claude = sandbox.read("~/.claude/settings.json");
    assert!(
        claude.contains("inoculate-log")
            && claude.contains("// Later.")
            && !claude.contains("SessionStart")
    );
}

#[test]
fn an_uninstall_that_fails_does_not_say_that_the_hooks_are_gone() {
    let sandbox = Sandbox::with(&[("CLAUDE.md", "Be brief.\n"), ("~/.claude/settings.json", "{}")]);
    sandbox.run(&["init"]).expect(0, &[]);
    sandbox.write("~/.claude/settings.json", sandbox.read("~/.claude/settings.json") + "}");
    assert!(!sandbox.run(&["uninstall"]).expect(2, &["may be left"]).out.contains("gone"));
}
