//! Zero-phase filters that smooth and differentiate. Time is counted in samples.
//!
//! All share one low-pass kernel, a sinc under a cos⁶ window. The k-th derivative is the k-th
//! difference δᵏ, corrected by the series of (ω / 2 sin(ω/2))ᵏ in δ² (the central difference
//! formulas of Abramowitz and Stegun, §25.3, to tenth order).

use std::f64::consts::PI;

use numerics::dot;

/// The kernel's half-width, in half-periods of the cutoff.
const LOBES: f64 = 6.0;
/// arcsin(s) / s in powers of s² = sin²(ω/2), which as an operator is −δ²/4.
const ARCSINE: [f64; 5] = [1.0, 1.0 / 6.0, 3.0 / 40.0, 5.0 / 112.0, 35.0 / 1152.0];

/// A kernel that is cut short rises from zero over this many half-periods.
const TAPER: f64 = 2.0;

/// The samples that a filter may use on each side of a row that is near an end of its stretch.
///
/// The dynamics hold under any weighting in time, as long as every term gets the same. So such a row
/// has a kernel that tapers to zero inside the stretch, at the price of some more noise.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Room {
    pub(super) before: usize,
    pub(super) after: usize,
}

/// Weights on consecutive samples.
pub(super) struct Taps {
    /// The first weight's offset from the row that is estimated.
    first: isize,
    weights: Vec<f64>,
    /// The sum of the weights, without its rounding error.
    sum: f64,
}

impl Taps {
    /// The `order`-th derivative, at a cutoff whose half-period is `stride` samples.
    pub(super) fn derivative(stride: f64, order: usize) -> Self {
        let smooth = convolve(&low_pass(stride, order % 2 == 1), &correction(order));
        let weights = differenced(smooth, order);
        let sum = if order == 0 { 1.0 } else { 0.0 };
        Self { first: -(weights.len() as isize / 2), weights, sum }
    }

    /// What [`Taps::derivative`] gives for a held input that is delayed, integrated `order` times
    /// and sampled. The `order`-th difference of that is the input under a B-spline of degree
    /// `order`, so the input gets the target's own droop and aliasing, and g is free of both.
    pub(super) fn input(stride: f64, order: usize, delay: f64) -> Self {
        // At odd orders the target's kernel sits between samples, and so must this one.
        let smooth = convolve(&low_pass(stride, order % 2 == 1), &correction(order));
        Self::held(&smooth, 1.0, order, delay)
    }

    /// [`Taps::derivative`] within `room`, for a plant of order `highest`.
    ///
    /// The corrected differences would reach too far. So the highest derivative keeps the droop of its
    /// plain difference, and the lower ones are given the same, to second order.
    pub(super) fn tapered_derivative(
        stride: f64,
        order: usize,
        highest: usize,
        room: Room,
    ) -> Self {
        let droop = highest.saturating_sub(order) as f64 / 24.0;
        let smooth = tapered(stride, order % 2 == 1, highest, room);
        let weights = differenced(convolve(&smooth, &[droop, 1.0 - 2.0 * droop, droop]), order);
        Self { first: -(weights.len() as isize / 2), weights, sum: f64::from(order == 0) }
    }

    /// [`Taps::input`] within `room`.
    pub(super) fn tapered_input(stride: f64, order: usize, delay: f64, room: Room) -> Self {
        Self::held(&tapered(stride, order % 2 == 1, order, room), 1.0, order, delay)
    }

    /// The plain central difference of an even order.
    pub(super) fn difference(order: usize) -> Self {
        Self { first: -(order as isize / 2), weights: differenced(vec![1.0], order), sum: 0.0 }
    }

    /// What [`Taps::difference`] gives for a held input that is delayed, integrated `order` times and
    /// sampled. The `difference` must be higher than `order`.
    pub(super) fn difference_of_input(difference: usize, order: usize, delay: f64) -> Self {
        Self::held(&differenced(vec![1.0], difference - order), 0.0, order, delay)
    }

    /// The weights `smooth`, whose sum is `sum`, applied to the B-spline of a held and delayed input.
    fn held(smooth: &[f64], sum: f64, order: usize, delay: f64) -> Self {
        let start = -delay - (smooth.len() + order) as f64 / 2.0;
        let first = start.ceil();
        let spline: Vec<_> =
            (0..=order).map(|k| b_spline(order, first - start + k as f64)).collect();
        Self { first: first as isize, weights: convolve(smooth, &spline), sum }
    }

    /// How many samples are needed before and after a row.
    pub(super) fn reach(&self) -> (usize, usize) {
        let last = self.first + self.weights.len() as isize - 1;
        ((-self.first).max(0) as usize, last.max(0) as usize)
    }

    /// The variance that unit white noise has after a weighted sum of centred filters.
    pub(super) fn noise_gain(terms: &[(f64, &Self)]) -> f64 {
        let longest = terms.iter().map(|(_, taps)| taps.weights.len()).max().unwrap_or(0);
        let mut total = vec![0.0; longest];
        for (factor, taps) in terms {
            let part = &mut total[(longest - taps.weights.len()) / 2..];
            part.iter_mut().zip(&taps.weights).for_each(|(sum, weight)| *sum += factor * weight);
        }
        dot(&total, &total)
    }

    /// The output at `row`. Past its ends, the signal is taken to hold its end values.
    pub(super) fn at(&self, signal: &[f64], row: usize) -> f64 {
        // Working from the row's own value keeps a large offset out of the derivatives.
        let (start, level) = (row as isize + self.first, signal[row]);
        let inside =
            usize::try_from(start).ok().and_then(|s| signal.get(s..s + self.weights.len()));
        let change: f64 = match inside {
            Some(window) => window.iter().zip(&self.weights).map(|(v, w)| (v - level) * w).sum(),
            None => (start..)
                .zip(&self.weights)
                .map(|(k, w)| (signal[(k.max(0) as usize).min(signal.len() - 1)] - level) * w)
                .sum(),
        };
        self.sum * level + change
    }
}

/// The variance of white noise that would explain the signal's content near the Nyquist frequency.
pub(super) fn white_noise_variance(signal: &[f64]) -> f64 {
    const EIGHTH_DIFFERENCE: [f64; 9] = [1.0, -8.0, 28.0, -56.0, 70.0, -56.0, 28.0, -8.0, 1.0];
    let (sum, count) = signal
        .windows(9)
        .map(|window| dot(window, &EIGHTH_DIFFERENCE))
        .fold((0.0, 0.0_f64), |(sum, count), value| (sum + value * value, count + 1.0));
    sum / count.max(1.0) / dot(&EIGHTH_DIFFERENCE, &EIGHTH_DIFFERENCE)
}

fn low_pass(stride: f64, between_samples: bool) -> Vec<f64> {
    let half_width = LOBES * stride;
    let count = 2 * half_width as usize + usize::from(!between_samples);
    let weight = |k: usize| {
        let time = k as f64 - (count - 1) as f64 / 2.0;
        let phase = PI * time / stride;
        let sinc = if time == 0.0 { 1.0 } else { phase.sin() / phase };
        sinc * (PI / 2.0 * time / half_width).cos().powi(6)
    };
    let weights: Vec<f64> = (0..count).map(weight).collect();
    let sum: f64 = weights.iter().sum();
    weights.iter().map(|weight| weight / sum).collect()
}

/// The kernel, brought smoothly to zero where a difference of the `highest` order would leave the `room`.
fn tapered(stride: f64, between_samples: bool, highest: usize, room: Room) -> Vec<f64> {
    let mut weights = low_pass(stride, between_samples);
    let (middle, inset) = ((weights.len() - 1) as f64 / 2.0, highest as f64 / 2.0);
    let rise = |distance: f64| match (distance - inset) / (TAPER * stride) {
        ..=0.0 => 0.0,
        1.0.. => 1.0,
        share => (PI / 2.0 * share).sin().powi(highest.max(2) as i32),
    };
    for (k, weight) in weights.iter_mut().enumerate() {
        let time = k as f64 - middle;
        *weight *= rise(room.before as f64 + time) * rise(room.after as f64 - time);
    }
    let sum: f64 = weights.iter().sum();
    weights.iter().map(|weight| weight / sum).collect()
}

fn differenced(weights: Vec<f64>, order: usize) -> Vec<f64> {
    (0..order).fold(weights, |weights, _| convolve(&weights, &[-1.0, 1.0]))
}

fn correction(order: usize) -> Vec<f64> {
    let mut series = (0..order).fold(vec![1.0], |series, _| convolve(&series, &ARCSINE));
    series.truncate(ARCSINE.len());
    let highest = vec![series.pop().unwrap_or(1.0)];
    series.iter().rev().fold(highest, |weights, coefficient| {
        let mut weights = convolve(&weights, &[-0.25, 0.5, -0.25]);
        let middle = weights.len() / 2;
        weights[middle] += coefficient;
        weights
    })
}

/// The cardinal B-spline on [0, degree + 1), by the Cox–de Boor recursion.
fn b_spline(degree: usize, x: f64) -> f64 {
    if degree == 0 {
        return f64::from((0.0..1.0).contains(&x));
    }
    let n = degree as f64;
    (x * b_spline(degree - 1, x) + (n + 1.0 - x) * b_spline(degree - 1, x - 1.0)) / n
}

pub(super) fn convolve(a: &[f64], b: &[f64]) -> Vec<f64> {
    let mut result = vec![0.0; a.len() + b.len() - 1];
    for (shift, b) in b.iter().enumerate() {
        result[shift..].iter_mut().zip(a).for_each(|(sum, a)| *sum += a * b);
    }
    result
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn derivatives_of_a_sine_in_the_passband_are_exact(
            stride in 2.0..40.0_f64, order in 0..=4_usize, share in 0.05..0.4_f64, phase in 0.0..6.0_f64,
        ) {
            let omega = share * PI / stride;
            let signal: Vec<_> = (0..600).map(|k| 50.0 + (omega * f64::from(k - 300) + phase).sin()).collect();
            let offset = if order == 0 { 50.0 } else { 0.0 };
            let found = (Taps::derivative(stride, order).at(&signal, 300) - offset) / omega.powi(order as i32);
            prop_assert!((found - (phase + order as f64 * PI / 2.0).sin()).abs() < 2e-3);
        }

        #[test]
        fn a_tapered_row_obeys_a_linear_plant_and_reads_nothing_outside_its_room(
            stride in 2.0..20.0_f64, before in 2.0..6.0_f64, rate in 0.0..0.3_f64,
        ) {
            // ẍ = −a ẋ, from the start of the stretch on.
            let (row, decay) = (200, rate / stride);
            let room = Room { before: (before * stride) as usize, after: 300 };
            let at = |k: usize| (-decay * (k as f64 - 200.0)).exp();
            let signal: Vec<_> = (0..600).map(|k| if k + room.before < row { 1e6 } else { at(k) }).collect();
            let [speed, acceleration] = [1, 2].map(|k| Taps::tapered_derivative(stride, k, 2, room).at(&signal, row));
            prop_assert!((acceleration + decay * speed).abs() <= 5e-3 * decay * decay + 1e-12);
        }

        #[test]
        fn an_input_ramp_is_shifted_by_the_delay(
            stride in 2.0..20.0_f64, order in 1..=4_usize, delay in -1.0..50.0_f64,
        ) {
            let ramp: Vec<_> = (0..600).map(f64::from).collect();
            prop_assert!((Taps::input(stride, order, delay).at(&ramp, 300) - (300.0 - delay)).abs() < 1e-9);
        }
    }
}
