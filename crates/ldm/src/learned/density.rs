//! The safe data's density: one Gaussian, or a mixture whose size is chosen on held-out rows.

use std::ops::ControlFlow;

use numerics::quantile_of_sorted;

use super::constraint::Constraint;
use super::lanes::WIDEST;
use super::options::{Options, Stage, check_level};
use super::quadratic::{Quadratics, whitening};
use super::regression::Report;
use super::scale::{Scale, thinned};
use super::selection::Selection;
use super::study::Study;
use crate::density::{GaussianMixture, MixtureOptions};
use crate::error::{Error, check_finite};
use crate::threshold::Threshold;

/// The data's energies are kept at every 1/1000 of its rows.
pub(super) const QUANTILES: usize = 1000;
/// A mixture is fitted to about this many numbers, and to no fewer rows than this.
const MOST_NUMBERS: usize = 250_000;
const FEWEST_ROWS: usize = 10_000;
/// Added to each variance, as a share of its column's.
const RIDGE: f64 = 1e-3;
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
    selection: Selection,
    pub(super) scale: Scale,
    pub(super) quantiles: Vec<f64>,
    pub(super) quadratics: Quadratics,
}

/// A mixture of at most `components`, and fewer if the rows are too few.
pub(super) fn fit_mixture(
    rows: &[f64],
    width: usize,
    (components, ridge): (usize, f64),
    seed: u64,
    report: Report,
) -> Result<GaussianMixture, Error> {
    let components = components.min(rows.len() / width / (10 * width)).max(1);
    let (rounds, tolerance) = (ROUNDS, TOLERANCE_PER_COLUMN * width as f64);
    let options = MixtureOptions { components, ridge, seed, rounds, tolerance };
    GaussianMixture::fit(rows, width, options, |_| match report() {
        Ok(()) => ControlFlow::Continue(()),
        Err(_) => ControlFlow::Break(()),
    })
}

impl LearnedDensity {
    pub(super) fn new(
        mixture: GaussianMixture,
        scale: Scale,
        quantiles: Vec<f64>,
        selection: Selection,
    ) -> Self {
        Self { quadratics: Quadratics::new(&mixture, &scale), mixture, selection, scale, quantiles }
    }

    /// One Gaussian, which is the first of the trials.
    pub(super) fn gaussian(study: &Study) -> Result<(Self, Vec<Trial>), Error> {
        let pairs = study.log.pairs_of(&study.training.safe);
        let mixture = fit_mixture(&pairs, study.log.width(), (1, RIDGE), 0, &|| Ok(()))?;
        let trials = vec![trial(&mixture, study)];
        Ok((Self::of(mixture, study), trials))
    }

    /// Doubles this Gaussian's mixture until two sizes in a row gain nothing on the held-out rows.
    pub(super) fn grown(
        &self,
        study: &Study,
        options: &Options,
        trials: &mut Vec<Trial>,
        progress: &(dyn Fn(Stage) -> Result<(), Error> + Sync),
    ) -> Result<Self, Error> {
        let width = study.log.width();
        let rows = thinned(study.training.safe.clone(), (MOST_NUMBERS / width).max(FEWEST_ROWS));
        let pairs = study.log.pairs_of(&rows);
        let (mut mixture, mut best, mut size) = (None, trials[0], 1);
        let largest = options.most_components.min(WIDEST).min(rows.len() / (10 * width));
        while size < largest && size < 4 * best.components {
            size = largest.min(2 * size);
            let report = || progress(Stage::Density { components: size });
            let larger = fit_mixture(&pairs, width, (size, RIDGE), options.seed, &report)?;
            let own = Trial { components: size, ..trial(&larger, study) };
            trials.push(own);
            if own.log_likelihood > best.log_likelihood + LEAST_GAIN {
                (mixture, best) = (Some(larger), own);
            }
        }
        Ok(mixture.map_or_else(|| self.clone(), |mixture| Self::of(mixture, study)))
    }

    fn of(mixture: GaussianMixture, study: &Study) -> Self {
        let mut energies = energies(&mixture, study, &study.safe);
        energies.sort_unstable_by(f64::total_cmp);
        let at = |step| quantile_of_sorted(&energies, step as f64 / QUANTILES as f64);
        let quantiles = (0..=QUANTILES).map(at).collect();
        Self::new(mixture, study.scale.clone(), quantiles, study.selection.clone())
    }

    /// The first Gaussian's inverse covariance in standard units, row-major.
    pub(super) fn precision(&self) -> Vec<f64> {
        let (rows, d) = (whitening(&self.mixture, 0, &self.scale), self.scale.width());
        (0..d * d)
            .map(|at| rows.iter().map(|row| row[1 + at / d] * row[1 + at % d]).sum())
            .collect()
    }

    /// The mixture, over the [used states](super::LearnedLdm::used_states) followed by the action.
    pub fn mixture(&self) -> &GaussianMixture {
        &self.mixture
    }

    /// The threshold at which the density alone admits a share `level` of the safe data.
    pub fn threshold(&self, level: f64) -> Result<Threshold, Error> {
        check_level(level)?;
        // A level in thousandths must give its quantile exactly, since the boxes change there.
        let place = (level * QUANTILES as f64 * 1e9).round() / 1e9;
        let (below, above) =
            (self.quantiles[place as usize], self.quantiles[place.ceil() as usize]);
        Threshold::from_energy(below + place.fract() * (above - below))
    }
}

fn energies(mixture: &GaussianMixture, study: &Study, rows: &[usize]) -> Vec<f64> {
    let pairs = study.scale.standardise(&study.log.pairs_of(rows));
    Quadratics::new(mixture, &study.scale).energies(&pairs).into_iter().map(f64::from).collect()
}

fn trial(mixture: &GaussianMixture, study: &Study) -> Trial {
    let rows = thinned(study.held_out.safe.clone(), 2 * FEWEST_ROWS);
    let log_likelihood = -energies(mixture, study, &rows).iter().sum::<f64>() / rows.len() as f64;
    Trial { components: mixture.components().len(), log_likelihood }
}

impl Constraint for LearnedDensity {
    fn values(&self, pairs: &[f64]) -> Result<Vec<f64>, Error> {
        let actions = self.scale.width() - self.selection.used.len();
        check_finite("the pairs", pairs, self.selection.states + actions)?;
        let standard = self.scale.standardise(&self.selection.pick(pairs, actions));
        Ok(self.quadratics.energies(&standard).into_iter().map(f64::from).collect())
    }
}
