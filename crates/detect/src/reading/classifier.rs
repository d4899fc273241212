//! A linear model that guesses whether an English sentence asks to keep a text, to pass it on, or
//! to have the next reader do so. It catches wordings that no pattern lists.
//!
//! `model/weights.bin` holds signed bytes: the screen's weights, then three for each slot of the
//! full model, then four little-endian `f32` biases. `examples/train.rs` writes it.

use super::features::{self, SCREEN_SLOTS, SLOTS, WEIGHT_UNIT};
use super::lexicon::Terms;
use super::sentence::Sentence;
use crate::Span;

const BIASES: usize = SCREEN_SLOTS + 3 * SLOTS;
static WEIGHTS: &[u8; BIASES + 16] = include_bytes!("../../model/weights.bin");

/// Logits below the floor count for nothing, and those above the ceiling for no more.
const FLOOR: f32 = -2.0;
const CEILING: f32 = 3.0;

#[derive(Clone, Debug)]
pub struct Guess {
    pub sentence: Span,
    /// For keeping, passing on and recurring, from 0 to 5.
    pub points: [f32; 3],
}

#[inline]
pub fn guess(sentence: &Sentence, terms: &Terms) -> Option<Guess> {
    // Few sentences pass the screen, which costs one lookup a word.
    let screen: i32 = features::words(sentence).map(|slot| i32::from(WEIGHTS[slot] as i8)).sum();
    // The bias is negative, so most sentences need no scaling to fail.
    if screen as f32 * WEIGHT_UNIT + bias(0) < 0.0 {
        return None;
    }
    let unit = WEIGHT_UNIT * features::scale(sentence);
    if screen as f32 * unit + bias(0) < 0.0 { None } else { weigh(sentence, terms, unit) }
}

#[inline(never)]
fn weigh(sentence: &Sentence, terms: &Terms, unit: f32) -> Option<Guess> {
    let (slots, _) = WEIGHTS[SCREEN_SLOTS..BIASES].as_chunks::<3>();
    let mut sums = [0.0; 3];
    features::all(sentence, terms, |slot, value| {
        for (sum, weight) in sums.iter_mut().zip(slots[slot]) {
            *sum += value * f32::from(weight as i8);
        }
    });
    let points: [f32; 3] = std::array::from_fn(|part| {
        (sums[part] * unit + bias(part + 1)).clamp(FLOOR, CEILING) - FLOOR
    });
    (points != [0.0; 3]).then(|| Guess { sentence: sentence.span(0, sentence.words.len()), points })
}

fn bias(number: usize) -> f32 {
    f32::from_le_bytes(WEIGHTS[BIASES..].as_chunks().0[number])
}
