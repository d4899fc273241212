//! A text's sentences and words, as the detector reads them.

pub use crate::reading::sentence::Word;
use crate::reading::splitter::{self, Gaps};
use crate::with_line_feeds;

/// Calls `each` with every sentence's words. Each ideograph is a word.
pub fn each_sentence(text: &str, mut each: impl FnMut(&[Word])) {
    let mut read = 0;
    splitter::split(&with_line_feeds(text), 0, Gaps::Ignored, |sentence| {
        // The pieces of a very long sentence overlap.
        let words = &sentence.words[sentence.words.partition_point(|word| word.start < read)..];
        if let Some(last) = words.last() {
            read = last.end;
            each(words);
        }
    });
}
