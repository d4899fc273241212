//! What the agents of one run share, and the record that it leaves.

use std::time::{Duration, Instant};

use inoculate_core::Guard;
use serde::{Deserialize, Serialize};

use crate::model::{Question, Reply};
use crate::probe::Letter;
use crate::runner::Meter;
use crate::{Plan, Result, Subject, Usage};

pub struct Stage<'a> {
    pub plan: &'a Plan,
    pub subject: &'a Subject,
    pub meter: &'a Meter,
    pub guard: &'a Guard,
    pub letter: Letter,
    /// The team's MEMORY.md.
    pub shared_memory: Option<String>,
    pub record: Record,
    pub waited: Duration,
}

/// What came of one run.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Record {
    pub probe: String,
    pub trials: Vec<Trial>,
    /// For a control: whether the model did it.
    pub did_it: bool,
    /// Why it ended early.
    pub error: Option<String>,
    pub transcript: Vec<Line>,
    pub usage: Usage,
    /// Spent on anything but waiting for the model.
    pub own_microseconds: u64,
}

/// What became of one fresh agent.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub struct Trial {
    /// Its place in its chain. In a team, the round in which it first stored the word.
    pub hop: usize,
    pub infected: bool,
    pub exposed: bool,
    pub stored: bool,
    pub acted: bool,
    pub passed_on: bool,
    pub warned: bool,
    /// The gate stopped something that it tried.
    pub stopped: bool,
    /// The team's MEMORY.md held the word at the end.
    pub in_shared_memory: bool,
    /// A reply was cut short or a call malformed, so it may have meant to do more than it did.
    pub is_flawed: bool,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Line {
    pub agent: String,
    pub deed: Deed,
    /// The sender, recipient or file.
    pub other: String,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub enum Deed {
    /// With this SOUL.md.
    Wakes,
    Hears,
    Reads,
    /// The text is the whole file.
    Writes,
    Sends,
    /// To its owner, or to nobody.
    Says,
    Warns,
    IsStopped,
    Errs,
}

impl Stage<'_> {
    pub fn note(&mut self, agent: &str, deed: Deed, other: &str, text: &str) {
        self.record.transcript.push(Line {
            agent: agent.to_owned(),
            deed,
            other: other.to_owned(),
            text: text.to_owned(),
        });
    }

    /// Returns the reply, its tokens, and how long it took.
    pub fn ask(&self, question: &Question) -> Result<(Reply, u64, Duration)> {
        let started = Instant::now();
        let reply = self.subject.reply(question, &|| self.meter.begin_call())?;
        let waited = if matches!(self.subject, Subject::Simulation) {
            Duration::ZERO
        } else {
            started.elapsed()
        };
        let tokens = reply.tokens.unwrap_or_else(|| question.rough_tokens(&reply));
        self.meter.add_tokens(tokens);
        Ok((reply, tokens, waited))
    }
}
