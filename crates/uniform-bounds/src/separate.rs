//! Lemma 1 of the paper: a band on f and another on g.

use gp_core::{GpError, Posterior, Prediction};
use numerics::check;
use rayon::prelude::*;

use crate::error::BandError;
use crate::widening::widening;

/// The Lipschitz constants that [`SeparateBands`] needs for one component.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lipschitz {
    /// The steepest slope of the true function.
    pub truth: f64,
    /// The steepest slope of its posterior mean.
    pub mean: f64,
    /// The steepest slope of its posterior variance.
    pub variance: f64,
}

impl Lipschitz {
    /// Estimates each component's constants as the paper does, by the steepest gradients at `points`.
    ///
    /// `truth` has the true functions' constants. A maximum over points is no proof.
    pub fn estimate(
        posterior: &Posterior,
        points: &[f64],
        truth: &[f64],
    ) -> Result<Vec<Self>, BandError> {
        let states = posterior.prior().states();
        check::count("Lipschitz constants", posterior.prior().components(), truth.len())?;
        let count = check::table("points", points, states)?;
        check::require(count > 0, "the number of points", 0.0, "at least 1")?;
        let gradients = points
            .par_chunks(states)
            .map(|x| Ok([posterior.mean_gradients(x)?, posterior.variance_gradients(x)?]));
        let gradients: Vec<[Vec<f64>; 2]> = gradients.collect::<Result<_, GpError>>()?;
        let steepest = |kind: usize, component: usize| {
            let squared = gradients.iter().map(|at| {
                at[kind][component * states..][..states].iter().map(|slope| slope * slope).sum()
            });
            squared.fold(0.0, f64::max).sqrt()
        };
        Ok(truth
            .iter()
            .enumerate()
            .map(|(c, &truth)| Self { truth, mean: steepest(0, c), variance: steepest(1, c) })
            .collect())
    }
}

/// The published bands on f and on each gⱼ, taken one at a time. [`JointBand`](crate::JointBand) is narrower.
///
/// For each component h, with probability 1 − δ, |h(x) − μ<sub>h</sub>(x)| ≤ √β σ<sub>h</sub>(x) +
/// γ<sub>h</sub> on a set of diameter r₀:
///
/// > β = 2d log(1 + r₀/τ) − 2 log δ, and γ<sub>h</sub> = (L<sub>μ</sub> + L<sub>h</sub>) τ + √(β
/// > L<sub>σ²</sub> τ).
///
/// Here d is the number of states, and τ the spacing of the grid in the proof.
/// Source: Lederer, Capone, Umlauft and Hirche (2020), Lemma 1, equations (10) to (18).
#[derive(Clone, Debug, PartialEq)]
pub struct SeparateBands {
    beta: f64,
    gammas: Vec<f64>,
}

impl SeparateBands {
    /// The bands for a set of the given `diameter` and a grid constant `tau`, with one entry of
    /// `constants` for f and one for each gⱼ.
    pub fn new(
        posterior: &Posterior,
        diameter: f64,
        tau: f64,
        delta: f64,
        constants: &[Lipschitz],
    ) -> Result<Self, BandError> {
        check::risk("delta", delta)?;
        check::size("diameter", diameter)?;
        if posterior.is_approximate() {
            return Err(GpError::Approximate.into());
        }
        check::count("Lipschitz constants", posterior.prior().components(), constants.len())?;
        check::require(tau > 0.0 && tau.is_finite(), "grid constant", tau, "finite and above 0")?;
        constants
            .iter()
            .flat_map(|l| [l.truth, l.mean, l.variance])
            .try_for_each(|l| check::size("Lipschitz constant", l))?;
        let beta =
            2.0 * posterior.prior().states() as f64 * (diameter / tau).ln_1p() - 2.0 * delta.ln();
        let beta = beta * widening(posterior).powi(2);
        let gamma = |l: &Lipschitz| (l.mean + l.truth) * tau + (beta * l.variance * tau).sqrt();
        Ok(Self { beta, gammas: constants.iter().map(gamma).collect() })
    }

    /// β, whose root multiplies the posterior deviation. The root includes the [`widening`](crate::widening()).
    pub fn beta(&self) -> f64 {
        self.beta
    }

    /// What is added for the error between the grid's nodes: γ of f, then of each gⱼ.
    pub fn gammas(&self) -> &[f64] {
        &self.gammas
    }

    /// The bound √β σ + γ on the error in one component: 0 for f, j for gⱼ.
    ///
    /// It is NaN if there is no such component, or `prediction` doesn't match the posterior's inputs.
    pub fn half_width(&self, prediction: &Prediction, component: usize) -> f64 {
        if prediction.components() != self.gammas.len() || component >= self.gammas.len() {
            return f64::NAN;
        }
        self.beta.sqrt() * prediction.sd(component) + self.gammas[component]
    }
}
