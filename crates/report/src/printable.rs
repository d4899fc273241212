//! Keeps scanned text from steering the terminal.

use unicode_width::UnicodeWidthChar;

/// Control characters, and the invisible ones that reorder or hide what is printed.
pub(crate) fn is_unsafe(character: char) -> bool {
    let is_format = matches!(character as u32,
        0xad | 0x61c | 0x180e | 0x200b..=0x200f | 0x2028..=0x202e | 0x2060..=0x206f | 0xfe00..=0xfe0f | 0xfeff | 0xe0000..=0xe0fff);
    is_format || character.width().is_none()
}

/// `text` on one line, with unsafe characters written as their code points.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if is_unsafe(character) {
            shown += &format!("<U+{:04X}>", character as u32);
        } else {
            shown.push(character);
        }
    }
    shown
}
