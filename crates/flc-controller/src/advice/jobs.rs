//! Advising rows.

use gp_core::Rows;
use numerics::{Progress, check};

use super::plan::{Advice, MAX_CHOSEN_ROWS, NewRow, Survey};
use super::pool::Pool;
use super::route::Route;
use super::strategy::{self, Strategy};
use super::sweep::Planner;
use crate::certificate::certify::{certify, certify_briefly};
use crate::certificate::refusal::{Cause, Outcome};
use crate::certificate::support::{Demands, neighbours};
use crate::error::ControlError;
use crate::model::Model;
use crate::task::resolved::Task;

/// The counts that are tried when none is given.
const LADDER: [usize; 7] = [16, 32, 64, 128, 256, 512, 1024];

/// Says what to record so that the task is certified, or is certified more tightly.
///
/// Where the reference leaves the data, rows on the reference itself come before the strategy's.
///
/// For an [arm](Model::arm) the advice is a motion within its URDF's limits, and the rows are that
/// motion's, in order. The survey's `strategy` and `sweep_rows` play no part.
pub fn advise(
    model: &Model,
    task: &Task,
    survey: &Survey,
    progress: Progress,
) -> Result<Advice, ControlError> {
    check::positive("bandwidth", survey.bandwidth_hz).map_err(ControlError::of_setting)?;
    check_rows(survey.sweep_rows)?;
    if let Some(arm) = model.arm() {
        survey.rows.map(check_rows).transpose()?;
        return super::arm::advise(model, arm, task, survey, progress);
    }
    let counts = survey.rows.as_ref().map_or(&LADDER[..], std::slice::from_ref);
    let counted = &task.with_counted_limits(model);
    let (route, pool) = survey.candidates(model, counted, counts[counts.len() - 1])?;
    let mut ranking = survey.strategy.rank(model, task, &route, &pool)?;
    let stages = (counts.len() + 2) as f64;
    let expect = |rows: &[NewRow], stage: usize| {
        let progress = |share| progress((stage as f64 + share) / stages);
        certify_briefly(&with_expected_rows(model, rows)?, task, &progress)
    };
    let present = certify(model, task, &|share| progress(share / stages))?;
    let (mut filling, mut ranked, mut forecasts) =
        (Filling::new(model, counted)?, Vec::new(), Vec::new());
    for (stage, &count) in (1..).zip(counts) {
        let waiting = || report(progress, stage as f64 / stages);
        // Any row changes what counts as near, so the gaps are looked for again beside the strategy's.
        let rows = loop {
            waiting()?;
            let rows: Vec<NewRow> =
                filling.rows.iter().chain(&ranked).take(count).cloned().collect();
            if filling.rows.len() < count && filling.fill_widest_gap(&rows)? {
                continue;
            }
            let known = ranked.len();
            for candidate in ranking.by_ref().take(count - rows.len()) {
                waiting()?;
                ranked.push(new_row(&route, &pool, candidate?));
            }
            if ranked.len() == known {
                break rows;
            }
        };
        let forecast = expect(&rows, stage)?;
        let settled = forecast.as_ref().err().is_none_or(|refusal| !data_may_help(&refusal.cause));
        forecasts.push((rows, forecast));
        if settled {
            break;
        }
    }
    // If no count certifies, rows past the point where data stops being the obstacle are no use.
    let other_obstacle = |(_, forecast): &(Vec<NewRow>, Outcome)| {
        forecast.as_ref().is_err_and(|refusal| {
            !matches!(refusal.cause, Cause::MissingData { .. } | Cause::OutsideData { .. })
        })
    };
    let last = forecasts.len() - 1;
    let enough = forecasts.iter().position(other_obstacle).filter(|_| forecasts[last].1.is_err());
    let (mut rows, expected) = forecasts.swap_remove(enough.unwrap_or(last));
    let planner = Planner { model, task: counted, route: &route };
    let sweep = planner.plan(survey, &rows, |rows| expect(rows, counts.len() + 1))?;
    rows.iter_mut().for_each(|row| model.add_origins(&mut row.input));
    Ok(Advice { present, rows, expected, sweep })
}

/// The first `count` rows that [`advise`] would list, with no forecast.
pub fn propose(
    model: &Model,
    task: &Task,
    survey: &Survey,
    count: usize,
) -> Result<Vec<NewRow>, ControlError> {
    let (route, pool) = survey.candidates(model, &task.with_counted_limits(model), count)?;
    let ranking = survey.strategy.rank(model, task, &route, &pool)?;
    let as_logged = |mut row: NewRow| {
        model.add_origins(&mut row.input);
        row
    };
    ranking.take(count).map(|candidate| Ok(as_logged(new_row(&route, &pool, candidate?)))).collect()
}

impl Survey {
    fn candidates<'a>(
        &self,
        model: &'a Model,
        task: &Task,
        count: usize,
    ) -> Result<(Route, Pool<'a>), ControlError> {
        model.refuse_arm("ranking single rows")?;
        check_rows(count)?;
        let limits = &task.input_limit;
        check::count("input_limit", model.chains(), limits.len())
            .map_err(ControlError::of_setting)?;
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
    model.with_rows(|posterior| {
        let means = posterior.predict(&states)?;
        let expected = means.iter().zip(rows).map(|(here, row)| here.mean_at(&row.input));
        joined(posterior.rows(), rows, expected)
    })
}

/// The `old` rows and then the `new` ones, whose targets are `y`.
fn joined(old: &Rows, new: &[NewRow], y: impl Iterator<Item = f64>) -> Result<Rows, ControlError> {
    let x = old.x().iter().chain(new.iter().flat_map(|row| &row.state)).copied().collect();
    let u = old.u().iter().chain(new.iter().flat_map(|row| &row.input)).copied().collect();
    Ok(Rows::new(old.states(), old.inputs(), x, u, old.y().iter().copied().chain(y).collect())?)
}

/// Rows on the reference, which fill its gaps in the data.
struct Filling<'a> {
    demands: Demands<'a>,
    old: &'a Rows,
    task: &'a Task,
    rows: Vec<NewRow>,
    /// Whether a gap needs more than the input limit, so that no rows close it.
    is_stuck: bool,
}

impl<'a> Filling<'a> {
    fn new(model: &'a Model, task: &'a Task) -> Result<Self, ControlError> {
        let (demands, old) = (Demands::new(model, task)?, model.posteriors()[0].rows());
        Ok(Self { demands, old, task, rows: Vec::new(), is_stuck: false })
    }

    /// Adds rows at the widest gap that the `planned` ones leave, and says whether there was one.
    fn fill_widest_gap(&mut self, planned: &[NewRow]) -> Result<bool, ControlError> {
        let all = joined(self.old, planned, std::iter::repeat_n(0.0, planned.len()))?;
        let Some(gap) = self.demands.widest_gap(&all)?.filter(|_| !self.is_stuck) else {
            return Ok(false);
        };
        let limited = gap.input.iter().zip(&self.task.input_limit);
        let input: Vec<f64> = limited.map(|(&u, limit)| limit.clip(u)).collect();
        self.is_stuck = input != gap.input;
        let row = NewRow { time: gap.time, state: gap.state, input };
        self.rows.extend(vec![row; neighbours(all.len())]);
        Ok(true)
    }
}

/// Rows at the posterior mean leave the mean as it is, so they can't cure its faults.
fn data_may_help(cause: &Cause) -> bool {
    !cause.is_of_reference() || matches!(cause, Cause::OutsideData { .. })
}

pub(super) fn report(progress: Progress, share: f64) -> Result<(), ControlError> {
    if progress(share).is_break() { Err(ControlError::Interrupted) } else { Ok(()) }
}

pub(super) fn check_rows(count: usize) -> Result<(), ControlError> {
    let usable = (1..=MAX_CHOSEN_ROWS).contains(&count);
    check::require(usable, "rows", count as f64, "from 1 to 4096").map_err(ControlError::of_setting)
}
