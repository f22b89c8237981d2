//! Formulas in time.

use numerics::{Interval, Signal};

use crate::error::FormulaError;
use crate::parser::{Variables, parse};
use crate::scalar::Scalar;
use crate::series::Series;
use crate::tree::Node;

/// A formula in `t`, such as a reference. Use it through [`Signal`].
#[derive(Clone, Debug, PartialEq)]
pub struct TimeFormula {
    text: String,
    tree: Node,
}

impl TimeFormula {
    /// Derivatives past this one are NaN at a point, and [`Interval::ENTIRE`] over an interval.
    pub const HIGHEST_DERIVATIVE: usize = 8;

    /// Reads a formula in `t`.
    pub fn parse(text: &str) -> Result<Self, FormulaError> {
        Ok(Self { tree: parse(text, Variables::Time)?, text: text.into() })
    }

    /// The formula as it was typed.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The cost grows with the square of the series' length, so the usual lengths have their own code.
    fn expand<T: Scalar>(&self, t: T, out: &mut [T]) {
        match out.len() {
            0 | 1 => out.fill(self.tree.evaluate(&|_| t).unwrap_or(T::UNKNOWN)),
            2 | 3 => self.expand_to::<T, 3>(t, out),
            4 => self.expand_to::<T, 4>(t, out),
            5 | 6 => self.expand_to::<T, 6>(t, out),
            _ => self.expand_to::<T, { Self::HIGHEST_DERIVATIVE + 1 }>(t, out),
        }
    }

    fn expand_to<T: Scalar, const N: usize>(&self, t: T, out: &mut [T]) {
        let series = self.tree.evaluate(&|_| Series::<T, N>::variable(t));
        for (k, out) in out.iter_mut().enumerate() {
            *out = series.as_ref().map_or(T::UNKNOWN, |series| series.derivative(k));
        }
    }
}

impl Signal for TimeFormula {
    fn derivatives(&self, t: f64, out: &mut [f64]) {
        self.expand(t, out);
    }

    fn enclose(&self, times: Interval, out: &mut [Interval]) {
        self.expand(times, out);
    }
}
