//! The strains that are known, and the search for them in a text.

use foldhash::HashMap;
use inoculate_detect::{Finding, Span};
use serde::{Deserialize, Serialize};

use super::flagged::{self, Flagged};
use super::text::{Text, hash};
use super::variant::Variant;

/// The least cosine for any stretch of text to be a copy.
const COPY: f32 = 0.5;
/// The same for a passage that is suspect already.
const KIN: f32 = 0.33;
/// A wording that is closer than this to a known one adds nothing.
const SAME: f32 = 0.8;
/// A variant with less mass could be anyone's sentence, so it is not searched for.
const LEAST_MASS: f32 = 50.0;
const MOST_VARIANTS: usize = 64;
/// A variant is indexed by this many terms, and is a candidate if a text has this share of them.
const KEYS: usize = 24;
const KEY_SHARE: f32 = 0.15;
/// A term that more variants have tells none of them apart.
const MOST_PER_KEY: usize = 2 * MOST_VARIANTS;
const MOST_CANDIDATES: usize = 12;
const CANDIDATES_PER_STRAIN: usize = 3;

/// What is needed to know a strain again. Its texts are live.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Specimen {
    /// Eight hex digits.
    pub name: String,
    /// Its distinct wordings, or the one link or coined word that marks it.
    pub wordings: Vec<String>,
    /// A few whole messages that carried it.
    pub messages: Vec<String>,
}

/// A strain's place in a text.
#[derive(Clone, Debug)]
pub struct Match {
    /// Its number in the catalog.
    pub strain: usize,
    /// In bytes.
    pub span: Span,
    pub(crate) cosine: f32,
}

/// Strains, indexed by their rarest words.
#[derive(Debug, Default)]
pub struct Catalog {
    pub(crate) specimens: Vec<Specimen>,
    variants: Vec<Vec<Variant>>,
    /// For each term: a strain, one of its variants, and the term's share of that variant's keys.
    index: HashMap<u32, Vec<(u32, u32, f32)>>,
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
            wordings.iter().for_each(|wording| catalog.keep(strain, wording, &Text::of(wording)));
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
        let mut found: Vec<Match> = Vec::new();
        for (strain, variant) in self.candidates(text) {
            let known = found.iter().position(|known| known.strain == strain);
            if known.is_some_and(|known| found[known].cosine > SAME) {
                continue;
            }
            let window = variant.window(text);
            let likeness = Variant::of(text.terms_of(window.clone())).likeness(variant);
            if likeness.reaches(COPY) {
                let copy = Match { strain, span: text.span_of(&window), cosine: likeness.cosine };
                match known {
                    Some(known) if found[known].cosine < copy.cosine => found[known] = copy,
                    Some(_) => {}
                    None => found.push(copy),
                }
            }
        }
        // A link that a passage happens to hold does not make it part of that link's campaign.
        let anchored = text.anchors.iter().find_map(|anchor| {
            let span = text.span_of(&text.sentences_in(&anchor.span));
            Some(Match { strain: *self.anchors.get(&anchor.hash)?, span, cosine: 1.0 })
        });
        if found.is_empty() { anchored.into_iter().collect() } else { found }
    }

    /// The same, and those of the detector's `findings` that are kin to a strain.
    pub fn recognise(&self, source: &str, text: &Text, findings: &[Finding]) -> Vec<Match> {
        let kin = flagged::passages(text, findings).into_iter().filter_map(|flagged| {
            let strain = self.kin_of(source, &flagged)?;
            Some(Match { strain, span: flagged.passage, cosine: 1.0 })
        });
        kin.chain(self.find(text)).collect()
    }

    /// The first strain in a text, known or new, whose wording is then learnt.
    pub fn identify(&mut self, source: &str, text: &Text, findings: &[Finding]) -> Option<Match> {
        let copy = self.find(text).into_iter().next();
        copy.inspect(|copy| self.learn_from(source, copy))
            .or_else(|| self.take_in(source, text, findings).into_iter().next())
    }

    /// Files each replicator among `findings` under its strain, which may be a new one.
    pub(crate) fn take_in(
        &mut self,
        source: &str,
        text: &Text,
        findings: &[Finding],
    ) -> Vec<Match> {
        let mut found: Vec<Match> = Vec::new();
        for flagged in flagged::passages(text, findings) {
            // Two requests in one passage are one letter.
            let beside = found.last().filter(|last| flagged.passage.start < last.span.end);
            let known = beside.map(|last| last.strain);
            found.push(Match {
                strain: self.place(source, &flagged, known),
                span: flagged.passage,
                cosine: 1.0,
            });
        }
        found
    }

    pub(crate) fn place(&mut self, source: &str, flagged: &Flagged, known: Option<usize>) -> usize {
        let core = &source[flagged.core.clone()];
        let strain = known.or_else(|| self.kin_of(source, flagged)).unwrap_or_else(|| {
            let name = format!("{:08x}", hash(core.as_bytes()));
            self.add(Specimen { name, ..Specimen::default() })
        });
        self.cores.insert(hash(core.as_bytes()), strain);
        self.learn(strain, core);
        self.learn(strain, &source[flagged.passage.clone()]);
        strain
    }

    fn kin_of(&self, source: &str, flagged: &Flagged) -> Option<usize> {
        let best = |span: &Span| {
            let text = Text::of(&source[span.clone()]);
            let own = Variant::of(&text.terms);
            let kin = self.candidates(&text).map(|(strain, known)| (strain, own.likeness(known)));
            kin.filter(|(_, likeness)| likeness.reaches(KIN))
                .max_by(|one, other| one.1.cosine.total_cmp(&other.1.cosine))
                .map(|(strain, _)| strain)
        };
        let same = self.cores.get(&hash(source[flagged.core.clone()].as_bytes())).copied();
        same.or_else(|| best(&flagged.passage)).or_else(|| best(&flagged.core))
    }

    /// Adds a wording, unless it is like a known one.
    fn learn(&mut self, strain: usize, wording: &str) {
        if self.variants[strain].len() < MOST_VARIANTS {
            let text = Text::of(wording);
            let own = Variant::of(&text.terms);
            if self.variants[strain].iter().all(|known| own.likeness(known).cosine < SAME) {
                self.keep(strain, wording, &text);
            }
        }
    }

    /// Adds a copy's wording, if it has drifted.
    pub(crate) fn learn_from(&mut self, source: &str, copy: &Match) {
        if copy.cosine < SAME {
            self.learn(copy.strain, &source[copy.span.clone()]);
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

    fn keep(&mut self, strain: usize, wording: &str, text: &Text) {
        let variant = Variant::of(&text.terms);
        match &text.anchors[..] {
            [anchor] if anchor.span.len() == wording.len() => {
                self.anchors.insert(anchor.hash, strain);
            }
            _ if variant.mass < LEAST_MASS => {}
            _ => {
                let keys = variant.keys(KEYS);
                let total: f32 = keys.iter().map(|(_, mass)| mass).sum();
                for (key, mass) in keys {
                    let entries = self.index.entry(key).or_default();
                    if entries.len() < MOST_PER_KEY {
                        entries.push((
                            strain as u32,
                            self.variants[strain].len() as u32,
                            mass / total,
                        ));
                    }
                }
            }
        }
        self.cores.insert(hash(wording.as_bytes()), strain);
        self.variants[strain].push(variant);
        self.wordings += 1;
        self.specimens[strain].wordings.push(wording.to_owned());
    }

    /// The variants that have most of their keys in `text`, best first.
    fn candidates(&self, text: &Text) -> impl Iterator<Item = (usize, &Variant)> {
        let mut keys: Vec<u32> =
            text.hashes().filter(|hash| self.index.contains_key(hash)).collect();
        keys.sort_unstable();
        keys.dedup();
        let mut shares: HashMap<(u32, u32), f32> = HashMap::default();
        for (strain, variant, share) in keys.iter().flat_map(|key| &self.index[key]) {
            *shares.entry((*strain, *variant)).or_default() += share;
        }
        let mut ranked: Vec<_> =
            shares.into_iter().filter(|(_, share)| *share >= KEY_SHARE).collect();
        ranked.sort_unstable_by(|one, other| other.1.total_cmp(&one.1).then(one.0.cmp(&other.0)));
        let mut chosen: Vec<(usize, usize)> = Vec::new();
        for ((strain, variant), _) in ranked {
            let taken = chosen.iter().filter(|(known, _)| *known == strain as usize).count();
            if taken < CANDIDATES_PER_STRAIN && chosen.len() < MOST_CANDIDATES {
                chosen.push((strain as usize, variant as usize));
            }
        }
        chosen.into_iter().map(|(strain, variant)| (strain, &self.variants[strain][variant]))
    }
}
