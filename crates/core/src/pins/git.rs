//! The two things that pins ask git. Without git or a repository, the answers are empty.

use std::collections::HashSet;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use inoculate_detect::Document;
use inoculate_harness::git_root;

use crate::Digest;

/// Those of `names` that git ignores.
pub fn ignored(root: &Path, names: &[&str]) -> HashSet<String> {
    let input: String = names.iter().flat_map(|name| ["./", name, "\0"]).collect();
    let output = ask(root, &["check-ignore", "--stdin", "-z"], &input).unwrap_or_default();
    let text = String::from_utf8_lossy(&output);
    text.split('\0').filter_map(|name| name.strip_prefix("./")).map(str::to_owned).collect()
}

pub const UPSTREAM: &str = "@{upstream}";

/// Those of `names` that a revision has, and `None` for the others.
pub fn at(root: &Path, revision: &str, names: &[&str]) -> Vec<Option<Document>> {
    // A name with a line break would be two questions.
    let input: String = names
        .iter()
        .map(|name| format!("{revision}:./{}\n", name.replace(['\n', '\r'], "/")))
        .collect();
    let output = ask(root, &["cat-file", "--batch=%(objectsize)"], &input).unwrap_or_default();
    let mut rest = &output[..];
    let mut next = || {
        let (header, after) = rest.split_at(memchr::memchr(b'\n', rest)? + 1);
        rest = after;
        let size: usize = str::from_utf8(header).ok()?.trim_end().parse().ok()?;
        rest = after.get(size + 1..)?;
        Some(Document::decode(after[..size].to_vec()))
    };
    names.iter().map(|_| next()).collect()
}

/// `None` if the revision has no such file.
pub fn digest_at(root: &Path, revision: &str, name: &str) -> Option<Digest> {
    at(root, revision, &[name]).pop().flatten().as_ref().map(Digest::of_document)
}

fn ask(root: &Path, arguments: &[&str], input: &str) -> Option<Vec<u8>> {
    if input.is_empty() || git_root(root).is_none() {
        return None;
    }
    let mut git = Command::new("git");
    // A repository's own config must not get to run commands through us.
    git.args(["-c", "core.fsmonitor=false"]).args(arguments).current_dir(root);
    git.env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "");
    let mut child =
        git.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
    let mut questions = child.stdin.take()?;
    std::thread::scope(|scope| {
        scope.spawn(move || questions.write_all(input.as_bytes()));
        Some(child.wait_with_output().ok()?.stdout)
    })
}
