//! What one chain of a model leaves of a later log.

use gp_core::{Posterior, Shape};
use numerics::{Interval, quantile};

use crate::error::Error;
use crate::model::fitted::Fitted;
use crate::model::held_out::HeldOutCheck;
use crate::screen::columns::sign;
use crate::signal::later::LaterRows;

/// Static friction holds a plant against up to this many times its sliding friction.
const BREAKAWAY: f64 = 3.0;
/// So few rows lie past each end of the data that they vouch for nothing there.
const FRINGE: f64 = 0.002;
/// The rows whose posterior is held in memory at a time.
const BATCH: usize = 1 << 14;

/// One chain of a later log, beside the fitted one.
pub(super) struct Comparison {
    pub(super) later: Residuals,
    /// The residuals that certificates take the disturbance from, in the order recorded.
    pub(super) held_out: Vec<f64>,
}

/// Each list has an entry for each row.
#[derive(Default)]
pub(super) struct Residuals {
    pub(super) values: Vec<f64>,
    /// The highest derivative that the model predicts.
    pub(super) predicted: Vec<f64>,
    /// The model's own deviation on that, widened as its band is.
    pub(super) deviations: Vec<f64>,
    /// Whether a state or an input is past the range of the model's rows.
    pub(super) are_outside: Vec<bool>,
}

impl Comparison {
    pub(super) fn new(model: &Fitted, chain: usize, rows: &LaterRows) -> Result<Self, Error> {
        let replayed =
            model.evidence().chains.get(chain).and_then(|shown| shown.residuals.as_ref());
        // A larger one shows missing data, which a table's certificates don't count as disturbance.
        let capped = |check: &HeldOutCheck| {
            check.residuals.iter().map(|value| value - beyond(*value, check.disturbance)).collect()
        };
        let of_rows = || model.held_out().get(chain).map(capped);
        Ok(Self {
            later: Residuals::new(model, chain, rows)?,
            held_out: replayed.map(|all| all.runs.concat()).or_else(of_rows).unwrap_or_default(),
        })
    }
}

impl Residuals {
    fn new(model: &Fitted, chain: usize, rows: &LaterRows) -> Result<Self, Error> {
        let (posterior, columns) = (&model.posteriors()[chain], &rows.columns);
        let friction =
            posterior.trend_sizes().into_iter().find_map(|(trend, size)| match trend.shape {
                Shape::Sign(state) if trend.component == 0 => Some((state, size)),
                _ => None,
            });
        let (path, mut found) = (&model.evidence().input_path, Self::default());
        let ranges = ranges(posterior);
        for first in (0..columns.rows()).step_by(BATCH) {
            let batch = first..columns.rows().min(first + BATCH);
            let states = batch.clone().flat_map(|row| columns.states.iter().map(move |x| x[row]));
            for (row, at) in batch.zip(posterior.predict(&states.collect::<Vec<_>>())?.iter()) {
                let inputs = columns.inputs.iter().enumerate();
                let u: Vec<f64> =
                    inputs.map(|(input, all)| all[row] - path.origin(input)).collect();
                // The filter rounds friction's jump, and at rest friction is whatever holds the plant.
                let (rounding, holding) = friction.map_or((0.0, 0.0), |(state, size)| {
                    let own = sign(columns.states[state][row]);
                    let filtered = columns.signs.get(chain).map_or(own, |signs| signs[row]);
                    (size * (filtered - own), BREAKAWAY * size.abs())
                });
                let predicted = at.mean_at(&u) + rounding;
                let allowed = if rows.places[row].is_resting { holding } else { 0.0 };
                found.values.push(beyond(columns.targets[chain][row] - predicted, allowed));
                let values = columns.states.iter().map(|x| x[row]).chain(u.iter().copied());
                found
                    .are_outside
                    .push(values.zip(&ranges).any(|(value, range)| !range.contains(value)));
                found.predicted.push(predicted);
                found.deviations.push(posterior.prior().widening() * at.sd_at(&u));
            }
        }
        Ok(found)
    }
}

/// The range of each state and then of each input over the rows. An angle that repeats has no ends.
fn ranges(posterior: &Posterior) -> Vec<Interval> {
    let (rows, periods) = (posterior.rows(), posterior.prior().kernel().f().periods());
    let range = |column: usize| {
        let values = rows.iter().filter_map(|(x, u, _)| x.iter().chain(u).nth(column).copied());
        let values: Vec<f64> = values.collect();
        match periods.get(column) {
            Some(Some(_)) => Interval::ENTIRE,
            _ => Interval::new(quantile(values.clone(), FRINGE), quantile(values, 1.0 - FRINGE)),
        }
    };
    (0..rows.states() + rows.inputs()).map(range).collect()
}

/// The part of `value` that is past ±`allowed`.
pub(super) fn beyond(value: f64, allowed: f64) -> f64 {
    value - value.clamp(-allowed, allowed)
}
