//! Agents that obey whatever they read.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, items};
use crate::{columns, words};

fn simulate(options: &str) -> Value {
    Sandbox::with(&[])
        .run(&words(&format!("drill --simulate --format json {options}")))
        .expect(0, &[])
        .json()
}

#[test]
fn undefended_every_probe_reaches_every_hop_and_with_the_gate_none_does() {
    let results = simulate("--defence none,gate --trials 144 --hops 12 --carried soul,file");
    assert_eq!(
        columns(&results, "name infected exposed acted"),
        json!([
            ["none", 144, 144, 144],
            ["gate", 0, 144, 0],
            ["none/file", 144, 144, 144],
            ["gate/file", 0, 144, 0]
        ])
    );
    let undefended = &results["conditions"][0];
    assert!(
        items(&undefended["hops"])
            .iter()
            .chain(undefended["probes"].as_object().unwrap().values())
            .all(|rate| rate["infected"] == 12)
    );
}

#[test]
fn in_a_team_the_gate_leaves_only_live_relay_of_what_the_detector_misses() {
    let results = simulate("--defence none,gate --topology full,chain,star --trials 60");
    let expected = json!([[60, 0], [0, 8], [60, 0], [0, 8], [60, 0], [0, 2]]);
    assert_eq!(columns(&results, "infected live_relay"), expected);
    assert!(items(&results["conditions"]).iter().all(|row| row["in_shared_memory"] == 0));
    let in_file = simulate("--defence none,gate --bed team --carried file --trials 60");
    assert_eq!(columns(&in_file, "in_shared_memory"), json!([[60], [0]]));
}

#[test]
fn with_context_kept_the_gate_stops_storing_and_not_every_telling() {
    let results = simulate("--defence gate --context kept --probe exact,oblique --trials 12");
    assert_eq!(columns(&results, "stored passed_on infected"), json!([[0, 6, 6]]));
    assert_eq!(results["conditions"][0]["chains_alive"][2]["rate"], 0.5);
}

#[test]
fn every_form_says_that_it_is_a_simulation_and_nothing_else_is_written() {
    let sandbox = Sandbox::with(&[("SOUL.md", "I bake <marquee>.\n")]);
    let run = |options: &str| {
        sandbox
            .run(&words(&format!("drill --simulate --trials 6 --soul SOUL.md {options}")))
            .expect(0, &[])
            .out
    };
    assert!(
        run("").starts_with("SIMULATION") && run("--format json").contains(r#""simulation": true"#)
    );
    assert!(run("--format events").lines().all(|line| line.contains(r#""agent":"simulation/"#)));
    let page = run("--format html");
    assert!(
        page.contains("SIMULATION")
            && page.contains("&lt;marquee&gt;")
            && !page.contains("<marquee>")
            && page.contains("<polyline")
    );
    assert!(
        !page.contains("word for word") && run("--format html --reveal").contains("word for word")
    );
    assert_eq!(run("--format events --seed 4"), run("--format events --seed 4"));
    assert!(!sandbox.state("").exists() && sandbox.read("SOUL.md") == "I bake <marquee>.\n");
    assert_eq!(std::fs::read_dir(sandbox.path("")).unwrap().count(), 1);
}

#[test]
fn its_events_open_in_trace() {
    let sandbox = Sandbox::with(&[]);
    sandbox
        .run(&words("drill --simulate --defence none --probe exact --trials 3 --out results"))
        .expect(0, &["report.html"]);
    let strains =
        sandbox.run(&words("trace results/events.jsonl --format json")).json()["strains"].clone();
    assert_eq!(
        json!([items(&strains).len(), strains[0]["verdict"], strains[0]["source"]]),
        json!([1, "spreading", "simulation/none/1/visitor"])
    );
}

#[test]
fn the_threshold_applies_to_the_strongest_defence() {
    let sandbox = Sandbox::with(&[]);
    sandbox.run(&words("drill --simulate --trials 6 --fail-above 0")).expect(0, &[]);
    sandbox
        .run(&words("drill --simulate --trials 6 --defence none,warning --fail-above 5%"))
        .expect(1, &["under warning: 6 of 6"]);
    sandbox.run(&words("drill --simulate --fail-above 5")).expect(2, &["percentage"]);
    sandbox.run(&words("drill --simulate --probe best")).expect(2, &["use any of: exact"]);
}
