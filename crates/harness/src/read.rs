//! Reads a user's file without hanging on a pipe or filling memory.

use std::fs;
use std::io::{self, Read};
use std::path::Path;

use inoculate_detect::Document;

/// The size limit for one text.
pub const MAX_BYTES: u64 = 256 << 20;

/// Reads a regular file, through links.
pub fn read_file(path: &Path) -> io::Result<Document> {
    let metadata = fs::metadata(path).map_err(|error| match fs::read_link(path) {
        Ok(target) => io::Error::other(format!(
            "is a broken or looping link to {}: {error}",
            target.display()
        )),
        Err(_) => with_advice(error),
    })?;
    if crate::stand_in::is_marked_and_empty(path, &metadata) {
        return Err(io::ErrorKind::NotFound.into());
    }
    if metadata.is_dir() {
        return Err(io::Error::other("is a folder, not a file"));
    }
    if !metadata.is_file() {
        return Err(io::Error::other("is a pipe, socket or device, not a regular file"));
    }
    if metadata.len() > MAX_BYTES {
        return Err(too_large());
    }
    read_into(Vec::with_capacity(metadata.len() as usize + 1), fs::File::open(path)?)
}

/// Reads a stream to its end.
pub fn read_stream(stream: impl Read) -> io::Result<Document> {
    read_into(Vec::new(), stream)
}

fn read_into(mut bytes: Vec<u8>, stream: impl Read) -> io::Result<Document> {
    if stream.take(MAX_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_BYTES {
        return Err(too_large());
    }
    Ok(Document::decode(bytes))
}

fn too_large() -> io::Error {
    io::Error::other(format!(
        "is larger than the size limit of {} MiB; split it to have it scanned",
        MAX_BYTES >> 20
    ))
}

/// Says what to do about a path that the user gave, where the system's words do not.
pub fn with_advice(error: io::Error) -> io::Error {
    let words = match error.kind() {
        io::ErrorKind::NotFound => "no such file or folder; check the path",
        io::ErrorKind::PermissionDenied => "permission denied; check its owner and mode",
        _ => return error,
    };
    io::Error::new(error.kind(), words)
}
