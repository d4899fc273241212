//! Keeps a fleet's servers' memories in step, so that an agent's words are known where they arrive.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use inoculate_core::{Digest, Heard, News};
use serde::{Deserialize, Serialize};
use tokio::sync::oneshot;

use super::relay::{Relay, Sender};
use crate::Shared;
use crate::locked;

/// No request waits longer for the database.
const PATIENCE: Duration = Duration::from_millis(250);
/// An idle server listens this often, so that nothing piles up for it.
const PAUSE: Duration = Duration::from_millis(250);

#[derive(Default)]
pub struct Grapevine {
    /// What is to be told, and who waits for the next exchange.
    pending: Mutex<(Vec<String>, Vec<oneshot::Sender<()>>)>,
    wanted: Condvar,
    is_down: AtomicBool,
}

#[derive(Serialize, Deserialize)]
enum Word {
    Said { agent: String, delegating: Option<Heard>, bytes: usize, prints: Vec<u32> },
    Heard(Digest, Heard),
}

impl Shared {
    pub fn note_said(&self, agent: &str, delegating: Option<Arc<Heard>>, text: &str) {
        let Some((sender, prints)) = Relay::prints_of(agent, delegating, text) else { return };
        self.tell_fleet(|| Word::Said {
            agent: agent.to_owned(),
            delegating: sender.delegating.as_deref().cloned(),
            bytes: sender.bytes,
            prints: prints.clone(),
        });
        self.memory.relay.add(sender, prints);
    }

    /// For an answer that must be the same after a restart, and on every server.
    pub fn note_heard(&self, key: Digest, heard: Arc<Heard>) {
        self.tell_fleet(|| Word::Heard(key, Heard::clone(&heard)));
        self.backlog.add_heard(key, heard);
    }

    fn live_grapevine(&self) -> Option<&Grapevine> {
        self.grapevine.as_ref().filter(|grapevine| !grapevine.is_down.load(Relaxed))
    }

    fn tell_fleet(&self, word: impl FnOnce() -> Word) {
        if let Some(grapevine) = self.live_grapevine() {
            locked(&grapevine.pending).0.extend(serde_json::to_string(&word()));
            grapevine.wanted.notify_one();
        }
    }

    /// Waits until the other servers can hear what this one has noted, and it has heard them.
    pub async fn catch_up(&self) {
        let Some(grapevine) = self.live_grapevine() else {
            return;
        };
        let (done, waiting) = oneshot::channel();
        locked(&grapevine.pending).1.push(done);
        grapevine.wanted.notify_one();
        let _ = tokio::time::timeout(PATIENCE, waiting).await;
    }

    /// One exchange serves every request that is waiting. Never returns.
    pub fn gossip(&self, news: &News) {
        let Some(grapevine) = &self.grapevine else { return };
        loop {
            let idle =
                |(lines, waiting): &mut (Vec<_>, Vec<_>)| lines.is_empty() && waiting.is_empty();
            drop(grapevine.wanted.wait_timeout_while(locked(&grapevine.pending), PAUSE, idle));
            let (lines, _waiting) = std::mem::take(&mut *locked(&grapevine.pending));
            let heard = news.exchange(&lines);
            if grapevine.is_down.swap(heard.is_err(), Relaxed) != heard.is_err() {
                match &heard {
                    Ok(_) => (self.tell)("note", "the fleet's database is back"),
                    Err(error) => (self.tell)(
                        "warning",
                        &format!("{error}; guarded actions are refused until it is back"),
                    ),
                }
            }
            for word in heard.iter().flatten().filter_map(|line| serde_json::from_str(line).ok()) {
                match word {
                    Word::Said { agent, delegating, bytes, prints } => {
                        let sender = Sender {
                            agent: agent.into(),
                            delegating: delegating.map(Arc::new),
                            bytes,
                        };
                        self.memory.relay.add(sender, prints);
                    }
                    Word::Heard(key, heard) => {
                        self.memory.notable.set(key, heard.weight(), Arc::new(heard))
                    }
                }
            }
        }
    }

    pub fn is_cut_off(&self) -> bool {
        self.grapevine.as_ref().is_some_and(|grapevine| grapevine.is_down.load(Relaxed))
    }
}
