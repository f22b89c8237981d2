//! The jobs that take a model and a task. But for its page, each answer is plain data, so that it pickles.

use std::fmt::Display;
use std::path::PathBuf;
use std::sync::Arc;

use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use rhogap::{
    AdviceOptions, Columns, Error, ExportOptions, Fit, GapOptions, GapSettings, Progress, Report,
    Urdf, Verdict, unobserved,
};
use serde::Serialize;

use crate::call::{Outcome, Stop};
use crate::model::Model;
use crate::page::Page;
use crate::settings::{Task, strategy};

/// The command's JSON, its text, arrays, and its report.
pub(crate) struct Answer(String, String, Vec<Vec<f64>>, Option<Page>);

#[derive(Serialize)]
struct WithTables<S> {
    #[serde(flatten)]
    summary: S,
    tables: Vec<Vec<String>>,
}

impl Answer {
    pub(crate) fn new(summary: &impl Serialize, text: impl Display, arrays: Vec<Vec<f64>>) -> Self {
        Self(serde_json::to_string(summary).unwrap_or_default(), text.to_string(), arrays, None)
    }

    pub(crate) fn with_page(self, page: Page) -> Self {
        Self(self.0, self.1, self.2, Some(page))
    }

    /// Its arrays are the edges of the tube's slices and its errors, if there are bounds.
    fn of_verdict(
        fit: &Arc<Fit>,
        verdict: Verdict,
        report: Option<PathBuf>,
    ) -> Result<Self, Error> {
        let answer = Self::with_tube(&verdict.summary(), &verdict, &verdict);
        let page = page(fit, move |fit, _| Report::of_verdict(fit, &verdict, None));
        Ok(answer.with_page(page.saved(report, &unobserved)?))
    }

    /// The same under another summary and text.
    fn with_tube(summary: &impl Serialize, text: impl Display, verdict: &Verdict) -> Self {
        let arrays = verdict.bounds().map(|bounds| {
            let edges =
                (0..=bounds.slices()).map(|edge| bounds.tube.edge(edge, verdict.task().duration));
            vec![edges.collect(), bounds.tube.errors.clone()]
        });
        Self::new(summary, text, arrays.unwrap_or_default())
    }

    /// The columns' names go in the JSON, under `tables`.
    fn with_tables(summary: impl Serialize, text: impl Display, tables: Vec<Columns>) -> Self {
        let (names, arrays): (Vec<_>, _) = tables.into_iter().unzip();
        Self::new(&WithTables { summary, tables: names }, text, arrays)
    }
}

impl<'py> IntoPyObject<'py> for Answer {
    type Target = PyTuple;
    type Output = Bound<'py, PyTuple>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        let arrays: Vec<_> =
            self.2.into_iter().map(|array| PyArray1::from_vec(py, array)).collect();
        (self.0, self.1, arrays, self.3).into_pyobject(py)
    }
}

/// A page on `fit` as it is now, whatever rows it gets later.
fn page(
    fit: &Arc<Fit>,
    draw: impl Fn(&Fit, Progress) -> Result<Report, Error> + Send + Sync + 'static,
) -> Page {
    let fit = Arc::clone(fit);
    Page::new(move |progress| draw(&fit, progress))
}

#[pyfunction]
pub(crate) fn certify(
    py: Python,
    model: &Model,
    task: Task,
    tune: bool,
    report: Option<PathBuf>,
    stop: &Stop,
) -> Outcome<Answer> {
    model.with(py, |fit| {
        let (task, progress) = (task.settings()?, stop.progress());
        let verdict =
            if tune { fit.tune(&task, &progress) } else { fit.certify(&task, &progress) }?;
        Ok(Answer::of_verdict(fit, verdict, report)?)
    })
}

/// The `options` are the name, and whether it is in double precision, with an FMU, and wanted uncertified.
#[pyfunction]
pub(crate) fn export(
    py: Python,
    model: &Model,
    task: Task,
    out: PathBuf,
    options: (String, bool, bool, bool),
    report: Option<PathBuf>,
    stop: &Stop,
) -> Outcome<Answer> {
    let (name, double, fmu, uncertified) = options;
    let options = ExportOptions { name, double, fmu, uncertified };
    model.with(py, |fit| {
        let export = fit.export(&task.settings()?, &options, &stop.progress())?;
        let summary = export.summary(&export.save(out)?);
        let answer = Answer::with_tube(&summary, &export, export.verdict());
        let page = page(fit, move |fit, _| Report::of_verdict(fit, export.verdict(), None));
        Ok(answer.with_page(page.saved(report, &unobserved)?))
    })
}

/// Its arrays are the times, states, errors and inputs.
#[pyfunction]
pub(crate) fn simulate(
    py: Python,
    model: &Model,
    task: Task,
    plant: (Vec<String>, Vec<String>, Option<PathBuf>),
    step: Option<f64>,
    report: Option<PathBuf>,
    stop: &Stop,
) -> Outcome<Answer> {
    model.with(py, |fit| {
        let task = task.settings()?;
        let plant = fit.plant(&plant.0, &plant.1, plant.2.map(Urdf::read).transpose()?.as_ref())?;
        let simulation = fit.simulate_observed(&*plant, &task, step, &stop.progress())?;
        let run = &simulation.trajectory;
        let series = [&run.times, &run.states, &run.errors, &run.inputs].map(Vec::clone);
        let answer = Answer::new(&simulation.summary(), &simulation, series.into());
        let page = page(fit, move |fit, progress| {
            Report::of_verdict(fit, &fit.certify(&task, progress)?, Some(&simulation.trajectory))
        });
        Ok(answer.with_page(page.saved(report, &stop.progress())?))
    })
}

/// The `options` are the neighbours, the window, and the maps' time and axes.
#[pyfunction]
pub(crate) fn gaps(
    py: Python,
    model: &Model,
    task: Task,
    options: (usize, f64, Option<f64>, Option<[usize; 2]>),
    report: Option<PathBuf>,
) -> Outcome<Answer> {
    let (neighbours, window, at, axes) = options;
    let definition = GapSettings { neighbours, window, ..GapSettings::default() };
    model.with(py, |fit| {
        let gaps = fit.gaps(&task.settings()?, &GapOptions { definition, at, axes })?;
        let answer = Answer::with_tables(gaps.summary(), &gaps, vec![gaps.map_table()]);
        let page = page(fit, move |fit, _| Ok(Report::of_gaps(fit, &gaps)));
        Ok(answer.with_page(page.saved(report, &unobserved)?))
    })
}

#[pyfunction]
pub(crate) fn arm_gaps(
    py: Python,
    model: &Model,
    task: Task,
    report: Option<PathBuf>,
) -> Outcome<Answer> {
    model.with(py, |fit| {
        let survey = fit.arm_gaps(&task.settings()?)?;
        report.map_or(Ok(()), |path| Report::of_arm_gaps(fit, &survey).save(path))?;
        Ok(Answer::new(&survey, &survey, Vec::new()))
    })
}

/// The `options` are the strategy, rows, reach and bandwidth.
#[pyfunction]
pub(crate) fn advise(
    py: Python,
    model: &Model,
    task: Task,
    options: (String, Option<usize>, Vec<f64>, Option<f64>),
    report: Option<PathBuf>,
    stop: &Stop,
) -> Outcome<Answer> {
    let (name, rows, reach, bandwidth) = options;
    let options = AdviceOptions { strategy: strategy(&name)?, rows, reach, bandwidth };
    model.with(py, |fit| {
        let advice = fit.advise(&task.settings()?, &options, &stop.progress())?;
        // A sweep that is too long for a table still has its formulas.
        let tables = advice.sweep_table().ok().flatten().into_iter().collect();
        let answer = Answer::with_tables(advice.summary(), &advice, tables);
        let page = page(fit, move |fit, _| Report::of_advice(fit, &advice));
        Ok(answer.with_page(page.saved(report, &unobserved)?))
    })
}

/// The rows kept, the smaller model, its verdict, and the whole model's.
#[pyfunction]
pub(crate) fn select(
    py: Python,
    model: &Model,
    task: Task,
    rows: usize,
    strategy_name: &str,
    stop: &Stop,
) -> Outcome<(Vec<usize>, Model, Answer, Answer)> {
    model.with(py, |fit| {
        let kept =
            fit.select(&task.settings()?, rows, strategy(strategy_name)?, &stop.progress())?;
        let smaller = Arc::new(kept.fit);
        let verdict = Answer::of_verdict(&smaller, kept.verdict, None)?;
        Ok((kept.rows, smaller.into(), verdict, Answer::of_verdict(fit, kept.whole, None)?))
    })
}
