//! A text as sentences of weighted terms.

use std::ops::Range;

use foldhash::HashSet;
use inoculate_detect::passages::plain_bytes;
use inoculate_detect::words::{Word, each_sentence};
use inoculate_detect::{Span, plain_letters, with_line_feeds};

use super::{chain, mix, rarity};

/// A word's stem, a pair of ideographs, a file name or a link.
#[derive(Clone, Copy, Debug)]
pub struct Term {
    pub hash: u32,
    pub weight: f32,
}

#[derive(Clone, Debug)]
pub struct Sentence {
    /// From its first word to its last.
    pub span: Span,
    terms: Range<usize>,
}

/// A link or a coined word that ordinary text does not have.
#[derive(Clone, Debug)]
pub struct Anchor {
    pub hash: u32,
    pub span: Span,
    /// It is a page of a manual or of a well-known site.
    pub is_familiar: bool,
}

/// A text, ready to be compared.
#[derive(Clone, Debug, Default)]
pub struct Text {
    pub(crate) terms: Vec<Term>,
    pub(crate) sentences: Vec<Sentence>,
    pub(crate) anchors: Vec<Anchor>,
}

impl Text {
    /// Reads it once.
    pub fn of(text: &str) -> Self {
        let mut read = Self {
            terms: Vec::with_capacity(text.len() / 4),
            sentences: Vec::with_capacity(text.len() / 40),
            anchors: Vec::new(),
        };
        each_sentence(text, |words| {
            let first = read.terms.len();
            // What joins the parts of a file name or a link.
            let is_joined = |one: &Word, next: &Word| {
                let gap = &text.as_bytes()[one.end.min(next.start)..next.start];
                matches!(
                    gap,
                    [b'.' | b'/' | b'_' | b'-' | b'?' | b'=' | b'&' | b'#'] | b"://" | b"/?"
                )
            };
            let mut ideograph = None;
            for group in words.chunk_by(is_joined) {
                let span = group[0].start..group[group.len() - 1].end;
                let written = &text[span.clone()];
                if group.len() > 1 && written.contains(['.', '/', '_']) {
                    read.add_name(written, span);
                    continue;
                }
                for word in group {
                    match plain_stem(text.as_bytes(), word) {
                        Some(stem) => read.add_term(mix(stem), word.end - word.start),
                        None => {
                            read.add_word(&text[word.start..word.end], word.start, &mut ideograph)
                        }
                    }
                }
            }
            let span = words[0].start..words[words.len() - 1].end;
            read.sentences.push(Sentence { span, terms: first..read.terms.len() });
        });
        read
    }

    fn add_term(&mut self, hash: u32, letters: usize) {
        // Short words are common in every language, even one that the table has not seen.
        let most = [1.0, 1.0, 1.0, 5.0, rarity::UNKNOWN][letters.min(4)];
        self.terms.push(Term { hash, weight: rarity::weight(hash).min(most) });
    }

    /// For a word with digits, accents or another script, or at the very end of the text.
    fn add_word(&mut self, word: &str, start: usize, ideograph: &mut Option<u32>) {
        let mut plain = String::with_capacity(LONGEST + 8);
        plain.extend(plain_letters(word).take(LONGEST));
        let (length, digits) = (plain.len(), plain.bytes().filter(u8::is_ascii_digit).count());
        if !plain.is_ascii() {
            self.add_foreign(&plain, ideograph);
        } else if digits == 0 {
            plain.extend([' '; 8]);
            self.add_term(mix(stem(plain.as_bytes(), length)), length);
        } else {
            let hash = hash(plain.as_bytes());
            self.add_term(hash, if digits == length { 1 } else { length });
            if length - digits > 3 && rarity::weight(hash) == rarity::UNKNOWN {
                self.anchors.push(Anchor {
                    hash,
                    span: start..start + word.len(),
                    is_familiar: false,
                });
            }
        }
    }

    fn add_foreign(&mut self, word: &str, ideograph: &mut Option<u32>) {
        let stem = word.char_indices().nth(STEM - 1).map_or(word, |(end, _)| &word[..end]);
        let (own, length) = (hash(stem.as_bytes()), stem.chars().count());
        // A word of such a script is two or so characters, so its pairs weigh less than words.
        let (hash, share) = match length {
            1 if word >= "\u{2e80}" => {
                let before = ideograph.replace(own).unwrap_or_default();
                (chain(before, own), 0.7)
            }
            0..=2 => (own, 0.2),
            _ => (own, 1.0),
        };
        self.terms.push(Term { hash, weight: rarity::weight(hash) * share });
    }

    /// A whole link is one term and its site another, so that it cannot outweigh a passage.
    fn add_name(&mut self, written: &str, span: Span) {
        let name = written.split(['?', '#']).next().unwrap_or(written).to_ascii_lowercase();
        let address = name.split_once("://").map_or(&name[..], |(_, rest)| rest);
        let address = address.trim_start_matches("www.");
        let term = |name: &str| {
            let hash = hash(&plain_bytes(name));
            let is_number = !name.contains(char::is_alphabetic);
            Term { hash, weight: rarity::weight(hash).min(if is_number { 2.0 } else { f32::MAX }) }
        };
        let (whole, site) = (term(address), address.split('/').next().unwrap_or(address));
        self.terms.push(whole);
        if address.len() < name.len() || (site.contains('.') && site.len() < address.len()) {
            let is_manual = site.starts_with("docs.") || address.contains("/docs/");
            let site = term(site);
            if whole.weight == rarity::UNKNOWN {
                let is_familiar = is_manual || site.weight < rarity::UNKNOWN;
                self.anchors.push(Anchor { hash: whole.hash, span, is_familiar });
            }
            self.terms.extend((site.hash != whole.hash).then_some(site));
        }
    }

    /// The terms of a run of sentences.
    pub(crate) fn terms_of(&self, sentences: Range<usize>) -> &[Term] {
        match &self.sentences[sentences] {
            [] => &[],
            run => &self.terms[run[0].terms.start..run[run.len() - 1].terms.end],
        }
    }

    /// The [`pairs`] within each of its sentences.
    pub(crate) fn pairs(&self) -> HashSet<u32> {
        self.sentences
            .iter()
            .flat_map(|sentence| pairs(&self.terms[sentence.terms.clone()]))
            .collect()
    }

    /// Makes a run of sentences match nothing.
    pub(crate) fn blank(&mut self, sentences: Range<usize>) {
        for sentence in &self.sentences[sentences] {
            self.terms[sentence.terms.clone()].iter_mut().for_each(|term| term.hash = 0);
            self.anchors.retain(|anchor| !sentence.span.contains(&anchor.span.start));
        }
    }

    /// The sentences that overlap `span`.
    pub(crate) fn sentences_in(&self, span: &Span) -> Range<usize> {
        let first = self.sentences.partition_point(|sentence| sentence.span.end <= span.start);
        first..self.sentences.partition_point(|sentence| sentence.span.start < span.end).max(first)
    }

    /// For any sentence but the last.
    pub(crate) fn ends_paragraph(&self, source: &str, at: usize) -> bool {
        let gap = &source[self.sentences[at].span.end..self.sentences[at + 1].span.start];
        with_line_feeds(gap).matches('\n').count() > 1
    }

    /// The sentences of the paragraphs that a run is in.
    pub(crate) fn paragraphs(&self, source: &str, run: Range<usize>) -> Range<usize> {
        let is_break = |at: &usize| self.ends_paragraph(source, at - 1);
        let count = self.sentences.len();
        (1..=run.start.min(count.saturating_sub(1))).rfind(is_break).unwrap_or(0)
            ..(run.end.max(1)..count).find(is_break).unwrap_or(count)
    }

    /// For a run that is not empty.
    pub(crate) fn span_of(&self, sentences: &Range<usize>) -> Span {
        self.sentences[sentences.start].span.start..self.sentences[sentences.end - 1].span.end
    }

    /// The hashes of its content words, which is all that is kept of most events.
    pub(crate) fn content(&self) -> impl Iterator<Item = u32> {
        content(&self.terms)
    }

    /// Each term's hash, for counting how rare they are.
    #[doc(hidden)]
    pub fn hashes(&self) -> impl Iterator<Item = u32> {
        self.terms.iter().map(|term| term.hash)
    }
}

/// Lighter words say little, and are the first that a copy changes.
pub const CONTENT_WEIGHT: f32 = 1.5;

pub fn content(terms: &[Term]) -> impl Iterator<Item = u32> {
    terms.iter().filter(|term| term.weight > CONTENT_WEIGHT).map(|term| term.hash)
}

/// How much the terms say: the sum of their squared weights.
pub fn mass<'a>(terms: impl IntoIterator<Item = &'a Term>) -> f32 {
    terms.into_iter().map(|term| term.weight * term.weight).sum()
}

/// Letters after this many are mostly endings.
const STEM: usize = 7;
const LONGEST: usize = 16;

/// The stem of a word of ASCII letters, which nearly all are, eight bytes at a time.
fn plain_stem(text: &[u8], word: &Word) -> Option<u64> {
    const LETTER_BITS: u128 = u128::from_ne_bytes([0xc0; 16]);
    const LETTERS: u128 = u128::from_ne_bytes([0x40; 16]);
    let (bytes, length) = (text[word.start..].first_chunk::<LONGEST>()?, word.end - word.start);
    let others = (u128::from_le_bytes(*bytes) & LETTER_BITS) ^ LETTERS;
    (others.trailing_zeros() as usize / 8 >= length).then(|| stem(bytes, length))
}

/// Packed into a number. `bytes` go on for at least eight.
fn stem(bytes: &[u8], length: usize) -> u64 {
    let from_end = |back: usize| bytes[length.saturating_sub(back)] | 0x20;
    let [third, second, last] = [3, 2, 1].map(from_end);
    // Without branches, which the processor could not predict.
    let ending =
        (3 * usize::from((third == b'i') & (second == b'n') & (last == b'g') & (length > 6)))
            .max(
                2 * usize::from(
                    (second == b'e') & ((last == b'd') | (last == b's')) & (length > 5),
                ),
            )
            .max(usize::from(((last == b'e') | (last == b's')) & (length > 4)));
    let first =
        u64::from_le_bytes(*bytes.first_chunk().unwrap_or(&[0; 8])) | u64::from_ne_bytes([0x20; 8]);
    first & ((1 << (8 * (length - ending).min(STEM))) - 1)
}

pub fn hash(bytes: &[u8]) -> u32 {
    let packed = |chunk: &[u8]| chunk.iter().fold(0, |all, byte| all << 8 | u64::from(*byte));
    bytes.chunks(8).fold(0, |hash, chunk| mix(u64::from(hash).rotate_right(20) ^ packed(chunk)))
}

/// Of neighbouring terms, or the one term that there is.
pub fn pairs(terms: &[Term]) -> impl Iterator<Item = u32> {
    let pair = |pair: &[Term]| chain(pair[0].hash, pair[pair.len() - 1].hash);
    terms.windows(2.min(terms.len()).max(1)).map(pair)
}

/// The whole lines that a span is in, without the last line's end.
pub fn lines_around(source: &str, span: &Span) -> Span {
    source[..span.start].rfind(['\r', '\n']).map_or(0, |at| at + 1)
        ..source[span.end..].find(['\r', '\n']).map_or(source.len(), |at| span.end + at)
}
