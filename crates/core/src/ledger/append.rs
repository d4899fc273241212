//! Adds records to this machine's chain.

use std::path::Path;

use jiff::Timestamp;

use super::head::{Head, read_key, read_or_make_key};
use super::{Decision, Record};
use crate::store::Store;
use crate::workspace::write_whole;
use crate::{Digest, Error, Result};

/// Shows that a ledger was begun, so that an emptied one cannot pass for a new one.
const BEGUN_FILE: &str = "ledger.begun";

pub struct Appender<'a> {
    pub store: &'a Store,
    pub(super) head: Head,
}

pub fn was_begun(folder: &Path) -> bool {
    folder.join(BEGUN_FILE).exists()
}

/// Runs `work` in one transaction with the records that it appends.
pub fn with_appender<T>(store: &Store, work: impl FnOnce(&mut Appender) -> Result<T>) -> Result<T> {
    let key = read_or_make_key(&store.folder)?;
    let was_begun = was_begun(&store.folder);
    let result = store.write(|| {
        let mut appender = Appender { store, head: resume(store, Head::empty(&key), was_begun)? };
        let result = work(&mut appender)?;
        let sealed = appender.head.seal(&key);
        store.set_head(&appender.head.chain, &sealed)?;
        Ok(result)
    })?;
    if !was_begun {
        let path = store.folder.join(BEGUN_FILE);
        write_whole(&path, b"", None).map_err(|error| Error::state(&path, error))?;
    }
    Ok(result)
}

/// Signing over a head that is not ours would vouch for whatever was done to the chain. So work
/// goes on, and the new head says that the chain was found broken.
fn resume(store: &Store, empty: Head, was_begun: bool) -> Result<Head> {
    let stored = store.head(&empty.chain)?;
    let last = store.last_record(&empty.chain)?;
    let (length, hash) = last.unwrap_or_default();
    let head = stored.as_deref().and_then(|stored| Head::parse(&empty.chain, stored));
    Ok(match head.filter(|head| head.key == empty.key && head.length >= length) {
        Some(head) => head,
        None if stored.is_none() && last.is_none() && !was_begun => empty,
        None => Head { length, hash, broken_at: length + 1, ..empty },
    })
}

impl Appender<'_> {
    /// Returns the record's id.
    pub fn append(&mut self, decision: Decision) -> Result<String> {
        let head = &mut self.head;
        head.length += 1;
        let id = format!("{}:{}", head.chain, head.length);
        let record =
            Record { id, time: Timestamp::now(), decision: decision.redacted(), hash: None };
        let body =
            serde_json::to_string(&record).map_err(|error| Error::State(error.to_string()))?;
        head.hash = Digest::of(&[&head.hash.0, body.as_bytes()]);
        self.store.add_record(&head.chain, head.length, &body, head.hash)?;
        Ok(record.id)
    }
}

/// Whether the database was emptied or replaced since the ledger began.
pub fn was_lost(folder: &Path, store: Option<&Store>) -> Result<bool> {
    if !was_begun(folder) {
        return Ok(false);
    }
    let Some((store, key)) = store.zip(read_key(folder)?) else { return Ok(store.is_none()) };
    let chain = Head::empty(&key).chain;
    let head = store.head(&chain)?.and_then(|stored| Head::parse(&chain, &stored));
    Ok(head.is_none_or(|head| head.broken_at > head.pruned))
}
