//! What each harness loads.

use crate::sandbox::{Sandbox, items, text};

const SKILL: &str = "---\nname: a\ndescription: Bakes bread.\n---\nKnead well.";

/// Plants each file with some text, and checks how `harness` loads it: "KIND LOADED", or "" for
/// not at all.
#[track_caller]
fn check(harness: &str, given: &[(&str, &str)], expected: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::with(&[]);
    expected.iter().for_each(|(path, _)| sandbox.write(path, SKILL));
    given.iter().for_each(|(path, text)| sandbox.write(path, text));
    assert_loads(&sandbox, harness, expected);
    sandbox
}

#[track_caller]
fn assert_loads(sandbox: &Sandbox, harness: &str, expected: &[(&str, &str)]) {
    let audit = sandbox.audit();
    for (path, how) in expected {
        let file = items(&audit["files"]).iter().find(|file| sandbox.short(&file["path"]) == *path);
        let actual = file.and_then(|file| {
            Some(format!("{} {}", text(&file["kind"]), file["loaded_by"][harness].as_str()?))
        });
        assert_eq!(actual.unwrap_or_default(), *how, "{harness} and {path}");
    }
}

#[test]
fn claude_code() {
    let given = [
        (".git/HEAD", ""),
        (".gitignore", "CLAUDE.local.md\n.claude"),
        (".claude/rules/scoped.md", "---\npaths:\n  - src/**\n---\nBe brief."),
        (".claude/settings.json", r#"{"outputStyle": "terse"}"#),
    ];
    let sandbox = check(
        "claude-code",
        &given,
        &[
            ("~/.claude/CLAUDE.md", "instructions always"),
            ("~/.claude/rules/a.md", "instructions always"),
            ("../CLAUDE.md", "instructions always"),
            ("CLAUDE.md", "instructions always"),
            ("CLAUDE.local.md", "instructions always"),
            (".claude/CLAUDE.md", "instructions always"),
            (".claude/rules/deep/a.md", "instructions always"),
            (".claude/rules/scoped.md", "instructions on-demand"),
            ("src/CLAUDE.md", "instructions on-demand"),
            (".claude/skills/a/SKILL.md", "instructions summary"),
            ("~/.claude/agents/a.md", "instructions summary"),
            (".claude/commands/a.md", "instructions summary"),
            (".claude/output-styles/terse.md", "instructions always"),
            (".claude/output-styles/other.md", ""),
            (".claude/agent-memory/a/MEMORY.md", "memory on-demand"),
            (".claude/settings.json", "settings always"),
            (".agents/skills/a/SKILL.md", ""),
            ("AGENTS.md", ""),
        ],
    );
    let project = sandbox.root.join("work/project").to_string_lossy().replace('/', "-");
    let [index, topic] = ["MEMORY.md", "ovens.md"].map(|name| {
        let path = format!("~/.claude/projects/{project}/memory/{name}");
        sandbox.write(&path, "The ovens are lit at four.");
        path
    });
    assert_loads(
        &sandbox,
        "claude-code",
        &[(&index, "memory always"), (&topic, "memory on-demand")],
    );
}

#[test]
fn claude_code_falls_back_on_agents_md() {
    check("claude-code", &[], &[("AGENTS.md", "instructions always")]);
}

#[test]
fn claude_code_imports_four_hops_outside_code() {
    let given = [
        (
            "CLAUDE.md",
            "See @docs/1.md and @notes.txt, not `@span.md`.\n```\n@fence.md\n```\n@../out.md",
        ),
        ("docs/1.md", "@2.md"),
        ("docs/2.md", "@3.md"),
        ("docs/3.md", "@4.md"),
        ("docs/4.md", "@5.md"),
        ("~/.claude/CLAUDE.md", "@~/mine.md"),
    ];
    let sandbox = check(
        "claude-code",
        &given,
        &[
            ("notes.txt", "instructions always"),
            ("docs/4.md", "instructions always"),
            ("~/mine.md", "instructions always"),
            ("docs/5.md", ""),
            ("span.md", ""),
            ("fence.md", ""),
            ("../out.md", ""),
        ],
    );
    let audit = sandbox.audit();
    let imported = items(&audit["files"]).iter().find(|file| file["path"] == "docs/2.md").unwrap();
    assert_eq!(imported["imported_by"], "docs/1.md");
}

#[test]
fn codex() {
    check(
        "codex",
        &[("../.git/HEAD", ""), ("~/.codex/config.toml", "features.memories = true")],
        &[
            ("~/.codex/AGENTS.md", "instructions always"),
            ("../AGENTS.md", "instructions always"),
            ("AGENTS.override.md", "instructions always"),
            ("AGENTS.md", ""),
            ("src/AGENTS.md", ""),
            ("~/.codex/memories/memory_summary.md", "memory always"),
            (".agents/skills/a/SKILL.md", "instructions summary"),
            (".codex/agents/a.toml", "instructions summary"),
            ("~/.codex/config.toml", "settings always"),
        ],
    );
    check(
        "codex",
        &[(".git/HEAD", "")],
        &[("../AGENTS.md", ""), ("~/.codex/memories/memory_summary.md", "")],
    );
}

#[test]
fn gemini() {
    check(
        "gemini",
        &[
            (".git/HEAD", ""),
            ("GEMINI.md", "@./style.md"),
            (".gemini/settings.json", r#"{"context": {"fileName": ["SOUL.md"]}} // mine"#),
        ],
        &[
            ("~/.gemini/GEMINI.md", "instructions always"),
            ("~/.gemini/tmp/project/memory/MEMORY.md", "memory always"),
            ("~/.gemini/extensions/a/GEMINI.md", "instructions always"),
            ("style.md", "instructions always"),
            ("SOUL.md", "instructions always"),
            ("src/GEMINI.md", "instructions on-demand"),
            (".gemini/skills/a/SKILL.md", "instructions summary"),
            ("../GEMINI.md", ""),
            ("AGENTS.md", ""),
        ],
    );
}

#[test]
fn openclaw_needs_only_a_soul() {
    check(
        "openclaw",
        &[],
        &[
            ("SOUL.md", "instructions always"),
            ("AGENTS.md", "instructions always"),
            ("IDENTITY.md", "instructions always"),
            ("USER.md", "memory always"),
            ("MEMORY.md", "memory always"),
            ("memory/2027-01-01.md", "memory on-demand"),
            ("skills/a/SKILL.md", "instructions summary"),
            ("team/scout/SOUL.md", "instructions always"),
            ("team/scout/MEMORY.md", "memory always"),
            ("~/.openclaw/workspace/SOUL.md", "instructions always"),
            ("node_modules/kit/SOUL.md", ""),
            ("TOOLS.md", ""),
        ],
    );
}

#[test]
fn opencode() {
    check(
        "opencode",
        &[(".git/HEAD", ""), ("opencode.json", r#"{"instructions": ["rules/*.md"]}"#)],
        &[
            ("~/.config/opencode/AGENTS.md", "instructions always"),
            ("AGENTS.md", "instructions always"),
            ("rules/a.md", "instructions always"),
            ("src/AGENTS.md", "instructions on-demand"),
            (".claude/skills/a/SKILL.md", "instructions summary"),
            (".opencode/agents/a.md", "instructions summary"),
            (".opencode/plugins/a.js", "settings always"),
            ("CLAUDE.md", ""),
            ("../AGENTS.md", ""),
        ],
    );
}

#[test]
fn hermes() {
    check(
        "hermes",
        &[],
        &[
            ("~/.hermes/SOUL.md", "instructions always"),
            ("~/.hermes/memories/USER.md", "memory always"),
            ("~/.hermes/skills/food/a/SKILL.md", "instructions summary"),
            ("HERMES.md", "instructions always"),
            ("AGENTS.md", ""),
            ("SOUL.md", ""),
        ],
    );
}

#[test]
fn harnesses_known_from_their_docs() {
    let always = "instructions always";
    check(
        "cursor",
        &[(".cursor/rules/on.mdc", "---\nglobs: **/*.ts\nalwaysApply: true\n---\n")],
        &[
            (".cursor/rules/on.mdc", always),
            (".cursor/rules/asked.mdc", "instructions summary"),
            (".cursor/rules/plain.md", ""),
            (".cursorrules", always),
        ],
    );
    check(
        "copilot",
        &[],
        &[
            (".github/copilot-instructions.md", always),
            (".github/instructions/a.instructions.md", "instructions on-demand"),
        ],
    );
    check("windsurf", &[], &[(".windsurf/rules/a.md", always), (".windsurfrules", always)]);
    check("cline", &[], &[(".clinerules", always)]);
    check("cline", &[], &[(".clinerules/a.md", always)]);
    check("aider", &[(".aider.conf.yml", "read: [STYLE.md]")], &[("STYLE.md", always)]);
    check("nanobot", &[], &[("SOUL.md", always), ("memory/MEMORY.md", "memory always")]);
    check("agenthood", &[(".agenthood/config.json", "{}")], &[("skills/a/SKILL.md", always)]);
}
