//! A server takes in a machine's report. The machine can add only to its own chain and holds.

use std::collections::{HashMap, HashSet};

use inoculate_detect::Document;
use jiff::{SignedDuration, Timestamp};

use super::report::{Receipt, Report, ReportedHold};
use crate::ledger::{self, Head, own_chain};
use crate::outbreaks::event_of;
use crate::store::{Reported, Store};
use crate::{Digest, Error, Event, Guard, HeldFile, Hold, Record, Result};

/// Older records are history, and raise no alerts.
const LIVE: SignedDuration = SignedDuration::from_hours(1);

impl Guard {
    /// `name` is the one that the machine's token was issued to.
    pub fn take_report(&self, name: &str, report: &Report) -> Result<Receipt> {
        let mut state = self.state();
        let (store, chain) = (state.store()?, &report.head.chain);
        let is_others =
            store.member(chain)?.is_some_and(|known| known.name != name || !known.reports);
        if !report.head.is_its_keys() || is_others || *chain == own_chain(&store.folder)? {
            return Err(refusal("its chain is another machine's, or is not signed"));
        }
        ledger::expect_others(&store.folder)?;
        let (records, receipt) = store.write_for(chain, || {
            store.set_member(chain, name, true)?;
            let (head, records) = extend_chain(store, report)?;
            let holds = update_holds(store, report)?;
            let revision = Some(store.cleaned_revision()?).filter(|now| *now != report.cleaned);
            let receipt = Receipt {
                name: name.to_owned(),
                head,
                last_hold: holds.last().map_or(0, |hold| hold.number),
                decisions: holds
                    .iter()
                    .filter(|hold| hold.status != hold.told)
                    .map(|hold| (hold.number, hold.status))
                    .collect(),
                cleaned: revision
                    .map(|now| Ok::<_, Error>((now, store.cleaned_strains()?)))
                    .transpose()?,
            };
            Ok((records, receipt))
        })?;
        drop(state);
        let live = records.into_iter().filter(|record| record.time > Timestamp::now() - LIVE);
        let events: Vec<_> = live.filter_map(|record| event_of(record, Some(name))).collect();
        if !events.is_empty() {
            // The records are safe, whatever becomes of the alerts.
            let _ = self.with_gate(&Event::default(), &self.conversation(""), |gate| {
                gate.follow_reported(&events)
            });
        }
        Ok(receipt)
    }
}

/// Records that do not start where the chain ends are left, and the machine sends them again.
fn extend_chain(
    store: &Store,
    Report { head, records, .. }: &Report,
) -> Result<(Option<Head>, Vec<Record>)> {
    let stored = store.head(&head.chain)?.and_then(|stored| Head::parse(&head.chain, &stored));
    let (mut number, mut hash) = stored
        .as_ref()
        .map_or((head.pruned, head.pruned_hash), |stored| (stored.length, stored.hash));
    if records.is_empty() || number.checked_add(records.len() as i64) != Some(head.length) {
        return Ok((stored, Vec::new()));
    }
    let mut added = Vec::new();
    for body in records {
        (number, hash) = (number + 1, Digest::of(&[&hash.0, body.as_bytes()]));
        let record = serde_json::from_str(body)
            .ok()
            .filter(|record: &Record| record.id == format!("{}:{number}", head.chain));
        added.push(record.ok_or_else(|| refusal("one of its records is not a record"))?);
        store.add_record(&head.chain, number, body, hash)?;
    }
    let start = |head: &Head| (head.key, head.pruned, head.pruned_hash);
    if hash != head.hash
        || head.broken_at != 0
        || head.pruned < 0
        || stored.is_some_and(|stored| start(&stored) != start(head))
    {
        return Err(refusal("its records do not continue the chain that the server has"));
    }
    store.set_head(&head.chain, &head.stored())?;
    Ok((Some(head.clone()), added))
}

/// Returns all of the machine's holds, in order.
fn update_holds(store: &Store, report: &Report) -> Result<Vec<Reported>> {
    let chain = &report.head.chain;
    let mut known = store.reported(chain)?;
    for new in &report.holds {
        if known.last().is_none_or(|last| last.number < new.id) {
            add_hold(store, chain, new)?;
            known.push(Reported {
                number: new.id,
                told: new.status,
                status: new.status,
                repeats: 0,
            });
        }
    }
    let statuses: HashMap<_, _> =
        report.statuses.iter().map(|(id, status, repeats)| (id, (*status, *repeats))).collect();
    let decided: HashSet<_> = report.decided.iter().collect();
    for hold in &mut known {
        let (told, repeats) =
            statuses.get(&hold.number).copied().unwrap_or((hold.told, hold.repeats));
        // A decision made here stands until the machine has heard it, or has made its own.
        let status =
            if told != hold.told || decided.contains(&hold.number) { told } else { hold.status };
        if (told, status, repeats) != (hold.told, hold.status, hold.repeats) {
            *hold = Reported { number: hold.number, told, status, repeats };
            store.update_reported(chain, hold)?;
        }
    }
    Ok(known)
}

fn add_hold(
    store: &Store,
    chain: &str,
    ReportedHold { id, status, hold, files }: &ReportedHold,
) -> Result<()> {
    if hold.chain() != chain {
        return Err(refusal("one of its holds is another machine's"));
    }
    let keep = |text: &Option<String>| {
        text.clone().map(|text| store.keep_copy(&Document::from(text))).transpose()
    };
    let files = hold.files.iter().zip(files).map(|(file, (path, before, after))| {
        Ok(HeldFile {
            path: path.clone(),
            before: keep(before)?,
            after: keep(after)?,
            is_foreseen: file.is_foreseen,
        })
    });
    let sources = [format!("it is hold {id} on its own machine")]
        .into_iter()
        .chain(hold.sources.clone())
        .collect();
    let hold = Hold {
        sources,
        status: *status,
        files: files.collect::<Result<_>>()?,
        is_reported: true,
        ..hold.clone()
    };
    // No call on this side has such a key, so approving it lets none through here.
    let key = Digest::of(&[format!("reported {chain} {id}").as_bytes()]);
    store.add_reported(chain, *id, *status, store.add_hold(key, &hold)?)
}

fn refusal(why: &str) -> Error {
    Error::Denied(format!("the report was refused, because {why}"))
}
