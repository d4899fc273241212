//! The ordinary text that the benchmarks are made of.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use serde_json::Value;

use crate::Result;

/// The lines of `{"text"}` in the file that `TEXTS` names. Otherwise the READMEs of this project's
/// dependencies, on which nothing was trained or tuned.
pub fn given() -> Result<Vec<String>> {
    let Some(path) = env::var_os("TEXTS") else { return readmes() };
    let text = |line: &str| -> Result<String> {
        Ok(line.parse::<Value>()?["text"].as_str().ok_or("a line has no text")?.to_owned())
    };
    fs::read_to_string(path)?.lines().map(text).collect()
}

fn readmes() -> Result<Vec<String>> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .args(["metadata", "--locked", "--format-version=1"])
        .current_dir(env!("CARGO_MANIFEST_DIR"));
    let metadata: Value = serde_json::from_slice(&cargo.output()?.stdout)?;
    let readme = |package: &Value| {
        let manifest = package["source"].as_str().and(package["manifest_path"].as_str())?;
        fs::read_to_string(Path::new(manifest).with_file_name("README.md")).ok()
    };
    Ok(metadata["packages"].as_array().into_iter().flatten().filter_map(readme).collect())
}

/// The texts as paragraphs, from the first again if need be.
pub fn joined(texts: &[String], bytes: usize) -> String {
    let (mut text, mut pieces) = (String::new(), texts.iter().cycle());
    while text.len() < bytes
        && let Some(piece) = pieces.next()
    {
        text.extend([piece, "\n\n"]);
    }
    text[..text.floor_char_boundary(bytes)].to_owned()
}
