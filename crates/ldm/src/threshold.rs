//! How dense the data must be.

use numerics::{check, quantile};
use serde::{Deserialize, Serialize};

use crate::density::Density;
use crate::error::{Error, check_not_nan};

/// The highest energy that is admitted: −log c, for a least density c.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(try_from = "f64", into = "f64")]
pub struct Threshold(f64);

impl Threshold {
    /// Admits energies up to and including this finite one.
    pub fn from_energy(energy: f64) -> Result<Self, Error> {
        check::require(energy.is_finite(), "the threshold's energy", energy, "finite")?;
        Ok(Self(energy))
    }

    /// Admits densities of at least `density`.
    pub fn from_density(density: f64) -> Result<Self, Error> {
        let usable = density > 0.0 && density.is_finite();
        check::require(usable, "the threshold's density", density, "positive and finite")?;
        Ok(Self(-density.ln()))
    }

    /// The tightest threshold whose dense set holds a `share` of the row-major `pairs`.
    ///
    /// Rows that the density was fitted to look denser than new ones, so prefer held-out rows.
    pub fn from_share(density: &impl Density, pairs: &[f64], share: f64) -> Result<Self, Error> {
        check::require(share > 0.0 && share <= 1.0, "the share", share, "above 0 and at most 1")?;
        let energies = density.energies(pairs)?;
        let rows = check_not_nan("the rows' energies", &energies, 1)?;
        check::require(rows > 0, "the number of rows", 0.0, "at least 1")?;
        Self::from_energy(quantile(energies, share))
    }

    /// The highest energy that is admitted, −log c.
    pub fn energy(self) -> f64 {
        self.0
    }
}

impl TryFrom<f64> for Threshold {
    type Error = Error;

    fn try_from(energy: f64) -> Result<Self, Error> {
        Self::from_energy(energy)
    }
}

impl From<Threshold> for f64 {
    fn from(threshold: Threshold) -> Self {
        threshold.0
    }
}
