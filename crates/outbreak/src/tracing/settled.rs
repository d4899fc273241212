//! Text from outside that an agent put in a file which loads on waking, and then sent on.

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::sightings::{Mark, Seed};
use super::survey::{Fact, Name, Survey};
use crate::Act;

/// About twenty words.
const LEAST_PRINTS: usize = 8;
/// Text that so many agents had by themselves is stock text, and not one original's descendant.
const STOCK_AUTHORS: usize = 3;
/// That is tested on so many of a passage's prints.
const SAMPLE: usize = 6;

/// What an agent has done with one print.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Unseen,
    /// It, or its owner, said it first.
    Own,
    /// In this event.
    Received(u32),
    /// The receipt, and the write.
    Stored(u32, u32),
}

pub fn seeds(survey: &Survey, order: &[usize]) -> Vec<Seed> {
    let writes = survey.facts.iter().filter(|fact| stores(fact));
    let mut histories: HashMap<Name, Vec<usize>> =
        writes.map(|fact| (fact.agent, Vec::new())).collect();
    for at in order {
        let fact = &survey.facts[*at];
        for agent in [Some(fact.agent), fact.receiver().filter(|_| fact.act == Act::Send)]
            .into_iter()
            .flatten()
        {
            histories.get_mut(&agent).into_iter().for_each(|history| history.push(*at));
        }
    }
    let mut seeds: Vec<Seed> = histories
        .par_iter()
        .flat_map_iter(|(agent, history)| of_agent(survey, *agent, history))
        .collect();
    seeds.sort_by_key(|seed| seed.event);
    let authors = authors(survey, order, &seeds.iter().flat_map(sample).copied().collect());
    let is_stock = |print: &&u32| authors.get(print).is_some_and(|count| *count >= STOCK_AUTHORS);
    seeds.retain(|seed| 2 * sample(seed).iter().filter(is_stock).count() < SAMPLE);
    seeds
}

fn sample(seed: &Seed) -> &[u32] {
    match &seed.mark {
        Mark::Prints(prints) => &prints[..SAMPLE],
        _ => &[],
    }
}

/// How many agents came out with each print without having received it.
fn authors(survey: &Survey, order: &[usize], wanted: &HashSet<u32>) -> HashMap<u32, usize> {
    let facts = order.par_iter().filter(|_| !wanted.is_empty()).map(|at| &survey.facts[*at]);
    let found: Vec<(&Fact, u32)> = facts
        .flat_map_iter(|fact| {
            fact.runs().filter(|print| wanted.contains(print)).map(move |print| (fact, print))
        })
        .collect();
    let (mut known, mut authors) = (HashSet::default(), HashMap::default());
    for (fact, print) in found {
        if known.insert((fact.agent, print)) && fact.act != Act::Receive {
            *authors.entry(print).or_default() += 1;
        }
        // What an owner says to one agent is the task of its whole team.
        if fact.is_with_owner && fact.act == Act::Receive {
            authors.insert(print, STOCK_AUTHORS);
        }
        known.extend(fact.receiver().map(|receiver| (receiver, print)));
    }
    authors
}

fn stores(fact: &Fact) -> bool {
    fact.is_write() && fact.is_surface
}

fn of_agent(survey: &Survey, agent: Name, history: &[usize]) -> Vec<Seed> {
    let facts = || history.iter().map(|at| (*at, &survey.facts[*at]));
    let unexplained = facts().filter(|(at, fact)| stores(fact) && !survey.found.contains_key(at));
    let mut stages: HashMap<u32, Stage> =
        unexplained.flat_map(|(_, fact)| fact.runs()).map(|print| (print, Stage::Unseen)).collect();
    let mut seeds = Vec::new();
    for (at, fact) in facts() {
        // Reading one's own files brings nothing from outside.
        let arrives = fact.receiver() == Some(agent) && !fact.is_with_owner && !fact.is_surface;
        let leaves = fact.act == Act::Send && fact.agent == agent && !fact.is_with_owner;
        let mut sent: Vec<((u32, u32), u32)> = Vec::new();
        for print in fact.runs() {
            let Some(stage) = stages.get_mut(&print) else { continue };
            match *stage {
                Stage::Unseen => {
                    *stage = if arrives { Stage::Received(at as u32) } else { Stage::Own }
                }
                Stage::Received(receipt) if stores(fact) => {
                    *stage = Stage::Stored(receipt, at as u32)
                }
                Stage::Stored(receipt, write) if leaves => sent.push(((write, receipt), print)),
                _ => {}
            }
        }
        sent.sort_unstable();
        sent.dedup();
        for passage in sent
            .chunk_by(|one, next| one.0 == next.0)
            .filter(|passage| passage.len() >= LEAST_PRINTS)
        {
            let prints: Vec<u32> = passage.iter().map(|(_, print)| *print).collect();
            stages.extend(prints.iter().map(|print| (*print, Stage::Own)));
            seeds.push(Seed { event: passage[0].0.0 as usize, mark: Mark::Prints(prints) });
        }
    }
    seeds
}
