//! From text to cues: sentences of folded words, then the lexicon's terms, then the grammar's
//! patterns, then what the sentence means by them. The rules see only the result.

pub mod characters;
pub mod cue;
mod encoding;
mod grammar;
mod lexicon;
mod sentence;
mod splitter;
mod stance;

use cue::Cue;
pub use splitter::Gaps;

/// What one pass over a text found.
pub struct Reading {
    /// In order of their sentences.
    pub cues: Vec<Cue>,
    /// The text has invisible, styled or look-alike characters.
    pub has_unusual_characters: bool,
}

pub fn read(text: &str, gaps: Gaps) -> Reading {
    let mut cues = Vec::new();
    let mut terms = lexicon::Terms::default();
    let mut matches = Vec::new();
    let mut stance = stance::Stance::default();
    let has_unusual_characters = splitter::split(text, gaps, |sentence| {
        matches.clear();
        let mut languages = terms.look_up(sentence);
        while languages != 0 {
            let language = languages.trailing_zeros() as usize;
            languages &= languages - 1;
            grammar::find(language, sentence, &mut terms, &mut matches);
        }
        stance.weigh(sentence, &matches, &mut cues);
    });
    Reading { cues, has_unusual_characters }
}
