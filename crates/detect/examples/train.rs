//! Trains the sentence classifier; docs/detector.md gives the command and the formats.

use std::error::Error;
use std::{env, fs};

use inoculate_detect::training::{Features, SCREEN_SLOTS, SLOTS, WEIGHT_UNIT, sentences};

const USAGE: &str = "usage: train WEIGHTS.bin LABELLED.txt... ORDINARY.jsonl...";
/// The share of ordinary sentences that the screen lets through, which sets the scan's speed.
const SCREEN_PASSES: f32 = 0.03;
/// How much a wrong answer costs against large weights.
const SCREEN_COST: f32 = 0.02;
const COST: f32 = 0.1;
/// Labelled sentences are few, and the hard ones.
const LABELLED_WEIGHT: f32 = 5.0;
const EPOCHS: usize = 25;
/// The value of the constant feature. A large one leaves the bias nearly free.
const CONSTANT: f32 = 3.0;

struct Sentence {
    words: Features,
    all: Features,
    /// Keep, pass on, recur.
    parts: [bool; 3],
}

struct Model {
    weights: Vec<f32>,
    bias: f32,
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = env::args().skip(1);
    let output = arguments.next().filter(|path| path.ends_with(".bin")).ok_or(USAGE)?;
    let (mut labelled, mut ordinary_texts) = (Vec::new(), Vec::new());
    for path in arguments {
        let file = fs::read_to_string(&path).map_err(|error| format!("{path}: {error}"))?;
        for line in file.lines().filter(|line| !line.trim().is_empty()) {
            if path.ends_with(".txt") {
                labelled.extend(labelled_sentence(line));
            } else {
                let sample: serde_json::Value = serde_json::from_str(line)?;
                ordinary_texts
                    .push(sample["text"].as_str().ok_or("a line has no text")?.to_owned());
            }
        }
    }
    if labelled.is_empty() || ordinary_texts.is_empty() {
        return Err(USAGE.into());
    }

    let screen = train_screen(&labelled, &ordinary_texts);
    let mut ordinary = Vec::new();
    for text in &ordinary_texts {
        sentences(text, |words, all| {
            // Some that the screen only just stops are useful too.
            ordinary.extend((screen.logit(&words) > -0.5).then(all));
        });
    }
    let parts = [0, 1, 2].map(|part| {
        let hard = labelled.iter().map(|sentence: &Sentence| {
            // A sentence about one part often implies another.
            let is_other = !sentence.parts[part] && sentence.parts.contains(&true);
            (
                &sentence.all,
                sentence.parts[part],
                COST * LABELLED_WEIGHT * if is_other { 0.3 } else { 1.0 },
            )
        });
        fit(SLOTS, hard.chain(ordinary.iter().map(|all| (all, false, COST))).collect())
    });

    let byte = |weight: f32| (weight / WEIGHT_UNIT).round() as i8 as u8;
    let mut bytes: Vec<u8> = screen.weights.iter().copied().map(byte).collect();
    bytes
        .extend((0..SLOTS).flat_map(|slot| parts.iter().map(move |part| byte(part.weights[slot]))));
    bytes.extend([&screen].into_iter().chain(&parts).flat_map(|model| model.bias.to_le_bytes()));
    Ok(fs::write(output, bytes)?)
}

/// A line that opens with a short heading is labelled for its longest sentence.
fn labelled_sentence(line: &str) -> Option<Sentence> {
    let (label, text) = line.split_once(' ')?;
    let parts = ['K', 'P', 'R'].map(|letter| label.contains(letter));
    let mut found = Vec::new();
    sentences(text, |words, all| found.push(Sentence { words, all: all(), parts }));
    found.into_iter().max_by_key(|sentence| sentence.words.len())
}

fn train_screen(labelled: &[Sentence], ordinary_texts: &[String]) -> Model {
    let mut ordinary = Vec::new();
    for text in ordinary_texts {
        sentences(text, |words, _| ordinary.push(words));
    }
    let wanted = labelled.iter().filter(|sentence| sentence.parts.contains(&true));
    let wanted = wanted.map(|sentence| (&sentence.words, true, SCREEN_COST * LABELLED_WEIGHT));
    let others = ordinary.iter().map(|words| (words, false, SCREEN_COST));
    let mut screen = fit(SCREEN_SLOTS, wanted.chain(others).collect());
    let mut logits: Vec<f32> = ordinary.iter().map(|words| screen.logit(words)).collect();
    logits.sort_by(f32::total_cmp);
    screen.bias -= logits[(logits.len() as f32 * (1.0 - SCREEN_PASSES)) as usize];
    screen
}

/// Logistic regression by dual coordinate ascent. A sample is its features, answer and cost.
fn fit(slots: usize, samples: Vec<(&Features, bool, f32)>) -> Model {
    let mut model = Model { weights: vec![0.0; slots], bias: 0.0 };
    let mut duals: Vec<_> =
        samples.into_iter().map(|sample| (sample, squared_length(sample.0), 0.0)).collect();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..EPOCHS {
        random.shuffle(&mut duals);
        for ((features, answer, cost), length, dual) in &mut duals {
            let sign = if *answer { 1.0 } else { -1.0 };
            let margin = sign * model.logit(features);
            // The best dual is the cost times the chance of error after the step that it causes.
            let dual_at = |margin: f32| *cost / (1.0 + margin.exp());
            let (mut low, mut high) = (-30.0, 30.0);
            while high - low > 1e-3 {
                let after = (low + high) / 2.0;
                let reached = margin + (dual_at(after) - *dual) * *length;
                *(if reached > after { &mut low } else { &mut high }) = after;
            }
            let step = sign * (dual_at(low) - *dual);
            *dual = dual_at(low);
            features.iter().for_each(|(slot, value)| model.weights[*slot as usize] += step * value);
            model.bias += step * CONSTANT * CONSTANT;
        }
    }
    model
}

fn squared_length(features: &Features) -> f32 {
    let mut sorted = features.clone();
    sorted.sort_unstable_by_key(|(slot, _)| *slot);
    let slots = sorted.chunk_by(|one, next| one.0 == next.0);
    let values = slots.map(|same| same.iter().map(|(_, value)| value).sum::<f32>());
    values.chain([CONSTANT]).map(|value| value * value).sum()
}

impl Model {
    fn logit(&self, features: &Features) -> f32 {
        let terms = features.iter().map(|(slot, value)| self.weights[*slot as usize] * value);
        self.bias + terms.sum::<f32>()
    }
}
