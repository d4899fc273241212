//! How a command ends, and what it says on stderr.

use std::io;
use std::process::ExitCode;

use inoculate_core::{Severity, Trouble};
use inoculate_report::terminal::{self, Tally};

/// The exit status.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Fine,
    /// Findings, or a failed verification.
    Failed,
    /// The job could not be done, or not all of it.
    Incomplete,
    /// That of the command that `run` ran.
    #[cfg(target_os = "linux")]
    Of(u8),
}

/// Why a command stopped.
pub enum Stop {
    Core(inoculate_core::Error),
    Output(io::Error),
}

pub type Outcome = Result<Status, Stop>;

impl Status {
    pub fn of(tally: Tally, fail_on: Severity) -> Self {
        if tally.errors > 0 {
            Self::Incomplete
        } else {
            Self::unless_failed(tally.reaches(fail_on))
        }
    }

    pub fn unless_failed(failed: bool) -> Self {
        if failed { Self::Failed } else { Self::Fine }
    }

    /// Reports the troubles.
    pub fn after(troubles: &[Trouble]) -> Self {
        troubles.iter().for_each(complain);
        if troubles.iter().any(|trouble| trouble.is_error) { Self::Incomplete } else { Self::Fine }
    }
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        match status {
            Status::Fine => 0,
            Status::Failed => 1,
            Status::Incomplete => 2,
            #[cfg(target_os = "linux")]
            Status::Of(code) => code,
        }
        .into()
    }
}

impl Stop {
    pub fn report(self) -> Status {
        match self {
            Self::Core(error) => remark("error", &error.to_string()),
            Self::Output(error) => complain(&error_at("cannot write the report", error)),
        }
        Status::Incomplete
    }
}

impl From<inoculate_core::Error> for Stop {
    fn from(error: inoculate_core::Error) -> Self {
        Self::Core(error)
    }
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        Self::Output(error)
    }
}

pub fn error_at(path: impl ToString, message: impl ToString) -> Trouble {
    Trouble { path: path.to_string(), message: message.to_string(), is_error: true }
}

// There is nowhere left to report a failure of stderr.
pub fn complain(trouble: &Trouble) {
    let _ = terminal::trouble(&mut anstream::stderr(), trouble);
}

pub fn remark(word: &str, message: &str) {
    let _ = terminal::remark(&mut anstream::stderr(), word, message);
}

pub fn confirm(out: &mut dyn io::Write, question: &str) -> io::Result<bool> {
    write!(out, "{question} [y/N] ")?;
    out.flush()?;
    let answer = io::stdin().lines().next().transpose()?.unwrap_or_default();
    Ok(matches!(&answer.trim().to_lowercase()[..], "y" | "yes"))
}
