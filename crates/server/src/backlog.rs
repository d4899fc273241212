//! Work that no verdict waits for, done in batches once a second.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use inoculate_core::{Digest, Event, EventKind, Heard};

use crate::Shared;
use crate::agents::Agent;
use crate::locked;

const TICK: Duration = Duration::from_secs(1);
const FLEET_TICK: Duration = Duration::from_millis(500);
const EXPIRING: Duration = Duration::from_secs(600);
/// Past this many bytes, requests wait for the backlog.
const MOST_BYTES: usize = 4 << 20;
/// Of an agent's prompts in one tick, the first and the last this many are looked at.
const LAST_PROMPTS: usize = 3;

#[derive(Default)]
pub struct Backlog {
    pending: Mutex<Pending>,
    /// Held while texts are followed, so that a receipt cannot overtake its sending.
    following: Mutex<()>,
}

#[derive(Default)]
struct Pending {
    /// Each with its sender, if it has reached the agent and not left it.
    texts: Vec<(Arc<Agent>, Option<String>, String)>,
    prompts: HashMap<String, Vec<String>>,
    heard: Vec<(Digest, Arc<Heard>)>,
    bytes: usize,
}

impl Backlog {
    pub fn add_text(&self, agent: Arc<Agent>, from: Option<String>, text: String) {
        let mut pending = locked(&self.pending);
        pending.bytes += text.len();
        pending.texts.push((agent, from, text));
    }

    pub fn add_prompt(&self, agent: &str, text: String) {
        let Pending { prompts, bytes, .. } = &mut *locked(&self.pending);
        let texts = prompts.entry(agent.to_owned()).or_default();
        *bytes += text.len();
        if texts.len() > LAST_PROMPTS {
            *bytes -= texts.remove(1).len();
        }
        texts.push(text);
    }

    pub fn add_heard(&self, key: Digest, heard: Arc<Heard>) {
        locked(&self.pending).heard.push((key, heard));
    }

    pub fn is_full(&self) -> bool {
        locked(&self.pending).bytes > MOST_BYTES
    }
}

impl Shared {
    pub fn keep_up(&self) {
        let mut expired = Instant::now();
        loop {
            std::thread::sleep(TICK);
            self.flush();
            self.agents.sites.iter().for_each(|site| site.wake_if_due(self.tell));
            if expired.elapsed() > EXPIRING {
                expired = Instant::now();
                self.complain(self.agents.home().guard.expire());
            }
        }
    }

    /// Takes over what has been done on a fleet's other machines. Never returns.
    pub fn follow_fleet(&self) {
        let mut tokens = None;
        loop {
            std::thread::sleep(FLEET_TICK);
            match self
                .tokens
                .follow_fleet(&mut tokens)
                .and_then(|()| self.agents.home().guard.sync())
            {
                Ok(failures) => failures.iter().for_each(|failure| (self.tell)("warning", failure)),
                Err(error) => self.complain(Err(error)),
            }
        }
    }

    pub fn flush(&self) {
        let _alone = locked(&self.backlog.following);
        let Pending { mut texts, prompts, heard, .. } =
            std::mem::take(&mut *locked(&self.backlog.pending));
        for run in texts.chunk_by_mut(|one, next| Arc::ptr_eq(&one.0.site, &next.0.site)) {
            let event = |(agent, from, text): &mut (Arc<Agent>, Option<String>, String)| {
                let kind = if from.is_some() { EventKind::Receive } else { EventKind::Send };
                Event { text: std::mem::take(text), from: from.take(), ..agent.event(kind) }
            };
            let events: Vec<Event> = run.iter_mut().map(event).collect();
            self.complain(run[0].0.site.guard.overhear(&events));
        }
        self.agents.sites.iter().for_each(|site| self.complain(site.guard.follow_deferred()));
        let guard = &self.agents.home().guard;
        self.complain(guard.keep_heard(&heard));
        let mut prompts =
            prompts.iter().flat_map(|(agent, texts)| texts.iter().map(move |text| (agent, text)));
        self.complain(prompts.try_for_each(|(agent, text)| guard.note_prompt(agent, text)));
    }

    fn complain(&self, result: inoculate_core::Result<()>) {
        if let Err(error) = result {
            self.metrics.faults.inc();
            // The owner is told of an outage once.
            if !self.is_cut_off() {
                (self.tell)("warning", &format!("traffic could not be recorded: {error}"));
            }
        }
    }
}
