//! The reference at the instants where the law reads it.

use formulas::Precision;

use super::track::Track;
use crate::law::clock::Clock;
use crate::law::design::Design;
use crate::task::resolved::Task;

/// The error allowed to the measured position's reference, as a share of what the forcing moves it.
/// Feedback amplifies it as it does a sensor's.
const MEASURED_SHARE: f64 = 2e-5;
/// The same for the states at which the model is inverted.
const AIMED_SHARE: f64 = 2e-4;

/// Turns functions of the sample into tracks.
pub(super) struct Sampler<'a> {
    pub(super) task: &'a Task,
    pub(super) design: &'a Design,
    pub(super) clock: Clock,
    pub(super) precision: Precision,
}

/// One chain's reference. After the task it rests at its last position.
#[derive(Clone, Debug)]
pub(crate) struct Schedule {
    /// The position when each sample is taken.
    pub(crate) measured: Track,
    /// Derivatives 0 to n at the instant that each sample's input is computed for.
    pub(crate) aimed: Vec<Track>,
}

impl Sampler<'_> {
    /// `forcing` is a rough size of the chain's d.
    pub(super) fn schedule(&self, chain: usize, forcing: f64) -> Schedule {
        let (law, tracking) = (&self.design.laws[chain], &self.task.tracking);
        let moved = forcing / law.gains.feedback(law.order())[0];
        let position = self
            .values(|sample| tracking.derivatives(chain, 0, sample as f64 * self.clock.period)[0]);
        let last = position.last().copied().unwrap_or(0.0);
        let aimed = |derivative: usize| {
            let size = if derivative == law.order() {
                forcing
            } else {
                moved * law.gains.gain.powi(derivative as i32)
            };
            let values = self.values(|sample| self.aimed(chain, derivative, sample));
            self.track(&values, if derivative == 0 { last } else { 0.0 }, size)
        };
        Schedule {
            measured: Track::new(&position, last, MEASURED_SHARE * moved, self.precision),
            aimed: (0..=law.order()).map(aimed).collect(),
        }
    }

    /// A derivative of the reference at the instant that a sample's input is computed for.
    pub(super) fn aimed(&self, chain: usize, derivative: usize, sample: usize) -> f64 {
        let instant = self.design.instant(sample + 1 + self.clock.queued);
        self.task.tracking.derivatives(chain, self.design.laws[chain].order(), instant)[derivative]
    }

    /// Where `value` is undefined, the one before stands for it. That is so only for a task that
    /// isn't certified, and for inputs that arrive after the task.
    pub(super) fn values(&self, value: impl Fn(usize) -> f64) -> Vec<f64> {
        let all = (0..self.clock.samples(self.task.duration)).map(value);
        let defined = all.scan(0.0, |last: &mut f64, value| {
            *last = if value.is_finite() { value } else { *last };
            Some(*last)
        });
        defined.collect()
    }

    /// A track whose error is negligible beside `size`.
    pub(super) fn track(&self, values: &[f64], rest: f64, size: f64) -> Track {
        Track::new(values, rest, AIMED_SHARE * size, self.precision)
    }
}
