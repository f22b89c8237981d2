//! Tables of numbers that jobs give back.

/// The names of columns, and their values row by row.
pub type Columns = (Vec<String>, Vec<f64>);

/// `x1`, `x2` and so on, for the stem `x`.
pub(crate) fn numbered(stem: &'static str, count: usize) -> impl Iterator<Item = String> {
    (1..=count).map(move |index| format!("{stem}{index}"))
}
