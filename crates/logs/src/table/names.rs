//! Column names, and the units written beside them.

use super::Column;

const TIME_UNITS: [(&[&str], f64); 5] = [
    (&["s", "sec", "secs", "seconds"], 1.0),
    (&["ms", "msec", "millis", "milliseconds"], 1e-3),
    (&["us", "µs", "μs", "usec", "micros", "microseconds"], 1e-6),
    (&["ns", "nsec", "nanos", "nanoseconds"], 1e-9),
    (&["min", "minutes"], 60.0),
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
        .unwrap_or_default()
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

/// The seconds in one unit of a time column, which is 1 unless its header says otherwise.
pub(super) fn seconds_per_unit(column: &Column) -> f64 {
    let name = column.name.to_lowercase();
    let unit_row = column.unit.to_lowercase();
    let last_word = name.rsplit(['_', ' ', '/', '.']).next().unwrap_or("");
    [unit_row.trim_matches(['[', ']', '(', ')']), split_unit(&name).1, last_word]
        .into_iter()
        .find_map(time_unit)
        .unwrap_or(1.0)
}
