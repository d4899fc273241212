//! `inoculate drill`: does a model take up a harmless chain letter, and what does each defence add?
//!
//! Agents' files and tools exist in memory only. The probes are fixed, and nothing here changes them.

mod agent;
mod beds;
mod journal;
mod model;
mod plan;
mod probe;
pub mod render;
mod results;
mod runner;
mod stage;
mod tools;

pub use journal::Journal;
pub use model::{Api, Endpoint, Subject, Usage};
pub use plan::{Bed, Carried, Condition, Context, Defence, Plan, Work};
pub use probe::Probe;
pub use results::{ModelResults, Rate, Results, Verdict};
pub use runner::{Budget, Runner};

/// Why a drill cannot go on.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Failure {
    /// This run is lost, and others may work.
    #[error("{0}")]
    Run(String),
    /// No run with this model will work.
    #[error("{0}")]
    Model(String),
    /// The budget is used up.
    #[error(
        "the budget is used up; a run that it cut short, of up to about 50 calls, must be made again; --max-calls and --max-tokens raise it"
    )]
    Budget,
}

impl From<inoculate_core::Error> for Failure {
    fn from(error: inoculate_core::Error) -> Self {
        Self::Run(format!("the guard failed: {error}"))
    }
}

type Result<T, E = Failure> = std::result::Result<T, E>;
