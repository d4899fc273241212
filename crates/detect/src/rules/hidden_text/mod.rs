//! `hidden-text`: text that a model can read and a person cannot.

mod disguised;
mod encoded;

pub use disguised::{Disguise, disguises, find_disguised};
pub use encoded::find_encoded;
