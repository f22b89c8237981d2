//! Fitted iteration's G, and its least value over actions, by a search that starts at the cloned policy and narrows.

use super::density::LearnedDensity;
use super::network::{Network, Tape};
use super::policy::Law;
use super::scale::gather;
use super::score::Score;
use super::squash::Squash;
use crate::density::Density;
use crate::error::Error;

/// Actions tried in each round, after the cloned policy's own.
const TRIED: usize = 8;
/// Each round searches more narrowly around the best action so far.
const ROUNDS: usize = 2;
/// The first round reaches this many of the policy's spreads, shared among the actions.
const REACH: f64 = 3.0;

/// For each state, the best action so far and its squashed value.
pub(super) struct Best {
    pub(super) actions: Vec<f64>,
    pub(super) values: Vec<f32>,
}

/// G(s, a) = max{E(s, a), W(s, a)}, on the states that are used.
pub(super) struct Iterated<'a> {
    density: &'a LearnedDensity,
    clone: &'a Law,
    squash: Squash,
    /// W, the least G at the next state, squashed. It takes pairs in the density's standard units.
    future: &'a Network,
}

impl<'a> Iterated<'a> {
    pub(super) fn new(density: &'a LearnedDensity, clone: &'a Law, future: &'a Network) -> Self {
        Self { density, clone, squash: Squash::of(density), future }
    }

    pub(super) fn score(&self, pairs: &[f64]) -> Result<Vec<Score>, Error> {
        let energies = self.density.mixture().energies(pairs)?;
        let futures =
            self.future.predict(&self.density.scale.standardise(pairs), &mut Tape::default());
        let score = |(energy, future): (f64, f32)| {
            // Far enough out, the mixture's squares overflow.
            let energy = if energy.is_nan() { f64::INFINITY } else { energy };
            Score { energy, value: energy.max(self.squash.undo(future)) }
        };
        Ok(energies.into_iter().zip(futures).map(score).collect())
    }

    /// The states take turns among the `phases`, which shift the lattice of actions that are tried.
    pub(super) fn search(&self, states: &[f64], phases: &[f64], tape: &mut Tape) -> Best {
        let (policy, (n, m)) = (self.clone, self.clone.shape());
        let values = vec![f32::INFINITY; states.len() / n];
        if !policy.choices.is_empty() {
            let mut best = Best { actions: vec![0.0; values.len() * m], values };
            self.improve(&mut best, states, &policy.choices, policy.choices.len() / m, tape);
            return best;
        }
        let mut best = Best { actions: policy.actions(states, tape), values };
        self.improve(&mut best, states, &vec![0.0; m], 1, tape);
        let mut reach = REACH / (m as f64).sqrt();
        for round in 0..ROUNDS {
            let offset = |at: usize| {
                let (phase, action) = (phases[at / (TRIED * m)], at % m);
                let point = (round * TRIED + at / m % TRIED) as f64 + phase;
                reach * policy.spreads[action] * (2.0 * (point * stride(action)).fract() - 1.0)
            };
            let offsets: Vec<_> = (0..phases.len() * TRIED * m).map(offset).collect();
            self.improve(&mut best, states, &offsets, TRIED, tape);
            reach *= if m == 1 { 2.0 / TRIED as f64 } else { 0.5 };
        }
        best
    }

    /// Tries the next `tried` of the row-major `offsets`, in a cycle, from each state's best action.
    fn improve(
        &self,
        best: &mut Best,
        states: &[f64],
        offsets: &[f64],
        tried: usize,
        tape: &mut Tape,
    ) {
        let (n, m) = self.clone.shape();
        let (width, mut offsets) = (n + m, offsets.chunks(m).cycle());
        let mut pairs = Vec::with_capacity(best.values.len() * tried * width);
        for (state, action) in states.chunks(n).zip(best.actions.chunks(m)) {
            for offset in offsets.by_ref().take(tried) {
                self.clone.push_pair(state, action, offset, &mut pairs);
            }
        }
        let standard = self.density.scale.standardise(&pairs);
        let mut energies = self.density.quadratics.energies(&standard);
        energies.iter_mut().for_each(|energy| *energy = self.squash.apply(*energy));

        // G ≥ E, so most actions lose on their energy alone, and the network needn't see them.
        let hopeful: Vec<_> =
            (0..energies.len()).filter(|&at| energies[at] < best.values[at / tried]).collect();
        let futures = self.future.predict(&gather(&standard, width, &hopeful), tape);
        for (at, future) in hopeful.into_iter().zip(futures) {
            let (row, value) = (at / tried, energies[at].max(future));
            if value < best.values[row] {
                best.values[row] = value;
                best.actions[row * m..][..m].copy_from_slice(&pairs[at * width + n..][..m]);
            }
        }
    }
}

/// The step along one action of a lattice that fills the unit cube evenly.
fn stride(action: usize) -> f64 {
    if action == 0 { 1.0 / TRIED as f64 } else { (action as f64 * 0.618_033_988_749_895).fract() }
}
