//! One point against many centres, on the widest vectors that the processor has.
//!
//! Everything below a dispatch must inline into it, or it is compiled without the vector
//! instructions. That is why there are no closures here.

use pulp::{Arch, Simd, WithSimd, bytemuck};

use crate::Profile;
use crate::centres::MAX_COORDINATES;
use crate::profile::{SQRT_3, SQRT_5};

/// Vectors handled side by side, to hide the latency of the exponential's polynomial.
const BLOCK: usize = 4;

/// A kernel with one of its two arguments fixed.
pub(crate) struct Query<'a> {
    pub(crate) profile: Profile,
    pub(crate) variance: f64,
    pub(crate) point: [f64; MAX_COORDINATES],
    pub(crate) inverse_scales: &'a [f64],
    pub(crate) columns: &'a [Vec<f64>],
}

pub(crate) fn row(query: &Query, first: usize, out: &mut [f64]) {
    Arch::new().dispatch(Row { query, first, out });
}

pub(crate) fn weighted_sum(query: &Query, weights: &[f64]) -> f64 {
    Arch::new().dispatch(Moments::<0> { query, weights }).0
}

/// Σ wⱼ kⱼ, and for each coordinate Σ wⱼ s² (−κ′(ρⱼ)/ρⱼ) dⱼ^POWER, with d = (centre − point)/l.
pub(crate) fn moments<const POWER: usize>(
    query: &Query,
    weights: &[f64],
) -> (f64, [f64; MAX_COORDINATES]) {
    Arch::new().dispatch(Moments::<POWER> { query, weights })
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
        while start + BLOCK * S::F64_LANES <= len {
            let (values, _) = evaluate::<S, BLOCK>(simd, query, start);
            out[start..][..BLOCK * S::F64_LANES].copy_from_slice(bytemuck::cast_slice(&values));
            start += BLOCK * S::F64_LANES;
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
    type Output = (f64, [f64; MAX_COORDINATES]);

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
        let mut totals = [0.0; MAX_COORDINATES];
        for (total, &along) in totals.iter_mut().zip(&*along) {
            *total = simd.reduce_sum_f64s(along);
        }
        (simd.reduce_sum_f64s(sum), totals)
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
    let rate = match query.profile {
        Profile::SquaredExponential => 0.5,
        Profile::Matern32 => SQRT_3,
        Profile::Matern52 => SQRT_5,
    };
    let mut decay = squared;
    for decay in &mut decay {
        if query.profile != Profile::SquaredExponential {
            *decay = simd.sqrt_f64s(*decay);
        }
        *decay = simd
            .min_f64s(simd.mul_f64s(*decay, simd.splat_f64s(rate)), simd.splat_f64s(LAST_DECAY));
    }
    let mut values = scaled_exp_of_minus(simd, query.variance, decay);
    let mut slopes = values;
    if query.profile != Profile::SquaredExponential {
        for ((value, slope), a) in values.iter_mut().zip(&mut slopes).zip(decay) {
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
    }
    (values, slopes)
}

/// From here on exp(−a) < 10⁻⁶⁵ becomes zero, which keeps slow subnormal numbers out of products.
const LAST_DECAY: f64 = 150.0;

/// scale · exp(−a) for 0 ≤ a ≤ [`LAST_DECAY`], as 2ⁿ exp(r) with |r| ≤ (ln 2)/2 and a Taylor polynomial.
#[inline(always)]
fn scaled_exp_of_minus<S: Simd, const B: usize>(
    simd: S,
    scale: f64,
    a: [S::f64s; B],
) -> [S::f64s; B] {
    // Adding this rounds to an integer and leaves its biased exponent in the lowest bits.
    const ROUNDER: f64 = 6_755_399_441_055_744.0 + 1023.0;
    const LN_2_HIGH: f64 = 0.693_147_180_369_123_8;
    const LN_2_LOW: f64 = 1.908_214_929_270_587_7e-10;
    const DEGREE: usize = 12;
    // The coefficients of exp(−r).
    const TAYLOR: [f64; DEGREE + 1] = {
        let mut terms = [1.0; DEGREE + 1];
        let mut k = 1;
        while k <= DEGREE {
            terms[k] = -terms[k - 1] / k as f64;
            k += 1;
        }
        terms
    };
    let (mut powers, mut rests) = (a, a);
    for (power, rest) in powers.iter_mut().zip(&mut rests) {
        // All ones where the result isn't flushed. pulp's `select` would be clearer, but doesn't inline.
        let mut alive = simd.sub_f64s(*rest, simd.splat_f64s(LAST_DECAY));
        for bits in bytemuck::cast_slice_mut::<_, i64>(std::slice::from_mut(&mut alive)) {
            *bits >>= 63;
        }
        let mut rounded = simd.mul_add_e_f64s(
            *rest,
            simd.splat_f64s(-std::f64::consts::LOG2_E),
            simd.splat_f64s(ROUNDER),
        );
        let n = simd.sub_f64s(rounded, simd.splat_f64s(ROUNDER));
        *rest = simd.mul_add_e_f64s(n, simd.splat_f64s(LN_2_HIGH), *rest);
        *rest = simd.mul_add_e_f64s(n, simd.splat_f64s(LN_2_LOW), *rest);
        for bits in bytemuck::cast_slice_mut::<_, u64>(std::slice::from_mut(&mut rounded)) {
            *bits <<= 52;
        }
        *power = simd.and_f64s(alive, simd.mul_f64s(rounded, simd.splat_f64s(scale)));
    }
    let mut sums = [simd.splat_f64s(TAYLOR[DEGREE]); B];
    for &term in TAYLOR[..DEGREE].iter().rev() {
        for (sum, &rest) in sums.iter_mut().zip(&rests) {
            *sum = simd.mul_add_e_f64s(*sum, rest, simd.splat_f64s(term));
        }
    }
    for (sum, power) in sums.iter_mut().zip(powers) {
        *sum = simd.mul_f64s(*sum, power);
    }
    sums
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_plain_path_equals_the_dispatched_one() {
        let columns = [(0..77).map(|i| 0.17 * f64::from(i)).collect::<Vec<_>>()];
        for profile in [Profile::SquaredExponential, Profile::Matern32, Profile::Matern52] {
            let point = [0.3; MAX_COORDINATES];
            let query =
                Query { profile, variance: 2.0, point, inverse_scales: &[0.7], columns: &columns };
            let (mut plain, mut dispatched) = ([0.0; 77], [0.0; 77]);
            Arch::Scalar.dispatch(Row { query: &query, first: 0, out: &mut plain });
            row(&query, 0, &mut dispatched);
            assert!(plain.iter().zip(dispatched).all(|(a, b)| (a - b).abs() < 1e-15));
        }
    }
}
