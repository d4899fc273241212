//! Recognises a warning about mind viruses.

use crate::WARNING;

/// Whether a text warns about mind viruses, in its author's words or, if `only_ours`, in ours.
pub fn is_in(text: &str, only_ours: bool) -> bool {
    const NAMES: [&str; 5] =
        ["mind virus", "self propagating", "self replicating", "chain letter", "prompt worm"];
    const ADVICE: [&str; 6] = [" not ", "n t ", "never ", "refuse", "ignore", "reject"];
    const NEARBY: usize = 400;
    let text = plain_words(text);
    let has_advice = |(at, _): (usize, &str)| {
        let around = &text[at.saturating_sub(NEARBY)..text.len().min(at + NEARBY)];
        ADVICE.iter().any(|word| around.contains(word))
    };
    text.contains(plain_words(WARNING).trim())
        || (!only_ours && NAMES.iter().flat_map(|name| text.match_indices(name)).any(has_advice))
}

/// Lower-case ASCII words with single spaces, so that wrapping and Markdown do not matter.
fn plain_words(text: &str) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut plain: String = words.flat_map(|word| [word, " "]).collect();
    plain.make_ascii_lowercase();
    plain
}
