//! How rare each term is in ordinary text. It comes from a table and not from the input, so it
//! works on three events, and a strain cannot make its own words common.

/// The weight of a term that the table does not know.
pub const UNKNOWN: f32 = 8.0;
/// A term's low bits pick a bucket of two entries. Each has ten more of its bits, above six that
/// say how common it is.
const BUCKETS: usize = 1 << 16;
const COMMONNESS: u16 = 0x3f;
const LIGHTEST: f32 = 0.5;
const STEPS: f32 = 8.0;

static TABLE: &[u8; BUCKETS * 4] = include_bytes!("../../model/rarity.bin");

/// From a half, for a term that is everywhere, to [`UNKNOWN`].
pub fn weight(term: u32) -> f32 {
    let [a, b, c, d] = TABLE.as_chunks().0[term as usize % BUCKETS];
    let commonness =
        |entry: u16| if entry & !COMMONNESS == check(term) { entry & COMMONNESS } else { 0 };
    UNKNOWN
        - f32::from(
            commonness(u16::from_le_bytes([a, b])).max(commonness(u16::from_le_bytes([c, d]))),
        ) / STEPS
}

fn check(term: u32) -> u16 {
    (term >> 16) as u16 & !COMMONNESS
}

/// The table for terms, each with the share of passages that have it.
pub fn table(shares: impl IntoIterator<Item = (u32, f32)>) -> Vec<u8> {
    let mut buckets = vec![Vec::new(); BUCKETS];
    for (term, share) in shares {
        let commonness = (UNKNOWN - (-share.ln() - 1.0).max(LIGHTEST)) * STEPS;
        buckets[term as usize % BUCKETS].push((COMMONNESS.min(commonness as u16), check(term)));
    }
    let entries = buckets.into_iter().flat_map(|mut bucket| {
        bucket.sort_unstable_by(|one, other| other.cmp(one));
        bucket.resize(2, (0, 0));
        bucket.into_iter().flat_map(|(commonness, check)| (check | commonness).to_le_bytes())
    });
    entries.collect()
}
