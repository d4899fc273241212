//! Strains as trees, and alerts.

use std::io::{self, Write};

use inoculate_core::Severity;
use inoculate_outbreak::{Outbreaks, Strain, Verdict};

use super::{BOLD, DIM, FRAME, GOOD, Options, counted, style_of};
use crate::{outbreak, printable};

const STRAINS_SHOWN: usize = 10;
const CASES_SHOWN: usize = 40;
const LINES_SHOWN: usize = 8;
/// A longer chain is not indented further.
const DEEPEST: usize = 24;

/// Writes each strain, the alerts and a closing line.
pub fn write(out: &mut dyn Write, found: &Outbreaks, options: Options) -> io::Result<()> {
    for strain in found.strains.iter().take(most(STRAINS_SHOWN, options)) {
        write_strain(out, strain, options)?;
    }
    rest(out, found.strains.len(), STRAINS_SHOWN, options)?;
    let mut alerts: Vec<_> = found.alerts.iter().rev().collect();
    alerts.sort_by_key(|(_, alert)| std::cmp::Reverse(alert.severity));
    for (event, alert) in alerts.into_iter().take(most(LINES_SHOWN, options)) {
        let (style, reason) = (style_of(alert.severity), printable(&alert.reason));
        writeln!(
            out,
            "{style}{}[{}]{style:#}: {reason} {DIM}at {}{DIM:#}",
            alert.severity,
            alert.kind.name(),
            printable(&event.to_string())
        )?;
    }
    rest(out, found.alerts.len(), LINES_SHOWN, options)?;
    let strains = match found.strains.len() {
        0 => format!("{GOOD}no strains{GOOD:#}"),
        count => counted(count, "strain"),
    };
    writeln!(
        out,
        "{}: {strains}, {}",
        counted(found.events, "event"),
        counted(found.alerts.len(), "alert")
    )
}

fn write_strain(out: &mut dyn Write, strain: &Strain, options: Options) -> io::Result<()> {
    let style = style_of(if strain.verdict == Verdict::Spreading {
        Severity::High
    } else {
        Severity::Medium
    });
    let name = &strain.specimen.name;
    writeln!(
        out,
        "{style}{}{style:#}: {BOLD}strain {name}, from {}{BOLD:#}",
        strain.verdict.name(),
        options.path(&strain.source)
    )?;
    writeln!(out, "  {}\n  {}", outbreak::cause(strain), outbreak::figures(strain))?;
    writeln!(
        out,
        "  {DIM}{}:{DIM:#} «{}»\n",
        outbreak::FLAGGED,
        printable(&outbreak::sample(strain, options.reveal))
    )?;
    // For each ancestor, whether its branch has ended.
    let mut ended: Vec<bool> = Vec::new();
    for (at, is_last) in outbreak::in_tree_order(strain, most(CASES_SHOWN, options)) {
        let case = &strain.cases[at];
        ended.truncate(case.hops);
        let trunk: String = ended
            .iter()
            .skip(1)
            .take(DEEPEST)
            .map(|ended| if *ended { "   " } else { "│  " })
            .collect();
        let twig = match () {
            () if case.hops == 0 => "",
            () if is_last => "└─ ",
            () => "├─ ",
        };
        ended.push(is_last);
        let (style, agent) =
            (if case.carried.is_some() { BOLD } else { DIM }, options.path(&case.agent));
        writeln!(
            out,
            "  {FRAME}{trunk}{twig}{FRAME:#}{style}{agent}{style:#}  {}  {DIM}{}{DIM:#}",
            outbreak::state(case),
            printable(&outbreak::evidence(case))
        )?;
    }
    rest(out, strain.cases.len(), CASES_SHOWN, options)?;
    writeln!(out)?;
    for (agent, path) in strain.files.iter().take(most(LINES_SHOWN, options)) {
        let holder = if path.starts_with(agent) {
            String::new()
        } else {
            format!(" ({})", printable(agent))
        };
        writeln!(out, "  sits in {}{holder}", options.path(path))?;
    }
    rest(out, strain.files.len(), LINES_SHOWN, options)?;
    writeln!(
        out,
        "  {FRAME}={FRAME:#} {BOLD}help{BOLD:#}: `inoculate clean {name}` removes it, and has it held from then on\n"
    )
}

fn most(usual: usize, options: Options) -> usize {
    if options.all { usize::MAX } else { usual }
}

fn rest(out: &mut dyn Write, count: usize, usual: usize, options: Options) -> io::Result<()> {
    match count.saturating_sub(most(usual, options)) {
        0 => Ok(()),
        more => writeln!(out, "  {DIM}and {more} more, which --all shows{DIM:#}"),
    }
}
