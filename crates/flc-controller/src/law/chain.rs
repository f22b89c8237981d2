//! The linear part of one chain's law: from its measured error to its push.

use numerics::small;

use super::clock::Clock;
use super::lanes::Lanes;
use super::matrix::{Matrix, root_bound};
use crate::task::tracking::Gains;

/// Gives the push W, and the error z at which the model is to be inverted for it.
///
/// On the full state, z is the measured error and W = −(K + J₀)·z, as in the paper.
///
/// From positions, an observer corrects its estimate of e with the measured position, and predicts
/// it across the delay with the pushes already sent. W is feedback on that prediction, and z is the
/// prediction for the middle of the hold. The feedback and the correction place the poles of the
/// sampled chain e⁽ⁿ⁾ = J₀·e + W at exp(−rate·h). Source: Åström and Wittenmark,
/// *Computer-Controlled Systems*, on pole placement with a current estimator.
#[derive(Clone, Debug)]
pub(crate) struct ChainLaw {
    /// J₀.
    pub(crate) slope: Vec<f64>,
    pub(crate) gains: Gains,
    /// The rate of the observer's poles, if it has one.
    pub(crate) observer_rate: Option<f64>,
    /// From what is known to z, and last to W.
    decision: Matrix,
    observer: Option<Observer>,
}

#[derive(Clone, Debug)]
struct Observer {
    /// What each estimate gains per unit of surprise in the position.
    correction: Vec<f64>,
    /// From the estimate and the next two pushes to the estimate at the next sample.
    advance: Matrix,
}

/// What one chain's law keeps between samples.
#[derive(Clone, Debug)]
pub(crate) struct Memory<const L: usize> {
    /// The estimate of e, the pushes from the one acting to the last one sent, and room for one more.
    pub(crate) known: Vec<Lanes<L>>,
    /// Whether a position has been measured. The first one is taken as it is.
    pub(crate) started: bool,
    scratch: Vec<Lanes<L>>,
}

/// e⁽ⁿ⁾ = J₀·e + W over `time`, as a map of (e, W) for a constant W.
pub(crate) fn held(slope: &[f64], time: f64) -> Matrix {
    let order = slope.len();
    let mut rates = Matrix::chain(slope, order + 1);
    rates[(order - 1, order)] = 1.0;
    rates.exponential(time, root_bound(slope))
}

impl ChainLaw {
    pub(crate) fn on_full_state(slope: Vec<f64>, gains: Gains) -> Self {
        let (order, feedback) = (slope.len(), gains.feedback(slope.len()));
        let decision = Matrix::from_fn(order + 1, order, |row, column| {
            if row < order { f64::from(row == column) } else { -feedback[column] - slope[column] }
        });
        Self { slope, gains, observer_rate: None, decision, observer: None }
    }

    pub(crate) fn from_positions(slope: Vec<f64>, gains: Gains, rate: f64, clock: Clock) -> Self {
        let (order, period) = (slope.len(), clock.period);
        let step = held(&slope, period);
        // Differences over the period stay well conditioned however fast the sampling is.
        let difference = Matrix::from_fn(order, order, |row, column| {
            (step[(row, column)] - f64::from(row == column)) / period
        });
        let pole = |rate: f64| (-rate * period).exp_m1() / period;
        let mut poles = vec![pole(gains.lambda); order];
        poles[0] = pole(gains.gain);
        let drive: Vec<f64> = (0..order).map(|row| step[(row, order)] / period).collect();
        let feedback = place(&difference, &drive, &poles);
        let seen = &step.row(0)[..order];
        let correction = place(&difference.transposed(), seen, &vec![pole(rate); order]);

        // Each map below has a column for each estimate and for each push, and keeps a row for W.
        let with_push = |state: &Matrix, push: Vec<f64>| {
            Matrix::from_rows(
                push.len(),
                state.rows().take(order).map(<[f64]>::to_vec).chain([push]),
            )
        };
        let unit = |size: usize, index: usize| (0..size).map(|k| f64::from(k == index)).collect();
        let rest_of_hold = |width: usize| {
            let estimate =
                Matrix::from_fn(order + 1, width, |row, column| f64::from(row == column));
            &held(&slope, clock.remainder) * &estimate
        };
        let width = order + 1 + clock.queued;
        let arrival = (order + 1..width)
            .fold(rest_of_hold(width), |state, sent| &step * &with_push(&state, unit(width, sent)));
        let push = (&Matrix::from_rows(order, [feedback]) * &arrival).map(|weight| -weight);
        let decision = &held(&slope, 0.5 * period) * &with_push(&arrival, push.row(0).to_vec());
        let next_hold = with_push(&rest_of_hold(order + 2), unit(order + 2, order + 1));
        let advance =
            (&held(&slope, period - clock.remainder) * &next_hold).corner(order, order + 2);
        let correction = correction.iter().map(|gain| gain * period).collect();
        let observer = Some(Observer { correction, advance });
        Self { slope, gains, observer_rate: Some(rate), decision, observer }
    }

    pub(crate) fn order(&self) -> usize {
        self.slope.len()
    }

    /// From what is known to z, and last to W.
    pub(crate) fn decision(&self) -> &Matrix {
        &self.decision
    }

    /// The observer's correction, and its map to the next sample.
    pub(crate) fn observer(&self) -> Option<(&[f64], &Matrix)> {
        self.observer.as_ref().map(|observer| (&observer.correction[..], &observer.advance))
    }

    /// The fastest pole that was asked for.
    pub(crate) fn fastest_rate(&self) -> f64 {
        let lambda = if self.order() > 1 { self.gains.lambda } else { 0.0 };
        self.gains.gain.max(lambda).max(self.observer_rate.unwrap_or(0.0))
    }

    /// The memory before the first sample, given the push in each hold up to the first input's.
    pub(crate) fn memory<const L: usize>(&self, cold_pushes: &[f64]) -> Memory<L> {
        let scratch = vec![Lanes::ZERO; self.order()];
        let mut known = scratch.clone();
        if self.observer.is_some() {
            known.extend(cold_pushes.iter().chain(&[0.0]).map(|&push| Lanes::splat(push)));
        }
        Memory { known, started: false, scratch }
    }

    /// Writes z and then W, given the measured error: its position alone, or all of it.
    /// [`commit`](Self::commit) must follow.
    #[inline(always)]
    pub(crate) fn decide<const L: usize>(
        &self,
        memory: &mut Memory<L>,
        measured: &[Lanes<L>],
        decision: &mut [Lanes<L>],
    ) {
        match &self.observer {
            None => memory.known.copy_from_slice(&measured[..self.order()]),
            Some(_) if !memory.started => memory.known[0] = measured[0],
            Some(Observer { correction, .. }) => {
                let mut surprise = measured[0];
                surprise.update(&memory.known[0], |measured, expected| measured - expected);
                for (estimate, gain) in memory.known.iter_mut().zip(correction) {
                    estimate.update(&surprise, |estimate, surprise| estimate + gain * surprise);
                }
            }
        }
        memory.started = true;
        for (out, weights) in decision.iter_mut().zip(self.decision.rows()) {
            *out = Lanes::combination(weights, &memory.known);
        }
    }

    /// Notes the push that was really sent, and moves on to the next sample.
    #[inline(always)]
    pub(crate) fn commit<const L: usize>(&self, memory: &mut Memory<L>, push: &Lanes<L>) {
        let Some(Observer { advance, .. }) = &self.observer else { return };
        let (Memory { known, scratch, .. }, order) = (memory, self.order());
        let last = known.len() - 1;
        known[last] = *push;
        for (next, weights) in scratch.iter_mut().zip(advance.rows()) {
            *next = Lanes::combination(weights, known);
        }
        known[..order].copy_from_slice(scratch);
        known.copy_within(order + 1.., order);
    }
}

impl<const L: usize> Memory<L> {
    /// Becomes a copy of a memory of the same law, with no allocation.
    pub(crate) fn restore(&mut self, other: &Self) {
        self.known.copy_from_slice(&other.known);
        self.started = other.started;
    }
}

/// The K that gives A − b K these `poles`, by Ackermann's formula: the last row of
/// [b, Ab, …]⁻¹, times Π (A − pole·I). It isn't finite if b can't move every mode.
fn place(a: &Matrix, b: &[f64], poles: &[f64]) -> Vec<f64> {
    let order = b.len();
    let reachable = std::iter::successors(Some(b.to_vec()), |column| Some(a.apply(column)));
    let mut last_row: Vec<f64> = (1..=order).map(|index| f64::from(index == order)).collect();
    small::solve(order, &mut reachable.take(order).flatten().collect::<Vec<_>>(), &mut last_row);
    let transposed = a.transposed();
    poles.iter().fold(last_row, |row, pole| {
        transposed.apply(&row).iter().zip(&row).map(|(moved, own)| moved - pole * own).collect()
    })
}
