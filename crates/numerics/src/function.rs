//! Functions that can be evaluated at a point and bounded over a set.

use std::fmt::Debug;

use crate::interval::Interval;

/// A scalar function of the state, such as a prior mean.
///
/// Certificates rest on [`range`](Self::range), [`slopes`](Self::slopes) and
/// [`variation`](Self::variation), so each must be a true bound. When in doubt, return [`Interval::ENTIRE`] and infinity.
pub trait StateFunction: Debug + Send + Sync {
    /// The value at `x`. Control loops call this, so it must not allocate.
    fn value(&self, x: &[f64]) -> f64;

    /// Writes the gradient at `x`, one entry per state. A jump counts as flat.
    fn gradient(&self, x: &[f64], out: &mut [f64]);

    /// An interval that holds every value on the box `domain`.
    fn range(&self, domain: &[Interval]) -> Interval;

    /// Writes to `out[i]` an interval that holds ∂f/∂xᵢ everywhere on the box `domain`.
    ///
    /// At a kink it holds the slopes on both sides. Where the function may jump or be undefined on
    /// the box it is [`Interval::ENTIRE`], which is also all that the default writes.
    fn slopes(&self, domain: &[Interval], out: &mut [Interval]) {
        let _ = domain;
        out.fill(Interval::ENTIRE);
    }

    /// A bound on |f(a) − f(b)| over all a and b in `domain` with |aᵢ − bᵢ| ≤ `steps[i]`, jumps included.
    fn variation(&self, domain: &[Interval], steps: &[f64]) -> f64;

    /// Text from which the function can be built again, if it can be stored.
    fn formula(&self) -> Option<String> {
        None
    }
}

/// The function with one value everywhere.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Constant(pub f64);

impl StateFunction for Constant {
    fn value(&self, _: &[f64]) -> f64 {
        self.0
    }

    fn gradient(&self, _: &[f64], out: &mut [f64]) {
        out.fill(0.0);
    }

    fn range(&self, _: &[Interval]) -> Interval {
        Interval::point(self.0)
    }

    fn slopes(&self, _: &[Interval], out: &mut [Interval]) {
        out.fill(Interval::ZERO);
    }

    fn variation(&self, _: &[Interval], _: &[f64]) -> f64 {
        0.0
    }

    fn formula(&self) -> Option<String> {
        Some(format!("{:?}", self.0))
    }
}

/// A scalar function of time with its derivatives, such as a reference.
pub trait Signal: Debug + Send + Sync {
    /// Writes derivative `k` at time `t` to `out[k]`, starting with the value. It must not allocate.
    fn derivatives(&self, t: f64, out: &mut [f64]);

    /// Writes to `out[k]` an interval that holds derivative `k` at all of `times`.
    ///
    /// If derivative `k` may jump there, `out[k]` holds both sides and every later entry is
    /// [`Interval::ENTIRE`]. So a finite `out[k + 1]` proves that derivative `k` is continuous.
    fn enclose(&self, times: Interval, out: &mut [Interval]);

    /// The last time at which the signal is defined.
    fn end(&self) -> f64 {
        f64::INFINITY
    }

    /// The most by which the value misses any of the points that the signal was made from.
    fn miss(&self) -> f64 {
        0.0
    }
}
