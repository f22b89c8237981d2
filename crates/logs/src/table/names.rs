//! Column names, and the units written beside them.

use super::Column;

const TIME_UNITS: [(&[&str], f64); 6] = [
    (&["s", "sec", "secs", "seconds"], 1.0),
    (&["ms", "msec", "millis", "milliseconds"], 1e-3),
    (&["us", "µs", "μs", "usec", "micros", "microseconds"], 1e-6),
    (&["ns", "nsec", "nanos", "nanoseconds"], 1e-9),
    (&["min", "minutes"], 60.0),
    (&["days"], 86_400.0),
];

/// The indices of the columns that fit `wanted` best.
pub(super) fn matches(columns: &[Column], wanted: &str) -> Vec<usize> {
    type Test<'a> = dyn Fn(usize, &str) -> bool + 'a;
    let wanted = wanted.trim();
    let loose = folded(wanted);
    let tests: [&Test; 5] = [
        &|_, name| name == wanted,
        &|_, name| split_unit(name).0 == wanted,
        &|_, name| folded(name) == loose,
        &|_, name| folded(split_unit(name).0) == loose,
        &|index, _| wanted.parse() == Ok(index + 1),
    ];
    (tests.iter())
        .map(|test| (0..columns.len()).filter(|&i| test(i, &columns[i].name)).collect::<Vec<_>>())
        .find(|found| !found.is_empty())
        .unwrap_or_else(|| given_a_unit(columns, wanted))
}

/// `time [ms]` finds a column `time` that has no unit of its own.
fn given_a_unit(columns: &[Column], wanted: &str) -> Vec<usize> {
    let (base, unit) = split_unit(wanted);
    let mut found = if time_unit(unit).is_some() { matches(columns, base) } else { Vec::new() };
    found.retain(|&index| seconds_per_unit(&columns[index], "").is_none());
    found
}

/// Lower case, with spaces, hyphens and underscores alike.
fn folded(name: &str) -> String {
    let words = name.split(|c: char| c.is_whitespace() || c == '_' || c == '-');
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ").to_lowercase()
}

/// Splits `angle [rad]`, `angle (rad)` or `angle / rad`. An index, as in `q[1]`, is no unit.
fn split_unit(name: &str) -> (&str, &str) {
    let bracketed = name.strip_suffix([']', ')']).and_then(|rest| rest.split_once(['[', '(']));
    match bracketed.or_else(|| name.split_once(" / ")) {
        Some((base, unit)) if unit.parse::<usize>().is_err() => (base.trim_end(), unit.trim()),
        _ => (name, ""),
    }
}

/// Whether a header cell reads as a unit, and not as a name.
pub(super) fn is_unit(cell: &str) -> bool {
    let others = ["rad", "deg", "°", "mm", "nm", "rpm", "volt", "volts"];
    let cell = cell.to_lowercase();
    (cell.len() > 1 && time_unit(&cell).is_some())
        || others.contains(&cell.split('/').next().unwrap_or(""))
        || (cell.starts_with(['[', '('])
            && cell.ends_with([']', ')'])
            && !cell[1..].starts_with(char::is_numeric))
}

fn time_unit(unit: &str) -> Option<f64> {
    TIME_UNITS.iter().find(|(spellings, _)| spellings.contains(&unit)).map(|&(_, seconds)| seconds)
}

/// The seconds in one unit of a time column, if its header or the name that was `asked` for says.
pub(super) fn seconds_per_unit(column: &Column, asked: &str) -> Option<f64> {
    let name = column.name.to_lowercase();
    let unit_row = column.unit.to_lowercase();
    let unit_row = unit_row.trim_matches(['[', ']', '(', ')']);
    let last_word = name.rsplit(['_', ' ', '/', '.']).next().unwrap_or("");
    [unit_row, split_unit(&name).1, last_word, split_unit(asked.trim()).1]
        .into_iter()
        .find_map(time_unit)
}

/// The unit that bare `times` seem to have, if they can hardly be seconds.
pub(super) fn suspected_unit(times: &[f64]) -> Option<&'static str> {
    let &[first, .., last] = times else { return None };
    let brief = last > first && last - first < (1e-5 * times.len() as f64).max(1.0);
    match first {
        1e17.. => Some("ns"),
        1e14.. => Some("us"),
        1e11.. => Some("ms"),
        // The years 1970 to 2100, as spreadsheets and MATLAB count them.
        25_569.0..73_051.0 | 719_529.0..767_011.0 if brief => Some("days"),
        _ => None,
    }
}
