//! Programs that can carry text to other agents and people, and the text that they are given.

use std::path::Path;

use super::programs::is_in;
use super::{Edit, Effect, Shell, Stream};
use crate::read_file;

const SENDERS: &str = "curl wget gh glab mail mailx sendmail nc ssh tmux claude codex gemini openclaw opencode hermes";
const FILE_OPTIONS: &str = "--body-file --notes-file --input --post-file --upload-file -F -T";
/// A larger file is an upload, and no message.
const MOST_BYTES: u64 = 1 << 20;

impl Shell<'_> {
    pub(super) fn note_sending(&mut self, name: &str, arguments: &[String], input: &Stream) {
        if !is_in(SENDERS, name) {
            return;
        }
        let (mut texts, mut files) = (arguments.to_vec(), std::mem::take(&mut self.substituted));
        files.extend(named_files(arguments).map(|name| self.place.path(name)));
        match input {
            Stream::Text(text) => texts.push(text.clone()),
            Stream::File(path) => files.push(path.clone()),
            _ => {}
        }
        texts.extend(files.iter().flat_map(|path| self.texts_at(path)));
        self.effects.push(Effect::Send(None, texts.join("\n\n")));
    }

    /// What the file holds, and what this command line has put there.
    fn texts_at(&self, path: &Path) -> Vec<String> {
        if !self.allowance.spend(self.effects.len()) {
            return Vec::new();
        }
        let written = self.effects.iter().filter_map(|effect| match effect {
            Effect::Write(to, Edit::Whole(text) | Edit::Append(text)) if to == path => {
                Some(text.clone())
            }
            _ => None,
        });
        let is_small = path.metadata().is_ok_and(|file| file.len() <= MOST_BYTES);
        let saved = is_small.then(|| read_file(path).ok()).flatten();
        let texts = saved.map(|file| file.text().to_owned()).into_iter().chain(written);
        texts.take_while(|text| self.allowance.spend(text.len())).collect()
    }
}

/// `@FILE`, `name=@FILE`, `--option=FILE` and `--option FILE`.
fn named_files(arguments: &[String]) -> impl Iterator<Item = &str> {
    arguments.iter().enumerate().filter_map(|(at, word)| match word.split_once('=') {
        _ if word.starts_with('@') => Some(&word[1..]),
        Some((option, value)) if is_in(FILE_OPTIONS, option) => Some(value),
        Some((_, value)) => value.strip_prefix('@'),
        None => is_in(FILE_OPTIONS, arguments.get(at.checked_sub(1)?)?).then_some(&word[..]),
    })
}
