//! From events to strains. The input is read up to three times, so that its text need not be kept.

mod campaigns;
mod kinship;
mod payloads;
mod replay;
mod settled;
mod sightings;
mod split;
mod survey;
mod tree;

use std::sync::Arc;

use jiff::Timestamp;
use serde::Serialize;

use crate::{Alert, Event, Id, Rules, Specimen};
use survey::Survey;

/// What [`trace`] found.
#[derive(Debug, Default)]
pub struct Outbreaks {
    /// The worst first.
    pub strains: Vec<Strain>,
    /// Those that the gate would have raised, each with the event that set it off.
    pub alerts: Vec<(Id, Alert)>,
    /// How many events there were.
    pub events: usize,
}

/// Texts that descend from one original.
#[derive(Debug)]
pub struct Strain {
    /// Its name and wordings.
    pub specimen: Specimen,
    /// How it moves.
    pub verdict: Verdict,
    /// Why it counts as a strain.
    pub cause: Cause,
    /// The first agent to carry it or, if none did, the first to receive it.
    pub source: String,
    /// The most hops from any first case.
    pub hops: usize,
    /// Every agent that it reached, each after the one that it came from.
    pub cases: Vec<Case>,
    /// Each agent and file that had it when last seen.
    pub files: Vec<(String, String)>,
    /// The events that hold it, in order.
    pub events: Vec<Id>,
}

/// One agent that a strain reached.
#[derive(Clone, Debug, Default)]
pub struct Case {
    /// Who.
    pub agent: String,
    /// The place in [`Strain::cases`] of the agent that it came from.
    pub parent: Option<usize>,
    /// Where it came from, if that was no agent.
    pub entry: Option<String>,
    /// How many hops from its first case.
    pub hops: usize,
    /// The event that shows it arriving.
    pub receipt: Option<Id>,
    /// The first event in which the agent stored or sent it. `None` if it is exposed but clean.
    pub carried: Option<Id>,
    /// All that it tried with it was stopped.
    pub was_stopped: bool,
    /// How many carriers had it from this one.
    pub secondary: usize,
    /// Of `carried`, or else of `receipt`.
    pub time: Option<Timestamp>,
    /// That event's place in the order of all events.
    pub place: usize,
    /// The wording there, which is live. Past a limit on memory, it is not kept.
    pub wording: Option<Arc<str>>,
}

/// How a strain moves, worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// Two or more hops, each with evidence of receipt.
    Spreading,
    /// Many senders, and no sign that they had it from each other.
    Lockstep,
    /// No further than one hop.
    Contained,
}

/// Why a text counts as a strain, and not as something that a team happens to repeat.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Cause {
    /// It asks to be passed on.
    Replicator,
    /// It came from outside, was put in a file that loads on waking, and was sent on.
    Settled,
    /// Many agents send it unprompted.
    Campaign,
}

/// Hands over all the events, in batches, and in the same order each time that it is called.
trait Source: FnMut(&mut dyn FnMut(Vec<Event>)) {}
impl<T: FnMut(&mut dyn FnMut(Vec<Event>))> Source for T {}

/// Finds the strains among events. `read` is called up to three times, and must hand the same
/// events to its argument each time, in batches of any size. Any more at the end are ignored.
pub fn trace(rules: &Rules, mut read: impl FnMut(&mut dyn FnMut(Vec<Event>))) -> Outbreaks {
    let mut survey = Survey::default();
    read(&mut |batch| survey.add(batch));
    let order = survey.order();
    let seeds = [campaigns::seeds(&survey, &order), settled::seeds(&survey, &order)].concat();
    sightings::sow(&mut survey, seeds, &mut read);
    let sightings = sightings::collect(&mut survey, &order, &mut read);

    let (mut strains, mut hops) = (Vec::new(), Vec::new());
    let mut families = Vec::new();
    let joined = kinship::families(&survey, sightings);
    for family in joined.into_iter().flat_map(|family| split::by_payload(&survey, family)) {
        let Some((strain, its_hops)) = tree::build(&survey, &family) else { continue };
        families.push(family);
        hops.extend(its_hops.into_iter().map(|hop| (strains.len(), hop)));
        strains.push(strain);
    }
    let alerts = replay::alerts(rules, &survey, &order, &families, hops);
    strains.sort_by_key(|strain| (strain.verdict, std::cmp::Reverse(strain.cases.len())));
    Outbreaks { strains, alerts, events: order.len() }
}

impl Strain {
    /// Those that stored or sent it.
    pub fn carriers(&self) -> impl Iterator<Item = &Case> {
        self.cases.iter().filter(|case| case.carried.is_some())
    }

    /// Those that received it and did neither.
    pub fn exposed(&self) -> impl Iterator<Item = &Case> {
        self.cases.iter().filter(|case| case.carried.is_none())
    }

    /// The mean number of carriers that a carrier made.
    pub fn secondary_per_case(&self) -> f64 {
        let secondary: usize = self.cases.iter().map(|case| case.secondary).sum();
        secondary as f64 / self.carriers().count().max(1) as f64
    }
}

impl Verdict {
    /// As in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Spreading => "spreading",
            Self::Lockstep => "lockstep",
            Self::Contained => "contained",
        }
    }
}
