//! The table of what gets loaded.

use std::collections::{HashMap, HashSet};
use std::io::{self, Write};

use anstyle::Style;
use inoculate_core::{Audit, Basis, Entry, Kind, Loaded, PinState, Severity};
use unicode_width::UnicodeWidthStr;

use super::{BOLD, DIM, Options, counted, style_of};
use crate::printable;

/// A longer table has each folder's similar files folded into one row.
const UNFOLDED_ROWS: usize = 40;
const NAMES_SHOWN: usize = 3;
/// A longer path does not widen the column for the rest.
const PATH_WIDTH: usize = 52;
const HEADINGS: [&str; 7] = ["FILE", "KIND", "LOADED", "TOKENS", "READ BY", "AGENT EDITS", "PIN"];
const TOKENS_COLUMN: usize = 3;

pub fn write(out: &mut dyn Write, audit: &Audit, options: Options) -> io::Result<()> {
    let root = options.path(&audit.root.to_string_lossy());
    if audit.files.is_empty() {
        writeln!(
            out,
            "No known harness loads anything in {root}. List your own agent's files in inoculate.toml.\n"
        )?;
    } else {
        writeln!(out, "{BOLD}What agents load in {root}{BOLD:#}\n")?;
        table(out, audit, options)?;
        totals(out, audit, options)?;
        let mut in_use: Vec<_> = audit
            .agents
            .iter()
            .filter(|agent| agent.in_use)
            .map(|agent| (&agent.harness, agent.protection))
            .collect();
        in_use.dedup();
        for (harness, protection) in &in_use {
            writeln!(out, "  {}: {}", printable(harness), protection.describe(harness))?;
        }
        if !in_use.is_empty() {
            writeln!(out)?;
        }
        if audit.basis == Basis::NeverPinned {
            writeln!(
                out,
                "  {DIM}Nothing is pinned. After `inoculate pin`, changes to these files show.{DIM:#}\n"
            )?;
        }
    }
    if !audit.dormant.is_empty() {
        let paths: Vec<String> = audit.dormant.iter().map(|path| options.path(path)).collect();
        writeln!(
            out,
            "  {DIM}Not loaded now, but scanned: {}{DIM:#}\n",
            some_of(&paths, if options.all { usize::MAX } else { NAMES_SHOWN })
        )?;
    }
    Ok(())
}

fn table(out: &mut dyn Write, audit: &Audit, options: Options) -> io::Result<()> {
    let mut worst: HashMap<&str, Severity> = HashMap::new();
    for finding in audit.findings.iter().filter(|finding| finding.severity > Severity::Low) {
        worst.entry(&finding.path).or_insert(finding.severity);
    }
    let in_use: HashSet<&str> = audit
        .agents
        .iter()
        .filter(|agent| agent.in_use)
        .map(|agent| agent.harness.as_str())
        .collect();
    let fold = !options.all && audit.files.len() > UNFOLDED_ROWS;
    let are_alike = |one: &Entry, next: &Entry| {
        let is_plain = |entry: &Entry| {
            fold && entry.loaded != Loaded::Always && !worst.contains_key(entry.path.as_str())
        };
        is_plain(one)
            && is_plain(next)
            && family(&one.path) == family(&next.path)
            && (one.kind, one.pin, &one.harnesses, &one.rewritable_by)
                == (next.kind, next.pin, &next.harnesses, &next.rewritable_by)
    };
    let mut rows = vec![(DIM, HEADINGS.map(str::to_owned))];
    for group in audit.files.chunk_by(are_alike) {
        let style =
            worst.get(group[0].path.as_str()).map_or(Style::new(), |severity| style_of(*severity));
        rows.push((style, row(group, &in_use, options)));
    }

    let width = |column: usize| {
        rows.iter()
            .map(|(_, cells)| cells[column].width())
            .filter(|width| *width <= PATH_WIDTH)
            .max()
            .unwrap_or(0)
    };
    let widths: [usize; 7] = std::array::from_fn(width);
    for (style, cells) in &rows {
        let padded = cells.iter().zip(widths).enumerate().map(|(column, (cell, width))| {
            let gap = " ".repeat(width.saturating_sub(cell.width()));
            if column == TOKENS_COLUMN { gap + cell } else { format!("{cell}{gap}") }
        });
        writeln!(out, "  {style}{}{style:#}", padded.collect::<Vec<_>>().join("  ").trim_end())?;
    }
    if rows.len() <= audit.files.len() {
        writeln!(out, "  {DIM}--all lists every file{DIM:#}")?;
    }
    writeln!(out)
}

fn row(group: &[Entry], in_use: &HashSet<&str>, options: Options) -> [String; 7] {
    let entry = &group[0];
    let name = match &entry.imported_by {
        _ if group.len() > 1 => {
            format!("{}… ({})", options.path(family(&entry.path)), counted(group.len(), "file"))
        }
        Some(importer) => {
            format!("{} (from {})", options.path(&entry.path), options.path(importer))
        }
        None => options.path(&entry.path),
    };
    let tokens: usize = group
        .iter()
        .map(
            |entry| {
                if entry.loaded == Loaded::OnDemand { entry.tokens } else { entry.waking_tokens }
            },
        )
        .sum();
    let tokens = if tokens == 0 && entry.kind == Kind::Settings {
        "-".to_owned()
    } else {
        tokens.to_string()
    };

    let mut readers: Vec<String> =
        entry.harnesses.iter().map(|(name, _)| printable(name)).collect();
    readers.sort_by_key(|name| !in_use.contains(name.as_str()));
    let readers_in_use = readers.iter().filter(|name| in_use.contains(name.as_str())).count();
    let shown = if options.all { usize::MAX } else { readers_in_use.clamp(1, NAMES_SHOWN) };
    let edits = match entry {
        Entry { read_only: true, .. } => "read-only",
        Entry { world_writable: true, .. } => "anyone can",
        _ if entry.rewritable_by.is_empty() => "-",
        _ => "unasked",
    };
    [
        name,
        entry.kind.name().into(),
        entry.loaded.name().into(),
        tokens,
        some_of(&readers, shown),
        edits.into(),
        if entry.pin == PinState::Unpinned { "-" } else { entry.pin.name() }.into(),
    ]
}

/// The folder that holds a path's siblings: `.claude/skills/` for `.claude/skills/a/SKILL.md`.
fn family(path: &str) -> &str {
    let named = ["skills/", "agents/", "commands/", "rules/", "memory/", "node_modules/"];
    let end = named.iter().find_map(|name| Some(path.find(name)? + name.len()));
    &path[..end.or(path.find('/').filter(|at| *at > 0).map(|at| at + 1)).unwrap_or(path.len())]
}

fn totals(out: &mut dyn Write, audit: &Audit, options: Options) -> io::Result<()> {
    let awake = audit.agents.iter().filter(|agent| agent.in_use && agent.waking_tokens > 0);
    let totals: Vec<String> = awake
        .map(|agent| {
            let place = if agent.workspace == "." {
                String::new()
            } else {
                format!(" in {}", options.path(&agent.workspace))
            };
            format!("{}{place} {BOLD}{}{BOLD:#}", printable(&agent.harness), agent.waking_tokens)
        })
        .collect();
    if !totals.is_empty() {
        writeln!(
            out,
            "  Tokens on waking: {}\n",
            some_of(&totals, if options.all { usize::MAX } else { 8 })
        )?;
    }
    Ok(())
}

/// "a, b +3"
fn some_of(names: &[String], shown: usize) -> String {
    match names.split_at_checked(shown) {
        Some((first, rest)) if !rest.is_empty() => format!("{} +{}", first.join(", "), rest.len()),
        _ => names.join(", "),
    }
}
