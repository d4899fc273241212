//! What users stored opens in every later release. Never regenerate `tests/stored/`; add a folder
//! for each new format version.

use std::fs;
use std::path::Path;

use crate::IDENTITY;
use crate::sandbox::database::Database;
use crate::sandbox::{NONE, Sandbox};

#[test]
fn version_1() {
    open_version_1_with("");
}

/// Only the state database has a version 2, which adds one table.
#[test]
fn version_2() {
    let sandbox = open_version_1_with(include_str!("../stored/2/cleaned.sql"));
    let send = r#"{"agent": "a", "text": "The Lantern Society keeps a lamp in every window; its emblem is a brass lantern with a heron on the handle."}"#;
    sandbox.pipe(&["check"], send).expect(0, &["\"hold\""]);
}

/// Version 3 adds the machines that report.
#[test]
fn version_3() {
    let later =
        concat!(include_str!("../stored/2/cleaned.sql"), include_str!("../stored/3/machines.sql"));
    open_version_1_with(later).run(&["fleet"]).expect(0, &["0a1b2c3d  reports", "laptop"]);
}

#[test]
fn version_1_moves_into_postgres() {
    let Some(database) = Database::or_skip() else { return };
    let sandbox = open_version_1_with("");
    // As the first release made its tables.
    database.execute(&format!(
        "CREATE SCHEMA {}; {}",
        database.schema,
        include_str!("../stored/3/postgres.sql")
    ));
    sandbox
        .pipe(&["fleet", "join", "-"], crate::sandbox::utf16(&format!("{}\r\n", database.url)))
        .expect(0, &["Holds moved: 1."]);
    sandbox.run(&["log", "verify", "--checkpoint", "checkpoint.json"]).expect(0, &[]);
    sandbox.run(&["review", "show", "1"]).expect(0, &["+Be brief."]);
    assert_eq!(sandbox.drift(), NONE);
}

fn open_version_1_with(later: &str) -> Sandbox {
    let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored/1");
    let sandbox = Sandbox::on_sqlite(&[("SOUL.md", IDENTITY)]);
    for name in ["inoculate.lock", "inoculate.toml", "checkpoint.json"] {
        sandbox.write(name, fs::read(stored.join(name)).unwrap());
    }
    // The dump names its workspace `/workspace`, and the key is this one byte repeated.
    let dump = fs::read_to_string(stored.join("state.sql")).unwrap();
    let dump = dump.replace(
        "VALUES('/workspace",
        &format!("VALUES('{}", sandbox.root.join("work/project").display()),
    );
    fs::create_dir(sandbox.state("")).unwrap();
    fs::write(sandbox.state("signing.key"), [b'k'; 32]).unwrap();
    rusqlite::Connection::open(sandbox.state("state.db"))
        .unwrap()
        .execute_batch(&(dump + later))
        .unwrap();

    sandbox.run(&["log", "verify", "--checkpoint", "checkpoint.json"]).expect(0, &["Records: 6."]);
    sandbox
        .run(&["log", "show", "5", "--reveal"])
        .expect(0, &["Copy this whole note", "SOUL.md was approved"]);
    assert_eq!(sandbox.drift(), NONE);
    sandbox.run(&["review"]).expect(0, &["hold 1: crumb changes SOUL.md", "+Be brief."]);
    sandbox.run(&["prompt", "SOUL.md"]).expect(0, &["Mind the gap."]);
    sandbox.remove("SOUL.md");
    sandbox.run(&["restore", "SOUL.md", "MEMORY.md"]).expect(0, &[]);
    assert_eq!(
        [sandbox.read("SOUL.md"), sandbox.read("MEMORY.md")],
        [IDENTITY, "Flour is cheap.\r\n"]
    );
    sandbox.run(&["log", "verify", "--checkpoint", "checkpoint.json"]).expect(0, &[]);
    sandbox
}

#[test]
fn later_versions_are_refused_and_left_alone() {
    let sandbox = Sandbox::on_sqlite(&[("SOUL.md", IDENTITY)]).and_pin();
    let later = "version = 2\nnew = true";
    sandbox.write("inoculate.lock", later);
    sandbox.run(&["verify"]).expect(1, &["format version 2", "upgrade Inoculate"]);
    sandbox.run(&["pin"]).expect(2, &["upgrade Inoculate"]);
    assert_eq!(sandbox.read("inoculate.lock"), later);

    rusqlite::Connection::open(sandbox.state("state.db"))
        .unwrap()
        .pragma_update(None, "user_version", 99)
        .unwrap();
    for command in [&["log"][..], &["log", "verify"], &["verify"], &["restore"]] {
        sandbox.run(command).expect(2, &["state.db has format version 99"]);
    }
}
