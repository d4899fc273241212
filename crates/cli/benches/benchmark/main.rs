//! What `scripts/benchmark` runs; docs/performance.md has the method and the results.

#![allow(clippy::print_stdout, reason = "the results are the output")]

mod features;
mod fleet;
mod http;
mod installation;
mod noise;
mod proxy;
mod texts;

use std::env;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result {
    let named: Vec<String> = env::args().skip(1).filter(|word| !word.starts_with("--")).collect();
    let texts = texts::given()?;
    match &named.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] => features::run(&texts)
            .and_then(|()| proxy::run(&texts))
            .and_then(|()| fleet::run(&texts)),
        ["features"] => features::run(&texts),
        ["proxy"] => proxy::run(&texts),
        ["fleet"] => fleet::run(&texts),
        ["noise", conversations] => noise::run(conversations.as_ref()),
        _ => Err("give nothing, or one of: features, proxy, fleet, noise FILE".into()),
    }
}

/// `ONLY` keeps the rows that have any of its phrases, which `;` separates.
fn is_wanted(row: &str) -> bool {
    env::var("ONLY").unwrap_or_default().split(';').any(|phrase| row.contains(phrase))
}

/// A program from a package's virtual environment, in the folder that `PEERS` names.
fn peer(package: &str, program: &str) -> Option<std::process::Command> {
    let path = std::path::Path::new(&env::var_os("PEERS")?).join(package).join("bin").join(program);
    path.exists().then(|| std::process::Command::new(path))
}
