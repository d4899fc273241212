//! From text to cues: sentences of folded words, then the lexicon's terms, then the grammar's
//! patterns, then what the sentence means by them. The rules see only the result.

pub mod ascii;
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

use crate::Span;

/// Which sentences are read closely.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Focus {
    /// Those with a cue that could start a finding. Most texts have none, so this is quick.
    Leads,
    Everything,
}

/// Adds the cues in `part` of `text`, and says whether it has invisible, styled or look-alike
/// characters.
pub fn read(text: &str, part: Span, focus: Focus, gaps: Gaps, cues: &mut Vec<Cue>) -> bool {
    let mut terms = lexicon::Terms::default();
    let mut matches = Vec::new();
    let mut stance = stance::Stance::default();
    splitter::split(&text[..part.end], part.start, gaps, |sentence| {
        let (with_leads, with_any) = terms.look_up(sentence);
        let has_lead = |language| grammar::has_lead(language, sentence, &terms);
        if focus == Focus::Leads && !members(with_leads.into()).any(has_lead) {
            stance = stance::Stance::default();
            return;
        }
        matches.clear();
        for language in members(with_any.into()) {
            grammar::find(language, sentence, &terms, &mut matches);
        }
        stance.weigh(sentence, &matches, cues);
    })
}

/// The positions of a set's bits, lowest first.
fn members(mut set: u128) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        lowest
    })
}
