//! A system's step and its energy as typed-in formulas, for an LDM with a guarantee.

use formulas::StateFormula;
use ldm::{Dynamics, EnergyBound};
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

/// An energy for [`GridLdm::sound`](ldm::GridLdm::sound), bounded by interval arithmetic.
#[derive(Clone, Debug)]
pub struct FormulaEnergy {
    formula: StateFormula,
    columns: usize,
}

impl FormulaEnergy {
    /// In the `formula`, `x1` to `x{columns}` are the states and then the actions.
    pub fn new(formula: &str, columns: usize) -> Result<Self, Error> {
        let formula = StateFormula::parse(formula, columns);
        Ok(Self { formula: formula.map_err(|cause| Error::setting("density", cause))?, columns })
    }
}

impl EnergyBound for FormulaEnergy {
    fn upper_bound(&self, pairs: &[Interval]) -> f64 {
        if pairs.len() == self.columns { self.formula.range(pairs).hi() } else { f64::NAN }
    }

    fn sides(&self) -> Option<usize> {
        Some(self.columns)
    }
}
