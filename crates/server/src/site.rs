//! A workspace that agents behind the proxy work in, and its check on waking.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use inoculate_core::{Event, EventKind, Guard, InForce, Result, Ruling, Verdict};

use crate::locked;

const IN_FORCE_PAUSE: Duration = Duration::from_millis(10);
/// In strict mode, a verdict on the files stands for this long.
const STRICT_PAUSE: Duration = Duration::from_secs(1);
const PAUSE: Duration = Duration::from_secs(5);
/// A wake takes the files as they are for the owner's, so it waits this long for running calls.
const LONGEST_CALL: Duration = Duration::from_secs(600);

pub struct Site {
    /// Only asked what is in force, so it never waits for the other's work.
    quick: Mutex<Guard>,
    in_force: Mutex<(Instant, Arc<InForce>)>,
    pub guard: Guard,
    waking: Mutex<Waking>,
}

#[derive(Default)]
struct Waking {
    last: Option<(Instant, Verdict)>,
    /// An agent that has begun a conversation since.
    wanted_by: Option<String>,
    running_calls: usize,
}

impl Site {
    pub fn new(guard: &Guard) -> Result<Self> {
        let reopened = || guard.reopened_at(guard.root());
        let quick = reopened()?;
        let in_force = Mutex::new((Instant::now(), quick.in_force()));
        let guard = reopened()?.deferring();
        // So that it has a config to go by, should an outage come before its first event.
        guard.in_force();
        Ok(Self { quick: quick.into(), in_force, guard, waking: Mutex::default() })
    }

    /// For arriving text, which is looked at again if this turns out to have been stale. `None`
    /// if that would take asking a fleet's database, and the caller may not wait.
    pub fn in_force(&self, may_wait: bool) -> Option<Arc<InForce>> {
        let (time, known) = locked(&self.in_force).clone();
        // While one caller asks, the others go by what is known.
        let Some(quick) =
            (time.elapsed() > IN_FORCE_PAUSE).then(|| self.quick.try_lock().ok()).flatten()
        else {
            return Some(known);
        };
        let fresh = (may_wait || !quick.shares_store()).then(|| quick.in_force())?;
        *locked(&self.in_force) = (Instant::now(), fresh.clone());
        Some(fresh)
    }

    pub fn want_wake(&self, agent: &str) {
        locked(&self.waking).wanted_by.get_or_insert_with(|| agent.to_owned());
    }

    pub fn count_calls(&self, change: isize) {
        let running = &mut locked(&self.waking).running_calls;
        *running = running.saturating_add_signed(change);
    }

    /// The last wake's verdict, if it is fresh enough for strict mode.
    pub fn fresh_verdict(&self) -> Option<Verdict> {
        locked(&self.waking)
            .last
            .clone()
            .filter(|(time, _)| time.elapsed() < STRICT_PAUSE)
            .map(|(_, verdict)| verdict)
    }

    pub fn wake_if_due(&self, tell: fn(&str, &str)) {
        let mut waking = locked(&self.waking);
        let pause = if waking.running_calls > 0 { LONGEST_CALL } else { PAUSE };
        let is_due = waking.last.as_ref().is_none_or(|(time, _)| time.elapsed() >= pause);
        if let Some(agent) = waking.wanted_by.take_if(|_| is_due) {
            waking.running_calls = 0;
            drop(waking);
            self.wake(&agent, tell);
        }
    }

    /// Checks the files against their pins, and tells the owner what is new.
    pub fn wake(&self, agent: &str, tell: fn(&str, &str)) -> Verdict {
        let (agent, session) = (agent.to_owned(), Some("proxy".to_owned()));
        let wake =
            Event { agent, session, kind: EventKind::Wake, resumed: true, ..Event::default() };
        let verdict = self
            .guard
            .check(&wake)
            .unwrap_or_else(|error| Verdict::new(Ruling::Deny, error.to_string()));
        let last = locked(&self.waking).last.replace((Instant::now(), verdict.clone()));
        let is_news = last.is_none_or(|(_, last)| last.reason != verdict.reason);
        if is_news && (verdict.decision != Ruling::Allow || verdict.warning().is_some()) {
            verdict.reason.lines().for_each(|line| tell("warning", line));
        }
        verdict
    }
}
