//! What the plant should follow, as the user states it.

use std::sync::Arc;

use formulas::TimeFormula;
use numerics::{Signal, check};
use serde::{Deserialize, Serialize};

use crate::error::ControlError;
use crate::reference::Spline;

/// The desired position of each chain.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reference {
    /// A formula in `t` for each chain.
    Formulas(Vec<String>),
    /// A [`Spline`] along points. The task starts at the first time.
    Points {
        /// Rising times, in seconds.
        times: Vec<f64>,
        /// For each chain, its position at each time.
        positions: Vec<Vec<f64>>,
    },
}

impl Default for Reference {
    fn default() -> Self {
        Self::Formulas(Vec::new())
    }
}

impl Reference {
    /// The time from the first point to the last. Formulas have no end.
    pub(super) fn span(&self) -> Option<f64> {
        let Self::Points { times, .. } = self else { return None };
        Some(times.last()? - times.first()?)
    }

    pub(super) fn signals(
        &self,
        chains: usize,
        order: usize,
    ) -> Result<Vec<Arc<dyn Signal>>, ControlError> {
        match self {
            Self::Formulas(texts) => {
                shared("reference", chains, texts.iter().map(|text| TimeFormula::parse(text)))
            }
            Self::Points { times, positions } => {
                let elapsed: Vec<f64> = times.iter().map(|time| time - times[0]).collect();
                let splines = positions.iter().map(|column| Spline::new(&elapsed, column, order));
                shared("reference_file", chains, splines)
            }
        }
    }
}

fn shared<S: Signal + 'static>(
    name: &'static str,
    chains: usize,
    signals: impl ExactSizeIterator<Item = Result<S, impl ToString>>,
) -> Result<Vec<Arc<dyn Signal>>, ControlError> {
    check::count("give one for each chain", chains, signals.len())
        .map_err(|fault| ControlError::setting(name, fault))?;
    let share = |signal: Result<S, _>| match signal {
        Ok(signal) => Ok(Arc::new(signal) as Arc<dyn Signal>),
        Err(cause) => Err(ControlError::setting(name, cause)),
    };
    signals.map(share).collect()
}
