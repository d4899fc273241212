//! The HTTP API, and what each of the console's pages asks of it.

use serde_json::json;

use super::{Bed, Table};
use crate::Result;
use crate::http::Connection;

pub fn time(table: &mut Table, bed: &Bed) -> Result {
    let (server, token) = (bed.serve(None)?, bed.run("serve token --owner")?);
    let mut connection = Connection::to(server.address)?;
    let own = [
        ("scan a text", "scan", json!({"text": bed.scanned})),
        ("prompt", "prompt", json!({"agent": "scout", "files": ["CLAUDE.md"]})),
    ];
    let checks = bed.events()?.into_iter().map(|(feature, event)| (feature, "check", event));
    for (feature, operation, body) in own.into_iter().chain(checks) {
        let body = body.to_string();
        table.time(feature, "API", || connection.ask(operation, &body))?;
    }
    for (feature, paths) in [
        ("audit", "surface"),
        ("verify", "workspaces"),
        ("list holds", "holds"),
        ("verify the ledger", "ledger/verification"),
        ("trace the ledger and files", "strains"),
        ("console: a poll", "status"),
        ("console: Overview", "status holds alerts system-prompts workspaces strains"),
        ("console: Holds", "holds holds/1"),
        ("console: Agents", "workspaces surface"),
        ("console: Alerts", "alerts"),
        ("console: Outbreaks", "strains?html=true"),
        ("console: Ledger", "ledger"),
    ] {
        table.time(feature, "API", || {
            paths.split(' ').try_for_each(|path| {
                connection.send(&format!("GET /inoculate/api/{path}"), token.trim(), "")?;
                connection.reply().map(drop)
            })
        })?;
    }
    Ok(())
}
