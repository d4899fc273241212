//! Reads ASCII sixteen bytes at a time.

use wide::u8x16;

use super::encoding::Spelling;
use crate::Span;

/// How many bytes one call to [`stops`] covers.
pub const BLOCK: usize = 64;

/// A bit for each byte of the block at `start` that begins a word or may be meaningful punctuation.
pub fn stops(text: &[u8], start: usize) -> u64 {
    let (mut letters, mut marks) = (0, 0);
    for lane in (0..BLOCK).step_by(16) {
        let bytes = load(text, start + lane);
        let punctuation =
            within(bytes, b'\'', b')') | within(bytes, b',', b'.') | any_of(bytes, b"!\":;?|`\\\n");
        letters |= u64::from(alphanumeric(bytes).to_bitmask()) << lane;
        // A byte outside ASCII has its top bit set already.
        marks |= u64::from((punctuation | bytes).to_bitmask()) << lane;
    }
    letters & !(letters << 1) | marks
}

/// The letters and digits at `start`, up to sixteen of them.
#[inline(always)]
pub fn spell(text: &[u8], start: usize) -> Spelling {
    static FIRST_BYTES: [u128; 17] = {
        let mut masks = [u128::MAX; 17];
        let mut length = 0;
        while length < 16 {
            masks[length] = (1 << (8 * length)) - 1;
            length += 1;
        }
        masks
    };
    let bytes = load(text, start);
    let length = (alphanumeric(bytes).to_bitmask() as u16).trailing_ones() as usize;
    let lower_case = u128::from_le_bytes((bytes | u8x16::splat(0x20)).to_array());
    Spelling { letters: lower_case & FIRST_BYTES[length], length }
}

/// Runs of at least `least` bytes in an alphabet, which hold a byte that is `typical`.
/// `least` is over 30, so every run covers a whole aligned chunk.
pub fn runs(
    text: &[u8],
    least: usize,
    alphabet: impl Fn(u8x16) -> u8x16,
    typical: impl Fn(&u8) -> bool,
) -> impl Iterator<Item = Span> {
    let mut done = 0;
    text.as_chunks().0.iter().enumerate().filter_map(move |(number, chunk)| {
        let at = number * 16;
        if !alphabet(u8x16::from_array(*chunk)).all() || at < done || !chunk.iter().any(&typical) {
            return None;
        }
        let is_member = |byte: &&u8| alphabet(u8x16::splat(**byte)).any();
        let start = at - text[..at].iter().rev().take_while(is_member).count();
        done = at + text[at..].iter().take_while(is_member).count();
        (done - start >= least).then_some(start..done)
    })
}

#[inline(always)]
fn load(text: &[u8], start: usize) -> u8x16 {
    let rest = text.get(start..).unwrap_or_default();
    u8x16::from_array(rest.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [b' '; 16];
        padded[..rest.len()].copy_from_slice(rest);
        padded
    }))
}

#[inline(always)]
pub fn alphanumeric(bytes: u8x16) -> u8x16 {
    within(bytes | u8x16::splat(0x20), b'a', b'z') | within(bytes, b'0', b'9')
}

#[inline(always)]
pub fn within(bytes: u8x16, first: u8, last: u8) -> u8x16 {
    let offset = bytes - u8x16::splat(first);
    offset.min(u8x16::splat(last - first)).simd_eq(offset)
}

#[inline(always)]
pub fn any_of(bytes: u8x16, members: &[u8]) -> u8x16 {
    members
        .iter()
        .fold(u8x16::splat(0), |found, member| found | bytes.simd_eq(u8x16::splat(*member)))
}
