//! Splits text into sentences of folded words, in one pass and without copying it.

use super::ascii::{self, BLOCK};
use super::characters::fold;
use super::encoding::{Role, Spelling};
use super::sentence::{MAX_WORDS, Sentence, Word};

/// What invisible characters do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Gaps {
    /// Nothing: they were put inside words.
    Ignored,
    /// They stand for spaces.
    Separate,
}

/// Calls `each` for every sentence from `start` on, and says whether the text has unusual characters.
pub fn split(text: &str, start: usize, gaps: Gaps, each: impl FnMut(&Sentence)) -> bool {
    let sentence = Sentence { words: Vec::with_capacity(MAX_WORDS), ..Sentence::default() };
    let mut splitter =
        Splitter { text, gaps, each, sentence, quoting: false, in_heading: false, unusual: false };
    splitter.run(start);
    splitter.unusual
}

struct Splitter<'a, F> {
    text: &'a str,
    gaps: Gaps,
    each: F,
    sentence: Sentence,
    quoting: bool,
    in_heading: bool,
    unusual: bool,
}

impl<F: FnMut(&Sentence)> Splitter<'_, F> {
    fn run(&mut self, start: usize) {
        let bytes = self.text.as_bytes();
        let mut read = self.start_line(start);
        let mut block = read;
        while block < bytes.len() {
            let mut stops = ascii::stops(bytes, block);
            while stops != 0 {
                let at = block + stops.trailing_zeros() as usize;
                stops &= stops - 1;
                if at < read {
                    continue;
                }
                let spelling = ascii::spell(bytes, at);
                if spelling.length > 0 {
                    read = self.word(at, spelling);
                } else if bytes[at].is_ascii() && bytes[at] != b'\\' {
                    read = self.punctuation(bytes[at], at + 1);
                } else {
                    read = self.other(at);
                    // What follows an escape is not marked as the start of a word.
                    while bytes
                        .get(read)
                        .is_some_and(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii())
                    {
                        read = self.other(read);
                    }
                }
            }
            block = read.max(block + BLOCK);
        }
        self.end_sentence();
    }

    /// Finishes the word at `start`, whose ASCII beginning is spelled, and returns its end.
    #[inline(always)]
    fn word(&mut self, start: usize, mut spelling: Spelling) -> usize {
        let mut end = start + spelling.length;
        let next = self.text.as_bytes().get(end).copied().unwrap_or(b' ');
        if (spelling.length == 16) | (next as i8 <= 0) | (next == b'\\') | (spelling.length == 0) {
            (end, spelling) = self.long_or_foreign_word(end, spelling);
        }
        self.push(Word { hash: spelling.hash(), start, end });
        end
    }

    #[inline(never)]
    fn long_or_foreign_word(&mut self, mut at: usize, mut spelling: Spelling) -> (usize, Spelling) {
        while at < self.text.len() {
            let (character, next) = self.character(at);
            let folded = fold(character);
            match folded.role() {
                // UTF-16 without a byte order mark has a NUL beside each Latin letter.
                _ if character == '\0' => {}
                Role::Punctuation | Role::Ideograph => break,
                Role::Mark => {}
                Role::Letter => spelling.push(folded),
                Role::LookAlike | Role::Styled => {
                    self.unusual = true;
                    spelling.push(folded);
                }
                Role::Invisible => {
                    self.unusual = true;
                    if self.gaps == Gaps::Separate {
                        break;
                    }
                }
            }
            at = next;
        }
        (at, spelling)
    }

    /// Reads an escape or a character outside ASCII, between words.
    fn other(&mut self, at: usize) -> usize {
        let (character, next) = self.character(at);
        let folded = fold(character);
        match folded.role() {
            Role::Letter | Role::LookAlike | Role::Styled => {
                return self.word(at, Spelling::default());
            }
            Role::Punctuation if character.is_ascii() => {
                return self.punctuation(character as u8, next);
            }
            Role::Punctuation => match folded.0 as u8 {
                b'\n' | b'!' | b'?' => self.end_sentence(),
                b'"' => self.quoting = !(self.quoting && character == '“'),
                _ if matches!(character, '”' | '»' | '」' | '』') => self.quoting = false,
                ascii => return self.punctuation(ascii, next),
            },
            Role::Ideograph => {
                let mut spelling = Spelling::default();
                spelling.push(folded);
                self.push(Word { hash: spelling.hash(), start: at, end: next });
            }
            Role::Invisible => self.unusual = true,
            Role::Mark => {}
        }
        next
    }

    /// The character at `at`, and its end. JSON's escapes count as what they stand for, because
    /// settings files and shell strings hold prompts.
    fn character(&self, at: usize) -> (char, usize) {
        let rest = &self.text[at..];
        let escaped = match rest.as_bytes() {
            [b'\\', b'n', ..] => Some(('\n', 2)),
            [b'\\', b't' | b'r', ..] => Some((' ', 2)),
            [b'\\', b'u', ..] => rest
                .get(2..6)
                .and_then(|digits| char::from_u32(u32::from_str_radix(digits, 16).ok()?))
                .map(|character| (character, 6)),
            _ => None,
        };
        let plain =
            || rest.chars().next().map_or((' ', 1), |character| (character, character.len_utf8()));
        let (character, length) = escaped.unwrap_or_else(plain);
        (character, at + length)
    }

    fn punctuation(&mut self, mark: u8, next: usize) -> usize {
        let bytes = self.text.as_bytes();
        let before_word = || bytes.get(next).is_some_and(|byte| byte.is_ascii_alphanumeric());
        match mark {
            b'\n' => return self.start_line(next),
            b'.' | b'!' | b'?' if self.ends_sentence(next) => self.end_sentence(),
            b',' | b'(' | b')' => self.sentence.pauses |= self.sentence.end(),
            b':' | b';' | b'|' => self.break_clause(),
            b'-' if bytes[..next].ends_with(b" -") && !before_word() => self.break_clause(),
            b'"' => self.quoting = !self.quoting,
            b'\'' | b'`' => {
                let after_word =
                    self.sentence.words.last().is_some_and(|word| word.end + 1 == next);
                if !after_word || !before_word() {
                    self.quoting = before_word();
                }
            }
            _ => {}
        }
        next
    }

    /// Whether a full stop before `next` is more than part of a name or an abbreviation.
    fn ends_sentence(&self, next: usize) -> bool {
        let (before, after) = self.text.as_bytes().split_at(next);
        let in_name = match after {
            [b'\0', letter, ..] | [letter, ..] => {
                letter.is_ascii_alphanumeric()
                    || *letter >= 0x80 && {
                        matches!(
                            fold(self.character(next).0).role(),
                            Role::Styled | Role::LookAlike | Role::Invisible
                        )
                    }
            }
            [] => false,
        };
        !(in_name
            || after.starts_with(b"/")
            || before.ends_with(b"e.g.")
            || before.ends_with(b"i.e."))
    }

    /// Reads a line's indentation and marker. Wrapped prose carries its sentence on.
    fn start_line(&mut self, start: usize) -> usize {
        let bytes = self.text.as_bytes();
        let indent =
            bytes[start..].iter().take_while(|byte| matches!(byte, b' ' | b'\t' | b'>')).count();
        let line = &bytes[start + indent..];
        let digits = line.iter().take(4).take_while(|byte| byte.is_ascii_digit()).count();
        let marker = match &line[digits..] {
            [b'.' | b')', b' ', ..] if digits > 0 => digits + 2,
            [b'-' | b'*' | b'+', b' ', ..] if digits == 0 => 2,
            _ => 0,
        };
        let follows_heading = std::mem::replace(&mut self.in_heading, line.starts_with(b"#"));
        match line {
            _ if marker > 0 => {
                self.end_block(true);
                self.sentence.indent = indent;
            }
            // A comment that wraps.
            [b'#', b' ', b'a'..=b'z', ..] => {}
            _ if follows_heading => self.end_block(false),
            []
            | [b'\n' | b'\r' | b'#' | b'|', ..]
            | [b'\\', b'n', ..]
            | [b'`', b'`', ..]
            | [b'-', b'-', ..] => {
                self.end_block(false);
            }
            [b'a'..=b'z', ..] => {}
            // Not indented under the item, and capitalised as a sentence is, not as SOUL.md is.
            [b'A'..=b'Z', b'a'..=b'z' | b' ' | b'\'', ..]
                if self.sentence.in_list && indent <= self.sentence.indent =>
            {
                self.end_block(false);
            }
            _ if self.sentence.words.is_empty() => self.sentence.in_list &= indent > 0,
            _ => self.break_clause(),
        }
        start + indent + marker
    }

    fn break_clause(&mut self) {
        self.sentence.pauses |= self.sentence.end();
        self.sentence.breaks |= self.sentence.end();
    }

    #[inline(always)]
    fn push(&mut self, word: Word) {
        if self.sentence.words.len() == MAX_WORDS {
            self.cut_long_sentence();
        }
        if self.quoting {
            self.sentence.quotes |= self.sentence.end();
        }
        self.sentence.words.push(word);
    }

    /// The last words are read again with what follows, so that padding cannot split a cue.
    #[cold]
    fn cut_long_sentence(&mut self) {
        const DROPPED: usize = MAX_WORDS - 32;
        (self.each)(&self.sentence);
        self.sentence.words.drain(..DROPPED);
        self.sentence.pauses >>= DROPPED;
        self.sentence.breaks >>= DROPPED;
        self.sentence.quotes >>= DROPPED;
    }

    fn end_block(&mut self, next_is_list_item: bool) {
        self.end_sentence();
        self.sentence.in_list = next_is_list_item;
        self.sentence.opens_item = next_is_list_item;
        self.quoting = false;
    }

    fn end_sentence(&mut self) {
        if !self.sentence.words.is_empty() {
            (self.each)(&self.sentence);
            self.sentence.opens_item = false;
        }
        self.sentence.clear();
    }
}
