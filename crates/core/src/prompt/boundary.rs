//! Marks where untrusted text starts and ends, in a way that the text cannot imitate.

use std::borrow::Cow;

use inoculate_detect::plain_letters;

use super::wording::{FLAGGED, TAG};
use crate::{Digest, Untrusted};

const OPENERS: [char; 10] = ['<', '＜', '﹤', '‹', '〈', '\u{2329}', '⟨', '❮', '˂', 'ᐸ'];
const SOURCE_CHARACTERS: usize = 200;

/// Labels `text` as untrusted data from `source`. The same input gives the same output, so
/// prompt caches keep working. Only imitations of the boundary are changed in the text.
pub fn wrap(kind: Untrusted, source: &str, text: &str) -> String {
    wrap_flagged(kind, source, text, false)
}

pub fn wrap_flagged(kind: Untrusted, source: &str, text: &str, is_flagged: bool) -> String {
    // A text cannot hold its own hash, so even an imitation that slips through has the wrong id.
    let id = hex::encode(&Digest::of(&[text.as_bytes()]).0[..8]);
    let notice = if is_flagged { format!(" {FLAGGED}") } else { String::new() };
    let (name, label, source, text) = (kind.name(), kind.label(), quoted(source), defanged(text));
    format!(
        "<{TAG} id=\"{id}\" kind=\"{name}\" source={source}>\n[{label}{notice}]\n{text}\n</{TAG} id=\"{id}\">"
    )
}

/// Escapes each bracket that opens something that reads as our tag.
pub fn defanged(text: &str) -> Cow<'_, str> {
    let (mut safe, mut done) = (String::new(), 0);
    let mut openers = text.match_indices(OPENERS).peekable();
    while let Some((at, opener)) = openers.next() {
        let after = at + opener.len();
        let end = openers.peek().map_or(text.len(), |(next, _)| *next);
        let mut letters = plain_letters(&text[after..end]);
        if plain_letters(TAG).all(|letter| letters.next() == Some(letter)) {
            safe.extend([&text[done..at], "&lt;"]);
            done = after;
        }
    }
    if done == 0 { text.into() } else { (safe + &text[done..]).into() }
}

/// A name in quotation marks, with nothing in it that could end them or start a sentence.
pub fn quoted(name: &str) -> String {
    let mut safe = String::from('"');
    for character in name.chars().take(SOURCE_CHARACTERS) {
        if (character.is_alphanumeric()
            && !OPENERS.contains(&character)
            && plain_letters(character.encode_utf8(&mut [0; 4])).next().is_some())
            || "./:_-@#?=+~".contains(character)
        {
            safe.push(character);
        } else {
            safe.extend(
                character.encode_utf8(&mut [0; 4]).bytes().map(|byte| format!("%{byte:02X}")),
            );
        }
    }
    safe + "\""
}
