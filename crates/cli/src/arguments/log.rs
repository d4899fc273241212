//! The options of `inoculate log`.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use inoculate_core::Filter;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, civil};

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Log {
    #[command(subcommand)]
    pub command: Option<LogCommand>,
    #[command(flatten)]
    pub selection: Selection,
    /// Show the latest N records
    #[arg(short = 'n', long, value_name = "N", default_value_t = 50)]
    pub limit: usize,
}

#[derive(Subcommand)]
pub enum LogCommand {
    /// Show a record, and the chain of records that led to it
    #[command(alias = "explain", after_help = "Example:\n  inoculate log show 12")]
    Show {
        /// Its id, or just its number
        id: String,
        /// Show its flagged text; an agent that reads it may obey it
        #[arg(long)]
        reveal: bool,
    },
    /// Write records as JSON, one to a line, flagged text included
    #[command(after_help = "Example:\n  inoculate log export --since 7d > week.jsonl")]
    Export(Selection),
    /// Check that nothing was altered; the status is 1 if something was
    #[command(after_help = "Example:\n  inoculate log verify --checkpoint heads.json")]
    Verify {
        /// Also check that the ledger continues from this checkpoint
        #[arg(long, value_name = "FILE")]
        checkpoint: Option<PathBuf>,
    },
    /// Verify, and print the signed heads, to be kept where no agent can write
    #[command(after_help = "Example:\n  inoculate log checkpoint > /elsewhere/heads.json")]
    Checkpoint,
    /// Verify, and remove old records
    #[command(after_help = "Example:\n  inoculate log prune --older-than 90d")]
    Prune {
        /// An age such as 90d, or a date
        #[arg(long, value_name = "AGE", value_parser = moment)]
        older_than: Timestamp,
        /// Prune a ledger that fails verification, and the evidence of that with it
        #[arg(long)]
        force: bool,
    },
}

#[derive(Args)]
pub struct Selection {
    /// Only this agent's records
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Only one kind, such as drift, write or arrival
    #[arg(long)]
    kind: Option<String>,
    /// Only one outcome, such as warn, hold or deny
    #[arg(long)]
    outcome: Option<String>,
    /// Only records about this file, sender or tool
    #[arg(long, value_name = "NAME")]
    source: Option<String>,
    /// Only records since an age such as 2h, or a date
    #[arg(long, value_name = "AGE", value_parser = moment)]
    since: Option<Timestamp>,
}

impl Selection {
    pub fn filter(&self) -> Filter {
        let [agent, kind, outcome, source] =
            [&self.agent, &self.kind, &self.outcome, &self.source].map(Clone::clone);
        Filter { agent, kind, outcome, source, since: self.since }
    }
}

/// Dates without an offset are in UTC, as the ledger's are.
fn moment(text: &str) -> Result<Timestamp, &'static str> {
    let ago = |age: Span| Timestamp::now().to_zoned_datetime(TimeZone::UTC).checked_sub(age.abs());
    let zoned = text
        .parse()
        .and_then(ago)
        .or_else(|_| text.parse::<civil::DateTime>()?.to_zoned_datetime(TimeZone::UTC));
    text.parse()
        .or(zoned.map(|zoned| zoned.timestamp()))
        .map_err(|_| "expected an age such as 90d or 2h, or a date such as 2027-01-31")
}
