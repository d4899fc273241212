//! The ordinary text that the benchmarks are made of.

use std::error::Error;
use std::{env, fs};

pub type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

/// The given texts, or else this project's manual.
pub fn given() -> Result<Vec<String>> {
    let Some(path) = env::args().skip(1).find(|argument| !argument.starts_with("--")) else {
        let pages = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs"))?;
        let pages = pages
            .flatten()
            .map(|page| page.path())
            .filter(|path| path.extension().is_some_and(|end| end == "md"));
        return pages.map(|path| Ok(fs::read_to_string(path)?)).collect();
    };
    let text = |line: &str| -> Result<String> {
        let sample: serde_json::Value = serde_json::from_str(line)?;
        Ok(sample["text"].as_str().ok_or("a line has no text")?.to_owned())
    };
    fs::read_to_string(path)?.lines().map(text).collect()
}
