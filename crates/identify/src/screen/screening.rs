//! What the quick regression finds, and its verdict.

use super::columns::{Columns, sign, speed_index};
use super::regression::{ChainScreening, Regression};
use crate::error::Error;
use crate::outcome::{Outcome, outcome_of};
use crate::refusal::Refusal;
use crate::samples::{Samples, periods_per_chain};
use crate::scalar::evenly;

/// More rows than this would only slow the regression down.
const MAX_ROWS: usize = 20_000;
/// With fewer, a linear regression's standard errors mean little.
const ROWS_PER_COEFFICIENT: usize = 5;
/// The share of an input's variance that must be its own.
const LEAST_EXCITATION: f64 = 0.005;
/// Standard errors from zero at which an input's effect counts as seen.
const LEAST_SIGNIFICANCE: f64 = 4.0;

/// What the quick regression finds. [`Screening::check`] gives the verdict.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Screening {
    /// One entry per chain.
    pub chains: Vec<ChainScreening>,
    /// For each input, the share of its variance that the state and the other inputs can't predict.
    pub excitation: Vec<f64>,
}

impl Screening {
    /// Refuses if an input has next to no variation of its own, or no visible effect on any chain.
    pub fn check(&self) -> Result<(), Refusal> {
        for (index, &share) in self.excitation.iter().enumerate() {
            let input = index + 1;
            if share < LEAST_EXCITATION {
                return Err(Refusal::NoExcitation { input, share, needed: LEAST_EXCITATION });
            }
            let significance = (self.chains.iter())
                .filter_map(|chain| {
                    Some(chain.gain.get(index)?.abs() / chain.gain_error.get(index)?)
                })
                .fold(0.0, f64::max);
            if significance < LEAST_SIGNIFICANCE {
                return Err(Refusal::NoEffect { input, significance, needed: LEAST_SIGNIFICANCE });
            }
        }
        Ok(())
    }

    pub(crate) fn new(regression: &Regression, inputs: &[Vec<f64>]) -> Self {
        Self { chains: regression.chains(inputs), excitation: regression.excitation(inputs) }
    }
}

/// Regresses each target on a cubic in the state, the signs of the velocities, and the inputs.
///
/// `periods` is empty, or gives for each chain the period of its position if that is an angle.
/// Too few rows, or a constant input, are refused.
pub fn screen(samples: &Samples, periods: &[Option<f64>]) -> Result<Outcome<Screening>, Error> {
    samples.validate()?;
    let periods = periods_per_chain(periods, samples.chains)?;
    let rows = screened_rows(samples.rows());
    let split = |values: &[f64], width: usize| {
        let column = |column| rows.iter().map(|row| values[row * width + column]).collect();
        (0..width).map(column).collect()
    };
    let (states, order): (Vec<Vec<f64>>, _) =
        (split(&samples.states, samples.state_count), samples.state_count / samples.chains);
    let speeds = states.iter().skip(speed_index(order)).step_by(order);
    let data = Columns {
        signs: speeds.map(|speed| speed.iter().copied().map(sign).collect()).collect(),
        states,
        inputs: split(&samples.inputs, samples.input_count),
        targets: split(&samples.targets, samples.chains),
    };
    outcome_of(|| {
        require_rows(data.rows(), samples.state_count, samples.input_count)?;
        let constant = |input: &Vec<f64>| input.iter().all(|&value| value == input[0]);
        if let Some(index) = data.inputs.iter().position(constant) {
            return Err(Refusal::ConstantInput { input: index + 1 }.into());
        }
        Ok(Screening::new(&Regression::new(&data, &periods), &data.inputs))
    })
}

/// Refuses if even a linear regression would leave too few degrees of freedom.
pub(crate) fn require_rows(rows: usize, states: usize, inputs: usize) -> Result<(), Refusal> {
    let needed = ROWS_PER_COEFFICIENT * (states + inputs + 1);
    if rows < needed { Err(Refusal::TooFewSamples { rows, needed }) } else { Ok(()) }
}

pub(crate) fn screened_rows(rows: usize) -> Vec<usize> {
    evenly(rows, MAX_ROWS)
}
