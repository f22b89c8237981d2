//! The quantities that the proof bounds for one chain, and where each stands in a list.

use std::ops::Range;

/// A list of outputs holds e₁ … eₙ, r, W, z₁ … zₙ, and last each eᵢ − zᵢ.
///
/// W is the push that is acting, and z the error for which its input was computed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Outputs {
    pub(crate) order: usize,
}

impl Outputs {
    pub(crate) fn count(self) -> usize {
        3 * self.order + 2
    }

    pub(crate) fn errors(self) -> Range<usize> {
        0..self.order
    }

    pub(crate) fn filtered_error(self) -> usize {
        self.order
    }

    pub(crate) fn push(self) -> usize {
        self.order + 1
    }

    pub(crate) fn estimates(self) -> Range<usize> {
        self.order + 2..2 * self.order + 2
    }

    pub(crate) fn mismatches(self) -> Range<usize> {
        2 * self.order + 2..self.count()
    }

    /// From a list of outputs for each phase of a hold, the largest of each output.
    pub(crate) fn largest(self, by_phase: impl IntoIterator<Item = f64>) -> Vec<f64> {
        let mut largest = vec![0.0; self.count()];
        for (value, output) in by_phase.into_iter().zip((0..self.count()).cycle()) {
            // A NaN must not pass for a small number.
            largest[output] =
                if value.is_nan() { f64::INFINITY } else { value.max(largest[output]) };
        }
        largest
    }
}
