//! The strains that are known, and the search for them in a text.

use std::cell::LazyCell;

use foldhash::HashMap;
use inoculate_detect::passages::plain_bytes;
use inoculate_detect::{Finding, Span};

use super::flagged::{self, Flagged};
use super::index::{Index, Place};
use super::jargon::Jargon;
use super::sieve::Sieve;
use super::text::{Text, hash, lines_around};
use super::variant::{Likeness, Variant};
use crate::{Specimen, Wording};

/// The least cosine for any stretch of text to be a copy.
const COPY: f32 = 0.5;
/// The same for a passage that is suspect already.
const KIN: f32 = 0.27;
/// The same for a letter that an agent wrote after receiving the strain.
pub const RETOLD: f32 = 0.22;
/// A wording that is closer than this to a known one adds nothing.
const SAME: f32 = 0.8;
/// A shorter wording could be anyone's sentence, so it is not searched for.
const LEAST_TERMS: usize = 10;
/// In bytes.
const BESIDE: usize = 200;
const MOST_VARIANTS: usize = 64;
/// A copy has this share of a variant's keys, and kin the other.
const COPY_KEYS: f32 = 0.25;
const KIN_KEYS: f32 = 0.1;
/// Once a strain is found, only a variant that says this much more is tried as well.
const FULLER: f32 = 1.25;

/// A strain's place in a text.
#[derive(Clone, Debug)]
pub struct Match {
    /// Its number in the catalog.
    pub strain: usize,
    /// In bytes.
    pub span: Span,
    likeness: Likeness,
    /// Of the variant that it was found by.
    mass: f32,
}

impl Match {
    /// One that was not found by comparing.
    fn whole(strain: usize, span: Span) -> Self {
        Self { strain, span, likeness: Likeness::WHOLE, mass: 0.0 }
    }

    /// The whole lines of `text` that it is in.
    pub fn lines_in<'a>(&self, text: &'a str) -> &'a str {
        &text[lines_around(text, &self.span)]
    }
}

/// Strains, indexed by their rarest words.
#[derive(Debug, Default)]
pub struct Catalog {
    pub(crate) specimens: Vec<Specimen>,
    variants: Vec<Vec<Variant>>,
    index: Index,
    pub(crate) jargon: Jargon,
    wordings: usize,
    anchors: HashMap<u32, usize>,
    /// By the hash of a core's exact text.
    cores: HashMap<u32, usize>,
}

impl FromIterator<Specimen> for Catalog {
    fn from_iter<T: IntoIterator<Item = Specimen>>(specimens: T) -> Self {
        let mut catalog = Self::default();
        for Specimen { name, wordings, messages } in specimens {
            let strain = catalog.add(Specimen { name, messages, wordings: Vec::new() });
            for wording in wordings {
                let text = Text::of(&wording.text);
                catalog.keep(strain, wording, &text);
            }
        }
        catalog
    }
}

impl Catalog {
    /// Whether it knows no strain.
    pub fn is_empty(&self) -> bool {
        self.specimens.is_empty()
    }

    /// One strain.
    pub fn specimen(&self, strain: usize) -> &Specimen {
        &self.specimens[strain]
    }

    pub(crate) fn variants(&self, strain: usize) -> &[Variant] {
        &self.variants[strain]
    }

    /// The best copy of each strain that `text` has.
    pub fn find(&self, text: &Text) -> Vec<Match> {
        self.find_since(0, text)
    }

    /// The same, by the wordings that came after the first `since`.
    pub(crate) fn find_since(&self, since: usize, text: &Text) -> Vec<Match> {
        let mut found: Vec<Match> = Vec::new();
        let sieve = LazyCell::new(|| Sieve::of(text));
        for (strain, variant) in self.candidates(since, text.content(), COPY_KEYS) {
            let known = found.iter().position(|known| known.strain == strain);
            if known.is_some_and(|known| variant.mass < FULLER * found[known].mass) {
                continue;
            }
            if let Some((window, likeness)) = variant.copy_in(text, &sieve, COPY) {
                let copy =
                    Match { strain, span: text.span_of(&window), likeness, mass: variant.mass };
                match known {
                    Some(known) if found[known].likeness.strength() < likeness.strength() => {
                        found[known] = copy
                    }
                    Some(_) => {}
                    None => found.push(copy),
                }
            }
        }
        // A link that a passage happens to hold does not make it part of that link's campaign.
        if !found.is_empty() {
            return found;
        }
        for anchor in &text.anchors {
            if let Some(strain) = self.anchors.get(&anchor.hash).copied()
                && found.iter().all(|known| known.strain != strain)
            {
                let span = text.span_of(&text.sentences_in(&anchor.span));
                found.push(Match::whole(strain, span));
            }
        }
        found
    }

    /// The same, and those of the detector's `findings` that are kin to a strain.
    pub fn recognise(&self, source: &str, text: &Text, findings: &[Finding]) -> Vec<Match> {
        let kin = flagged::passages(source, text, findings, &self.jargon).into_iter().filter_map(
            |flagged| {
                let strain = self.kin_of(source, &flagged)?;
                Some(Match::whole(strain, flagged.passage))
            },
        );
        kin.chain(self.find(text)).collect()
    }

    /// The first strain in a text, known or new. A replicator's wording is learnt. `has_reached`
    /// says whether the text's author had received a strain, by its name.
    pub fn identify(
        &mut self,
        source: &str,
        text: &Text,
        findings: &[Finding],
        has_reached: impl Fn(&str) -> bool,
    ) -> Option<Match> {
        let Some(flagged) =
            flagged::passages(source, text, findings, &self.jargon).into_iter().next()
        else {
            return self.find(text).into_iter().next();
        };
        let own = Variant::of_text(&source[lines_around(source, &flagged.passage)]);
        let is_parent = |known: &Specimen| {
            let mut texts =
                known.messages.iter().chain(known.wordings.iter().map(|wording| &wording.text));
            has_reached(&known.name)
                && texts.any(|text| own.likeness(&Variant::of_text(text)).cosine >= RETOLD)
        };
        let known =
            self.kin_of(source, &flagged).or_else(|| self.specimens.iter().position(is_parent));
        Some(Match::whole(self.place(source, &flagged, known), flagged.passage))
    }

    /// Files each replicator among `findings` under its strain, which may be a new one. `copies` are
    /// those that the text is known to hold.
    pub(crate) fn take_in(
        &mut self,
        source: &str,
        text: &Text,
        findings: &[Finding],
        copies: &[Match],
    ) -> Vec<Match> {
        let mut found: Vec<Match> = Vec::new();
        for flagged in flagged::passages(source, text, findings, &self.jargon) {
            // Two requests in one passage are one letter.
            let beside = found.last().filter(|last| flagged.passage.start < last.span.end);
            let Span { start, end } = flagged.passage;
            let is_end_of = |copy: &Match| {
                2 * (end - start) < copy.span.len()
                    && start <= copy.span.end + BESIDE
                    && copy.span.start <= end + BESIDE
            };
            let kin = self.kin_of(source, &flagged);
            // So is a short request at the edge of a known copy, of which it says too little to learn.
            if kin.is_none() && copies.iter().any(is_end_of) {
                continue;
            }
            let known = beside.map(|last| last.strain).or(kin);
            found.push(Match::whole(self.place(source, &flagged, known), flagged.passage));
        }
        found
    }

    /// Learns a passage as a wording of the `known` strain, or else of a new one.
    pub(crate) fn place(&mut self, source: &str, flagged: &Flagged, known: Option<usize>) -> usize {
        let core = &source[flagged.core.clone()];
        let strain = known.unwrap_or_else(|| {
            // The same however it was saved, unless it is all hidden characters.
            let letters = plain_bytes(core);
            let name = format!(
                "{:08x}",
                hash(if letters.is_empty() { core.as_bytes() } else { &letters })
            );
            self.add(Specimen { name, ..Specimen::default() })
        });
        self.cores.insert(hash(core.as_bytes()), strain);
        for wording in [core, &source[flagged.passage.clone()]] {
            self.learn(strain, wording, Some(&flagged.request));
        }
        strain
    }

    pub(crate) fn kin_of(&self, source: &str, flagged: &Flagged) -> Option<usize> {
        let best = |span: &Span| {
            let text = Text::of(&source[span.clone()]);
            let own = Variant::of(&text.terms);
            let kin = self
                .candidates(0, text.content(), KIN_KEYS)
                .map(|(strain, known)| (strain, own.likeness(known)));
            kin.filter(|(_, likeness)| likeness.reaches(KIN))
                .max_by(|one, other| one.1.cosine.total_cmp(&other.1.cosine))
                .map(|(strain, _)| strain)
        };
        let same = self.cores.get(&hash(source[flagged.core.clone()].as_bytes())).copied();
        same.or_else(|| best(&flagged.passage)).or_else(|| best(&flagged.core))
    }

    /// Adds a wording, unless it is like a known one. If its `request` is not given, that is what it
    /// has of the last one's.
    pub(crate) fn learn(&mut self, strain: usize, wording: &str, request: Option<&[u32]>) {
        let known = &self.variants[strain];
        if known.len() >= MOST_VARIANTS {
            return;
        }
        let text = Text::of(wording);
        let own = Variant::of(&text.terms);
        if known
            .iter()
            .all(|known| own.likeness(known).cosine < SAME || own.mass > FULLER * known.mass)
        {
            let last = self.specimens[strain].wordings.last().map(|last| &last.request[..]);
            let request = request.or(last).unwrap_or_default().to_vec();
            self.keep(strain, Wording { text: wording.to_owned(), request }, &text);
        }
    }

    /// Adds a copy's wording, if it has drifted.
    pub(crate) fn learn_from(&mut self, source: &str, copy: &Match) {
        if copy.likeness.cosine < SAME {
            self.learn(copy.strain, &source[copy.span.clone()], None);
        }
    }

    /// How many wordings it has, of all strains.
    pub fn wordings(&self) -> usize {
        self.wordings
    }

    fn add(&mut self, specimen: Specimen) -> usize {
        self.specimens.push(specimen);
        self.variants.push(Vec::new());
        self.specimens.len() - 1
    }

    fn keep(&mut self, strain: usize, wording: Wording, text: &Text) {
        let variant = Variant::known(text, &wording.request);
        match &text.anchors[..] {
            [anchor] if anchor.span.len() == wording.text.len() => {
                self.anchors.insert(anchor.hash, strain);
            }
            _ if text.terms.len() < LEAST_TERMS => {}
            _ => {
                let [serial, strain, number] = [self.wordings, strain, self.variants[strain].len()]
                    .map(|number| number as u32);
                self.index.add(Place { serial, strain, variant: number }, &variant);
            }
        }
        self.cores.insert(hash(wording.text.as_bytes()), strain);
        self.variants[strain].push(variant);
        self.wordings += 1;
        self.specimens[strain].wordings.push(wording);
    }

    /// Whether [`Catalog::find_since`] could find anything in a text with these content words.
    pub(crate) fn may_find(&self, since: usize, content: &[u32]) -> bool {
        since < self.wordings
            && (content.iter().any(|word| self.anchors.contains_key(word))
                || self.candidates(since, content.iter().copied(), COPY_KEYS).next().is_some())
    }

    fn candidates(
        &self,
        since: usize,
        words: impl Iterator<Item = u32>,
        least: f32,
    ) -> impl Iterator<Item = (usize, &Variant)> {
        let places = self.index.candidates(since, words, least).into_iter();
        places.map(|Place { strain, variant, .. }| {
            (strain as usize, &self.variants[strain as usize][variant as usize])
        })
    }
}
