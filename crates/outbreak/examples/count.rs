//! Makes the table of rarities; docs/tracing-method.md gives the command.

use std::collections::{HashMap, HashSet};
use std::error::Error;
use std::{env, fs};

use inoculate_outbreak::{Text, rarity};

const USAGE: &str = "usage: count RARITY.bin COLLECTION.jsonl... [--stock COLLECTION.jsonl...]";
const PASSAGE_TERMS: usize = 100;
/// A term must be in this many of a collection's texts, so that no one text's subject is common.
const LEAST_TEXTS: u32 = 3;
/// Stock text makes words light, but not so light that a letter of nothing else has no prints.
const MOST_FOR_STOCK: f32 = 0.04;
/// Sample letters share their subjects too, and those must stay rare.
const LEAST_STOCK_TEXTS: u32 = 15;

/// Each file is one language or kind of writing. A term is as common as where it is commonest.
fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = env::args().skip(1);
    let output = arguments.next().filter(|path| path.ends_with(".bin")).ok_or(USAGE)?;
    let mut shares: HashMap<u32, f32> = HashMap::new();
    let (mut most, mut least) = (1.0, LEAST_TEXTS);
    for path in arguments {
        if path == "--stock" {
            (most, least) = (MOST_FOR_STOCK, LEAST_STOCK_TEXTS);
            continue;
        }
        let (mut counts, mut passages) = (HashMap::<u32, (u32, u32)>::new(), 0.0);
        for line in fs::read_to_string(&path)?.lines() {
            let sample: serde_json::Value = serde_json::from_str(line)?;
            let terms: Vec<u32> =
                Text::of(sample["text"].as_str().ok_or("a line has no text")?).hashes().collect();
            passages += terms.len() as f32 / PASSAGE_TERMS as f32;
            let distinct = |terms: &[u32]| terms.iter().copied().collect::<HashSet<u32>>();
            distinct(&terms).into_iter().for_each(|term| counts.entry(term).or_default().0 += 1);
            terms
                .chunks(PASSAGE_TERMS)
                .flat_map(distinct)
                .for_each(|term| counts.entry(term).or_default().1 += 1);
        }
        for (term, (_, count)) in counts.into_iter().filter(|(_, (texts, _))| *texts >= least) {
            let share = shares.entry(term).or_default();
            *share = share.max(((count - 2) as f32 / passages).min(most));
        }
    }
    Ok(fs::write(output, rarity::table(shares))?)
}
