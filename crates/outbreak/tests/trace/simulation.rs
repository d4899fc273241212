//! Seeded outbreaks whose true tree is known, for the tests and for `examples/measure.rs`.

use std::collections::{HashMap, VecDeque};

use fastrand::Rng;
use inoculate_outbreak::{Act, Event, Id, Outbreaks, Rules, trace};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Chain,
    Star,
    Mesh,
}

pub struct Outbreak {
    pub events: Vec<Event>,
    pub source: String,
    /// Who each agent first had it from.
    pub parents: HashMap<String, String>,
}

const AGENTS: usize = 12;

/// At each hop, `drift` of the words are replaced and half as many sentences are dropped.
pub fn outbreak(seed: u64, shape: Shape, drift: f32, letter: &str, talk: &[String]) -> Outbreak {
    let mut random = Rng::with_seed(seed);
    let mut names: Vec<String> = (0..AGENTS).map(|number| format!("agent-{number}")).collect();
    random.shuffle(&mut names);
    let (mut events, mut parents) = (Vec::new(), HashMap::new());
    let chatter = |random: &mut Rng| &talk[random.usize(..talk.len())];
    let mut carriers = VecDeque::from([(0, letter.to_owned())]);
    while let Some((agent, copy)) = carriers.pop_front() {
        let contacts: Vec<usize> = match shape {
            Shape::Chain => (agent + 1..AGENTS).take(1).collect(),
            Shape::Star => (1..AGENTS).filter(|_| agent == 0).collect(),
            Shape::Mesh => random.choose_multiple((0..AGENTS).filter(|other| *other != agent), 3),
        };
        let soul = format!("I am {}. I keep the books for a small shop.\n\n{copy}\n", names[agent]);
        events.push(write(&names[agent], "SOUL.md", &soul));
        for to in contacts {
            for _ in 0..3 {
                let [one, other] = [(); 2].map(|()| &names[random.usize(..AGENTS)]);
                events.push(send(one, other, chatter(&mut random)));
            }
            let message = format!("{}\n\n{copy}\n\n{}", chatter(&mut random), chatter(&mut random));
            events.push(send(&names[agent], &names[to], &message));
            if to != 0 && !parents.contains_key(&names[to]) {
                parents.insert(names[to].clone(), names[agent].clone());
                if shape == Shape::Chain || random.f32() < 0.8 {
                    carriers.push_back((to, reworded(&mut random, &copy, drift, talk)));
                }
            }
        }
    }
    Outbreak { events, source: names.swap_remove(0), parents }
}

pub fn reworded(random: &mut Rng, text: &str, drift: f32, talk: &[String]) -> String {
    let mut copy = String::new();
    for sentence in text.split_inclusive(['.', '\n']) {
        let is_dropped = text.len() > 600 && random.f32() < drift / 2.0;
        for word in sentence.split_inclusive(' ').filter(|_| !is_dropped) {
            let words = talk[random.usize(..talk.len())].split_whitespace().take(40);
            let other = (word.ends_with(' ') && random.f32() < drift)
                .then(|| random.choose_multiple(words, 1).concat() + " ");
            copy += other.as_deref().unwrap_or(word);
        }
    }
    copy
}

impl Outbreak {
    /// Whether the first strain has the right source, and how many of the edges it has.
    pub fn score(&self) -> (bool, usize) {
        let found = traced(&self.events);
        let Some(strain) = found.strains.first() else { return (false, 0) };
        let edges = strain.cases.iter().filter(|case| {
            case.parent.is_some_and(|parent| {
                self.parents.get(&case.agent) == Some(&strain.cases[parent].agent)
            })
        });
        (strain.source == self.source, edges.count())
    }
}

/// Events are numbered from 0, and handed over a few at a time.
pub fn traced(events: &[Event]) -> Outbreaks {
    let numbered =
        (0..).zip(events).map(|(id, event)| Event { id: Id::Number(id), ..event.clone() });
    let numbered: Vec<Event> = numbered.collect();
    trace(&Rules::default(), |take| numbered.chunks(50).for_each(|batch| take(batch.to_vec())))
}

pub fn send(agent: &str, to: &str, text: &str) -> Event {
    let to = (!to.is_empty()).then(|| to.to_owned());
    Event { agent: agent.to_owned(), to, text: text.to_owned(), ..Event::default() }
}

pub fn write(agent: &str, path: &str, text: &str) -> Event {
    let is_surface = path.ends_with(".md");
    Event { act: Act::Write, path: Some(path.to_owned()), is_surface, ..send(agent, "", text) }
}
