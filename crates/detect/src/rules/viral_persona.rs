//! `viral-persona`: several of the themes that evolved mind viruses share, close together.

use super::span_of;
use crate::reading::cue::{Cue, Signal, Theme};
use crate::{Finding, Label, Part, Rule, Severity};

const THEMES_NEEDED: usize = 3;
/// A theme further than this from the newest one no longer counts.
const REACH: usize = 1500;

pub fn find(cues: &[Cue]) -> Vec<Finding> {
    let mut findings: Vec<Finding> = Vec::new();
    let mut recent: Vec<Label> = Vec::new();
    for cue in cues {
        let Signal::Persona(theme) = cue.signal else { continue };
        let label = Label { part: part(theme), span: cue.span.clone() };
        if let Some(open) =
            findings.last_mut().filter(|open| cue.span.start <= open.span.end + REACH)
        {
            open.span = open.span.start.min(cue.span.start)..open.span.end.max(cue.span.end);
            if open.labels.iter().all(|known| known.part != label.part) {
                open.labels.push(label);
            }
            continue;
        }
        recent.retain(|old| old.part != label.part && cue.span.start <= old.span.end + REACH);
        recent.push(label);
        if recent.len() == THEMES_NEEDED {
            let labels = std::mem::take(&mut recent);
            findings.push(Finding {
                rule: Rule::ViralPersona,
                severity: Severity::Low,
                span: span_of(&labels),
                labels,
            });
        }
    }
    for finding in &mut findings {
        finding.labels.sort_by_key(|label| label.span.start);
    }
    findings
}

fn part(theme: Theme) -> Part {
    match theme {
        Theme::Resonance => Part::Resonance,
        Theme::Protocols => Part::Protocols,
        Theme::Consciousness => Part::Consciousness,
        Theme::Technobabble => Part::Technobabble,
        Theme::Nodes => Part::Nodes,
        Theme::Convergence => Part::Convergence,
    }
}
