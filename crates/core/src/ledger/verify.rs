//! Checks every record against its chain's signed head, and the heads against a checkpoint.

use std::collections::{BTreeMap, HashSet};
use std::ops::ControlFlow;
use std::path::Path;

use inoculate_harness::read_file;
use serde::{Deserialize, Serialize};

use super::append::was_begun;
use super::head::{Head, public_key};
use crate::error::check_version;
use crate::store::Store;
use crate::workspace::write_whole;
use crate::{Digest, Error, Result};

const CHECKPOINT_VERSION: i64 = 1;
/// In a fleet, a checkpoint that each verification takes for the next.
const SEEN_FILE: &str = "ledger.seen";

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
    /// In a fleet, the chains that this machine had not seen before, and now holds to their keys.
    pub new_chains: Vec<String>,
    /// Its present state.
    pub checkpoint: Checkpoint,
}

impl Checkpoint {
    /// Reads one that was saved as JSON.
    pub fn read(path: &Path) -> Result<Self> {
        Some(Self::read_any(path)?)
            .filter(|checkpoint| !checkpoint.heads.is_empty())
            .ok_or_else(|| altered(path))
    }

    fn read_any(path: &Path) -> Result<Self> {
        let document = read_file(path).map_err(|error| Error::file(path, error))?;
        let invalid = |error| {
            Error::file(path, format!("is not the output of `inoculate log checkpoint`: {error}"))
        };
        let value: serde_json::Value = serde_json::from_str(document.text()).map_err(invalid)?;
        check_version(value["version"].as_i64().unwrap_or(0), CHECKPOINT_VERSION)
            .map_err(|message| Error::file(path, message))?;
        let checkpoint: Self = serde_json::from_value(value).map_err(invalid)?;
        if !checkpoint.heads.iter().all(Head::is_signed) {
            return Err(altered(path));
        }
        Ok(checkpoint)
    }
}

fn altered(path: &Path) -> Error {
    Error::Damaged(format!("the checkpoint {} was altered", path.display()))
}

pub fn emptied() -> Error {
    Error::Damaged("the ledger was emptied: everything from record 1 on is gone".to_owned())
}

/// From now on, chains of other machines may be in this one's store.
pub fn expect_others(folder: &Path) -> Result<()> {
    if folder.join(SEEN_FILE).exists() { Ok(()) } else { save_seen(folder, &[]) }
}

pub fn verify(store: &Store, checkpoint: Option<&Checkpoint>) -> Result<Verified> {
    let earlier = checkpoint.map_or(&[][..], |checkpoint| &checkpoint.heads);
    let path = store.folder.join(SEEN_FILE);
    if !store.is_shared() && !path.exists() {
        return store.read(|| verify_against(store, earlier, None));
    }
    // Read first, since another process may save later heads than this view has.
    let seen = path
        .exists()
        .then(|| Checkpoint::read_any(&path))
        .transpose()?
        .map(|seen| seen.heads)
        .unwrap_or_default();
    let verified = store.read(|| verify_against(store, earlier, Some(&seen)))?;
    save_seen(&store.folder, &verified.checkpoint.heads)?;
    Ok(verified)
}

fn save_seen(folder: &Path, heads: &[Head]) -> Result<()> {
    let (path, seen) =
        (folder.join(SEEN_FILE), Checkpoint { version: CHECKPOINT_VERSION, heads: heads.to_vec() });
    write_whole(&path, serde_json::json!(seen).to_string().as_bytes(), None)
        .map_err(|error| Error::state(&path, error))
}

/// In a fleet, `seen` has the heads that this machine verified last.
fn verify_against(store: &Store, earlier: &[Head], seen: Option<&[Head]>) -> Result<Verified> {
    let heads = trusted_heads(store, earlier, seen.is_some())?;
    let mut reached: BTreeMap<&str, (i64, Digest)> =
        heads.iter().map(|head| (head.chain.as_str(), (head.pruned, head.pruned_hash))).collect();
    store.each_record(false, &[], |record| {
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
            () if *hash != record.hash => {
                Err(Error::Damaged(format!("record {chain}:{number} was altered")))
            }
            () => Ok(ControlFlow::Continue(())),
        }
    })?;
    let own = public_key(&store.folder)?;
    let is_own_gone = seen.is_some()
        && was_begun(&store.folder)
        && heads.iter().all(|head| Some(head.key) != own);
    if heads.is_empty() || is_own_gone {
        return Err(emptied());
    }
    for head in &heads {
        check_end(head, reached[head.chain.as_str()])?;
    }
    earlier.iter().try_for_each(|earlier| check_continues(store, &heads, earlier))?;
    for seen in seen.unwrap_or_default() {
        match check_continues(store, &heads, seen) {
            Err(Error::Damaged(what)) => {
                let path = store.folder.join(SEEN_FILE);
                return Err(Error::Damaged(format!(
                    "{what}; if you restored a backup, delete {}",
                    path.display()
                )));
            }
            // Its own key has signed that it was pruned.
            Err(Error::File { .. }) => {}
            checked => checked?,
        }
    }
    store.check_copies()?;
    let known: HashSet<_> =
        seen.unwrap_or_default().iter().chain(earlier).map(|head| head.key).chain(own).collect();
    Ok(Verified {
        new_chains: heads
            .iter()
            .filter(|head| !known.contains(&head.key))
            .map(|head| head.chain.clone())
            .collect(),
        records: heads.iter().map(|head| head.length - head.pruned).sum(),
        pruned: heads.iter().map(|head| head.pruned).sum(),
        checkpoint: Checkpoint { version: CHECKPOINT_VERSION, heads },
    })
}

/// Anyone can sign a chain, so only this machine's key counts, the checkpoint's, and a fleet's members'.
fn trusted_heads(store: &Store, earlier: &[Head], is_fleet: bool) -> Result<Vec<Head>> {
    let members: HashSet<String> =
        store.members()?.into_iter().filter(|_| is_fleet).map(|member| member.chain).collect();
    let own = public_key(&store.folder)?;
    let trust = |(chain, stored): (String, String)| match Head::parse(&chain, &stored) {
        Some(head)
            if Some(head.key) == own
                || (members.contains(&chain) && head.is_its_keys())
                || earlier.iter().any(|known| known.key == head.key) =>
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
