//! A moment that can still be placed after the clock has been set.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

/// The time of day, and the nanoseconds since the machine started.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Moment(Timestamp, Option<i64>);

impl Moment {
    pub fn now() -> Self {
        Self(Timestamp::now(), uptime())
    }

    /// The earlier of what the clock said, and what it would have said as it is set now.
    pub fn earliest(self) -> Timestamp {
        let Self(now, up) = Self::now();
        let passed = up.zip(self.1).map_or(0, |(up, then)| (up - then).max(0));
        self.0.min(now.checked_sub(SignedDuration::from_nanos(passed)).unwrap_or(Timestamp::MIN))
    }
}

fn uptime() -> Option<i64> {
    #[cfg(unix)]
    {
        let time = rustix::time::clock_gettime(rustix::time::ClockId::Monotonic);
        Some(time.tv_sec * 1_000_000_000 + time.tv_nsec)
    }
    #[cfg(not(unix))]
    None
}
