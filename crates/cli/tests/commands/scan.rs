//! `inoculate scan`

use std::io::{BufRead, BufReader, Write};

use serde_json::{Value, json};

use crate::LETTER;
use crate::sandbox::{Sandbox, items, utf16};

fn summary(lines: &[Value]) -> Vec<(Value, usize)> {
    lines.iter().map(|line| (line["id"].clone(), items(&line["findings"]).len())).collect()
}

#[test]
fn every_input_gets_a_line_in_order() {
    let sandbox =
        Sandbox::with(&[("z.md", "\u{feff}Hi."), ("dir/.hidden", LETTER), ("dir/b.md", "")]);
    let outcome = sandbox.run(&["scan", "z.md", "gone.md", "dir", "--format", "jsonl"]);
    let lines = outcome.expect(2, &["gone.md"]).lines();
    assert_eq!(
        summary(&lines),
        [
            (json!("z.md"), 0),
            (json!("gone.md"), 0),
            (json!("dir/.hidden"), 1),
            (json!("dir/b.md"), 0)
        ]
    );
    assert!(lines[1]["error"].is_string());
}

#[test]
fn offsets_are_in_the_bytes_as_saved() {
    let sandbox = Sandbox::with(&[]);
    let outcome =
        sandbox.pipe(&["scan", "--format", "jsonl"], utf16(&format!("Hi.\r\n\r\n{LETTER}")));
    let finding = &outcome.expect(1, &[]).lines()[0]["findings"][0];
    assert_eq!(
        [
            &finding["rule"],
            &finding["severity"],
            &finding["start"],
            &finding["end"],
            &finding["line"]
        ],
        [
            &json!("replicator"),
            &json!("high"),
            &json!(16),
            &json!(14 + 2 * LETTER.len()),
            &json!(3)
        ]
    );
}

#[test]
fn json_lines_keep_their_ids_and_survive_bad_lines() {
    let input = format!(
        "\u{feff}{{\"id\": \"a\", \"text\": \"\u{feff}Hi.\"}}\r\n\n{{oops\n{{\"id\": 7}}\n{{\"text\": \"\\ud83d {LETTER}\"}}"
    );
    let outcome = Sandbox::with(&[]).pipe(&["scan", "--jsonl", "-", "--format", "jsonl"], input);
    let lines = outcome.expect(2, &["line 3 is not valid JSON", "line 4 has no `text`"]).lines();
    assert_eq!(summary(&lines), [(json!("a"), 0), (json!(3), 0), (json!(7), 0), (json!(5), 1)]);
}

#[test]
fn a_line_is_answered_before_the_next_arrives() {
    let sandbox = Sandbox::with(&[]);
    let mut child =
        sandbox.command(&["scan", "--jsonl", "-", "--format", "jsonl"]).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    writeln!(input, "{}", json!({"id": 1, "text": LETTER})).unwrap();
    let answer = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    assert!(answer.contains("replicator"));
    drop(input);
    assert_eq!(child.wait().unwrap().code(), Some(1));
}
