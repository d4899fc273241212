//! Finds the call that a result answers, reading no more of the history than it must.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;

use inoculate_wire::{Call, Error, Request};

/// A result's call is looked for this many messages back.
pub const LOOK_BACK: usize = 512;

#[derive(Default)]
pub struct Calls {
    /// Those without an id are under their name, and are answered in order.
    by_id: HashMap<String, VecDeque<Call>>,
    /// The messages that they are from.
    searched: Range<usize>,
}

impl Calls {
    /// Takes the calls of the message that is being inspected.
    pub fn move_to(&mut self, at: usize, calls: Vec<Call>) {
        self.learn(calls);
        self.searched = if self.searched.end == at { self.searched.start } else { at }..at + 1;
    }

    /// By id or by name, since Gemini's results may have an id that their call lacks.
    pub fn answered_by(
        &mut self,
        names: [&str; 2],
        request: &Request,
    ) -> Result<Option<Call>, Error> {
        loop {
            if let Some(name) = names.into_iter().find(|name| self.by_id.contains_key(*name)) {
                return Ok(self.by_id.get_mut(name).and_then(VecDeque::pop_front));
            } else if self.searched.start == 0 || self.searched.len() >= LOOK_BACK {
                return Ok(None);
            }
            self.searched.start -= 1;
            self.learn(request.message(self.searched.start)?.calls);
        }
    }

    fn learn(&mut self, calls: Vec<Call>) {
        calls.iter().for_each(|call| drop(self.by_id.remove(&call.id)));
        calls
            .into_iter()
            .for_each(|call| self.by_id.entry(call.id.clone()).or_default().push_back(call));
    }
}
