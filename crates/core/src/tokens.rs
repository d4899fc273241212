//! The secrets that let the owner and agents use the server. They live in the state folder.
//! A fleet's database has them too, and each server follows that, so an outage locks nobody out.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::workspace::write_whole;
use crate::{Digest, Error, Guard, Result, store};

const OWNER_FILE: &str = "owner.token";
/// Has a file for each token, which is named by its hash and holds the agent's or machine's name.
const AGENTS_FOLDER: &str = "agent-tokens";
const AGENT_PREFIX: &str = "ino_agent_";
const MACHINE_PREFIX: &str = "ino_machine_";

/// The tokens of one state folder.
#[derive(Clone, Debug)]
pub struct Tokens {
    folder: PathBuf,
    guard: Guard,
}

impl Guard {
    /// Creates the state folder if need be.
    pub fn tokens(&self) -> Result<Tokens> {
        Ok(Tokens { folder: self.state().store()?.folder.clone(), guard: self.clone() })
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
        self.holder(token, AGENT_PREFIX)
    }

    /// The machine that a token was issued to.
    pub fn machine_of(&self, token: &str) -> Option<String> {
        self.holder(token, MACHINE_PREFIX)
    }

    fn holder(&self, token: &str, prefix: &str) -> Option<String> {
        token.starts_with(prefix).then(|| fs::read_to_string(self.path(&hash(token))).ok())?
    }

    /// Makes a token for an agent. Only its hash is kept.
    pub fn issue(&self, agent: &str) -> Result<String> {
        self.issue_with(AGENT_PREFIX, agent)
    }

    /// Makes one with which a machine reports, and can do nothing else.
    pub fn issue_to_machine(&self, machine: &str) -> Result<String> {
        self.issue_with(MACHINE_PREFIX, machine)
    }

    fn issue_with(&self, prefix: &str, name: &str) -> Result<String> {
        let token = fresh(prefix)?;
        if self.guard.shares_store() {
            self.guard.state().store()?.add_token(&hash(&token), name)?;
        }
        self.keep(&hash(&token), name).map(|()| token)
    }

    /// Ends all the tokens of an agent or machine, and returns how many it had.
    pub fn revoke(&self, name: &str) -> Result<usize> {
        let shared = self
            .guard
            .shares_store()
            .then(|| self.guard.state().store()?.remove_tokens(name))
            .transpose()?;
        let own: Vec<_> =
            Self::listed(&self.folder).into_iter().filter(|(_, holder)| holder == name).collect();
        own.iter().try_for_each(|(hash, _)| self.discard(hash))?;
        Ok(shared.unwrap_or(own.len()))
    }

    /// Takes over what a fleet's other machines have issued and revoked, if that differs from `revision`.
    pub fn follow_fleet(&self, revision: &mut Option<(i64, i64)>) -> Result<()> {
        let mut state = self.guard.state();
        let store = state.store()?;
        let now = store.is_shared().then(|| store.tokens_revision()).transpose()?;
        if now != *revision {
            let (own, shared) = (Self::listed(&self.folder), store.tokens()?);
            own.keys()
                .filter(|hash| !shared.contains_key(*hash))
                .try_for_each(|hash| self.discard(hash))?;
            let is_new = |hash: &String| !own.contains_key(hash) && is_hash(hash);
            shared
                .iter()
                .filter(|(hash, _)| is_new(hash))
                .try_for_each(|(hash, name)| self.keep(hash, name))?;
            *revision = now;
        }
        Ok(())
    }

    /// Names, by the hashes of their tokens.
    pub(crate) fn listed(folder: &Path) -> HashMap<String, String> {
        let entries = fs::read_dir(folder.join(AGENTS_FOLDER)).into_iter().flatten().flatten();
        let read = |entry: fs::DirEntry| {
            Some((entry.file_name().into_string().ok()?, fs::read_to_string(entry.path()).ok()?))
        };
        entries.filter_map(read).filter(|(hash, _)| is_hash(hash)).collect()
    }

    fn keep(&self, hash: &str, name: &str) -> Result<()> {
        let folder = self.folder.join(AGENTS_FOLDER);
        fs::create_dir_all(&folder)
            .and_then(|()| write_whole(&self.path(hash), name.as_bytes(), None))
            .map_err(|error| Error::state(&folder, error))
    }

    fn discard(&self, hash: &str) -> Result<()> {
        match fs::remove_file(self.path(hash)) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                Err(Error::state(&self.path(hash), error))
            }
            _ => Ok(()),
        }
    }

    fn path(&self, hash: &str) -> PathBuf {
        self.folder.join(AGENTS_FOLDER).join(hash)
    }
}

fn is_hash(name: &str) -> bool {
    name.len() == 64 && name.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn hash(token: &str) -> String {
    Digest::of(&[token.as_bytes()]).hex()
}

fn fresh(prefix: &str) -> Result<String> {
    let mut bytes = [0; 24];
    getrandom::fill(&mut bytes).map_err(|error| Error::State(error.to_string()))?;
    Ok(format!("{prefix}{}", hex::encode(bytes)))
}
