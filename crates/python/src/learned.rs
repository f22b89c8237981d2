//! LDMs learned from transitions.

use std::path::PathBuf;

use numpy::{PyArray1, PyArrayMethods, PyUntypedArrayMethods};
use pyo3::prelude::*;
use rhogap::{
    Ending, LdmColumns, LdmData, LdmFit, LdmModel, LdmOptions, LdmScore, Report, Transitions,
};

use crate::call::{Failure, Floats, Outcome, Stop, released};
use crate::grid::{Filtered, filtered};
use crate::jobs::{Answer, write};
use crate::settings::Filtering;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Training {
    components: usize,
    width: usize,
    steps: usize,
    lookahead: usize,
    discount: f64,
    seed: u64,
    level: f64,
    report: Option<PathBuf>,
}

impl Training {
    fn fit(self, data: &LdmData, stop: &Stop) -> Outcome<(LearnedLdm, Answer)> {
        let Self { components, width, steps, lookahead, discount, seed, level, report } = self;
        let options =
            LdmOptions { most_components: components, width, steps, lookahead, discount, seed };
        let fit = LdmFit::new(data, &options, level, &stop.progress())?;
        write(report, || Report::of_ldm(&fit))?;
        let answer = Answer::new(&fit.summary(), &fit, Vec::new());
        Ok((LearnedLdm(fit.model), answer))
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Columns {
    states: Vec<String>,
    positions: Vec<String>,
    actions: Vec<String>,
    next: Vec<String>,
    episode: Option<String>,
    terminal: Option<String>,
    time: Option<String>,
    dt: Option<f64>,
    period: Vec<Option<f64>>,
}

/// The energies, the values of G, and what is admitted.
type Scores<'py> =
    (Bound<'py, PyArray1<f64>>, Bound<'py, PyArray1<f64>>, Bound<'py, PyArray1<bool>>);

fn scores<'py>(py: Python<'py>, scores: &[LdmScore]) -> Scores<'py> {
    (
        PyArray1::from_iter(py, scores.iter().map(|score| score.energy)),
        PyArray1::from_iter(py, scores.iter().map(|score| score.ldm)),
        PyArray1::from_iter(py, scores.iter().map(|score| score.admitted)),
    )
}

#[pyclass(frozen)]
pub(crate) struct LearnedLdm(LdmModel);

#[pymethods]
impl LearnedLdm {
    /// The `rows` are the states, actions and next states. For each, `endings` has three flags:
    /// failed, finished and truncated.
    #[staticmethod]
    fn fit(
        py: Python,
        rows: (Floats, Floats, Floats),
        endings: Floats,
        training: Training,
        stop: &Stop,
    ) -> Outcome<(Self, Answer)> {
        let (n, m) = (rows.0.shape()[1], rows.1.shape()[1]);
        let (states, actions, next) = (rows.0.as_slice()?, rows.1.as_slice()?, rows.2.as_slice()?);
        let endings = endings.as_slice()?;
        released(py, || {
            let mut log = Transitions::new(n, m)?;
            let rows = states.chunks(n).zip(actions.chunks(m)).zip(next.chunks(n));
            for (((state, action), next), flags) in rows.zip(endings.chunks(3)) {
                log.push(state, action, next)?;
                if let Some(kind) = flags.iter().position(|&flag| flag != 0.0) {
                    log.end_episode([Ending::Failed, Ending::Finished, Ending::Cut][kind]);
                }
            }
            log.end_episode(Ending::Cut);
            training.fit(&LdmData::from_transitions(log), stop)
        })
    }

    #[staticmethod]
    fn fit_files(
        py: Python,
        paths: Vec<PathBuf>,
        columns: Columns,
        filtering: Filtering,
        training: Training,
        stop: &Stop,
    ) -> Outcome<(Self, Answer)> {
        let Columns { states, positions, actions, next, episode, terminal, time, dt, period } =
            columns;
        let columns = LdmColumns { states, positions, actions, next, episode, terminal, time, dt };
        released(py, || {
            training.fit(&LdmData::read(&paths, columns, &filtering.options(&period))?, stop)
        })
    }

    #[staticmethod]
    fn load(py: Python, path: PathBuf) -> Outcome<Self> {
        released(py, || Ok(Self(LdmModel::load(path).map_err(Failure::contents)?)))
    }

    #[staticmethod]
    fn from_json(py: Python, json: &str) -> Outcome<Self> {
        released(py, || Ok(Self(LdmModel::from_json(json)?)))
    }

    fn save(&self, py: Python, path: PathBuf) -> Outcome<()> {
        released(py, || Ok(self.0.save(path)?))
    }

    fn to_json(&self, py: Python) -> Outcome<String> {
        released(py, || Ok(self.0.to_json()?))
    }

    #[getter]
    fn shape(&self) -> (usize, usize) {
        self.0.ldm().shape()
    }

    fn threshold(&self, level: f64) -> Outcome<f64> {
        Ok(self.0.ldm().density().threshold(level)?.energy())
    }

    fn score<'py>(&self, py: Python<'py>, pairs: Floats, level: f64) -> Outcome<Scores<'py>> {
        let pairs = pairs.as_slice()?;
        Ok(scores(py, &released(py, || Ok(self.0.score(pairs, level)?))?))
    }

    fn score_file<'py>(&self, py: Python<'py>, path: PathBuf, level: f64) -> Outcome<Scores<'py>> {
        Ok(scores(py, &released(py, || Ok(self.0.score_file(path, level)?))?))
    }

    fn filter<'py>(
        &self,
        py: Python<'py>,
        state: Floats,
        action: Floats,
        level: f64,
    ) -> Outcome<Filtered<'py>> {
        let (state, mut action) = (state.as_slice()?, action.to_vec()?);
        let verdict = released(py, || Ok(self.0.filter(state, &mut action, level)?))?;
        Ok(filtered(py, action, verdict))
    }
}
