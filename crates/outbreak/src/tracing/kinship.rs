//! Joins strains that turn out to be one.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::Cause;
use super::sightings::Sighting;
use super::survey::{Name, Survey};
use crate::matching::catalog::RETOLD;
use crate::matching::prints::{self, share_in};
use crate::{Act, Specimen, Text};

/// A letter is a message's child if this share of its prints are in the message.
const COPIED: f32 = 0.25;
/// How many events two strains must share to be companions.
const COMPANIONS: usize = 2;
const RECEIPTS_KEPT: usize = 8;
const VARIANTS_COMPARED: usize = 8;
const MOST_WORDINGS: usize = 64;

/// A strain before its tree is built.
pub struct Family {
    pub specimen: Specimen,
    pub cause: Cause,
    /// In the order of time, one for each event.
    pub sightings: Vec<Sighting>,
}

pub fn families(survey: &Survey, sightings: Vec<Sighting>) -> Vec<Family> {
    let specimens = &survey.catalog.specimens;
    let mut joined = Joined::new(specimens.len());
    survey.same.iter().for_each(|(one, other)| joined.join(*one, *other));
    join_retellings(survey, &sightings, &mut joined);
    join_companions(survey, &sightings, &mut joined);

    let mut families: Vec<Family> = Vec::new();
    let mut places: HashMap<usize, usize> = HashMap::default();
    for sighting in sightings {
        let place = *places.entry(joined.root(sighting.strain)).or_insert(families.len());
        if place == families.len() {
            let specimen =
                Specimen { name: specimens[sighting.strain].name.clone(), ..Specimen::default() };
            families.push(Family { specimen, cause: Cause::Campaign, sightings: Vec::new() });
        }
        let known = &mut families[place].sightings;
        if known.last().is_none_or(|last| last.event != sighting.event) {
            known.push(sighting);
        }
    }
    // A campaign's link is the last of its strains, and the one to keep.
    for (strain, specimen) in specimens.iter().enumerate().rev() {
        let Some(family) = places.get(&joined.root(strain)).map(|place| &mut families[*place])
        else {
            continue;
        };
        family.cause =
            family.cause.min(survey.causes.get(&strain).copied().unwrap_or(Cause::Replicator));
        let Specimen { name, wordings, messages } = &mut family.specimen;
        if wordings.len() < MOST_WORDINGS || specimen.name == *name {
            let new: Vec<_> =
                specimen.wordings.iter().filter(|text| !wordings.contains(text)).cloned().collect();
            wordings.extend(new);
            messages.extend_from_slice(&specimen.messages);
        }
    }
    families
}

/// A letter that an agent writes after receiving another needs less likeness to be its child.
fn join_retellings(survey: &Survey, sightings: &[Sighting], joined: &mut Joined) {
    let mut received: HashMap<Name, Vec<&Sighting>> = HashMap::default();
    let mut kin: HashMap<(usize, usize), bool> = HashMap::default();
    for sighting in sightings {
        let (fact, strain) = (&survey.facts[sighting.event], sighting.strain);
        let earlier = received
            .get(&fact.agent)
            .filter(|_| fact.act != Act::Receive)
            .map_or(&[][..], Vec::as_slice);
        if !earlier.is_empty()
            && earlier.iter().all(|known| joined.root(known.strain) != joined.root(strain))
        {
            // The detector may have marked another part of the same letter.
            let own =
                prints::of(Text::of(sighting.wording.as_deref().unwrap_or_default()).content());
            let is_parent = |known: &&&Sighting| {
                share_in(&own, &survey.facts[known.event].prints()) >= COPIED
                    || *kin
                        .entry((known.strain, strain))
                        .or_insert_with(|| are_kin(survey, known.strain, strain))
            };
            earlier
                .iter()
                .rev()
                .find(is_parent)
                .into_iter()
                .for_each(|parent| joined.join(parent.strain, strain));
        }
        if let Some(receiver) = fact.receiver() {
            let known = received.entry(receiver).or_default();
            known.retain(|known| known.strain != strain);
            known.drain(..known.len().saturating_sub(RECEIPTS_KEPT - 1));
            known.push(sighting);
        }
    }
}

/// A text that holds no request, and keeps turning up beside another strain, is more of that one.
fn join_companions(survey: &Survey, sightings: &[Sighting], joined: &mut Joined) {
    let mut together: BTreeMap<(usize, usize), usize> = BTreeMap::new();
    for event in sightings.chunk_by(|one, next| one.event == next.event) {
        for settled in
            event.iter().filter(|one| survey.causes.get(&one.strain) == Some(&Cause::Settled))
        {
            let others = event.iter().filter(|other| other.strain < settled.strain);
            others.for_each(|other| {
                *together.entry((settled.strain, joined.root(other.strain))).or_default() += 1
            });
        }
    }
    let together: Vec<_> = together.into_iter().filter(|(_, count)| *count >= COMPANIONS).collect();
    // Only of one, or it would tie two strains together.
    for pairs in together.chunk_by(|one, next| one.0.0 == next.0.0) {
        pairs
            .iter()
            .max_by_key(|(_, count)| *count)
            .into_iter()
            .for_each(|((settled, other), _)| joined.join(*settled, *other));
    }
}

fn are_kin(survey: &Survey, parent: usize, child: usize) -> bool {
    // A short letter's payload may be all that a retelling keeps, and lies outside its wordings.
    let wordings = |strain| {
        survey
            .catalog
            .variants(strain)
            .iter()
            .rev()
            .take(VARIANTS_COMPARED)
            .chain(survey.payloads.paragraph(strain))
    };
    wordings(parent)
        .any(|parent| wordings(child).any(|child| child.likeness(parent).cosine >= RETOLD))
}

/// Each strain's place holds an earlier one that it is joined to, or itself.
pub struct Joined(Vec<usize>);

impl Joined {
    pub fn new(count: usize) -> Self {
        Self((0..count).collect())
    }

    pub fn root(&mut self, mut strain: usize) -> usize {
        while self.0[strain] != strain {
            self.0[strain] = self.0[self.0[strain]];
            strain = self.0[strain];
        }
        strain
    }

    pub fn join(&mut self, one: usize, other: usize) {
        let (one, other) = (self.root(one), self.root(other));
        self.0[one.max(other)] = one.min(other);
    }
}
