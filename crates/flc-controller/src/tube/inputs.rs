//! Every input that the law can give in a box.

use numerics::{Interval, absolute_dot, dot, small};

use super::block::Block;
use super::bounds::Fault;

/// A parallelepiped that holds π(x, t) = μ_G(x)⁻¹(ν − μ_f(x)).
pub(super) struct Inputs {
    /// Its vertices, each as the weights [1, u] of the components.
    pub(super) vertices: Vec<Vec<f64>>,
    /// The range of each of those weights.
    pub(super) ranges: Vec<Interval>,
}

impl Inputs {
    /// The inputs of a slice with cold holds: zero, and any that the law `commanded` in its other holds.
    pub(super) fn with_zero(commanded: Option<Self>, chains: usize) -> Self {
        let zero: Vec<f64> = (0..=chains).map(|component| f64::from(component == 0)).collect();
        let mut vertices = commanded.map_or(Vec::new(), |inputs| inputs.vertices);
        vertices.push(zero);
        Self::spanned_by(vertices)
    }

    fn spanned_by(vertices: Vec<Vec<f64>>) -> Self {
        let hull = |component: usize| {
            let weights = vertices.iter().map(|vertex| Interval::point(vertex[component]));
            weights.reduce(Interval::hull).unwrap_or(Interval::ENTIRE)
        };
        Self { ranges: (0..vertices[0].len()).map(hull).collect(), vertices }
    }

    /// For each chain's ν in `demands`, and means that are the block's plus `extras`.
    ///
    /// With C the midpoint of μ_G's range, R its radius and u₀ a central input, u = u₀ + δ solves
    /// C δ = b + (C − μ_G) δ, where b = ν − μ_f − μ_G u₀. If |C⁻¹| R has spectral radius below one, no
    /// μ_G in the range is singular and |δ| ≤ (I − |C⁻¹| R)⁻¹ |C⁻¹| |b| (Neumaier, *Interval Methods
    /// for Systems of Equations*, chapter 4). For one input that asks only that μ_g keep its sign.
    pub(super) fn enclose(
        block: &Block,
        extras: &[Interval],
        demands: &[Interval],
    ) -> Result<Self, Fault> {
        let (chains, components) = (demands.len(), demands.len() + 1);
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
        let inputs = Self::spanned_by((0..1 << chains).map(vertex).collect());
        let is_bounded = inputs.ranges.iter().all(|range| range.is_finite());
        if is_bounded { Ok(inputs) } else { Err(Fault::Unbounded) }
    }
}
