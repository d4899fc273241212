//! A strain as it is stored. The state database holds this as JSON, so its fields must stay.

use serde::{Deserialize, Serialize};

/// What is needed to know a strain again. Its texts are live.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Specimen {
    /// Eight hex digits.
    pub name: String,
    /// Its distinct wordings, or the one link or coined word that marks it.
    pub wordings: Vec<Wording>,
    /// A few messages that carried it.
    pub messages: Vec<String>,
}

/// One way in which a strain is put.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Wording {
    /// The passage.
    pub text: String,
    /// Hashes of the words with which it asks to be passed on. A copy must have some of those,
    /// since the rest may be talk that stood beside them.
    pub request: Vec<u32>,
}
