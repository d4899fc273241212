//! Guards what reaches an agent's prompt: checks files against their pins, wraps untrusted text,
//! limits tools and delegation, and records what it decides.
//!
//! ```no_run
//! use inoculate_core::{Guard, Untrusted};
//!
//! let guard = Guard::open(".")?;
//! let lead = guard.conversation("lead");
//! let prompt = lead.prompt().file("SOUL.md").file("MEMORY.md").assemble()?;
//! prompt.warnings.iter().for_each(|warning| eprintln!("{warning}"));
//!
//! lead.use_tool("search")?;
//! let page = lead.receive(Untrusted::Retrieved, "https://example.com", "Flour is cheap today.")?;
//! let job = lead.delegate("buyer", "Order flour.")?;
//! let reply = lead.receive_reply(&job.delegate, "Ordered.")?;
//! # Ok::<(), inoculate_core::Error>(())
//! ```

mod audit;
mod clock;
mod config;
mod digest;
mod error;
mod finding;
mod fleet;
mod gate;
mod guard;
mod holds;
mod ledger;
mod locate;
mod outbreaks;
mod pins;
mod policy;
mod prompt;
mod redact;
mod rule;
mod serving;
mod setup;
mod store;
mod system_prompts;
mod tokens;
mod workspace;

pub use audit::{AgentSummary, Audit, Entry};
pub use digest::Digest;
pub use error::{Error, Result};
pub use finding::{Finding, Label, Passage, Position, Trouble};
pub use fleet::{Joined, Membership, Receipt, Report, deliver_reports_with};
pub use gate::Confinement;
pub use guard::{
    Conversation, Delegation, Event, EventKind, Guard, Heard, InForce, Origin, Ruling, Screened,
    Verdict,
};
pub use holds::{Approved, ApprovedWrite, HeldFile, Hold, HoldStatus};
pub use inoculate_detect::{Document, Part, Severity};
pub use inoculate_harness::hooks::Protection;
pub use inoculate_harness::{Job, Kind, Loaded, Machine};
pub use ledger::{Checkpoint, Decision, Filter, Ledger, Provenance, Record, Verified};
pub use locate::{excerpt, scan_document};
pub use outbreaks::{Cleaning, Excision, deliver_alerts_with, post_alert};
pub use pins::{
    Basis, Change, Difference, Drift, Loss, PinOptions, PinState, Pinned, Restored, Verification,
};
pub use policy::Mode;
pub use prompt::boundary::wrap;
pub use prompt::wording::{Untrusted, WARNING, in_place_of};
pub use prompt::{Prompt, PromptBuilder};
pub use redact::{redact, redact_secrets};
pub use rule::Rule;
pub use serving::{ServedAgent, Serving, ServingLimits};
pub use setup::Setup;
pub use store::{Cause, Member, News, Version, allow_blocking};
pub use system_prompts::SystemPrompt;
pub use tokens::Tokens;
