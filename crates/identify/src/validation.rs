//! The checks that an engineer would make of a model, as numbers to print and to plot.

use serde::{Deserialize, Serialize};

/// A raw log's model beside its log.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Validation {
    /// A simulation of the log's last stretch, by the model as it is without that stretch's rows.
    pub simulation: Option<Replay>,
    /// One per chain, or none if the log is too short.
    pub spectra: Vec<Spectrum>,
}

/// A model that is driven by a log's inputs, beside the log's positions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Replay {
    /// The time of the first instant, on its run's clock.
    pub start_s: f64,
    /// The time between two instants.
    pub period_s: f64,
    /// How often the simulation starts again from the log's state. `None` for a free run.
    pub horizon_s: Option<f64>,
    /// The measured position of each chain, instant by instant.
    pub measured: Vec<f64>,
    /// The simulated ones. A run that diverges is held ten times the measured range away.
    pub simulated: Vec<f64>,
    /// For each chain, the root mean square error: over a free run, or else at the ends of the horizons.
    pub error: Vec<f64>,
    /// The same for a model that knows nothing: the mean position in a free run, or else the position
    /// at the start of the horizon.
    pub trivial_error: Vec<f64>,
}

/// The residuals of one chain, and the inputs' effect on it, by frequency. Both are amplitude
/// densities, in the units of the highest derivative per √Hz.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Spectrum {
    /// Entry k of each list, counted from 1, is at k times this frequency. The last is at the cutoff.
    pub step_hz: f64,
    /// What the model leaves on held-out rows.
    pub residual: Vec<f64>,
    /// What the inputs' variation does, by the model.
    pub effect: Vec<f64>,
}

impl Spectrum {
    /// The highest frequency at which the inputs' effect is twice the residuals, or 0.
    ///
    /// Above it, a response that differs from the model's by half would pass unseen.
    pub fn vouched_hz(&self) -> f64 {
        let mut pairs = self.effect.iter().zip(&self.residual);
        let last = pairs.rposition(|(effect, residual)| *effect > 2.0 * residual);
        last.map_or(0.0, |index| (index + 1) as f64 * self.step_hz)
    }
}

impl Validation {
    /// The frequency up to which the log vouches for every chain's model.
    pub fn vouched_hz(&self) -> Option<f64> {
        self.spectra.iter().map(Spectrum::vouched_hz).reduce(f64::min)
    }

    pub(crate) fn is_valid(&self, chains: usize) -> bool {
        let is_size = |value: &f64| (0.0..f64::INFINITY).contains(value);
        let simulation_holds = |run: &Replay| {
            run.measured.len() == run.simulated.len()
                && run.measured.len().is_multiple_of(chains)
                && [&run.error, &run.trivial_error].iter().all(|all| all.len() == chains)
                && run.error.iter().chain([&run.period_s]).chain(&run.horizon_s).all(is_size)
        };
        let spectrum_holds = |Spectrum { step_hz, residual, effect }: &Spectrum| {
            residual.len() == effect.len()
                && residual.iter().chain(effect).chain([step_hz]).all(is_size)
        };
        self.simulation.as_ref().is_none_or(simulation_holds)
            && (self.spectra.is_empty() || self.spectra.len() == chains)
            && self.spectra.iter().all(spectrum_holds)
    }
}
