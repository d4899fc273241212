//! Compiles `cues/` into static tables, so that a process pays nothing before its first scan.

mod characters;
#[path = "../src/reading/encoding.rs"]
mod encoding;
mod grammar;
mod lexicon;

use std::collections::BTreeMap;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

use serde::Deserialize;

type Result<T> = std::result::Result<T, Box<dyn Error>>;
type Lists = BTreeMap<String, Vec<String>>;

/// One file under `cues/`; docs/languages.md describes the format.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CueFile {
    #[serde(default)]
    include: Vec<String>,
    tokens_per_word: Option<u8>,
    #[serde(default)]
    sets: BTreeMap<String, String>,
    #[serde(default)]
    words: Lists,
    #[serde(default)]
    phrases: Lists,
    #[serde(default)]
    signals: BTreeMap<String, Lists>,
}

#[allow(clippy::print_stdout, reason = "Cargo reads it")]
fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=cues");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("characters.bin"), characters::table())?;

    let mut paths: Vec<PathBuf> =
        fs::read_dir("cues/languages")?.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "toml"));
    paths.sort();

    let mut lexicon = lexicon::Lexicon::default();
    let mut grammars = Vec::new();
    for path in &paths {
        let mut compile = || -> Result<String> {
            let file = read(path)?;
            let grammar = grammar::compile(&file)?;
            lexicon.add_language(&file.words, &grammar, path.ends_with("en.toml"))?;
            Ok(grammar.source)
        };
        grammars.push(compile().map_err(|error| format!("{}: {error}", path.display()))?);
    }
    fs::write(out.join("lexicon.rs"), lexicon.source()?)?;
    fs::write(out.join("grammars.rs"), format!("&[{}]", grammars.join(",\n")))?;
    Ok(())
}

/// Reads a file, and adds the lists of the files that it includes to its own.
fn read(path: &Path) -> Result<CueFile> {
    fn merge(into: &mut Lists, from: Lists) {
        for (name, list) in from {
            into.entry(name).or_default().extend(list);
        }
    }
    let mut file: CueFile = toml::from_str(&fs::read_to_string(path)?)?;
    // In reverse, so that `$store_ir` is not read as `$store`.
    for (name, choices) in file.sets.iter().rev() {
        for line in file.words.values_mut().flatten() {
            *line = line.replace(&format!("${name}"), choices);
        }
    }
    for name in std::mem::take(&mut file.include) {
        let included = read(&Path::new("cues").join(name))?;
        merge(&mut file.words, included.words);
        merge(&mut file.phrases, included.phrases);
        for (signal, lists) in included.signals {
            merge(file.signals.entry(signal).or_default(), lists);
        }
    }
    Ok(file)
}
