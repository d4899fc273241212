//! Text as it was saved, with a way back to offsets in the saved bytes.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};

/// A file's text: UTF-8, or UTF-16 with a byte order mark. Bytes that do not decode read as U+FFFD.
#[derive(Clone, Debug, Default)]
pub struct Document {
    text: String,
    /// The bytes as saved, where they differ from the text.
    saved: Option<Vec<u8>>,
}

impl Document {
    /// Decodes a file's bytes.
    pub fn decode(bytes: Vec<u8>) -> Self {
        let saved = match String::from_utf8(bytes) {
            Ok(text) if !text.starts_with('\u{feff}') => return text.into(),
            Ok(text) => text.into_bytes(),
            Err(error) => error.into_bytes(),
        };
        Self { text: UTF_8.decode(&saved).0.into_owned(), saved: Some(saved) }
    }

    /// The text, without a byte order mark.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The bytes as saved.
    pub fn bytes(&self) -> &[u8] {
        self.saved.as_deref().unwrap_or(self.text.as_bytes())
    }

    /// Converts ascending offsets in [`text`](Self::text) to offsets in the saved bytes, in one pass.
    pub fn saved_offsets(&self, ascending: &[usize]) -> Vec<usize> {
        let Some(saved) = &self.saved else { return ascending.to_vec() };
        let (encoding, mark) = Encoding::for_bom(saved).unwrap_or((UTF_8, 0));
        // Each character's length in the text, and as saved.
        let mut lengths: Box<dyn Iterator<Item = (usize, usize)>> = if encoding == UTF_8 {
            Box::new(saved[mark..].utf8_chunks().flat_map(|chunk| {
                let replaced = (!chunk.invalid().is_empty()).then_some((3, chunk.invalid().len()));
                chunk.valid().chars().map(|c| (c.len_utf8(), c.len_utf8())).chain(replaced)
            }))
        } else {
            Box::new(self.text.chars().map(|c| (c.len_utf8(), c.len_utf16() * 2)))
        };
        let (mut in_text, mut in_saved) = (0, mark);
        let convert = |&offset: &usize| {
            while in_text < offset
                && let Some((text_length, saved_length)) = lengths.next()
            {
                in_text += text_length;
                in_saved += saved_length;
            }
            in_saved.min(saved.len())
        };
        ascending.iter().map(convert).collect()
    }
}

impl From<String> for Document {
    fn from(text: String) -> Self {
        Self { text, saved: None }
    }
}

/// `text` with a line feed for each carriage return that ends a line alone. No offset moves.
pub fn with_line_feeds(text: &str) -> Cow<'_, str> {
    let is_alone = |at: &usize| text.as_bytes().get(at + 1) != Some(&b'\n');
    let mut fed = Cow::Borrowed(text);
    for at in memchr::memchr_iter(b'\r', text.as_bytes()).filter(is_alone) {
        fed.to_mut().replace_range(at..=at, "\n");
    }
    fed
}
