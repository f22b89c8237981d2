//! What a run did.

use numerics::{Interval, dot};

use crate::task::tracking::Tracking;

/// About how many instants a [`Trajectory`] keeps.
pub(super) const RECORDS: f64 = 4000.0;

/// What happened in a run. Series hold a few thousand instants, row by row; maxima cover every step.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Trajectory {
    /// The instants kept.
    pub times: Vec<f64>,
    /// x.
    pub states: Vec<f64>,
    /// x − x<sub>d</sub>.
    pub errors: Vec<f64>,
    /// r, one per chain.
    pub filtered_errors: Vec<f64>,
    /// The inputs acting.
    pub inputs: Vec<f64>,
    /// The largest |x − x<sub>d</sub>| of each state.
    pub max_error: Vec<f64>,
    /// The largest |r| of each chain.
    pub max_filtered_error: Vec<f64>,
    /// The largest |u| of each input.
    pub max_input: Vec<f64>,
    /// The range of each input, from the arrival of the first on.
    pub input_range: Vec<Interval>,
    /// When the run lost its reference, if it did: a position's error passed ten times the travel of
    /// the model's rows and the reference together. If the state or the law then stopped being finite,
    /// the run ended there, and the maxima are infinite.
    pub diverged_at: Option<f64>,
}

/// e and r at one instant.
pub(super) struct Errors {
    tracking: Tracking,
    filters: Vec<Vec<f64>>,
    pub(super) states: Vec<f64>,
    pub(super) filtered: Vec<f64>,
}

impl Errors {
    pub(super) fn new(tracking: Tracking, order: usize) -> Self {
        let filters: Vec<_> = tracking.gains.iter().map(|gains| gains.filter(order)).collect();
        Self {
            states: vec![0.0; filters.len() * order],
            filtered: vec![0.0; filters.len()],
            filters,
            tracking,
        }
    }

    pub(super) fn update(&mut self, t: f64, x: &[f64]) {
        let order = self.filters[0].len();
        for (chain, errors) in self.states.chunks_exact_mut(order).enumerate() {
            self.tracking.references[chain].derivatives(t, errors);
            errors.iter_mut().zip(&x[chain * order..]).for_each(|(error, x)| *error = x - *error);
            self.filtered[chain] = dot(&self.filters[chain], errors);
        }
    }
}

impl Trajectory {
    /// Returns false once the run has stopped being finite.
    pub(super) fn record(
        &mut self,
        t: f64,
        x: &[f64],
        errors: &Errors,
        u: &[f64],
        duration: f64,
    ) -> bool {
        let finite = errors.states.iter().chain(u).all(|value| value.abs() < 1e50);
        let maxima = [
            (&mut self.max_error, &errors.states[..]),
            (&mut self.max_filtered_error, &errors.filtered),
            (&mut self.max_input, u),
        ];
        for (maxima, values) in maxima {
            maxima.iter_mut().zip(values).for_each(|(most, value)| {
                *most = if finite { most.max(value.abs()) } else { f64::INFINITY }
            });
        }
        if !finite {
            self.diverged_at.get_or_insert(t);
        } else if t >= duration
            || self.times.last().is_none_or(|last| t - last >= 0.999 * duration / RECORDS)
        {
            self.times.push(t);
            self.states.extend(x);
            self.errors.extend(&errors.states);
            self.filtered_errors.extend(&errors.filtered);
            self.inputs.extend(u);
        }
        finite
    }
}
