//! The learned plant.

use gp_core::{Posterior, Prior, Rows};

use crate::ControlError;

/// The most states that a chain may have.
pub const MAX_ORDER: usize = 7;

/// m chains of n integrators with m inputs: chain I has x<sub>I</sub>⁽ⁿ⁾ = f<sub>I</sub>(x) + Σⱼ
/// G<sub>Iⱼ</sub>(x) uⱼ.
///
/// The state lists chain after chain, each from its position up. Each chain has its own posterior.
#[derive(Clone, Debug)]
pub struct Model {
    chains: Vec<Posterior>,
}

impl Model {
    /// Joins one posterior per chain, each over all the states and inputs.
    pub fn new(chains: Vec<Posterior>) -> Result<Self, ControlError> {
        let count = chains.len();
        let first = chains
            .first()
            .ok_or(ControlError::Shape { chains: 0, states: 0, inputs: 0 })?
            .rows()
            .states();
        for rows in chains.iter().map(Posterior::rows) {
            let (states, inputs) = (rows.states(), rows.inputs());
            if states != first
                || inputs != count
                || states % count != 0
                || states / count > MAX_ORDER
            {
                return Err(ControlError::Shape { chains: count, states, inputs });
            }
        }
        Ok(Self { chains })
    }

    /// The model before any data, from one prior per chain.
    pub fn from_priors(priors: impl IntoIterator<Item = Prior>) -> Result<Self, ControlError> {
        let untaught = priors.into_iter().map(|prior| {
            let rows = Rows::new(prior.states(), prior.components() - 1, vec![], vec![], vec![])?;
            Posterior::new(prior, rows)
        });
        Self::new(untaught.collect::<Result<_, _>>()?)
    }

    pub(crate) fn posteriors_mut(&mut self) -> &mut [Posterior] {
        &mut self.chains
    }

    /// The posterior of each chain.
    pub fn posteriors(&self) -> &[Posterior] {
        &self.chains
    }

    /// Gives the posteriors back.
    pub fn into_posteriors(self) -> Vec<Posterior> {
        self.chains
    }

    /// m, the number of chains and of inputs.
    pub fn chains(&self) -> usize {
        self.chains.len()
    }

    /// n, the number of states in each chain.
    pub fn order(&self) -> usize {
        self.states() / self.chains()
    }

    /// m·n.
    pub fn states(&self) -> usize {
        self.chains[0].rows().states()
    }
}
