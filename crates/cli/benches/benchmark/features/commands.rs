//! Whole runs of the command.

use super::table::nothing;
use super::{Bed, Table};
use crate::Result;

pub fn time(table: &mut Table, bed: &Bed) -> Result {
    for (feature, arguments) in [
        ("scan a text", "scan ../scanned.md"),
        ("scan the skills", "scan .claude/skills"),
        ("audit", "audit"),
        ("pin again", "pin"),
        ("verify", "verify"),
        ("prompt", "prompt CLAUDE.md"),
        ("list holds", "review --format json"),
        ("trace the ledger and files", "trace"),
    ] {
        table.time_process(feature, "Command", bed, bed.command(arguments), nothing)?;
    }
    for (feature, event) in bed.events()? {
        table.time_process(feature, "Command", bed, bed.command("check"), |_| {
            Ok(event.to_string())
        })?;
    }
    table.time_and_weigh("verify the ledger", bed, "log verify")
}
