//! Turns the descriptions under `harnesses/` into JSON, which a hook reads far more quickly.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=harnesses");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    for entry in fs::read_dir("harnesses")? {
        let entry = entry?;
        let path = entry.path();
        if path.extension().is_some_and(|extension| extension == "toml") {
            let description: serde_json::Value = toml::from_str(&fs::read_to_string(&path)?)
                .map_err(|error| format!("{}: {error}", path.display()))?;
            fs::write(out.join(entry.file_name()).with_extension("json"), description.to_string())?;
        }
    }
    Ok(())
}
