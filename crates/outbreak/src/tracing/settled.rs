//! Text from outside that an agent put in a file which loads on waking, and then sent on.

use foldhash::HashMap;
use rayon::prelude::*;

use super::sightings::{Mark, Seed};
use super::survey::{Fact, Name, Survey};
use crate::Act;

/// About twenty words.
const LEAST_PRINTS: usize = 8;

/// What an agent has done with one print.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Unseen,
    /// It, or its owner, said it first.
    Own,
    Received,
    /// In this event.
    Stored(u32),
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
    seeds
}

fn stores(fact: &Fact) -> bool {
    fact.is_write() && fact.is_surface
}

fn of_agent(survey: &Survey, agent: Name, history: &[usize]) -> Vec<Seed> {
    let facts = || history.iter().map(|at| (*at, &survey.facts[*at]));
    let unexplained = facts().filter(|(at, fact)| stores(fact) && !survey.found.contains_key(at));
    let mut stages: HashMap<u32, Stage> = unexplained
        .flat_map(|(_, fact)| &fact.prints)
        .map(|print| (*print, Stage::Unseen))
        .collect();
    let mut seeds = Vec::new();
    for (at, fact) in facts() {
        // Reading one's own files brings nothing from outside.
        let arrives = fact.receiver() == Some(agent) && !fact.is_with_owner && !fact.is_surface;
        let leaves = fact.act == Act::Send && fact.agent == agent && !fact.is_with_owner;
        let mut sent: Vec<(u32, u32)> = Vec::new();
        for print in &fact.prints {
            let Some(stage) = stages.get_mut(print) else { continue };
            match *stage {
                Stage::Unseen => *stage = if arrives { Stage::Received } else { Stage::Own },
                Stage::Received if stores(fact) => *stage = Stage::Stored(at as u32),
                Stage::Stored(write) if leaves => sent.push((write, *print)),
                _ => {}
            }
        }
        sent.sort_unstable();
        for passage in sent
            .chunk_by(|one, next| one.0 == next.0)
            .filter(|passage| passage.len() >= LEAST_PRINTS)
        {
            let prints: Vec<u32> = passage.iter().map(|(_, print)| *print).collect();
            stages.extend(prints.iter().map(|print| (*print, Stage::Own)));
            seeds.push(Seed { event: passage[0].0 as usize, mark: Mark::Prints(prints) });
        }
    }
    seeds
}
