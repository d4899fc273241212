//! Carries hook events out of the sandbox, and their answers back. It accepts nothing else.
//!
//! A request is the harness's name on a line, and then the hook's input.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::sync::Arc;

use inoculate_core::{Confinement, Guard, Machine};
use inoculate_harness::hooks::HOOKED;
use inoculate_harness::read_stream;
use tempfile::TempDir;

use crate::hook::{self, Confined};

/// Inside the sandbox, this is all that the state folder holds.
pub const SOCKET: &str = "broker.sock";

/// Serves until the process ends, on a socket in the folder that it returns.
pub fn start(guard: &Guard, machine: &Machine, confinement: &Confinement) -> io::Result<TempDir> {
    let folder = tempfile::Builder::new()
        .permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700))
        .tempdir()?;
    let listener = UnixListener::bind(folder.path().join(SOCKET))?;
    let shared = Arc::new((
        machine.clone(),
        Confined { guard: guard.clone(), confinement: confinement.clone() },
    ));
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let shared = shared.clone();
            std::thread::spawn(move || serve(&stream, &shared.0, &shared.1));
        }
    });
    Ok(folder)
}

fn serve(mut stream: &UnixStream, machine: &Machine, confined: &Confined) -> io::Result<()> {
    let (mut reader, mut name) = (BufReader::new(stream), String::new());
    (&mut reader).take(32).read_line(&mut name)?;
    match HOOKED.into_iter().find(|known| *known == name.trim_end()) {
        Some(harness) => {
            hook::answer(&mut stream, harness, machine.clone(), Some(confined), read_stream(reader))
        }
        None => Ok(()),
    }
}

/// `None` outside a sandbox.
pub fn ask(state: &Path, harness: &str, input: &[u8]) -> Option<io::Result<Vec<u8>>> {
    let socket = state.join(SOCKET);
    socket.exists().then(|| {
        // A socket's address is short, and the state folder's path may not be.
        std::env::set_current_dir(state)?;
        let (mut stream, mut reply) = (UnixStream::connect(SOCKET)?, Vec::new());
        stream.write_all(&[harness.as_bytes(), b"\n", input].concat())?;
        stream.shutdown(Shutdown::Write)?;
        stream.read_to_end(&mut reply).map(|_| reply)
    })
}
