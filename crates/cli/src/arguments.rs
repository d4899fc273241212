//! The command line.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};
use inoculate_core::Severity;

const EXIT_STATUS: &str =
    "Exit status: 0 fine; 1 findings at or above --fail-on; 2 something could not be checked.";

/// Keeps self-propagating instructions ("mind viruses") out of AI agents' memory.
#[derive(Parser)]
#[command(version, after_help = EXIT_STATUS)]
pub struct Arguments {
    /// Run as if started in this folder
    #[arg(short = 'C', global = true, value_name = "DIR")]
    pub folder: Option<PathBuf>,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Show what agents load on waking, who can change it, and whether any of it spreads itself
    #[command(after_help = format!("Examples:\n  inoculate audit\n  inoculate audit ~/.openclaw/workspace --format sarif\n\n{EXIT_STATUS}"))]
    Audit(Audit),
    /// Look for self-propagating and hidden text in files, folders, stdin or JSON Lines
    #[command(after_help = format!("Examples:\n  inoculate scan downloaded-skill/\n  inoculate scan --jsonl messages.jsonl --format jsonl\n\n{EXIT_STATUS}"))]
    Scan(Scan),
}

#[derive(Args)]
pub struct Audit {
    /// The folder where the agents work
    #[arg(default_value = ".")]
    pub dir: PathBuf,
    #[arg(long, value_enum, default_value_t)]
    pub format: AuditFormat,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Args)]
pub struct Scan {
    /// Files and folders; `-` or nothing reads stdin
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Read lines of {"id", "text"} from this file, or from stdin with `-`
    #[arg(long, value_name = "FILE", conflicts_with = "paths")]
    pub jsonl: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    pub format: ScanFormat,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Args)]
pub struct Output {
    /// Exit with status 1 on a finding this severe: low, medium or high
    #[arg(long, value_name = "SEVERITY", default_value = "high")]
    pub fail_on: Severity,
    /// Show every file and finding on its own
    #[arg(long)]
    pub all: bool,
    /// Show flagged passages whole; an agent that reads them may obey them
    #[arg(long)]
    pub reveal: bool,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum AuditFormat {
    #[default]
    Text,
    Json,
    Sarif,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum ScanFormat {
    #[default]
    Text,
    Jsonl,
    Json,
    Sarif,
}
