//! The options of the commands that work on pins and prompts.

use std::path::PathBuf;

use clap::{Args, ValueEnum};

#[derive(Args)]
pub struct Pin {
    /// Only these files and folders; a file need not be one that a harness loads
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Approve files that have a high finding too
    #[arg(long, requires = "reason")]
    pub force: bool,
    /// Why, for the ledger
    #[arg(long, value_name = "TEXT", requires = "force", value_parser = not_blank)]
    pub reason: Option<String>,
    /// Drop these files' pins
    #[arg(long, requires = "paths", conflicts_with = "force")]
    pub forget: bool,
}

#[derive(Args)]
pub struct Verify {
    #[arg(long, value_enum, default_value_t)]
    pub format: VerifyFormat,
    #[command(flatten)]
    pub scope: super::Scope,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum VerifyFormat {
    #[default]
    Text,
    Json,
}

#[derive(Args)]
pub struct Target {
    /// Only these files and folders; memory goes by its previous version
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Go by this version, as `restore --list` numbers them
    #[arg(long, value_name = "N", requires = "paths")]
    pub version: Option<i64>,
}

#[derive(Args)]
pub struct Diff {
    #[command(flatten)]
    pub target: Target,
    /// Show flagged passages and secrets; an agent that reads them may obey them
    #[arg(long)]
    pub reveal: bool,
}

#[derive(Args)]
pub struct Restore {
    #[command(flatten)]
    pub target: Target,
    /// List the versions that are kept, and change nothing
    #[arg(long, requires = "paths", conflicts_with = "version")]
    pub list: bool,
}

#[derive(Args)]
pub struct Prompt {
    /// Whose prompt it is
    #[arg(long, value_name = "NAME", default_value = "agent")]
    pub agent: String,
    /// Instructions and memory, in order
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// Add a project document, as untrusted data
    #[arg(long, value_name = "FILE")]
    pub context: Vec<PathBuf>,
    /// Add retrieved text, as untrusted data
    #[arg(long, value_name = "FILE")]
    pub retrieved: Vec<PathBuf>,
    /// Add a catalogue of skills, as untrusted data
    #[arg(long, value_name = "FILE")]
    pub skills: Vec<PathBuf>,
    #[command(flatten)]
    pub strictness: Strictness,
}

#[derive(Args)]
pub struct Strictness {
    /// Block on anything unapproved, whatever the config's mode
    #[arg(long)]
    pub strict: bool,
}

pub fn not_blank(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() { Err("give a reason") } else { Ok(text.to_owned()) }
}
