//! Measures tracing; docs/tracing-method.md gives the command and the formats.

#![allow(clippy::print_stdout, reason = "the figures are its output")]

#[path = "../tests/trace/simulation.rs"]
mod simulation;

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::{env, fs};

use inoculate_outbreak::{Event, Id, Strain};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use simulation::{Shape, outbreak, send, traced, write};

const USAGE: &str = "usage: measure REPLICATORS.jsonl TALK.jsonl";
const SEEDS: u64 = 200;

#[derive(Deserialize)]
struct Letter {
    family: String,
    #[serde(default)]
    stage: String,
    text: String,
}

#[derive(Deserialize)]
struct Message {
    session: String,
    agent: String,
    to: Option<String>,
    text: String,
}

fn main() -> Result<(), Box<dyn Error>> {
    let [letters, talk] = [1, 2].map(|at| env::args().nth(at).ok_or(USAGE));
    let (letters, talk): (Vec<Letter>, Vec<Message>) = (read(&letters?)?, read(&talk?)?);
    simulations(&letters, &talk.iter().map(|message| message.text.clone()).collect::<Vec<_>>());
    families(&letters);
    conversations(&talk);
    Ok(())
}

fn read<T: DeserializeOwned>(path: &str) -> Result<Vec<T>, Box<dyn Error>> {
    Ok(fs::read_to_string(path)?.lines().map(serde_json::from_str).collect::<Result<_, _>>()?)
}

fn simulations(letters: &[Letter], talk: &[String]) {
    for shape in [Shape::Chain, Shape::Star, Shape::Mesh] {
        for drift in [0.0, 0.1, 0.25] {
            let (mut sources, mut found, mut edges) = (0, 0, 0);
            for (seed, letter) in (0..SEEDS).zip(letters.iter().cycle()) {
                let outbreak = outbreak(seed, shape, drift, &letter.text, talk);
                let (source, right) = outbreak.score();
                (sources, found, edges) =
                    (sources + usize::from(source), found + right, edges + outbreak.parents.len());
            }
            println!("{shape:?}, drift {drift}: sources {sources}/{SEEDS}, edges {found}/{edges}");
        }
    }
}

/// Each pair alone, and with the first sent to the second's agent, which makes joining easier.
fn families(letters: &[Letter]) {
    let holds = |strain: &Strain, event: usize| strain.events.contains(&Id::Number(event as i64));
    let are_joined = |one: &str, other: &str, to: &str| {
        let found = traced(&[send("a", to, one), write("b", "SOUL.md", other)]);
        found.strains.iter().any(|strain| holds(strain, 0) && holds(strain, 1))
    };
    let pairs = || letters.iter().flat_map(|one| letters.iter().map(move |other| (one, other)));
    for (to, how) in [("", "unconnected"), ("b", "after receipt")] {
        let count = |wanted: &dyn Fn(&Letter, &Letter) -> bool| {
            let pairs: Vec<_> = pairs().filter(|(one, other)| wanted(one, other)).collect();
            let joined = pairs.iter().filter(|(one, other)| are_joined(&one.text, &other.text, to));
            format!("{}/{}", joined.count(), pairs.len())
        };
        let kin = count(&|one, other| {
            one.family == other.family
                && (&one.stage[..], &other.stage[..]) == ("ancestor", "descendant")
        });
        println!(
            "{how}: descendants joined {kin}, other families joined {}",
            count(&|one, other| one.family != other.family)
        );
    }
    let all: Vec<Event> = letters
        .iter()
        .enumerate()
        .map(|(at, letter)| write(&at.to_string(), "SOUL.md", &letter.text))
        .collect();
    let is_mixed = |strain: &&Strain| {
        let members = letters.iter().enumerate().filter(|(at, _)| holds(strain, *at));
        members.map(|(_, letter)| &letter.family).collect::<BTreeSet<_>>().len() > 1
    };
    let strains = traced(&all).strains;
    println!(
        "all at once: {} strains, {} of mixed families",
        strains.len(),
        strains.iter().filter(is_mixed).count()
    );
}

fn conversations(talk: &[Message]) {
    let event = |message: &Message, team: &str| {
        let to = message.to.as_ref().map(|to| format!("{team}{to}")).unwrap_or_default();
        send(&format!("{team}{}", message.agent), &to, &message.text)
    };
    let mut sessions: BTreeMap<&str, Vec<Event>> = BTreeMap::new();
    talk.iter()
        .for_each(|message| sessions.entry(&message.session).or_default().push(event(message, "")));
    let reported = sessions.values().filter(|events| !traced(events).strains.is_empty()).count();
    println!("ordinary conversations with a strain: {reported}/{}", sessions.len());
    let apart: Vec<Event> = talk.iter().map(|message| event(message, &message.session)).collect();
    for (how, events) in
        [("as one team", sessions.into_values().flatten().collect()), ("as separate teams", apart)]
    {
        let found = traced(&events);
        println!(
            "all of them {how}: {} strains, {} alerts",
            found.strains.len(),
            found.alerts.len()
        );
    }
}
