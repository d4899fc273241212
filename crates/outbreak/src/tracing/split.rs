//! Tells apart letters that end in the same request and carry different payloads.

use foldhash::{HashMap, HashSet};

use super::kinship::{Family, Joined};
use super::survey::{Name, Survey};
use crate::matching::{mix, prints};
use crate::{Act, Specimen, Text};

/// A larger family is left whole.
const MOST_COPIES: usize = 5000;
/// Four in five copies have the request, and as many must have one of the payloads.
const MOST: f32 = 0.8;
/// A longer text that all of them share is the payload.
const LONGEST_REQUEST: usize = 40;
const SHORTEST_PAYLOAD: usize = 2;

pub fn by_payload(survey: &Survey, family: Family) -> Vec<Family> {
    let Some(payloads) = payloads(survey, &family) else { return vec![family] };
    let belongs = |prints: &[u32], payload: usize| {
        let has = |payload: &HashSet<u32>| {
            prints.iter().filter(|print| payload.contains(print)).count() >= SHORTEST_PAYLOAD
        };
        has(&payloads[payload]) || (payload == 0 && !payloads.iter().any(has))
    };
    let part = |payload: usize| {
        let fits = |text: &str| {
            let prints = prints::of(Text::of(text).content());
            belongs(&prints, payload)
                || !payloads.iter().any(|any| prints.iter().any(|print| any.contains(print)))
        };
        let Specimen { mut name, mut wordings, mut messages } = family.specimen.clone();
        wordings.retain(|wording| fits(&wording.text));
        messages.retain(|message| fits(message));
        if payload > 0 {
            name = format!(
                "{:08x}",
                mix(payloads[payload].iter().min().copied().unwrap_or_default().into())
            );
        }
        let sightings = family
            .sightings
            .iter()
            .filter(|sighting| belongs(&survey.facts[sighting.event].prints(), payload));
        Family {
            specimen: Specimen { name, wordings, messages },
            cause: family.cause,
            sightings: sightings.cloned().collect(),
        }
    };
    (0..payloads.len()).map(part).collect()
}

/// The prints of each text that travels with the request, if there are several such texts.
fn payloads(survey: &Survey, family: &Family) -> Option<Vec<HashSet<u32>>> {
    let facts =
        family.sightings.iter().take(MOST_COPIES + 1).map(|sighting| &survey.facts[sighting.event]);
    let copies: Vec<_> =
        facts.filter(|fact| fact.act != Act::Receive).map(|fact| (fact, fact.prints())).collect();
    // Files share stock text, so only what has been in a message counts.
    let messages: Vec<&Vec<u32>> =
        copies.iter().filter(|(fact, _)| fact.act == Act::Send).map(|(_, prints)| prints).collect();
    let mut places: HashMap<u32, (Vec<usize>, HashSet<Name>)> = HashMap::default();
    for (at, prints) in
        messages.iter().enumerate().filter(|_| family.sightings.len() <= MOST_COPIES)
    {
        prints.iter().for_each(|print| places.entry(*print).or_default().0.push(at));
    }
    for (fact, prints) in &copies {
        for print in prints {
            places.get_mut(print).into_iter().for_each(|(_, agents)| agents.extend([fact.agent]));
        }
    }
    let most = MOST * messages.len() as f32;
    let request = places.extract_if(|_, (messages, _)| messages.len() as f32 >= most).count();
    places.retain(|_, (_, agents)| agents.len() > 1);
    let mut joined = Joined::new(messages.len());
    places
        .values()
        .flat_map(|(messages, _)| messages.windows(2))
        .for_each(|pair| joined.join(pair[0], pair[1]));
    // Talk links messages here and there. A payload is in nearly all of its own.
    let mut sizes = vec![0.0; messages.len()];
    (0..messages.len()).for_each(|at| sizes[joined.root(at)] += 1.0);
    places
        .retain(|_, (messages, _)| messages.len() as f32 >= MOST * sizes[joined.root(messages[0])]);
    let mut groups: Vec<HashSet<u32>> = vec![HashSet::default(); messages.len()];
    places
        .iter()
        .for_each(|(print, (messages, _))| groups[joined.root(messages[0])].extend([*print]));
    let explained =
        (0..messages.len()).filter(|at| groups[joined.root(*at)].len() >= SHORTEST_PAYLOAD).count();
    groups.retain(|prints| prints.len() >= SHORTEST_PAYLOAD);
    ((1..=LONGEST_REQUEST).contains(&request) && groups.len() > 1 && explained as f32 >= most)
        .then_some(groups)
}
