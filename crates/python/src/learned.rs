//! LDMs learned from transitions.

use std::path::PathBuf;

use numpy::{PyArray1, PyArrayMethods, PyUntypedArrayMethods};
use pyo3::prelude::*;
use rhogap::{
    Ending, LdmColumns, LdmData, LdmFit, LdmMethod, LdmModel, LdmOptions, LdmScore, Report,
    Transitions,
};

use crate::call::{Failure, Floats, Outcome, Stop, released, undivided};
use crate::grid::{Filtered, FilteredRows, filtered, filtered_rows};
use crate::jobs::Answer;
use crate::page::Page;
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
    level: Option<f64>,
    method: Option<String>,
    report: Option<PathBuf>,
}

impl Training {
    fn fit(self, data: &LdmData, stop: &Stop) -> Outcome<(LearnedLdm, Answer)> {
        let Self { components, width, steps, lookahead, discount, seed, level, method, report } =
            self;
        let unknown = || {
            Failure::value(format!(
                "method: give one of {}",
                LdmMethod::ALL.map(LdmMethod::name).join(", ")
            ))
        };
        let method = method.map(|name| LdmMethod::named(&name).ok_or_else(unknown)).transpose()?;
        let options = LdmOptions {
            level,
            method,
            most_components: components,
            width,
            steps,
            lookahead,
            discount,
            seed,
        };
        let fit = LdmFit::even_if_failing(data, &options, &stop.progress())?;
        let (model, answer) = (fit.model.clone(), Answer::new(&fit.summary(), &fit, Vec::new()));
        let page = Page::new(move |_| Report::of_ldm(&fit)).saved(report, &stop.progress())?;
        Ok((LearnedLdm(model), answer.with_page(page)))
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
    finished: Option<String>,
    truncated: Option<String>,
    time: Option<String>,
    dt: Option<f64>,
    period: Vec<Option<f64>>,
}

/// The states, actions and next states, and for each row three flags: failed, finished and truncated.
#[derive(FromPyObject)]
pub(crate) struct Steps<'py>(Floats<'py>, Floats<'py>, Floats<'py>, Floats<'py>);

impl Steps<'_> {
    pub(crate) fn transitions(&self, py: Python) -> Outcome<Transitions> {
        let (n, m, endings) = (self.0.shape()[1], self.1.shape()[1], self.3.as_slice()?);
        let (states, actions, next) = (self.0.as_slice()?, self.1.as_slice()?, self.2.as_slice()?);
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
            Ok(log)
        })
    }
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
pub(crate) struct LearnedLdm(pub(crate) LdmModel);

#[pymethods]
impl LearnedLdm {
    #[staticmethod]
    fn fit(py: Python, steps: Steps, training: Training, stop: &Stop) -> Outcome<(Self, Answer)> {
        let log = steps.transitions(py)?;
        released(py, || training.fit(&LdmData::from_transitions(log), stop))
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
        let Columns {
            states,
            positions,
            actions,
            next,
            episode,
            terminal,
            finished,
            truncated,
            time,
            dt,
            period,
        } = columns;
        let columns = LdmColumns {
            states,
            positions,
            actions,
            next,
            episode,
            terminal,
            finished,
            truncated,
            time,
            dt,
        };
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

    #[getter]
    fn level(&self) -> f64 {
        self.0.ldm().level()
    }

    fn check(&self, level: f64) -> Outcome<()> {
        Ok(self.0.ldm().checked_filter(level)?.into_result().map(drop)?)
    }

    /// The actions that the filter falls back on, or else the cloned policy's.
    fn actions<'py>(
        &self,
        py: Python<'py>,
        states: Floats,
        cloned: bool,
    ) -> Outcome<Bound<'py, PyArray1<f64>>> {
        let (ldm, states, (n, m)) = (self.0.ldm(), states.as_slice()?, self.shape());
        let actions = released(py, || match cloned {
            true => Ok(ldm.policy().actions(states)?),
            false => Ok(ldm
                .best_pairs(states)?
                .chunks(n + m)
                .flat_map(|pair| &pair[n..])
                .copied()
                .collect()),
        })?;
        Ok(PyArray1::from_vec(py, actions))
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
        let filter = self.0.ldm().filter(self.0.ldm().density().threshold(level)?);
        let verdict = undivided(py, || Ok(filter.apply(state, &mut action)?))?;
        Ok(filtered(py, action, verdict))
    }

    fn filter_rows<'py>(
        &self,
        py: Python<'py>,
        pairs: Floats,
        level: f64,
    ) -> Outcome<FilteredRows<'py>> {
        let filter = self.0.ldm().filter(self.0.ldm().density().threshold(level)?);
        filtered_rows(py, pairs.as_slice()?, self.shape(), |state, action| {
            filter.apply(state, action)
        })
    }
}
