//! A few instants that stand for the whole reference, and the states around them.

use numerics::{check, dot, small};

use crate::error::ControlError;
use crate::gaps::{domain, reference_state};
use crate::model::Model;
use crate::task::resolved::Task;

const INSTANTS: usize = 2048;
const STATIONS: std::ops::Range<usize> = 16..192;
/// Stations closer than this many length scales would say the same.
const SPACING: f64 = 0.1;
/// The default reach, as a share of a length scale or of half the states' range.
const REACH: f64 = 0.25;

/// μ_f and μ_G at one state.
pub(super) struct Dynamics {
    drift: Vec<f64>,
    /// μ_G, row by row.
    pub(super) gain: Vec<f64>,
    /// μ_G⁻¹, row by row. Not finite where μ_G is singular.
    pub(super) inverse: Vec<f64>,
}

impl Dynamics {
    pub(super) fn at(model: &Model, x: &[f64]) -> Result<Self, ControlError> {
        let (mut drift, mut gain) = (Vec::new(), Vec::new());
        let mut means = vec![0.0; model.chains() + 1];
        for posterior in model.posteriors() {
            posterior.means(x, &mut means)?;
            drift.push(means[0]);
            gain.extend(&means[1..]);
        }
        Ok(Self { inverse: small::inverse(model.chains(), &gain), drift, gain })
    }

    /// The inputs that give each chain this highest derivative.
    pub(super) fn input(&self, highest: impl Iterator<Item = f64>) -> Vec<f64> {
        let demand: Vec<f64> = highest.zip(&self.drift).map(|(y, drift)| y - drift).collect();
        self.inverse.chunks_exact(demand.len()).map(|row| dot(row, &demand)).collect()
    }
}

/// The model at one instant on the reference.
pub(super) struct Station {
    pub(super) time: f64,
    pub(super) state: Vec<f64>,
    /// The input that holds the model there, within the task's limit. Zero where there is none.
    pub(super) input: Vec<f64>,
    /// μ_G⁻¹, row by row. The identity where there is none.
    pub(super) inverse: Vec<f64>,
}

impl Station {
    fn new(model: &Model, task: &Task, time: f64) -> Result<Self, ControlError> {
        let (chains, order) = (model.chains(), model.order());
        let state = reference_state(model, task, time)?;
        let dynamics = Dynamics::at(model, &state)?;
        let highest = (0..chains).map(|chain| task.tracking.derivatives(chain, order, time)[order]);
        let (mut input, mut inverse) = (dynamics.input(highest), dynamics.inverse);
        if !input.iter().chain(&inverse).all(|value| value.abs() < 1e30) {
            input.fill(0.0);
            inverse = (0..chains * chains).map(|k| f64::from(k % (chains + 1) == 0)).collect();
        }
        input.iter_mut().zip(&task.input_limit).for_each(|(u, limit)| *u = limit.clip(*u));
        Ok(Self { time, state, input, inverse })
    }
}

pub(super) struct Route {
    pub(super) stations: Vec<Station>,
    /// Each state's shortest length scale.
    pub(super) scales: Vec<f64>,
    /// How far from the reference each state may be sent.
    pub(super) reach: Vec<f64>,
    periods: Vec<Option<f64>>,
}

impl Route {
    /// An empty `reach` takes the default.
    pub(super) fn new(model: &Model, task: &Task, reach: &[f64]) -> Result<Self, ControlError> {
        task.check(model)?;
        check::sizes("reach", model.states(), reach).map_err(ControlError::of_setting)?;
        let scales = model.shortest_lengthscales();
        let sides = domain(model, task)?.into_iter().zip(&scales);
        let default = sides.map(|(side, scale)| REACH * scale.min(0.5 * side.width()));
        let reach = if reach.is_empty() { default.collect() } else { reach.to_vec() };
        let periods = model.periods().to_vec();
        let mut route = Self { stations: Vec::new(), scales, reach, periods };
        let instants = task.scattered_times(INSTANTS).map(|time| Station::new(model, task, time));
        route.spread_stations(instants.collect::<Result<_, _>>()?);
        Ok(route)
    }

    /// Keeps the instants that are farthest apart in state and input, in the order of time.
    fn spread_stations(&mut self, mut instants: Vec<Station>) {
        let sizes = largest_inputs(instants.iter().map(|instant| &instant.input[..]));
        let mut distances = vec![f64::INFINITY; instants.len()];
        while let Some(next) = largest(distances.iter().copied())
            && self.stations.len() < STATIONS.end
            && (self.stations.len() < STATIONS.start || distances[next] > SPACING * SPACING)
        {
            let kept = instants.swap_remove(next);
            distances.swap_remove(next);
            for (distance, other) in distances.iter_mut().zip(&instants) {
                let in_input = 0.25 * input_distance(&kept.input, &other.input, &sizes);
                *distance = distance.min(self.distance(&kept.state, &other.state) + in_input);
            }
            self.stations.push(kept);
        }
        self.stations.sort_by(|a, b| a.time.total_cmp(&b.time));
    }

    /// The squared distance in the shortest length scales.
    pub(super) fn distance(&self, a: &[f64], b: &[f64]) -> f64 {
        self.distance_in(&self.scales, a, b)
    }

    /// The squared distance in `scales`, the shorter way round where a state is periodic.
    pub(super) fn distance_in(&self, scales: &[f64], a: &[f64], b: &[f64]) -> f64 {
        let along = |i: usize| match (a[i] - b[i], self.periods.get(i)) {
            (step, Some(Some(period))) => step - period * (step / period).round(),
            (step, _) => step,
        };
        scales.iter().enumerate().map(|(i, scale)| (along(i) / scale).powi(2)).sum()
    }

    /// Each station's state, and two opposite corners of the reach around it.
    pub(super) fn sites(&self) -> impl Iterator<Item = (&Station, Vec<f64>)> {
        self.stations.iter().enumerate().flat_map(move |(index, station)| {
            [0.0, 1.0, -1.0].map(|side| {
                let moved = station.state.iter().zip(&self.reach).enumerate();
                (station, moved.map(|(i, (x, reach))| x + side * sign(index, i) * reach).collect())
            })
        })
    }
}

/// An entry of Sylvester's Hadamard matrix, whose columns are orthogonal patterns of signs.
pub(super) fn sign(row: usize, column: usize) -> f64 {
    if (row & column).count_ones().is_multiple_of(2) { 1.0 } else { -1.0 }
}

/// The index of the first of the largest values, unless all are −∞.
pub(super) fn largest(values: impl Iterator<Item = f64>) -> Option<usize> {
    let keep = |best: (Option<usize>, f64), (index, value): (usize, f64)| {
        if value > best.1 { (Some(index), value) } else { best }
    };
    values.enumerate().fold((None, f64::NEG_INFINITY), keep).0
}

/// The largest size of each input. A NaN counts as infinite.
pub(super) fn largest_inputs<'a>(inputs: impl Iterator<Item = &'a [f64]>) -> Vec<f64> {
    inputs.fold(Vec::new(), |mut sizes, input| {
        sizes.resize(input.len(), 0.0);
        for (size, u) in sizes.iter_mut().zip(input) {
            *size = if u.is_nan() { f64::INFINITY } else { u.abs().max(*size) };
        }
        sizes
    })
}

/// The squared distance between two inputs, in units of `sizes`.
pub(super) fn input_distance(a: &[f64], b: &[f64], sizes: &[f64]) -> f64 {
    let moving = sizes.iter().enumerate().filter(|&(_, &size)| size > 0.0);
    moving.map(|(j, size)| ((a[j] - b[j]) / size).powi(2)).sum()
}
