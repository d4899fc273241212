//! A sentence as a row of hashed words.

use crate::Span;

/// A set of places in a sentence: bit `n` is the place before word `n`.
pub type Places = u128;

/// A longer sentence is cut, so that its places fit in [`Places`].
pub const MAX_WORDS: usize = Places::BITS as usize - 1;

/// One word of a text.
#[derive(Clone, Copy)]
pub struct Word {
    pub(crate) hash: u64,
    /// Its first byte.
    pub start: usize,
    /// The byte after its last.
    pub end: usize,
}

#[derive(Default)]
pub struct Sentence {
    pub words: Vec<Word>,
    /// After a comma or anything stronger.
    pub pauses: Places,
    /// After a colon, semicolon, dash or new line of thought.
    pub breaks: Places,
    /// Inside quotation marks, or after an opening one.
    pub quotes: Places,
    pub in_list: bool,
    /// How far the marker of its list item is indented.
    pub indent: usize,
    /// It is the first sentence of a list item.
    pub opens_item: bool,
}

impl Sentence {
    /// The place after the last word.
    pub fn end(&self) -> Places {
        1 << self.words.len()
    }

    /// The bytes of words `first..after`.
    pub fn span(&self, first: usize, after: usize) -> Span {
        self.words[first].start..self.words[after - 1].end
    }

    pub fn clear(&mut self) {
        self.words.clear();
        (self.pauses, self.breaks, self.quotes) = (0, 0, 0);
    }
}
