//! `inoculate.lock`, and Agenthood's lockfile; docs/pins.md describes the format.

use std::collections::BTreeMap;
use std::path::{Component, Path};

use serde::{Deserialize, Serialize};

use crate::Digest;
use crate::config::parse_toml;

pub const FILE_NAME: &str = "inoculate.lock";
pub const AGENTHOOD_FILE_NAME: &str = "agenthood.lock";
const VERSION: i64 = 1;

/// Digests by file name.
pub type Pins = BTreeMap<String, Digest>;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Lockfile {
    version: i64,
    files: Pins,
}

pub fn parse(text: &str) -> Result<Pins, String> {
    only_inside(parse_toml::<Lockfile>(text, VERSION)?.files)
}

pub fn is_from_later_release(text: &str) -> bool {
    let table = text.parse::<toml::Table>().unwrap_or_default();
    table.get("version").and_then(toml::Value::as_integer) > Some(VERSION)
}

pub fn write(files: Pins) -> String {
    let table = toml::to_string(&Lockfile { version: VERSION, files })
        .expect("names and digests are strings");
    format!("# The approved prompt files, written by `inoculate pin`. Commit this file.\n{table}")
}

/// `folder` is where the members' skills are.
pub fn parse_agenthood(text: &str, folder: &str) -> Result<Pins, String> {
    #[derive(Deserialize)]
    struct Lock {
        version: i64,
        members: BTreeMap<String, Member>,
    }
    #[derive(Deserialize)]
    struct Member {
        version: String,
        #[serde(default)]
        resources: BTreeMap<String, String>,
    }
    let lock: Lock = serde_json::from_str(text).map_err(|error| error.to_string())?;
    crate::error::check_version(lock.version, 1)?;
    let mut pins = Pins::new();
    for (name, member) in lock.members {
        for (file, hash) in
            member.resources.into_iter().chain([("SKILL.md".to_owned(), member.version)])
        {
            let digest = format!("sha256:{hash}")
                .parse()
                .map_err(|_| format!("member {name} has no valid hash"))?;
            pins.insert(format!("{folder}/{name}/{file}"), digest);
        }
    }
    only_inside(pins)
}

fn only_inside(pins: Pins) -> Result<Pins, String> {
    let leaves = |name: &&String| {
        Path::new(name).components().any(|part| !matches!(part, Component::Normal(_)))
    };
    match pins.keys().find(leaves) {
        Some(name) => Err(format!("{name} is not a path inside the workspace")),
        None => Ok(pins),
    }
}
