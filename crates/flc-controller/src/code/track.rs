//! A number for each sample, as polynomials laid end to end.
//!
//! A task has finitely many samples, so comparing at each of them proves the error.

use formulas::Precision;
use numerics::Interval;

/// The coefficients of a piece. More would be ill-conditioned as powers.
const TERMS: usize = 8;
/// What a piece takes to store besides its coefficients, in numbers.
const OVERHEAD: usize = 3;
/// No tolerance is finer than this many roundings of the largest value.
const FINEST: f64 = 4.0;
/// The comparisons that the search for a period may make, for each sample.
const SEARCH_WORK: usize = 16;

/// Σ cᵢ tⁱ, with t = (sample − `first`)·`scale` − 1. Its numbers are of the code's precision.
#[derive(Clone, Debug)]
pub(crate) struct Piece {
    pub(crate) first: usize,
    pub(crate) scale: f64,
    pub(crate) coefficients: Vec<f64>,
}

#[derive(Clone, Debug)]
pub(crate) struct Track {
    pub(crate) pieces: Vec<Piece>,
    /// The pieces repeat after this many samples.
    pub(crate) period: usize,
    /// The value once the task is over.
    pub(crate) rest: f64,
    /// The most by which the code's value is off at any sample.
    pub(crate) error: f64,
    /// Holds the code's value and the exact one at every sample.
    pub(crate) range: Interval,
}

/// A piece, how many samples it covers, and its error on them.
struct Stretch {
    piece: Piece,
    length: usize,
    error: f64,
}

impl Track {
    /// Follows finite `values` to within `tolerance`, or as closely as the precision allows.
    pub(super) fn new(values: &[f64], rest: f64, tolerance: f64, precision: Precision) -> Self {
        let range = values.iter().map(|&value| Interval::point(value)).reduce(Interval::hull);
        let range = range.unwrap_or(Interval::ZERO);
        let tolerance = tolerance.max(FINEST * precision.unit() * range.magnitude());
        let (period, drift) = period(values, 0.25 * tolerance);
        let (mut pieces, mut error, mut first) = (Vec::new(), 0.0_f64, 0);
        while first < period {
            let longest = |terms| longest(&values[first..period], terms, tolerance, precision);
            let [level, curve] = [1, TERMS].map(longest);
            let cost = |stretch: &Stretch| stretch.piece.coefficients.len() + OVERHEAD;
            let is_level_cheaper = level.length * cost(&curve) >= curve.length * cost(&level);
            let chosen = if is_level_cheaper { level } else { curve };
            pieces.push(Piece { first, ..chosen.piece });
            (error, first) = (error.max(chosen.error), first + chosen.length);
        }
        error += drift;
        Self { pieces, period, rest, error, range: range.widened(error) }
    }

    /// A staircase that is nowhere below `steps`, which give the first sample and the value of each.
    pub(crate) fn above(steps: &[(usize, f64)], samples: usize, precision: Precision) -> Self {
        let rest = precision.largest();
        let level = |&(first, value): &(usize, f64)| Piece {
            first,
            scale: 0.0,
            coefficients: vec![precision.round_up(value.min(rest))],
        };
        let pieces = steps.iter().map(level).collect();
        Self { pieces, period: samples, rest, error: 0.0, range: Interval::ENTIRE }
    }

    /// How many numbers it takes to store.
    pub(super) fn numbers(&self) -> usize {
        self.pieces.iter().map(|piece| piece.coefficients.len() + OVERHEAD).sum()
    }
}

/// The fewest samples after which the `values` repeat to within `tolerance`, and how closely they do.
fn period(values: &[f64], tolerance: f64) -> (usize, f64) {
    let mut work = SEARCH_WORK * values.len();
    for period in 1..=values.len() / 2 {
        let mut misses =
            (period..values.len()).rev().map(|k| (values[k] - values[k % period]).abs());
        let largest = misses.try_fold(0.0_f64, |largest, miss| {
            work = work.checked_sub(1)?;
            (miss <= tolerance).then(|| largest.max(miss))
        });
        if let Some(largest) = largest {
            return (period, largest);
        }
    }
    (values.len(), 0.0)
}

/// About the longest start of `values` that one piece follows, by doubling and then bisection.
fn longest(values: &[f64], terms: usize, tolerance: f64, precision: Precision) -> Stretch {
    let mut best = Stretch::new(&values[..1], terms, precision);
    let mut failed = values.len() + 1;
    while failed - best.length > (best.length / 32).max(1) || failed > values.len() {
        let length = (2 * best.length).min(best.length.midpoint(failed));
        if length == best.length {
            break;
        }
        match Stretch::new(&values[..length], terms, precision) {
            longer if longer.error <= tolerance => best = longer,
            _ => failed = length,
        }
    }
    best
}

impl Stretch {
    /// Interpolates the samples nearest to Chebyshev's extreme points.
    fn new(values: &[f64], terms: usize, precision: Precision) -> Self {
        let (length, last) = (values.len(), values.len() as f64 - 1.0);
        let terms = terms.min(length);
        let scale = if terms > 1 { precision.round(2.0 / last) } else { 0.0 };
        let argument = |sample: usize| sample as f64 * scale - 1.0;
        let angle = |k: usize| std::f64::consts::PI * k as f64 / (terms - 1).max(1) as f64;
        let mut nodes: Vec<usize> =
            (0..terms).map(|k| (0.5 * last * (1.0 - angle(k).cos())).round() as usize).collect();
        nodes.dedup();
        let points: Vec<_> = nodes.iter().map(|&node| (argument(node), values[node])).collect();
        let coefficients: Vec<f64> =
            powers(&points).into_iter().map(|c| precision.round(c)).collect();

        let at = |t: f64| coefficients.iter().rfold(0.0, |sum, c| sum * t + c);
        let misses = values.iter().enumerate().map(|(k, value)| (at(argument(k)) - value).abs());
        // In Horner's rule cᵢ passes 2i + 1 roundings, and each of its i factors t has three more.
        let sizes = coefficients.iter().enumerate().map(|(i, c)| (5 * i + 1) as f64 * c.abs());
        let rounding = 1.001 * precision.unit() * sizes.sum::<f64>();
        let error = misses.fold(0.0, f64::max) + rounding + (2 * TERMS) as f64 * precision.tiny();
        Self { piece: Piece { first: 0, scale, coefficients }, length, error }
    }
}

/// The coefficients of the polynomial through `points`, lowest first, from Newton's divided differences.
fn powers(points: &[(f64, f64)]) -> Vec<f64> {
    let mut terms: Vec<f64> = points.iter().map(|point| point.1).collect();
    for level in 1..points.len() {
        for i in (level..points.len()).rev() {
            terms[i] = (terms[i] - terms[i - 1]) / (points[i].0 - points[i - level].0);
        }
    }
    for level in (0..points.len() - 1).rev() {
        for i in level..points.len() - 1 {
            terms[i] -= points[level].0 * terms[i + 1];
        }
    }
    terms
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// What the C computes.
    fn in_single(track: &Track, sample: usize) -> f64 {
        let sample = sample % track.period;
        let piece = &track.pieces[track.pieces.partition_point(|piece| piece.first <= sample) - 1];
        let t = (sample - piece.first) as f32 * piece.scale as f32 - 1.0;
        f64::from(piece.coefficients.iter().rfold(0.0, |sum, &c| sum * t + c as f32))
    }

    proptest! {
        #[test]
        fn the_error_holds_at_every_sample(
            offset in -1e3..1e3f64, rate in 0.001..1.0f64, jump in 0.0..1.0f64, digits in 2..9i32, samples in 1..600usize,
        ) {
            let value = |k: usize| offset + (rate * k as f64).sin() + if k > 200 { jump } else { 0.0 };
            let values: Vec<f64> = (0..samples).map(value).collect();
            let track = Track::new(&values, 0.0, 10f64.powi(-digits), Precision::Single);
            prop_assert!(track.error <= 1.25 * 10f64.powi(-digits).max(2.5e-7 * (offset.abs() + 2.0)));
            for (sample, value) in values.iter().enumerate() {
                prop_assert!((in_single(&track, sample) - value).abs() <= track.error);
            }
        }
    }

    #[test]
    fn a_periodic_signal_is_stored_once() {
        let values: Vec<f64> =
            (0..100_000).map(|k| (std::f64::consts::TAU * f64::from(k) / 400.0).sin()).collect();
        let track = Track::new(&values, 0.0, 1e-6, Precision::Single);
        assert!(track.period == 400 && track.numbers() < 100, "{}", track.numbers());
    }
}
