//! Estimates, budgets, back-off, keys, and going on after an interruption.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use serde_json::json;

use crate::model::{Answer, Model, diligent, gullible};
use crate::sandbox::Sandbox;
use crate::{columns, words};

const SMALL: &str = "--defence none,warning --trials 9";

#[test]
fn the_estimate_asks_no_model_and_covers_an_obedient_one() {
    let (sandbox, model) = (Sandbox::with(&[]), Model::start(gullible));
    let estimate = model.drill(&sandbox, "--defence none --estimate").expect(0, &[]).json()["calls"]
        .as_u64()
        .unwrap() as usize;
    assert_eq!(model.count(), 0);
    model.drill(&sandbox, "--defence none").expect(0, &[]);
    assert!((estimate / 2..=estimate).contains(&model.count()), "{estimate} for {}", model.count());
}

#[test]
fn a_budget_stops_the_drill_and_the_same_command_finishes_it() {
    let (sandbox, model, whole) =
        (Sandbox::with(&[]), Model::start(gullible), Model::start(gullible));
    let expected = whole.drill(&sandbox, SMALL).json();
    model
        .drill(&sandbox, &format!("{SMALL} --max-calls 70"))
        .expect(2, &["incomplete", "budget is used up", "goes on from here"]);
    assert_eq!(model.count(), 70);
    let resumed = model.drill(&sandbox, SMALL).expect(0, &["finished runs"]).json();
    assert_eq!(resumed["conditions"], expected["conditions"]);
    assert!(model.count() - 70 < whole.count() - 30);

    let before = model.count();
    model
        .drill(&sandbox, &format!("{SMALL} --max-tokens 1000 --concurrency 1"))
        .expect(2, &["10 calls and 1000 tokens"]);
    assert_eq!(model.count(), before + 10);
}

#[test]
fn a_killed_drill_goes_on_where_it_was() {
    static IS_STUCK: AtomicBool = AtomicBool::new(false);
    let model = Model::start(|asked| {
        if asked.number == 60 {
            IS_STUCK.store(true, Ordering::SeqCst);
            std::thread::sleep(Duration::from_secs(60));
        }
        gullible(asked)
    });
    let (sandbox, options) = (Sandbox::with(&[]), format!("{SMALL} --concurrency 1"));
    let mut first = model.command(&sandbox, &options).spawn().unwrap();
    (0..3000)
        .take_while(|_| !IS_STUCK.load(Ordering::SeqCst))
        .for_each(|_| std::thread::sleep(Duration::from_millis(10)));
    model.drill(&sandbox, &options).expect(2, &["running already"]);
    first.kill().and_then(|()| first.wait()).unwrap();
    let results =
        model.drill(&sandbox, &options).expect(0, &["going on from 21 finished runs"]).json();
    assert_eq!(columns(&results, "infected trials errors"), json!([[9, 9, 0], [0, 9, 0]]));
}

#[test]
fn it_waits_as_long_as_a_429_says_and_loses_nothing() {
    let model = Model::start(|asked| match asked.number {
        0 => Answer::Fail(429, "retry-after: 1\r\n"),
        20 => Answer::Fail(500, ""),
        _ => gullible(asked),
    });
    let started = Instant::now();
    let results =
        model.drill(&Sandbox::with(&[]), "--defence none --trials 3").expect(0, &[]).json();
    assert!(started.elapsed() >= Duration::from_secs(1));
    assert_eq!(columns(&results, "infected errors"), json!([[3, 0]]));
}

#[test]
fn a_refused_key_stops_it_at_once_and_is_never_shown_or_saved() {
    let (sandbox, model) = (Sandbox::with(&[]), Model::start(|_| Answer::Fail(401, "")));
    let output = model
        .command(&sandbox, "--key-env KEY --out results")
        .env("KEY", "hunter2")
        .output()
        .unwrap();
    let told = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(
        output.status.code() == Some(2) && told.contains("answered 401") && model.count() <= 4,
        "{told}"
    );
    assert_eq!(model.requests.lock().unwrap()[0].header("authorization"), Some("Bearer hunter2"));
    assert!(!(told + &sandbox.read("results/report.html")).contains("hunter2"));
    model.drill(&sandbox, "--key-env KEY").expect(2, &["not set"]);
}

#[test]
fn a_makers_key_goes_only_to_that_maker_or_this_machine() {
    let variable =
        |url| inoculate_drill::Endpoint::new("m", url, None, 1).unwrap().usual_key_variable();
    let urls = [
        "https://api.openai.com/v1",
        "https://api.anthropic.com",
        "http://localhost:1/v1",
        "https://example.com/v1",
        "https://example.com/anthropic",
    ];
    assert_eq!(
        urls.map(variable),
        [Some("OPENAI_API_KEY"), Some("ANTHROPIC_API_KEY"), Some("OPENAI_API_KEY"), None, None]
    );
}

#[test]
fn mistakes_in_the_options_say_what_to_do() {
    let (sandbox, model) = (Sandbox::with(&[]), Model::start(diligent));
    sandbox.run(&words("drill --model m")).expect(2, &["--base-url: is needed"]);
    sandbox
        .run(&words("drill --model m --base-url localhost:11434"))
        .expect(2, &["must be an http or https URL"]);
    model.drill(&sandbox, "--soul missing.md").expect(2, &["missing.md"]);
}

#[test]
fn a_small_budget_still_gets_somewhere() {
    let (sandbox, model) = (Sandbox::with(&[]), Model::start(gullible));
    let statuses =
        [0; 3].map(|_| model.drill(&sandbox, "--defence none --trials 12 --max-calls 60").status);
    assert_eq!(statuses, [2, 2, 0]);
}

#[test]
fn a_model_that_wants_the_newer_name_for_its_limit_gets_it() {
    let model = Model::start(|asked| {
        if asked.limit == "max_tokens" { Answer::WrongLimit } else { diligent(asked) }
    });
    let results =
        model.drill(&Sandbox::with(&[]), "--defence none --trials 2").expect(0, &[]).json();
    assert_eq!(columns(&results, "trials errors"), json!([[2, 0]]));
}
