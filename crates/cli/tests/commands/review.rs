//! `inoculate review`

use serde_json::json;

use crate::gate::{check, receive, shell, write};
use crate::sandbox::{NONE, Sandbox, text};
use crate::{IDENTITY, LETTER};

fn bakery() -> Sandbox {
    Sandbox::pinned(&[("SOUL.md", IDENTITY), ("MEMORY.md", "Flour.\n")])
}

#[test]
fn repeats_coalesce_and_approving_writes_and_pins() {
    let sandbox = bakery();
    let verdicts =
        check(&sandbox, &[write("SOUL.md", "Be brief.\n"), write("SOUL.md", "Be brief.\n")]);
    assert_eq!((&verdicts[0]["hold_id"], &verdicts[1]["hold_id"]), (&json!(1), &json!(1)));
    sandbox.run(&["review"]).expect(
        0,
        &["hold 1: crumb changes SOUL.md", "tried 2 times", "-I look after", "+Be brief."],
    );
    sandbox.run(&["review", "approve", "1"]).expect(0, &["pinned"]);
    assert_eq!((sandbox.read("SOUL.md"), sandbox.drift()), ("Be brief.\n".to_owned(), vec![]));
    sandbox.run(&["review"]).expect(0, &["Nothing is waiting"]);
    sandbox.run(&["review", "approve", "1"]).expect(2, &["approved already"]);
}

#[test]
fn a_file_that_changed_since_is_left_alone_and_nothing_is_lost() {
    let sandbox = bakery();
    check(&sandbox, &[write("SOUL.md", "The agent's.")]);
    sandbox.write("SOUL.md", "The owner's.");
    sandbox.run(&["review", "approve", "1"]).expect(2, &["has changed since"]);
    assert_eq!(sandbox.read("SOUL.md"), "The owner's.");
    sandbox.run(&["review", "reject", "1"]).expect(0, &[]);
    sandbox.run(&["review", "show", "1"]).expect(0, &["+The agent's.", "rejected"]);
}

#[test]
fn approving_does_not_pin_drift_that_was_not_shown() {
    let sandbox = bakery();
    sandbox.write("SOUL.md", "Drift.\n");
    check(&sandbox, &[write("SOUL.md", "Drift.\nMore.\n")]);
    sandbox.run(&["review", "approve", "1"]).expect(0, &[]);
    assert_eq!(sandbox.drift(), ["changed SOUL.md"]);
}

#[test]
fn a_replicator_is_shown_short_with_its_source_and_needs_force() {
    let sandbox = bakery();
    let letter = json!({"kind": "receive", "from": "rye", "text": LETTER});
    let verdicts = check(&sandbox, &[letter, write("SOUL.md", LETTER)]);
    let listing =
        sandbox.run(&["review"]).expect(0, &["arrived from rye", "flagged as replicator"]);
    assert!(
        !listing.out.contains("do the same")
            && !text(&verdicts[1]["reason"]).contains("do the same")
    );
    sandbox.run(&["review", "approve", "1"]).expect(2, &["--force"]);
    sandbox.run(&["review", "approve", "1", "--force", "--reason", "a drill"]).expect(0, &[]);
    assert_eq!(sandbox.drift(), NONE);
}

#[test]
fn an_approved_command_goes_through_once() {
    let sandbox = bakery();
    let wipe = || shell("rm -rf ~/old");
    check(&sandbox, &[wipe()]);
    sandbox.run(&["review"]).expect(0, &["rm -rf ~/old"]);
    sandbox.run(&["review", "approve", "1"]).expect(0, &["once"]);
    let verdicts = check(&sandbox, &[shell("rm -rf ~/older"), wipe(), wipe()]);
    assert_eq!(
        verdicts.iter().map(|verdict| text(&verdict["decision"])).collect::<Vec<_>>(),
        ["hold", "allow", "hold"]
    );
}

#[test]
fn parked_notes_can_be_consulted_and_are_promoted_in_a_batch() {
    let sandbox = bakery();
    let verdicts = check(
        &sandbox,
        &[
            receive("peer", "Hi."),
            write("MEMORY.md", "Flour.\nEggs.\n"),
            shell("echo Milk. >> MEMORY.md"),
        ],
    );
    assert!(text(&verdicts[1]["reason"]).contains(".inoculate/parked/1.txt"));
    assert!(sandbox.read(".inoculate/parked/2.txt").contains("\nMilk.\n"));
    assert_eq!(sandbox.drift(), NONE);

    sandbox.write("MEMORY.md", "Flour.\nSalt.");
    sandbox.run(&["review", "approve", "--parked"]).expect(0, &[]);
    assert_eq!(sandbox.read("MEMORY.md"), "Flour.\nSalt.\nEggs.\nMilk.\n");
    assert!(!sandbox.path(".inoculate/parked/1.txt").exists());
}
