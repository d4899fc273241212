//! Audits what reaches an agent's prompt.
//!
//! ```no_run
//! use inoculate_core::{Machine, audit};
//!
//! let audit = audit(".".as_ref(), &Machine::current(), &|_files| {})?;
//! for finding in &audit.findings {
//!     println!("{} {} {}", finding.severity, finding.rule.id(), finding.path);
//! }
//! # Ok::<(), std::io::Error>(())
//! ```

mod audit;
mod config;
mod finding;
mod locate;
mod rule;
mod warning;

pub use audit::{AgentSummary, Audit, Entry, audit};
pub use finding::{Finding, Label, Passage, Position, Trouble};
pub use inoculate_detect::{Document, Part, Severity};
pub use inoculate_harness::{Kind, Loaded, Machine};
pub use locate::scan_document;
pub use rule::Rule;
pub use warning::WARNING;
