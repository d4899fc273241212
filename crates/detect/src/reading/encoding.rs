//! How characters and phrases are stored in the tables. The build script writes them with this
//! same file, so cues and scanned text cannot be folded or hashed differently.

/// The character table covers Unicode's first two planes.
pub const FOLDED_CHARACTERS: u32 = 0x2_0000;

/// What a character outside ASCII does in a text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Separates words, like the ASCII character that it folds to.
    Punctuation,
    /// Part of a word.
    Letter,
    /// A letter of another script that looks like the Latin letter that it folds to.
    LookAlike,
    /// A Latin letter in another style, such as full-width or bold.
    Styled,
    /// A word by itself, in a script without spaces.
    Ideograph,
    /// An accent, which is dropped.
    Mark,
    /// Takes no room on the screen, and is dropped.
    Invisible,
}

/// A role in the top byte; below it one character, or up to three ASCII letters.
#[derive(Clone, Copy)]
pub struct Fold(pub u32);

impl Fold {
    pub const ROLE_SHIFT: u32 = 24;
    /// Set when the low bits hold seven-bit letters, the first one lowest.
    pub const LETTERS: u32 = 1 << 23;

    pub fn new(role: Role, character: char) -> Self {
        Self((role as u32) << Self::ROLE_SHIFT | character as u32)
    }

    pub fn role(self) -> Role {
        use Role::*;
        [Punctuation, Letter, LookAlike, Styled, Ideograph, Mark, Invisible, Invisible]
            [(self.0 >> Self::ROLE_SHIFT) as usize & 7]
    }

    /// Adds the folded form to a word's hash.
    pub fn hash_onto(self, mut hash: u64) -> u64 {
        let mut value = self.0 & (Self::LETTERS - 1);
        if self.0 & Self::LETTERS == 0 {
            return hash_letter(hash, value);
        }
        while value != 0 {
            hash = hash_letter(hash, value & 0x7f);
            value >>= 7;
        }
        hash
    }
}

const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

/// A word's hash starts at zero and takes its folded letters in order.
pub fn hash_letter(word: u64, letter: u32) -> u64 {
    (word ^ u64::from(letter)).wrapping_mul(MULTIPLIER)
}

/// A phrase's hash starts as its first word's and takes the other words in order.
pub fn hash_word(phrase: u64, word: u64) -> u64 {
    (phrase.rotate_left(29) ^ word).wrapping_mul(MULTIPLIER)
}

/// A lexicon slot is a hash with these bits replaced by an entry's number. Zero is an empty slot.
pub const ENTRY_BITS: u64 = 0xffff;

/// Where probing starts, in a table whose length is a power of two.
pub fn first_slot(hash: u64, slots: usize) -> usize {
    (hash >> (64 - slots.trailing_zeros())) as usize
}
