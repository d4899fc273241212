//! Fingerprints findings, and marks those that the config accepts.

use std::collections::{BTreeSet, HashMap};

use sha2::{Digest, Sha256};

use crate::Finding;
use crate::config::Acceptance;

/// Returns the fingerprints in `on_disk` that matched nothing. Only `approved` waives a finding,
/// because whoever wrote the flagged text may have written the config too.
pub fn mark<'a>(
    findings: &mut [Finding],
    on_disk: &'a [Acceptance],
    approved: &'a [Acceptance],
) -> BTreeSet<&'a str> {
    let reasons = |accepted: &'a [Acceptance]| -> HashMap<&str, &str> {
        accepted.iter().map(|entry| (entry.fingerprint.as_str(), entry.reason.as_str())).collect()
    };
    let (on_disk, approved) = (reasons(on_disk), reasons(approved));
    let mut unused: BTreeSet<&str> = on_disk.keys().copied().collect();
    for finding in findings {
        let fingerprint = fingerprint(finding);
        let key = fingerprint.as_str();
        finding.is_waived = approved.contains_key(key);
        finding.accepted =
            approved.get(key).or(on_disk.get(key)).map(|reason| (*reason).to_owned());
        unused.remove(key);
        finding.fingerprint = Some(fingerprint);
    }
    unused
}

/// Users store these, so the recipe must not change. Spacing and line ends do not count.
pub fn fingerprint(finding: &Finding) -> String {
    let mut hasher = Sha256::new();
    for part in [finding.rule.id(), &finding.path]
        .into_iter()
        .chain(finding.subject.split_ascii_whitespace())
    {
        hasher.update(part);
        hasher.update([0]);
    }
    hex::encode(&hasher.finalize()[..12])
}
