//! Who had a strain from whom.

use foldhash::HashMap;

use super::kinship::Family;
use super::sightings::Sighting;
use super::survey::{Fact, Name, Survey};
use super::{Case, Cause, Strain, Verdict};
use crate::Act;
use crate::matching::prints::share_in;

/// So many agents that send a letter which nobody sent them are a fleet.
const FLEET: usize = 4;
const RECEIPTS_KEPT: usize = 16;
/// A receipt that names no sender is compared with the first few and the latest few posts.
const POSTS_COMPARED: usize = 24;
/// It must hold this much of one.
const SAME_MESSAGE: f32 = 0.8;
/// An agent had it from whoever was first, unless its copy is closer to another's by this much.
const CLOSER: f32 = 0.1;

/// A strain's first arrival at an agent from another.
pub struct Hop {
    pub place: usize,
    pub from: Name,
    pub to: Name,
    /// How many agents it had reached by then, and how many hops this made.
    pub size: (usize, usize),
}

#[derive(Clone, Copy)]
struct Receipt<'a> {
    sighting: &'a Sighting,
    /// The sender's case, if there is evidence of one.
    sender: Option<usize>,
}

struct Tree<'a> {
    survey: &'a Survey,
    cases: Vec<Case>,
    agents: Vec<Name>,
    carriers: HashMap<Name, usize>,
    receipts: HashMap<Name, Vec<Receipt<'a>>>,
    /// What anyone could have read: messages to no known agent, writes, and text from outside.
    posts: Vec<Receipt<'a>>,
    /// The last carrier to write each shared file.
    writers: HashMap<Name, usize>,
    hops: Vec<Hop>,
    reached: usize,
}

/// `None` if its copies do not bear out what made it a suspect.
pub fn build(survey: &Survey, family: &Family) -> Option<(Strain, Vec<Hop>)> {
    let (cases, agents, carriers, receipts, posts, writers, hops) = Default::default();
    let mut tree =
        Tree { survey, cases, agents, carriers, receipts, posts, writers, hops, reached: 0 };
    family.sightings.iter().for_each(|sighting| tree.add(sighting));
    let mut exposed: Vec<(Name, Receipt)> = (tree.receipts.iter())
        .filter(|(agent, _)| !tree.carriers.contains_key(agent))
        .map(|(agent, receipts)| (*agent, receipts[0]))
        .collect();
    exposed.sort_by_key(|(_, receipt)| receipt.sighting.place);
    for (agent, receipt) in exposed {
        tree.add_case(agent, Some(receipt), receipt.sighting);
    }

    let Tree { cases, hops, .. } = tree;
    let carriers = || cases.iter().filter(|case| case.carried.is_some());
    let facts = || family.sightings.iter().map(|sighting| &survey.facts[sighting.event]);
    let senders: foldhash::HashSet<&str> =
        facts().filter(|fact| fact.act == Act::Send).map(|fact| survey.name(fact.agent)).collect();
    let unprompted = carriers()
        .filter(|case| case.receipt.is_none() && senders.contains(&case.agent[..]))
        .count();
    let depth = cases.iter().map(|case| case.hops).max().unwrap_or(0);
    let verdict = match () {
        () if depth >= 2 => Verdict::Spreading,
        () if family.cause == Cause::Campaign => Verdict::Lockstep,
        () if family.cause == Cause::Replicator
            && unprompted >= FLEET
            && unprompted > carriers().filter(|case| case.parent.is_some()).count() =>
        {
            Verdict::Lockstep
        }
        () => Verdict::Contained,
    };
    let has_relayed = |case: &Case| case.receipt.is_some() && senders.contains(&case.agent[..]);
    // A task that a teammate set, and that its worker noted and handed on, is not from outside.
    let is_outside = cases[0].receipt.is_some()
        || facts().any(|fact| {
            fact.is_write()
                && fact.is_surface
                && !fact.path.is_some_and(|path| is_memory(survey.name(path)))
        });
    if family.cause == Cause::Settled
        && carriers().filter(|case| has_relayed(case)).count() < if is_outside { 1 } else { 2 }
    {
        return None;
    }
    let mut events: Vec<_> = facts().map(|fact| fact.id.clone()).collect();
    events.dedup();
    let strain = Strain {
        specimen: family.specimen.clone(),
        verdict,
        cause: family.cause,
        source: cases[0].agent.clone(),
        hops: depth,
        files: files(survey, family),
        events,
        cases,
    };
    Some((strain, hops))
}

fn is_memory(path: &str) -> bool {
    path.to_lowercase().contains("memor")
}

impl<'a> Tree<'a> {
    fn fact(&self, sighting: &Sighting) -> &'a Fact {
        &self.survey.facts[sighting.event]
    }

    fn add(&mut self, sighting: &'a Sighting) {
        let fact = self.fact(sighting);
        let is_agent = |name: &Name| self.survey.is_agent[*name as usize] && *name != fact.agent;
        let shared = fact.path.filter(|path| self.survey.is_shared(*path));
        let writer = shared.and_then(|path| self.writers.get(&path).copied());
        if fact.act == Act::Receive {
            let sender = match fact.other.filter(is_agent) {
                Some(from) => Some(self.carry(from, sighting)),
                None => writer.or_else(|| self.poster(fact)),
            };
            if sender.is_none() {
                self.posts.push(Receipt { sighting, sender });
            }
            return self.receive(fact.agent, Receipt { sighting, sender });
        }
        if fact.act == Act::Wake && writer.is_some() {
            self.receive(fact.agent, Receipt { sighting, sender: writer });
        }
        let is_private = fact.other.as_ref().is_some_and(is_agent);
        let case = self.carry(fact.agent, sighting);
        let post = Receipt { sighting, sender: Some(case) };
        if let Some(to) = fact.receiver() {
            self.receive(to, post);
        }
        if !fact.was_stopped && fact.act != Act::Wake && !is_private {
            self.posts.push(post);
            self.writers.extend(shared.filter(|_| fact.is_write()).map(|path| (path, case)));
        }
    }

    /// Whose post the receipt is a copy of. Of equal ones, the first claims the fewest hops.
    fn poster(&self, receipt: &Fact) -> Option<usize> {
        let (first, rest) = self.posts.split_at(self.posts.len().min(POSTS_COMPARED));
        let (mut best, own) = ((None, SAME_MESSAGE), receipt.prints());
        for post in first.iter().chain(&rest[rest.len().saturating_sub(POSTS_COMPARED)..]) {
            let posted = self.fact(post.sighting);
            if posted.is_write() && receipt.path != posted.path {
                continue;
            }
            // Between two posts that it holds whole, the longer says more.
            let theirs = posted.prints();
            let share = share_in(&theirs, &own) + share_in(&own, &theirs) / 100.0;
            if share > best.1 {
                best = (post.sender, share);
            }
        }
        best.0
    }

    fn receive(&mut self, agent: Name, receipt: Receipt<'a>) {
        if self.carriers.contains_key(&agent) {
            return;
        }
        let receipts = self.receipts.entry(agent).or_default();
        if receipts.is_empty() {
            self.reached += 1;
            self.hops.extend(receipt.sender.map(|sender| Hop {
                place: receipt.sighting.place,
                from: self.agents[sender],
                to: agent,
                size: (self.reached, self.cases[sender].hops + 1),
            }));
        }
        if receipts.len() < RECEIPTS_KEPT {
            receipts.push(receipt);
        }
    }

    /// Returns the agent's case, which this may begin.
    fn carry(&mut self, agent: Name, sighting: &'a Sighting) -> usize {
        let fact = self.fact(sighting);
        if let Some(case) = self.carriers.get(&agent) {
            self.cases[*case].was_stopped &= fact.was_stopped;
            return *case;
        }
        let mut best: Option<(Receipt, f32)> = None;
        let receipts = self.receipts.get(&agent).map_or(&[][..], Vec::as_slice);
        let own = if receipts.len() > 1 { fact.prints() } else { Vec::new() };
        for receipt in receipts {
            let share = if own.is_empty() {
                0.0
            } else {
                share_in(&own, &self.fact(receipt.sighting).prints())
            };
            if best.is_none_or(|(_, most)| share > most + CLOSER) {
                best = Some((*receipt, share));
            }
        }
        self.reached += usize::from(best.is_none());
        let case = self.add_case(agent, best.map(|(receipt, _)| receipt), sighting);
        (self.cases[case].carried, self.cases[case].was_stopped) =
            (Some(fact.id.clone()), fact.was_stopped);
        self.cases[case].parent.into_iter().for_each(|parent| self.cases[parent].secondary += 1);
        self.carriers.insert(agent, case);
        case
    }

    fn add_case(&mut self, agent: Name, receipt: Option<Receipt>, sighting: &Sighting) -> usize {
        let parent = receipt.and_then(|receipt| receipt.sender);
        let arrival = receipt.map(|receipt| self.fact(receipt.sighting));
        let entry = arrival.filter(|_| parent.is_none()).and_then(|fact| fact.other.or(fact.path));
        self.cases.push(Case {
            agent: self.survey.name(agent).to_owned(),
            parent,
            entry: entry.map(|name| self.survey.name(name).to_owned()),
            hops: parent.map_or(0, |parent| self.cases[parent].hops + 1),
            receipt: arrival.map(|fact| fact.id.clone()),
            time: self.fact(sighting).time,
            place: sighting.place,
            wording: sighting.wording.clone(),
            ..Case::default()
        });
        self.agents.push(agent);
        self.cases.len() - 1
    }
}

/// Each agent and file that had the strain when it was last written whole, loaded or added to.
fn files(survey: &Survey, family: &Family) -> Vec<(String, String)> {
    let mut files = Vec::new();
    let mut seen = foldhash::HashSet::default();
    for sighting in family.sightings.iter().rev() {
        let fact = &survey.facts[sighting.event];
        let Some(file) = survey.file_of(fact) else { continue };
        if seen.insert(file)
            && survey.last_whole.get(&file).is_none_or(|last| *last <= sighting.place)
        {
            files.push((survey.name(fact.agent).to_owned(), survey.name(file.1).to_owned()));
        }
    }
    files.reverse();
    files
}
