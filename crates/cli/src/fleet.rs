//! `inoculate fleet`

use std::io::{self, Write};

use inoculate_core::{Error, Guard, Machine, Membership};
use inoculate_report::printable;

use crate::arguments::{Fleet, FleetCommand};
use crate::status::{Outcome, Status, remark};

pub fn run(out: &mut dyn Write, machine: &Machine, arguments: Fleet) -> Outcome {
    let guard = Guard::open_on(".", machine.clone())?;
    let membership = machine.state.as_deref().map(Membership::read).transpose()?.flatten();
    match (arguments.command, membership) {
        (Some(FleetCommand::Join { url, token, name }), earlier) => {
            let name = name.or(earlier.map(|earlier| earlier.name));
            join(out, &guard, &given(url)?, token.map(given).transpose()?, name)
        }
        (Some(FleetCommand::Sync), None) => {
            Err(refusal("this machine is in no fleet; see `inoculate fleet join --help`"))
        }
        (Some(FleetCommand::Sync), Some(_)) => sync(out, &guard),
        (None, Some(Membership { name, server: Some(server), .. })) => {
            writeln!(out, "This machine, {}, reports to {server}.", printable(&name))?;
            out.flush()?;
            sync(out, &guard)
        }
        (None, membership) => list(out, &guard, membership),
    }
}

fn join(
    out: &mut dyn Write,
    guard: &Guard,
    url: &str,
    token: Option<String>,
    name: Option<String>,
) -> Outcome {
    match (url.split_once("://").map(|(scheme, _)| scheme), token) {
        (Some("postgres" | "postgresql"), None) => {
            let name =
                name.unwrap_or_else(|| gethostname::gethostname().to_string_lossy().into_owned());
            let joined = guard.join_database(url, &name)?;
            writeln!(
                out,
                "Joined as {name}. Records moved: {}. Holds moved: {}.",
                joined.records,
                joined.holds.len()
            )?;
            for (old, new) in joined.holds.iter().filter(|(old, new)| old != new) {
                writeln!(out, "hold {old} is now hold {new}")?;
            }
            writeln!(out, "Restart any server or program that is using this state folder.")?;
        }
        (Some(scheme @ ("http" | "https")), Some(token)) => {
            let name = guard.join_server(url, &token)?;
            writeln!(
                out,
                "Joined as {}. This machine's records and holds go to {url}.",
                printable(&name)
            )?;
            if scheme == "http" {
                remark("note", "that is plain HTTP; across a network, put TLS before the server");
            }
        }
        (Some("http" | "https"), None) => {
            return Err(refusal(
                "give --token; `inoculate serve token NAME --machine` on the server makes one",
            ));
        }
        _ => {
            return Err(refusal(
                "give a postgres:// URL, or a server's http(s):// URL with --token",
            ));
        }
    }
    Ok(Status::Fine)
}

fn sync(out: &mut dyn Write, guard: &Guard) -> Outcome {
    let failures = guard.sync()?;
    failures.iter().for_each(|failure| remark("warning", failure));
    writeln!(out, "This machine is up to date with its fleet.")?;
    Ok(Status::unless_failed(!failures.is_empty()))
}

fn list(out: &mut dyn Write, guard: &Guard, membership: Option<Membership>) -> Outcome {
    let members = guard.members()?;
    match membership {
        Some(membership) => {
            writeln!(out, "This machine, {}, shares a PostgreSQL database.", membership.name)?
        }
        None if members.is_empty() => {
            writeln!(out, "This machine is in no fleet, and its store is SQLite.")?
        }
        None => writeln!(out, "This machine's store is SQLite, and others report to it.")?,
    }
    for member in members {
        let way = if member.reports { "reports" } else { "shares " };
        writeln!(
            out,
            "  {}  {way}  seen {:.0}  {}",
            printable(&member.chain),
            member.seen,
            printable(&member.name)
        )?;
    }
    Ok(Status::Fine)
}

/// A secret on stdin stays out of the process list and the shell's history.
fn given(argument: String) -> io::Result<String> {
    let text = if argument == "-" {
        inoculate_harness::read_stream(io::stdin())?.text().to_owned()
    } else {
        argument
    };
    Ok(text.trim().to_owned())
}

fn refusal(why: &str) -> crate::status::Stop {
    Error::Fleet(why.to_owned()).into()
}
