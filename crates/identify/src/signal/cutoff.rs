//! The filter's cutoff, chosen from the data. It is held as a stride: the samples in half its period.

use super::delay::{Alignment, align};
use super::filter::Taps;
use super::grid::Grid;
use super::instants::Instants;
use crate::refusal::Refusal;
use crate::screen::span::{centred, square};

/// A quarter of the sampling rate, which leaves room for the filter to roll off.
pub(super) const SHORTEST_STRIDE: f64 = 2.0;
/// Enough rows to measure a variance within a few percent.
const PROBE_ROWS: usize = 2000;
/// The cutoff is never lowered so far that fewer rows than this remain, per chain.
const FEWEST_ROWS: usize = 60;
/// A cutoff whose regression leaves less than this share of the variance needs no lowering.
const WELL_EXPLAINED: f64 = 0.02;
/// A lower cutoff must keep this share of the input's effect at the highest.
const EFFECT_KEPT: f64 = 0.7;
/// A higher cutoff keeps more of the dynamics, so it wins while within this factor of the best.
const ABOUT_AS_GOOD: f64 = 2.0;
/// The share of a first-order target's variance that may be the sensor's noise.
const NOISE_SHARE: f64 = 0.04;
/// Standard errors from zero at which the inputs' effect is plain, though many cutoffs were tried.
pub(super) const PLAIN: f64 = 10.0;

/// The stride, and the delay found at it. `enough` refuses too few rows for a regression.
pub(super) fn choose(
    grid: &Grid,
    order: usize,
    delay: Option<f64>,
    enough: impl Fn(usize) -> Result<(), Refusal>,
) -> Result<(f64, Alignment), Refusal> {
    let ladder = ladder(grid, order, delay.unwrap_or(0.0));
    let quiet = first_quiet(&ladder);
    let start = quiet + wasted_rungs(&ladder[quiet..]);

    // Coloured noise and structural modes pass the tests above, but no model of this form explains them.
    let mut tried: Vec<(f64, Alignment)> = Vec::new();
    for rows in &ladder[start..] {
        let rows = rows.moving_with_onsets();
        if tried.is_empty() {
            enough(rows.len())?;
        } else if rows.len() < FEWEST_ROWS * grid.periods.len() || enough(rows.len()).is_err() {
            break;
        }
        let alignment = align(&rows, delay);
        // A cutoff that filters the excitation away explains the rest trivially.
        if tried
            .first()
            .is_some_and(|(_, top)| alignment.input_effect < EFFECT_KEPT * top.input_effect)
        {
            break;
        }
        let done = alignment.unexplained < WELL_EXPLAINED;
        tried.push((rows.stride, alignment));
        if done {
            break;
        }
    }
    let best = tried.iter().map(|(_, found)| found.unexplained).fold(f64::INFINITY, f64::min);
    let chosen = tried.iter().position(|(_, found)| found.unexplained <= ABOUT_AS_GOOD * best);
    Ok(tried.swap_remove(chosen.unwrap_or(0)))
}

/// The other strides, each with its delay, at which the inputs' effect is plain. The plainest comes first.
///
/// The rules of [`choose`] look at the noise and not at g. Where they leave g in doubt, g decides.
pub(super) fn alternatives(
    grid: &Grid,
    order: usize,
    delay: Option<f64>,
    enough: impl Fn(usize) -> Result<(), Refusal>,
) -> Vec<(f64, Alignment)> {
    let ladder = ladder(grid, order, delay.unwrap_or(0.0));
    let moving =
        ladder.iter().map(Instants::moving_with_onsets).filter(|rows| enough(rows.len()).is_ok());
    let aligned = moving.map(|rows| (rows.stride, align(&rows, delay)));
    let is_plain =
        |(_, found): &(f64, Alignment)| found.significance > PLAIN && found.doubt.is_none();
    let mut found: Vec<_> = aligned.filter(is_plain).collect();
    found.sort_by(|a, b| b.1.significance.total_cmp(&a.1.significance));
    found
}

/// Refuses if the noise has pushed the cutoff down into the plant's own motion. What is left is
/// then too narrow a band to tell g from the delay.
pub(super) fn require_motion_kept(rows: &Instants) -> Result<(), Refusal> {
    /// The share of a position's variance that the filter may remove.
    const MOST_LOST: f64 = 0.01;
    let rows = rows.at_most(PROBE_ROWS);
    // At order 1 a rough input makes the position itself rough, and losing that is harmless.
    for chain in (0..rows.grid.periods.len()).filter(|_| rows.order > 1) {
        let lost = rows.motion_lost(chain);
        if lost > MOST_LOST {
            return Err(Refusal::TooNoisy {
                position: chain + 1,
                cutoff_hz: rows.cutoff_hz(),
                lost,
            });
        }
    }
    Ok(())
}

/// Rows at cutoffs that fall by about √2, from the highest down.
fn ladder(grid: &Grid, order: usize, delay: f64) -> Vec<Instants<'_>> {
    let rung = |k: i32| {
        Instants::new(
            grid,
            order,
            (SHORTEST_STRIDE * 2.0_f64.powf(f64::from(k) / 2.0)).round(),
            delay,
        )
    };
    let lower = (1..).map(rung).take_while(|rows| rows.len() >= FEWEST_ROWS * grid.periods.len());
    std::iter::once(rung(0)).chain(lower).collect()
}

/// The largest share that the sensor's noise has in the variance of this derivative of a position.
pub(super) fn noise_share(rows: &Instants, derivative: usize) -> f64 {
    let (rows, noise) = (rows.at_most(PROBE_ROWS), &rows.grid.noise);
    let scale = rows.grid.period_s.powi(-(derivative as i32));
    let gain = Taps::noise_gain(&[(scale, &Taps::derivative(rows.stride, derivative))])
        * rows.len() as f64;
    let share = |chain| gain * noise[chain] / square(&centred(&rows.derivative(chain, derivative)));
    (0..noise.len()).map(share).fold(0.0, f64::max)
}

/// The first rung at which sensor noise is a small share of every target's variance, or, if there
/// is none, not far from the smallest share.
fn first_quiet(ladder: &[Instants]) -> usize {
    let order = ladder[0].order;
    // Noise climbs more steeply with the cutoff at higher orders, so less is gained by admitting it.
    let allowed = NOISE_SHARE / (order * order) as f64;
    let mut shares = Vec::new();
    for rows in ladder {
        let worst = noise_share(rows, order);
        if worst <= allowed {
            return shares.len();
        }
        shares.push(worst);
    }
    let least = shares.iter().copied().fold(f64::INFINITY, f64::min);
    shares.iter().position(|&share| share <= ABOUT_AS_GOOD * least).unwrap_or(0)
}

/// How many rungs to skip because they would add only noise to a motion that is far slower. The cutoff
/// then follows the motion, and not the rate, so a faster log of the same motion gives no worse rows.
fn wasted_rungs(ladder: &[Instants]) -> usize {
    /// The cutoff stays this many rungs above the lowest that still passes the whole target.
    const HEADROOM: usize = 2;
    /// A cutoff passes the whole target if the octave above it holds less than this share of the variance,
    /// and all that it removes is no more than that and the noise.
    const LOST: f64 = 5e-3;
    /// A slow encoder's rounding isn't white, and can be this many times what its level predicts.
    const NOISE_DOUBT: f64 = 3.0;
    /// The rows that are left for each chain, at the least. A step test has its few in the steps.
    const PLENTY: usize = 500;
    let order = ladder[0].order;
    let lost = |rung: usize, higher: usize| {
        let low = ladder[rung].at_most(PROBE_ROWS);
        let high = Instants { stride: ladder[higher].stride, ..low.clone() };
        let share = |chain| {
            let (low, high) = (low.derivative(chain, order), high.derivative(chain, order));
            let lost: f64 = low.iter().zip(&high).map(|(low, high)| (low - high).powi(2)).sum();
            lost / square(&centred(&high))
        };
        (0..low.grid.periods.len()).map(share).fold(0.0, f64::max)
    };
    let allowed = LOST + NOISE_DOUBT * noise_share(&ladder[0], order);
    let harmless = (1..ladder.len()).take_while(|&rung| lost(rung, 0) < allowed).count();
    let plenty = PLENTY * ladder[0].grid.periods.len();
    let is_enough = |&rung: &usize| {
        ladder[rung - HEADROOM].untapered().len() >= plenty && lost(rung, rung - 2) < LOST
    };
    let lowest = (HEADROOM + 1..=harmless).rev().find(is_enough);
    lowest.map_or(0, |rung| rung - HEADROOM)
}
