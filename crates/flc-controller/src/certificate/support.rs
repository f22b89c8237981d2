//! Whether the data has rows where the reference goes.
//!
//! A fitted prior knows nothing of what the log never met, such as cogging at a speed that was only
//! passed through, or a torque that droops. Its length scales can't judge that, so distances here are
//! in the rows' own deviations. The held-out check vouches for the model only as far from the other
//! rows as held-out rows were, and the reference may be no farther.

use fill_distance::{KdTree, Metric};
use gp_core::Rows;
use numerics::quantile;

use super::refusal::{Cause, Unseen};
use crate::error::ControlError;
use crate::law::design::OnReference;
use crate::model::Model;
use crate::task::resolved::Task;

/// The instants on the reference that are looked at.
const INSTANTS: usize = 1024;
/// More rows than this would only slow the search down.
const MOST_ROWS: usize = 8192;
/// A place has data if this share of the rows is near it, so that one quick pass through doesn't count.
const SHARE: f64 = 0.002;
/// That many rows are always enough.
const MOST_NEIGHBOURS: usize = 10;
/// Within this many deviations along each state, a row is near however dense the others are.
const NEAR: f64 = 0.1;
/// Twice that for a position. A loop that is logged at a few set points only passes between them, and
/// no position hides a jump as a speed of zero does.
const NEAR_IN_POSITION: f64 = 2.0 * NEAR;
/// An input that has rows above and below it may be this far from them. Step tests have only a few
/// levels, and an actuator's curve rises steadily between two of them.
const NEAR_BETWEEN_INPUTS: f64 = 0.5;
/// The rows are cut into this many blocks, and every other one is held out.
const BLOCKS: usize = 40;
/// The share of the held-out rows that are within the distance allowed.
const HELD_OUT_WITHIN: f64 = 0.99;
const HELD_OUT_QUERIES: usize = 512;

/// An instant at which the reference is away from the rows.
#[derive(Clone)]
pub(crate) struct Gap {
    pub(crate) time: f64,
    pub(crate) state: Vec<f64>,
    pub(crate) input: Vec<f64>,
    unseen: Unseen,
}

impl From<Gap> for Cause {
    fn from(Gap { time, state, unseen, .. }: Gap) -> Self {
        Self::OutsideData { unseen, time, state }
    }
}

/// How many rows must be near a place, out of `rows`.
pub(crate) fn neighbours(rows: usize) -> usize {
    ((SHARE * rows as f64) as usize).clamp(1, MOST_NEIGHBOURS)
}

/// The states and inputs along a reference that need rows near them.
pub(crate) struct Demands<'a> {
    model: &'a Model,
    path: Vec<Gap>,
}

impl<'a> Demands<'a> {
    /// There are none if the prior is trusted everywhere: if the task says so, or the user gave it.
    pub(crate) fn new(model: &'a Model, task: &Task) -> Result<Self, ControlError> {
        let is_fitted = model.is_fitted();
        let mut path = Vec::new();
        for time in task.scattered_times(if is_fitted && !task.extrapolate { INSTANTS } else { 0 })
        {
            let Some(here) = OnReference::new(model, &task.tracking, time)? else { continue };
            let input = here.input();
            if numerics::check::table("input", &input, input.len()).is_ok() {
                path.push(Gap { time, state: here.state, input, unseen: Unseen::Combination });
            }
        }
        Ok(Self { model, path })
    }

    /// The instant at which the reference is farthest from the `rows`, if it is too far. Each state
    /// is looked at by itself, then each input, and then the states together.
    pub(crate) fn widest_gap(&self, rows: &Rows) -> Result<Option<Gap>, ControlError> {
        let (states, kept) = (self.model.states(), rows.len().min(MOST_ROWS));
        if self.path.is_empty() {
            return Ok(None);
        }
        let rows = rows.select((0..kept).map(|row| row * rows.len() / kept));
        // The columns are the states and then the inputs.
        let singles = (0..states + self.model.chains()).map(|column| column..column + 1);
        // An arm's kernels have one state each, and its band knows how its parameters tie the joints together.
        let together = states > 1 && self.model.arm().is_none();
        for columns in singles.chain(together.then_some(0..states)) {
            let queries: Vec<f64> = (self.path.iter())
                .flat_map(|at| {
                    at.state.iter().chain(&at.input).take(columns.end).skip(columns.start)
                })
                .copied()
                .collect();
            let Some(farthest) = farthest_outside(self.model, &rows, &columns, &queries)? else {
                continue;
            };
            let gap = &self.path[farthest];
            let unseen = match columns.start.checked_sub(states) {
                Some(input) => Unseen::Input {
                    input,
                    value: gap.input[input] + self.model.input_origin(input),
                },
                None if columns.len() == 1 => Unseen::State { state: columns.start },
                None => Unseen::Combination,
            };
            return Ok(Some(Gap { unseen, ..gap.clone() }));
        }
        Ok(None)
    }
}

/// These `columns` of the rows' states and inputs, and a metric in their own deviations.
pub(crate) fn in_deviations(
    model: &Model,
    rows: &Rows,
    columns: &std::ops::Range<usize>,
) -> Result<(Vec<f64>, Metric), ControlError> {
    let points: Vec<f64> = (rows.iter())
        .flat_map(|(x, u, _)| x.iter().chain(u).take(columns.end).skip(columns.start))
        .copied()
        .collect();
    let periods: Vec<_> = columns.clone().map(|column| *model.periods().get(column)?).collect();
    let spread = |(column, period): (usize, &Option<f64>)| {
        let values = || points.iter().skip(column).step_by(columns.len());
        let mean = values().sum::<f64>() / rows.len() as f64;
        let variance =
            values().map(|value| (value - mean).powi(2)).sum::<f64>() / rows.len() as f64;
        // An angle is spread no wider than evenly over one turn.
        let widest = period.map_or(f64::INFINITY, |period| period / 12f64.sqrt());
        variance.sqrt().min(widest).max(1e-50)
    };
    let spreads: Vec<f64> = periods.iter().enumerate().map(spread).collect();
    Ok((points, Metric::scaled(&spreads)?.with_periods(&periods)?))
}

/// The query whose fill distance in these `columns` is largest, if that is too large.
fn farthest_outside(
    model: &Model,
    rows: &Rows,
    columns: &std::ops::Range<usize>,
    queries: &[f64],
) -> Result<Option<usize>, ControlError> {
    let (width, count) = (columns.len(), neighbours(rows.len()));
    if rows.len() < 2 {
        return Ok(Some(0));
    }
    let (points, metric) = in_deviations(model, rows, columns)?;

    let blocks = |parity: usize| {
        let is_in = move |row: &usize| row * BLOCKS.min(rows.len()) / rows.len() % 2 == parity;
        (0..rows.len()).filter(is_in).map(|row| &points[row * width..][..width])
    };
    let given: Vec<f64> = blocks(0).flatten().copied().collect();
    let held_out = blocks(1).step_by(rows.len().div_ceil(2 * HELD_OUT_QUERIES));
    let held_out: Vec<f64> = held_out.flatten().copied().collect();
    // Half the rows stand for all, so half as many must be near.
    let own = KdTree::new(&given, metric.clone())?.fill_distances(&held_out, count.div_ceil(2))?;
    let is_position = |column: usize| {
        model.order() > 1 && column < model.states() && column.is_multiple_of(model.order())
    };
    let near =
        columns.clone().map(|column| if is_position(column) { NEAR_IN_POSITION } else { NEAR });
    let allowed = quantile(own, HELD_OUT_WITHIN).max(near.fold(0.0, f64::hypot));

    let distances = KdTree::new(&points, metric)?.fill_distances(queries, count)?;
    let is_between_inputs = |value: f64| {
        let below = points.iter().filter(|&&own| own < value).count();
        columns.start >= model.states() && below.min(points.len() - below) >= count
    };
    let too_far = distances.into_iter().enumerate().filter(|&(query, distance)| {
        distance > allowed
            && !(distance <= NEAR_BETWEEN_INPUTS && is_between_inputs(queries[query]))
    });
    Ok(too_far.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(query, _)| query))
}
