//! One quantity in several runs at once, so that the law is written once for one run and for many.

use std::array::from_fn;

/// A number for each of `L` runs. Its loops have a fixed length, and vectorise.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Lanes<const L: usize>(pub(crate) [f64; L]);

impl<const L: usize> Lanes<L> {
    pub(crate) const ZERO: Self = Self([0.0; L]);

    #[inline(always)]
    pub(crate) fn splat(value: f64) -> Self {
        Self([value; L])
    }

    #[inline(always)]
    pub(crate) fn from_fn(value: impl FnMut(usize) -> f64) -> Self {
        Self(from_fn(value))
    }

    /// Replaces each lane by a function of itself and the same lane of `other`.
    #[inline(always)]
    pub(crate) fn update(&mut self, other: &Self, with: impl Fn(f64, f64) -> f64) {
        for (own, &other) in self.0.iter_mut().zip(&other.0) {
            *own = with(*own, other);
        }
    }

    /// Adds `a` · `b`.
    #[inline(always)]
    pub(crate) fn add_product(&mut self, a: &Self, b: &Self) {
        for lane in 0..L {
            self.0[lane] += a.0[lane] * b.0[lane];
        }
    }

    /// Adds Σ `weights[i]` · `terms[i]`.
    #[inline(always)]
    pub(crate) fn add_combination(&mut self, weights: &[f64], terms: &[Self]) {
        for (&weight, term) in weights.iter().zip(terms) {
            self.update(term, |sum, term| sum + weight * term);
        }
    }

    /// Σ `weights[i]` · `terms[i]`.
    #[inline(always)]
    pub(crate) fn combination(weights: &[f64], terms: &[Self]) -> Self {
        let mut sum = Self::ZERO;
        sum.add_combination(weights, terms);
        sum
    }
}
