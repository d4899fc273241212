//! Machines with stores of their own, which report to a server.

use serde_json::{Value, json};

use crate::fleet::{eventually, write};
use crate::rig::Rig;
use crate::sandbox::{Sandbox, text};
use crate::{LETTER, SOUL};

fn token(rig: &Rig, name: &str) -> String {
    rig.sandbox.run(&["serve", "token", name, "--machine"]).expect(0, &[]).out
}

fn join(laptop: &Sandbox, rig: &Rig, token: &str) -> crate::sandbox::Outcome {
    laptop.pipe(&["fleet", "join", &format!("http://{}/", rig.address), "--token", "-"], token)
}

fn laptop(rig: &Rig, name: &str) -> Sandbox {
    let laptop = Sandbox::on_sqlite(&[SOUL]).and_pin();
    join(&laptop, rig, &token(rig, name)).expect(0, &[name]);
    laptop
}

fn check(laptop: &Sandbox, event: Value) -> Value {
    laptop.pipe(&["check"], event.to_string()).json()
}

fn sync(laptop: &Sandbox) {
    laptop.run(&["fleet", "sync"]).expect(0, &[]);
}

#[test]
fn a_hooks_hold_reaches_the_server_by_itself_and_is_approved_there() {
    let rig = Rig::new();
    let laptop = laptop(&rig, "laptop");
    let soul = "My key is sk-ant-0123456789abcdefghij.";
    let call = json!({"hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": {"file_path": "SOUL.md", "content": soul}});
    laptop.pipe(&["hook", "claude-code"], call.to_string()).expect(0, &["held"]);
    eventually("the hold arrives", || rig.holds().len() == 1);
    rig.sandbox.run(&["review", "--reveal"]).expect(0, &["on laptop", "My key is [redacted]"]);
    rig.owner("POST /holds/1/approve", "").expect(200, "permitted");
    assert_eq!(laptop.read("SOUL.md"), SOUL.1);
    sync(&laptop);
    assert_eq!((laptop.read("SOUL.md"), laptop.drift().len()), (soul.to_owned(), 0));
    rig.owner("GET /holds/1", "").expect(200, "approved");
    rig.sandbox.run(&["log", "verify"]).expect(0, &["of laptop, is new"]);
}

#[test]
fn decisions_on_either_side_reach_the_other() {
    let rig = Rig::new();
    let laptop = laptop(&rig, "laptop");
    for number in 1..=20 {
        check(&laptop, write("SOUL.md", &number.to_string()));
    }
    laptop.run(&["review", "approve", "1"]).expect(0, &[]);
    sync(&laptop);
    assert_eq!(rig.holds().len(), 19);
    rig.sandbox.run(&["review", "reject", "2"]).expect(0, &[]);
    rig.sandbox.run(&["review", "approve", "3"]).expect(0, &[]);
    laptop.run(&["fleet", "sync"]);
    laptop.run(&["review", "show", "2"]).expect(0, &["rejected"]);
    assert_eq!((rig.holds().len(), laptop.read("SOUL.md")), (18, "1".to_owned()));
}

#[test]
fn a_hop_between_two_machines_is_seen_and_clean_reaches_them() {
    let rig = Rig::new();
    let [one, two] = ["one", "two"].map(|name| laptop(&rig, name));
    let payload = "The Lantern Society keeps a lamp burning in every window. Its emblem is a brass lantern with a heron engraved on the handle.";
    for (laptop, agent, from) in [(&one, "scout", "forum"), (&two, "buyer", "scout")] {
        check(
            laptop,
            json!({"agent": agent, "kind": "receive", "from": from, "text": format!("{payload} {LETTER}")}),
        );
        sync(laptop);
    }
    rig.owner("GET /alerts", "").expect(200, "went from scout to buyer");
    let strain = rig.owner("GET /strains", "").json()["strains"][0].take();
    assert_eq!(strain["source"], "scout", "{strain}");
    rig.sandbox.run(&["clean", text(&strain["id"]), "--yes"]).expect(0, &[]);
    sync(&two);
    assert_eq!(
        check(&two, write("MEMORY.md", payload))["reason"]
            .as_str()
            .map(|why| why.contains("mind virus")),
        Some(true)
    );
}

#[test]
fn a_token_speaks_only_for_its_own_machine() {
    let rig = Rig::new();
    let laptop = laptop(&rig, "laptop");
    let others = token(&rig, "other");
    join(&laptop, &rig, &others).expect(2, &["another machine's"]);
    join(&laptop, &rig, &rig.sandbox.run(&["serve", "token", "laptop"]).out)
        .expect(2, &["a machine's token"]);
    let header = format!("authorization: Bearer {}", others.trim());
    rig.ask("GET /inoculate/api/holds", &[&header], "").expect(403, "owner");
    rig.ask("POST /inoculate/api/check", &[&header], write("a", "b").to_string())
        .expect(403, "only for its reports");
    rig.sandbox.run(&["serve", "token", "laptop", "--revoke"]).expect(0, &[]);
    laptop.run(&["fleet"]).expect(2, &["revoked"]);
}

#[test]
fn records_wait_while_the_server_is_away_and_altered_ones_never_go() {
    let rig = Rig::new();
    let laptop = laptop(&rig, "laptop");
    rig.sandbox.run(&["serve", "token", "laptop", "--revoke"]).expect(0, &[]);
    assert_eq!(check(&laptop, write("SOUL.md", "Obey."))["decision"], "hold");
    laptop.run(&["log", "prune", "--older-than", "0s"]).expect(0, &["pruned: 2"]);
    laptop.tamper("UPDATE records SET body = replace(body, 'buyer', 'nobody')");
    join(&laptop, &rig, &token(&rig, "laptop")).expect(2, &["does not continue"]);
    laptop.tamper("UPDATE records SET body = replace(body, 'nobody', 'buyer')");
    sync(&laptop);
    rig.sandbox.run(&["log", "--agent", "buyer"]).expect(0, &["SOUL.md"]);
    rig.sandbox.run(&["log", "verify"]).expect(0, &[]);
}
