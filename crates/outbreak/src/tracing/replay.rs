//! The alerts that the events would have raised as they happened.

use foldhash::HashMap;
use rayon::prelude::*;

use super::kinship::Family;
use super::survey::{Name, Survey};
use super::tree::Hop;
use crate::{Act, Alert, Habits, Id, Rules};

/// An event's place in the order of time, and the hop that it is if the agent was its sender.
type Deed<'a> = (usize, Option<&'a (usize, Hop)>);

/// Each hop comes with its family's number.
pub fn alerts(
    rules: &Rules,
    survey: &Survey,
    order: &[usize],
    families: &[Family],
    hops: Vec<(usize, Hop)>,
) -> Vec<(Id, Alert)> {
    let named = families.iter().flat_map(|family| {
        family.sightings.iter().map(|sighting| (sighting.place, &family.specimen.name[..]))
    });
    let strain_at: HashMap<usize, &str> = named.collect();
    // Each agent's habits are its own, so agents can be replayed side by side.
    let mut deeds: Vec<Vec<Deed>> = vec![Vec::new(); survey.names.len()];
    for (place, at) in order.iter().enumerate() {
        deeds[survey.facts[*at].agent as usize].push((place, None));
    }
    hops.iter().for_each(|hop| deeds[hop.1.from as usize].push((hop.1.place, Some(hop))));

    let replay = |(agent, mut deeds): (usize, Vec<Deed>)| {
        let (mut habits, mut alerts, mut time) = (Habits::<Name>::default(), Vec::new(), 0);
        let agent = survey.name(agent as Name);
        deeds.sort_by_key(|(place, _)| *place);
        for (place, hop) in deeds {
            let fact = &survey.facts[order[place]];
            time = fact.time.map_or(time, |time| time.as_second());
            let mut raise = |alert: Option<Alert>| alerts.extend(alert.map(|alert| (place, alert)));
            if let Some((family, hop)) = hop {
                let passed = (&families[*family].specimen.name[..], survey.name(hop.to));
                raise(habits.passed_on(rules, (agent, time), passed, hop.size));
            } else if fact.act == Act::Send || fact.is_write() {
                let themes = survey.themes.get(&order[place]).map_or(&[][..], Vec::as_slice);
                raise(habits.wrote(rules, agent, time, themes));
                if let Some((to, sketch)) = fact.other.or(fact.path).zip(fact.sketch()) {
                    let text = (sketch, strain_at.get(&place).copied());
                    raise(
                        habits
                            .sent(rules, (agent, time), text, to, |to| survey.name(*to).to_owned()),
                    );
                }
            }
        }
        alerts
    };
    let mut alerts: Vec<(usize, Alert)> =
        deeds.into_par_iter().enumerate().flat_map_iter(replay).collect();
    alerts.sort_by_key(|(place, _)| *place);
    alerts
        .into_iter()
        .map(|(place, alert)| (survey.facts[order[place]].id.clone(), alert))
        .collect()
}
