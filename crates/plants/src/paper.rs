//! The example of Lederer, Capone, Umlauft and Hirche (2020), section V.

use numerics::Plant;

use crate::{Recorder, StateTable};

/// f = 1 − sin x₁ + 1/(1 + exp(−x₂)) and g = 20 (1 + ½ sin(x₂/4)): (53) and (54) of Lederer et al. (2020).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PaperPlant;

impl PaperPlant {
    /// The paper's prior mean of g. That of f is zero.
    pub const PRIOR_G: f64 = 20.0;
    /// The deviation of the noise on the paper's accelerations.
    pub const NOISE_SD: f64 = 0.5;

    /// The controller that collects the paper's data: it linearises the prior model and tracks
    /// 2 sin t with λ = 1. The paper's `gain` is 40.
    pub fn prior_controller(gain: f64) -> impl Fn(f64, &[f64], &mut [f64]) + Copy {
        move |t, x, u| {
            let (position, velocity) = (2.0 * t.sin(), 2.0 * t.cos());
            let errors = [x[0] - position, x[1] - velocity];
            u[0] = (-position - gain * (errors[0] + errors[1]) - errors[1]) / Self::PRIOR_G;
        }
    }

    /// The paper's training set: 1,000 rows 10 ms apart, from rest. `seed` fixes the noise.
    pub fn training_data(seed: u64) -> StateTable {
        Recorder { seed, ..Recorder::new(1000, 0.01) }
            .table(&Self, Self::prior_controller(40.0), Self::NOISE_SD)
            .expect("the paper's loop is stable")
    }
}

impl Plant for PaperPlant {
    fn order(&self) -> usize {
        2
    }

    fn highest_derivatives(&self, x: &[f64], u: &[f64], out: &mut [f64]) {
        let drift = 1.0 - x[0].sin() + 1.0 / (1.0 + (-x[1]).exp());
        out[0] = drift + 20.0 * (1.0 + 0.5 * (x[1] / 4.0).sin()) * u[0];
    }
}
