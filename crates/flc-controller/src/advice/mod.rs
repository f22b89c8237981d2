//! Which rows to record for a task, and which rows of a log to keep.

mod pool;
mod route;
mod spacing;
mod strategy;
mod sweep;
mod variance;

use gp_core::{GpError, Posterior, Progress, Rows};

pub use strategy::Strategy;
pub use sweep::{Sweep, Tone};

use crate::error::{check_count, check_limit, check_positive, require};
use crate::{Cause, Certificate, ControlError, Model, Refusal, Task, certify};
use pool::Pool;
use route::Route;
use sweep::Planner;

/// The most rows that are advised or selected. The work grows with their square.
pub const MAX_CHOSEN_ROWS: usize = 4096;
/// The counts that are tried when none is given.
const LADDER: [usize; 7] = [16, 32, 64, 128, 256, 512, 1024];

/// The answer of [`certify`].
pub type Outcome = Result<Certificate, Refusal>;

/// What may be recorded. The limit on the inputs is the task's, which must have one.
#[derive(Clone, Debug, PartialEq)]
pub struct Survey {
    /// How rows are chosen.
    pub strategy: Strategy,
    /// How many. `None` takes the first of 16, 32, … 1,024 that is expected to certify the task.
    pub rows: Option<usize>,
    /// For each state, how far from the reference it may be sent. Empty for a quarter of its
    /// shortest length scale, or of half its range if that is less.
    pub reach: Vec<f64>,
    /// The highest frequency of a dither that the plant follows and its log resolves.
    pub bandwidth_hz: f64,
    /// How many rows one run of the task's duration gives.
    pub sweep_rows: usize,
}

impl Default for Survey {
    fn default() -> Self {
        Self {
            strategy: Strategy::default(),
            rows: None,
            reach: Vec::new(),
            bandwidth_hz: 10.0,
            sweep_rows: 500,
        }
    }
}

/// A state and an input at which to measure the highest derivatives.
#[derive(Clone, Debug, PartialEq)]
pub struct NewRow {
    /// When the reference is near the state.
    pub time: f64,
    /// The state.
    pub state: Vec<f64>,
    /// The inputs.
    pub input: Vec<f64>,
}

/// What to record, and what it is expected to give.
#[derive(Clone, Debug, PartialEq)]
pub struct Advice {
    /// What [`certify`] says now.
    pub present: Outcome,
    /// The rows, best first. One that is listed twice is to be measured twice.
    pub rows: Vec<NewRow>,
    /// What [`certify`] says once the rows are added at the posterior mean. It is a forecast: the
    /// measured values will move the mean, and a new fit the hyperparameters.
    pub expected: Outcome,
    /// A run that passes the rows. `None` if the reference alone leaves no room within the limit.
    pub sweep: Option<Sweep>,
}

/// Says what to record so that the task is certified, or is certified more tightly.
pub fn advise(
    model: &Model,
    task: &Task,
    survey: &Survey,
    progress: Progress,
) -> Result<Advice, ControlError> {
    check_positive("bandwidth", survey.bandwidth_hz)?;
    check_rows(survey.sweep_rows)?;
    let counts = survey.rows.as_ref().map_or(&LADDER[..], std::slice::from_ref);
    let (route, pool) = survey.candidates(model, task, counts[counts.len() - 1])?;
    let mut ranking = survey.strategy.rank(model, task, &route, &pool)?;
    let expect = |rows: &[NewRow], stage: usize| {
        let progress = |share| progress((stage as f64 + share) / (counts.len() + 2) as f64);
        certify(&with_expected_rows(model, rows)?, task, &progress)
    };
    let present = expect(&[], 0)?;
    let (mut rows, mut forecasts) = (Vec::new(), Vec::new());
    for (stage, &count) in (1..).zip(counts) {
        for candidate in ranking.by_ref().take(count - rows.len()) {
            report(progress, stage as f64 / (counts.len() + 2) as f64)?;
            rows.push(new_row(&route, &pool, candidate?));
        }
        let forecast = expect(&rows, stage)?;
        let settled = forecast.as_ref().err().is_none_or(|refusal| !data_may_help(&refusal.cause));
        forecasts.push((count, forecast));
        if settled {
            break;
        }
    }
    // If no count certifies, rows past the point where data stops being the obstacle are no use.
    let other_obstacle = |(_, forecast): &(usize, Outcome)| {
        forecast.as_ref().is_err_and(|refusal| !matches!(refusal.cause, Cause::MissingData { .. }))
    };
    let last = forecasts.len() - 1;
    let enough = forecasts.iter().position(other_obstacle).filter(|_| forecasts[last].1.is_err());
    let (count, expected) = forecasts.swap_remove(enough.unwrap_or(last));
    rows.truncate(count);
    let planner = Planner { model, task, route: &route };
    let sweep = planner.plan(survey, &rows, |rows| expect(rows, counts.len() + 1))?;
    Ok(Advice { present, rows, expected, sweep })
}

/// The first `count` rows that [`advise`] would list, with no forecast.
pub fn propose(
    model: &Model,
    task: &Task,
    survey: &Survey,
    count: usize,
) -> Result<Vec<NewRow>, ControlError> {
    let (route, pool) = survey.candidates(model, task, count)?;
    let ranking = survey.strategy.rank(model, task, &route, &pool)?;
    ranking.take(count).map(|candidate| Ok(new_row(&route, &pool, candidate?))).collect()
}

/// The indices of the `count` rows of the model that serve the task best, best first.
///
/// The measured values enter only through the input that the whole model needs on the reference.
pub fn select(
    model: &Model,
    task: &Task,
    strategy: Strategy,
    count: usize,
    progress: Progress,
) -> Result<Vec<usize>, ControlError> {
    check_rows(count)?;
    let log = model.posteriors()[0].rows();
    let shares_rows =
        |other: &&Posterior| other.rows().x() == log.x() && other.rows().u() == log.u();
    let sharing = model.posteriors().iter().filter(shares_rows).count();
    check_count("chains that hold the same rows", model.chains(), sharing)?;
    check_limit("rows to select", count as f64, log.len() as f64)?;
    let (route, priors) = (Route::new(model, task, &[])?, model.subset(&[])?);
    let pool = Pool::of_log(priors.posteriors(), &route, log, count)?;
    let ranking = strategy.rank(model, task, &route, &pool)?.take(count).enumerate();
    let rows = ranking.map(|(done, candidate)| {
        report(progress, done as f64 / count as f64)?;
        Ok(pool.candidates[candidate?].origin)
    });
    rows.collect()
}

impl Model {
    /// The same priors, conditioned on the given rows alone. Indices past the end are skipped.
    pub fn subset(&self, rows: &[usize]) -> Result<Self, ControlError> {
        let chains = self.posteriors().iter().map(|posterior| {
            Posterior::new(posterior.prior().clone(), posterior.rows().select(rows.iter().copied()))
        });
        Self::new(chains.collect::<Result<_, _>>()?)
    }
}

impl Survey {
    fn candidates<'a>(
        &self,
        model: &'a Model,
        task: &Task,
        count: usize,
    ) -> Result<(Route, Pool<'a>), ControlError> {
        check_rows(count)?;
        let limits = &task.input_limit;
        check_count("input limit", model.chains(), limits.len())?;
        limits.iter().try_for_each(|&limit| check_positive("input limit", limit))?;
        let route = Route::new(model, task, &self.reach)?;
        let pool = if self.strategy == Strategy::Random {
            Pool::at_random(model, &route, limits, count, &mut strategy::stream(task, 1))
        } else {
            Pool::around(model, &route, limits)?
        };
        Ok((route, pool))
    }
}

fn new_row(route: &Route, pool: &Pool, index: usize) -> NewRow {
    let candidate = &pool.candidates[index];
    let time = route.stations[candidate.origin].time;
    NewRow { time, state: pool.state(index).to_vec(), input: candidate.input.clone() }
}

/// The model as it would be if `rows` were measured at its own mean.
fn with_expected_rows(model: &Model, rows: &[NewRow]) -> Result<Model, ControlError> {
    if rows.is_empty() {
        return Ok(model.clone());
    }
    let states: Vec<f64> = rows.iter().flat_map(|row| &row.state).copied().collect();
    let inputs: Vec<f64> = rows.iter().flat_map(|row| &row.input).copied().collect();
    let chains = model.posteriors().iter().map(|posterior| {
        let (old, means) = (posterior.rows(), posterior.predict(&states)?);
        let expected = means.iter().zip(rows).map(|(here, row)| here.mean_at(&row.input));
        let y = old.y().iter().copied().chain(expected).collect();
        let (x, u) = ([old.x(), &states].concat(), [old.u(), &inputs].concat());
        Posterior::new(posterior.prior().clone(), Rows::new(old.states(), old.inputs(), x, u, y)?)
    });
    Model::new(chains.collect::<Result<_, _>>()?)
}

/// Rows at the posterior mean leave the mean as it is, so they can't cure its faults.
fn data_may_help(cause: &Cause) -> bool {
    !matches!(
        cause,
        Cause::RoughReference { .. }
            | Cause::DemandingReference { .. }
            | Cause::UndefinedPrior { .. }
            | Cause::SingularGain { .. }
    )
}

fn report(progress: Progress, share: f64) -> Result<(), GpError> {
    if progress(share).is_break() { Err(GpError::Interrupted) } else { Ok(()) }
}

fn check_rows(count: usize) -> Result<(), ControlError> {
    let usable = (1..=MAX_CHOSEN_ROWS).contains(&count);
    require(usable, "number of rows", count as f64, "from 1 to 4096")
}
