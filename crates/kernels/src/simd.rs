//! One point against many centres, on the widest vectors that the processor has.
//!
//! Everything below a dispatch must inline into it, or it is compiled without the vector
//! instructions. That is why there are no closures here.

use std::f64::consts::{LN_2, LOG2_E};

use pulp::{Arch, Simd, WithSimd, bytemuck};

use crate::centres::MAX_COORDINATES;
use crate::profile::{Profile, SQRT_3, SQRT_5};

/// Vectors handled side by side, to hide the latency of the exponential's polynomial.
const BLOCK: usize = 4;

/// A kernel with one of its two arguments fixed.
pub(crate) struct Query<'a> {
    pub(crate) profile: Profile,
    pub(crate) variance: f64,
    pub(crate) point: &'a [f64],
    pub(crate) inverse_scales: &'a [f64],
    pub(crate) columns: &'a [Vec<f64>],
}

pub(crate) fn row(query: &Query, first: usize, out: &mut [f64]) {
    Arch::new().dispatch(Row { query, first, out });
}

pub(crate) fn weighted_sum(query: &Query, weights: &[f64]) -> f64 {
    Arch::new().dispatch(Moments::<0> { query, weights, totals: &mut [] })
}

/// Returns Σ wⱼ kⱼ, and writes for each coordinate Σ wⱼ s² (−κ′(ρⱼ)/ρⱼ) dⱼ^POWER, with d = (centre − point)/l.
pub(crate) fn moments<const POWER: usize>(
    query: &Query,
    weights: &[f64],
    totals: &mut [f64],
) -> f64 {
    Arch::new().dispatch(Moments::<POWER> { query, weights, totals })
}

struct Row<'a> {
    query: &'a Query<'a>,
    first: usize,
    out: &'a mut [f64],
}

impl WithSimd for Row<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { query, first: mut start, out } = self;
        let len = out.len().min(query.columns[0].len());
        let width = BLOCK * S::F64_LANES;
        if start + width <= len {
            while start < len {
                // The last block overlaps the one before, which is faster than single vectors.
                start = start.min(len - width);
                let (values, _) = evaluate::<S, BLOCK>(simd, query, start);
                out[start..][..width].copy_from_slice(bytemuck::cast_slice(&values));
                start += width;
            }
        }
        while start < len {
            let ([values], _) = evaluate::<S, 1>(simd, query, start);
            if start + S::F64_LANES <= len {
                out[start..][..S::F64_LANES].copy_from_slice(bytemuck::cast_slice(&[values]));
            } else {
                simd.partial_store_f64s(&mut out[start..len], values);
            }
            start += S::F64_LANES;
        }
    }
}

struct Moments<'a, const POWER: usize> {
    query: &'a Query<'a>,
    weights: &'a [f64],
    totals: &'a mut [f64],
}

impl<const POWER: usize> Moments<'_, POWER> {
    #[inline(always)]
    fn add<S: Simd, const B: usize>(
        &self,
        simd: S,
        start: usize,
        sum: &mut S::f64s,
        along: &mut [S::f64s],
    ) {
        let (values, mut slopes) = evaluate::<S, B>(simd, self.query, start);
        let weights = load::<S, B>(simd, self.weights, start);
        for b in 0..B {
            *sum = simd.mul_add_e_f64s(values[b], weights[b], *sum);
            slopes[b] = simd.mul_f64s(slopes[b], weights[b]);
        }
        for (coordinate, along) in along.iter_mut().enumerate() {
            let offsets = offsets::<S, B>(simd, self.query, coordinate, start);
            for (&slope, &offset) in slopes.iter().zip(&offsets) {
                let factor = if POWER == 2 { simd.mul_f64s(slope, offset) } else { slope };
                *along = simd.mul_add_e_f64s(factor, offset, *along);
            }
        }
    }
}

impl<const POWER: usize> WithSimd for Moments<'_, POWER> {
    type Output = f64;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Self::Output {
        let len = self.weights.len().min(self.query.columns[0].len());
        let this = Self { weights: &self.weights[..len], ..self };
        let mut sum = simd.splat_f64s(0.0);
        let mut along = [sum; MAX_COORDINATES];
        let along = &mut along[..if POWER == 0 { 0 } else { this.query.columns.len() }];
        let mut start = 0;
        while start + BLOCK * S::F64_LANES <= len {
            this.add::<S, BLOCK>(simd, start, &mut sum, along);
            start += BLOCK * S::F64_LANES;
        }
        while start < len {
            this.add::<S, 1>(simd, start, &mut sum, along);
            start += S::F64_LANES;
        }
        for (total, &along) in this.totals.iter_mut().zip(&*along) {
            *total = simd.reduce_sum_f64s(along);
        }
        simd.reduce_sum_f64s(sum)
    }
}

/// `B` vectors from `start` on. A single vector may run past the end, and is filled with zeros.
#[inline(always)]
fn load<S: Simd, const B: usize>(simd: S, values: &[f64], start: usize) -> [S::f64s; B] {
    if B == 1 && start + S::F64_LANES > values.len() {
        return [simd.partial_load_f64s(&values[start..]); B];
    }
    let mut vectors = [simd.splat_f64s(0.0); B];
    bytemuck::cast_slice_mut(&mut vectors)
        .copy_from_slice(&values[start..start + B * S::F64_LANES]);
    vectors
}

#[inline(always)]
fn offsets<S: Simd, const B: usize>(
    simd: S,
    query: &Query,
    coordinate: usize,
    start: usize,
) -> [S::f64s; B] {
    let point = simd.splat_f64s(query.point[coordinate]);
    let inverse_scale = simd.splat_f64s(query.inverse_scales[coordinate]);
    let mut offsets = load::<S, B>(simd, &query.columns[coordinate], start);
    for offset in &mut offsets {
        *offset = simd.mul_f64s(simd.sub_f64s(*offset, point), inverse_scale);
    }
    offsets
}

/// s² κ(ρ) and −s² κ′(ρ)/ρ.
#[inline(always)]
fn evaluate<S: Simd, const B: usize>(
    simd: S,
    query: &Query,
    start: usize,
) -> ([S::f64s; B], [S::f64s; B]) {
    let mut squared = [simd.splat_f64s(0.0); B];
    for coordinate in 0..query.columns.len() {
        for (squared, offset) in
            squared.iter_mut().zip(offsets::<S, B>(simd, query, coordinate, start))
        {
            *squared = simd.mul_add_e_f64s(offset, offset, *squared);
        }
    }
    if query.profile == Profile::SquaredExponential {
        let values = scaled_exp(simd, query.variance, 0.5, &mut squared);
        return (values, values);
    }
    let rate = if query.profile == Profile::Matern32 { SQRT_3 } else { SQRT_5 };
    let mut distances = squared;
    for distance in &mut distances {
        *distance = simd.sqrt_f64s(*distance);
    }
    let mut values = scaled_exp(simd, query.variance, rate, &mut distances);
    let mut slopes = values;
    for ((value, slope), distance) in values.iter_mut().zip(&mut slopes).zip(distances) {
        let a = simd.mul_f64s(distance, simd.splat_f64s(rate));
        let linear = simd.mul_add_e_f64s(*value, a, *value);
        if query.profile == Profile::Matern32 {
            *slope = simd.mul_f64s(*value, simd.splat_f64s(3.0));
            *value = linear;
        } else {
            let third = simd.mul_f64s(simd.mul_f64s(a, a), simd.splat_f64s(1.0 / 3.0));
            *slope = simd.mul_f64s(linear, simd.splat_f64s(5.0 / 3.0));
            *value = simd.mul_add_e_f64s(*value, third, linear);
        }
    }
    (values, slopes)
}

/// From here on exp(−a) < 10⁻⁶⁵ becomes zero, which keeps slow subnormal numbers out of products.
const LAST_DECAY: f64 = 150.0;

/// The coefficients of 2⁻ʳ on |r| ≤ ½, to 2·10⁻¹⁷: (2⁻ʳ − 1)/r interpolated at Chebyshev nodes.
const HALVING: [f64; 12] = [
    1.0,
    -LN_2,
    2.402_265_069_591_009_7e-1,
    -5.550_410_866_482_16e-2,
    9.618_129_107_606_888e-3,
    -1.333_355_814_641_693_6e-3,
    1.540_353_044_173_605e-4,
    -1.525_273_382_983_612e-5,
    1.321_544_258_792_169e-6,
    -1.017_806_244_584_577_4e-7,
    7.072_585_949_269_223e-9,
    -4.454_960_598_186_518_6e-10,
];

/// scale · exp(−rate · x) for x ≥ 0, as 2ⁿ 2⁻ʳ with |r| ≤ ½. Caps x where the result becomes zero.
#[inline(always)]
fn scaled_exp<S: Simd, const B: usize>(
    simd: S,
    scale: f64,
    rate: f64,
    x: &mut [S::f64s; B],
) -> [S::f64s; B] {
    // Adding this rounds to an integer and leaves its biased exponent in the lowest bits.
    let rounder = simd.splat_f64s(6_755_399_441_055_744.0 + 1023.0);
    let (last, halvings) = (simd.splat_f64s(LAST_DECAY / rate), simd.splat_f64s(rate * LOG2_E));
    let (mut powers, mut rests) = (*x, *x);
    for ((x, power), rest) in x.iter_mut().zip(&mut powers).zip(&mut rests) {
        // All ones where the result isn't flushed. pulp's `select` would be clearer, but doesn't inline.
        let mut alive = simd.sub_f64s(*x, last);
        for bits in bytemuck::cast_slice_mut::<_, i64>(std::slice::from_mut(&mut alive)) {
            *bits >>= 63;
        }
        *x = simd.min_f64s(*x, last);
        let mut rounded = simd.mul_add_e_f64s(*x, simd.splat_f64s(-rate * LOG2_E), rounder);
        *rest = simd.mul_add_e_f64s(*x, halvings, simd.sub_f64s(rounded, rounder));
        for bits in bytemuck::cast_slice_mut::<_, u64>(std::slice::from_mut(&mut rounded)) {
            *bits <<= 52;
        }
        *power = simd.and_f64s(alive, simd.mul_f64s(rounded, simd.splat_f64s(scale)));
    }
    // Horner's rule in r², on pairs of terms: the chain of dependent steps is half as long.
    for (power, r) in powers.iter_mut().zip(rests) {
        let (square, mut sum) = (simd.mul_f64s(r, r), simd.splat_f64s(HALVING[11]));
        for &[constant, slope] in HALVING[1..11].as_chunks().0.iter().rev() {
            let pair = simd.mul_add_e_f64s(r, simd.splat_f64s(slope), simd.splat_f64s(constant));
            sum = simd.mul_add_e_f64s(sum, square, pair);
        }
        *power = simd.mul_f64s(*power, simd.mul_add_e_f64s(sum, r, simd.splat_f64s(HALVING[0])));
    }
    powers
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_plain_path_equals_the_dispatched_one() {
        let columns = [(0..77).map(|i| 0.17 * f64::from(i)).collect::<Vec<_>>()];
        for profile in [Profile::SquaredExponential, Profile::Matern32, Profile::Matern52] {
            let point = &[0.3];
            let query =
                Query { profile, variance: 2.0, point, inverse_scales: &[0.7], columns: &columns };
            let (mut plain, mut dispatched) = ([0.0; 77], [0.0; 77]);
            Arch::Scalar.dispatch(Row { query: &query, first: 0, out: &mut plain });
            row(&query, 0, &mut dispatched);
            assert!(plain.iter().zip(dispatched).all(|(a, b)| (a - b).abs() < 1e-15));
        }
    }
}
