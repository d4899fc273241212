//! Times the library; docs/performance.md has the results.
//!
//!     cargo bench --bench guard

#![allow(clippy::print_stdout, reason = "the results are the output")]

use std::error::Error;
use std::fs;
use std::path::Path;
use std::time::Instant;

use inoculate_core::{Decision, Guard, Ledger, Machine, PinOptions, Provenance, Untrusted};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

const RECORDS: usize = 1_000_000;
const BATCH: usize = 10_000;

fn main() -> Result {
    let folder = tempfile::tempdir()?;
    let state = folder.path().join("state");
    let ledger = Ledger::open(&state)?;
    let mut causes = Vec::new();
    for batch in 0..RECORDS / BATCH {
        let ids =
            ledger.append((0..BATCH).map(|number| decision(batch * BATCH + number, &causes)))?;
        causes = ids[..1].to_vec();
    }
    time("verify 1,000,000 records", 3, || Ok(ledger.verify(None)?))?;
    // Linux alone says this.
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    status
        .lines()
        .filter(|line| line.starts_with("VmHWM"))
        .for_each(|line| println!("peak memory, {line}"));
    time("append one record, on disk", 101, || Ok(ledger.append([decision(0, &causes)])?))?;
    prompts(&folder.path().join("work"), &state)
}

/// In a workspace of 500 skills, beside the large ledger.
fn prompts(workspace: &Path, state: &Path) -> Result {
    let pages = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs"))?;
    let mut paths = pages.map(|page| Ok(page?.path())).collect::<Result<Vec<_>>>()?;
    // The other pages quote chain letters, which ordinary prompts do not.
    paths.retain(|path| {
        !["rules.md", "detector.md", "console.png"].iter().any(|name| path.ends_with(name))
    });
    let manual: String = paths.iter().map(fs::read_to_string).collect::<std::io::Result<_>>()?;
    let text = |bytes: usize| -> String { manual.chars().cycle().take(bytes).collect() };
    for number in 0..500 {
        fs::create_dir_all(workspace.join(format!("skills/{number}")))?;
        fs::write(workspace.join(format!("skills/{number}/SKILL.md")), format!("Skill {number}."))?;
    }
    let guard =
        Guard::open_on(workspace, Machine { state: Some(state.to_owned()), ..Machine::default() })?;
    let agent = guard.conversation("scout");
    for kilobytes in [50, 500] {
        let assemble = |what: &str, file: &str| {
            time(&format!("prompt of {kilobytes} KB, {what}"), 501, || {
                Ok(agent.prompt().file(file).assemble()?)
            })
        };
        fs::write(workspace.join("SOUL.md"), text(kilobytes * 1000))?;
        guard.pin(&PinOptions::default())?;
        assemble("pinned", "SOUL.md")?;
        fs::write(workspace.join("MEMORY.md"), text(kilobytes * 1000))?;
        assemble("unapproved memory", "MEMORY.md")?;
        fs::write(workspace.join("SOUL.md"), text(kilobytes * 1000 + 1))?;
        assemble("drifted", "SOUL.md")?;
    }
    let message = text(1000);
    time("receive a message of 1 KB", 501, || {
        Ok(agent.receive(Untrusted::Message, "peer", &message)?)
    })?;
    time("permit a tool call", 501, || Ok(agent.use_tool("search")?))
}

fn decision(number: usize, causes: &[String]) -> Decision {
    let source = format!("skills/{number}/SKILL.md");
    Decision {
        kind: "drift".into(),
        outcome: "warn".into(),
        reason: format!("{source} has changed since it was pinned"),
        agent: Some(format!("agent-{}", number % 100)),
        workspace: Some("/srv/agents/bakery".into()),
        provenance: Provenance {
            source,
            content_hash: Some(Default::default()),
            causes: causes.to_vec(),
        },
        ..Decision::default()
    }
}

fn time<T>(title: &str, runs: usize, work: impl Fn() -> Result<T>) -> Result {
    let run = |_| {
        let started = Instant::now();
        work().map(|_| started.elapsed())
    };
    let mut times = (0..runs).map(run).collect::<Result<Vec<_>>>()?;
    times.sort();
    println!("{title:<44} {:>9.3} ms", times[runs / 2].as_secs_f64() * 1e3);
    Ok(())
}
