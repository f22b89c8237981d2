//! A mixture of Gaussians with full covariances.

use std::f64::consts::TAU;

use numerics::small::whitener;
use numerics::{ArgumentError, Interval, check};
use serde::{Deserialize, Serialize};

use super::{Density, EnergyBound};
use crate::boxes::{ROUNDING, radius, raised};
use crate::error::{Error, check_finite};

/// The difference between mirrored correlations that is put down to rounding.
const ASYMMETRY: f64 = 1e-9;

/// One Gaussian of a mixture.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Component {
    /// Its share of the mass. Weights are divided by their sum.
    pub weight: f64,
    /// Its mean: the states, and then the actions.
    pub mean: Vec<f64>,
    /// Its covariance, row-major.
    pub covariance: Vec<f64>,
}

/// A density that is a weighted sum of Gaussians: P(z) = Σₖ wₖ N(z; μₖ, Σₖ), for z a state and its action.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<Component>", into = "Vec<Component>")]
pub struct GaussianMixture {
    components: Vec<Component>,
    pub(crate) whitened: Vec<Whitened>,
}

/// A component as log (w N) = `log_peak` − ½ ‖W (z − μ)‖².
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Whitened {
    pub(crate) log_peak: f64,
    /// W: the inverse of the covariance's Cholesky factor, row-major.
    pub(crate) matrix: Vec<f64>,
}

impl GaussianMixture {
    /// A mixture of at least one component, in at most 1,024 dimensions.
    pub fn new(components: Vec<Component>) -> Result<Self, Error> {
        check::require(!components.is_empty(), "the number of components", 0.0, "at least 1")?;
        let dimension = components[0].mean.len();
        require_dimension(dimension)?;
        for Component { weight, mean, covariance } in &components {
            check::require(
                *weight > 0.0 && *weight <= 1e100,
                "a weight",
                *weight,
                "in (0, 1e100]",
            )?;
            check::count("entries of a mean", dimension, mean.len())?;
            check::count("entries of a covariance", dimension * dimension, covariance.len())?;
            check_finite("a mean", mean, dimension)?;
            check_finite("a covariance", covariance, dimension)?;
        }
        let total: f64 = components.iter().map(|component| component.weight).sum();
        let whitened = (components.iter().enumerate())
            .map(|(index, part)| whiten(part, total).ok_or(Error::Covariance { component: index }))
            .collect::<Result<_, _>>()?;
        Ok(Self { components, whitened })
    }

    /// The components, as given or fitted.
    pub fn components(&self) -> &[Component] {
        &self.components
    }

    /// −log Σₖ exp(log peakₖ − ½ qₖ), where `square` gives qₖ from μₖ and Wₖ.
    fn combine(&self, mut square: impl FnMut(&[f64], &[f64]) -> f64) -> f64 {
        let (mut largest, mut sum) = (f64::MIN, 0.0);
        for (component, whitened) in self.components.iter().zip(&self.whitened) {
            let term = whitened.log_peak - 0.5 * square(&component.mean, &whitened.matrix);
            if term > largest {
                sum = sum * (largest - term).exp() + 1.0;
                largest = term;
            } else {
                sum += (term - largest).exp();
            }
        }
        -(largest + f64::ln(sum))
    }
}

pub(super) fn require_dimension(dimension: usize) -> Result<(), ArgumentError> {
    check::require(dimension <= 1024, "the dimension", dimension as f64, "at most 1024")
}

fn whiten(component: &Component, total_weight: f64) -> Option<Whitened> {
    let d = component.mean.len();
    let given = |i: usize, j: usize| component.covariance[i * d + j];
    let mirrored = |i: usize, j: usize| {
        (given(i, j) - given(j, i)).abs() <= ASYMMETRY * given(i, i).sqrt() * given(j, j).sqrt()
    };
    let matrix = whitener(d, &component.covariance);
    let diagonal = || matrix.iter().step_by(d + 1);
    let usable = (0..d).all(|i| (0..i).all(|j| mirrored(i, j)))
        && diagonal().all(|&entry| entry > 0.0)
        && matrix.iter().all(|entry| entry.is_finite());
    let log_volume: f64 = diagonal().map(|entry| (TAU.sqrt() / entry).ln()).sum();
    let log_peak = (component.weight / total_weight).ln() - log_volume;
    usable.then_some(Whitened { log_peak, matrix })
}

impl Density for GaussianMixture {
    fn dimension(&self) -> usize {
        self.components[0].mean.len()
    }

    fn energy(&self, pair: &[f64]) -> f64 {
        if pair.len() != self.dimension() {
            return f64::NAN;
        }
        self.combine(|mean, matrix| {
            let rows = matrix.chunks_exact(pair.len()).enumerate();
            rows.map(|(i, row)| {
                let terms = row[..=i].iter().zip(pair.iter().zip(mean));
                terms.map(|(w, (z, mu))| w * (z - mu)).sum::<f64>().powi(2)
            })
            .sum()
        })
    }
}

impl EnergyBound for GaussianMixture {
    /// Each component is taken at its own worst point. With centre c, radii r and y = W (c − μ),
    /// ‖W (z − μ)‖² ≤ ‖y‖² + 2 |Wᵀy|·r + ‖|W| r‖².
    fn upper_bound(&self, pairs: &[Interval]) -> f64 {
        if pairs.len() != self.dimension() {
            return f64::NAN;
        }
        let mut slopes = vec![0.0; pairs.len()];
        raised(self.combine(|mean, matrix| {
            slopes.fill(0.0);
            let (mut square, mut uncancelled) = (0.0, 0.0);
            for (i, row) in matrix.chunks_exact(pairs.len()).enumerate() {
                let (mut y, mut spread, mut size) = (0.0, 0.0, 0.0);
                for ((w, &side), mu) in row[..=i].iter().zip(pairs).zip(mean) {
                    y += w * (side.mid() - mu);
                    spread += w.abs() * radius(side);
                    size += (w * (side.mid() - mu)).abs();
                }
                slopes.iter_mut().zip(row).for_each(|(slope, w)| *slope += w * y);
                square += y * y + spread * spread;
                uncancelled += (size + spread).powi(2);
            }
            let rise = slopes.iter().zip(pairs).map(|(slope, &side)| slope.abs() * radius(side));
            square + 2.0 * rise.sum::<f64>() + ROUNDING * uncancelled
        }))
    }

    fn sides(&self) -> Option<usize> {
        Some(self.dimension())
    }
}

impl TryFrom<Vec<Component>> for GaussianMixture {
    type Error = Error;

    fn try_from(components: Vec<Component>) -> Result<Self, Error> {
        Self::new(components)
    }
}

impl From<GaussianMixture> for Vec<Component> {
    fn from(mixture: GaussianMixture) -> Self {
        mixture.components
    }
}
