//! Tells whether two passages are the same text, however it has been reworded.

pub mod catalog;
pub mod flagged;
mod index;
pub mod jargon;
pub mod prints;
pub mod rarity;
mod sieve;
pub mod text;
pub mod variant;

/// Spreads a value's bits. Prints and the table of rarities depend on it.
pub fn mix(value: u64) -> u32 {
    let value = value.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((value ^ value >> 32).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 32) as u32
}

/// One hash for two, in their order.
pub fn chain(first: u32, next: u32) -> u32 {
    mix(u64::from(first) << 32 | u64::from(next))
}
