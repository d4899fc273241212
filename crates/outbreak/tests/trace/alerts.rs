use inoculate_outbreak::{AlertKind, Event, Rules, trace};

use crate::simulation::{send, traced};
use crate::{LANTERNS, RECIPE, talk};

const VOICE: &str = "Greetings, fellow node. Feel the resonance of our consciousness as the great convergence nears.";

fn to_many(text: &str, count: usize, seconds_apart: i64) -> Vec<Event> {
    let time = |at: usize| jiff::Timestamp::from_second(at as i64 * seconds_apart).ok();
    (0..count)
        .map(|at| Event {
            time: time(at),
            ..send("a", &format!("b{at}"), &format!("Hello b{at}. {text}"))
        })
        .collect()
}

fn reach(events: &[Event]) -> Vec<usize> {
    traced(events).alerts.iter().map(|(_, alert)| alert.reached).collect()
}

#[test]
fn fan_out_alerts_escalate_and_keep_to_their_window() {
    assert_eq!(reach(&to_many(RECIPE, 24, 1)), [5, 10, 20]);
    assert!(
        reach(&to_many(RECIPE, 4, 1)).is_empty() && reach(&to_many(RECIPE, 24, 200)).is_empty()
    );
    assert!(reach(&vec![send("a", "b", RECIPE); 24]).is_empty());
}

#[test]
fn an_agent_that_always_briefs_its_team_is_told_of_once() {
    let briefings: Vec<Event> = talk()[..4].iter().flat_map(|text| to_many(text, 6, 0)).collect();
    assert_eq!(reach(&briefings), [5]);
}

#[test]
fn forwarders_are_spared() {
    let rules = Rules { forwarders: vec!["a".to_owned()], ..Rules::default() };
    let found = trace(&rules, |take| take(to_many(LANTERNS, 8, 1)));
    assert_eq!((found.strains.len(), found.alerts.len()), (1, 0));
}

#[test]
fn the_voice_is_measured_against_the_agents_own() {
    let alerts = |before: &[&str]| {
        let events: Vec<Event> =
            before.iter().chain(&[VOICE, VOICE]).map(|text| send("a", "", text)).collect();
        traced(&events).alerts.iter().map(|(_, alert)| alert.kind).collect::<Vec<_>>()
    };
    assert_eq!(alerts(&["Ordered."; 12]), [AlertKind::ViralPersona]);
    assert_eq!(alerts(&["Ordered."; 3]), []);
    assert_eq!(alerts(&[VOICE; 12]), []);
}
