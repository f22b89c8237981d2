//! Formulas in the state.

use numerics::{Interval, StateFunction};

use crate::c_source::{Precision, Rounded, Writer};
use crate::error::FormulaError;
use crate::parser::{Variables, parse};
use crate::scalar::Scalar;
use crate::series::Series;
use crate::tree::Node;
use crate::variation::Variation;

/// A formula in `x1` to `xn`, such as a prior mean. Use it through [`StateFunction`].
///
/// A state that is missing from a slice counts as unknown: NaN at a point, anything in a box.
#[derive(Clone, Debug, PartialEq)]
pub struct StateFormula {
    text: String,
    tree: Node,
}

impl StateFormula {
    /// Reads a formula in `states` states.
    pub fn parse(text: &str, states: usize) -> Result<Self, FormulaError> {
        Ok(Self { tree: parse(text, Variables::States(states))?, text: text.into() })
    }

    /// The formula as it was typed.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The formula in C99: statements, and then the expression that holds its value.
    ///
    /// They read the array `x`, need `math.h` and a type called `real`, and declare `v0`, `v1` and so on.
    pub fn to_c(&self, precision: Precision) -> (Vec<String>, String) {
        let mut writer = Writer { precision, statements: Vec::new() };
        let value = writer.node(&self.tree);
        (writer.statements, value)
    }

    /// A bound on how far the value of [`to_c`](Self::to_c)'s code is from the exact one, for any `x`
    /// of that precision in `domain`. It is infinite if a step may overflow or be undefined.
    pub fn rounding(&self, domain: &[Interval], precision: Precision) -> f64 {
        let exact = |i| Variation::new(entry(domain, i), Interval::ZERO);
        let found = match precision {
            Precision::Single => self.tree.evaluate(&|i| Rounded::<true>(exact(i))).map(|r| r.0),
            Precision::Double => self.tree.evaluate(&|i| Rounded::<false>(exact(i))).map(|r| r.0),
        };
        found.map_or(f64::INFINITY, Variation::size)
    }

    /// The derivative along `axis`, at a point or on a box.
    fn partial_derivative<T: Scalar>(&self, x: &[T], axis: usize) -> T {
        let along_axis = |i| -> Series<T, 2> {
            if i == axis { Series::variable(entry(x, i)) } else { Series::flat(entry(x, i)) }
        };
        self.tree.evaluate(&along_axis).map_or(T::UNKNOWN, |series| series.derivative(1))
    }
}

/// The value of a number, or of a formula without variables such as `2*pi`, if it is finite.
pub fn constant(text: &str) -> Option<f64> {
    Some(StateFormula::parse(text, 0).ok()?.value(&[])).filter(|value| value.is_finite())
}

#[inline]
fn entry<T: Scalar>(values: &[T], index: usize) -> T {
    values.get(index).copied().unwrap_or(T::UNKNOWN)
}

impl StateFunction for StateFormula {
    fn value(&self, x: &[f64]) -> f64 {
        self.tree.evaluate(&|i| entry(x, i)).unwrap_or(f64::NAN)
    }

    fn gradient(&self, x: &[f64], out: &mut [f64]) {
        for (axis, slope) in out.iter_mut().enumerate() {
            *slope = self.partial_derivative(x, axis);
        }
    }

    fn range(&self, domain: &[Interval]) -> Interval {
        self.tree.evaluate(&|i| entry(domain, i)).unwrap_or(Interval::ENTIRE)
    }

    fn slopes(&self, domain: &[Interval], out: &mut [Interval]) {
        for (axis, slope) in out.iter_mut().enumerate() {
            *slope = self.partial_derivative(domain, axis);
        }
    }

    fn variation(&self, domain: &[Interval], steps: &[f64]) -> f64 {
        let state = |i| Variation::new(entry(domain, i), Interval::point(entry(steps, i)));
        self.tree.evaluate(&state).map_or(f64::INFINITY, Variation::size)
    }

    fn formula(&self) -> Option<String> {
        Some(self.text.clone())
    }
}
