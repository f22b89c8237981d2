//! Shows how a log is read and prepared, and how long each takes.
//!
//! `inspect FILE COLUMNS` sums up columns, and `inspect FILE POSITIONS INPUTS TIME [ORDER]`
//! prepares samples. Columns are comma lists; TIME is a column, or a period in seconds.
#![allow(clippy::print_stdout, clippy::print_stderr)]

use std::error::Error;
use std::process::ExitCode;
use std::time::Instant;

use identify::{Clock, LogOptions, Run, prepare};
use logs::{ReadError, Table};

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let result = match &arguments[..] {
        [file, columns] => sum_up(file, columns),
        [file, positions, inputs, time, order @ ..] => {
            show_samples(file, positions, inputs, time, order)
        }
        _ => Err("usage: inspect FILE COLUMNS | inspect FILE POSITIONS INPUTS TIME [ORDER]".into()),
    };
    result.map_or_else(
        |error| {
            eprintln!("{error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn timed<T>(job: &str, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    eprintln!("{job}: {:.1?}", start.elapsed());
    result
}

fn sum_up(file: &str, columns: &str) -> Result<(), Box<dyn Error>> {
    let table = Table::read(file)?;
    for name in columns.split(',') {
        let values = table.column(name)?;
        println!("{name}: {} rows, sum {}", values.len(), values.iter().sum::<f64>());
    }
    Ok(())
}

fn show_samples(
    file: &str,
    positions: &str,
    inputs: &str,
    time: &str,
    order: &[String],
) -> Result<(), Box<dyn Error>> {
    let table = timed("read", || Table::read(file))?;
    let columns = |list: &str| -> Result<Vec<_>, ReadError> {
        list.split(',').map(|name| Ok(table.column(name)?.to_vec())).collect()
    };
    let clock = match time.parse() {
        Ok(period) => Clock::Period(period),
        Err(_) => Clock::Stamps(table.seconds(time)?),
    };
    let (positions, inputs) = (columns(positions)?, columns(inputs)?);
    let run = Run { name: file.into(), clock, positions, inputs };
    let order = order.first().map_or(Ok(2), |order| order.parse())?;
    let found =
        timed("prepare", || prepare(&[run], &LogOptions { order, ..LogOptions::default() }))?
            .into_result()?;
    println!("{} samples, and {} at rest", found.samples.rows(), found.rest_rows);
    println!("rate {:.1} Hz, cutoff {:.2} Hz", found.rate_hz, found.cutoff_hz);
    println!("delay {:.3} samples", found.delay_s * found.rate_hz);
    println!("{:.4?}", found.screening);
    Ok(found.screening.check()?)
}
