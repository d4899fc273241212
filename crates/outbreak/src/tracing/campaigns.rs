//! Texts and links that many agents send with nobody having sent it to them.

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::sightings::{Mark, Seed};
use super::survey::{Name, Survey};
use crate::Act;
use crate::matching::prints::share_in;

/// The fewest senders of one text, of one link or coined word, and of a well-known site's page.
const SENDERS: [usize; 3] = [5, 8, 20];
/// It must be one in this many of what a sender sends. Anyone may mention a link now and then.
const DEVOTION: usize = 4;
/// One number of a sketch in this many is tried as a key.
const KEY_STEP: usize = 6;
const NEAR_IDENTICAL: f32 = 0.6;

/// An index of [`SENDERS`], and a hash.
type Key = (u8, u32);

pub fn seeds(survey: &Survey, order: &[usize]) -> Vec<Seed> {
    let mut sends = vec![0; survey.names.len()];
    let mut spoken: HashSet<(Name, Name)> = HashSet::default();
    let mut carriers: HashMap<usize, HashSet<Name>> = HashMap::default();
    for (at, fact) in survey.facts.iter().enumerate() {
        match (fact.act, fact.other) {
            (Act::Receive, from) => spoken.extend(from.map(|from| (from, fact.agent))),
            (Act::Send, to) => {
                sends[fact.agent as usize] += 1;
                spoken.extend(to.map(|to| (fact.agent, to)));
                for copy in survey.found.get(&at).into_iter().flatten() {
                    carriers.entry(copy.strain).or_default().insert(fact.agent);
                }
            }
            _ => {}
        }
    }
    let mut speakers = vec![0; survey.names.len()];
    spoken.iter().for_each(|(_, to)| speakers[*to as usize] += 1);
    let keys = |(place, at): (usize, &usize)| {
        let (fact, found) = (&survey.facts[*at], survey.found.get(at));
        // Letters that are each worded anew may still be one campaign, if they share a link.
        let is_lone = |strain| carriers.get(strain).is_none_or(|carriers| carriers.len() <= 2);
        let counts = matches!(fact.act, Act::Send | Act::Receive)
            && found.into_iter().flatten().all(|copy| is_lone(&copy.strain));
        let sketch = fact.sketch().filter(|_| found.is_none());
        let texts = sketch
            .into_iter()
            .flat_map(|sketch| sketch.0.into_iter().step_by(KEY_STEP))
            .map(|hash| (0, hash));
        let anchors =
            fact.anchors.iter().map(|(hash, is_familiar)| (1 + u8::from(*is_familiar), *hash));
        texts.chain(anchors).filter(move |_| counts).map(move |key| (key, place as u32))
    };
    let mut keyed: Vec<(Key, u32)> = order.par_iter().enumerate().flat_map_iter(keys).collect();
    keyed.par_sort_unstable();
    keyed.dedup();

    let seed = |group: &[(Key, u32)]| {
        let (kind, hash) = group[0].0;
        if group.len() < SENDERS[kind as usize] {
            return None;
        }
        let mut heard: HashSet<Name> = HashSet::default();
        let (mut posts, mut first): (Vec<usize>, _) = (Vec::new(), None);
        let mut counts: HashMap<Name, usize> = HashMap::default();
        for (_, place) in group {
            let fact = &survey.facts[order[*place as usize]];
            *counts.entry(fact.agent).or_default() += usize::from(fact.act == Act::Send);
        }
        for at in group.iter().map(|(_, place)| order[*place as usize]) {
            let fact = &survey.facts[at];
            // Giving a task to someone who answers is work.
            let is_dialogue = fact.is_with_owner
                || fact.other.is_some_and(|to| spoken.contains(&(to, fact.agent)));
            let mut is_alike = || {
                let own = fact.prints();
                let first = first.get_or_insert_with(|| own.clone());
                share_in(first, &own).min(share_in(&own, first)) >= NEAR_IDENTICAL
            };
            let is_devoted = counts[&fact.agent] * DEVOTION >= sends[fact.agent as usize];
            if fact.act == Act::Send
                && is_devoted
                && !is_dialogue
                && !heard.contains(&fact.agent)
                && (kind > 0 || is_alike())
            {
                posts.push(at);
            }
            heard.extend(fact.receiver());
        }
        // So is one member's talk in a room of its own team.
        let mut in_room: HashMap<Option<Name>, HashSet<Name>> = HashMap::default();
        for fact in posts.iter().map(|at| &survey.facts[*at]) {
            in_room.entry(fact.other).or_default().insert(fact.agent);
        }
        posts.retain(|at| {
            let room = survey.facts[*at].other.filter(|to| !survey.is_agent[*to as usize]);
            room.is_none_or(|room| in_room[&Some(room)].len() > 1 || speakers[room as usize] == 1)
        });
        let senders: HashSet<Name> = posts.iter().map(|at| survey.facts[*at].agent).collect();
        (senders.len() >= SENDERS[kind as usize]).then(|| Seed {
            event: posts[0],
            mark: if kind == 0 { Mark::Whole } else { Mark::Anchor(hash, posts) },
        })
    };
    let mut seeds: Vec<Seed> =
        keyed.par_chunk_by(|one, next| one.0 == next.0).filter_map(seed).collect();
    // Links come first, so that the texts which hold them join their strains.
    seeds.sort_by_key(|seed| (matches!(seed.mark, Mark::Whole), seed.event));
    seeds
}
