//! Every input that the law can give in a box.

use numerics::Interval;

use super::block::Block;
use super::march::Fault;
use crate::Model;
use crate::small::{self, absolute_dot, dot};

/// A parallelepiped that holds π(x, t) = μ_G(x)⁻¹(ν − μ_f(x)).
pub(super) struct Inputs {
    /// Its vertices, each as the weights [1, u] of the components.
    pub(super) vertices: Vec<Vec<f64>>,
    /// The range of each of those weights.
    pub(super) ranges: Vec<Interval>,
}

impl Inputs {
    /// For states in `domain` and each chain's ν in `demands`.
    ///
    /// With C the midpoint of μ_G's range, R its radius and u₀ a central input, u = u₀ + δ solves
    /// C δ = b + (C − μ_G) δ, where b = ν − μ_f − μ_G u₀. If |C⁻¹| R has spectral radius below one, no
    /// μ_G in the range is singular and |δ| ≤ (I − |C⁻¹| R)⁻¹ |C⁻¹| |b| (Neumaier, *Interval Methods
    /// for Systems of Equations*, chapter 4). For one input that asks only that μ_g keep its sign.
    pub(super) fn enclose(
        model: &Model,
        block: &Block,
        domain: &[Interval],
        demands: &[Interval],
    ) -> Result<Self, Fault> {
        let (chains, components) = (model.chains(), model.chains() + 1);
        let priors = model.posteriors().iter().flat_map(|posterior| posterior.prior().means());
        // What each mean holds besides its interpolated part.
        let extras: Vec<Interval> = priors
            .zip(&block.mean_slack)
            .map(|(mean, &slack)| mean.range(domain).widened(slack))
            .collect();
        if !extras.iter().all(|extra| extra.is_finite()) {
            return Err(Fault::UndefinedPrior);
        }
        let range = |chain: usize, weights: &[f64]| {
            let values = block.corners(chain).map(|corner| dot(weights, corner));
            let (lo, hi) = values.fold((f64::INFINITY, f64::NEG_INFINITY), |(lo, hi), value| {
                (lo.min(value), hi.max(value))
            });
            extras[chain * components..]
                .iter()
                .zip(weights)
                .fold(Interval::new(lo, hi), |sum, (&extra, &weight)| sum + extra * weight)
        };
        let alone = |chain: usize, component: usize| {
            range(
                chain,
                &(0..components).map(|c| f64::from(u8::from(c == component))).collect::<Vec<_>>(),
            )
        };

        let gains: Vec<Interval> =
            (0..chains * chains).map(|k| alone(k / chains, 1 + k % chains)).collect();
        let (centre, radius): (Vec<f64>, Vec<f64>) =
            gains.iter().map(|gain| (gain.mid(), 0.5 * gain.width())).unzip();
        let inverse = small::inverse(chains, &centre);
        let rows = || inverse.chunks_exact(chains);
        let wanted: Vec<f64> =
            (0..chains).map(|chain| demands[chain].mid() - alone(chain, 0).mid()).collect();
        let central: Vec<f64> =
            std::iter::once(1.0).chain(rows().map(|row| dot(row, &wanted))).collect();
        if !central.iter().all(|weight| weight.is_finite()) {
            return Err(Fault::Singular);
        }

        let misses: Vec<Interval> =
            (0..chains).map(|chain| demands[chain] - range(chain, &central)).collect();
        let sizes: Vec<f64> = misses.iter().map(|miss| miss.magnitude()).collect();
        let mut reach: Vec<f64> = rows().map(|row| absolute_dot(row, &sizes)).collect();
        let spill = |i: usize, j: usize| {
            (0..chains).map(|k| inverse[i * chains + k].abs() * radius[k * chains + j]).sum::<f64>()
        };
        let mut contraction: Vec<f64> = (0..chains * chains)
            .map(|k| f64::from(u8::from(k / chains == k % chains)) - spill(k / chains, k % chains))
            .collect();
        if !small::solve_contraction(chains, &mut contraction, &mut reach) {
            return Err(Fault::Singular);
        }
        let sides: Vec<Interval> = misses
            .iter()
            .zip(radius.chunks_exact(chains))
            .map(|(miss, row)| miss.widened(dot(row, &reach)))
            .collect();

        let vertex = |choice: usize| {
            let corner: Vec<f64> = sides
                .iter()
                .enumerate()
                .map(|(k, side)| if choice >> k & 1 == 0 { side.lo() } else { side.hi() })
                .collect();
            std::iter::once(1.0)
                .chain(rows().zip(&central[1..]).map(|(row, central)| central + dot(row, &corner)))
                .collect::<Vec<f64>>()
        };
        let vertices: Vec<Vec<f64>> = (0..1 << chains).map(vertex).collect();
        let hull = |c: usize| {
            vertices
                .iter()
                .map(|vertex| Interval::point(vertex[c]))
                .fold(Interval::point(vertices[0][c]), Interval::hull)
        };
        let ranges: Vec<Interval> = (0..components).map(hull).collect();
        if ranges.iter().all(|range| range.is_finite()) {
            Ok(Self { vertices, ranges })
        } else {
            Err(Fault::Unbounded)
        }
    }
}
