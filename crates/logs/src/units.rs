//! The units written beside names. Only those of time are converted.

const TIME_UNITS: [(&[&str], f64); 7] = [
    (&["s", "sec", "second"], 1.0),
    (&["ms", "msec", "milli", "millisec", "millisecond"], 1e-3),
    (&["us", "µs", "μs", "usec", "µsec", "μsec", "micro", "microsec", "microsecond"], 1e-6),
    (&["ns", "nsec", "nano", "nanosec", "nanosecond"], 1e-9),
    (&["min", "minute"], 60.0),
    (&["hr", "hour"], 3600.0),
    (&["day"], 86_400.0),
];

/// Splits `angle [rad]`, `angle (rad)` or `angle / rad`. An index, as in `q[1]`, is no unit.
pub(crate) fn split_unit(name: &str) -> (&str, &str) {
    let bracketed = name.strip_suffix([']', ')']).and_then(|rest| rest.split_once(['[', '(']));
    match bracketed.or_else(|| name.split_once(" / ")) {
        Some((base, unit)) if unit.parse::<usize>().is_err() => (base.trim_end(), unit.trim()),
        _ => (name, ""),
    }
}

/// Whether a header cell reads as a unit, and not as a name.
pub(crate) fn is_unit(cell: &str) -> bool {
    const OTHERS: [&str; 9] = ["-", "rad", "deg", "°", "mm", "nm", "rpm", "volt", "volts"];
    (cell.len() > 1 && time_unit(cell).is_some())
        || OTHERS.contains(&cell.to_lowercase().split('/').next().unwrap_or(""))
        || (cell.starts_with(['[', '('])
            && cell.ends_with([']', ')'])
            && !cell[1..].starts_with(char::is_numeric))
}

/// The seconds in a unit, in any letter case, singular or plural, in brackets or not.
pub(crate) fn time_unit(unit: &str) -> Option<f64> {
    // µ is the only prefix outside ASCII, so one that didn't decode can be no other.
    let unit = unit.trim_matches(['[', ']', '(', ')']).to_lowercase().replace('\u{fffd}', "µ");
    let singular = unit.strip_suffix('s').filter(|rest| rest.chars().count() > 1).unwrap_or(&unit);
    let known = TIME_UNITS.iter().find(|(spellings, _)| spellings.contains(&singular));
    known.map(|&(_, seconds)| seconds).or((unit == "h").then_some(3600.0))
}

/// The seconds in the unit that a header gives: below the name, in brackets, or as the name's last word.
pub(crate) fn of_header(name: &str, unit_row: &str) -> Option<f64> {
    // A lone h after a name is more often an index than an hour.
    let word = Some(last_word(name)).filter(|word| !word.eq_ignore_ascii_case("h"));
    [unit_row, split_unit(name).1].into_iter().chain(word).find_map(time_unit)
}

/// `ms` in `time_ms` or `timems`, and `Ms` in `timeMs`.
fn last_word(name: &str) -> &str {
    let word = name.rsplit(['_', ' ', '/', '.', '-']).next().unwrap_or("");
    let is_hump = |pair: &[u8]| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase();
    let humps = word.as_bytes().windows(2).enumerate().filter(|(_, pair)| is_hump(pair));
    // The longest ending wins, so that `timeMilliSeconds` is not in seconds.
    let mut endings = std::iter::once(word).chain(humps.map(|(at, _)| &word[at + 1..]));
    let after = |stem: &str| {
        word.split_at_checked(stem.len()).filter(|(start, _)| start.eq_ignore_ascii_case(stem))
    };
    // In `times`, the s is a plural.
    let fused = ["timestamp", "time"]
        .into_iter()
        .find_map(after)
        .map(|(_, unit)| unit)
        .filter(|unit| unit.len() > 1);
    endings.find(|ending| time_unit(ending).is_some()).or(fused).unwrap_or(word)
}

/// The unit that bare `times` seem to have, if they can hardly be seconds.
pub(crate) fn suspected(times: &[f64]) -> Option<&'static str> {
    /// A log of day numbers at one row a second or faster advances by less than this a row.
    const DAYS_A_ROW: f64 = 1e-5;
    let mut known = times.iter().copied().filter(|time| time.is_finite());
    let (first, last) = (known.next()?, known.next_back()?);
    let brief = last != first && (last - first).abs() < (DAYS_A_ROW * times.len() as f64).max(1.0);
    match first {
        // Counted from 1970, these would be after the year 5000 in the next larger unit.
        1e17.. => Some("ns"),
        1e14.. => Some("us"),
        1e11.. => Some("ms"),
        // The years 1970 to 2100, as spreadsheets and MATLAB count them.
        25_569.0..73_051.0 | 719_529.0..767_011.0 if brief => Some("days"),
        _ => None,
    }
}
