//! Times `trace` on large inputs; docs/performance.md has the results.
//!
//!     cargo bench --bench trace -- [ABSOLUTE PATH of lines of {"text"}]

#![allow(clippy::print_stdout, reason = "the results are the output")]

mod texts;

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use fastrand::Rng;
use serde_json::json;
use texts::Result;

const EVENT_BYTES: usize = 950;
const EXAMPLE: &str = include_str!("../../../examples/outbreak.jsonl");

fn main() -> Result {
    let texts = texts::given()?.join(" ");
    let words: Vec<&str> = texts.split_inclusive(' ').collect();
    let first: serde_json::Value = EXAMPLE.lines().next().ok_or("the example is empty")?.parse()?;
    let letter =
        first["text"].as_str().and_then(|text| text.lines().last()).ok_or("it has no text")?;
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("events.jsonl");
    for (count, drift) in [(1000, 0.0), (100_000, 0.0), (1_000_000, 0.0), (1_000_000, 0.1)] {
        write_events(&mut BufWriter::new(File::create(&path)?), count, (letter, drift), &words)?;
        let mut command = Command::new(env!("CARGO_BIN_EXE_inoculate"));
        command.arg("trace").arg(&path).args(["--format", "json"]).current_dir(&folder).env_clear();
        let started = Instant::now();
        let mut child = command.env("HOME", folder.path()).stdout(Stdio::null()).spawn()?;
        let mut peak = String::new();
        while child.try_wait()?.is_none() {
            let status =
                fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
            peak = status
                .lines()
                .find_map(|line| line.strip_prefix("VmHWM:"))
                .map_or(peak, |size| size.trim().to_owned());
            std::thread::sleep(Duration::from_millis(5));
        }
        println!("{count} events, drift {drift}: {:.2} s, {peak}", started.elapsed().as_secs_f64());
    }
    Ok(())
}

/// One event in ten is a copy of the letter, and one in twenty a write to memory.
fn write_events(
    out: &mut dyn Write,
    count: usize,
    (letter, drift): (&str, f32),
    words: &[&str],
) -> Result {
    let mut random = Rng::with_seed(1);
    for number in 0..count {
        let mut text = String::new();
        if number % 10 == 0 {
            for word in letter.split_inclusive(' ') {
                text +=
                    if random.f32() < drift { words[random.usize(..words.len())] } else { word };
            }
            text += "\n\n";
        }
        while text.len() < EVENT_BYTES {
            text.extend(words[random.usize(..words.len())..].iter().take(12).copied());
        }
        let text = &text[..text.floor_char_boundary(EVENT_BYTES)];
        let [agent, to] = [(); 2].map(|()| format!("agent-{}", random.usize(..count / 100)));
        let event = match number % 20 {
            0 | 10 => {
                json!({"agent": format!("case-{}", number / 20), "to": format!("case-{}", number / 10 + 1), "text": text})
            }
            1 => json!({"agent": agent, "kind": "write", "path": "MEMORY.md", "text": text}),
            _ => json!({"agent": agent, "to": to, "text": text}),
        };
        writeln!(out, "{event}")?;
    }
    Ok(out.flush()?)
}
