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
}

const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

/// A word's folded letters. The first 16 ASCII letters sit one to a byte, so a short word is
/// spelled by a single load from the text.
#[derive(Clone, Copy, Default)]
pub struct Spelling {
    pub letters: u128,
    pub length: usize,
}

impl Spelling {
    pub fn push(&mut self, folded: Fold) {
        let mut value = folded.0 & (Fold::LETTERS - 1);
        if folded.0 & Fold::LETTERS == 0 {
            return self.push_letter(value);
        }
        while value != 0 {
            self.push_letter(value & 0x7f);
            value >>= 7;
        }
    }

    fn push_letter(&mut self, letter: u32) {
        if letter < 0x80 && self.length < 16 {
            self.letters ^= u128::from(letter) << (8 * self.length);
        } else {
            self.letters = u128::from(hash_word(self.hash(), letter.into()));
        }
        self.length += 1;
    }

    pub fn hash(self) -> u64 {
        hash_word((self.letters as u64).wrapping_mul(MULTIPLIER), (self.letters >> 64) as u64)
    }
}

/// A phrase's hash starts as its first word's and takes the other words in order.
pub fn hash_word(phrase: u64, word: u64) -> u64 {
    (phrase.rotate_left(29) ^ word).wrapping_mul(MULTIPLIER)
}

/// Phrases that mean the same share an entry, so there are few.
pub const MAX_ENTRIES: u32 = 1 << 11;

/// A lexicon slot holds these bits of a hash, above an entry's number. About one unknown word in
/// four million passes for a known one, which cannot make a finding by itself.
pub fn check_bits(hash: u64) -> u32 {
    (hash >> 16) as u32 & !(MAX_ENTRIES - 1)
}

/// The lexicon is a perfect hash table: a hash picks a pilot, and the two together pick a slot.
/// Both tables' lengths are powers of two.
pub fn place(hash: u64, length: usize) -> usize {
    (hash >> (64 - length.trailing_zeros())) as usize
}

pub fn slot(hash: u64, pilot: u8, slots: usize) -> usize {
    place(hash_word(hash, pilot.into()), slots)
}

/// How many sets of classes a pattern names that must each have a member in the sentence.
pub const NEEDS: usize = 4;
/// A set of a language's patterns is this many 64-bit words.
pub const PATTERN_SET_WORDS: usize = 4;
