//! Renders results. Nothing here lets a control character from a scanned text, or from a file's
//! name, through as itself.

pub mod diff;
pub mod html;
pub mod json;
mod outbreak;
mod outbreak_fields;
mod printable;
pub mod sarif;
pub mod terminal;

pub use printable::printable;
