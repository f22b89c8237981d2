//! The three filters. The baselines see the states that the LDM uses, and fall back on its clone.

use anyhow::Result;
use ldm::learned::{LearnedLdm, Transitions};
use ldm::{
    Density, GaussianMixture, Metric, MixtureOptions, NearestNeighbours, Threshold, Verdict,
};

/// The baselines are fitted to at most this many rows, and take their thresholds from this many others.
const FITTED_ROWS: usize = 20_000;
const HELD_OUT_ROWS: usize = 3000;
const NEIGHBOUR: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    Ldm,
    /// A mixture of 16 Gaussians.
    Density,
    /// The distance to the fifth-nearest pair, in standard units.
    Neighbours,
}

impl Kind {
    pub(super) const ALL: [Self; 3] = [Self::Ldm, Self::Density, Self::Neighbours];

    pub(super) fn name(self) -> &'static str {
        ["LDM", "density", "neighbours"][self as usize]
    }
}

/// It may change the action, and says whether it kept it.
pub(super) type Filter<'a> = Box<dyn Fn(&[f64], &mut [f64]) -> bool + Sync + 'a>;

pub(super) struct Filters<'a> {
    ldm: &'a LearnedLdm,
    mixture: GaussianMixture,
    neighbours: NearestNeighbours,
    held_out: Vec<f64>,
}

fn used(ldm: &LearnedLdm, state: &[f64], action: &[f64]) -> Vec<f64> {
    ldm.used_states().iter().map(|&at| state[at]).chain(action.iter().copied()).collect()
}

impl<'a> Filters<'a> {
    pub(super) fn new(ldm: &'a LearnedLdm, log: &Transitions, seed: u64) -> Result<Self> {
        let (n, m) = log.shape();
        let rows: Vec<_> =
            log.pairs().chunks(n + m).map(|at| used(ldm, &at[..n], &at[n..])).collect();
        let (fitted, held_out) = rows.split_at(rows.len() * 3 / 4);
        let some = |rows: &[Vec<f64>], most: usize| -> Vec<f64> {
            rows.iter().step_by(rows.len().div_ceil(most)).flatten().copied().collect()
        };
        let (fitted, width) = (some(fitted, FITTED_ROWS), rows[0].len());
        let deviation = |column: usize| {
            let mean = |power| {
                rows.iter().map(|row| row[column].powi(power)).sum::<f64>() / rows.len() as f64
            };
            (mean(2) - mean(1).powi(2)).sqrt()
        };
        let metric = Metric::scaled(&(0..width).map(deviation).collect::<Vec<_>>())?;
        let options = MixtureOptions { seed, rounds: 30, ..MixtureOptions::default() };
        Ok(Self {
            ldm,
            mixture: GaussianMixture::fit(&fitted, width, options, numerics::unobserved)?,
            neighbours: NearestNeighbours::new(&fitted, metric, NEIGHBOUR)?,
            held_out: some(held_out, HELD_OUT_ROWS),
        })
    }

    pub(super) fn at(&self, kind: Kind, level: f64) -> Result<Filter<'_>> {
        match kind {
            Kind::Ldm => {
                let filter = self.ldm.filter(self.ldm.density().threshold(level)?);
                Ok(Box::new(move |state, action| {
                    matches!(filter.apply(state, action), Ok(Verdict::Unchanged))
                }))
            }
            Kind::Density => self.baseline(&self.mixture, level),
            Kind::Neighbours => self.baseline(&self.neighbours, level),
        }
    }

    fn baseline(&'a self, density: &'a impl Density, level: f64) -> Result<Filter<'a>> {
        let highest = Threshold::from_share(density, &self.held_out, level)?.energy();
        Ok(Box::new(move |state, action| {
            let is_kept = density.energy(&used(self.ldm, state, action)) <= highest;
            if !is_kept && let Ok(cloned) = self.ldm.policy().actions(state) {
                action.copy_from_slice(&cloned);
            }
            is_kept
        }))
    }
}
