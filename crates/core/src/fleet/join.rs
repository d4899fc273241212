//! `fleet join`: has a machine share a database from now on, or report to a server.

use std::collections::BTreeMap;
use std::path::Path;

use super::Membership;
use crate::gate::parked;
use crate::ledger::{self, own_chain};
use crate::store::{self, Recent, Store};
use crate::{Error, Guard, Hold, HoldStatus, Ledger, Result, Tokens};

/// What [`Guard::join_database`] moved.
#[derive(Clone, Debug, Default)]
pub struct Joined {
    /// How many records.
    pub records: i64,
    /// Each hold's new id, by its old one.
    pub holds: BTreeMap<i64, i64>,
}

impl Guard {
    /// Moves this machine's store into a `postgres://` database, and uses that from then on. Guards
    /// that are open, this one too, must be opened again. It can be repeated, as with a new password.
    pub fn join_database(&self, url: &str, name: &str) -> Result<Joined> {
        let folder = self.state_folder()?;
        let (_alone, earlier) = (store::lock(folder, "join")?, Membership::read(folder)?);
        if earlier.as_ref().is_some_and(|earlier| earlier.server.is_some()) {
            return Err(refusal(
                "this machine reports to a server; use a new state folder for the database",
            ));
        }
        let (new, chain) = (Store::at(url, folder)?, own_chain(folder)?);
        new.create_tables()?;
        let joined = match (earlier, new.member(&chain)?) {
            (Some(_), Some(_)) => Joined::default(),
            (Some(_), None) => {
                return Err(refusal(
                    "this machine's records are in another database; restore that one here, or use a new state folder",
                ));
            }
            // An earlier try got as far as this.
            (None, Some(_)) if Store::local(folder)?.head(&chain)? == new.head(&chain)? => {
                Joined::default()
            }
            (None, Some(_)) => {
                return Err(refusal(
                    "another machine has joined with this one's key; give each a state folder of its own",
                ));
            }
            (None, None) => move_store(folder, &new, (&chain, name))?,
        };
        new.set_member(&chain, name, false)?;
        Membership {
            name: name.to_owned(),
            database: Some(url.to_owned()),
            ..Membership::default()
        }
        .save(folder)?;
        Recent::beside(Some(&new), true)?.follow_move()?;
        self.renumber_parked(&new, &joined.holds)?;
        Ok(joined)
    }

    /// Has this machine report to a server from now on, and sends what it has. Returns its name there.
    pub fn join_server(&self, url: &str, token: &str) -> Result<String> {
        let (folder, url) = (self.state_folder()?, url.trim_end_matches('/'));
        if self.shares_store() {
            return Err(refusal("this machine shares a database, and has no need to report"));
        }
        let name = self.greet(folder, url, token)?.name;
        let (server, token) = (Some(url.to_owned()), Some(token.to_owned()));
        Membership { name: name.clone(), server, token, ..Membership::default() }.save(folder)?;
        self.sync().map(|_| name)
    }

    /// A parked note's file is named by its hold.
    fn renumber_parked(&self, store: &Store, ids: &BTreeMap<i64, i64>) -> Result<()> {
        let is_parked = |hold: &Hold| hold.note.is_some() && hold.status == HoldStatus::Waiting;
        // New ids are higher, so this order overwrites no file that is yet to move.
        for (old, new) in ids.iter().rev().filter(|(old, new)| old != new) {
            if let Some(hold) = store.hold(*new)?.filter(is_parked)
                && let Ok(guard) = self.moved_to(&hold.workspace)
            {
                parked::remove(guard.workspace(), &Hold { id: *old, ..hold.clone() });
                let _ = parked::write(guard.workspace(), &hold);
            }
        }
        Ok(())
    }
}

/// The old store stays where it is, frozen.
fn move_store(folder: &Path, new: &Store, (chain, name): (&str, &str)) -> Result<Joined> {
    let had_store = Store::exists(folder)?;
    let old = Store::local(folder)?;
    // What fails now would fail for every machine afterwards.
    let ledger = Ledger::open_existing(folder)?.filter(|_| had_store);
    ledger.map(|ledger| ledger.verify(None)).transpose()?;
    old.freeze()?;
    let copy = || {
        new.set_member(chain, name, false)?;
        Tokens::listed(folder).iter().try_for_each(|(hash, name)| new.add_token(hash, name))?;
        old.read(|| new.copy_from(&old))
    };
    let holds = new.write(copy).or_else(|error| old.thaw().and(Err(error)))?;
    let heads = old.heads()?;
    let heads = heads.iter().filter_map(|(chain, stored)| ledger::Head::parse(chain, stored));
    Ok(Joined { records: heads.map(|head| head.length - head.pruned).sum(), holds })
}

fn refusal(why: &str) -> Error {
    Error::Fleet(why.to_owned())
}
