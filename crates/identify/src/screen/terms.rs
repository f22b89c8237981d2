//! The functions of the state that the quick regression uses.

use std::f64::consts::TAU;

use numerics::dot;

use super::columns::Columns;
use super::span::{Span, centred, square};
use crate::scalar::{evenly, minimise, range};

/// Bounds the cost with many states: a two-link arm's quartic has 210 terms.
const MAX_TERMS: usize = 210;
/// With fewer rows than this for each term, the regression would fit the noise.
const ROWS_PER_TERM: usize = 4;
/// The search for an unstated period covers up to this many turns, in quarter turns.
const MAX_TURNS: usize = 32;
/// The search tries over a hundred periods, so it uses few rows.
const PERIOD_SEARCH_ROWS: usize = 600;
/// The search is refined to this many turns across the range.
const PERIOD_PRECISION: f64 = 1e-3;
/// The best of those periods reaches a χ² of about this by chance, plus so much for each response.
const CHANCE: f64 = 20.0;
const CHANCE_PER_RESPONSE: f64 = 4.0;
/// A period must also shrink what is left by this factor, however many rows support it.
const WORTHWHILE: f64 = 0.8;
/// G gets this many times fewer terms than f.
const GAIN_ROOM: usize = 3;

/// Columns that stand for f, and columns that G may vary with.
pub(super) struct Terms {
    pub(super) drift: Vec<Vec<f64>>,
    pub(super) gain: Vec<Vec<f64>>,
}

impl Terms {
    /// A polynomial in the standardised states, where an angle enters as its sine and cosine.
    /// The degree is lower if the rows are too few for it.
    pub(super) fn new(data: &Columns, periods: &[Option<f64>]) -> Self {
        let (mut features, mut gain, mut powers) = (Vec::new(), Vec::new(), Vec::new());
        // Coupled chains multiply their forces by an inverse inertia, which a cubic can't follow.
        let coupled = data.targets.len() > 1;
        let degree = if coupled { 4 } else { 3 };
        let as_angles = count(data.states.len() + data.targets.len(), degree) <= room(data.rows());
        for (chain, states) in data.states.chunks(data.order()).enumerate() {
            let position = standardised(&states[0]);
            let found = || hidden_period(data, chain, periods);
            // Half a turn over the range follows a joint's products of sines better than powers do.
            let half_turn =
                Some(2.0 * range(&states[0])).filter(|&p| coupled && as_angles && p > 0.0);
            let shape = match periods[chain].or_else(found).or(half_turn) {
                Some(period) => circle(&states[0], period).map(|c| standardised(&c)).to_vec(),
                None => vec![position.clone()],
            };
            if periods[chain].is_none() && shape.len() == 2 {
                // A period that was only inferred doesn't rule out a spring.
                powers.extend(monomials(&[position], 3, data.rows()).into_iter().skip(1));
            }
            gain.extend(shape.iter().cloned());
            features.extend(shape);
            features.extend(states[1..].iter().map(|state| standardised(state)));
        }
        let mut drift = polynomial(&features, degree, data.rows());
        drift.extend(powers);
        let most = room(data.rows()) / (GAIN_ROOM * data.inputs.len());
        let degree = (0..=2).rev().find(|&degree| count(gain.len(), degree) <= most).unwrap_or(0);
        let gain = monomials(&gain, degree, data.rows());
        Self { drift, gain: gain.iter().skip(1).map(|term| centred(term)).collect() }
    }
}

pub(super) fn standardised(values: &[f64]) -> Vec<f64> {
    let mut values = centred(values);
    let spread = (square(&values) / values.len() as f64).sqrt();
    if spread > 0.0 {
        values.iter_mut().for_each(|value| *value /= spread);
    }
    values
}

pub(super) fn product(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a * b).collect()
}

fn circle(angles: &[f64], period: f64) -> [Vec<f64>; 2] {
    let turn = |angle: &f64| (TAU * (angle - angles[0]) / period).sin_cos();
    let (sines, cosines) = angles.iter().map(turn).unzip();
    [sines, cosines]
}

/// The number of monomials up to `degree`.
fn count(features: usize, degree: usize) -> usize {
    (1..=degree).fold(1, |count, k| count * (features + k) / k)
}

fn room(rows: usize) -> usize {
    (rows / ROWS_PER_TERM).min(MAX_TERMS)
}

fn polynomial(features: &[Vec<f64>], highest: usize, rows: usize) -> Vec<Vec<f64>> {
    let degree = (2..=highest)
        .rev()
        .find(|&degree| count(features.len(), degree) <= room(rows))
        .unwrap_or(1);
    monomials(features, degree, rows)
}

/// Every product of up to `degree` features, the constant first.
fn monomials(features: &[Vec<f64>], degree: usize, rows: usize) -> Vec<Vec<f64>> {
    let mut terms = vec![(0, vec![1.0; rows])];
    let mut start = 0;
    for _ in 0..degree {
        let end = terms.len();
        for lower in start..end {
            for (index, feature) in features.iter().enumerate().skip(terms[lower].0) {
                terms.push((index, product(&terms[lower].1, feature)));
            }
        }
        start = end;
    }
    terms.into_iter().map(|(_, term)| term).collect()
}

/// The period of a sinusoid in a chain's position that clearly explains what a polynomial leaves
/// of the inputs and targets. Searching for it, and not assuming 2π, keeps units out of the result.
fn hidden_period(data: &Columns, chain: usize, periods: &[Option<f64>]) -> Option<f64> {
    let data = data.select(&evenly(data.rows(), PERIOD_SEARCH_ROWS));
    let mut terms = Vec::new();
    for (index, state) in data.states.iter().enumerate() {
        terms.extend(monomials(&[standardised(state)], 3, data.rows()));
        if let (0, Some(period)) = (index % data.order(), periods[index / data.order()]) {
            terms.extend(circle(state, period));
        }
    }
    let smooth = Span::default().with(terms);
    let responses = data.inputs.iter().chain(&data.targets).map(|column| centred(column));
    let left = smooth.extension().with(responses);

    let position = &data.states[chain * data.order()];
    let range = range(position);
    // Wilks' Λ: the factor by which the sinusoid shrinks the residual covariance's determinant.
    let wilks = |turns: f64| {
        let wave = smooth.extension().with(circle(position, range / turns));
        let [a, b] = wave.added() else { return 1.0 };
        let along = |unit| left.added().iter().map(|e| dot(e, unit)).collect::<Vec<_>>();
        let (a, b) = (along(a), along(b));
        (1.0 - square(&a)) * (1.0 - square(&b)) - dot(&a, &b).powi(2)
    };
    let most_turns = MAX_TURNS.min(data.rows() / (2 * ROWS_PER_TERM));
    let (coarse, _) = (3..=4 * most_turns)
        .map(|quarters| quarters as f64 / 4.0)
        .map(|turns| (turns, wilks(turns)))
        .min_by(|a, b| a.1.total_cmp(&b.1))?;
    let turns = minimise(coarse - 0.25, coarse + 0.25, PERIOD_PRECISION, wilks);
    let freedom = data.rows().saturating_sub(left.rank()) as f64;
    let chance = CHANCE + CHANCE_PER_RESPONSE * left.added().len() as f64;
    (wilks(turns) < (-chance / freedom).exp().min(WORTHWHILE)).then_some(range / turns)
}
