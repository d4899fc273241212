//! The Rust library. The packages' scripts make the same calls.

use std::convert::Infallible;

use inoculate_core::{Document, Event, Ledger, PinOptions, Untrusted, scan_document, wrap};

use super::{Bed, Table};
use crate::Result;

const RUST: &str = "Rust";

pub fn time(table: &mut Table, bed: &Bed) -> Result {
    let (guard, ledger) = (bed.guard()?, Ledger::open(&bed.state())?);
    let (agent, message, kind) = (guard.conversation("scout"), &bed.message, Untrusted::Retrieved);
    let scan = || scan_document("", &Document::decode(bed.scanned.clone().into()));
    table.time("scan a text", RUST, || Ok::<_, Infallible>(scan()))?;
    table.time("wrap", RUST, || Ok::<_, Infallible>(wrap(kind, "page", message)))?;
    table.time("audit", RUST, || guard.audit(&|_| {}))?;
    table.time("pin again", RUST, || guard.pin(&PinOptions::default()))?;
    table.time("verify", RUST, || guard.verify())?;
    table.time("prompt", RUST, || agent.prompt().file("CLAUDE.md").assemble())?;
    table.time("delegate", RUST, || guard.conversation("lead").delegate("scout", message))?;
    table.time("screen 5 rows", RUST, || agent.screen(kind, "notes", &[message; 5]))?;
    table.time("list holds", RUST, || guard.holds(true))?;
    for (feature, event) in bed.events()? {
        let event = Event::parse(event.to_string().as_bytes())?;
        table.time(feature, RUST, || guard.check(&event))?;
    }
    table.time("verify the ledger", RUST, || ledger.verify(None))?;
    let memory = std::fs::read(bed.path("CLAUDE.md"))?;
    std::fs::write(bed.path("MEMORY.md"), memory)?;
    table.time("prompt of unapproved memory", RUST, || agent.prompt().file("MEMORY.md").assemble())
}
