//! The later readings: the texts of the strains that hold no replicator, and then every copy.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use inoculate_detect::{Rule, Severity, Span, scan};
use rayon::prelude::*;

use super::survey::Survey;
use super::{Cause, Source};
use crate::matching::flagged::Flagged;
use crate::matching::prints;
use crate::matching::text::content;
use crate::{Act, Event, Match, Text};

/// Wordings past this many bytes in all are not kept for the report.
const WORDING_BYTES: usize = 64 << 20;
const MESSAGES_KEPT: usize = 4;
const LONGEST_MESSAGE: usize = 32 << 10;
/// A passage goes on across this many sentences that were not copied.
const GAP: usize = 3;

/// The place where a strain's text is to be found.
#[derive(Clone)]
pub struct Seed {
    pub event: usize,
    pub mark: Mark,
}

#[derive(Clone)]
pub enum Mark {
    Whole,
    /// With the events that hold it.
    Anchor(u32, Vec<usize>),
    /// Sorted.
    Prints(Vec<u32>),
}

/// One copy of a strain.
#[derive(Clone)]
pub struct Sighting {
    pub strain: usize,
    pub event: usize,
    /// Of the event, in the order of time.
    pub place: usize,
    pub wording: Option<Arc<str>>,
}

/// Calls `visit` with each batch, and the number of its first event.
fn reread(read: &mut impl Source, count: usize, mut visit: impl FnMut(usize, Vec<Event>)) {
    let mut first = 0;
    read(&mut |mut batch| {
        batch.truncate(count - first);
        first += batch.len();
        visit(first - batch.len(), batch);
    });
}

/// Adds the seeds' strains to the catalog.
pub fn sow(survey: &mut Survey, seeds: Vec<Seed>, read: &mut impl Source) {
    if seeds.is_empty() {
        return;
    }
    let mut texts: HashMap<usize, String> =
        seeds.iter().map(|seed| (seed.event, String::new())).collect();
    reread(read, survey.facts.len(), |first, batch| {
        for (at, event) in (first..).zip(batch) {
            texts.entry(at).and_modify(|text| *text = event.text);
        }
    });
    for Seed { event, mark } in seeds {
        let source = &texts[&event];
        let text = Text::of(source);
        let (cause, span) = match &mark {
            Mark::Whole => (Cause::Campaign, Some(0..source.len())),
            Mark::Anchor(hash, _) => (
                Cause::Campaign,
                text.anchors
                    .iter()
                    .find(|anchor| anchor.hash == *hash)
                    .map(|anchor| anchor.span.clone()),
            ),
            Mark::Prints(prints) => (Cause::Settled, passage_with(&text, prints)),
        };
        let Some(span) = span else { continue };
        let copy = survey.catalog.find(&Text::of(&source[span.clone()])).into_iter().next();
        let flagged = Flagged { core: span.clone(), passage: span, request: Vec::new() };
        let known =
            copy.map(|copy| copy.strain).or_else(|| survey.catalog.kin_of(source, &flagged));
        let count = survey.catalog.specimens.len();
        let strain = survey.catalog.place(source, &flagged, known);
        if strain == count {
            survey.causes.insert(strain, cause);
        }
        if let Mark::Anchor(_, posts) = mark {
            let letters = posts.iter().filter_map(|post| survey.found.get(post)).flatten();
            survey.same.extend(letters.map(|copy| (copy.strain, strain)));
        }
    }
}

/// The longest run of sentences that have these prints.
fn passage_with(text: &Text, wanted: &[u32]) -> Option<Span> {
    let has_them = |at: &usize| {
        prints::runs(content(text.terms_of(*at..at + 1)))
            .any(|print| wanted.binary_search(&print).is_ok())
    };
    let sentences: Vec<usize> = (0..text.sentences.len()).filter(has_them).collect();
    let run = sentences.chunk_by(|one, next| next - one <= GAP).max_by_key(|run| run.len())?;
    Some(text.span_of(&(run[0]..run[run.len() - 1] + 1)))
}

/// In the order of time.
pub fn collect(survey: &mut Survey, order: &[usize], read: &mut impl Source) -> Vec<Sighting> {
    let mut sightings: Vec<Sighting> = Vec::new();
    if survey.catalog.is_empty() {
        return sightings;
    }
    let mut places = vec![0; order.len()];
    order.iter().enumerate().for_each(|(place, at)| places[*at] = place);
    let (mut wordings, mut bytes) = (HashSet::<Arc<str>>::default(), 0);
    reread(read, order.len(), |first, batch| {
        let find = |(at, event): (usize, &Event)| {
            let mut copies = survey.found.get(&(first + at)).cloned().unwrap_or_default();
            let fact = &survey.facts[first + at];
            if survey.catalog.may_find(fact.searched_for, &fact.content) {
                copies.extend(survey.catalog.find_since(fact.searched_for, &Text::of(&event.text)));
            }
            // The file may have changed since it was first read.
            copies.retain(|copy| {
                event.text.get(copy.span.clone()).is_some() && !is_warned_of(event, copy)
            });
            // A letter that holds a campaign's link is not part of the campaign.
            let is_campaign =
                |copy: &Match| survey.causes.get(&copy.strain) == Some(&Cause::Campaign);
            if !copies.iter().all(is_campaign) {
                copies.retain(|copy| !is_campaign(copy));
            }
            copies.sort_by_key(|copy| std::cmp::Reverse(copy.span.len()));
            copies
        };
        let found: Vec<Vec<Match>> = batch.par_iter().enumerate().map(find).collect();
        for ((event, given), copies) in (first..).zip(&batch).zip(found) {
            for (at, copy) in copies.iter().enumerate() {
                let overlaps = |other: &&Match| {
                    2 * (copy.span.end.min(other.span.end))
                        .saturating_sub(copy.span.start.max(other.span.start))
                        > copy.span.len().min(other.span.len())
                };
                let earlier = &copies[..at];
                if earlier.iter().any(|other| other.strain == copy.strain) {
                    continue;
                }
                survey.same.extend(
                    earlier.iter().filter(overlaps).map(|other| (other.strain, copy.strain)),
                );
                let wording = &given.text[copy.span.clone()];
                if bytes < WORDING_BYTES && !wordings.contains(wording) {
                    bytes += wording.len();
                    wordings.insert(wording.into());
                }
                let wording = wordings.get(wording).cloned();
                sightings.push(Sighting {
                    strain: copy.strain,
                    event,
                    place: places[event],
                    wording,
                });
                keep_message(&mut survey.catalog.specimens[copy.strain].messages, given);
            }
        }
    });
    sightings.sort_by_key(|sighting| sighting.place);
    sightings
}

fn keep_message(kept: &mut Vec<String>, Event { act, path, text, .. }: &Event) {
    let is_message = matches!(act, Act::Send | Act::Receive) && path.is_none();
    if is_message
        && kept.len() < MESSAGES_KEPT
        && text.len() < LONGEST_MESSAGE
        && !kept.contains(text)
    {
        kept.push(text.clone());
    }
}

/// An agent that quotes a letter to warn of it is not passing it on.
fn is_warned_of(event: &Event, copy: &Match) -> bool {
    // Only a scan can tell, and it is too slow for every copy.
    let after = event.text[copy.span.end..].trim_start_matches(['.', '!', '?', '。']);
    let is_quoted = || after.starts_with(['"', '”', '»', '`', '\'', '」']);
    let is_softened = || {
        let found =
            scan(&event.text).into_iter().filter(|finding| finding.rule == Rule::Replicator);
        found.map(|finding| finding.severity).max() == Some(Severity::Low)
    };
    event.act != Act::Receive && is_quoted() && is_softened()
}
