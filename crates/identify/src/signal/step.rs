//! The step of a sensor, from its raw readings.
//!
//! Changes between readings are whole numbers of steps, whatever the offset or the gear ratio. Printing
//! the readings to a few digits blurs that, so the test is statistical: the step is the largest length
//! at which the changes stay in phase.

use std::f64::consts::TAU;

use crate::scalar::{evenly, range};

/// Enough changes to tell a step from chance by a wide margin.
const MOST_CHANGES: usize = 4000;
/// Fewer changes, or fewer neighbours, than this could fit a step by chance.
const FEWEST: usize = 20;
/// The least coherence of a step: the mean of cos(2π change/step). Digits of size p leave
/// sinc²(πp/step), so this finds steps of 2.3 digits or more.
const COHERENT: f64 = 0.5;
/// The same for a guess, which is made from a few noisier lengths.
const PROMISING: f64 = 0.25;
/// A guess looks at lengths of up to this many steps, and at no more than `GUESS_LENGTHS` of them.
const GUESS_REACH: f64 = 4.5;
const GUESS_LENGTHS: usize = 64;
/// The ratio of neighbouring guesses. Over their reach, one of them stays within a tenth of a step.
const GUESS_RATIO: f64 = 1.04;
/// Half of a real sensor's changes of speed are an odd number of steps. A plant that switches between
/// two speeds makes none.
const LEAST_ODD: f64 = 0.2;
/// Neighbours that were each reached this often have no value between them that was missed by chance.
const WELL_VISITED: usize = 6;
/// The most readings that are sorted to find such neighbours.
const MOST_VISITS: usize = 200_000;
/// The share of those neighbours that must be evenly spaced, to within a digit.
const EVEN: f64 = 0.95;
/// A smaller mean gap than this many digits could be the work of a few missed values.
const LEAST_MEAN_GAP: f64 = 1.15;

/// The step of the sensor that gave these runs of readings, or 0 if none shows.
pub(super) fn step(runs: &[&[f64]]) -> f64 {
    let changes = changes(runs);
    let sorted = |lengths: &mut dyn Iterator<Item = f64>| {
        let mut lengths: Vec<f64> = lengths.map(f64::abs).filter(|&length| length > 0.0).collect();
        lengths.sort_unstable_by(f64::total_cmp);
        lengths
    };
    // A fast shaft has no short changes, but their differences are short, in time or in order of size.
    let speeds = sorted(&mut changes.iter().map(|[_, after]| *after));
    let bends = sorted(&mut changes.iter().map(|[before, after]| after - before));
    let gaps = sorted(&mut speeds.array_windows().map(|[low, high]| high - low));

    // Anything finer is the rounding of the numbers themselves.
    let largest = runs.iter().copied().flatten().fold(0.0, |most, value| value.abs().max(most));
    let finest = (1e3 * f64::EPSILON * largest).max(f64::MIN_POSITIVE);
    let coarsest = speeds.last().map_or(0.0, |longest| GUESS_RATIO * longest);
    let guesses = std::iter::successors(Some(coarsest), |guess| Some(guess / GUESS_RATIO));
    let found = guesses.take_while(|&guess| guess > finest).find_map(|guess| {
        let promising = [&speeds, &bends, &gaps].into_iter().filter(|pool| promises(pool, guess));
        promising
            .map(|pool| {
                [pool, &speeds, &speeds].into_iter().fold(guess, |step, pool| refined(step, pool))
            })
            .find(|&step| explains(step, &speeds, &changes))
    });
    found.map_or(0.0, |step| step * digits_per_step(runs, step))
}

/// Pairs of consecutive changes, where the reading moves and doesn't wrap.
fn changes(runs: &[&[f64]]) -> Vec<[f64; 2]> {
    let wrap = 0.5 * runs.iter().map(|run| range(run)).fold(0.0, f64::max);
    let pairs = runs.iter().flat_map(|run| run.array_windows()).map(|[a, b, c]| [b - a, c - b]);
    let moves = |pair: &[f64; 2]| *pair != [0.0; 2] && pair.iter().all(|one| one.abs() <= wrap);
    let all: Vec<[f64; 2]> = pairs.filter(moves).collect();
    evenly(all.len(), MOST_CHANGES).into_iter().map(|index| all[index]).collect()
}

/// Whether the sorted lengths of a few steps are about whole numbers of them.
fn promises(lengths: &[f64], step: f64) -> bool {
    let [start, end] = [0.5, GUESS_REACH].map(|k| lengths.partition_point(|&l| l < k * step));
    let some: Vec<f64> =
        evenly(end - start, GUESS_LENGTHS).into_iter().map(|k| lengths[start + k]).collect();
    some.len() >= FEWEST && coherence(&some, step) > PROMISING
}

/// A reading that changes at all changes by a step, so a shorter length counts fully against.
fn coherence(lengths: &[f64], step: f64) -> f64 {
    let phase =
        |&length: &f64| if length < 0.5 * step { -1.0 } else { (TAU * length / step).cos() };
    lengths.iter().map(phase).sum::<f64>() / lengths.len() as f64
}

/// Least squares on ever longer lengths, each counted in the steps that the shorter ones gave.
fn refined(mut step: f64, lengths: &[f64]) -> f64 {
    let (mut along, mut weight) = (0.0, 0.0);
    let mut rest = &lengths[lengths.partition_point(|&length| length < 0.5 * step)..];
    while let Some(&shortest) = rest.first() {
        let reach = 1.5 * shortest.max(step);
        let (batch, longer) = rest.split_at(rest.partition_point(|&length| length <= reach));
        for length in batch {
            let count = (length / step).round();
            along += count * length;
            weight += count * count;
        }
        (step, rest) = (along / weight, longer);
    }
    step
}

/// Whether the changes are whole steps because of the sensor, and not because the speed is steady.
fn explains(step: f64, speeds: &[f64], changes: &[[f64; 2]]) -> bool {
    let (mut bends, mut odd, mut explained, mut left) = (0, 0, 0.0, 0.0);
    for [before, after] in changes.iter().map(|pair| pair.map(|change| change / step)) {
        let bend = after.round() - before.round();
        bends += usize::from(bend != 0.0);
        odd += usize::from(bend % 2.0 != 0.0);
        explained += bend * bend;
        left += (after - before - bend).powi(2);
    }
    bends >= FEWEST
        && odd as f64 >= LEAST_ODD * bends as f64
        && left < 0.5 * explained
        && coherence(speeds, step) > COHERENT
}

/// A step of one or two printed digits passes for the `digit` itself, but some values never occur.
/// This is the mean gap between those that do, in digits, or 1 if the readings don't show it.
fn digits_per_step(runs: &[&[f64]], digit: f64) -> f64 {
    let visits = runs.iter().flat_map(|run| run.chunk_by(|a, b| a == b)).map(|stay| stay[0]);
    let mut visits: Vec<f64> = visits.take(MOST_VISITS).collect();
    visits.sort_unstable_by(f64::total_cmp);
    let values: Vec<&[f64]> = visits.chunk_by(|a, b| a == b).collect();
    let gaps: Vec<f64> = (values.array_windows())
        .filter(|pair| pair.iter().all(|visits| visits.len() >= WELL_VISITED))
        .map(|[low, high]| ((high[0] - low[0]) / digit).round())
        .collect();
    let mean_if_even = |shorter: f64| {
        let even: Vec<f64> =
            gaps.iter().copied().filter(|gap| (shorter..=shorter + 1.0).contains(gap)).collect();
        let enough = even.len() >= FEWEST && even.len() as f64 >= EVEN * gaps.len() as f64;
        enough.then(|| even.iter().sum::<f64>() / even.len() as f64)
    };
    [1.0, 2.0]
        .into_iter()
        .find_map(mean_if_even)
        .filter(|&mean| mean > LEAST_MEAN_GAP)
        .unwrap_or(1.0)
}
