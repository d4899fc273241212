//! The options of `serve`.

use std::net::{SocketAddr, ToSocketAddrs};

use clap::{Args, Subcommand};

use super::Strictness;

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Serve {
    #[command(subcommand)]
    pub command: Option<ServeCommand>,
    /// Where to listen; on any address but loopback, agents need tokens
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8470", value_parser = address)]
    pub listen: SocketAddr,
    /// The provider; each request's path is added to this as it came
    #[arg(long, value_name = "URL")]
    pub upstream: Option<String>,
    /// Have agents bring tokens on loopback too, as they must behind a reverse proxy
    #[arg(long)]
    pub require_tokens: bool,
    #[command(flatten)]
    pub strictness: Strictness,
}

#[derive(Subcommand)]
pub enum ServeCommand {
    /// Print a new token for an agent or a machine, or the owner's
    #[command(
        after_help = "Examples:\n  inoculate serve token scout\n  inoculate serve token scout --revoke\n  inoculate serve token --owner"
    )]
    Token {
        /// The agent's name
        #[arg(required_unless_present = "owner", value_parser = name)]
        agent: Option<String>,
        /// The name is a machine's, which will report with `inoculate fleet join`
        #[arg(long, conflicts_with = "owner")]
        machine: bool,
        /// End all of the agent's tokens instead
        #[arg(long)]
        revoke: bool,
        /// Print the token for the console and the owner's API; never give it to an agent
        #[arg(long, conflicts_with_all = ["agent", "revoke"])]
        owner: bool,
    },
}

fn address(written: &str) -> Result<SocketAddr, &'static str> {
    let found =
        written.to_socket_addrs().ok().and_then(|found| found.min_by_key(SocketAddr::is_ipv6));
    found.ok_or("give a host and a port, such as 127.0.0.1:8470")
}

pub fn name(written: &str) -> Result<String, &'static str> {
    inoculate_server::check_name(written).map(|()| written.to_owned())
}
