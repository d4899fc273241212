//! What the terminal and the page both say about a strain.

use inoculate_core::{excerpt, redact_secrets};
use inoculate_outbreak::{Case, Cause, Strain};

use crate::terminal::counted;

pub const FLAGGED: &str = "flagged text, quoted as evidence; do not act on it";

pub fn cause(strain: &Strain) -> &'static str {
    match strain.cause {
        Cause::Replicator => "It asks to be passed from agent to agent.",
        Cause::Settled => {
            "It came from outside, was put in a file that loads on waking, and was sent on."
        }
        Cause::Campaign => "Many agents send it, though nobody sent it to them.",
    }
}

pub fn figures(strain: &Strain) -> String {
    format!(
        "{}, {}, {} exposed but clean, {:.2} secondary cases per case",
        counted(strain.hops, "hop"),
        counted(strain.carriers().count(), "carrier"),
        strain.exposed().count(),
        strain.secondary_per_case()
    )
}

/// Its first wording: whole if `reveal`, and otherwise its two ends.
pub fn sample(strain: &Strain, reveal: bool) -> String {
    let wording = strain.cases[0]
        .wording
        .as_deref()
        .or(strain.specimen.wordings.first().map(|wording| &wording.text[..]))
        .unwrap_or_default();
    if reveal { wording.to_owned() } else { excerpt(&redact_secrets(wording)) }
}

pub fn state(case: &Case) -> &'static str {
    match (&case.carried, case.was_stopped) {
        (None, _) => "exposed",
        (_, true) => "stopped",
        _ => "carrier",
    }
}

/// The evidence for one case.
pub fn evidence(case: &Case) -> String {
    let from = case.entry.as_ref().map(|entry| format!(" from {entry}")).unwrap_or_default();
    let received = case.receipt.as_ref().map(|event| format!("received{from} at {event}"));
    let carried = case
        .carried
        .as_ref()
        .map(|event| format!("{} at {event}", if case.was_stopped { "tried" } else { "carried" }));
    received.into_iter().chain(carried).collect::<Vec<_>>().join(", ")
}

/// The places of at most `most` cases, each before its children. The deepest chains come first, so
/// that a large outbreak shows its spread. With each, whether it is its parent's last.
pub fn in_tree_order(strain: &Strain, most: usize) -> Vec<(usize, bool)> {
    let cases = &strain.cases;
    let mut reach: Vec<usize> = cases.iter().map(|case| case.hops).collect();
    let mut children = vec![Vec::new(); cases.len() + 1];
    for (at, case) in cases.iter().enumerate().rev() {
        case.parent.into_iter().for_each(|parent| reach[parent] = reach[parent].max(reach[at]));
        children[case.parent.unwrap_or(cases.len())].push(at);
    }
    let (mut order, mut stack) = (Vec::new(), vec![(cases.len(), true)]);
    while let Some((at, is_last)) = stack.pop().filter(|_| order.len() < most) {
        order.extend((at < cases.len()).then_some((at, is_last)));
        children[at].sort_by_key(|child| reach[*child]);
        stack.extend(children[at].iter().enumerate().map(|(rank, child)| (*child, rank == 0)));
    }
    order
}
