//! Readings that stay the same while the plant moves.

use std::ops::Range;

use super::innovations::Whitener;

/// Fewer equal readings than this count as wild values.
const SHORTEST: usize = 4;
/// A change of this many times the sensor's error is motion.
const MOVING: f64 = 4.0;
/// An innovation of this many deviations is abrupt.
const ABRUPT: f64 = 7.0;
/// A plant that starts or stops under a bounded force has changes that grow, away from the rest, as
/// 1, 3, 5 or faster. Changes that keep at least this ratio show no such thing.
const STEADY: f64 = 0.75;

/// The samples at which a sensor was frozen, as opposed to a plant that rested.
///
/// A plant can hit a stop at speed, or be knocked out of a rest. It can't leave a rest by a leap and go
/// on more slowly, as a sensor does that catches up. Nor does it do both of the first two.
pub(super) fn frozen(readings: &[f64], whitener: &Whitener, order: usize) -> Vec<Range<usize>> {
    let (unit, memory) = (whitener.resolution.max(whitener.noise_sd()), whitener.memory());
    let change = |sample: usize| (readings[sample] - readings[sample - 1]).abs();
    let is_abrupt = |sample: usize| {
        let near = whitener.apply(&readings[sample - memory..=sample + 1]);
        near.iter().any(|innovation| innovation.abs() > ABRUPT * whitener.sd)
    };
    let is_frozen = |&Range { start, end }: &Range<usize>| {
        if end - start < SHORTEST || start < memory || end + 3 > readings.len() {
            return false;
        }
        let (entry, [exit, next, later]) = (change(start), [0, 1, 2].map(|k| change(end + k)));
        let was_moving = entry > MOVING * unit;
        let leaps = exit > 2.0 * next + MOVING * unit && (was_moving || order > 1);
        // A leap between two rests is a slip.
        let goes_on =
            was_moving || readings[end..].iter().take(end - start).any(|&q| q != readings[end]);
        let at_speed_twice = order > 1
            && was_moving
            && entry > STEADY * change(start - 1)
            && next > (MOVING * unit).max(STEADY * later)
            && is_abrupt(start + 1);
        ((leaps && goes_on) || at_speed_twice) && is_abrupt(end)
    };
    let stays = readings.chunk_by(|a, b| a == b).scan(0, |start, stay| {
        *start += stay.len();
        Some(*start - stay.len()..*start)
    });
    // The first of the equal readings was still true.
    stays.filter(is_frozen).map(|stay| stay.start + 1..stay.end).collect()
}
