//! Content hashes.

use std::fmt;
use std::str::FromStr;

use inoculate_detect::Document;
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

/// A SHA-256 hash, written `sha256:HEX`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Digest(pub(crate) [u8; 32]);

impl Digest {
    /// Of the parts, joined.
    pub fn of(parts: &[&[u8]]) -> Self {
        let hasher = parts.iter().fold(Sha256::new(), |hasher, part| hasher.chain_update(part));
        Self(hasher.finalize().into())
    }

    /// The hash that pins a file: of its text in UTF-8, with CRLF read as LF.
    pub fn of_document(document: &Document) -> Self {
        // Bytes that do not decode all read alike, so such a file is hashed as saved.
        let is_lossy = document.bytes().as_ptr() != document.text().as_ptr()
            && document.text().contains(char::REPLACEMENT_CHARACTER);
        let bytes = if is_lossy { document.bytes() } else { document.text().as_bytes() };
        let (mut hasher, mut start) = (Sha256::new(), 0);
        for line_end in memchr::memmem::find_iter(bytes, b"\r\n") {
            hasher.update(&bytes[start..line_end]);
            start = line_end + 1;
        }
        Self(hasher.chain_update(&bytes[start..]).finalize().into())
    }

    /// All 32.
    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    /// 64 hex digits.
    pub fn hex(&self) -> String {
        hex::encode(self.0)
    }

    pub(crate) fn short(&self) -> String {
        hex::encode(&self.0[..4])
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "sha256:{}", self.hex())
    }
}

impl FromStr for Digest {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let bytes =
            text.strip_prefix("sha256:").and_then(|digits| hex::FromHex::from_hex(digits).ok());
        bytes.map(Self).ok_or("expected `sha256:` and 64 hex digits")
    }
}

impl TryFrom<String> for Digest {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<Digest> for String {
    fn from(digest: Digest) -> Self {
        digest.to_string()
    }
}
