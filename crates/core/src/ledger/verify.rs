//! Checks every record against its chain's signed head, and the heads against a checkpoint.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::Path;

use inoculate_harness::read_file;
use serde::{Deserialize, Serialize};

use super::head::{Head, read_key};
use crate::error::check_version;
use crate::store::Store;
use crate::{Digest, Error, Result};

const CHECKPOINT_VERSION: i64 = 1;

/// The signed heads at one time. Kept elsewhere, it exposes a rollback to an older copy.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Checkpoint {
    version: i64,
    heads: Vec<Head>,
}

/// A ledger that passed.
#[derive(Clone, Debug)]
pub struct Verified {
    /// How many records were checked.
    pub records: i64,
    /// How many older ones were pruned.
    pub pruned: i64,
    /// Its present state.
    pub checkpoint: Checkpoint,
}

impl Checkpoint {
    /// Reads one that was saved as JSON.
    pub fn read(path: &Path) -> Result<Self> {
        let document = read_file(path).map_err(|error| Error::file(path, error))?;
        let invalid = |error| {
            Error::file(path, format!("is not the output of `inoculate log checkpoint`: {error}"))
        };
        let value: serde_json::Value = serde_json::from_str(document.text()).map_err(invalid)?;
        check_version(value["version"].as_i64().unwrap_or(0), CHECKPOINT_VERSION)
            .map_err(|message| Error::file(path, message))?;
        let checkpoint: Self = serde_json::from_value(value).map_err(invalid)?;
        if checkpoint.heads.is_empty() || !checkpoint.heads.iter().all(Head::is_signed) {
            return Err(Error::Damaged(format!("the checkpoint {} was altered", path.display())));
        }
        Ok(checkpoint)
    }
}

pub fn emptied() -> Error {
    Error::Damaged("the ledger was emptied: everything from record 1 on is gone".to_owned())
}

pub fn verify(store: &Store, checkpoint: Option<&Checkpoint>) -> Result<Verified> {
    let earlier = checkpoint.map_or(&[][..], |checkpoint| &checkpoint.heads);
    let heads = trusted_heads(store, earlier)?;
    let mut reached: BTreeMap<&str, (i64, Digest)> =
        heads.iter().map(|head| (head.chain.as_str(), (head.pruned, head.pruned_hash))).collect();
    store.each_record(false, |record| {
        let (chain, found) = (record.chain, record.number);
        let Some((number, hash)) = reached.get_mut(chain) else {
            return Err(Error::Damaged(format!("record {chain}:{found} has no signed head")));
        };
        *number += 1;
        *hash = Digest::of(&[&hash.0, record.body]);
        match () {
            () if found != *number => Err(Error::Damaged(format!(
                "record {chain}:{number} is missing or out of place; {found} stands there"
            ))),
            () if hash.0 != record.hash => {
                Err(Error::Damaged(format!("record {chain}:{number} was altered")))
            }
            () => Ok(ControlFlow::Continue(())),
        }
    })?;
    if heads.is_empty() {
        return Err(emptied());
    }
    for head in &heads {
        check_end(head, reached[head.chain.as_str()])?;
    }
    earlier.iter().try_for_each(|earlier| check_continues(store, &heads, earlier))?;
    store.check_copies()?;
    Ok(Verified {
        records: heads.iter().map(|head| head.length - head.pruned).sum(),
        pruned: heads.iter().map(|head| head.pruned).sum(),
        checkpoint: Checkpoint { version: CHECKPOINT_VERSION, heads },
    })
}

/// Anyone can sign a chain, so only this machine's key and the checkpoint's count.
fn trusted_heads(store: &Store, earlier: &[Head]) -> Result<Vec<Head>> {
    let own = read_key(&store.folder)?.map(|key| key.verifying_key().to_bytes());
    let trust = |(chain, stored): (String, String)| match Head::parse(&chain, &stored) {
        Some(head)
            if Some(head.key) == own || earlier.iter().any(|known| known.key == head.key) =>
        {
            Ok(head)
        }
        Some(_) => Err(Error::Damaged(format!(
            "chain {chain} is not signed by this machine's key; if that key was lost, verify against an earlier checkpoint"
        ))),
        None => Err(Error::Damaged(format!("the signed head of chain {chain} was altered"))),
    };
    store.heads()?.into_iter().map(trust).collect()
}

fn check_end(head: &Head, (number, hash): (i64, Digest)) -> Result<()> {
    let Head { chain, length, broken_at, .. } = head;
    Err(Error::Damaged(if number < *length {
        format!("the ledger was cut short: records {chain}:{} to {length} are gone", number + 1)
    } else if number > *length {
        format!("record {chain}:{} and those after it are not signed", length + 1)
    } else if hash != head.hash {
        format!("chain {chain} was rewritten: record {length} does not match the signed head")
    } else if *broken_at > head.pruned {
        format!("the ledger was emptied or its head forged before record {chain}:{broken_at}")
    } else {
        return Ok(());
    }))
}

fn check_continues(store: &Store, heads: &[Head], earlier: &Head) -> Result<()> {
    let Head { chain, length, .. } = earlier;
    let Some(head) = heads
        .iter()
        .find(|head| head.chain == *chain && head.key == earlier.key && head.length >= *length)
    else {
        return Err(Error::Damaged(format!(
            "the ledger was rolled back: the checkpoint's record {chain}:{length} is gone"
        )));
    };
    let hash = match store.record(chain, *length)? {
        Some((_, hash)) => hash,
        None if *length == head.pruned => head.pruned_hash,
        None => {
            return Err(Error::file(
                "checkpoint",
                format!("its record {chain}:{length} has been pruned; use a newer checkpoint"),
            ));
        }
    };
    if hash == earlier.hash {
        return Ok(());
    }
    Err(Error::Damaged(format!(
        "the ledger was rolled back and written over: record {chain}:{length} is not the checkpoint's"
    )))
}
