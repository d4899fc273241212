//! Notices when an agent's system prompt changes, which covers memory that is in no file.

use std::collections::HashSet;
use std::sync::LazyLock;

use jiff::Timestamp;
use regex::Regex;

use crate::{Guard, Result, redact_secrets};

/// An agent has several at once: its subagents', and those for chores such as writing titles.
const PROMPTS_PER_AGENT: usize = 8;
const MAX_BYTES: usize = 1 << 20;
/// Two texts are versions of one prompt if this share of the shorter's words is in the other.
const KINSHIP: f32 = 0.6;

/// One of an agent's system prompts, with secrets redacted.
#[derive(Clone, Debug, Default)]
pub struct SystemPrompt {
    /// Its number.
    pub id: i64,
    /// Whose it is.
    pub agent: String,
    /// When it last changed.
    pub changed: Timestamp,
    /// How often it has, since the owner saw it. 0 if it is as they saw it.
    pub changes: i64,
    /// As the owner saw it, or as the agent first used it. Empty for one that came later.
    pub seen: String,
    /// As the agent last used it.
    pub latest: String,
}

impl Guard {
    /// Notes the system prompt that an agent has just used.
    pub fn note_prompt(&self, agent: &str, text: &str) -> Result<()> {
        let latest = redact_secrets(&text[..text.floor_char_boundary(MAX_BYTES)]).into_owned();
        let mut state = self.state();
        let (_, recent) = state.stores()?;
        recent.write(|| {
            let known = recent.prompts_of(agent)?;
            let by_kinship = known.iter().map(|prompt| (kinship(&prompt.latest, &latest), prompt));
            let nearest = by_kinship.max_by(|one, other| {
                one.0.partial_cmp(&other.0).unwrap_or(std::cmp::Ordering::Equal)
            });
            let mut prompt = match nearest {
                None => SystemPrompt { seen: latest.clone(), ..SystemPrompt::default() },
                Some(((share, _), prompt))
                    if share >= KINSHIP || known.len() >= PROMPTS_PER_AGENT =>
                {
                    prompt.clone()
                }
                Some(_) => SystemPrompt::default(),
            };
            let now = timeless(&latest);
            if now == timeless(&prompt.seen) {
                (prompt.seen, prompt.changes) = (latest.clone(), 0);
            } else if now != timeless(&prompt.latest) {
                (prompt.changed, prompt.changes) = (Timestamp::now(), prompt.changes + 1);
            }
            recent.set_prompt(&SystemPrompt { agent: agent.to_owned(), latest, ..prompt })
        })
    }

    /// At most `most` of the prompts that differ from what the owner saw, the latest change first.
    pub fn changed_prompts(&self, most: usize) -> Result<Vec<SystemPrompt>> {
        self.state().stores()?.1.changed_prompts(most)
    }

    /// Takes a prompt off that list, unless it has changed more than `changes` times by now.
    pub fn mark_prompt_seen(&self, id: i64, changes: i64) -> Result<bool> {
        self.state().stores()?.1.mark_prompt_seen(id, changes)
    }

    /// Differs after every record and every change to a prompt, so a display knows when to look again.
    pub fn revision(&self) -> Result<crate::Digest> {
        let mut state = self.state();
        let (store, recent) = state.stores()?;
        let store = store.map_err(crate::Error::Damaged)?;
        let heads = (store.last_row()?, store.holds(Some(crate::HoldStatus::Permitted))?.len());
        Ok(crate::Digest::of(&[format!("{heads:?} {:?}", recent.prompts_revision()?).as_bytes()]))
    }
}

/// The share of the shorter's words that both have, and then of the longer's.
fn kinship(one: &str, other: &str) -> (f32, f32) {
    let [one, other] = [one, other].map(|text| text.split_whitespace().collect::<HashSet<_>>());
    let common = one.intersection(&other).count();
    let share = |of: usize| common as f32 / of.max(1) as f32;
    (share(one.len().min(other.len())), share(one.len().max(other.len())))
}

/// Without the dates, times and ids that many agents put in every request.
fn timeless(text: &str) -> String {
    static PASSING: LazyLock<Regex> = LazyLock::new(|| {
        let patterns = [
            r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}",
            r"\d{4}[-/]\d\d[-/]\d\d",
            r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AP]M)?",
            r"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? )?(?:Jan|Feb|Ma[ry]|Apr|Ju[nl]|Aug|Sep|Oct|Nov|Dec)[a-z]* \d\d?(?:st|nd|rd|th)?,? \d{4}",
            r"x-anthropic-billing-header:(?u:.*)",
        ];
        Regex::new(&format!("(?-u){}", patterns.join("|"))).expect("the patterns are valid")
    });
    PASSING.replace_all(text, "").into_owned()
}
