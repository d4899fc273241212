//! The rows of agents' system prompts.

use jiff::Timestamp;

use super::Recent;
use super::sql::{Row, Value};
use crate::{Result, SystemPrompt};

const MOST_ROWS: i64 = 20_000;

impl Recent {
    /// The one that was used longest ago comes first.
    pub fn prompts_of(&self, agent: &str) -> Result<Vec<SystemPrompt>> {
        self.own.all("SELECT * FROM prompts WHERE agent = ? ORDER BY time, id", &[&agent])
    }

    /// The latest change comes first.
    pub fn changed_prompts(&self, most: usize) -> Result<Vec<SystemPrompt>> {
        let sql = "SELECT * FROM prompts WHERE changes > 0 ORDER BY changed DESC LIMIT ?";
        self.own.all(sql, &[&(most as i64)])
    }

    /// Differs whenever [`Recent::changed_prompts`] does.
    pub fn prompts_revision(&self) -> Result<(i64, i64)> {
        let sql = "SELECT coalesce(sum(changes), 0), coalesce(max(changed), 0) FROM prompts";
        Ok(self.own.first(sql, &[])?.unwrap_or_default())
    }

    /// An id of 0 adds it.
    pub fn set_prompt(&self, prompt: &SystemPrompt) -> Result<()> {
        let SystemPrompt { id, agent, changed, changes, seen, latest } = prompt;
        self.own.run(
            "REPLACE INTO prompts VALUES (nullif(?, 0), ?, unixepoch(), ?, ?, ?, ?)",
            &[id, agent, &changed.as_second(), changes, seen, latest],
        )?;
        self.own
            .run("DELETE FROM prompts WHERE id <= (SELECT max(id) FROM prompts) - ?", &[&MOST_ROWS])
    }

    /// Returns whether it had changed that many times, and so is the one that the owner saw.
    pub fn mark_prompt_seen(&self, id: i64, changes: i64) -> Result<bool> {
        let sql = "UPDATE prompts SET seen = latest, changes = 0 WHERE id = ? AND changes = ? RETURNING id";
        Ok(self.own.first::<i64>(sql, &[&id, &changes])?.is_some())
    }
}

impl Row for SystemPrompt {
    fn read(values: &[Value]) -> Option<Self> {
        let (id, agent, _, changed, changes, seen, latest): (_, _, i64, _, _, _, _) =
            Row::read(values)?;
        Some(Self {
            id,
            agent,
            changed: Timestamp::from_second(changed).ok()?,
            changes,
            seen,
            latest,
        })
    }
}
