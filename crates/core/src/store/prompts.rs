//! The rows of agents' system prompts.

use jiff::Timestamp;
use rusqlite::Row;

use super::Recent;
use crate::{Result, SystemPrompt};

const MOST_ROWS: i64 = 20_000;

impl Recent {
    /// The one that was used longest ago comes first.
    pub fn prompts_of(&self, agent: &str) -> Result<Vec<SystemPrompt>> {
        self.0.all("SELECT * FROM prompts WHERE agent = ? ORDER BY time, id", [agent], prompt)
    }

    /// The latest change comes first.
    pub fn changed_prompts(&self, most: usize) -> Result<Vec<SystemPrompt>> {
        let sql = "SELECT * FROM prompts WHERE changes > 0 ORDER BY changed DESC LIMIT ?";
        self.0.all(sql, [most as i64], prompt)
    }

    /// Differs whenever [`Recent::changed_prompts`] does.
    pub fn prompts_revision(&self) -> Result<(i64, i64)> {
        let sql = "SELECT coalesce(sum(changes), 0), coalesce(max(changed), 0) FROM prompts";
        Ok(self.0.first(sql, [], |row| row.try_into())?.unwrap_or_default())
    }

    /// An id of 0 adds it.
    pub fn set_prompt(&self, prompt: &SystemPrompt) -> Result<()> {
        let SystemPrompt { id, agent, changed, changes, seen, latest } = prompt;
        self.0.run(
            "REPLACE INTO prompts VALUES (nullif(?, 0), ?, unixepoch(), ?, ?, ?, ?)",
            (id, agent, changed.as_second(), changes, seen, latest),
        )?;
        self.0.run("DELETE FROM prompts WHERE id <= (SELECT max(id) FROM prompts) - ?", [MOST_ROWS])
    }

    /// Returns whether it had changed that many times, and so is the one that the owner saw.
    pub fn mark_prompt_seen(&self, id: i64, changes: i64) -> Result<bool> {
        let sql = "UPDATE prompts SET seen = latest, changes = 0 WHERE id = ? AND changes = ? RETURNING id";
        Ok(self.0.first(sql, [id, changes], |_| Ok(()))?.is_some())
    }
}

fn prompt(row: &Row) -> rusqlite::Result<SystemPrompt> {
    let (id, agent, _, changed, changes, seen, latest): (_, _, i64, _, _, _, _) = row.try_into()?;
    let changed = Timestamp::from_second(changed).unwrap_or_default();
    Ok(SystemPrompt { id, agent, changed, changes, seen, latest })
}
