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
