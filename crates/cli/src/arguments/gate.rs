//! The options of the commands that set the gate up and work with it.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use inoculate_harness::hooks::HOOKED;

use super::VerifyFormat;

#[derive(Args)]
pub struct Init {
    /// Set this harness up, and not those that are in use; may be repeated
    #[arg(long, value_name = "NAME")]
    pub harness: Vec<String>,
    #[command(flatten)]
    pub dry_run: DryRun,
}

#[derive(Args)]
pub struct DryRun {
    /// Show the changes, and make none
    #[arg(long)]
    pub dry_run: bool,
}

#[derive(Args)]
pub struct Hook {
    #[arg(value_parser = HOOKED)]
    pub harness: String,
    /// The state folder, in place of INOCULATE_HOME
    #[arg(long, value_name = "DIR")]
    pub state: Option<PathBuf>,
}

#[derive(Args)]
pub struct Review {
    #[command(subcommand)]
    pub command: Option<ReviewCommand>,
    /// Also list what has been approved or rejected
    #[arg(long)]
    pub all: bool,
    /// Show flagged passages and secrets; an agent that reads them may obey them
    #[arg(long, global = true)]
    pub reveal: bool,
    #[arg(long, value_enum, default_value_t, global = true)]
    pub format: VerifyFormat,
}

#[derive(Subcommand)]
pub enum ReviewCommand {
    /// Show one hold
    #[command(after_help = "Example:\n  inoculate review show 3")]
    Show {
        /// Its number
        id: i64,
    },
    /// Apply a held write and pin it, add a parked note, or let the same call through once
    #[command(
        after_help = "Examples:\n  inoculate review approve 3 4\n  inoculate review approve --parked"
    )]
    Approve {
        #[command(flatten)]
        selected: Selected,
        /// Approve a write that adds a high finding
        #[arg(long, requires = "reason")]
        force: bool,
        /// Why, for the ledger
        #[arg(long, value_name = "TEXT", requires = "force", value_parser = super::pins::not_blank)]
        reason: Option<String>,
    },
    /// Take holds off the list; they are still kept
    #[command(after_help = "Example:\n  inoculate review reject 3")]
    Reject(Selected),
}

#[derive(Args)]
pub struct Selected {
    /// The numbers of holds
    #[arg(value_name = "ID", required_unless_present = "parked")]
    pub ids: Vec<i64>,
    /// Every parked note that is waiting
    #[arg(long)]
    pub parked: bool,
}
