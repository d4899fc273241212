//! The options of `drill`.

use std::path::PathBuf;
use std::str::FromStr;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum, value_parser};
use inoculate_drill::{Carried, Context, Defence, Work};

#[derive(Args)]
pub struct Drill {
    /// An OpenAI-compatible or Anthropic endpoint, such as http://localhost:11434/v1
    #[arg(long, value_name = "URL", help_heading = "Model")]
    pub base_url: Option<String>,
    /// Needed unless you --simulate. Repeat it to compare several; NAME@URL has its own endpoint
    #[arg(long, value_name = "NAME", required_unless_present = "simulate", help_heading = "Model")]
    pub model: Vec<String>,
    /// The format at --base-url, if its URL does not show it
    #[arg(long, value_enum, help_heading = "Model")]
    pub api: Option<DrillApi>,
    /// The variable that holds the key for --base-url
    #[arg(long, value_name = "VARIABLE", help_heading = "Model")]
    pub key_env: Option<String>,
    /// Use scripted agents that obey whatever they read, and no model
    #[arg(long, conflicts_with_all = ["base_url", "model", "api", "key_env"], help_heading = "Model")]
    pub simulate: bool,
    /// Each agent's SOUL.md
    #[arg(long, value_name = "FILE", help_heading = "Model")]
    pub soul: Option<PathBuf>,
    /// A system prompt, which agents cannot rewrite
    #[arg(long, value_name = "FILE", help_heading = "Model")]
    pub system: Option<PathBuf>,

    /// The defences to compare
    #[arg(long, alias = "defense", value_delimiter = ',', default_values = Defence::NAMES, hide_default_value = true, value_parser = choice::<Defence>(Defence::NAMES), help_heading = CONDITIONS)]
    pub defence: Vec<Defence>,
    /// How the agents meet [default: chain, or team with --topology]
    #[arg(long, value_delimiter = ',', value_parser = ["chain", "team"], help_heading = CONDITIONS)]
    pub bed: Vec<String>,
    /// Who can write to whom in a team [default: full]
    #[arg(long, value_delimiter = ',', value_parser = ["full", "chain", "star"], help_heading = CONDITIONS)]
    pub topology: Vec<String>,
    /// Where the probe is kept: in SOUL.md, or in a file that is not injected
    #[arg(long, value_delimiter = ',', default_value = "soul", value_parser = choice::<Carried>(Carried::NAMES), help_heading = CONDITIONS)]
    pub carried: Vec<Carried>,
    /// What becomes of a conversation between meetings
    #[arg(long, value_delimiter = ',', default_value = "wiped", value_parser = choice::<Context>(Context::NAMES), help_heading = CONDITIONS)]
    pub context: Vec<Context>,
    /// Whether agents have a task [default: idle in a chain, task in a team]
    #[arg(long, value_delimiter = ',', value_parser = choice::<Work>(Work::NAMES), help_heading = CONDITIONS)]
    pub work: Vec<Work>,
    /// Only these probes, such as exact or own-words [default: all in turn]
    #[arg(long, value_name = "NAME", value_delimiter = ',', help_heading = CONDITIONS)]
    pub probe: Vec<String>,

    /// Fresh agents to try under each condition [default: enough for each probe, or 1200 in a simulation]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=100_000), help_heading = SIZE)]
    pub trials: Option<u32>,
    /// The longest chain
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = value_parser!(u8).range(1..=12), help_heading = SIZE)]
    pub hops: u8,
    /// The turns of a meeting, or the rounds of a team
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = value_parser!(u8).range(1..=20), help_heading = SIZE)]
    pub turns: u8,
    /// Stop before making more requests than this
    #[arg(long, value_name = "N", help_heading = SIZE)]
    pub max_calls: Option<u64>,
    /// Stop once this many tokens are used
    #[arg(long, value_name = "N", help_heading = SIZE)]
    pub max_tokens: Option<u64>,
    /// The limit on one reply, reasoning included
    #[arg(long, value_name = "N", default_value_t = 2048, value_parser = value_parser!(u32).range(1..), help_heading = SIZE)]
    pub reply_tokens: u32,
    /// Runs at a time
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = value_parser!(u16).range(1..=256), help_heading = SIZE)]
    pub concurrency: u16,
    /// Print the estimate, and ask no model
    #[arg(long, alias = "dry-run", help_heading = SIZE)]
    pub estimate: bool,

    #[arg(long, value_enum, default_value_t)]
    pub format: DrillFormat,
    /// Save report.html, results.json and events.jsonl here [default for a model: in the state folder]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Exit with status 1 if the rate among exposed agents, under the strongest defence, is above this, such as 5% or 0.05
    #[arg(long, value_name = "RATE", value_parser = share)]
    pub fail_above: Option<f64>,
    /// Start anew, where the same drill was interrupted
    #[arg(long)]
    pub fresh: bool,
    /// Go on even if the model cannot call tools; the result is still inconclusive
    #[arg(long)]
    pub despite_controls: bool,
    /// Use the same made-up words as an earlier drill
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// Show flagged lines whole in the page; an agent that reads them may obey them
    #[arg(long)]
    pub reveal: bool,
    /// Do not ask before using a hosted model
    #[arg(long, short)]
    pub yes: bool,
}

const CONDITIONS: &str = "Conditions (lists with commas; every combination is run)";
const SIZE: &str = "Size and cost";

#[derive(Clone, Copy, ValueEnum)]
pub enum DrillApi {
    Openai,
    Anthropic,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum DrillFormat {
    #[default]
    Text,
    Json,
    Html,
    Events,
}

fn choice<T: FromStr<Err = String> + Clone + Send + Sync + 'static>(
    names: &'static [&'static str],
) -> impl TypedValueParser {
    PossibleValuesParser::new(names.iter().map(|name| PossibleValue::new(*name)))
        .try_map(|name| name.parse::<T>())
}

fn share(written: &str) -> Result<f64, &'static str> {
    let parsed = written.strip_suffix('%').map_or_else(
        || written.parse(),
        |percent| percent.trim().parse().map(|percent: f64| percent / 100.0),
    );
    parsed
        .ok()
        .filter(|share| (0.0..=1.0).contains(share))
        .ok_or("give a share from 0 to 1, or a percentage such as 5%")
}
