//! The Python and Node packages, which `scripts/benchmark` has built.

use std::env;
use std::process::Command;

use super::{Bed, Table};
use crate::installation::output_of;
use crate::{Result, is_wanted};

const BINDINGS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../bindings");

pub fn time(table: &mut Table, bed: &Bed) -> Result {
    let Some(python) = env::var_os("PYTHON") else { return Ok(()) };
    for (interface, program, script) in [
        ("Python", python, "python/benches/features.py"),
        ("Node", "node".into(), "node/benches/features.mjs"),
    ] {
        if is_wanted(&format!("{interface}: ")) {
            let mut command = Command::new(program);
            command.arg(format!("{BINDINGS}/{script}"));
            take_figures(table, interface, bed, command)?;
        }
    }
    Ok(())
}

/// From a script that prints lines of a feature, a tab and milliseconds.
pub fn take_figures(
    table: &mut Table,
    interface: &'static str,
    bed: &Bed,
    script: Command,
) -> Result {
    let output = output_of(&mut bed.inside(script))?;
    for (feature, figure) in output.lines().filter_map(|line| line.split_once('\t')) {
        table.add(feature, interface, figure.parse()?);
    }
    if output.is_empty() { Err(format!("the {interface} script failed").into()) } else { Ok(()) }
}
