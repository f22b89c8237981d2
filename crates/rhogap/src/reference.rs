//! A reference from a file of points.

use std::path::Path;

use flc_controller::Reference;
use logs::Table;

use crate::data::time_column;
use crate::error::Error;
use crate::fit::Fit;

/// Reads a table of times and positions for the chains of `fit`.
///
/// The times are the column called `time` or `t`, or else the first. The positions are the
/// columns with the model's names for them, or else all those that follow the times.
pub fn read_reference(path: impl AsRef<Path>, fit: &Fit) -> Result<Reference, Error> {
    let table = Table::read(path)?;
    let time = time_column(&table).or(table.names().next()).unwrap_or("time");
    let stamps = table.column(time)?;
    let is_time = |name: &&str| table.column(name).is_ok_and(|other| std::ptr::eq(other, stamps));
    let own: Vec<&str> =
        fit.names().states.iter().step_by(fit.order()).map(String::as_str).collect();
    let named = |name: &&str| name.parse::<usize>().is_err() && table.has(name) && !is_time(name);
    let following: Vec<&str> = table.names().skip_while(|name| !is_time(name)).skip(1).collect();
    let columns = if own.iter().all(named) { &own } else { &following };
    if columns.len() != own.len() {
        let problem = format!(
            "{} has {} columns after its times, `{time}`. Keep one for each position, or call \
                 them `{}`",
            table.path().display(),
            columns.len(),
            own.join("`, `")
        );
        return Err(Error::setting("reference_file", problem));
    }
    let positions = columns.iter().map(|name| table.column(name).map(<[f64]>::to_vec));
    Ok(Reference::Points {
        times: table.seconds(time)?,
        positions: positions.collect::<Result<_, _>>()?,
    })
}
