//! A progress line on stderr, for work that turns out to take a while.

use std::io::{IsTerminal, stderr};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

const QUIET_AT_FIRST: Duration = Duration::from_millis(400);
const REDRAW: Duration = Duration::from_millis(100);

pub struct Progress {
    bar: ProgressBar,
    /// The thread that draws, which ends when the sender is dropped.
    painter: Option<(Sender<()>, JoinHandle<()>)>,
}

impl Progress {
    pub fn start() -> Self {
        Self::of("scanning")
    }

    pub fn of(doing: &'static str) -> Self {
        let bar =
            ProgressBar::with_draw_target(None, ProgressDrawTarget::hidden()).with_message(doing);
        let painter = stderr().is_terminal().then(|| {
            let (sender, stop) = mpsc::channel();
            let bar = bar.clone();
            let paint = move || {
                let mut wait = QUIET_AT_FIRST;
                while stop.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
                    let template = match (bar.length(), bar.position()) {
                        (Some(_), _) => {
                            "{spinner} {msg} {wide_bar} {human_pos}/{human_len}, {eta} left"
                        }
                        (None, 0) => "{spinner} reading",
                        (None, _) => "{spinner} scanned {human_pos}",
                    };
                    bar.set_style(
                        ProgressStyle::with_template(template).expect("the templates are valid"),
                    );
                    if wait == QUIET_AT_FIRST {
                        bar.set_draw_target(ProgressDrawTarget::stderr());
                    }
                    bar.tick();
                    wait = REDRAW;
                }
                bar.finish_and_clear();
            };
            (sender, thread::spawn(paint))
        });
        Self { bar, painter }
    }

    pub fn set_total(&self, total: usize) {
        self.bar.set_length(total as u64);
    }

    pub fn advance(&self) {
        self.advance_by(1);
    }

    pub fn advance_by(&self, count: usize) {
        self.bar.inc(count as u64);
    }

    /// Runs `print` with the line out of the way.
    pub fn aside<T>(&self, print: impl FnOnce() -> T) -> T {
        self.bar.suspend(print)
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some((stop, painter)) = self.painter.take() {
            drop(stop);
            let _ = painter.join();
        }
    }
}
