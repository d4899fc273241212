//! Finds where JSON values end without reading them, so that a long history costs little more
//! than a search for quotation marks. What is new is then checked by a real parser.

use crate::{Error, Result};

/// The deepest nesting that is accepted.
pub const MAX_DEPTH: usize = 120;
/// The most members of an array or object that is read, since each takes far more memory than text.
pub const MAX_MEMBERS: usize = 500_000;

pub struct Cursor<'a> {
    json: &'a str,
    at: usize,
    depth: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(json: &'a str) -> Self {
        Self { json, at: 0, depth: 0 }
    }

    /// From the next mark on.
    pub fn rest(&mut self) -> &'a str {
        self.peek();
        &self.json[self.at..]
    }

    pub fn end(&mut self) -> Result<()> {
        self.peek().map_or(Ok(()), |_| Err(self.expected("the end")))
    }

    /// Steps over an array or object, with `each` stepping over its members.
    pub fn members(
        &mut self,
        [open, close]: [u8; 2],
        mut each: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.mark(open)?;
        self.depth += 1;
        let (mut has_more, mut room) = (self.peek() != Some(close), MAX_MEMBERS);
        while has_more {
            room = room.checked_sub(1).ok_or(Error::TooMany)?;
            each(self)?;
            has_more = self.peek() == Some(b',');
            self.at += usize::from(has_more);
        }
        self.depth -= 1;
        self.mark(close)
    }

    /// With its quotation marks.
    pub fn key(&mut self) -> Result<&'a str> {
        if self.peek() != Some(b'"') {
            return Err(self.expected("a key"));
        }
        let key = self.value()?;
        self.mark(b':').map(|()| key)
    }

    pub fn value(&mut self) -> Result<&'a str> {
        let (first, start, bytes) = (self.peek(), self.at, self.json.as_bytes());
        let end = match first {
            Some(b'"') => string_end(bytes, start),
            Some(b'[' | b'{') => self.container_end()?,
            _ => {
                let is_in_word = |byte: &&u8| byte.is_ascii_alphanumeric() || b"+-.".contains(byte);
                Some(start + bytes[start..].iter().take_while(is_in_word).count())
                    .filter(|end| *end > start)
            }
        };
        self.at = end.ok_or_else(|| self.expected("a whole value"))?;
        Ok(&self.json[start..self.at])
    }

    fn container_end(&self) -> Result<Option<usize>> {
        let (bytes, mut at, mut depth) = (self.json.as_bytes(), self.at, self.depth);
        while let Some(byte) = bytes.get(at) {
            at += 1;
            match byte {
                b'"' => at = string_end(bytes, at - 1).unwrap_or(bytes.len()),
                b'[' | b'{' if depth == MAX_DEPTH => return Err(Error::TooDeep),
                b'[' | b'{' => depth += 1,
                b']' | b'}' if depth == self.depth + 1 => return Ok(Some(at)),
                b']' | b'}' => depth -= 1,
                _ => {}
            }
        }
        Ok(None)
    }

    fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.json.as_bytes().get(self.at)? {
                b' ' | b'\t' | b'\r' | b'\n' => self.at += 1,
                mark => return Some(mark),
            }
        }
    }

    fn mark(&mut self, mark: u8) -> Result<()> {
        if self.peek() != Some(mark) {
            return Err(self.expected(&format!("`{}`", char::from(mark))));
        }
        self.at += 1;
        Ok(())
    }

    #[cold]
    fn expected(&self, what: &str) -> Error {
        Error::Syntax(format!("expected {what} at byte {}", self.at))
    }
}

/// Past the closing mark of the string that opens at `start`.
#[inline]
pub fn string_end(bytes: &[u8], start: usize) -> Option<usize> {
    // Most strings are keys, which end before a search would have started.
    const SHORT: usize = 16;
    let mut at = start + 1;
    loop {
        let rest = bytes.get(at..)?;
        let near = rest.iter().take(SHORT).position(|byte| *byte == b'"');
        at += near.or_else(|| memchr::memchr(b'"', rest))? + 1;
        if bytes[..at - 1].iter().rev().take_while(|byte| **byte == b'\\').count() % 2 == 0 {
            return Some(at);
        }
    }
}
