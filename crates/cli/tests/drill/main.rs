//! `inoculate drill`, simulated and against models that the tests play on loopback.

#![allow(clippy::unwrap_used, reason = "helpers fail the test that calls them")]

#[expect(dead_code, reason = "the tests of `serve` use the rest")]
#[path = "../serve/http.rs"]
mod http;
mod model;
mod running;
#[expect(dead_code, reason = "the other commands' tests use the rest")]
#[path = "../commands/sandbox.rs"]
mod sandbox;
mod scoring;
mod simulation;

use serde_json::{Value, json};

fn words(line: &str) -> Vec<&str> {
    line.split_whitespace().collect()
}

/// Some fields of each condition.
fn columns(results: &Value, keys: &str) -> Value {
    let row = |row: &Value| json!(words(keys).into_iter().map(|key| &row[key]).collect::<Vec<_>>());
    sandbox::items(&results["conditions"]).iter().map(row).collect()
}
