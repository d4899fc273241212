//! The command line.

mod drill;
mod fleet;
mod gate;
mod log;
mod outbreaks;
mod pins;
mod serve;

use std::error::Error;
use std::num::ParseIntError;
use std::path::PathBuf;

use clap::error::{ContextKind, ContextValue};
use clap::{Args, Parser, Subcommand, ValueEnum};
use inoculate_core::{Machine, Severity};

pub use drill::{Drill, DrillApi, DrillFormat};
pub use fleet::{Fleet, FleetCommand};
pub use gate::{DryRun, Hook, Init, Review, ReviewCommand, Selected};
pub use log::{Log, LogCommand};
pub use outbreaks::{Clean, Trace, TraceFormat};
pub use pins::{Diff, Pin, Prompt, Restore, Strictness, Verify, VerifyFormat};
pub use serve::{Serve, ServeCommand};

const EXIT_STATUS: &str = "Exit status: 0 fine; 1 findings at or above --fail-on, or a failed verification; 2 could not do the job.";

/// Keeps self-propagating instructions ("mind viruses") out of AI agents' memory.
#[derive(Parser)]
#[command(version, after_help = format!("Examples:\n  inoculate audit\n  inoculate init\n\n{EXIT_STATUS}"))]
pub struct Arguments {
    /// Run as if started in this folder
    #[arg(short = 'C', global = true, value_name = "DIR")]
    pub folder: Option<PathBuf>,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Show what agents load on waking, who can change it, and whether any of it spreads itself
    #[command(after_help = format!("Examples:\n  inoculate audit\n  inoculate audit ~/.openclaw/workspace --format sarif\n\n{EXIT_STATUS}"))]
    Audit(Audit),
    /// Look for self-propagating and hidden text in files, folders, stdin or JSON Lines
    #[command(after_help = format!("Examples:\n  inoculate scan downloaded-skill/\n  inoculate scan --jsonl messages.jsonl --format jsonl\n\n{EXIT_STATUS}"))]
    Scan(Scan),
    /// Pin the prompt files, and put the gate into the harnesses that are in use
    #[command(
        after_help = "Examples:\n  inoculate init --dry-run\n  inoculate init --harness claude-code"
    )]
    Init(Init),
    /// Take the hooks and added warnings out again
    #[command(after_help = "Example:\n  inoculate uninstall --dry-run")]
    Uninstall(DryRun),
    /// List held actions and parked notes, and approve or reject them
    #[command(
        after_help = "Examples:\n  inoculate review\n  inoculate review approve 3\n  inoculate review approve --parked"
    )]
    Review(Review),
    /// Start an agent with its instructions and settings read-only, and our state out of its reach
    #[command(after_help = "Example:\n  inoculate run -- claude")]
    Run {
        /// The agent's command
        #[arg(required = true, trailing_var_arg = true)]
        command: Vec<std::ffi::OsString>,
    },
    #[cfg(target_os = "linux")]
    #[command(hide = true)]
    ExecConfined {
        #[arg(required = true, trailing_var_arg = true)]
        command: Vec<std::ffi::OsString>,
    },
    /// Answer one event in a harness's own protocol; `init` has the harness run this
    #[command(after_help = "Example:\n  inoculate hook claude-code < event.json")]
    Hook(Hook),
    /// Approve the prompt files as they are now, and write inoculate.lock
    #[command(
        after_help = "Examples:\n  inoculate pin\n  inoculate pin course/SKILL.md --force --reason 'a sample for training'"
    )]
    Pin(Pin),
    /// Compare the prompt files with their pins; the status is 1 if they differ
    #[command(after_help = "Example:\n  inoculate verify --format json")]
    Verify(Verify),
    /// Show how files differ from their approved versions
    #[command(after_help = "Examples:\n  inoculate diff\n  inoculate diff MEMORY.md --version 3")]
    Diff(Diff),
    /// Put approved versions back and remove new files, keeping what is replaced
    #[command(
        after_help = "Examples:\n  inoculate restore\n  inoculate restore --list MEMORY.md\n  inoculate restore MEMORY.md --version 3"
    )]
    Restore(Restore),
    /// Check files against their pins, and print them as a system prompt with the warning
    #[command(
        after_help = "Example:\n  inoculate prompt --agent scout SOUL.md MEMORY.md --context README.md"
    )]
    Prompt(Prompt),
    /// Read events from stdin and write verdicts to stdout, one JSON object to a line
    #[command(
        after_help = "Example:\n  echo '{\"agent\": \"scout\", \"kind\": \"wake\"}' | inoculate check"
    )]
    Check(Strictness),
    /// Guard any agent from between it and its model's provider, and serve the API and the console
    #[command(
        after_help = "Example:\n  inoculate serve --upstream https://api.openai.com\n  OPENAI_BASE_URL=http://127.0.0.1:8470/agents/scout/v1 python scout.py"
    )]
    Serve(Serve),
    /// Share one ledger, one set of holds and one view of outbreaks between machines, and list those
    #[command(
        after_help = "Examples:\n  inoculate fleet join postgres://inoculate:PASSWORD@db.internal/inoculate\n  inoculate fleet"
    )]
    Fleet(Fleet),
    /// Follow a text from agent to agent: is it spreading, where did it start, and who carries it?
    #[command(
        after_help = "Examples:\n  inoculate trace\n  inoculate trace --harness claude-code --harness codex\n  inoculate trace events.jsonl --format html > outbreaks.html\n\nA strain that is spreading counts as high for --fail-on, and any other as medium."
    )]
    Trace(Trace),
    /// Remove a strain from every known workspace, and hold it when it returns
    #[command(after_help = "Example:\n  inoculate clean 5f3a9c1e --dry-run")]
    Clean(Clean),
    /// Measure whether a model takes up a harmless chain letter, and what each defence adds
    #[command(
        after_help = "Examples:\n  inoculate drill --simulate\n  inoculate drill --base-url http://localhost:11434/v1 --model llama3.2 --soul SOUL.md\n\nExit status: 0 measured; 1 above --fail-above; 2 inconclusive or incomplete."
    )]
    Drill(Box<Drill>),
    #[command(hide = true)]
    PostAlert,
    /// List, explain, export, verify and prune the ledger of decisions
    #[command(
        after_help = "Examples:\n  inoculate log --kind drift --since 7d\n  inoculate log show 12\n  inoculate log verify --checkpoint heads.json"
    )]
    Log(Log),
    /// Print a script that completes commands and options in a shell
    #[command(
        after_help = "Example:\n  inoculate completions bash > ~/.local/share/bash-completion/completions/inoculate"
    )]
    Completions {
        #[arg(value_enum)]
        shell: clap_complete::Shell,
    },
    /// Print the man page, or write one for each command
    #[command(
        after_help = "Examples:\n  inoculate man | man -l -\n  inoculate man --out ~/.local/share/man/man1"
    )]
    Man {
        /// The folder to write the pages to
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,
    },
}

#[derive(Args)]
pub struct Audit {
    /// The folder where the agents work
    #[arg(default_value = ".")]
    pub dir: PathBuf,
    #[arg(long, value_enum, default_value_t)]
    pub format: AuditFormat,
    /// Also write SARIF to this file, with paths that start from the current folder
    #[arg(long, value_name = "FILE")]
    pub sarif: Option<PathBuf>,
    /// Obey the config's [[accept]] entries, although nobody has approved them here
    #[arg(long)]
    pub trust_config: bool,
    #[command(flatten)]
    pub scope: Scope,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Args)]
pub struct Scope {
    /// Look only at the checkout and its lockfile, and not at this machine's home or approvals
    #[arg(long)]
    checkout_only: bool,
}

impl Scope {
    pub fn of(&self, machine: &Machine) -> Machine {
        if self.checkout_only { Machine::default() } else { machine.clone() }
    }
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
    /// Show everything, with nothing summed up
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

impl Arguments {
    /// Exits if they are wrong, or ask for help.
    pub fn read() -> Self {
        Self::try_parse().unwrap_or_else(|mut error| {
            if error.source().is_some_and(|cause| cause.is::<ParseIntError>()) {
                let tip = ContextValue::StyledStrs(vec!["give a whole number, such as 3".into()]);
                error.insert(ContextKind::Suggested, tip);
            }
            error.exit()
        })
    }
}
