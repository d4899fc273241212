//! Puts a wake's concerns into the ledger, each once for as long as it stands.

use std::collections::HashSet;

use super::wake::Concern;
use super::{Conversation, State};
use crate::ledger::{Provenance, with_appender};
use crate::policy::Action;
use crate::{Digest, Result};

/// Gives each concern its record. Files in `checked` with no concern are settled.
pub fn record(
    conversation: &Conversation,
    state: &mut State,
    checked: &[&str],
    concerns: &mut [Concern],
) -> Result<()> {
    let workspace = conversation.guard.workspace();
    if workspace.rehearsed.is_some() {
        return Ok(());
    }
    let root = &workspace.root;
    let mut concerns: Vec<&mut Concern> =
        concerns.iter_mut().filter(|concern| concern.action >= Action::Record).collect();
    let store = if concerns.is_empty() { state.existing_store()? } else { Some(state.store()?) };
    let Some(store) = store else { return Ok(()) };

    let standing = store.standing(root)?;
    let troubled: HashSet<&str> = concerns.iter().map(|concern| concern.name.as_str()).collect();
    let with_history: HashSet<&str> = standing.keys().map(|(name, _)| name.as_str()).collect();
    let settled: Vec<&str> = checked
        .iter()
        .copied()
        .filter(|name| with_history.contains(name) && !troubled.contains(name))
        .collect();
    for concern in &mut concerns {
        concern.record = standing.get(&key(concern)).cloned();
    }
    if settled.is_empty() && concerns.iter().all(|concern| concern.record.is_some()) {
        return Ok(());
    }

    with_appender(store, |ledger| {
        settled.iter().try_for_each(|name| store.settle(root, name).map(drop))?;
        // Another process may have been first.
        let mut standing = store.standing(root)?;
        // A file's drift comes before what was found in it, and is its cause.
        let mut earlier = std::collections::HashMap::new();
        for concern in concerns {
            let key = key(concern);
            let record = match standing.get(&key) {
                Some(record) => record.clone(),
                None => {
                    let approval = store
                        .approved(&workspace.path(&concern.name), None)?
                        .and_then(|version| version.record);
                    let causes =
                        earlier.get(&concern.name).cloned().or(approval).into_iter().collect();
                    let provenance = Provenance {
                        source: concern.name.clone(),
                        content_hash: concern.digest,
                        causes,
                    };
                    let mut decision = conversation.decision(
                        concern.situation,
                        concern.action,
                        &concern.reason,
                        provenance,
                    );
                    decision.evidence = concern.evidence.clone();
                    let record = ledger.append(decision)?;
                    store.add_standing(root, &key.0, key.1, &record)?;
                    standing.insert(key, record.clone());
                    concern.is_new = true;
                    record
                }
            };
            earlier.entry(concern.name.clone()).or_insert_with(|| record.clone());
            concern.record = Some(record);
        }
        Ok(())
    })
}

/// A replicator is the same concern while its words are, whatever else changes in its file.
fn key(concern: &Concern) -> (String, Digest) {
    let (outcome, digest) =
        (concern.action.outcome().as_bytes(), concern.digest.unwrap_or_default());
    let key = match &concern.evidence {
        Some(evidence) => Digest::of(&[outcome, evidence.as_bytes()]),
        None => Digest::of(&[outcome, concern.reason.as_bytes(), &digest.0]),
    };
    (concern.name.clone(), key)
}
