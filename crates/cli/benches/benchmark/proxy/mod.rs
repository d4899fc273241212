//! The proxy's CPU and memory beside its peers', all on loopback.

mod provider;
mod proxies;
mod workload;

use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::http::Connection;
use crate::installation::Installation;
use crate::{Result, is_wanted};
use proxies::Proxy;
use workload::{Prose, Workload};

const CLIENTS: u64 = 4;
const WARM_UP: Duration = Duration::from_secs(1);
const MEASURED: Duration = Duration::from_secs(4);
const OPEN_STREAMS: u64 = 1000;

pub fn run(texts: &[String]) -> Result {
    // Apart, or requests would quote other agents' replies by chance.
    let (asked, answered) = texts.split_at(texts.len() / 2);
    let prose = Prose::new(asked);
    let (upstream, folder) =
        (provider::start(Arc::new(Prose::new(answered)))?, Installation::new()?);
    for start in [Proxy::inoculate, Proxy::nginx, Proxy::tensorzero, Proxy::litellm] {
        let Some(proxy) = start(&folder, upstream)? else { continue };
        for workload in Workload::ALL
            .into_iter()
            .filter(|workload| is_wanted(&format!("{} {}", proxy.name, workload.name())))
        {
            load(&proxy, &prose, &[workload], WARM_UP)?;
            let before = proxy.process.cpu();
            let mut waits = load(&proxy, &prose, &[workload], MEASURED)?;
            // Work that was put off counts too.
            std::thread::sleep(Duration::from_millis(1200));
            let each = (proxy.process.cpu() - before) / waits.len() as u32;
            waits.sort();
            println!(
                "| {} | {} | {} µs of CPU | median {} µs | {} requests |",
                proxy.name,
                workload.name(),
                each.as_micros(),
                waits[waits.len() / 2].as_micros(),
                waits.len()
            );
        }
    }
    let proxy = Proxy::inoculate(&folder, upstream)?.ok_or("it did not start")?;
    hold_streams(&proxy, &prose, "when new")?;
    let seconds: u64 = std::env::var("SOAK_SECONDS").map_or(Ok(0), |seconds| seconds.parse())?;
    for tenth in (1..=10).filter(|_| seconds > 0) {
        let count =
            load(&proxy, &prose, &Workload::ALL[..6], Duration::from_secs(seconds) / 10)?.len();
        println!(
            "| soak, {} s | {count} more requests | {} MB |",
            seconds * tenth / 10,
            proxy.process.megabytes("VmRSS").unwrap_or(0)
        );
    }
    if seconds > 0 { hold_streams(&proxy, &prose, "after the soak") } else { Ok(()) }
}

/// Returns how long each request took.
fn load(
    proxy: &Proxy,
    prose: &Prose,
    workloads: &[Workload],
    time: Duration,
) -> Result<Vec<Duration>> {
    let client = |number: u64| {
        let (mut connection, started, mut waits) =
            (Connection::to(proxy.address)?, Instant::now(), Vec::new());
        let mut talk = workload::Talk::new(prose, proxy.model);
        for workload in workloads.iter().cycle().take_while(|_| started.elapsed() < time) {
            let (body, sent) = (talk.next(*workload), Instant::now());
            let turn = if *workload == Workload::Relayed { waits.len() as u64 % 2 } else { 0 };
            connection.post(&proxy.path(number + turn * CLIENTS), &body)?;
            let reply = connection.reply()?;
            waits.push(sent.elapsed());
            talk.take(*workload, &reply)?;
        }
        std::io::Result::Ok(waits)
    };
    std::thread::scope(|scope| {
        let clients: Vec<_> =
            (0..CLIENTS).map(|number| scope.spawn(move || client(number))).collect();
        let waits = clients
            .into_iter()
            .map(|client| Ok(client.join().map_err(|_| "a client crashed")??));
        Ok(waits.collect::<Result<Vec<_>>>()?.concat())
    })
}

fn hold_streams(proxy: &Proxy, prose: &Prose, when: &str) -> Result {
    if !is_wanted("Inoculate open streams") {
        return Ok(());
    }
    let mut talk = workload::Talk::new(prose, proxy.model);
    let open = |number| {
        let mut connection = Connection::to(proxy.address)?;
        connection.post(&proxy.path(number), &talk.next(Workload::Endless))?;
        connection.head().map(|_| connection)
    };
    let streams = (0..OPEN_STREAMS).map(open).collect::<std::io::Result<Vec<_>>>()?;
    std::thread::sleep(Duration::from_secs(2));
    println!(
        "| {} open streams of 200 KB histories, {when} | {} MB |",
        streams.len(),
        proxy.process.megabytes("VmRSS").unwrap_or(0)
    );
    Ok(())
}
