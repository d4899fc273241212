//! Every feature through every interface that has it, at three sizes.

mod api;
mod bed;
mod commands;
mod hooks;
mod library;
mod outbreak;
mod packages;
mod peers;
mod table;

use bed::{Bed, SIZES};
use table::Table;

use crate::Result;

pub fn run(texts: &[String]) -> Result {
    let mut table = Table::default();
    for size in &SIZES {
        let bed = Bed::new(size, texts)?;
        // The order matters: the later ones add holds, and the last cleans a strain.
        for time in [
            peers::time,
            commands::time,
            api::time,
            library::time,
            packages::time,
            hooks::time,
            outbreak::time,
        ] {
            time(&mut table, &bed)?;
        }
    }
    table.print(&["Command", "Hook", "API", "Rust", "Python", "Node"]);
    table.print(&["wormhole-guard", "skill-scanner", "Floor"]);
    Ok(())
}
