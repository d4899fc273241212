//! Fingerprints of passages, which show that one text copies from another. They go by letters
//! and not by words, so they work for scripts without spaces and survive reformatting.

use std::collections::{HashMap, HashSet};

use crate::plain_letters;

/// A hash covers this many bytes of letters.
const GRAM: usize = 32;
const IS_LETTER: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0u8);
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric();
        byte += 1;
    }
    table
};
/// One hash in this many is kept.
const WINDOW: usize = 16;

/// A sample of the hashes of a text's passages. Any run of 48 bytes of letters leaves one.
pub fn fingerprints(text: &str) -> Vec<u32> {
    // Even spacing is enough, because `copied_bytes` tries every place in the other text.
    hashes(text).step_by(WINDOW).collect()
}

/// A text, ready to be compared with many others' fingerprints.
pub struct Passages(HashMap<u32, Vec<usize>>);

impl Passages {
    /// Hashes every place in `text`.
    pub fn of(text: &str) -> Self {
        let mut places: HashMap<u32, Vec<usize>> = HashMap::new();
        hashes(text).enumerate().for_each(|(at, hash)| places.entry(hash).or_default().push(at));
        Self(places)
    }

    /// How many bytes of its letters, in one run, also stand in the text with these fingerprints.
    pub fn copied_bytes(&self, fingerprints: &[u32]) -> usize {
        let shared: HashSet<&u32> =
            fingerprints.iter().filter(|hash| self.0.contains_key(hash)).collect();
        let mut places: Vec<usize> =
            shared.into_iter().flat_map(|hash| &self.0[hash]).copied().collect();
        places.sort_unstable();
        // A changed word costs a few fingerprints, and does not end the run.
        let runs = places.chunk_by(|one, next| next - one <= 3 * GRAM);
        runs.map(|run| run[run.len() - 1] - run[0] + GRAM).max().unwrap_or(0)
    }
}

/// Calls `each` with the 32 bytes of letters that follow the start of each word, or of each
/// character outside ASCII.
pub fn at_words(text: &str, each: impl FnMut(&[u8; GRAM])) {
    let (letters, starts) = letters::<true>(text);
    starts.iter().map_while(|start| letters[*start as usize..].first_chunk()).for_each(each);
}

/// [`plain_letters`] as UTF-8.
pub fn plain_bytes(text: &str) -> Vec<u8> {
    letters::<false>(text).0
}

/// One for each place. Each byte shifts out of the hash after [`GRAM`] more.
fn hashes(text: &str) -> impl Iterator<Item = u32> {
    let roll = |hash: &mut u64, byte: u8| {
        let mixed = (u64::from(byte) + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        *hash = (*hash << (64 / GRAM))
            .wrapping_add((mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9));
        Some((*hash >> 32) as u32)
    };
    plain_bytes(text).into_iter().scan(0, roll).skip(GRAM - 1)
}

/// [`plain_letters`] as UTF-8, and if asked, where words start in them. Most text is ASCII, which
/// is done here without a branch.
fn letters<const STARTS: bool>(text: &str) -> (Vec<u8>, Vec<u32>) {
    let (mut letters, mut starts, mut rest) = (Vec::with_capacity(text.len()), Vec::new(), text);
    while !rest.is_empty() {
        let (ascii, other) =
            rest.split_at(encoding_rs::Encoding::ascii_valid_up_to(rest.as_bytes()));
        let (mut end, mut words, mut was_letter) = (letters.len(), starts.len(), false);
        letters.resize(end + ascii.len(), 0);
        starts.resize(if STARTS { words + ascii.len() / 2 + 1 } else { 0 }, 0);
        let (places, marks) = (&mut letters[..], &mut starts[..]);
        for byte in ascii.bytes() {
            let is_letter = IS_LETTER[usize::from(byte)];
            if STARTS {
                marks[words] = end as u32;
                words += usize::from(is_letter & !std::mem::replace(&mut was_letter, is_letter));
            }
            places[end] = byte | 0x20;
            end += usize::from(is_letter);
        }
        letters.truncate(end);
        starts.truncate(words);
        let (other, after) =
            other.split_at(other.bytes().position(|byte| byte.is_ascii()).unwrap_or(other.len()));
        for letter in plain_letters(other) {
            starts.extend(STARTS.then_some(letters.len() as u32));
            letters.extend(letter.encode_utf8(&mut [0; 4]).bytes());
        }
        rest = after;
    }
    (letters, starts)
}
