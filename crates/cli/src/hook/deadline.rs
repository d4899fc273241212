//! Answers for a hook that is still at work when its harness is about to give up on it, since most
//! harnesses would then let the call through.

use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use inoculate_core::Verdict;
use inoculate_harness::hooks::TIMEOUT_SECONDS;

const PATIENCE: Duration = Duration::from_secs(TIMEOUT_SECONDS as u64 - 5);

static IS_ANSWERED: AtomicBool = AtomicBool::new(false);

pub fn start(harness: String) {
    let _ = std::thread::Builder::new().stack_size(64 << 10).spawn(move || {
        std::thread::sleep(PATIENCE);
        if claim() {
            let reply =
                super::denial(&harness, &Verdict::unchecked(None, "that took too long").reason);
            let _ = writeln!(std::io::stdout(), "{reply}");
            std::process::exit(0);
        }
    });
}

/// True for the first to ask, who is the one to answer.
pub fn claim() -> bool {
    !IS_ANSWERED.swap(true, Ordering::SeqCst)
}
