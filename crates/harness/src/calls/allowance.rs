//! Bounds the work of reading one call, since a short command can expand to any size.

use std::cell::Cell;
use std::ops::ControlFlow;

use tree_sitter::{Language, ParseOptions, Parser, Tree};

/// The longest command, script or word that is read.
pub const MAX_BYTES: usize = 4 << 20;
pub const MAX_DEPTH: usize = 100;
/// What a hundred of the parser's steps count as.
const PARSING_BYTES: usize = 2000;

/// The bytes that reading may still produce.
pub struct Allowance(Cell<Option<usize>>);

impl Allowance {
    pub fn new() -> Self {
        Self(Cell::new(Some(16 * MAX_BYTES)))
    }

    /// False once it has run out.
    pub fn spend(&self, bytes: usize) -> bool {
        self.0.update(|left| left?.checked_sub(bytes));
        !self.is_spent()
    }

    pub fn is_spent(&self) -> bool {
        self.0.get().is_none()
    }

    pub fn give_up(&self) {
        self.0.set(None);
    }

    pub fn parse(&self, language: impl Into<Language>, source: &str) -> Option<Tree> {
        let mut parser = Parser::new();
        if source.len() > MAX_BYTES || parser.set_language(&language.into()).is_err() {
            self.give_up();
        }
        let mut progress = |_: &_| match self.spend(PARSING_BYTES) {
            true => ControlFlow::Continue(()),
            false => ControlFlow::Break(()),
        };
        // In pieces, so that a lexer that goes back over the text again and again pays for it.
        let mut read = |at: usize, _| {
            let piece = source.as_bytes().get(at..source.ceil_char_boundary(at + 256));
            piece.filter(|piece| self.spend(piece.len())).unwrap_or_default()
        };
        let options = ParseOptions::new().progress_callback(&mut progress);
        parser.parse_with_options(&mut read, None, Some(options)).filter(|_| !self.is_spent())
    }
}
