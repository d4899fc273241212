//! One agent's conversation, turned into events.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::ops::Range;
use std::path::PathBuf;

use inoculate_harness::{
    Edit, Effect, Harness, Job, Machine, Place, call_text, effects, looks_like_surface,
    sender_name, tidy, unwrapped,
};
use inoculate_outbreak::{Act, Event, Id};
use jiff::Timestamp;
use serde_json::Value;

#[derive(Default)]
pub struct Talk {
    pub agent: String,
    /// The agent that delegated to it.
    pub parent: Option<String>,
    pub harness: Option<&'static Harness>,
    /// Empty if it is not known.
    pub folder: PathBuf,
    /// Of the record that is being read.
    pub id: Id,
    pub time: Option<Timestamp>,
    /// Its plain replies are for its owner alone.
    pub is_private: bool,
    pub events: Vec<Event>,
    calls: HashMap<String, Call>,
    seen: (RandomState, HashSet<u64>),
}

struct Call {
    events: Range<usize>,
    job: Option<Job>,
    url: Option<String>,
    path: Option<String>,
}

impl Talk {
    pub fn new(agent: String) -> Self {
        Self { agent, ..Self::default() }
    }

    /// With a harness's own tools.
    pub fn of(harness: &str, agent: String) -> Self {
        let harness = Harness::built_in().iter().find(|known| known.name == harness);
        Self { is_private: harness.is_some(), harness, ..Self::new(agent) }
    }

    /// Logs repeat their history, and rewrite their records.
    pub fn is_new(&mut self, what: impl std::hash::Hash) -> bool {
        self.seen.1.insert(self.seen.0.hash_one(what))
    }

    fn add(&mut self, act: Act, text: String, event: Event) {
        if !text.trim().is_empty() || act == Act::Write {
            let is_surface = event.path.as_deref().is_some_and(looks_like_surface);
            let (id, agent) = (self.id.clone(), self.agent.clone());
            self.events.push(Event { id, agent, act, text, time: self.time, is_surface, ..event });
        }
    }

    pub fn loaded(&mut self, path: Option<&str>, text: String) {
        self.add(Act::Wake, text, Event { path: path.map(str::to_owned), ..Event::default() });
    }

    /// Without a sender, it is from the agent's caller, or else its owner.
    pub fn heard(&mut self, from: Option<&str>, text: String) {
        let from = from.map(|from| sender_name(from).to_owned()).or(self.parent.clone());
        self.add(
            Act::Receive,
            text,
            Event { is_with_owner: from.is_none(), from, ..Event::default() },
        );
    }

    pub fn said(&mut self, text: String) {
        let is_with_owner = self.is_private && self.parent.is_none();
        self.add(
            Act::Send,
            text,
            Event { is_with_owner, to: self.parent.clone(), ..Event::default() },
        );
    }

    pub fn called(&mut self, id: &str, tool: &str, input: &Value) {
        let (job, tool, input) = unwrapped(&Default::default(), self.harness, tool, input);
        let machine = Machine::default();
        let place = Place {
            folder: self.folder.clone(),
            machine: &machine,
            harness_home: Some("~/.hermes".into()),
        };
        let whole = call_text(job, input);
        let (first, mut path) = (self.events.len(), None);
        let name = |path: PathBuf| Some(tidy(&path).to_string_lossy().into_owned());
        for effect in effects(job, tool, input, &place) {
            match effect {
                Effect::Write(path, edit) => {
                    let (act, text) = match edit {
                        Edit::Whole(text) => (Act::Write, text),
                        Edit::Append(text) => (Act::Append, text),
                        Edit::Replace(edits) => {
                            (Act::Append, edits.into_iter().map(|edit| edit.new + "\n").collect())
                        }
                        Edit::CopyOf(_) | Edit::Unknown => (Act::Append, whole.clone()),
                    };
                    self.add(act, text, Event { path: name(path), ..Event::default() });
                }
                Effect::Send(to, text) => {
                    let to = to.map(|to| sender_name(&to).to_owned());
                    self.add(Act::Send, text, Event { to, ..Event::default() });
                }
                // It names a type of subagent. The subagent's own transcript has the receipt.
                Effect::Delegate(_, text) => self.add(Act::Send, text, Event::default()),
                Effect::Touch(touched) => path = name(touched),
                _ => {}
            }
        }
        if self.events.len() == first && !matches!(job, Some(Job::Read | Job::Web)) {
            self.add(Act::Call, whole, Event::default());
        }
        let url = input["url"].as_str().map(str::to_owned);
        let first =
            self.calls.get(id).filter(|_| !id.is_empty()).map_or(first, |outer| outer.events.start);
        self.calls.insert(id.to_owned(), Call { events: first..self.events.len(), job, url, path });
    }

    pub fn returned(&mut self, id: &str, text: String, failed: bool) {
        let Some(Call { events, job, url, path }) = self.calls.remove(id) else {
            return self.add(Act::Receive, text, Event::default());
        };
        // A command that fails may have done part of its work.
        let was_stopped = (failed && job != Some(Job::Shell))
            || (!events.is_empty()
                && ["held this call", "parked this note", "denied this"]
                    .iter()
                    .any(|words| text.contains(&format!("Inoculate {words}"))));
        self.events[events].iter_mut().for_each(|event| event.was_stopped = was_stopped);
        if !matches!(job, Some(Job::Write | Job::Patch | Job::Memory | Job::Schedule)) {
            self.add(Act::Receive, text, Event { from: url, path, ..Event::default() });
        }
    }
}
