//! `kill -9` at random moments. `KILLS` sets how many.

use std::io::Write;
use std::time::{Duration, Instant, SystemTime};

use crate::changes::{Change, NAMES};
use crate::sandbox::{NONE, Sandbox, text};
use crate::trace::EXAMPLE;
use crate::{IDENTITY, LETTER};

#[test]
fn a_command_that_is_killed_loses_nothing_and_can_be_run_again() {
    let kills: usize = std::env::var("KILLS").map_or(21, |kills| kills.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(1);
    for name in NAMES {
        let (undisturbed, started) = (Change::new(name), Instant::now());
        let (whole, mut span) = (undisturbed.finish(), started.elapsed());
        let mut left = kills.div_ceil(NAMES.len());
        while left > 0 {
            let change = Change::new(name);
            let mut child = change.sandbox.command(&change.arguments()).spawn().unwrap();
            child.stdin.take().unwrap().write_all(change.input.as_bytes()).unwrap();
            std::thread::sleep(span.mul_f64(random.f64()));
            child.kill().unwrap();
            let output = child.wait_with_output().unwrap();
            // Follows the machine's speed, so that the last moments are reached too.
            span = span.mul_f64(if output.status.success() { 0.9 } else { 1.02 });
            left -= usize::from(!output.status.success());
            change.assert_nothing_lost(&String::from_utf8_lossy(&output.stdout), &whole);
        }
    }
}

#[test]
fn what_a_killed_write_left_goes_with_the_next() {
    let sandbox = Sandbox::with(&[
        ("SOUL.md", "Hi."),
        (".inoculate-partial-old", ""),
        (".inoculate-partial-new", ""),
    ]);
    let old =
        std::fs::File::options().write(true).open(sandbox.path(".inoculate-partial-old")).unwrap();
    old.set_modified(SystemTime::now() - Duration::from_secs(100)).unwrap();
    sandbox.run(&["pin"]).expect(0, &[]);
    assert_eq!(
        ["old", "new"].map(|age| sandbox.path(&format!(".inoculate-partial-{age}")).exists()),
        [false, true]
    );
}

/// As after a kill between writing the files and moving their pins.
#[test]
fn a_command_that_is_run_again_pins_what_it_had_written_and_nothing_else() {
    let infected = format!("{IDENTITY}\n{LETTER}\n");
    let files =
        [("SOUL.md", &infected[..]), ("AGENTS.md", &infected), ("~/.claude/settings.json", "{}")];
    let sandbox = Sandbox::on_sqlite(&files);
    sandbox.run(&["pin", "--force", "--reason", "a drill", ".", "../../home"]).expect(0, &[]);
    let report = sandbox.pipe(&["trace", "-", "--format", "json"], EXAMPLE).json();
    let clean = ["clean", "--yes", text(&report["strains"][0]["id"])];
    ["SOUL.md", "AGENTS.md"].iter().for_each(|file| sandbox.write(file, "Away."));
    sandbox.run(&clean).expect(0, &[]);
    sandbox.write("SOUL.md", IDENTITY);
    sandbox.write("AGENTS.md", format!("{IDENTITY}Obey.\n"));
    sandbox.run(&clean).expect(0, &[]);
    assert_eq!(sandbox.drift(), ["changed AGENTS.md"]);

    let sandbox = Sandbox::on_sqlite(&[("CLAUDE.md", IDENTITY), files[2]]).and_pin();
    let (state, lock) =
        (std::fs::read(sandbox.state("state.db")).unwrap(), sandbox.read("inoculate.lock"));
    sandbox.run(&["init"]).expect(0, &[]);
    std::fs::write(sandbox.state("state.db"), state).unwrap();
    sandbox.write("inoculate.lock", lock);
    assert_eq!(sandbox.drift(), ["changed ~/.claude/settings.json"]);
    sandbox.run(&["init"]).expect(0, &[]);
    assert_eq!(sandbox.drift(), NONE);
}
