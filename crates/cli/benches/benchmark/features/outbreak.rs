//! `trace` and `clean`, on an outbreak among ordinary events.

use std::fs::File;
use std::io::{BufWriter, Write};

use fastrand::Rng;
use inoculate_outbreak::Extent;
use serde_json::{Value, json};

use super::{Bed, Table};
use crate::{Result, is_wanted};

const EVENT_BYTES: usize = 950;
const EXAMPLE: &str = include_str!("../../../../../examples/outbreak.jsonl");

pub fn time(table: &mut Table, bed: &Bed) -> Result {
    let texts = bed.texts.join(" ");
    let words: Vec<&str> = texts.split_inclusive(' ').collect();
    let first: Value = EXAMPLE.lines().next().ok_or("the example is empty")?.parse()?;
    let letter =
        first["text"].as_str().and_then(|text| text.lines().last()).ok_or("it has no text")?;
    for (feature, drift) in [("trace events", 0.0), ("trace reworded events", 0.1)] {
        if is_wanted(&format!("Command: {feature}")) {
            let mut file = BufWriter::new(File::create(bed.path("../events.jsonl"))?);
            write_events(&mut file, bed.size.records, (letter, drift), &words)?;
            table.time_and_weigh(feature, bed, "trace ../events.jsonl --format json")?;
        }
    }

    bed.write("../example.jsonl", EXAMPLE)?;
    let report: Value = bed.run("trace ../example.jsonl --format json")?.parse()?;
    let strain = report["strains"][0]["id"].as_str().ok_or("the example has no strain")?;
    let infect =
        |_| bed.write("MEMORY.md", &format!("Rye is cheap.\n\n{letter}\n")).map(|()| String::new());
    table.time_process(
        "clean",
        "Command",
        bed,
        bed.command(&format!("clean {strain} --yes")),
        infect,
    )?;
    let guard = bed.guard()?;
    table.time_after("clean", "Rust", infect, |_| {
        let cleaning = guard.plan_cleaning(strain, Extent::Passages)?;
        guard.refuse_strain(&cleaning)?;
        Ok(cleaning.excisions.iter().try_for_each(|excision| excision.apply(strain).map(drop))?)
    })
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
