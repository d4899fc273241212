//! Events a second through one and two servers, on loopback; docs/performance.md has the results.
//!
//!     [ONLY=WORDS] scripts/with-postgres cargo bench --bench fleet -- [ABSOLUTE PATH of lines of {"text"}]

#![allow(clippy::print_stdout, reason = "the results are the output")]

#[expect(dead_code, reason = "the proxy's benchmark uses the rest")]
#[path = "proxy/http.rs"]
mod http;
mod texts;

use std::io::{BufRead, BufReader};
use std::net::SocketAddr;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use texts::Result;

const CLIENTS: usize = 16;
const AGENTS: u32 = 10_000;
const WARM_UP: Duration = Duration::from_secs(1);
const MEASURED: Duration = Duration::from_secs(6);

struct Server {
    process: Child,
    address: SocketAddr,
    _folder: tempfile::TempDir,
}

fn main() -> Result {
    let prose = texts::given()?.join("\n\n");
    let postgres = std::env::var("INOCULATE_TEST_POSTGRES").ok();
    for (store, count) in [("SQLite", 1), ("PostgreSQL", 1), ("PostgreSQL", 2)] {
        for (traffic, held) in [("1 in 100 held", 1), ("all held", 100)] {
            let row = format!("{store}, {count} | {traffic}");
            let url =
                postgres.as_ref().map(|url| format!("{url}?schema=bench_{:x}", fastrand::u64(..)));
            if !row.contains(&std::env::var("ONLY").unwrap_or_default())
                || (store != "SQLite" && url.is_none())
            {
                continue;
            }
            let url = url.filter(|_| store != "SQLite");
            let servers =
                (0..count).map(|_| Server::start(url.as_deref())).collect::<Result<Vec<_>>>()?;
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
            (http::Connection::to(address)?, Instant::now(), Vec::new());
        while started.elapsed() < time {
            let (body, sent) = (event(prose, held).to_string(), Instant::now());
            connection.write(&format!(
                "POST /inoculate/api/check HTTP/1.1\r\ncontent-length: {}\r\n\r\n{body}",
                body.len()
            ))?;
            let reply = connection.reply()?;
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

impl Server {
    fn start(database: Option<&str>) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let workspace = folder.path().join("work");
        std::fs::create_dir(&workspace)?;
        std::fs::write(workspace.join("SOUL.md"), "I look after a bakery's orders.\n")?;
        let command = |arguments: &[&str]| {
            let mut command = Command::new(env!("CARGO_BIN_EXE_inoculate"));
            command
                .args(arguments)
                .current_dir(&workspace)
                .env_clear()
                .env("HOME", folder.path().join("home"));
            command
        };
        for arguments in
            database.map(|url| vec!["fleet", "join", url]).into_iter().chain([vec!["pin"]])
        {
            command(&arguments)
                .output()?
                .status
                .success()
                .then_some(())
                .ok_or("setting up failed")?;
        }
        let mut process =
            command(&["serve", "--listen", "127.0.0.1:0"]).stderr(Stdio::piped()).spawn()?;
        let mut lines = BufReader::new(process.stderr.take().ok_or("no stderr")?).lines();
        let address = lines
            .next()
            .ok_or("it did not start")??
            .trim_start_matches("listening: http://")
            .parse()?;
        std::thread::spawn(move || lines.count());
        Ok(Self { process, address, _folder: folder })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}
