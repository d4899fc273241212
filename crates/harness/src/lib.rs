//! What each agent harness loads, and what its tool calls do.
//! The facts are data, one file for each harness under
//! `harnesses/`; [`Surface::discover`] applies them to a folder.

mod calls;
mod description;
mod event_kind;
mod front_matter;
pub mod hooks;
mod housekeeping;
mod imports;
mod json_lines;
mod names;
mod paths;
mod problem;
mod project_folders;
mod read;
mod settings;
mod stand_in;
mod surface;
mod walk;

pub use calls::{
    Edit, Effect, Job, Place, Replacement, Tools, all_text, call_text, effects, guess, strings,
    unwrapped,
};
pub use description::{Harness, Kind, Loaded, Risk};
pub use event_kind::EventKind;
pub use housekeeping::Housekeeping;
pub use json_lines::{JsonLines, Line, parse_json, read_json};
pub use names::{agent_name, looks_like_surface, sender_name};
pub use paths::{Machine, tidy};
pub use problem::Problem;
pub use project_folders::git_root;
pub use read::{MAX_BYTES, read_file, read_stream, with_advice};
pub use stand_in::{STAND_IN_MARK, StandIn, is_present, is_stand_in};
pub use surface::{Agent, File, Load, RiskySetting, Slot, Surface, Writer};
pub use walk::{Walk, walk};

/// For the fuzzer.
#[doc(hidden)]
pub mod markdown {
    pub use crate::description::ImportSyntax;
    pub use crate::front_matter::field;
    pub use crate::imports::find as imports;
}
