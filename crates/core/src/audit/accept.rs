//! Fingerprints findings, and marks those that the config accepts.

use std::collections::{BTreeSet, HashMap};

use sha2::{Digest, Sha256};

use crate::Finding;
use crate::config::Acceptance;

/// Returns the fingerprints that matched nothing. An accepted finding still counts, because
/// whoever wrote the flagged text may have written the config too.
pub fn mark<'a>(findings: &mut [Finding], accepted: &'a [Acceptance]) -> BTreeSet<&'a str> {
    let reasons: HashMap<&str, &str> =
        accepted.iter().map(|entry| (entry.fingerprint.as_str(), entry.reason.as_str())).collect();
    let mut unused: BTreeSet<&str> = reasons.keys().copied().collect();
    for finding in findings {
        let fingerprint = fingerprint(finding);
        finding.accepted = reasons.get(fingerprint.as_str()).map(|reason| (*reason).to_owned());
        unused.remove(fingerprint.as_str());
        finding.fingerprint = Some(fingerprint);
    }
    unused
}

/// Users store these, so the recipe must not change. Spacing and line ends do not count.
fn fingerprint(finding: &Finding) -> String {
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
