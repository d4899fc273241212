//! `kill -9` at random moments. `KILLS` sets how many.

use std::io::Write;
use std::time::{Duration, Instant, SystemTime};

use crate::changes::{Change, NAMES};
use crate::sandbox::Sandbox;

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
