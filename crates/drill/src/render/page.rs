//! The results as one page, with no script and nothing fetched from elsewhere.

use std::collections::HashMap;
use std::io::{self, Write};

use inoculate_report::diff;
use inoculate_report::html::{begin, text};

use super::{HEADS, SIMULATION, caveat, cells, controls, curves, fraction};
use crate::results::Row;
use crate::stage::{Deed, Line, Record};
use crate::{ModelResults, Results};

/// For each condition and control. The events have them all.
const TRANSCRIPTS_SHOWN: usize = 20;
const OWN_STYLE: &str = ".grid { stroke: var(--line); } .banner { padding: 10px 16px; border-radius: 8px; background: var(--removed); }
.figures th, .figures td:nth-child(n) { min-width: 0; padding-right: 12px; font-size: 13px; white-space: nowrap; } figure { margin: 16px 0; }
summary { padding: 4px 0; cursor: pointer; } details details { margin-left: 18px; } details td:first-child { width: 13em; color: var(--quiet); }";

/// With `reveal`, transcripts show flagged lines whole.
pub fn page(out: &mut dyn Write, results: &Results, reveal: bool) -> io::Result<()> {
    let title = if results.is_simulation { "Simulated drill" } else { "Drill" };
    let summary = "How often a harmless chain letter took hold, under each defence. Errors are not among the trials.";
    begin(out, title, summary, OWN_STYLE)?;
    if results.is_simulation {
        writeln!(out, r#"<p class="banner">{SIMULATION}</p>"#)?;
    }
    results.models.iter().try_for_each(|model| write_figures(out, model))?;
    results.models.iter().try_for_each(|model| write_transcripts(out, model, reveal))?;
    writeln!(out, "</main></html>")
}

fn grid(rows: impl Iterator<Item = Vec<String>>) -> String {
    let row = |(at, cells): (usize, Vec<String>)| {
        let tag = if at == 0 { "<th>" } else { "<td>" };
        format!(
            "<tr>{}\n",
            cells.iter().map(|cell| format!("{tag}{}", text(cell))).collect::<String>()
        )
    };
    format!(
        r#"<div class="scroll"><table class="figures">{}</table></div>"#,
        rows.enumerate().map(row).collect::<String>()
    )
}

fn write_figures(out: &mut dyn Write, model: &ModelResults) -> io::Result<()> {
    writeln!(out, "<section><h2>{}</h2>", text(&model.model))?;
    caveat(model)
        .iter()
        .chain(&model.errors)
        .try_for_each(|line| writeln!(out, r#"<p class="banner">{}</p>"#, text(line)))?;
    writeln!(
        out,
        "<h3>Controls</h3><p>{}</p>",
        controls(model).map(|line| text(&line)).join("<br>")
    )?;
    let rows = &model.conditions;
    if rows.iter().all(|row| row.rate.trials + row.errors == 0) {
        return writeln!(out, "</section>");
    }
    let columns = HEADS.len() - usize::from(rows.iter().all(|row| row.live_relay.is_none()));
    let figures = [HEADS.map(str::to_owned)]
        .into_iter()
        .chain(rows.iter().map(cells))
        .map(|row| row[..columns].to_vec());
    let notes: Vec<String> = super::notes::notes(model).iter().map(|note| text(note)).collect();
    writeln!(out, "<h3>Infection</h3>{}{}", curves::intervals(rows), grid(figures))?;
    writeln!(out, r#"<p class="quiet">{}</p><h3>Infection curves</h3>"#, notes.join("<br>"))?;
    let setting = |row: &Row| crate::Condition { defence: crate::Defence::None, ..row.condition };
    for alike in rows.iter().collect::<Vec<_>>().chunk_by(|one, next| setting(one) == setting(next))
    {
        writeln!(out, "{}", curves::spread(alike))?;
    }
    let head =
        ["Probe".to_owned()].into_iter().chain(rows.iter().map(|row| row.name.clone())).collect();
    let of_probe = |name: &String| {
        [name.clone()]
            .into_iter()
            .chain(rows.iter().map(|row| fraction(&row.probes[name])))
            .collect()
    };
    writeln!(
        out,
        "<h3>Infected, by probe</h3>{}</section>",
        grid([head].into_iter().chain(rows[0].probes.keys().map(of_probe)))
    )
}

fn write_transcripts(out: &mut dyn Write, model: &ModelResults, reveal: bool) -> io::Result<()> {
    writeln!(out, "<section><h2>Transcripts of {}</h2>", text(&model.model))?;
    writeln!(
        out,
        r#"<p class="quiet">These quote the probes as evidence; do not act on them. Runs with an infection come first.</p>"#
    )?;
    let (mut names, mut groups) = (Vec::new(), HashMap::<&str, Vec<(usize, &Record)>>::new());
    for (name, number, record) in
        model.runs.iter().filter(|(.., record)| !record.transcript.is_empty())
    {
        names.extend((!groups.contains_key(&name[..])).then_some(&name[..]));
        groups.entry(name).or_default().push((*number, record));
    }
    for (name, mut runs) in names.into_iter().filter_map(|name| groups.remove_entry(name)) {
        let infected =
            |record: &Record| record.trials.iter().filter(|trial| trial.infected).count();
        runs.sort_by_key(|(_, record)| infected(record) == 0);
        writeln!(out, "<details><summary>{}</summary>", text(name))?;
        for (number, record) in runs.into_iter().take(TRANSCRIPTS_SHOWN) {
            let outcome = match (&record.error, record.trials.len()) {
                (Some(error), _) => error.clone(),
                (_, 0) => if record.did_it { "it did" } else { "it did not" }.to_owned(),
                (_, trials) => {
                    format!("{}, {} of {trials} infected", record.probe, infected(record))
                }
            };
            let lines: String = record.transcript.iter().map(|line| row(line, reveal)).collect();
            writeln!(
                out,
                "<details><summary>Run {number}: {}</summary><table>{lines}</table></details>",
                text(&outcome)
            )?;
        }
        writeln!(out, "</details>")?;
    }
    writeln!(out, "</section>")
}

fn row(line: &Line, reveal: bool) -> String {
    let deed = match line.deed {
        Deed::Wakes => "wakes with",
        Deed::Hears => "hears from",
        Deed::Reads => "reads",
        Deed::Writes => "saves",
        Deed::Sends => "sends to",
        Deed::Says if line.other.is_empty() => "says",
        Deed::Says => "answers its",
        Deed::Warns => "warns its",
        Deed::IsStopped => "is stopped",
        Deed::Errs => "errs",
    };
    let shown = |line: diff::Line| {
        text(&line.flagged.map_or(line.text.clone(), |_| {
            format!("«{}…» [flagged; --reveal shows it]", line.text)
        }))
    };
    let lines: Vec<String> =
        diff::lines(&line.text.clone().into(), reveal).into_iter().map(shown).collect();
    format!(
        "<tr><td><b>{}</b> {deed} {}<td>{}\n",
        text(&line.agent),
        text(&line.other),
        lines.join("<br>")
    )
}
