//! The options of `fleet`.

use clap::{Args, Subcommand};

#[derive(Args)]
pub struct Fleet {
    #[command(subcommand)]
    pub command: Option<FleetCommand>,
}

#[derive(Subcommand)]
pub enum FleetCommand {
    /// Move this machine's store into a PostgreSQL database, or have it report to a server
    #[command(
        after_help = "Examples:\n  inoculate fleet join postgres://inoculate:PASSWORD@db.internal/inoculate\n  inoculate fleet join https://guard.internal --token - < token.txt"
    )]
    Join {
        /// postgres://… for the database, http(s)://… for a server, or `-` to read it from stdin
        url: String,
        /// For a server, from `inoculate serve token NAME --machine`; `-` reads it from stdin
        #[arg(long)]
        token: Option<String>,
        /// For a database, this machine's name there; by default its host name
        #[arg(long, value_parser = super::serve::name, conflicts_with = "token")]
        name: Option<String>,
    },
    /// Report now, and carry out what was approved on other machines
    #[command(after_help = "Example:\n  inoculate fleet sync")]
    Sync,
}
