//! Recognises a text that one agent has said when it arrives at another. Only hashes are kept.

use std::collections::VecDeque;
use std::sync::{Arc, PoisonError, RwLock};

use foldhash::HashMap;
use inoculate_core::Heard;
use inoculate_detect::passages;

const TEXTS_KEPT: usize = 1 << 14;
/// In a fleet, each server knows what all agents have said.
const TEXTS_KEPT_IN_FLEET: usize = 1 << 17;
/// Each is known by this many hashes, evenly spaced, and has arrived if half of them have.
const PRINTS: usize = 8;
/// A text too short for those is known as a whole line, if its bytes are in this range.
const SHORT: std::ops::Range<usize> = 16..96;
/// Anyone might say something shorter, such as "Please continue."
const COMMONPLACE: usize = 20;
/// Lookups between chances for a writer.
const BATCH: usize = 4096;

pub struct Relay(RwLock<Index>, usize);

#[derive(Default)]
struct Index {
    said: VecDeque<(Sender, Vec<u32>)>,
    /// The number of the oldest text.
    first: u32,
    /// The numbers of the last text with each print, and of the last by another agent.
    by_print: HashMap<u32, [u32; 2]>,
}

#[derive(Clone)]
pub struct Sender {
    pub agent: Arc<str>,
    /// If the text is a task, what the conversation that delegated it hands down.
    pub delegating: Option<Arc<Heard>>,
    /// Of all that it said.
    pub bytes: usize,
}

impl Relay {
    pub fn new(is_fleet: bool) -> Self {
        Self(RwLock::default(), if is_fleet { TEXTS_KEPT_IN_FLEET } else { TEXTS_KEPT })
    }

    /// `None` for a text that could not be told from others.
    pub fn prints_of(
        agent: &str,
        delegating: Option<Arc<Heard>>,
        text: &str,
    ) -> Option<(Sender, Vec<u32>)> {
        let sender = Sender { agent: agent.into(), delegating, bytes: text.trim().len() };
        if sender.bytes < COMMONPLACE && sender.delegating.is_none() {
            return None;
        }
        let all = word_prints(text);
        let mut prints: Vec<u32> =
            all.iter().copied().step_by(all.len().div_ceil(PRINTS).max(1)).collect();
        prints.extend(line_print(text).filter(|_| all.is_empty()));
        prints.sort_unstable();
        prints.dedup();
        (!prints.is_empty()).then_some((sender, prints))
    }

    pub fn add(&self, sender: Sender, prints: Vec<u32>) {
        let Index { said, first, by_print } =
            &mut *self.0.write().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, forgotten)) = (said.len() == self.1).then(|| said.pop_front()).flatten() {
            for print in forgotten {
                if by_print.get(&print).is_some_and(|[last, _]| last == first) {
                    by_print.remove(&print);
                }
            }
            *first = first.wrapping_add(1);
        }
        let number = first.wrapping_add(said.len() as u32);
        for print in &prints {
            let [last, other] = by_print.entry(*print).or_insert([number; 2]);
            if said
                .get(last.wrapping_sub(*first) as usize)
                .is_some_and(|(by, _)| by.agent != sender.agent)
            {
                *other = *last;
            }
            *last = number;
        }
        said.push_back((sender, prints));
    }

    /// The last of the senders that `counts` accepts, whose text this one holds.
    pub fn sender_of(&self, text: &str, counts: impl Fn(&Sender) -> bool) -> Option<Sender> {
        let read = || self.0.read().unwrap_or_else(PoisonError::into_inner);
        let (mut prints, mut start) = (word_prints(text), 0);
        for end in memchr::memchr_iter(b'\n', text.as_bytes()).chain([text.len()]) {
            let line = &text[std::mem::replace(&mut start, end + 1)..end];
            if (SHORT.start..2 * SHORT.end).contains(&line.len()) {
                // A short message often comes after its sender's name.
                let colon = memchr::memchr_iter(b':', line.as_bytes())
                    .find(|at| line[at + 1..].starts_with(' '));
                prints.extend(line_print(line));
                prints.extend(colon.and_then(|at| line_print(&line[at + 1..])));
            }
        }
        let mut hits = Vec::new();
        for batch in prints.chunks(BATCH) {
            let index = read();
            for print in batch {
                if let Some(numbers) = index.by_print.get(print) {
                    hits.extend(numbers.map(|number| (number, *print)));
                }
            }
        }
        hits.sort_unstable();
        hits.dedup();
        let index = read();
        hits.chunk_by(|one, next| one.0 == next.0).rev().find_map(|hits| {
            let (sender, prints) = index.said.get(hits[0].0.wrapping_sub(index.first) as usize)?;
            (2 * hits.len() >= prints.len() && counts(sender)).then(|| sender.clone())
        })
    }
}

fn word_prints(text: &str) -> Vec<u32> {
    let mut prints = Vec::with_capacity(text.len() / 4);
    passages::at_words(text, |letters| {
        prints.push(print(letters));
    });
    prints
}

/// The same on every machine.
fn print(bytes: &[u8]) -> u32 {
    xxhash_rust::xxh3::xxh3_64(bytes) as u32
}

fn line_print(line: &str) -> Option<u32> {
    let line = Some(line.trim()).filter(|line| SHORT.contains(&line.len()))?;
    Some(print(line.as_bytes()))
}
