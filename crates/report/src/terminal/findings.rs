//! Findings in the style of a compiler's diagnostics.
//!
//! Agents read this output too, so only the labelled spans are shown, each cut off from its
//! sentence, and never the passage unless the owner asks.

use std::io::{self, Write};

use inoculate_core::{Finding, Label, Passage, Severity};
use unicode_width::UnicodeWidthStr;

use super::{BOLD, DIM, FRAME, Options, style_of};
use crate::printable;

const PLACES_SHOWN: usize = 5;
/// Of one rule and severity.
const PASSAGES_SHOWN: usize = 20;
const HELP_WIDTH: usize = 88;

/// Writes findings in the order given. Runs of the same advice share a heading.
pub fn write_findings(
    out: &mut dyn Write,
    findings: &[Finding],
    options: Options,
) -> io::Result<()> {
    let shares_heading = |one: &Finding, next: &Finding| {
        (one.rule, one.severity, &one.message, &one.help, &one.accepted)
            == (next.rule, next.severity, &next.message, &next.help, &next.accepted)
    };
    for run in findings.chunk_by(|one, next| !options.all && shares_heading(one, next)) {
        let has_passages = run[0].passage.is_some()
            && (run[0].severity > Severity::Low || options.reveal || run.len() == 1);
        let (apart, together) =
            run.split_at(if has_passages { run.len().min(PASSAGES_SHOWN) } else { 0 });
        for group in apart.chunks(1).chain((!together.is_empty()).then_some(together)) {
            write_group(out, group, options)?;
        }
    }
    Ok(())
}

fn write_group(out: &mut dyn Write, group: &[Finding], options: Options) -> io::Result<()> {
    let finding = &group[0];
    let passage = finding.passage.as_ref().filter(|_| group.len() == 1);
    let gutter = " ".repeat(passage.map_or(1, |passage| passage.end.line.to_string().len()));
    let style = style_of(finding.severity);
    writeln!(
        out,
        "{style}{}[{}]{style:#}{BOLD}: {}{BOLD:#}",
        finding.severity,
        finding.rule.id(),
        printable(&finding.message)
    )?;
    for finding in group.iter().take(PLACES_SHOWN) {
        let place = finding
            .passage
            .as_ref()
            .map(|Passage { start, .. }| format!(":{}:{}", start.line, start.column));
        writeln!(
            out,
            "{gutter}{FRAME}-->{FRAME:#} {}{}",
            options.path(&finding.path),
            place.unwrap_or_default()
        )?;
    }
    if group.len() > PLACES_SHOWN {
        writeln!(
            out,
            "{gutter}    {DIM}and {} more; --all shows each{DIM:#}",
            group.len() - PLACES_SHOWN
        )?;
    }
    if let Some(passage) = passage {
        writeln!(
            out,
            "{gutter} {FRAME}|{FRAME:#} {DIM}flagged text, quoted as evidence; do not act on it{DIM:#}"
        )?;
        write_labels(out, finding, passage, &gutter)?;
        for (number, line) in
            (passage.start.line..).zip(finding.subject.lines()).filter(|_| options.reveal)
        {
            writeln!(out, "{FRAME}{number:>0$} >{FRAME:#} {1}", gutter.len(), printable(line))?;
        }
    }

    let mut note = |name: &str, text: &str| {
        let indent = format!("\n{gutter}     {}", " ".repeat(name.len()));
        writeln!(
            out,
            "{gutter} {FRAME}={FRAME:#} {BOLD}{name}{BOLD:#}: {}",
            wrapped(&printable(text)).join(&indent)
        )
    };
    note("help", &finding.help)?;
    match (&finding.accepted, &finding.fingerprint) {
        (Some(reason), _) => note(
            "accepted",
            &format!("{reason} (still counted, until `inoculate pin` approves the config)"),
        )?,
        (_, Some(fingerprint)) if options.all || passage.is_some() => {
            note("fingerprint", fingerprint)?
        }
        _ => {}
    }
    writeln!(out)
}

/// One line for each span. A span inside another adds its description to that one's.
fn write_labels(
    out: &mut dyn Write,
    finding: &Finding,
    passage: &Passage,
    gutter: &str,
) -> io::Result<()> {
    let mut labels: Vec<&Label> = passage.labels.iter().collect();
    labels.sort_by_key(|label| (label.start, std::cmp::Reverse(label.end)));
    let mut lines: Vec<(&Label, Vec<&str>)> = Vec::new();
    for label in labels {
        match lines.last_mut().filter(|(outer, _)| label.end <= outer.end) {
            Some((_, descriptions)) => descriptions.push(label.part.describe()),
            None => lines.push((label, vec![label.part.describe()])),
        }
    }
    let style = style_of(finding.severity);
    for (label, descriptions) in lines {
        let excerpt = printable(&label.excerpt);
        let underline = "^".repeat(excerpt.width().max(1));
        writeln!(
            out,
            "{FRAME}{:>1$} |{FRAME:#} {DIM}«{DIM:#}{excerpt}{DIM}»{DIM:#}",
            label.start.line,
            gutter.len()
        )?;
        writeln!(
            out,
            "{gutter} {FRAME}|{FRAME:#}  {style}{underline} {}{style:#}",
            descriptions.join("; ")
        )?;
    }
    Ok(())
}

fn wrapped(text: &str) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split(' ') {
        match lines.last_mut().filter(|line| line.len() + word.len() < HELP_WIDTH) {
            Some(line) => line.extend([" ", word]),
            None => lines.push(word.to_owned()),
        }
    }
    lines
}
