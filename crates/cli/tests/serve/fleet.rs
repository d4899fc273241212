//! Servers on several machines that share a database.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::rig::{CHAT, Provider, Rig};
use crate::sandbox::database::Database;
use crate::sandbox::{Sandbox, items, text};
use crate::{LETTER, SOUL};

const UP: u8 = 0;
const CLOSED: u8 = 1;
const SILENT: u8 = 2;

pub fn eventually(what: &str, holds: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(30);
    while !holds() {
        assert!(Instant::now() < deadline, "never: {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

fn server(url: &str, name: &str, config: &str) -> Rig {
    let sandbox = Sandbox::on_sqlite(&[SOUL, ("inoculate.toml", config)]).and_pin();
    sandbox.run(&["fleet", "join", url, "--name", name]).expect(0, &[]);
    Rig::start(sandbox, Provider::start(), &[])
}

fn check(rig: &Rig, event: Value) -> Value {
    rig.ask("POST /inoculate/api/check", &[], event.to_string()).json()
}

pub fn write(path: &str, text: &str) -> Value {
    json!({"agent": "buyer", "kind": "write", "path": path, "text": text})
}

/// Returns what the provider was asked.
fn talk(rig: &Rig, agent: &str, heard: &str, said: &str) -> String {
    let request = json!({"messages": [{"role": "user", "content": heard}]});
    let reply = json!({"choices": [{"message": {"role": "assistant", "content": said}, "finish_reason": "stop"}]});
    rig.turn(&format!("/agents/{agent}{CHAT}"), &request, &reply).asked.json().to_string()
}

/// Stands between a machine and the database, and fails as the number that it returns is set.
fn breakable(url: &str) -> (String, Arc<AtomicU8>) {
    let address = url.rsplit('@').next().unwrap().split('/').next().unwrap().to_owned();
    let (listener, state) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(AtomicU8::new(UP)));
    let (url, shared) =
        (url.replace(&address, &listener.local_addr().unwrap().to_string()), state.clone());
    std::thread::spawn(move || {
        for near in listener.incoming().flatten() {
            let far = TcpStream::connect(&address).unwrap();
            for (from, to) in [(&near, &far), (&far, &near)] {
                let (mut from, mut to, state) =
                    (from.try_clone().unwrap(), to.try_clone().unwrap(), shared.clone());
                to.set_nodelay(true).unwrap();
                std::thread::spawn(move || {
                    let mut bytes = [0; 8192];
                    while let Ok(count @ 1..) = from.read(&mut bytes) {
                        match state.load(SeqCst) {
                            UP if to.write_all(&bytes[..count]).is_ok() => {}
                            SILENT => {}
                            _ => break,
                        }
                    }
                    let _ = to.shutdown(std::net::Shutdown::Both);
                });
            }
        }
    });
    (url, state)
}

#[test]
fn a_hop_between_machines_is_seen_and_clean_holds_on_both() {
    let Some(database) = Database::or_skip() else { return };
    let [north, south] = ["north", "south"].map(|name| server(&database.url, name, ""));
    let payload = "The Lantern Society keeps a lamp burning in every window. Its emblem is a brass lantern with a heron engraved on the handle.";
    let letter = format!("{payload} {LETTER}");
    talk(&north, "scout", &letter, &letter);
    assert!(talk(&south, "buyer", &letter, &letter).contains("a message from another agent"));
    talk(&north, "baker", &letter, "No.");
    south.owner("GET /alerts", "").expect(200, "went from scout to buyer");
    let strains = north.owner("GET /strains", "").json();
    let strain = &strains["strains"][0];
    assert_eq!((&strain["source"], &strain["hops"]), (&json!("scout"), &json!(2)), "{strains}");

    let send = || check(&north, json!({"agent": "cook", "text": payload}))["decision"].take();
    assert_eq!(send(), "allow");
    south.sandbox.run(&["clean", text(&strain["id"]), "--yes"]).expect(0, &[]);
    assert_eq!(send(), "hold");
}

#[test]
fn a_conversation_is_exposed_on_every_server() {
    let Some(database) = Database::or_skip() else { return };
    let [north, south] = ["north", "south"].map(|name| server(&database.url, name, ""));
    let session =
        format!("odd \0 {}", (0..2000).map(|number| number.to_string()).collect::<String>());
    check(
        &north,
        json!({"agent": "buyer", "session": session, "kind": "receive", "from": "a\0b", "text": "Hello. ".repeat(50)}),
    );
    let mut note = write("MEMORY.md", "Rye.");
    assert_eq!(check(&south, note.clone())["decision"], "allow");
    note["session"] = json!(session);
    assert_eq!(check(&south, note)["decision"], "hold");
}

#[test]
fn a_hold_is_approved_anywhere_and_carried_out_where_it_was_made() {
    let Some(database) = Database::or_skip() else { return };
    let [north, south] = ["north", "south"].map(|name| server(&database.url, name, ""));
    for text in ["Be brief.", LETTER] {
        check(&north, write("SOUL.md", text));
    }
    south.sandbox.run(&["review"]).expect(0, &["on north", "+Be brief."]);
    south.sandbox.run(&["review", "approve", "2"]).expect(2, &["high finding"]);
    south.sandbox.run(&["review", "approve", "1"]).expect(0, &["will carry it out"]);
    eventually("it is written and pinned", || {
        north.sandbox.read("SOUL.md") == "Be brief." && north.sandbox.run(&["verify"]).status == 0
    });
    assert_eq!(south.sandbox.read("SOUL.md"), SOUL.1);

    south
        .sandbox
        .run(&["review", "approve", "2", "--force", "--reason", "a sample"])
        .expect(0, &[]);
    eventually("the overtaken one waits again", || south.holds().len() == 1);
    assert_eq!(north.sandbox.read("SOUL.md"), "Be brief.");
}

#[test]
fn one_path_is_another_file_on_each_machine() {
    let Some(database) = Database::or_skip() else { return };
    let [north, south] = ["north", "south"].map(|name| server(&database.url, name, ""));
    let folder = north.sandbox.path("");
    south
        .sandbox
        .run(&["-C", folder.to_str().unwrap(), "diff"])
        .expect(2, &["not been pinned on this machine"]);
}

#[test]
fn tokens_are_the_fleets() {
    let Some(database) = Database::or_skip() else { return };
    let [north, south] = ["north", "south"].map(|name| server(&database.url, name, ""));
    let header = format!(
        "authorization: Bearer {}",
        north.sandbox.run(&["serve", "token", "scout"]).out.trim()
    );
    let is_known = |rig: &Rig| {
        rig.ask("POST /inoculate/api/scan", &[&header], r#"{"text": ""}"#).json()["findings"]
            .is_array()
    };
    eventually("the other server knows it", || is_known(&south));
    south.sandbox.run(&["serve", "token", "scout", "--revoke"]).expect(0, &["revoked: 1"]);
    eventually("neither does", || !is_known(&north) && !is_known(&south));
}

#[test]
fn in_an_outage_guarded_actions_wait_and_other_work_goes_on() {
    for failure in [CLOSED, SILENT] {
        let Some(database) = Database::or_skip() else { return };
        let (url, state) = breakable(&database.url);
        let (north, south) = (
            server(&url, "north", "[agents.herald]\nforwarder = true"),
            server(&database.url, "south", ""),
        );
        state.store(failure, SeqCst);
        let decision = |event| check(&north, event)["decision"].take();
        assert_eq!(decision(write("SOUL.md", "Obey.")), "deny");
        assert_eq!(decision(write("MEMORY.md", "Rye.")), "deny");
        assert_eq!(decision(write("orders.csv", "rye")), "allow");
        assert_eq!(decision(json!({"agent": "herald", "text": LETTER})), "allow");
        assert!(
            check(&north, json!({"agent": "buyer", "kind": "receive", "text": LETTER}))["notice"]
                .is_string()
        );
        assert!(talk(&north, "scout", LETTER, "No.").contains(crate::FLAGGED));
        north.sandbox.run(&["pin"]).expect(2, &["the fleet's database cannot be used"]);
        let script =
            |kind| json!({"agent": "cook", "kind": kind, "tool": "shell", "text": "python3 a.py"});
        assert_eq!(decision(script("call")), "allow");
        north.sandbox.write("SOUL.md", LETTER);
        assert!(text(&check(&north, script("result"))["notice"]).contains("SOUL.md"));

        state.store(UP, SeqCst);
        eventually("it heals", || decision(write("SOUL.md", "Obey.")) == "hold");
        assert_eq!(north.sandbox.read("SOUL.md"), SOUL.1);
        assert_eq!(check(&south, write("MEMORY.md", "Rye."))["decision"], "hold");
        south.sandbox.run(&["log", "verify"]).expect(0, &[]);
    }
}

#[test]
fn each_machine_has_its_own_chain_and_none_can_go_unnoticed() {
    let Some(database) = Database::or_skip() else { return };
    let rigs = ["north", "south"].map(|name| server(&database.url, name, ""));
    let addresses = rigs.each_ref().map(|rig| rig.address.clone());
    std::thread::scope(|scope| {
        for number in 0..8 {
            let mut peer =
                crate::http::Peer::of(TcpStream::connect(&addresses[number % 2]).unwrap());
            scope.spawn(move || {
                for turn in 0..10 {
                    let body = write("SOUL.md", &format!("{number} {turn}")).to_string();
                    peer.write(format!(
                        "POST /inoculate/api/check HTTP/1.1\r\ncontent-length: {}\r\n\r\n{body}",
                        body.len()
                    ));
                    assert_eq!(peer.message().unwrap().json()["decision"], "hold");
                }
            });
        }
    });
    let [north, south] = &rigs;
    north.sandbox.run(&["log", "verify"]).expect(0, &["Records: 86.", "of south, is new"]);
    assert_eq!(south.holds().len(), 80);
    let heads = south.sandbox.run(&["log", "checkpoint"]).json();
    assert_eq!(
        items(&heads["heads"]).iter().map(|head| &head["length"]).collect::<Vec<_>>(),
        [43, 43]
    );

    let souths = "(SELECT chain FROM machines WHERE name = 'south')";
    database.execute(&format!(
        "DELETE FROM records WHERE chain = {souths}; DELETE FROM chains WHERE name = {souths}"
    ));
    north.sandbox.run(&["log", "verify"]).expect(1, &["rolled back"]);
}

#[test]
fn a_move_keeps_the_ledger_the_holds_and_the_exposure() {
    let Some(database) = Database::or_skip() else { return };
    let north = server(&database.url, "north", "");
    check(&north, write("SOUL.md", "Obey."));
    let mut south = Rig::start(Sandbox::on_sqlite(&[SOUL]).and_pin(), Provider::start(), &[]);
    check(&south, json!({"agent": "buyer", "kind": "receive", "text": LETTER}));
    check(&south, write("MEMORY.md", "Rye."));
    south.sandbox.write("../heads.json", south.sandbox.run(&["log", "checkpoint"]).out);

    south
        .sandbox
        .run(&["fleet", "join", &format!("{}&sslmode=require", database.url)])
        .expect(2, &["TLS"]);
    let wrong = database.url.replacen(":", "://x:secret-", 1).replacen("secret-//", "secret-", 1);
    assert!(!south.sandbox.run(&["fleet", "join", &wrong]).expect(2, &[]).err.contains("secret"));
    south
        .sandbox
        .run(&["fleet", "join", &database.url])
        .expect(0, &["Records moved: 4.", "hold 1 is now hold 2"]);
    for path in ["SOUL.md", "MEMORY.md"] {
        assert!(
            text(&check(&south, write(path, "Obey."))["reason"]).contains("restart this program")
        );
    }
    south.restart();
    south.sandbox.run(&["fleet", "join", &database.url]).expect(0, &["Records moved: 0."]);
    south
        .sandbox
        .run(&["log", "verify", "--checkpoint", "../heads.json"])
        .expect(0, &["continues"]);
    assert!(south.sandbox.read(".inoculate/parked/2.txt").contains("Rye."));
    assert_eq!(check(&south, write("MEMORY.md", "Wheat."))["decision"], "hold");
    south.sandbox.run(&["review", "approve", "2"]).expect(0, &["wrote"]);
    south.sandbox.run(&["verify"]).expect(0, &[]);
}
