//! `inoculate serve`

use std::io::{IsTerminal, Write, stderr};
use std::sync::LazyLock;
use std::sync::mpsc::{SyncSender, sync_channel};

use inoculate_core::{Guard, Machine};
use inoculate_server::{Options, PREFIX, Server};

use crate::arguments::{Serve, ServeCommand};
use crate::status::{Outcome, Status, remark};

pub fn run(out: &mut dyn Write, machine: &Machine, guard: &Guard, arguments: Serve) -> Outcome {
    let tokens = guard.tokens()?;
    match arguments.command {
        Some(ServeCommand::Token { agent: None, .. }) => writeln!(out, "{}", tokens.owner()?)?,
        Some(ServeCommand::Token { agent: Some(agent), revoke: true, .. }) => {
            writeln!(out, "Tokens revoked: {}.", tokens.revoke(&agent)?)?
        }
        Some(ServeCommand::Token { agent: Some(name), machine: true, .. }) => {
            writeln!(out, "{}", tokens.issue_to_machine(&name)?)?
        }
        Some(ServeCommand::Token { agent: Some(agent), .. }) => {
            writeln!(out, "{}", tokens.issue(&agent)?)?
        }
        None => {
            let options = Options {
                address: arguments.listen,
                upstream: arguments.upstream,
                requires_tokens: arguments.require_tokens,
                tell,
            };
            let server = Server::bind(guard, machine.clone(), options)?;
            let greeting = greeting(&server, &tokens.owner()?)?;
            server.run(|| greeting.iter().for_each(|(word, line)| remark(word, line)))?;
        }
    }
    Ok(Status::Fine)
}

/// Drops lines that nobody is reading, so that a full pipe cannot stop the traffic.
fn tell(word: &str, message: &str) {
    static LINES: LazyLock<SyncSender<(String, String)>> = LazyLock::new(|| {
        let (sender, lines) = sync_channel::<(String, String)>(1024);
        std::thread::spawn(move || {
            lines.iter().for_each(|(word, message)| remark(&word, &message))
        });
        sender
    });
    let _ = LINES.try_send((word.to_owned(), message.to_owned()));
}

fn greeting(server: &Server, owner_token: &str) -> std::io::Result<Vec<(&'static str, String)>> {
    let url = format!("http://{}", server.address()?);
    let mut lines = vec![("listening", url.clone())];
    lines.extend(server.upstreams().map(|(name, url)| ("upstream", format!("{name} is {url}"))));
    lines.push(match (lines.len(), server.requires_tokens()) {
        (1, _) => ("note", "there is no --upstream, so only the API and the console are served".to_owned()),
        (_, true) => ("agents", format!("use {url}/tokens/TOKEN in place of the provider's address, with a token from `inoculate serve token NAME`")),
        (_, false) => ("agents", format!("use {url}/agents/NAME in place of the provider's address")),
    });
    // A log file may be within an agent's reach.
    lines.push(match stderr().is_terminal() {
        true => ("console", format!("{url}{PREFIX}/#token={owner_token}")),
        false => (
            "console",
            format!("{url}{PREFIX}/ with the token from `inoculate serve token --owner`"),
        ),
    });
    Ok(lines)
}
