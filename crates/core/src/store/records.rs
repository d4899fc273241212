//! The ledger's rows. `crate::ledger` gives them meaning.

use std::ops::ControlFlow;

use memchr::memmem::Finder;

use super::Store;
use super::sql::Column;
use crate::{Digest, Result};

/// One statement looks at this many records, so that none takes long or fills memory.
const PAGE: i64 = 4096;
/// The schemas index the records that hold any of these.
const NOTABLE: [&str; 3] = [r#""evidence":"#, r#""alert""#, r#""flag""#];

pub struct Stored<'a> {
    pub chain: &'a str,
    pub number: i64,
    pub body: &'a [u8],
    /// Zero if what is stored is no hash.
    pub hash: Digest,
}

impl Store {
    /// Each chain's name and head.
    pub fn heads(&self) -> Result<Vec<(String, String)>> {
        self.sql.all("SELECT name, head FROM chains ORDER BY name", &[])
    }

    pub fn head(&self, chain: &str) -> Result<Option<String>> {
        self.sql.first("SELECT head FROM chains WHERE name = ?", &[&chain])
    }

    pub fn set_head(&self, chain: &str, head: &str) -> Result<()> {
        self.sql.run(
            "INSERT INTO chains VALUES (?1, ?2) ON CONFLICT (name) DO UPDATE SET head = ?2",
            &[&chain, &head],
        )
    }

    pub fn add_record(&self, chain: &str, number: i64, body: &str, hash: Digest) -> Result<()> {
        self.sql.run("INSERT INTO records VALUES (?, ?, ?, ?)", &[&chain, &number, &body, &hash])
    }

    /// Its body and hash.
    pub fn record(&self, chain: &str, number: i64) -> Result<Option<(String, Digest)>> {
        let sql = "SELECT body, hash FROM records WHERE chain = ? AND number = ?";
        self.sql.first(sql, &[&chain, &number])
    }

    /// Its number and hash.
    pub fn last_record(&self, chain: &str) -> Result<Option<(i64, Digest)>> {
        let sql = "SELECT number, hash FROM records WHERE chain = ? ORDER BY number DESC LIMIT 1";
        self.sql.first(sql, &[&chain])
    }

    pub fn remove_records(&self, chain: &str, through: i64) -> Result<()> {
        self.sql.run("DELETE FROM records WHERE chain = ? AND number <= ?", &[&chain, &through])
    }

    /// Differs after every record.
    pub fn last_row(&self) -> Result<Option<i64>> {
        Ok(self.sql.first("SELECT max(rowid) FROM records", &[])?.flatten())
    }

    /// Streams the records that hold each of `texts`, in the order of writing or its reverse.
    pub fn each_record(
        &self,
        newest_first: bool,
        texts: &[String],
        mut visit: impl FnMut(Stored) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let (beyond, order, step, mut next) = match newest_first {
            true => ("<=", "DESC", -1, Some(i64::MAX)),
            false => (">=", "ASC", 1, Some(i64::MIN)),
        };
        let is_notable = texts.iter().any(|text| NOTABLE.contains(&&text[..]));
        let among = if is_notable { "records WHERE notable = true AND" } else { "records WHERE" };
        let nearest =
            format!("SELECT rowid FROM {among} rowid {beyond} ? ORDER BY rowid {order} LIMIT 1");
        // Searching here is several times as fast as SQLite's `instr`, but a server should not send every row.
        let finders: Vec<Finder> = texts.iter().map(Finder::new).collect();
        let texts = if self.postgres().is_some() { texts } else { &[] };
        let filters = " AND instr(body, ?) > 0".repeat(texts.len());
        let page = format!(
            "SELECT chain, number, body, hash FROM {among} rowid BETWEEN ? AND ?{filters} ORDER BY rowid {order}"
        );
        while let Some(from) = next
            && let Some(start) = self.sql.first::<i64>(&nearest, &[&from])?
        {
            let end = start.saturating_add(step * PAGE);
            let (low, high) = (start.min(end), start.max(end));
            let values: Vec<_> = [&low as _, &high as _]
                .into_iter()
                .chain(texts.iter().map(|text| text as _))
                .collect();
            next = end.checked_add(step);
            self.sql.each(&page, &values, &mut |row| {
                if finders.iter().any(|finder| finder.find(row[2].bytes()).is_none()) {
                    return Ok(ControlFlow::Continue(()));
                }
                let (chain, number) =
                    (row[0].text().unwrap_or_default(), i64::of(&row[1]).unwrap_or_default());
                let hash = Digest(row[3].bytes().try_into().unwrap_or_default());
                let flow = visit(Stored { chain, number, body: row[2].bytes(), hash })?;
                next = next.filter(|_| flow.is_continue());
                Ok(flow)
            })?;
        }
        Ok(())
    }
}
