//! Approved versions of files, and the differences from them. The owner's commands are methods
//! of [`Guard`](crate::Guard).

mod approve;
mod baseline;
mod compare;
pub(crate) mod git;
mod item;
pub(crate) mod lockfile;
pub(crate) mod memory;
mod restore;
pub(crate) mod texts;
pub(crate) mod unapproved;
mod verify;

pub(crate) use approve::Repin;
pub use approve::{PinOptions, Pinned};
pub use baseline::Basis;
pub(crate) use baseline::{Baseline, LockCache, approved_config};
pub use compare::{Change, Drift, PinState};
pub(crate) use item::{Inventory, Item};
pub use memory::Loss;
pub(crate) use restore::replace_keeping;
pub use restore::{Difference, Restored};
pub use verify::Verification;
