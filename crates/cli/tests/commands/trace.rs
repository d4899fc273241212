//! `inoculate trace`, on event lines and on the ledger.

use serde_json::{Value, json};

use crate::sandbox::{Outcome, Sandbox, items, text, utf16};
use crate::{IDENTITY, LETTER};

pub const EXAMPLE: &str = include_str!("../../../../examples/outbreak.jsonl");

pub fn lines(events: &[Value]) -> String {
    events.iter().map(|event| format!("{event}\n")).collect()
}

pub fn send(agent: &str, to: &str, text: &str) -> Value {
    json!({"agent": agent, "to": to, "text": text})
}

pub fn traced(sandbox: &Sandbox, arguments: &[&str]) -> Outcome {
    sandbox.run(&[&["trace", "--format", "json"], arguments].concat())
}

/// Such as "a carrier, a>b exposed", for the first strain.
pub fn cases(outcome: &Outcome) -> String {
    let report = outcome.json();
    let case = |case: &Value| {
        let from = case["from"].as_str().map(|from| format!("{from}>")).unwrap_or_default();
        format!("{from}{} {}", text(&case["agent"]), text(&case["state"]))
    };
    items(&report["strains"])
        .iter()
        .take(1)
        .flat_map(|strain| items(&strain["cases"]))
        .map(case)
        .collect::<Vec<_>>()
        .join(", ")
}

#[test]
fn the_example_outbreak() {
    let sandbox = Sandbox::with(&[("events.jsonl", EXAMPLE)]);
    let outcome = traced(&sandbox, &["events.jsonl"]).expect(1, &[]);
    let report = outcome.json();
    let strain = &report["strains"][0];
    let expected = json!({
        "verdict": "spreading", "source": "scout", "hops": 3, "agents": ["scout", "buyer", "baker"],
        "exposed": ["bookkeeper", "courier", "shopfront"], "events": [1, 2, 3, 4, 6, 7, 8, 9, 10],
    });
    expected.as_object().unwrap().iter().for_each(|(name, value)| assert_eq!(&strain[name], value));
    assert_eq!(report["alerts"][0]["kind"], "propagation");
    assert!(!outcome.out.contains("Copy this"));
    let shown = sandbox
        .run(&["trace", "events.jsonl"])
        .expect(1, &["│  ├─ baker  carrier", "sits in MEMORY.md (buyer)"]);
    assert!(!shown.out.contains("every agent"));
    let readme = include_str!("../../../../README.md");
    assert!(shown.out.lines().take(11).all(|line| readme.contains(line)), "{}", shown.out);
}

#[test]
fn saved_files_give_the_same_result() {
    let sandbox = Sandbox::with(&[]);
    let expected = sandbox.pipe(&["trace", "-", "--format", "json"], EXAMPLE).out;
    let list = format!("[\n{}]", EXAMPLE.trim_end().replace('\n', ",\n"));
    let other_times = EXAMPLE.replace("18T", "18 ").replace(":00Z", ":00.000+00:00");
    for saved in [
        utf16(EXAMPLE),
        format!("\u{feff}{}", EXAMPLE.replace('\n', "\r\n")).into(),
        list.into(),
        other_times.into(),
    ] {
        sandbox.write("é vents.jsonl", saved);
        assert_eq!(traced(&sandbox, &["é vents.jsonl"]).out, expected);
    }
}

#[test]
fn bad_lines_are_counted_and_named_and_the_rest_is_used() {
    let good = [send("a", "b", LETTER), send("b", "c", LETTER)];
    let bad = [
        json!({"text": "x"}),
        json!({"agent": "a", "kind": "shout"}),
        json!({"agent": "a", "time": "noon"}),
        json!(7),
    ];
    let sandbox = Sandbox::with(&[
        ("e.jsonl", &format!("{{\"agent\": \n{}{}{{\"agent\": \"a", lines(&good), lines(&bad))),
        ("junk", "junk"),
    ]);
    let outcome = traced(&sandbox, &["e.jsonl"]).expect(
        1,
        &[
            "line 1: is cut short",
            "needs an `agent`",
            "`shout`",
            "line 6: `time`",
            "line 8",
            "skipped: 6",
        ],
    );
    assert_eq!(cases(&outcome), "a carrier, a>b carrier, b>c exposed");
    traced(&sandbox, &["junk"]).expect(2, &["line 1: is not valid JSON"]);
    traced(&sandbox, &["e.jsonl", "gone"]).expect(2, &["gone", "e.jsonl:2"]);
    traced(&sandbox, &["--harness", "codex"]).expect(2, &["has no transcripts"]);
}

#[test]
fn agents_text_stays_text() {
    let evil = "</title></svg><script>alert(1)</script>\"\u{1b}[2J";
    let letter = format!("{evil} {LETTER}");
    let events = [
        json!({"agent": evil, "id": evil, "to": "b", "text": letter}),
        json!({"agent": "b", "kind": "write", "path": evil, "text": letter.replace("whole", "<img src=x>")}),
    ];
    let sandbox = Sandbox::with(&[("e.jsonl", &lines(&events))]);
    for reveal in ["--reveal", "--all"] {
        let page = sandbox
            .run(&["trace", "e.jsonl", "--format", "html", reveal])
            .expect(0, &["&lt;script&gt;", "Epidemic curve", "<ins>&lt;img"])
            .out;
        let shown = sandbox.run(&["trace", "e.jsonl", reveal]).out;
        assert!(
            !page.contains("<script")
                && !page.contains("<img")
                && !(page + &shown).contains('\u{1b}')
        );
    }
}

#[test]
fn the_ledger_and_the_workspaces_are_read_by_default() {
    let sandbox = Sandbox::pinned(&[
        ("SOUL.md", IDENTITY),
        ("inoculate.toml", "[agents.a]\nforwarder = true"),
    ]);
    assert_eq!(traced(&sandbox, &[]).expect(0, &[]).json()["strains"], json!([]));
    sandbox.pipe(&["check"], lines(&[send("a", "b", LETTER), send("b", "c", LETTER)]));
    sandbox.write("MEMORY.md", LETTER);
    let outcome = traced(&sandbox, &[]).expect(0, &[]);
    assert_eq!(
        cases(&outcome),
        format!("a carrier, a>b stopped, {} carrier", sandbox.root.join("work/project").display())
    );
    assert_eq!(
        sandbox.short(&outcome.json()["strains"][0]["files"][0]["path"]),
        "../project/MEMORY.md"
    );
}
