//! Rows of state, input and highest derivative.

use kernels::MAX_STATES;

use crate::error::{Argument, Error};

/// Rows of a plant's state x, inputs u and targets y, where y = f(x) + G(x) u.
///
/// A chain is one position and its derivatives, such as a joint's angle and speed. Its target is its
/// highest derivative, such as the acceleration. Each list runs row by row.
#[derive(Debug, Clone, PartialEq)]
pub struct Samples {
    /// The number of chains, and so of targets in a row.
    pub chains: usize,
    /// The number of states in a row: the order times the number of chains.
    pub state_count: usize,
    /// The number of inputs in a row.
    pub input_count: usize,
    /// Chain after chain: a position, then its derivatives below the highest.
    pub states: Vec<f64>,
    /// The inputs that act at each row's instant.
    pub inputs: Vec<f64>,
    /// The highest derivative of each chain.
    pub targets: Vec<f64>,
}

impl Samples {
    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.targets.len().checked_div(self.chains).unwrap_or(0)
    }

    pub(crate) fn validate(&self) -> Result<(), Error> {
        let (chains, states) = (self.chains, self.state_count);
        Argument::Chains.require_up_to(MAX_STATES, chains)?;
        Argument::States.require_up_to(MAX_STATES, states)?;
        Argument::Inputs.require_up_to(MAX_STATES, self.input_count)?;
        let allowed = format!("a multiple of the number of targets, {chains}");
        Argument::States.require(states.is_multiple_of(chains), states as f64, allowed)?;
        let parts = [
            ("target", chains, &self.targets),
            ("state", states, &self.states),
            ("input", self.input_count, &self.inputs),
        ];
        for (what, width, values) in parts {
            Error::require_count("samples", "values", self.rows() * width, values.len())?;
            Error::require_finite("samples", what, values, (1, width))?;
        }
        Ok(())
    }
}

/// One period or none per chain, from a list that may be empty.
pub(crate) fn periods_per_chain(
    periods: &[Option<f64>],
    chains: usize,
) -> Result<Vec<Option<f64>>, Error> {
    if periods.is_empty() {
        return Ok(vec![None; chains]);
    }
    Argument::Periods.require_count(periods.len(), chains, "position")?;
    for &period in periods.iter().flatten() {
        Argument::Periods.require(period > 0.0 && period.is_finite(), period, "positive")?;
    }
    Ok(periods.to_vec())
}
