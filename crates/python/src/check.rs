//! Checking a later log.

use std::path::PathBuf;

use pyo3::prelude::*;
use rhogap::{CheckOptions, Report, Span, Table, TaskSettings};

use crate::call::{Floats, Outcome, Stop};
use crate::jobs::Answer;
use crate::model::Model;
use crate::page::Page;
use crate::settings::Task;

/// How the log is read, and the task that it is of.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Options {
    position: Vec<String>,
    input: Vec<String>,
    time: Option<String>,
    dt: Option<f64>,
    span: (Option<f64>, Option<f64>),
    task: Option<Task>,
}

/// The log is the files, or else the named columns. Its arrays are the times, and each chain's residuals.
#[pyfunction]
pub(crate) fn check(
    py: Python,
    model: &Model,
    log: (Option<Vec<PathBuf>>, Vec<(String, Floats)>),
    options: Options,
    report: Option<PathBuf>,
    stop: &Stop,
) -> Outcome<Answer> {
    let Options { position, input, time, dt, span: (from_s, to_s), task } = options;
    let task = task.map_or(Ok(TaskSettings::default()), Task::settings)?;
    let options = CheckOptions { position, input, time, dt, span: Span { from_s, to_s }, task };
    let (paths, columns) = log;
    let columns = columns
        .into_iter()
        .map(|(name, values)| (name, values.as_array().iter().copied().collect()));
    let table = Table::from_columns("the log", columns);
    model.with(py, |fit| {
        let check = match paths {
            Some(paths) => fit.check(&paths, &options, &stop.progress()),
            None => fit.check_table(table, &options, &stop.progress()),
        }?;
        let found = check.agreement();
        let residuals = found.chains.iter().map(|chain| chain.residuals.clone());
        let arrays = std::iter::once(found.times.clone()).chain(residuals).collect();
        let answer = Answer::new(&check.summary(), &check, arrays);
        let page = Page::new(move |_| Ok(Report::of_check(&check)));
        Ok(answer.with_page(page.saved(report, &stop.progress())?))
    })
}
