//! Whether the loop is stable, as modelled and with a resonance that the model lacks.

use std::f64::consts::TAU;

use numerics::dot;

use crate::law::chain::ChainLaw;
use crate::law::clock::Clock;
use crate::law::lanes::Lanes;
use crate::law::matrix::{Matrix, root_bound};

/// The damping ratio of a mode: that of bolted metal.
pub(super) const DAMPING: f64 = 0.02;
/// The ratio between the frequencies that are tried. A mode's peak is twice as wide.
const RUNG: f64 = 1.0 + DAMPING;
/// Above this many times the loop's own rates, its gain at a mode's peak is far below one.
const HIGHEST: f64 = 200.0;
/// The work grows with the cube of the inputs in flight. Past this many, the same law is studied at
/// a slower rate and the same lag.
const MOST_QUEUED: usize = 24;
/// Continuous control is studied as sampled this many times in its shortest time constant.
const AS_CONTINUOUS: f64 = 200.0;

/// One chain's loop, for questions of stability.
pub(crate) struct Stability {
    law: ChainLaw,
    clock: Clock,
}

impl Stability {
    pub(crate) fn new(law: &ChainLaw, clock: Option<Clock>) -> Self {
        let clock = clock.unwrap_or_else(|| Clock::new(AS_CONTINUOUS * law.fastest_rate(), 0.0));
        if clock.queued <= MOST_QUEUED {
            return Self { law: law.clone(), clock };
        }
        let (lag, queued) = (clock.delay() + 0.5 * clock.period, MOST_QUEUED);
        let clock = Clock { period: lag / (queued as f64 + 0.5), queued, remainder: 0.0 };
        let slower = |rate| ChainLaw::from_positions(law.slope.clone(), law.gains, rate, clock);
        Self { law: law.observer_rate.map_or_else(|| law.clone(), slower), clock }
    }

    /// Whether the loop is stable on the model itself.
    pub(crate) fn is_stable(&self) -> bool {
        let order = self.law.order();
        let mut rates = Matrix::chain(&self.law.slope, order + 1);
        rates[(order - 1, order)] = 1.0;
        self.is_stable_on(&rates, root_bound(&self.law.slope))
    }

    /// The frequencies from `lowest` up, in Hz, at which a mode would make the loop unstable.
    ///
    /// The mode passes the input through ω²/(s² + 2ζωs + ω²).
    pub(crate) fn unstable_modes(&self, lowest: f64) -> impl DoubleEndedIterator<Item = f64> {
        let (order, speed) = (self.law.order(), root_bound(&self.law.slope));
        let own = (order as f64 * self.law.fastest_rate()).min(TAU / self.clock.period).max(speed);
        let rungs = ((HIGHEST * own / (TAU * lowest)).ln() / RUNG.ln()).ceil() as i32;
        (0..=rungs).map(move |rung| lowest * RUNG.powi(rung)).filter(move |hertz| {
            let (rate, mut rates) = (TAU * hertz, Matrix::chain(&self.law.slope, order + 3));
            rates[(order - 1, order)] = 1.0;
            rates[(order, order + 1)] = 1.0;
            rates[(order + 1, order)] = -rate * rate;
            rates[(order + 1, order + 1)] = -2.0 * DAMPING * rate;
            rates[(order + 1, order + 2)] = rate * rate;
            !self.is_stable_on(&rates, speed.max(2.0 * rate))
        })
    }

    /// `rates` are those of the plant's states, e first, and of a constant push after them.
    fn is_stable_on(&self, rates: &Matrix, speed: f64) -> bool {
        let (Self { law, clock }, order) = (self, self.law.order());
        let (plant, pushes) = (rates.rows().len() - 1, clock.queued + 1);
        let to_sample = rates.exponential(clock.period - clock.remainder, speed);
        let to_end = &rates.exponential(clock.remainder, speed) * &to_sample;
        let estimates = if law.observer_rate.is_some() { order } else { 0 };
        let size = plant + pushes + estimates;
        // The state is the plant's, the pushes from the one acting on, and the observer's estimate.
        let next = |index: usize| {
            let state: Vec<f64> = (0..size).map(|k| f64::from(k == index)).collect();
            let (sent, estimate) = state[plant..].split_at(pushes);
            let mut memory = law.memory::<1>(sent);
            memory.started = true;
            memory
                .known
                .iter_mut()
                .zip(estimate)
                .for_each(|(known, &value)| *known = Lanes([value]));
            let measured: Vec<_> = to_sample.rows().map(|row| Lanes([dot(row, &state)])).collect();
            let mut decision = vec![Lanes::ZERO; order + 1];
            law.decide(&mut memory, &measured, &mut decision);
            law.commit(&mut memory, &decision[order]);
            let moved = to_end.rows().take(plant).map(|row| dot(row, &state));
            let remembered = std::iter::once(&decision[order]).chain(&memory.known[..estimates]);
            moved
                .chain(sent[1..].iter().copied())
                .chain(remembered.map(|value| value.0[0]))
                .collect()
        };
        Matrix::from_rows(size, (0..size).map(next)).is_stable()
    }
}
