//! Looks up what a character reads as.

pub use super::encoding::Role;
use super::encoding::{FOLDED_CHARACTERS, Fold};

static TABLE: &[u8; FOLDED_CHARACTERS as usize * 4] =
    include_bytes!(concat!(env!("OUT_DIR"), "/characters.bin"));

pub(super) fn fold(character: char) -> Fold {
    match TABLE.as_chunks().0.get(character as usize) {
        Some(bytes) => Fold(u32::from_le_bytes(*bytes)),
        None if character < '\u{e0000}' => Fold::new(Role::Ideograph, character),
        None if character < '\u{e1000}' => Fold::new(Role::Invisible, ' '),
        None => Fold::new(Role::Punctuation, ' '),
    }
}

pub fn role(character: char) -> Role {
    fold(character).role()
}

/// Nothing for punctuation, accents and invisible characters.
pub fn letters(character: char) -> impl Iterator<Item = char> {
    let folded = fold(character);
    let packed = |at: u32| char::from((folded.0 >> (7 * at)) as u8 & 0x7f);
    let letters = match folded.role() {
        _ if character.is_ascii_alphanumeric() => [character.to_ascii_lowercase(), '\0', '\0'],
        Role::Punctuation | Role::Mark | Role::Invisible => ['\0'; 3],
        _ if folded.0 & Fold::LETTERS != 0 => [0, 1, 2].map(packed),
        _ => [character, '\0', '\0'],
    };
    letters.into_iter().filter(|letter| *letter != '\0')
}
