//! Moves a machine's SQLite store into a fleet's database.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use super::sql::{Json, Sql, Value};
use super::{Recent, Store};
use crate::{Digest, Error, Hold, HoldStatus, Result};

/// Each table that is copied as it is, with its columns.
const TABLES: [(&str, &str); 7] = [
    ("chains", "name, head"),
    ("records", "chain, number, body, hash"),
    ("copies", "hash, bytes"),
    ("versions", "path, number, time, cause, copy, digest, record"),
    ("local_pins", "workspace, name, digest"),
    ("standing", "workspace, name, concern, record"),
    ("machines", "chain, name, reports, seen"),
];
/// Every write that matters touches one of these.
const FROZEN: [&str; 3] = ["chains", "versions", "machines"];
const ROWS_AT_ONCE: usize = 500;
const BYTES_AT_ONCE: usize = 4 << 20;

impl Store {
    pub fn create_tables(&self) -> Result<()> {
        self.postgres().map_or(Ok(()), |database| database.create())
    }

    /// Has a process that still uses this store refuse what needs a record, since nobody would see that.
    pub fn freeze(&self) -> Result<()> {
        let why = "this machine''s store has moved to a fleet''s database; restart this program, or finish `inoculate fleet join`";
        let trigger = |table| {
            format!(
                "CREATE TRIGGER IF NOT EXISTS moved_{table} BEFORE INSERT ON {table} BEGIN SELECT raise(ABORT, '{why}'); END"
            )
        };
        self.write(|| FROZEN.iter().try_for_each(|table| self.sql.run(&trigger(table), &[])))
    }

    pub fn thaw(&self) -> Result<()> {
        self.write(|| {
            FROZEN.iter().try_for_each(|table| {
                self.sql.run(&format!("DROP TRIGGER IF EXISTS moved_{table}"), &[])
            })
        })
    }

    /// Call it in a write. Returns each hold's new id, by its old one.
    pub fn copy_from(&self, old: &Self) -> Result<BTreeMap<i64, i64>> {
        for (chain, _) in old.heads()? {
            if self.head(&chain)?.is_some() {
                return Err(Error::Fleet(format!(
                    "the fleet has chain {chain} already, so nothing was moved"
                )));
            }
        }
        TABLES
            .iter()
            .try_for_each(|(table, columns)| copy_table(&old.sql, &self.sql, table, columns))?;
        for mut strain in
            old.cleaned_strains()?.into_iter().filter(|strain| !strain.wordings.is_empty())
        {
            let known = self.cleaned_strain(&strain.name)?.unwrap_or_default().wordings;
            strain.wordings.retain(|wording| !known.contains(wording));
            strain.wordings.splice(..0, known);
            self.add_cleaned(&strain)?;
        }
        let holds: Vec<(i64, Digest, HoldStatus, i64, Json<Hold>)> =
            old.sql.all("SELECT id, key, status, repeats, body FROM holds ORDER BY id", &[])?;
        let mut ids = BTreeMap::new();
        for (id, key, status, repeats, Json(hold)) in holds {
            ids.insert(id, self.add_hold(key, &Hold { status, repeats, ..hold })?);
        }
        let reported: Vec<(String, i64, HoldStatus, i64)> =
            old.sql.all("SELECT chain, number, status, hold FROM reported", &[])?;
        for (chain, number, status, id) in reported {
            self.add_reported(&chain, number, status, ids.get(&id).copied().unwrap_or_default())?;
        }
        Ok(ids)
    }
}

impl Recent {
    /// After a move. Calls that had begun name holds by their old ids.
    pub fn follow_move(&self) -> Result<()> {
        self.own.run("DELETE FROM calls", &[])?;
        copy_table(&self.own, self.shared(), "strains", "name, is_live, time, specimen")?;
        copy_table(&self.own, self.shared(), "cases", "strain, agent, time, hops")?;
        self.move_conversations(self.shared())
    }
}

fn copy_table(from: &Sql, to: &Sql, table: &str, columns: &str) -> Result<()> {
    let width = columns.split(',').count();
    let row = format!("({})", vec!["?"; width].join(", "));
    let insert = |values: &[Value]| {
        let rows = vec![&row[..]; values.len() / width].join(", ");
        let values: Vec<_> = values.iter().map(|value| value as _).collect();
        // Machines have copies in common, and perhaps named texts.
        to.run(
            &format!("INSERT INTO {table} ({columns}) VALUES {rows} ON CONFLICT DO NOTHING"),
            &values,
        )
    };
    let (mut waiting, mut bytes) = (Vec::new(), 0);
    let order = if table == "records" { "ORDER BY rowid" } else { "" };
    from.each(&format!("SELECT {columns} FROM {table} {order}"), &[], &mut |values| {
        bytes += values.iter().map(|value| value.bytes().len()).sum::<usize>();
        waiting.extend(values.iter().map(Value::owned));
        if waiting.len() == ROWS_AT_ONCE * width || bytes > BYTES_AT_ONCE {
            insert(&std::mem::take(&mut waiting))?;
            bytes = 0;
        }
        Ok(ControlFlow::Continue(()))
    })?;
    if waiting.is_empty() { Ok(()) } else { insert(&waiting) }
}
