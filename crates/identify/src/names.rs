//! What the states, inputs and targets are called.

use serde::{Deserialize, Serialize};

/// What the user calls each quantity.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Names {
    /// Chain after chain: a position, then its derivatives below the highest.
    pub states: Vec<String>,
    /// The inputs.
    pub inputs: Vec<String>,
    /// The highest derivative of each chain.
    pub targets: Vec<String>,
}

impl Names {
    /// The names for chains of `order` states, with a prime for each derivative: `q`, `q'`, `q''`.
    pub fn of_log(positions: &[String], inputs: Vec<String>, order: usize) -> Self {
        let derivative = |name: &String, count: usize| format!("{name}{}", "'".repeat(count));
        let chain = |name| (0..order).map(move |count| derivative(name, count));
        Self {
            states: positions.iter().flat_map(chain).collect(),
            inputs,
            targets: positions.iter().map(|name| derivative(name, order)).collect(),
        }
    }

    /// The names for chains of one state more, in which each target has become a state.
    pub(crate) fn raised(&self) -> Self {
        let chains = self.states.chunks(self.order().max(1)).zip(&self.targets);
        Self {
            states: chains
                .flat_map(|(states, target)| states.iter().chain([target]))
                .cloned()
                .collect(),
            inputs: self.inputs.clone(),
            targets: self.targets.iter().map(|target| format!("{target}'")).collect(),
        }
    }

    /// The number of states in each chain, or 0 if there are no targets.
    pub fn order(&self) -> usize {
        self.states.len().checked_div(self.targets.len()).unwrap_or(0)
    }
}

/// `x1`, `x2` and so on, for the stem `x`.
pub(crate) fn numbered(stem: &str, count: usize) -> Vec<String> {
    (1..=count).map(|index| format!("{stem}{index}")).collect()
}

/// Like [`numbered`], but a single name gets no number.
pub(crate) fn named(stem: &str, count: usize) -> Vec<String> {
    if count == 1 { vec![stem.into()] } else { numbered(stem, count) }
}
