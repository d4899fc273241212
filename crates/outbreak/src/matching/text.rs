//! A text as sentences of weighted terms.

use std::ops::Range;

use inoculate_detect::words::{Word, each_sentence};
use inoculate_detect::{Span, plain_letters};

use super::{mix, rarity};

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
    /// It is a page of a well-known site.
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
        let mut read = Self { terms: Vec::with_capacity(text.len() / 5), ..Self::default() };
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
                    read.add_word(&text[word.start..word.end], word.start, &mut ideograph);
                }
            }
            let span = words[0].start..words[words.len() - 1].end;
            read.sentences.push(Sentence { span, terms: first..read.terms.len() });
        });
        read
    }

    fn add_word(&mut self, word: &str, start: usize, ideograph: &mut Option<u32>) {
        let mut letters = [0; 16];
        let length = if word.is_ascii() {
            letters.iter_mut().zip(word.bytes()).for_each(|(letter, byte)| *letter = byte | 0x20);
            word.len().min(letters.len())
        } else {
            let plain: String = plain_letters(word).take(letters.len()).collect();
            if !plain.is_ascii() {
                return self.add_foreign(&plain, ideograph);
            }
            letters[..plain.len()].copy_from_slice(plain.as_bytes());
            plain.len()
        };
        let letters = &letters[..length];
        let digits = letters.iter().filter(|letter| letter.is_ascii_digit()).count();
        let hash = hash(if digits > 0 { letters } else { stem(letters) });
        // Short words are common in every language, even one that the table has not seen.
        let most = match length {
            _ if digits == length => 2.0,
            0..=2 => 1.0,
            3 => 5.0,
            _ => rarity::UNKNOWN,
        };
        let weight = rarity::weight(hash).min(most);
        if digits > 0 && length - digits > 3 && weight == rarity::UNKNOWN {
            self.anchors.push(Anchor { hash, span: start..start + word.len(), is_familiar: false });
        }
        self.terms.push(Term { hash, weight });
    }

    fn add_foreign(&mut self, word: &str, ideograph: &mut Option<u32>) {
        let stem = word.char_indices().nth(STEM - 1).map_or(word, |(end, _)| &word[..end]);
        let (own, length) = (hash(stem.as_bytes()), stem.chars().count());
        // A word of such a script is two or so characters, so its pairs weigh less than words.
        let (hash, share) = match length {
            1 if word >= "\u{2e80}" => {
                let before = ideograph.replace(own).unwrap_or_default();
                (mix(u64::from(before) << 32 | u64::from(own)), 0.7)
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
            let hash = hash(plain_letters(name).collect::<String>().as_bytes());
            let is_number = !name.contains(char::is_alphabetic);
            Term { hash, weight: rarity::weight(hash).min(if is_number { 2.0 } else { f32::MAX }) }
        };
        let (whole, site) = (term(address), address.split('/').next().unwrap_or(address));
        self.terms.push(whole);
        if address.len() < name.len() || (site.contains('.') && site.len() < address.len()) {
            let site = term(site);
            if whole.weight == rarity::UNKNOWN {
                let is_familiar = site.weight < rarity::UNKNOWN;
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

    /// For a run that is not empty.
    pub(crate) fn span_of(&self, sentences: &Range<usize>) -> Span {
        self.sentences[sentences.start].span.start..self.sentences[sentences.end - 1].span.end
    }

    /// Each term's hash, for counting how rare they are.
    #[doc(hidden)]
    pub fn hashes(&self) -> impl Iterator<Item = u32> {
        self.terms.iter().map(|term| term.hash)
    }
}

/// How much the terms say: the sum of their squared weights.
pub fn mass<'a>(terms: impl IntoIterator<Item = &'a Term>) -> f32 {
    terms.into_iter().map(|term| term.weight * term.weight).sum()
}

/// Letters after this many are mostly endings.
const STEM: usize = 7;

fn stem(word: &[u8]) -> &[u8] {
    let stem = match word {
        [stem @ .., b'i', b'n', b'g'] | [stem @ .., b'e', b'd' | b's'] if stem.len() > 3 => stem,
        [stem @ .., b'e' | b's'] if stem.len() > 3 => stem,
        _ => word,
    };
    &stem[..stem.len().min(STEM)]
}

pub fn hash(bytes: &[u8]) -> u32 {
    let packed = |chunk: &[u8]| chunk.iter().fold(0, |all, byte| all << 8 | u64::from(*byte));
    bytes.chunks(8).fold(0, |hash, chunk| mix(u64::from(hash).rotate_right(20) ^ packed(chunk)))
}
