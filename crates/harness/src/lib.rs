//! What each agent harness loads. The facts are data, one file for each harness under
//! `harnesses/`; [`Surface::discover`] applies them to a folder.

mod description;
mod front_matter;
mod imports;
mod paths;
mod problem;
mod project_folders;
mod read;
mod settings;
mod surface;
mod walk;

pub use description::{Harness, Kind, Loaded, Risk};
pub use paths::{Machine, tidy};
pub use problem::Problem;
pub use read::{MAX_BYTES, read_file, read_stream};
pub use surface::{Agent, File, Load, RiskySetting, Surface, Writer};
pub use walk::{Walk, walk};
