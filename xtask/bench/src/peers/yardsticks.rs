//! What this machine does with code written for one job alone.

use std::f64::consts::{LN_2, LOG2_E};
use std::hint::black_box;

use anyhow::Result;
use faer::linalg::triangular_solve::solve_lower_triangular_in_place;
use faer::{Mat, Par, Side};
use pulp::{Arch, Simd, WithSimd, bytemuck};
use rayon::prelude::*;

use crate::data::Case;
use crate::timing::{Timed, time, time_from};

pub fn vector_bits() -> usize {
    struct Bits;
    impl WithSimd for Bits {
        type Output = usize;
        fn with_simd<S: Simd>(self, _: S) -> usize {
            64 * S::F64_LANES
        }
    }
    Arch::new().dispatch(Bits)
}

/// The seconds that faer takes for `columns` right-hand sides that are already there, at the
/// better of its two layouts. Each thread has a block of its own.
pub fn triangular_solve(size: usize, columns: usize) -> Result<f64> {
    const BLOCK: usize = 480;
    let lower = Mat::from_fn(size, size, |i, j| if i == j { 2.0 } else { 0.5 / size as f64 });
    let mut best = f64::INFINITY;
    for transposed in [false, true] {
        let (rows, width) = if transposed { (BLOCK, size) } else { (size, BLOCK) };
        let blocks = || Ok(vec![Mat::full(rows, width, 1.0); 2 * rayon::current_num_threads()]);
        let timed = time_from(blocks, |blocks: &mut Vec<Mat<f64>>| {
            blocks.par_iter_mut().for_each(|block| {
                let block = if transposed { block.transpose_mut() } else { block.as_mut() };
                solve_lower_triangular_in_place(lower.as_ref(), block, Par::Seq);
            });
            Ok(blocks.len() * BLOCK)
        })?;
        best = best.min(timed.seconds * columns as f64 / timed.answer as f64);
    }
    Ok(best)
}

/// The means of f and g at `x`, for two states and one input, with one distance for both kernels.
pub fn hand_vectorised_means(case: &Case, x: [f64; 2]) -> Result<Timed> {
    use faer::linalg::solvers::Solve;

    let (prior, rows) = (case.prior()?, Vec::from_iter(case.rows.iter()));
    let covariance = Mat::from_fn(rows.len(), rows.len(), |i, j| {
        let noise = if i == j { case.noise * case.noise } else { 0.0 };
        prior.kernel().value((rows[i].0, rows[i].1), (rows[j].0, rows[j].1)) + noise
    });
    let alpha = covariance.llt(Side::Lower)?.solve(Mat::from_fn(rows.len(), 1, |i, _| rows[i].2));
    let [[sd_f, length_f], [sd_g, length_g]] = [case.kernels[0], case.kernels[1]];
    let column = |entry: &dyn Fn(usize) -> f64| {
        let mut column: Vec<f64> = (0..rows.len()).map(entry).collect();
        column.resize(rows.len().next_multiple_of(16), 0.0);
        column
    };
    let columns = [
        column(&|i| rows[i].0[0]),
        column(&|i| rows[i].0[1]),
        column(&|i| sd_f * sd_f * alpha[(i, 0)]),
        column(&|i| sd_g * sd_g * alpha[(i, 0)] * rows[i].1[0]),
    ];
    let (rates, arch) = ([length_f, length_g].map(|length| -0.5 / (length * length)), Arch::new());
    let timed = time(|| Ok(arch.dispatch(Means { columns: &columns, rates, x: black_box(x) })))?;
    Ok(timed.map(Vec::from))
}

struct Means<'a> {
    /// Both states, and the weights of f and of g.
    columns: &'a [Vec<f64>; 4],
    rates: [f64; 2],
    x: [f64; 2],
}

impl WithSimd for Means<'_> {
    type Output = [f64; 2];

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> [f64; 2] {
        let [a, b, f, g] = self.columns.each_ref().map(|c| S::as_simd_f64s(c).0.as_chunks::<2>().0);
        let mut sums = [simd.splat_f64s(0.0); 4];
        for (((a, b), f), g) in a.iter().zip(b).zip(f).zip(g) {
            let mut exponents = sums;
            for k in 0..2 {
                let a = simd.sub_f64s(a[k], simd.splat_f64s(self.x[0]));
                let b = simd.sub_f64s(b[k], simd.splat_f64s(self.x[1]));
                let squared = simd.mul_add_e_f64s(a, a, simd.mul_f64s(b, b));
                exponents[k] = simd.mul_f64s(squared, simd.splat_f64s(self.rates[0]));
                exponents[2 + k] = simd.mul_f64s(squared, simd.splat_f64s(self.rates[1]));
            }
            let (values, weights) = (exp(simd, exponents), [f[0], f[1], g[0], g[1]]);
            for k in 0..4 {
                sums[k] = simd.mul_add_e_f64s(values[k], weights[k], sums[k]);
            }
        }
        let (f, g) = (simd.add_f64s(sums[0], sums[1]), simd.add_f64s(sums[2], sums[3]));
        [simd.reduce_sum_f64s(f), simd.reduce_sum_f64s(g)]
    }
}

/// exp of four vectors that aren't positive, to about 10⁻¹⁴.
#[inline(always)]
fn exp<S: Simd>(simd: S, mut x: [S::f64s; 4]) -> [S::f64s; 4] {
    const FACTORIALS: [f64; 12] =
        [1., 1., 2., 6., 24., 120., 720., 5040., 40320., 362880., 3628800., 39916800.];
    let (rounder, mut powers) = (simd.splat_f64s(1.5 * 2f64.powi(52) + 1023.0), x);
    for k in 0..4 {
        x[k] = simd.max_f64s(x[k], simd.splat_f64s(-150.0));
        powers[k] = simd.mul_add_e_f64s(x[k], simd.splat_f64s(LOG2_E), rounder);
        x[k] = simd.mul_add_e_f64s(simd.sub_f64s(powers[k], rounder), simd.splat_f64s(-LN_2), x[k]);
    }
    for bits in bytemuck::cast_slice_mut::<_, u64>(&mut powers) {
        *bits <<= 52;
    }
    let mut sums = [simd.splat_f64s(1.0 / FACTORIALS[11]); 4];
    for factorial in FACTORIALS[..11].iter().rev() {
        for k in 0..4 {
            sums[k] = simd.mul_add_e_f64s(sums[k], x[k], simd.splat_f64s(1.0 / factorial));
        }
    }
    for k in 0..4 {
        sums[k] = simd.mul_f64s(sums[k], powers[k]);
    }
    sums
}

/// Value iteration on the states' values, on all threads. A successor of −1 has the value ∞.
pub fn value_iteration(actions: usize, energy: &[f64], successors: &[i32]) -> Vec<f64> {
    let value = |values: &[f64], energy: f64, next: i32| {
        let onward = values[(next + 1) as usize];
        if onward > energy { onward } else { energy }
    };
    let lower = |a: f64, b: f64| if a < b { a } else { b };
    let mut values = vec![f64::NEG_INFINITY; energy.len() / actions + 1];
    values[0] = f64::INFINITY;
    let mut next = values.clone();
    loop {
        let states = energy.par_chunks(actions).zip(successors.par_chunks(actions));
        next[1..].par_iter_mut().zip(states).for_each(|(out, (energy, successors))| {
            // Four minima, so that no comparison waits for the one before.
            let mut least = [f64::INFINITY; 4];
            let (energy, successors) = (energy.as_chunks::<4>(), successors.as_chunks::<4>());
            for (energy, successors) in energy.0.iter().zip(successors.0) {
                for k in 0..4 {
                    least[k] = lower(least[k], value(&values, energy[k], successors[k]));
                }
            }
            let rest = energy.1.iter().zip(successors.1).map(|(&e, &s)| value(&values, e, s));
            *out = rest.chain(least).fold(f64::INFINITY, lower);
        });
        if next == values {
            return energy
                .par_iter()
                .zip(successors)
                .map(|(&e, &s)| value(&values, e, s))
                .collect();
        }
        std::mem::swap(&mut values, &mut next);
    }
}
