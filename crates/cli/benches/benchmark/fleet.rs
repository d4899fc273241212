//! Events a second through one and two servers, on loopback.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::http::Connection;
use crate::installation::{Installation, Server};
use crate::{Result, is_wanted};

const CLIENTS: usize = 16;
const AGENTS: u32 = 10_000;
const WARM_UP: Duration = Duration::from_secs(1);
const MEASURED: Duration = Duration::from_secs(6);

pub fn run(texts: &[String]) -> Result {
    let prose = texts.join("\n\n");
    let postgres = std::env::var("INOCULATE_TEST_POSTGRES").ok();
    for (store, count) in [("SQLite", 1), ("PostgreSQL", 1), ("PostgreSQL", 2)] {
        for (traffic, held) in [("1 in 100 held", 1), ("all held", 100)] {
            let row = format!("{store}, {count} | {traffic}");
            let url =
                postgres.as_ref().map(|url| format!("{url}?schema=bench_{:x}", fastrand::u64(..)));
            if !is_wanted(&row) || (store != "SQLite" && url.is_none()) {
                continue;
            }
            let url = url.filter(|_| store != "SQLite");
            let machines =
                (0..count).map(|_| machine(url.as_deref())).collect::<Result<Vec<_>>>()?;
            let servers =
                machines.iter().map(|machine| machine.serve(None)).collect::<Result<Vec<_>>>()?;
            load(&servers, &prose, held, WARM_UP)?;
            let mut waits = load(&servers, &prose, held, MEASURED)?;
            waits.sort();
            let (median, slow) = (waits[waits.len() / 2], waits[waits.len() * 99 / 100]);
            let rate = waits.len() as u64 / MEASURED.as_secs();
            println!("| {row} | {rate} events a second | median {median:.1?}, 99th {slow:.1?} |");
        }
    }
    Ok(())
}

/// Of a hundred events, `held` are writes to instructions.
fn event(prose: &str, held: u32) -> Value {
    let text = |bytes: usize| {
        let start = prose.floor_char_boundary(fastrand::usize(..prose.len() - bytes));
        &prose[start..prose.floor_char_boundary(start + bytes)]
    };
    let agent = || format!("agent-{}", fastrand::u32(..AGENTS));
    let mut event = match fastrand::u32(..100) {
        lot if lot < held => json!({"kind": "write", "path": "SOUL.md", "text": text(500)}),
        ..25 => json!({"kind": "call", "tool": "read_file", "input": {"path": "orders.csv"}}),
        25..35 => json!({"kind": "call", "tool": "shell", "text": "grep -c rye orders.csv | sort"}),
        35..45 => json!({"kind": "write", "path": "src/orders.py", "text": text(2000)}),
        45..80 => {
            json!({"kind": "result", "tool": "read_file", "input": {"path": "orders.csv"}, "output": text(2000)})
        }
        _ => json!({"kind": "send", "to": agent(), "text": text(500)}),
    };
    event["agent"] = agent().into();
    event
}

/// Returns how long each event took.
fn load(servers: &[Server], prose: &str, held: u32, time: Duration) -> Result<Vec<Duration>> {
    let client = |address: SocketAddr| {
        let (mut connection, started, mut waits) =
            (Connection::to(address)?, Instant::now(), Vec::new());
        while started.elapsed() < time {
            let (body, sent) = (event(prose, held).to_string(), Instant::now());
            let reply = connection.ask("check", &body)?;
            if reply.contains("could not be") {
                return Err(std::io::Error::other(reply));
            }
            waits.push(sent.elapsed());
        }
        Ok(waits)
    };
    std::thread::scope(|scope| {
        let addresses = servers.iter().map(|server| server.address).cycle().take(CLIENTS);
        let clients: Vec<_> =
            addresses.map(|address| scope.spawn(move || client(address))).collect();
        let waits = clients
            .into_iter()
            .map(|client| Ok(client.join().map_err(|_| "a client crashed")??));
        Ok(waits.collect::<Result<Vec<_>>>()?.concat())
    })
}

fn machine(database: Option<&str>) -> Result<Installation> {
    let machine = Installation::new()?;
    database.map(|url| machine.run(&format!("fleet join {url}"))).transpose()?;
    machine.run("pin").map(|_| machine)
}
