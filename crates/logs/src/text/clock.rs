//! Times that are written as on a clock.

use jiff::Timestamp;
use jiff::civil::{DateTime, Time};
use jiff::tz::Offset;

const DAY: f64 = 86_400.0;

/// An ISO 8601 date and time as seconds since 1970, and any other time as seconds since midnight.
/// `12:30` could be hours or minutes, and is read only if its column is known to hold `minutes`.
pub(super) fn seconds(text: &str, minutes: bool) -> Option<f64> {
    if !text.contains(':') {
        // MATLAB writes a timetable's times so.
        return text.strip_suffix(" sec")?.parse().ok().filter(|time: &f64| time.is_finite());
    }
    if (minutes && text.matches(':').count() == 1) || is_minutes_and_seconds(text) {
        return minutes_and_seconds(text);
    }
    let civil = || Offset::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok();
    match text.parse::<Timestamp>().ok().or_else(civil) {
        Some(instant) => Some(instant.as_duration().as_secs_f64()),
        None => since_midnight(&text.to_ascii_lowercase()),
    }
}

/// In `15:00.020` the fraction shows that the last part is seconds.
pub(super) fn is_minutes_and_seconds(text: &str) -> bool {
    text.contains(['.', ',']) && minutes_and_seconds(text).is_some()
}

fn minutes_and_seconds(text: &str) -> Option<f64> {
    let (minutes, seconds) = text.split_once(':')?;
    let minutes: u32 = minutes.parse().ok()?;
    let (whole, fraction) = seconds.split_once(['.', ',']).unwrap_or((seconds, "0"));
    let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    (whole.len() == 2 && is_digits(whole) && is_digits(fraction)).then_some(())?;
    let seconds: f64 = format!("{whole}.{fraction}").parse().ok()?;
    (seconds < 60.0).then(|| 60.0 * f64::from(minutes) + seconds)
}

/// Whether a cell that gave a number was such a time, and so is in seconds.
pub(super) fn is_time(cell: &[u8]) -> bool {
    cell.contains(&b':') || cell.ends_with(b"sec")
}

/// A date before the time is passed over, so 01/02/2027 needs no guess. Logs use only differences.
fn since_midnight(text: &str) -> Option<f64> {
    let text = ["utc", "gmt"].iter().find_map(|zone| text.strip_suffix(zone)).unwrap_or(text);
    let (text, half) = text.split_at(text.trim_end_matches(['a', 'p', 'm', ' ']).len());
    let (before, clock) = text.rsplit_once(' ').unwrap_or(("", text));
    // Without its seconds, 12:30 could be hours or minutes.
    let (hours, rest) = clock.split_once(':').filter(|(_, rest)| rest.contains(':'))?;
    let hours = match (hours.parse::<u8>().ok()?, half.trim()) {
        (hours, "") => hours,
        (hours @ 1..=12, "am") => hours % 12,
        (hours @ 1..=12, "pm") => hours % 12 + 12,
        _ => return None,
    };
    let time: Time = format!("{hours:02}:{rest}").parse().ok()?;
    Some(DAY * days(before)? + time.duration_since(Time::midnight()).as_secs_f64())
}

/// The days of a duration as pandas writes it, or zero for a date or for nothing.
fn days(text: &str) -> Option<f64> {
    if let Some(count) = text.strip_suffix(" days") {
        return count.parse::<u32>().ok().map(f64::from);
    }
    let numbers = text.split(|c: char| !c.is_ascii_digit()).filter(|digits| !digits.is_empty());
    (text.is_empty() || (matches!(numbers.count(), 2 | 3) && !text.contains(':'))).then_some(0.0)
}
