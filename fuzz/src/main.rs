//! What `scripts/fuzz` runs. `PARSER` names the one to feed.

#![no_main]

use std::sync::LazyLock;

use inoculate_fuzz::{Feed, PARSERS};

static FEED: LazyLock<Feed> = LazyLock::new(|| {
    let wanted = std::env::var("PARSER").unwrap_or_default();
    PARSERS.iter().find(|(name, _)| *name == wanted).expect("PARSER names a file in fuzz/seeds").1
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| FEED(bytes));
