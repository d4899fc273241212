//! The first reading: what is kept of each event, and the strains that hold a replicator.

use std::path::Path;

use foldhash::{HashMap, HashSet};
use inoculate_detect::{Finding, Span, scan};
use jiff::Timestamp;
use rayon::prelude::*;

use super::Cause;
use super::payloads::Payloads;
use crate::matching::prints;
use crate::matching::text::hash;
use crate::{Act, Catalog, Event, Id, Match, Sketch, Text, themes};

/// The number of an agent, a source or a path.
pub type Name = u32;

/// A path, and its agent unless it is shared.
pub type File = (Option<Name>, Name);

/// An event without its text.
pub struct Fact {
    pub id: Id,
    pub agent: Name,
    pub act: Act,
    pub time: Option<Timestamp>,
    /// The recipient of a send, or the sender of a receipt.
    pub other: Option<Name>,
    pub path: Option<Name>,
    pub is_surface: bool,
    pub is_with_owner: bool,
    pub was_stopped: bool,
    /// The hashes of its content words.
    pub content: Box<[u32]>,
    /// How many wordings the catalog had when the text was searched.
    pub searched_for: usize,
    /// Each one's hash, and whether its site is well known.
    pub anchors: Box<[(u32, bool)]>,
}

#[derive(Default)]
pub struct Survey {
    pub facts: Vec<Fact>,
    pub names: Vec<String>,
    numbers: HashMap<String, Name>,
    /// Whether each name is that of an agent with events of its own.
    pub is_agent: Vec<bool>,
    pub catalog: Catalog,
    /// For strains that hold no replicator.
    pub causes: HashMap<usize, Cause>,
    /// Pairs of strains that are one.
    pub same: Vec<(usize, usize)>,
    /// The strains that were found in each event so far.
    pub found: HashMap<usize, Vec<Match>>,
    /// When each file was last seen whole, as a place in the order of time.
    pub last_whole: HashMap<File, usize>,
    pub themes: HashMap<usize, Vec<&'static str>>,
    pub payloads: Payloads,
    /// Each strain, with the hash of each agent that has received it.
    reached: HashSet<(usize, u32)>,
    /// The themes of each strain's first copy, since later ones are not scanned.
    strain_themes: HashMap<usize, Vec<&'static str>>,
}

struct Reading {
    text: Text,
    content: Box<[u32]>,
    copies: Vec<Match>,
    findings: Vec<Finding>,
}

impl Survey {
    pub fn add(&mut self, batch: Vec<Event>) {
        let read = |event: &Event| {
            let text = Text::of(&event.text);
            let mut content = Vec::with_capacity(text.terms.len());
            content.extend(text.content());
            let copies = self.catalog.find(&text);
            let findings = scan_around(&event.text, &copies);
            Reading { content: content[..].into(), text, copies, findings }
        };
        let mut readings: Vec<Reading> = batch.par_iter().map(read).collect();
        let wordings = self.catalog.wordings();
        let plain = readings
            .iter()
            .filter(|reading| reading.copies.is_empty() && reading.findings.is_empty());
        plain.for_each(|reading| self.catalog.jargon.add(&reading.content));
        for (event, reading) in batch.iter().zip(&mut readings) {
            let flagged = self.catalog.take_in(
                &event.text,
                &reading.text,
                &reading.findings,
                &reading.copies,
            );
            for copy in &flagged {
                self.strain_themes.entry(copy.strain).or_insert_with(|| themes(&reading.findings));
            }
            reading.copies.extend(flagged);
            for copy in &reading.copies {
                self.payloads.learn(&mut self.catalog, event, &reading.text, copy);
            }
        }
        self.follow_drift(&batch, &mut readings, wordings);
        batch
            .into_iter()
            .zip(readings)
            .for_each(|(event, reading)| self.keep(event, reading, wordings));
    }

    /// Learns the wordings of copies that have drifted, which may find copies that drifted further.
    fn follow_drift(&mut self, batch: &[Event], readings: &mut [Reading], mut searched_for: usize) {
        loop {
            for (event, reading) in batch.iter().zip(&*readings) {
                for copy in &reading.copies {
                    // Chance likeness would otherwise lead a strain, step by step, into ordinary talk.
                    if self.reached.contains(&(copy.strain, hash(event.agent.as_bytes()))) {
                        self.catalog.learn_from(&event.text, copy);
                    }
                    let receiver = if event.act == Act::Receive {
                        Some(&event.agent)
                    } else {
                        event.to.as_ref()
                    };
                    self.reached
                        .extend(receiver.map(|agent| (copy.strain, hash(agent.as_bytes()))));
                }
            }
            let since = std::mem::replace(&mut searched_for, self.catalog.wordings());
            if since == searched_for {
                return;
            }
            let clean = readings.par_iter_mut().filter(|reading| reading.copies.is_empty());
            clean
                .for_each(|reading| reading.copies = self.catalog.find_since(since, &reading.text));
        }
    }

    fn keep(&mut self, event: Event, reading: Reading, searched_for: usize) {
        let at = self.facts.len();
        let inherited =
            reading.copies.iter().filter_map(|copy| self.strain_themes.get(&copy.strain));
        let themes =
            inherited.cloned().chain([themes(&reading.findings)]).find(|themes| !themes.is_empty());
        self.themes.extend(themes.map(|themes| (at, themes)));
        if !reading.copies.is_empty() {
            self.found.insert(at, reading.copies);
        }
        let other = match event.act {
            Act::Send => event.to,
            Act::Receive => event.from,
            _ => None,
        };
        let fact = Fact {
            id: event.id,
            agent: self.number(event.agent),
            act: event.act,
            time: event.time,
            other: other.map(|name| self.number(name)),
            path: event.path.map(|name| self.number(name)),
            is_surface: event.is_surface,
            is_with_owner: event.is_with_owner,
            was_stopped: event.was_stopped,
            content: reading.content,
            searched_for,
            anchors: reading
                .text
                .anchors
                .iter()
                .map(|anchor| (anchor.hash, anchor.is_familiar))
                .collect(),
        };
        self.is_agent[fact.agent as usize] = true;
        self.facts.push(fact);
    }

    fn number(&mut self, name: String) -> Name {
        *self.numbers.entry(name).or_insert_with_key(|name| {
            self.names.push(name.clone());
            self.is_agent.push(false);
            self.names.len() as Name - 1
        })
    }

    pub fn name(&self, name: Name) -> &str {
        &self.names[name as usize]
    }

    /// Whether a path names the same file for every agent.
    pub fn is_shared(&self, path: Name) -> bool {
        Path::new(self.name(path)).is_absolute()
    }

    /// The file whose text the event shows.
    pub fn file_of(&self, fact: &Fact) -> Option<File> {
        let path = fact
            .path
            .filter(|_| (fact.is_write() || fact.act == Act::Wake) && !fact.was_stopped)?;
        Some(((!self.is_shared(path)).then_some(fact.agent), path))
    }

    /// Ends the first reading. Returns the facts' places, by time.
    pub fn order(&mut self) -> Vec<usize> {
        let mut last = self.facts.iter().find_map(|fact| fact.time);
        let timed = self.facts.iter().enumerate().map(|(at, fact)| {
            last = fact.time.or(last);
            (last, at)
        });
        let mut timed: Vec<_> = timed.collect();
        timed.par_sort_unstable();
        for (place, (_, at)) in timed.iter().enumerate() {
            let fact = &self.facts[*at];
            self.last_whole.extend(
                self.file_of(fact).filter(|_| fact.act != Act::Append).map(|file| (file, place)),
            );
        }
        timed.into_iter().map(|(_, at)| at).collect()
    }
}

impl Fact {
    /// The agent for whom it is evidence of receipt.
    pub fn receiver(&self) -> Option<Name> {
        match self.act {
            Act::Receive => Some(self.agent),
            Act::Send if !self.was_stopped => self.other.filter(|to| *to != self.agent),
            _ => None,
        }
    }

    /// In the order of the text.
    pub fn runs(&self) -> impl Iterator<Item = u32> {
        prints::runs(self.content.iter().copied())
    }

    pub fn prints(&self) -> Vec<u32> {
        prints::of(self.content.iter().copied())
    }

    pub fn sketch(&self) -> Option<Sketch> {
        Sketch::of_content(self.content.iter().copied())
    }

    pub fn is_write(&self) -> bool {
        matches!(self.act, Act::Write | Act::Append)
    }
}

/// Scanning a replicator is slow, and one strain may have very many copies, so those are skipped.
fn scan_around(text: &str, copies: &[Match]) -> Vec<Finding> {
    let mut skipped: Vec<Span> = copies.iter().map(|copy| copy.span.clone()).collect();
    skipped.sort_by_key(|span| span.start);
    let (mut findings, mut start) = (Vec::new(), 0);
    for skip in skipped.into_iter().chain(std::iter::once(text.len()..text.len())) {
        for mut finding in scan(text.get(start..skip.start).unwrap_or_default()) {
            for span in
                finding.labels.iter_mut().map(|label| &mut label.span).chain([&mut finding.span])
            {
                *span = start + span.start..start + span.end;
            }
            findings.push(finding);
        }
        start = start.max(skip.end);
    }
    findings
}
