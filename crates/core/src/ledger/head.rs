//! The signed summary of a chain, and the key that signs it.

use std::fs;
use std::path::Path;

use ed25519_dalek::{Signature, Signer, SigningKey, VerifyingKey};
use serde::{Deserialize, Serialize};

use crate::workspace::write_whole;
use crate::{Digest, Error, Result, store};

const KEY_FILE: &str = "signing.key";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Head {
    pub chain: String,
    pub length: i64,
    /// Of the last record.
    pub hash: Digest,
    /// The records up to this number were pruned.
    pub pruned: i64,
    pub pruned_hash: Digest,
    /// When this record was written, the chain's head was missing or forged. Zero if never.
    pub broken_at: i64,
    #[serde(with = "hex")]
    pub key: [u8; 32],
    #[serde(with = "hex")]
    pub signature: Vec<u8>,
}

impl Head {
    pub fn empty(key: &SigningKey) -> Self {
        let key = key.verifying_key().to_bytes();
        Self {
            chain: Digest::of(&[&key]).short(),
            length: 0,
            hash: Digest::default(),
            pruned: 0,
            pruned_hash: Digest::default(),
            broken_at: 0,
            key,
            signature: Vec::new(),
        }
    }

    /// This machine's, signed, before any record.
    pub fn blank(folder: &Path) -> Result<Self> {
        let key = read_or_make_key(folder)?;
        let mut head = Self::empty(&key);
        head.seal(&key);
        Ok(head)
    }

    /// Whether it is signed, by the key that its chain is named after.
    pub fn is_its_keys(&self) -> bool {
        self.chain == Digest::of(&[&self.key]).short() && self.is_signed()
    }

    /// `None` unless `stored` is a head of this chain, signed by the key that it names.
    pub fn parse(chain: &str, stored: &str) -> Option<Self> {
        serde_json::from_str(stored)
            .ok()
            .filter(|head: &Self| head.chain == chain && head.is_signed())
    }

    pub fn is_signed(&self) -> bool {
        let check = || {
            let signature = Signature::from_slice(&self.signature)?;
            VerifyingKey::from_bytes(&self.key)?
                .verify_strict(self.statement().as_bytes(), &signature)
        };
        check().is_ok()
    }

    /// Signs it, and returns it as it is stored.
    pub fn seal(&mut self, key: &SigningKey) -> String {
        self.signature = key.sign(self.statement().as_bytes()).to_bytes().into();
        self.stored()
    }

    pub fn stored(&self) -> String {
        serde_json::json!(self).to_string()
    }

    fn statement(&self) -> String {
        let Self { chain, length, hash, pruned, pruned_hash, broken_at, .. } = self;
        format!(
            "inoculate head 1\n{chain}\n{length}\n{hash}\n{pruned}\n{pruned_hash}\n{broken_at}\n"
        )
    }
}

/// The name of this machine's chain.
pub fn own_chain(folder: &Path) -> Result<String> {
    Ok(Head::empty(&read_or_make_key(folder)?).chain)
}

/// The same, without making a key.
pub fn existing_chain(folder: &Path) -> Result<Option<String>> {
    Ok(read_key(folder)?.map(|key| Head::empty(&key).chain))
}

pub fn public_key(folder: &Path) -> Result<Option<[u8; 32]>> {
    Ok(read_key(folder)?.map(|key| key.verifying_key().to_bytes()))
}

pub fn read_key(folder: &Path) -> Result<Option<SigningKey>> {
    let path = folder.join(KEY_FILE);
    match fs::read(&path) {
        Ok(bytes) => SigningKey::try_from(&bytes[..]).map(Some).map_err(|_| {
            Error::Damaged(format!("{} is not a key; restore it from a backup", path.display()))
        }),
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(Error::state(&path, error)),
    }
}

pub fn read_or_make_key(folder: &Path) -> Result<SigningKey> {
    if let Some(key) = read_key(folder)? {
        return Ok(key);
    }
    let _alone = store::lock(folder, "setup")?;
    read_key(folder)?.map_or_else(|| make_key(&folder.join(KEY_FILE)), Ok)
}

fn make_key(path: &Path) -> Result<SigningKey> {
    let mut secret = [0; 32];
    getrandom::fill(&mut secret).map_err(|error| Error::state(path, error))?;
    write_whole(path, &secret, None).map_err(|error| Error::state(path, error))?;
    Ok(SigningKey::from_bytes(&secret))
}
