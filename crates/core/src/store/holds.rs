//! The rows of held actions.

use std::collections::HashMap;

use super::Store;
use super::sql::{Column, Json, Parameters, Value};
use crate::{Digest, Hold, HoldStatus, Result};

impl Store {
    /// The latest with this key.
    pub fn hold_by_key(&self, key: Digest) -> Result<Option<Hold>> {
        Ok(self.holds_where("key = ? ORDER BY id DESC LIMIT 1", &[&key])?.pop())
    }

    pub fn hold(&self, id: i64) -> Result<Option<Hold>> {
        Ok(self.holds_where("id = ?", &[&id])?.pop())
    }

    /// Of all workspaces, oldest first.
    pub fn holds(&self, status: Option<HoldStatus>) -> Result<Vec<Hold>> {
        match status {
            Some(status) => self.holds_where("status = ? ORDER BY id", &[&status.name()]),
            None => self.holds_after(0, i64::MAX),
        }
    }

    pub fn holds_after(&self, id: i64, most: i64) -> Result<Vec<Hold>> {
        self.holds_where("id > ? ORDER BY id LIMIT ?", &[&id, &most])
    }

    /// Each hold's id, status and repeats.
    pub fn hold_statuses(&self) -> Result<Vec<(i64, HoldStatus, i64)>> {
        self.sql.all("SELECT id, status, repeats FROM holds", &[])
    }

    /// Returns its id.
    pub fn add_hold(&self, key: Digest, hold: &Hold) -> Result<i64> {
        let sql = "INSERT INTO holds (workspace, key, status, repeats, body) VALUES (?, ?, ?, ?, ?) RETURNING id";
        let id = self.sql.first(
            sql,
            &[&hold.workspace.as_path(), &key, &hold.status.name(), &hold.repeats, &Json(hold)],
        )?;
        Ok(id.unwrap_or_default())
    }

    pub fn repeat_hold(&self, id: i64) -> Result<()> {
        self.sql.run("UPDATE holds SET repeats = repeats + 1 WHERE id = ?", &[&id])
    }

    /// False if another process or machine has changed its status since it was read.
    pub fn set_hold_status(&self, hold: &Hold, status: HoldStatus) -> Result<bool> {
        let sql = "UPDATE holds SET status = ? WHERE id = ? AND status = ? RETURNING id";
        Ok(self.sql.first::<i64>(sql, &[&status.name(), &hold.id, &hold.status.name()])?.is_some())
    }

    fn holds_where(&self, condition: &str, values: Parameters) -> Result<Vec<Hold>> {
        let sql = format!("SELECT id, status, repeats, body FROM holds WHERE {condition}");
        let rows: Vec<(i64, HoldStatus, i64, Json<Hold>)> = self.sql.all(&sql, values)?;
        let (mut machines, mut holds) = (HashMap::new(), Vec::new());
        for (id, status, repeats, Json(hold)) in rows {
            let chain = hold.chain().to_owned();
            if !machines.contains_key(&chain) {
                let other = Some(&chain)
                    .filter(|chain| **chain != self.machine)
                    .map(|chain| self.member(chain));
                machines
                    .insert(chain.clone(), other.transpose()?.flatten().map(|member| member.name));
            }
            holds.push(Hold { id, status, repeats, machine: machines[&chain].clone(), ..hold });
        }
        Ok(holds)
    }
}

impl Column for HoldStatus {
    fn of(value: &Value) -> Option<Self> {
        Some(
            Self::ALL
                .into_iter()
                .find(|known| Some(known.name()) == value.text())
                .unwrap_or_default(),
        )
    }
}
