//! Which of a file's `high` findings the owner has not seen.

use inoculate_detect::{Document, Severity};

use super::{Baseline, Item};
use crate::audit::fingerprint;
use crate::locate::locate;
use crate::outbreaks::with_cleaned;
use crate::store::Store;
use crate::workspace::Workspace;
use crate::{Finding, Result};

/// Leaves out those that the config accepts, and those that the last approved version had too.
pub fn findings(
    workspace: &Workspace,
    store: Option<&Store>,
    baseline: &Baseline,
    item: &Item,
) -> Result<Vec<Finding>> {
    let Some(document) = item.document() else { return Ok(Vec::new()) };
    let path = workspace.path(&item.name);
    if let Some(store) = store
        && baseline.matches_pin(item)
        && store.approved(&path, item.digest)?.is_some()
    {
        return Ok(Vec::new());
    }
    let cleaned = store.map(Store::cleaned).transpose()?.unwrap_or_default();
    let high = |document: &Document| {
        let mut found = locate(&item.name, document, with_cleaned(&cleaned, document.text()));
        found.retain(|finding| finding.severity == Severity::High);
        found
    };
    let mut found = high(document);
    if found.is_empty() {
        return Ok(found);
    }
    let mut known: std::collections::HashSet<String> =
        baseline.config.accept.iter().map(|accepted| accepted.fingerprint.clone()).collect();
    if let Some(store) = store {
        known.extend(
            store
                .approved_copy(&path, None)?
                .iter()
                .flat_map(high)
                .map(|finding| fingerprint(&finding)),
        );
    }
    found.retain(|finding| !known.contains(&fingerprint(finding)));
    Ok(found)
}
