//! A system's step as typed-in formulas, for an LDM with a guarantee.

use formulas::StateFormula;
use ldm::Dynamics;
use numerics::{Interval, StateFunction};

use crate::Error;
use crate::error::one_each;

/// Dynamics for [`GridLdm::sound`](ldm::GridLdm::sound), enclosed by interval arithmetic.
#[derive(Clone, Debug)]
pub struct FormulaStep {
    next: Vec<(StateFormula, f64)>,
    actions: usize,
}

impl FormulaStep {
    /// `next` has a formula for each state, in which `x1`, `x2`, … are the states and then the
    /// `actions`. The `disturbance` is the most that one step adds to each state, or to all alike.
    pub fn new(next: &[String], actions: usize, disturbance: &[f64]) -> Result<Self, Error> {
        let sizes = one_each("disturbance", disturbance, next.len(), "state")?;
        if !sizes.iter().all(|size| (0.0..f64::INFINITY).contains(size)) {
            return Err(Error::setting("disturbance", "it must be finite, and not negative"));
        }
        let parse = |text: &String| StateFormula::parse(text, next.len().saturating_add(actions));
        let formulas: Result<Vec<_>, _> = next.iter().map(parse).collect();
        let formulas = formulas.map_err(|cause| Error::setting("step", cause))?;
        Ok(Self { next: formulas.into_iter().zip(sizes).collect(), actions })
    }
}

impl Dynamics for FormulaStep {
    fn image(&self, states: &[Interval], actions: &[Interval], next: &mut [Interval]) {
        let pairs = [states, actions].concat();
        for (next, (formula, size)) in next.iter_mut().zip(&self.next) {
            *next = formula.range(&pairs).widened(*size);
        }
    }

    fn shape(&self) -> Option<(usize, usize)> {
        Some((self.next.len(), self.actions))
    }
}
