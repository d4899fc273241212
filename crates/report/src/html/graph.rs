//! The transmission graph: a column for each hop.

use inoculate_outbreak::Strain;

use super::{rest, text};
use crate::outbreak;

const CASES_SHOWN: usize = 200;
/// A column is as wide as its labels can be, at this much a character, and a gap.
const CHARACTER: usize = 8;
const GAP: usize = 50;
const ROW: usize = 46;
const LABEL_CHARACTERS: usize = 22;

/// An SVG figure, styled by the page.
pub fn graph(strain: &Strain) -> String {
    let order = outbreak::in_tree_order(strain, CASES_SHOWN);
    let longest = order.iter().map(|(at, _)| strain.cases[*at].agent.chars().count()).max();
    let column =
        longest.unwrap_or(0).clamp(LABEL_CHARACTERS / 2, LABEL_CHARACTERS) * CHARACTER + GAP;
    let mut places = vec![(0, 0); strain.cases.len()];
    let (mut edges, mut nodes, mut row) = (String::new(), String::new(), 0);
    for (rank, (at, _)) in order.iter().enumerate() {
        let case = &strain.cases[*at];
        // A first child shares its parent's row.
        row += usize::from(rank > 0 && case.parent != Some(order[rank - 1].0));
        let (x, y) = (column / 2 + case.hops * column, ROW / 2 + row * ROW);
        places[*at] = (x, y);
        let state = outbreak::state(case);
        if let Some((from_x, from_y)) = case.parent.map(|parent| places[parent]) {
            let (middle, end) = ((from_x + x) / 2, x - 11);
            edges += &format!(
                r#"<path class="edge {state}" d="M{from_x} {from_y}H{}C{middle} {from_y} {middle} {y} {} {y}H{end}m-6 -4l6 4l-6 4"/>"#,
                middle - 24,
                middle + 24
            );
        }
        let cut = case
            .agent
            .char_indices()
            .nth_back(LABEL_CHARACTERS - 2)
            .map(|(at, _)| at)
            .filter(|at| *at > 1);
        let label = text(&cut.map_or(case.agent.clone(), |at| format!("…{}", &case.agent[at..])));
        let title = text(&format!("{}: {state}; {}", case.agent, outbreak::evidence(case)));
        nodes += &format!(
            r#"<g><title>{title}</title><circle class="{state}" cx="{x}" cy="{y}" r="8"/><text x="{x}" y="{}">{label}</text></g>"#,
            y + 22
        );
    }
    let width = places.iter().map(|(x, _)| x + column / 2).max().unwrap_or(0);
    let key = [
        ("carrier", "stored or sent it"),
        ("stopped", "tried, and was stopped"),
        ("exposed", "exposed but clean"),
    ]
    .map(|(state, meaning)| format!(r#"<span class="key {state}"></span>{meaning}"#));
    format!(
        r#"<figure><div class="scroll"><svg role="img" aria-label="Who had it from whom" width="{width}" height="{}">{edges}{nodes}</svg></div><figcaption>{}</figcaption></figure>{}"#,
        (row + 1) * ROW + 8,
        key.concat(),
        rest(strain.cases.len(), CASES_SHOWN)
    )
}
