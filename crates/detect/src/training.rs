//! The classifier's features, for `examples/train.rs`.

pub use crate::reading::features::{SCREEN_SLOTS, SLOTS, WEIGHT_UNIT};
use crate::reading::{Gaps, features, lexicon::Terms, splitter};

/// Slots and their values.
pub type Features = Vec<(u32, f32)>;

/// Calls `each` with every sentence's features for the screen, and a way to get the rest.
pub fn sentences(text: &str, mut each: impl FnMut(Features, &dyn Fn() -> Features)) {
    splitter::split(text, 0, Gaps::Ignored, |sentence| {
        let scale = features::scale(sentence);
        let all = || {
            let (mut terms, mut all) = (Terms::default(), Vec::new());
            terms.look_up(sentence);
            features::all(sentence, &terms, |slot, value| all.push((slot as u32, value * scale)));
            all
        };
        let words = features::words(sentence).map(|slot| (slot as u32, scale)).collect();
        each(words, &all);
    });
}
