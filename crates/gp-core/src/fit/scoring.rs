//! Newton's method for the logarithms of variances, with the average information as its curvature.
//!
//! Source: Gilmour, Thompson and Cullis (1995). The covariance is about linear in each variance, and in
//! each 1/l², so a step is a relative change of those. One that vanishes gets there in a few steps, where
//! a search in logarithms would creep after it.

use faer::Mat;
use numerics::{dot, small};

use super::minimise::Range;
use crate::error::GpError;

const MAX_EVALUATIONS: usize = 60;
/// Marquardt's damping: its least, its value after a first failure, and where the search gives up.
const DAMPING: (f64, f64, f64) = (1e-6, 0.1, 1e3);
/// A variance that is heading for zero goes there at once, if the cost's slope along it is below this.
const FAINT: f64 = 0.02;
/// The most that the logarithm of a variance moves in one step, unless it is that faint.
const LONGEST_STEP: f64 = 4.0;
/// After a gain below this, the change in the gradient corrects the curvature.
const NEAR_OPTIMUM: f64 = 3.0;

/// A cost's gradient and curvature.
pub(super) struct Slopes {
    pub(super) gradient: Vec<f64>,
    pub(super) curvature: Mat<f64>,
}

/// Gives the cost where it can be computed, and with it the slopes if it is below the second argument.
pub(super) type Probe<'a> =
    &'a dyn Fn(&[f64], f64) -> Result<Option<(f64, Option<Slopes>)>, GpError>;

/// The least cost found from `start`, and where. A parameter times its entry in `powers` is the logarithm of a variance.
pub(super) fn score(
    probe: Probe,
    start: &[f64],
    ranges: &[Range],
    powers: &[f64],
    tolerance: f64,
) -> Result<Option<(f64, Vec<f64>)>, GpError> {
    let mut at: Vec<f64> = start.iter().zip(ranges).map(|(x, r)| x.clamp(r.lo, r.hi)).collect();
    let Some((mut cost, Some(mut slopes))) = probe(&at, f64::INFINITY)? else { return Ok(None) };
    let mut damping = DAMPING.0;
    for _ in 1..MAX_EVALUATIONS {
        let (next, promised) = step(&at, &slopes, ranges, powers, damping);
        if promised.is_nan() || promised < 0.1 * tolerance || damping > DAMPING.2 {
            break;
        }
        let Some((lower, found)) = probe(&next, cost - tolerance)?.filter(|own| own.0 < cost)
        else {
            damping = (10.0 * damping).max(DAMPING.1);
            continue;
        };
        let (gain, from) = (cost - lower, std::mem::replace(&mut at, next));
        cost = lower;
        let found = match found {
            None if promised > 10.0 * tolerance => probe(&at, f64::INFINITY)?.and_then(|own| own.1),
            found => found,
        };
        let Some(mut found) = found else { break };
        if gain < NEAR_OPTIMUM {
            correct(&mut found, &slopes.gradient, &from, &at);
        }
        slopes = found;
        damping = if gain < 0.25 * promised {
            (3.0 * damping).max(0.1 * DAMPING.1)
        } else {
            (0.1 * damping).max(DAMPING.0)
        };
    }
    Ok(Some((cost, at)))
}

/// The next parameters, and the fall in the cost that its quadratic model promises there.
fn step(
    at: &[f64],
    slopes: &Slopes,
    ranges: &[Range],
    powers: &[f64],
    damping: f64,
) -> (Vec<f64>, f64) {
    let size = at.len();
    let gradient: Vec<f64> = slopes.gradient.iter().zip(powers).map(|(g, p)| g / p).collect();
    let plain = |i: usize, j: usize| slopes.curvature[(i, j)] / (powers[i] * powers[j]);
    let damped = Mat::from_fn(size, size, |i, j| {
        if i == j { plain(i, i).max(1e-100) * (1.0 + damping) } else { plain(i, j) }
    });
    // How far each variance's logarithm may fall and rise.
    let room = |i: usize| {
        let [a, b] = [ranges[i].lo, ranges[i].hi].map(|end| (end - at[i]) * powers[i]);
        (a.min(b), a.max(b))
    };
    let is_faint = |i: usize| gradient[i].abs() < FAINT && plain(i, i) < FAINT;
    let limits = (0..size).map(|i| {
        let (fall, rise) = room(i);
        (fall.sinh().max(-1.0), if is_faint(i) { rise } else { rise.min(LONGEST_STEP) }.sinh())
    });
    let changes = least_within(&gradient, &damped, &limits.collect::<Vec<_>>());
    let pull = |i: usize| (0..size).map(|j| plain(i, j) * changes[j]).sum::<f64>();
    let promised = -(0..size).map(|i| changes[i] * (gradient[i] + 0.5 * pull(i))).sum::<f64>();
    let moved = |i: usize| {
        let log = if changes[i] > -1.0 {
            changes[i].asinh()
        } else if is_faint(i) {
            room(i).0
        } else {
            // The model stops at zero, and how far past it the step would go tells how near to get.
            (-(gradient[i] + pull(i) + plain(i, i)) / damped[(i, i)])
                .min(-1.0)
                .asinh()
                .max(-LONGEST_STEP)
        };
        (at[i] + log / powers[i]).clamp(ranges[i].lo, ranges[i].hi)
    };
    ((0..size).map(moved).collect(), promised)
}

/// Lowers gᵀd + ½ dᵀH d from d = 0. Each entry that meets one of its `limits` stays there.
fn least_within(gradient: &[f64], curvature: &Mat<f64>, limits: &[(f64, f64)]) -> Vec<f64> {
    let size = gradient.len();
    let wall = |i: usize, direction: f64| if direction < 0.0 { limits[i].0 } else { limits[i].1 };
    let mut free: Vec<usize> = (0..size).filter(|&i| wall(i, -gradient[i]) != 0.0).collect();
    let (mut changes, unit) = (vec![0.0; size], |i: usize| curvature[(i, i)].sqrt());
    while !free.is_empty() {
        let entry = |i: usize, j: usize| curvature[(i, j)] / (unit(i) * unit(j));
        let mut matrix: Vec<f64> =
            free.iter().flat_map(|&i| free.iter().map(move |&j| entry(i, j))).collect();
        let slope = |i: usize| gradient[i] + dot(curvature.col_as_slice(i), &changes);
        let mut direction: Vec<f64> = free.iter().map(|&i| -slope(i) / unit(i)).collect();
        small::solve(free.len(), &mut matrix, &mut direction);
        direction.iter_mut().zip(&free).for_each(|(along, &i)| *along /= unit(i));
        let shares = free.iter().zip(&direction).map(|(&i, &d)| (wall(i, d) - changes[i]) / d);
        let first = shares.enumerate().filter(|own| own.1 < 1.0).min_by(|a, b| a.1.total_cmp(&b.1));
        let share = first.map_or(1.0, |first| first.1.max(0.0));
        free.iter().zip(&direction).for_each(|(&i, along)| changes[i] += share * along);
        let Some((place, _)) = first else { break };
        let stopped = free.remove(place);
        changes[stopped] = wall(stopped, direction[place]);
    }
    changes
}

/// The update of Broyden, Fletcher, Goldfarb and Shanno, for a step `from` one point `to` another. The
/// average information is the true curvature only for targets that are drawn from the prior.
fn correct(slopes: &mut Slopes, earlier_gradient: &[f64], from: &[f64], to: &[f64]) {
    let Slopes { gradient, curvature } = slopes;
    let size = gradient.len();
    // A long move, or one that the cost hardly feels, says nothing about the curvature here.
    let tells = |i: usize| {
        (f64::MIN_POSITIVE..1.0).contains(&(to[i] - from[i]).abs()) && curvature[(i, i)] > FAINT
    };
    let masked = |values: &dyn Fn(usize) -> f64| -> Vec<f64> {
        (0..size).map(|i| if tells(i) { values(i) } else { 0.0 }).collect()
    };
    let (moved, change) =
        (masked(&|i| to[i] - from[i]), masked(&|i| gradient[i] - earlier_gradient[i]));
    let expected: Vec<f64> = (0..size).map(|i| dot(curvature.col_as_slice(i), &moved)).collect();
    let (found, modelled) = (dot(&moved, &change), dot(&moved, &expected));
    if found > 0.1 * modelled && found < 10.0 * modelled {
        *curvature += Mat::from_fn(size, size, |i, j| {
            change[i] * change[j] / found - expected[i] * expected[j] / modelled
        });
    }
}
