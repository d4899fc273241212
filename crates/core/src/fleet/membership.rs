//! `fleet.toml` in the state folder, which says how a machine belongs to a fleet.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::config::parse_toml;
use crate::workspace::write_whole;
use crate::{Error, Result};

const FILE_NAME: &str = "fleet.toml";
const VERSION: i64 = 1;

/// How a machine belongs to a fleet. It holds secrets, and so has no `Debug`.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Membership {
    pub(super) version: i64,
    /// The machine's, as the others see it.
    pub name: String,
    pub(crate) database: Option<String>,
    /// The URL that it reports to, unless it shares a database.
    pub server: Option<String>,
    pub(super) token: Option<String>,
}

impl Membership {
    pub(crate) fn exists(folder: &Path) -> bool {
        folder.join(FILE_NAME).exists()
    }

    pub(crate) fn shares_database(folder: &Path) -> bool {
        matches!(Self::read(folder), Ok(Some(Self { database: Some(_), .. })))
    }

    /// `None` for a machine that stands alone.
    pub fn read(state_folder: &Path) -> Result<Option<Self>> {
        if !Self::exists(state_folder) {
            return Ok(None);
        }
        let path = state_folder.join(FILE_NAME);
        let file =
            inoculate_harness::read_file(&path).map_err(|error| Error::state(&path, error))?;
        parse_toml(file.text(), VERSION).map(Some).map_err(|why| Error::state(&path, why))
    }

    pub(super) fn save(self, folder: &Path) -> Result<()> {
        let path = folder.join(FILE_NAME);
        let text = toml::to_string(&Self { version: VERSION, ..self })
            .map_err(|error| Error::state(&path, error))?;
        write_whole(&path, text.as_bytes(), None).map_err(|error| Error::state(&path, error))
    }
}
