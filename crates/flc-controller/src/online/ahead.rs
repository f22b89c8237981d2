//! The reference ahead, as a few points.

use super::Learning;
use crate::law::controller::Controller;
use crate::model::Model;

/// A state x and weights w, which stand for w₀ f(x) + Σⱼ wⱼ gⱼ(x).
pub(super) type Functional<'a> = (&'a [f64], &'a [f64]);

/// Waypoints at fixed times, so that they change only when one is passed or the model changes.
#[derive(Debug)]
pub(super) struct Ahead {
    states: usize,
    /// The numbers in one waypoint.
    width: usize,
    /// For each waypoint its time, the desired state, 1, and the input that follows the reference.
    values: Vec<f64>,
    /// How many waypoints had been passed when these were computed.
    passed: Option<f64>,
    x: Vec<f64>,
}

impl Ahead {
    pub(super) fn new(model: &Model, learning: &Learning) -> Self {
        let (states, width) = (model.states(), 2 + model.states() + model.chains());
        let values = Vec::with_capacity(width * learning.waypoints);
        Self { states, width, values, passed: None, x: vec![0.0; states] }
    }

    pub(super) fn invalidate(&mut self) {
        self.passed = None;
    }

    /// Returns whether the waypoints have changed. Those at which the law has no value are left out.
    pub(super) fn update(
        &mut self,
        law: &mut Controller<Model>,
        t: f64,
        learning: &Learning,
    ) -> bool {
        let passed = (t / learning.spacing()).floor();
        if self.passed.replace(passed) == Some(passed) {
            return false;
        }
        self.values.clear();
        for step in 1..=learning.waypoints {
            let time = (passed + step as f64) * learning.spacing();
            let chains = self.x.chunks_exact_mut(law.model().order());
            chains.zip(&law.tracking().references).for_each(|(x, to)| to.derivatives(time, x));
            if is_usable(&self.x)
                && let Ok(input) = law.input(time, &self.x)
            {
                self.values.extend([time].iter().chain(&self.x).chain(&[1.0]).chain(input));
            }
        }
        true
    }

    /// Each waypoint's time, and the f + g·u that matters there.
    pub(super) fn iter(&self) -> impl ExactSizeIterator<Item = (f64, Functional<'_>)> {
        self.values.chunks_exact(self.width).map(|row| (row[0], row[1..].split_at(self.states)))
    }
}

/// Whether a posterior would accept these values. Its own refusal allocates.
pub(super) fn is_usable(values: &[f64]) -> bool {
    values.iter().all(|value| value.abs() <= 1e100)
}
