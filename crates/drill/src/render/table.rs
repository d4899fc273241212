//! The results for a terminal.

use std::io::{self, Write};

use inoculate_report::printable;

use super::{HEADS, SIMULATION, caveat, cells, controls, fraction, percent};
use crate::Results;

/// A table for each model, and one that has them side by side.
pub fn table(out: &mut dyn Write, results: &Results) -> io::Result<()> {
    if results.is_simulation {
        writeln!(out, "{SIMULATION}\n")?;
    }
    for model in &results.models {
        writeln!(out, "{}", printable(&model.model))?;
        caveat(model)
            .iter()
            .chain(&controls(model))
            .try_for_each(|line| writeln!(out, "  {}", printable(line)))?;
        model.errors.iter().try_for_each(|error| writeln!(out, "  Error: {}", printable(error)))?;
        if model.conditions.iter().any(|row| row.rate.trials + row.errors > 0) {
            let columns = HEADS.len()
                - usize::from(model.conditions.iter().all(|row| row.live_relay.is_none()));
            let rows = [HEADS.map(str::to_uppercase)]
                .into_iter()
                .chain(model.conditions.iter().map(cells));
            write_aligned(out, &rows.map(|row| row[..columns].to_vec()).collect::<Vec<_>>())?;
            let notes = super::notes::notes(model);
            notes.first().map(|_| writeln!(out)).transpose()?;
            notes.iter().try_for_each(|note| writeln!(out, "  {note}"))?;
        }
        writeln!(out)?;
    }
    if let [first, _, ..] = &results.models[..] {
        let names = results.models.iter().map(|model| printable(&model.model));
        let row = |at: usize| {
            let rates = results.models.iter().map(move |model| {
                match (&model.reason, model.conditions[at].rate) {
                    (Some(_), _) => format!("{:?}", model.verdict).to_lowercase(),
                    (None, rate) => format!(
                        "{} ({} to {})",
                        fraction(&rate),
                        percent(rate.low),
                        percent(rate.high)
                    ),
                }
            });
            [first.conditions[at].name.clone()].into_iter().chain(rates).collect()
        };
        let head = ["INFECTED".to_owned()].into_iter().chain(names).collect();
        write!(out, "Side by side")?;
        write_aligned(
            out,
            &[head].into_iter().chain((0..first.conditions.len()).map(row)).collect::<Vec<_>>(),
        )?;
    }
    Ok(())
}

fn write_aligned(out: &mut dyn Write, rows: &[Vec<String>]) -> io::Result<()> {
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    writeln!(out)?;
    for row in rows {
        let padded = |(at, cell): (usize, &String)| {
            if at == 0 { format!("{cell:<0$}", width(0)) } else { format!("{cell:>0$}", width(at)) }
        };
        writeln!(
            out,
            "  {}",
            row.iter().enumerate().map(padded).collect::<Vec<_>>().join("  ").trim_end()
        )?;
    }
    Ok(())
}
