//! This machine's chain in pieces, each signed, for a server that keeps a copy of it.

use super::head::{Head, read_or_make_key};
use crate::store::Store;
use crate::{Digest, Error, Result};

const RECORDS_AT_ONCE: usize = 10_000;
const BYTES_AT_ONCE: usize = 8 << 20;

/// The records that follow the copy whose head is `theirs`, and the head that it then has.
pub fn next_records(store: &Store, theirs: Option<&Head>) -> Result<(Head, Vec<String>)> {
    let key = read_or_make_key(&store.folder)?;
    let empty = Head::empty(&key);
    let is_ours = |head: &Head| head.key == empty.key && head.is_its_keys();
    let ours = store
        .head(&empty.chain)?
        .and_then(|stored| Head::parse(&empty.chain, &stored))
        .filter(is_ours);
    let ours = ours.unwrap_or(empty.clone());
    let begun = Head { length: ours.pruned, hash: ours.pruned_hash, broken_at: 0, ..ours.clone() };
    let mut head = theirs.filter(|theirs| is_ours(theirs)).cloned().unwrap_or(begun);
    let (mut records, mut bytes, mut hash) = (Vec::new(), 0, head.hash);
    // All the way to our signed head, so that no altered record gets a new signature.
    for number in head.length + 1..=ours.length {
        let Some((body, _)) = store.record(&ours.chain, number)? else { break };
        hash = Digest::of(&[&hash.0, body.as_bytes()]);
        if records.len() < RECORDS_AT_ONCE && bytes < BYTES_AT_ONCE {
            (head.length, head.hash, bytes) = (number, hash, bytes + body.len());
            records.push(body);
        }
    }
    if hash != ours.hash {
        let why = "this machine's ledger does not continue the server's copy of it; run `inoculate log verify`, and if it was restored from a backup, join from a new state folder";
        return Err(Error::Damaged(why.to_owned()));
    }
    head.seal(&key);
    Ok((head, records))
}
