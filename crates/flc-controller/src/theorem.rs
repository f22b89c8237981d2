//! Theorem 2 of Lederer, Capone, Umlauft and Hirche (2020), as printed. It proves nothing.

use numerics::check;
use uniform_bounds::SeparateBands;

use crate::error::ControlError;
use crate::model::Model;
use crate::task::tracking::Tracking;

/// The paper's ultimate bound on the filtered error |r|, for one chain.
///
/// It is here to reproduce the paper, and is no certificate: its step (51) is false, and a radius
/// that varies with the state bounds |r| only by its supremum. Use [`certify`](crate::certify).
#[derive(Clone, Debug)]
pub struct TheoremTwo<'a> {
    model: &'a Model,
    tracking: &'a Tracking,
    bands: &'a SeparateBands,
}

/// The terms of [`TheoremTwo`] at one state and time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct UltimateBound {
    /// α = (√β σ<sub>g</sub> + γ<sub>g</sub>) / |μ<sub>g</sub>|, from (43).
    pub alpha: f64,
    /// k̃<sub>c</sub> = k<sub>c</sub> (1 − α/η), from (46).
    pub effective_gain: f64,
    /// (√β σ<sub>f</sub> + γ<sub>f</sub> + α |x<sub>d</sub>⁽ⁿ⁾ − μ<sub>f</sub>|) / k̃<sub>c</sub>,
    /// from (45). Infinite unless α < η.
    pub radius: f64,
}

impl<'a> TheoremTwo<'a> {
    /// The theorem for a model with one chain, whose Lemma 1 is `bands`.
    pub fn new(
        model: &'a Model,
        tracking: &'a Tracking,
        bands: &'a SeparateBands,
    ) -> Result<Self, ControlError> {
        model.refuse_arm("Theorem 2")?;
        check::count("chains in Theorem 2", 1, model.chains())?;
        check::count("functions with a band", 2, bands.gammas().len())?;
        tracking.check(model)?;
        Ok(Self { model, tracking, bands })
    }

    /// η = minᵢ k<sub>c</sub> λᵢ / (k<sub>c</sub> λᵢ + λᵢ₋₁), from (44). The theorem needs α < η at
    /// every state.
    pub fn eta(&self) -> f64 {
        let (gains, order) = (self.tracking.gains[0], self.model.order());
        let pairs = gains.filter(order).into_iter().zip(gains.feedback(order));
        pairs.map(|(filter, feedback)| gains.gain * filter / feedback).fold(1.0, f64::min)
    }

    /// The terms at time `t`, for each of `states`, which are given row by row.
    pub fn at(&self, t: f64, states: &[f64]) -> Result<Vec<UltimateBound>, ControlError> {
        let (order, eta) = (self.model.order(), self.eta());
        let highest = self.tracking.derivatives(0, order, t)[order];
        if !highest.is_finite() {
            return Err(ControlError::NoInput { time: t });
        }
        let predictions = self.model.posteriors()[0].predict(states)?;
        let bounds = predictions.iter().map(|here| {
            let alpha = self.bands.half_width(&here, 1) / here.mean(1).abs();
            let effective_gain = self.tracking.gains[0].gain * (1.0 - alpha / eta);
            let forcing = self.bands.half_width(&here, 0) + alpha * (highest - here.mean(0)).abs();
            let radius = if alpha < eta { forcing / effective_gain } else { f64::INFINITY };
            UltimateBound { alpha, effective_gain, radius }
        });
        Ok(bounds.collect())
    }
}
