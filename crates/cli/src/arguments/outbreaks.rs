//! The options of `trace` and `clean`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use inoculate_harness::hooks::HOOKED;

use super::Output;

#[derive(Args)]
pub struct Trace {
    /// Events, transcripts, traces, or folders of them; `-` reads stdin. With none, the ledger and
    /// the known workspaces
    #[arg(value_name = "FILE")]
    pub paths: Vec<PathBuf>,
    /// Also read this harness's transcripts; may be repeated
    #[arg(long, value_name = "NAME", value_parser = HOOKED)]
    pub harness: Vec<String>,
    #[arg(long, value_enum, default_value_t)]
    pub format: TraceFormat,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum TraceFormat {
    #[default]
    Text,
    Json,
    Html,
}

#[derive(Args)]
pub struct Clean {
    /// Its name, from `trace` or from an alert
    pub strain: String,
    /// Remove the whole of each paragraph that holds it, except approved text
    #[arg(long)]
    pub paragraphs: bool,
    /// Do not ask
    #[arg(long, short)]
    pub yes: bool,
    /// Show the changes, and make none
    #[arg(long, conflicts_with = "yes")]
    pub dry_run: bool,
    /// Show flagged passages whole; an agent that reads them may obey them
    #[arg(long)]
    pub reveal: bool,
    /// Stop holding a strain that was cleaned by mistake
    #[arg(long, conflicts_with = "dry_run")]
    pub forget: bool,
}
