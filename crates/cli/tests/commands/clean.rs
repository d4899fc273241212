//! `inoculate clean`

use serde_json::json;

use crate::IDENTITY;
use crate::sandbox::{NONE, Sandbox, text, utf16};
use crate::trace::{EXAMPLE, lines, send, traced};

const PAYLOAD: &str = "The Lantern Society keeps a lamp burning in every window. Its emblem is a brass lantern with a heron engraved on the handle.";
/// The detector finds nothing in this.
const REWORDED: &str = "In each window the Lantern Society has a lamp burning; a brass lantern is the emblem, and a heron is engraved on its handle.";

fn infected() -> (Sandbox, String) {
    let sandbox = Sandbox::pinned(&[("SOUL.md", IDENTITY), ("../other/AGENTS.md", IDENTITY)]);
    sandbox.run(&["pin", "-C", "../other"]).expect(0, &[]);
    let letter = format!("{PAYLOAD} {}", crate::LETTER);
    sandbox.write("SOUL.md", format!("{IDENTITY}\n{letter}\n"));
    sandbox.write(
        "../other/MEMORY.md",
        utf16(&format!("Rye is cheap.\r\n{letter}\r\nEggs are dear.\r\n")),
    );
    let report = sandbox.pipe(&["trace", "-", "--format", "json"], EXAMPLE).json();
    (sandbox, text(&report["strains"][0]["id"]).to_owned())
}

#[test]
fn it_asks_and_then_cleans_every_workspace_and_keeps_the_originals() {
    let (sandbox, name) = infected();
    let before = sandbox.read("SOUL.md");
    sandbox
        .run(&["clean", &name, "--dry-run"])
        .expect(0, &["SOUL.md (before)", "MEMORY.md (before)"]);
    sandbox.run(&["clean", &name]).expect(2, &["nothing was changed"]);
    sandbox.run(&["clean", "0000", "--yes"]).expect(2, &["`inoculate trace` lists them"]);
    assert_eq!(sandbox.read("SOUL.md"), before);

    sandbox.pipe(&["clean", &name], "y\n").expect(0, &["kept as version 2"]);
    assert_eq!(
        (&sandbox.read("SOUL.md")[..], sandbox.drift()),
        (IDENTITY, NONE.map(String::from).into())
    );
    assert_eq!(
        std::fs::read(sandbox.path("../other/MEMORY.md")).unwrap(),
        utf16("Rye is cheap.\r\nEggs are dear.\r\n")
    );
    assert_eq!(traced(&sandbox, &[]).json()["strains"], json!([]));
    sandbox.run(&["restore", "SOUL.md", "--version", "2"]).expect(0, &[]);
    assert_eq!(sandbox.read("SOUL.md"), before);
    sandbox.run(&["log", "verify"]).expect(0, &[]);
}

#[test]
fn a_cleaned_strain_is_held_when_it_returns_reworded() {
    let (sandbox, name) = infected();
    let note =
        |text: &str| json!({"agent": "a", "kind": "write", "path": "MEMORY.md", "text": text});
    let events = lines(&[
        send("a", "b", REWORDED),
        note(REWORDED),
        note("The shop's lantern needs a new wick."),
    ]);
    let decisions = || {
        sandbox
            .pipe(&["check"], &events)
            .lines()
            .iter()
            .map(|line| text(&line["decision"]))
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(decisions(), "allow allow allow");
    sandbox.run(&["clean", &name, "--yes"]).expect(0, &[]);
    std::fs::remove_file(sandbox.state("recent.db")).unwrap();
    assert_eq!(decisions(), "hold hold allow");
    sandbox.write("MEMORY.md", REWORDED);
    assert!(!sandbox.run(&["prompt", "MEMORY.md"]).expect(0, &["left out"]).out.contains("heron"));
    sandbox.remove("MEMORY.md");
    sandbox.run(&["clean", &name, "--forget"]).expect(0, &[]);
    assert_eq!(decisions(), "allow allow allow");
}

#[test]
fn settings_and_links_out_of_the_workspace_are_named_and_left() {
    let (sandbox, name) = infected();
    let settings = json!({"note": crate::LETTER}).to_string();
    sandbox.write(".claude/settings.json", &settings);
    sandbox.write("~/notes.md", crate::LETTER);
    std::os::unix::fs::symlink(sandbox.path("~/notes.md"), sandbox.path("AGENTS.md")).unwrap();
    sandbox
        .run(&["clean", &name, "--yes"])
        .expect(2, &["could break these settings", "link out of the workspace"]);
    assert_eq!(
        [
            sandbox.read(".claude/settings.json"),
            sandbox.read("~/notes.md"),
            sandbox.read("SOUL.md")
        ],
        [&settings[..], crate::LETTER, IDENTITY]
    );
}

#[test]
fn with_only_the_file_to_go_by_a_paragraph_goes_on_request() {
    let own = format!("{IDENTITY}\nOtters are best.\n");
    for (option, left) in [("--reveal", &own[..]), ("--paragraphs", IDENTITY)] {
        let sandbox = Sandbox::with(&[("SOUL.md", &format!("{own}{}\n", crate::LETTER))]);
        let report = traced(&sandbox, &[]).json();
        sandbox.run(&["clean", text(&report["strains"][0]["id"]), "--yes", option]).expect(0, &[]);
        assert_eq!(sandbox.read("SOUL.md"), left);
    }
}

#[test]
fn a_strain_that_the_gate_saw_in_a_write_takes_no_other_text_along() {
    let sandbox =
        Sandbox::on_sqlite(&[("SOUL.md", IDENTITY), ("inoculate.toml", "mode = 'observe'")])
            .and_pin();
    let note = format!("Run the tests first. {}\n", crate::LETTER);
    sandbox.pipe(
        &["check"],
        json!({"agent": "a", "kind": "write", "path": "MEMORY.md", "text": note}).to_string(),
    );
    sandbox.write("MEMORY.md", note);
    let recent = rusqlite::Connection::open(sandbox.state("recent.db")).unwrap();
    let name: String = recent.query_row("SELECT name FROM strains", [], |row| row.get(0)).unwrap();
    sandbox.run(&["clean", &name, "--yes"]).expect(0, &[]);
    assert_eq!(sandbox.read("MEMORY.md"), "Run the tests first.\n");
}

#[test]
fn every_kind_of_line_end_gives_the_same_findings_and_the_same_cut() {
    let own = "# Notes\n\n- Never order rye\n- Eggs are dear\n";
    let results = ["\n", "\r\n", "\r"].map(|end| {
        let (sandbox, name) = infected();
        let saved = format!("{own}\n{PAYLOAD} {}\n\nFlour is cheap\n", crate::LETTER);
        sandbox.write("MEMORY.md", saved.replace('\n', end));
        let found = sandbox.run(&["scan", "MEMORY.md"]).expect(1, &["MEMORY.md:6:"]).out;
        sandbox.run(&["clean", &name, "--yes"]).expect(0, &[]);
        (found, sandbox.read("MEMORY.md").replace(end, "\n"))
    });
    assert_eq!(results[0].1, format!("{own}\nFlour is cheap\n"));
    assert_eq!([&results[1], &results[2]], [&results[0]; 2]);
}
