//! Times in Rust what the packages' own benchmarks time, in microseconds.
//!
//!     cargo bench --package inoculate-bridge

#![allow(clippy::print_stdout, reason = "the results are the output")]

use std::time::{Duration, Instant};

use inoculate_core::{
    Document, Event, EventKind, Guard, Machine, PinOptions, Untrusted, scan_document, wrap,
};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (manual, folder, state) =
        (include_str!("../../../docs/pins.md"), tempfile::tempdir()?, tempfile::tempdir()?);
    let (text, long) = (&manual[..1000], manual[..2000].repeat(50));
    std::fs::write(folder.path().join("SOUL.md"), text)?;
    let guard = Guard::open_on(
        &folder,
        Machine { state: Some(state.path().to_owned()), ..Machine::current() },
    )?;
    guard.pin(&PinOptions { paths: vec!["SOUL.md".into()], ..PinOptions::default() })?;
    let (agent, kind) = (guard.conversation("a"), Untrusted::Retrieved);
    let call = Event {
        agent: "a".into(),
        kind: EventKind::Call,
        tool: Some("read_file".into()),
        text: "a".into(),
        ..Event::default()
    };
    time("scan 1 KB", || scan_document("", &Document::decode(text.into())));
    time("scan 100 KB", || scan_document("", &Document::decode(long.clone().into())));
    time("wrap", || wrap(kind, "page", text));
    time("prompt", || agent.prompt().file("SOUL.md").assemble());
    time("check", || guard.check(&call));
    time("check a write", || agent.check_write("orders.csv", text));
    time("delegate", || guard.conversation("a").delegate("b", text));
    time("screen 5 rows", || agent.screen(kind, "notes", &[text; 5]));
    Ok(())
}

fn time<T>(title: &str, work: impl Fn() -> T) {
    let run = |_| {
        let started = Instant::now();
        std::hint::black_box(work());
        started.elapsed()
    };
    let mut times: Vec<Duration> = (0..3001).map(run).collect();
    times.sort();
    println!("{title:<16} {:>8.1}", times[1500].as_secs_f64() * 1e6);
}
