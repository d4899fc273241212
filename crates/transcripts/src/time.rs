//! Times, as logs spell them.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;
use serde_json::Value;

/// RFC 3339, where no offset means UTC; or seconds, or a finer unit, since 1970.
pub fn parse(value: &Value) -> Option<Timestamp> {
    let since_1970 = |mut number: f64| {
        // No log is from after the year 5000.
        while number.abs() > 1e11 && number.is_finite() {
            number /= 1000.0;
        }
        Timestamp::from_microsecond((number * 1e6) as i64).ok()
    };
    let Some(text) = value.as_str().map(str::trim) else { return since_1970(value.as_f64()?) };
    let civil =
        || Offset::UTC.to_timestamp(text.trim_end_matches(" UTC").parse::<DateTime>().ok()?).ok();
    text.parse().ok().or_else(civil).or_else(|| since_1970(text.parse().ok()?))
}
