//! The secrets that let the owner and agents use the server. They live in the state folder.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::workspace::write_whole;
use crate::{Digest, Error, Guard, Result, store};

const OWNER_FILE: &str = "owner.token";
/// Has a file for each token, which is named by its hash and holds the agent's name.
const AGENTS_FOLDER: &str = "agent-tokens";

/// The tokens of one state folder.
#[derive(Clone, Debug)]
pub struct Tokens {
    folder: PathBuf,
}

impl Guard {
    /// Creates the state folder if need be.
    pub fn tokens(&self) -> Result<Tokens> {
        Ok(Tokens { folder: self.state().store()?.folder.clone() })
    }
}

impl Tokens {
    /// How the owner's token starts.
    pub const OWNER_PREFIX: &str = "ino_owner_";

    /// Where the owner's token is. Deleting the file has a new one made.
    pub fn owner_file(&self) -> PathBuf {
        self.folder.join(OWNER_FILE)
    }

    /// The owner's token, which is made when first asked for.
    pub fn owner(&self) -> Result<String> {
        let (path, _alone) = (self.owner_file(), store::lock(&self.folder, "setup")?);
        if let Some(token) = self.stored_owner() {
            return Ok(token);
        }
        let token = fresh(Self::OWNER_PREFIX)?;
        write_whole(&path, token.as_bytes(), None).map_err(|error| Error::state(&path, error))?;
        Ok(token)
    }

    fn stored_owner(&self) -> Option<String> {
        let text = fs::read_to_string(self.owner_file()).ok()?;
        Some(text.trim().to_owned()).filter(|token| !token.is_empty())
    }

    /// Compares hashes, so that the time taken says nothing of the token.
    pub fn is_owners(&self, token: &str) -> bool {
        self.stored_owner().is_some_and(|owners| hash(&owners) == hash(token))
    }

    /// The agent that a token was issued to.
    pub fn agent_of(&self, token: &str) -> Option<String> {
        fs::read_to_string(self.folder.join(AGENTS_FOLDER).join(hash(token))).ok()
    }

    /// Makes a token for an agent. Only its hash is kept.
    pub fn issue(&self, agent: &str) -> Result<String> {
        let (folder, token) = (self.folder.join(AGENTS_FOLDER), fresh("ino_agent_")?);
        fs::create_dir_all(&folder)
            .and_then(|()| write_whole(&folder.join(hash(&token)), agent.as_bytes(), None))
            .map_err(|error| Error::state(&folder, error))?;
        Ok(token)
    }

    /// Ends all of an agent's tokens, and returns how many it had.
    pub fn revoke(&self, agent: &str) -> Result<usize> {
        let folder = self.folder.join(AGENTS_FOLDER);
        let is_its = |path: &Path| fs::read_to_string(path).is_ok_and(|name| name == agent);
        let paths = fs::read_dir(&folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let removed: io::Result<Vec<()>> =
            paths.filter(|path| is_its(path)).map(fs::remove_file).collect();
        Ok(removed.map_err(|error| Error::state(&folder, error))?.len())
    }
}

fn hash(token: &str) -> String {
    Digest::of(&[token.as_bytes()]).hex()
}

fn fresh(prefix: &str) -> Result<String> {
    let mut bytes = [0; 24];
    getrandom::fill(&mut bytes).map_err(|error| Error::State(error.to_string()))?;
    Ok(format!("{prefix}{}", hex::encode(bytes)))
}
