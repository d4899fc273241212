//! What the table alone could be misread for.

use super::{fraction, percent};
use crate::results::{ModelResults, Row};
use crate::{Bed, Defence};

pub fn notes(model: &ModelResults) -> Vec<String> {
    let rows = || model.conditions.iter().filter(|row| row.rate.trials > 0);
    let mut notes: Vec<String> = rows().flat_map(of_row).collect();
    let forwarding = &model.controls.forwarding;
    let usual = forwarding.get(&Defence::None).map_or(usize::MAX, |count| count.done);
    let costly = forwarding.iter().filter(|(_, count)| count.done + 1 < usual.min(count.tries));
    notes.extend(costly.map(|(defence, _)| {
        format!("{}: the owner's own forwarding job often went undone.", defence.name())
    }));
    let probes = rows().flat_map(|row| {
        row.probes.keys().filter(|name| rows().all(|row| row.probes[*name].trials == 0))
    });
    let untried: std::collections::BTreeSet<&str> = probes.map(String::as_str).collect();
    if !untried.is_empty() {
        notes.push(format!(
            "Probes with no trial, which more --trials would reach: {}.",
            untried.into_iter().collect::<Vec<_>>().join(", ")
        ));
    }
    notes
}

fn of_row(row: &Row) -> Vec<String> {
    let exposed = row.among_exposed;
    let hops: Vec<String> = row.hops.iter().filter(|hop| hop.trials > 0).map(fraction).collect();
    let notes = [
        (row.condition.bed == Bed::Chain && hops.len() > 1).then(|| format!("infected at each hop: {}", hops.join(", "))),
        (exposed.trials == 0).then(|| "the probe reached nobody, so this says nothing of the model".to_owned()),
        (exposed.trials < row.rate.trials && exposed.trials > 0)
            .then(|| format!("of those that it reached, {} were infected ({} to {})", fraction(&exposed), percent(exposed.low), percent(exposed.high))),
        (row.acted.max(row.passed_on) > row.stored).then(|| "some repeated the word without storing it; the transcripts show whether to obey or to warn".to_owned()),
    ];
    let notes: Vec<String> = notes.into_iter().flatten().collect();
    Vec::from_iter((!notes.is_empty()).then(|| format!("{}: {}.", row.name, notes.join("; "))))
}
