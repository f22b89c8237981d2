//! Correlation as a function of scaled distance.

use serde::{Deserialize, Serialize};

pub(crate) const SQRT_3: f64 = 1.732_050_807_568_877_2;
pub(crate) const SQRT_5: f64 = 2.236_067_977_499_79;

/// The correlation κ(ρ) between two points that lie ρ length scales apart.
///
/// Source: Rasmussen and Williams, *Gaussian Processes for Machine Learning*, section 4.2.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Profile {
    /// κ = exp(−ρ²/2), for functions with every derivative.
    #[default]
    #[serde(rename = "se")]
    SquaredExponential,
    /// κ = (1 + √3 ρ) exp(−√3 ρ), for functions with one derivative.
    #[serde(rename = "matern32")]
    Matern32,
    /// κ = (1 + √5 ρ + 5ρ²/3) exp(−√5 ρ), for functions with two derivatives.
    #[serde(rename = "matern52")]
    Matern52,
}

impl Profile {
    /// The correlation κ(ρ), which falls from 1 at ρ = 0 towards 0.
    pub fn correlation(self, rho: f64) -> f64 {
        // Every profile is zero long before this, and the cap keeps ∞ · 0 away.
        let rho = rho.abs().clamp(0.0, 1e6);
        match self {
            Self::SquaredExponential => (-0.5 * rho * rho).exp(),
            Self::Matern32 => (1.0 + SQRT_3 * rho) * (-SQRT_3 * rho).exp(),
            Self::Matern52 => (1.0 + SQRT_5 * rho + 5.0 / 3.0 * rho * rho) * (-SQRT_5 * rho).exp(),
        }
    }

    /// max |κ′(ρ)|.
    pub(crate) fn steepest_slope(self) -> f64 {
        match self {
            Self::SquaredExponential => (-0.5f64).exp(),
            Self::Matern32 => SQRT_3 * (-1.0f64).exp(),
            Self::Matern52 => {
                let golden = 0.5 * (1.0 + SQRT_5);
                SQRT_5 / 3.0 * golden * (1.0 + golden) * (-golden).exp()
            }
        }
    }

    /// √(−κ″(0)): the deviation of a unit draw's slope.
    pub(crate) fn slope_sd(self) -> f64 {
        match self {
            Self::SquaredExponential => 1.0,
            Self::Matern32 => SQRT_3,
            Self::Matern52 => SQRT_5 / SQRT_3,
        }
    }

    /// A bound on the deviation of h(x + z) − h(x) − z·∇h(x) for a unit draw h and ‖z‖ = ρ.
    ///
    /// The variance is 2 − 2κ + 2ρκ′ − ρ²κ″(0), which its leading term bounds.
    pub(crate) fn taylor_remainder_sd(self, rho: f64) -> f64 {
        match self {
            Self::SquaredExponential => 0.5 * SQRT_3 * rho * rho,
            Self::Matern32 => 2.633 * rho * rho.sqrt(),
            Self::Matern52 => 2.5 * rho * rho,
        }
    }

    /// A bound on the deviation of the change in a unit draw's slope, in any direction, over ρ.
    ///
    /// The variance is at most 2(κ″(ρ) − κ″(0)), which its leading term bounds.
    pub(crate) fn slope_change_sd(self, rho: f64) -> f64 {
        match self {
            Self::SquaredExponential => SQRT_3 * rho,
            Self::Matern32 => 4.56 * rho.sqrt(),
            Self::Matern52 => 5.0 * rho,
        }
    }
}
