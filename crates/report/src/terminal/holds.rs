//! Held actions, for the owner to decide on.

use std::io::{self, Write};

use inoculate_core::{Difference, Document, Hold, HoldStatus};

use super::{BOLD, DIM, Options, write_difference};
use crate::printable;

/// Writes why it was held, where its text came from, and what it would do.
pub fn hold(
    out: &mut dyn Write,
    hold: &Hold,
    changes: &[Difference],
    options: Options,
) -> io::Result<()> {
    let what = if hold.note.is_some() { "parked note" } else { "hold" };
    writeln!(
        out,
        "{BOLD}{what} {}{BOLD:#}: {} {}",
        hold.id,
        printable(&hold.agent),
        printable(&hold.reason)
    )?;
    let repeats = if hold.repeats > 0 {
        format!(", tried {} times", hold.repeats + 1)
    } else {
        String::new()
    };
    let machine =
        hold.machine.as_ref().map(|name| format!(" on {}", printable(name))).unwrap_or_default();
    let status = if hold.status == HoldStatus::Waiting {
        String::new()
    } else {
        format!(", {}", hold.status.name())
    };
    writeln!(
        out,
        "  {DIM}{:.0} in {}{machine}{repeats}{status}{DIM:#}",
        hold.time,
        options.path(&hold.workspace.to_string_lossy())
    )?;
    hold.sources.iter().try_for_each(|source| writeln!(out, "  {}", printable(source)))?;
    changes.iter().try_for_each(|change| write_difference(out, change, options))?;
    if !hold.is_write {
        writeln!(out, "Approving lets this call through once:")?;
        super::diff::write_text(out, &Document::from(hold.call.clone()), options)?;
    }
    writeln!(out)
}
