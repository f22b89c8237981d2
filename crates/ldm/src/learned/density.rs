//! The data's density: a Gaussian mixture, whose size is chosen on held-out rows.

use std::ops::ControlFlow;

use numerics::quantile_of_sorted;

use super::constraint::Constraint;
use super::options::{Options, Stage, check_level};
use super::quadratic::Quadratics;
use super::scale::{Scale, gather};
use super::transitions::Transitions;
use crate::density::{Density, GaussianMixture, MixtureOptions};
use crate::error::{Error, check_finite};
use crate::threshold::Threshold;

/// The data's energies are kept at every 1/1000 of its rows.
pub(super) const QUANTILES: usize = 1000;
/// The mixture is fitted to at most this many rows, evenly spread.
const MOST_ROWS: usize = 100_000;
/// A larger mixture must gain this much held-out log-likelihood.
const LEAST_GAIN: f64 = 0.001;
/// Many sizes are tried and a larger one makes up for a rough fit, so each is stopped early.
const ROUNDS: usize = 30;
const TOLERANCE_PER_COLUMN: f64 = 1e-4;

/// One size of mixture that was tried.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Trial {
    /// The number of Gaussians.
    pub components: usize,
    /// The mean of log P over the held-out rows.
    pub log_likelihood: f64,
}

/// A fitted density, with the energies of its data. As a [`Constraint`], its value is the energy.
#[derive(Clone, Debug, PartialEq)]
pub struct LearnedDensity {
    mixture: GaussianMixture,
    pub(super) scale: Scale,
    pub(super) quantiles: Vec<f64>,
    pub(super) quadratics: Quadratics,
}

impl LearnedDensity {
    pub(super) fn new(mixture: GaussianMixture, scale: Scale, quantiles: Vec<f64>) -> Self {
        Self { quadratics: Quadratics::new(&mixture, &scale), mixture, scale, quantiles }
    }

    /// Doubles the mixture until two sizes in a row gain nothing on the `held_out` rows.
    pub(super) fn fit(
        training: &Transitions,
        held_out: &Transitions,
        options: &Options,
        progress: &mut dyn FnMut(Stage) -> Result<(), Error>,
    ) -> Result<(Self, Vec<Trial>), Error> {
        let (width, count) = (training.width(), training.len().min(MOST_ROWS));
        let rows: Vec<_> = (0..count).map(|row| row * training.len() / count).collect();
        let pairs = gather(&training.pairs, width, &rows);
        let mut attempt = |components| {
            let seed = options.seed;
            let options = MixtureOptions {
                components,
                seed,
                rounds: ROUNDS,
                tolerance: TOLERANCE_PER_COLUMN * width as f64,
                ..Default::default()
            };
            let mixture = GaussianMixture::fit(&pairs, width, options, |_| {
                match progress(Stage::Density { components }) {
                    Ok(()) => ControlFlow::Continue(()),
                    Err(_) => ControlFlow::Break(()),
                }
            })?;
            let energy: f64 = mixture.energies(&held_out.pairs)?.iter().sum();
            let log_likelihood = -energy / held_out.len() as f64;
            Ok::<_, Error>((mixture, Trial { components, log_likelihood }))
        };
        let (mut mixture, mut best) = attempt(1)?;
        let (mut trials, mut size) = (vec![best], 1);
        let largest = options.most_components.min(count / (2 * width));
        while size < largest && size < 4 * best.components {
            size = largest.min(2 * size);
            let (larger, trial) = attempt(size)?;
            trials.push(trial);
            if trial.log_likelihood > best.log_likelihood + LEAST_GAIN {
                (mixture, best) = (larger, trial);
            }
        }

        let mut energies = mixture.energies(&training.pairs)?;
        energies.extend(mixture.energies(&held_out.pairs)?);
        energies.sort_unstable_by(f64::total_cmp);
        let at = |step| quantile_of_sorted(&energies, step as f64 / QUANTILES as f64);
        let scale = Scale::of(&training.pairs, width);
        Ok((Self::new(mixture, scale, (0..=QUANTILES).map(at).collect()), trials))
    }

    /// The mixture, over each state followed by its action.
    pub fn mixture(&self) -> &GaussianMixture {
        &self.mixture
    }

    /// The threshold at which the density alone admits a share `level` of the data.
    pub fn threshold(&self, level: f64) -> Result<Threshold, Error> {
        check_level(level)?;
        let place = level * QUANTILES as f64;
        let (below, above) =
            (self.quantiles[place as usize], self.quantiles[place.ceil() as usize]);
        Threshold::from_energy(below + place.fract() * (above - below))
    }
}

impl Constraint for LearnedDensity {
    fn values(&self, pairs: &[f64]) -> Result<Vec<f64>, Error> {
        check_finite("the pairs", pairs, self.scale.width())?;
        let energies = self.quadratics.energies(&self.scale.standardise(pairs));
        Ok(energies.into_iter().map(f64::from).collect())
    }
}
