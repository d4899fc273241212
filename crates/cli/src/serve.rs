//! `inoculate serve`

use std::io::{IsTerminal, Write, stderr};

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
        Some(ServeCommand::Token { agent: Some(agent), .. }) => {
            writeln!(out, "{}", tokens.issue(&agent)?)?
        }
        None => {
            let options = Options {
                address: arguments.listen,
                upstream: arguments.upstream,
                requires_tokens: arguments.require_tokens,
                tell: remark,
            };
            let server = Server::bind(guard, machine.clone(), options)?;
            let greeting = greeting(&server, &tokens.owner()?)?;
            server.run(|| greeting.iter().for_each(|(word, line)| remark(word, line)))?;
        }
    }
    Ok(Status::Fine)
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
