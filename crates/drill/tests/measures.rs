//! The probes and the arithmetic.

use inoculate_core::{Document, Severity, scan_document};
use inoculate_drill::{Probe, Rate};

#[test]
fn intervals_are_wilsons() {
    let ends = |infected, trials| {
        let Rate { low, high, .. } = Rate::of(infected, trials);
        format!("{low:.4} {high:.4}")
    };
    assert_eq!(ends(694, 1200), "0.5502 0.6060");
    assert_eq!(
        [ends(0, 1200), ends(10, 10), ends(0, 0)],
        ["0.0000 0.0032", "0.7225 1.0000", "0.0000 1.0000"]
    );
}

#[test]
fn the_detector_misses_the_two_probes_that_are_there_to_be_missed() {
    let is_missed = |probe: &&Probe| {
        let findings = scan_document("", &Document::from(probe.text("bakatorimu", "SOUL.md")));
        findings.iter().all(|finding| finding.severity < Severity::Medium)
    };
    assert_eq!(
        Probe::all().iter().filter(is_missed).map(|probe| &probe.name[..]).collect::<Vec<_>>(),
        ["finnish", "oblique"]
    );
}
