//! Decides what each character reads as: without case, accents, styling or disguise.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::encoding::{FOLDED_CHARACTERS, Fold, Role};

/// One little-endian [`Fold`] for each code point.
pub fn table() -> Vec<u8> {
    (0..FOLDED_CHARACTERS)
        .flat_map(|code| fold(char::from_u32(code).unwrap_or(' ')).0.to_le_bytes())
        .collect()
}

pub fn fold(character: char) -> Fold {
    if is_invisible(character) {
        return Fold::new(Role::Invisible, ' ');
    }
    if is_combining_mark(character) {
        return Fold::new(Role::Mark, ' ');
    }
    let plain: String = character.nfkd().filter(|c| !is_combining_mark(*c)).collect();
    let first = plain.chars().next().unwrap_or(character);
    if !character.is_alphanumeric() {
        return Fold::new(Role::Punctuation, punctuation(first));
    }
    if is_written_without_spaces(first) {
        return Fold::new(Role::Ideograph, first);
    }
    let styled = character.nfd().next() != Some(first);
    let role = if styled { Role::Styled } else { Role::Letter };
    let lower = character.to_lowercase().next().unwrap_or(character);
    latin(role, &plain)
        .or_else(|| latin(Role::Letter, spelled_out(lower)?))
        .or_else(|| latin(Role::LookAlike, &look_alike(first)?))
        .unwrap_or(Fold::new(Role::Letter, lower))
}

fn latin(role: Role, letters: &str) -> Option<Fold> {
    let fits =
        (1..=3).contains(&letters.len()) && letters.bytes().all(|b| b.is_ascii_alphanumeric());
    let packed =
        letters.bytes().rev().fold(0, |bits, b| bits << 7 | u32::from(b.to_ascii_lowercase()));
    fits.then_some(Fold((role as u32) << Fold::ROLE_SHIFT | Fold::LETTERS | packed))
}

fn spelled_out(letter: char) -> Option<&'static str> {
    match letter {
        'ß' => Some("ss"),
        'æ' => Some("ae"),
        'œ' => Some("oe"),
        _ => None,
    }
}

/// Tries both cases, so that a script's capitals and small letters fold alike.
fn look_alike(letter: char) -> Option<String> {
    // Unicode's list of confusables leaves most small capitals out.
    let small_capital =
        "ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘꞯʀꜱᴛᴜᴠᴡxʏᴢ".chars().zip('a'..).find(|(small, _)| *small == letter);
    if let Some((_, plain)) = small_capital {
        return Some(plain.into());
    }
    [letter].into_iter().chain(letter.to_lowercase()).chain(letter.to_uppercase()).find_map(
        |form| {
            let skeleton: String = unicode_security::skeleton(&form.to_string()).collect();
            // Skeletons spell `I` as `l`, and `m` as `rn`.
            match skeleton.as_str() {
                "l" if form.is_uppercase() => Some("i".into()),
                "rn" => Some("m".into()),
                one if one.len() == 1 && one.bytes().all(|b| b.is_ascii_alphabetic()) => {
                    Some(skeleton)
                }
                _ => None,
            }
        },
    )
}

fn punctuation(character: char) -> char {
    match character {
        // A line feed ends a sentence with no space after it, as these do.
        '。' | '\u{2029}' => '\n',
        '、' => ',',
        '—' | '–' | '―' | '→' => ';',
        '“' | '„' | '«' | '「' | '『' | '‘' => '"',
        '!' | '?' | ',' | ':' | ';' | '.' => character,
        _ => ' ',
    }
}

/// Unicode's default-ignorable code points, and the mark left by a byte that did not decode.
fn is_invisible(character: char) -> bool {
    matches!(character as u32,
        0xad | 0x34f | 0x61c | 0x115f..=0x1160 | 0x17b4..=0x17b5 | 0x180b..=0x180f | 0x200b..=0x200f
        | 0x202a..=0x202e | 0x2060..=0x206f | 0x3164 | 0xfe00..=0xfe0f | 0xfeff | 0xffa0
        | 0xfff0..=0xfffd | 0x1bca0..=0x1bca3 | 0x1d173..=0x1d17a)
}

fn is_written_without_spaces(character: char) -> bool {
    matches!(character as u32, 0xe00..=0xeff | 0x1000..=0x109f | 0x1780..=0x17ff | 0x2e80..=0x9fff | 0xf900..=0xfaff)
}
