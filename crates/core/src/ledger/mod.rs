//! The tamper-evident record of decisions.

mod append;
mod head;
mod pieces;
mod record;
mod verify;

use std::collections::{HashMap, HashSet, VecDeque};
use std::ops::ControlFlow;
use std::path::Path;

use jiff::Timestamp;

use crate::store::{Store, Stored};
use crate::{Digest, Error, Result, redact};
pub(crate) use append::{Appender, was_lost, with_appender};
pub(crate) use head::{Head, own_chain};
pub(crate) use pieces::next_records;
pub use record::{Decision, Provenance, Record};
pub(crate) use verify::expect_others;
pub use verify::{Checkpoint, Verified};

/// The ledger in one state folder. Any number of processes may use it at once.
#[derive(Debug)]
pub struct Ledger {
    store: Store,
}

/// Which records to list. Every field that is set must match.
#[derive(Clone, Debug, Default)]
#[expect(missing_docs, reason = "the fields are those of a record")]
pub struct Filter {
    pub agent: Option<String>,
    pub kind: Option<String>,
    pub outcome: Option<String>,
    pub source: Option<String>,
    pub since: Option<Timestamp>,
}

impl Ledger {
    /// Opens the ledger, creating it if need be.
    pub fn open(state_folder: &Path) -> Result<Self> {
        Ok(Self { store: Store::open(state_folder)? })
    }

    /// `None` if nothing was ever recorded there.
    pub fn open_existing(state_folder: &Path) -> Result<Option<Self>> {
        match (Store::exists(state_folder)?, append::was_begun(state_folder)) {
            (false, false) => Ok(None),
            (false, true) => Err(verify::emptied()),
            (true, was_begun) => {
                let ledger = Self::open(state_folder)?;
                let is_used = was_begun
                    || ledger.store.last_row()?.is_some()
                    || !ledger.store.heads()?.is_empty();
                Ok(is_used.then_some(ledger))
            }
        }
    }

    /// Redacts the decisions and writes them to disk, all or none. Returns their ids.
    pub fn append(&self, decisions: impl IntoIterator<Item = Decision>) -> Result<Vec<String>> {
        with_appender(&self.store, |ledger| {
            decisions.into_iter().map(|decision| ledger.append(decision)).collect()
        })
    }

    /// Streams the matching records, until `visit` breaks.
    pub fn each(
        &self,
        filter: &Filter,
        newest_first: bool,
        mut visit: impl FnMut(Record) -> ControlFlow<()>,
    ) -> Result<()> {
        let stored_as =
            |wanted: &Option<String>| wanted.as_deref().map(|wanted| redact(wanted).into_owned());
        let wanted = [&filter.agent, &filter.kind, &filter.outcome, &filter.source].map(stored_as);
        // Searching the text spares parsing most records.
        let spellings: Vec<String> =
            wanted.iter().flatten().map(|text| serde_json::json!(text).to_string()).collect();
        self.store.each_record(newest_first, &spellings, |stored| {
            let record = parse(&stored)?;
            let Decision { agent, kind, outcome, provenance, .. } = &record.decision;
            let fields = [agent.as_ref(), Some(kind), Some(outcome), Some(&provenance.source)];
            let fits = wanted
                .iter()
                .zip(fields)
                .all(|(wanted, field)| wanted.is_none() || wanted.as_ref() == field)
                && filter.since.is_none_or(|since| record.time >= since);
            Ok(if fits { visit(record) } else { ControlFlow::Continue(()) })
        })
    }

    /// Streams the records that hold flagged text, oldest first.
    pub(crate) fn each_with_evidence(&self, mut visit: impl FnMut(Record)) -> Result<()> {
        self.store.each_record(false, &[r#""evidence":"#.to_owned()], |stored| {
            visit(parse(&stored)?);
            Ok(ControlFlow::Continue(()))
        })
    }

    /// A record by its id, or by its number in this machine's chain.
    pub fn get(&self, id: &str) -> Result<Option<Record>> {
        let (chain, number) = match id.rsplit_once(':') {
            Some((chain, number)) => (Some(chain.to_owned()), number),
            None => (head::existing_chain(&self.store.folder)?, id),
        };
        let Some((chain, number)) = chain.zip(number.parse().ok()) else { return Ok(None) };
        let stored = self.store.record(&chain, number)?;
        let parsed = |(body, hash): (String, Digest)| {
            parse(&Stored { chain: &chain, number, body: body.as_bytes(), hash })
        };
        stored.map(parsed).transpose()
    }

    /// The records that led to `record`, nearest first. Pruned ones are left out.
    pub fn causes(&self, record: &Record) -> Result<Vec<Record>> {
        let (mut found, mut seen) = (Vec::new(), HashSet::new());
        let mut queue: VecDeque<String> = record.decision.provenance.causes.clone().into();
        while let Some(id) = queue.pop_front() {
            if seen.insert(id.clone())
                && let Some(cause) = self.get(&id)?
            {
                queue.extend(cause.decision.provenance.causes.iter().cloned());
                found.push(cause);
            }
        }
        Ok(found)
    }

    /// Fails with [`Error::Damaged`], saying where, if anything was altered.
    pub fn verify(&self, checkpoint: Option<&Checkpoint>) -> Result<Verified> {
        verify::verify(&self.store, checkpoint)
    }

    /// The names of other machines, by their chains.
    pub fn machines(&self) -> Result<HashMap<String, String>> {
        let own = head::existing_chain(&self.store.folder)?;
        let others =
            self.store.members()?.into_iter().filter(|member| Some(&member.chain) != own.as_ref());
        Ok(others.map(|member| (member.chain, member.name)).collect())
    }

    /// Removes this machine's records from the oldest up to `before`, and returns how many. Call
    /// [`Ledger::verify`] first, since pruning would hide damage among them.
    pub fn prune(&self, before: Timestamp) -> Result<i64> {
        with_appender(&self.store, |ledger| {
            let head = &mut ledger.head;
            let (first, reported) =
                (head.pruned, crate::fleet::reported_length(&self.store.folder));
            self.store.each_record(false, &[], |stored| {
                if stored.chain == head.chain {
                    if reported.is_some_and(|length| stored.number > length)
                        || parse(&stored).is_ok_and(|record| record.time >= before)
                    {
                        return Ok(ControlFlow::Break(()));
                    }
                    (head.pruned, head.pruned_hash) = (stored.number, stored.hash);
                }
                Ok(ControlFlow::Continue(()))
            })?;
            let count = head.pruned - first;
            if count > 0 {
                self.store.remove_records(&head.chain, head.pruned)?;
                let reason = format!("removed {count} records from before {before:.0}");
                ledger.append(Decision {
                    kind: "prune".into(),
                    outcome: "done".into(),
                    reason,
                    ..Decision::default()
                })?;
            }
            Ok(count)
        })
    }
}

fn parse(&Stored { chain, number, body, hash }: &Stored) -> Result<Record> {
    let record: Record = serde_json::from_slice(body)
        .map_err(|_| Error::Damaged(format!("record {chain}:{number} was altered")))?;
    Ok(Record { hash: Some(hash), ..record })
}
