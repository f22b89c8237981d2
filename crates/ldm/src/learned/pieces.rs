//! A mixture and a policy in the form that a rollout needs: a few rows at a time, in standard units.

use pulp::Simd;

use super::lanes::{Affine, Hidden, Layer, Line, Packed, Row, WIDEST};
use super::policy::Law;
use super::quadratic::{Quadratics, whitening};
use super::scale::Scale;
use crate::density::GaussianMixture;

/// A Gaussian this many nats below the likeliest adds nothing to the density.
const NEGLIGIBLE: f32 = 12.0;

/// E = −log P.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Energy {
    /// ½ ‖W \[z 1\]‖² above the `lowest`.
    Gaussian { whitening: Layer<1>, lowest: f32 },
    /// For each line of components, their [`Quadratics`].
    Mixture { dimension: usize, components: usize, factors: Vec<Line> },
}

impl Energy {
    pub(super) fn new(mixture: &GaussianMixture, scale: &Scale) -> Self {
        let (dimension, components) = (scale.width(), mixture.components().len());
        if components == 1 {
            let rows = whitening(mixture, 0, scale);
            let inputs = (1..=dimension).chain([0]);
            let entries = inputs.flat_map(|at| rows.iter().map(move |row| row[at])).collect();
            let whitening = Layer::new([&Affine { outputs: dimension, entries }]);
            return Self::Gaussian { whitening, lowest: -mixture.whitened[0].log_peak as f32 };
        }
        let all = &Quadratics::new(mixture, scale).factors;
        let terms = all.len() / components;
        let line = |block: usize, term: usize| {
            let padding = if term == 0 { f32::MIN } else { 0.0 };
            Line::of(block, components, padding, |part| all[part * terms + term].into())
        };
        let blocks = 0..Line::count(components);
        let factors = blocks.flat_map(|block| (0..terms).map(move |term| line(block, term)));
        Self::Mixture { dimension, components, factors: factors.collect() }
    }

    /// The multiplications for one row.
    pub(super) fn work(&self) -> usize {
        match self {
            Self::Gaussian { whitening, .. } => whitening.work(),
            Self::Mixture { factors, .. } => size_of_val(&factors[..]) / size_of::<f32>(),
        }
    }

    /// The largest of the `floor` and the energies of the rows that are `live`. NaN counts as ∞.
    #[inline(always)]
    pub(super) fn highest<S: Simd, const R: usize>(
        &self,
        simd: S,
        (rows, live): (&[Row; R], [bool; R]),
        floor: f32,
        terms: &mut [Row; R],
    ) -> f32 {
        let mut energies = [0.0; R];
        match self {
            Self::Gaussian { whitening, lowest } => {
                energies = [*lowest; R];
                for block in 0..whitening.blocks() {
                    let white = whitening.block(simd, block, rows);
                    for row in 0..R {
                        energies[row] += 0.5 * white[row].sum_of_squares(simd);
                    }
                }
            }
            Self::Mixture { dimension, components, factors } => {
                let (blocks, mut largest) = (Line::count(*components), [f32::MIN; R]);
                for (block, factors) in factors.chunks_exact(factors.len() / blocks).enumerate() {
                    let sums = quadratics(simd, factors, *dimension, rows);
                    for row in 0..R {
                        largest[row] = largest[row].max(sums[row].largest(simd));
                        terms[row].set_line(block, sums[row]);
                    }
                }
                for row in 0..R {
                    // The likeliest Gaussian alone bounds the energy from above, which mostly will do.
                    energies[row] = -largest[row];
                    if live[row] && energies[row] > floor {
                        energies[row] -= log_sum(&terms[row].0[..*components], largest[row]);
                    }
                }
            }
        }
        let mut highest = floor;
        for row in 0..R {
            if live[row] {
                let energy = if energies[row].is_nan() { f32::INFINITY } else { energies[row] };
                highest = highest.max(energy);
            }
        }
        highest
    }
}

/// The log-densities of one line of components.
#[inline(always)]
fn quadratics<S: Simd, const R: usize>(
    simd: S,
    factors: &[Line],
    dimension: usize,
    rows: &[Row; R],
) -> [Line; R] {
    let (mut totals, mut rest) = ([factors[0]; R], &factors[1..]);
    for i in 0..dimension.min(WIDEST) {
        let (own, later) = rest.split_at(i + 2);
        let mut sums = [own[0]; R];
        for (j, factor) in own[1..].iter().enumerate() {
            for row in 0..R {
                sums[row].add_scaled(simd, factor, rows[row].0[j]);
            }
        }
        for row in 0..R {
            totals[row].add_scaled(simd, &sums[row], rows[row].0[i]);
        }
        rest = later;
    }
    totals
}

/// log Σ exp(term − largest).
fn log_sum(terms: &[f32], largest: f32) -> f32 {
    let near = terms.iter().filter(|&&term| term >= largest - NEGLIGIBLE);
    near.map(|term| (term - largest).exp()).sum::<f32>().ln()
}

/// A [`Law`].
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Steering {
    states: usize,
    packed: Packed<1>,
    lows: Vec<f32>,
    highs: Vec<f32>,
    choices: Vec<f32>,
}

impl Steering {
    /// The `scale` is that of the pairs.
    pub(super) fn new(law: &Law, scale: &Scale) -> Self {
        let (n, m) = law.shape();
        let actions = scale.part(n..n + m);
        let scores = Scale::unit(law.mean.outputs.width());
        let outputs = if law.choices.is_empty() { &actions } else { &scores };
        let [lows, highs] = [0, 1].map(|side| {
            actions.standardise(&law.ranges.iter().map(|range| range[side]).collect::<Vec<_>>())
        });
        let packed = Packed::new([&law.mean], scale, outputs);
        Self { states: n, packed, lows, highs, choices: actions.standardise(&law.choices) }
    }

    pub(super) fn work(&self) -> usize {
        self.packed.work()
    }

    /// Writes each row's action after its state.
    #[inline(always)]
    pub(super) fn steer<S: Simd, const R: usize>(
        &self,
        simd: S,
        rows: &mut [Row; R],
        outputs: &mut [Row; R],
        hidden: &mut Hidden<R>,
    ) {
        self.packed.apply(simd, rows, outputs, hidden);
        let m = self.lows.len();
        for row in 0..R {
            let (action, outputs) = (&mut rows[row].0[self.states..][..m], &outputs[row].0);
            if self.choices.is_empty() {
                for at in 0..m {
                    action[at] = outputs[at].max(self.lows[at]).min(self.highs[at]);
                }
            } else {
                let mut best = 0;
                for choice in 1..self.choices.len() / m {
                    best = if outputs[choice] > outputs[best] { choice } else { best };
                }
                action.copy_from_slice(&self.choices[best * m..][..m]);
            }
        }
    }
}
