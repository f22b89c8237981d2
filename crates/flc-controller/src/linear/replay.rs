//! What a log's residuals would do to the loop.

use identify::Residuals;

use super::system::System;
use crate::error::ControlError;
use crate::pace::Pace;
use crate::task::conditions::gaussian_tail;
use crate::task::resolved::Task;

/// The outputs are read this many times in the loop's shortest time constant, or in every hold.
const READINGS: f64 = 10.0;
/// The most holds that are replayed: a day's log at 10 kHz.
const MAX_HOLDS: f64 = 1e9;
/// Enough holds to judge roughly how large the replay will be, however fast the rate.
const OPENING_HOLDS: f64 = 5e4;

/// How much of a log is replayed.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Extent {
    Whole,
    /// Only to steer a search. No bound may rest on it.
    Opening,
}

/// For each output, the larger of its peak and its Gaussian tail, when the residuals act as the
/// disturbance in the order recorded.
///
/// Each stretch follows on from the one before, since a restart from rest would hide a bias from a
/// slow loop. A log that is shorter than the task is repeated.
pub(super) fn replay(
    system: &System,
    residuals: &Residuals,
    extent: Extent,
    task: &Task,
    pace: &Pace,
) -> Result<Vec<f64>, ControlError> {
    let (period, rows) = (system.clock.period, residuals.runs.iter().map(Vec::len).sum::<usize>());
    let holds = ((rows as f64 * residuals.period_s).max(task.duration) / period).ceil();
    numerics::check::limit("samples to replay", holds, MAX_HOLDS)
        .map_err(|fault| ControlError::setting("rate", fault))?;
    let holds = if extent == Extent::Opening { holds.min(OPENING_HOLDS) } else { holds };
    let stride = (READINGS * period * system.law.fastest_rate()).recip().clamp(1.0, 64.0) as usize;

    let mut values = residuals.runs.iter().flatten().copied().cycle();
    let (mut value, mut left) = (0.0, 0.0);
    let (mut run, views) = (system.at_rest(), system.whole.views.rows().len());
    let (mut peaks, mut squares, mut readings) = (vec![0.0_f64; views], vec![0.0; views], 0.0);
    for hold in 0..holds as usize {
        pace.step(hold, holds as usize, 0.2)?;
        // Each row lasts until the next, and a hold gets their average.
        let (mut area, mut wanted) = (0.0, period.min(rows as f64 * residuals.period_s));
        let span = wanted;
        while left < wanted {
            (area, wanted) = (area + value * left, wanted - left);
            (value, left) = (values.next().unwrap_or(0.0), residuals.period_s);
        }
        left -= wanted;
        run.force((area + value * wanted) / span, 0.0);
        if hold % stride == 0 {
            for ((peak, square), output) in peaks.iter_mut().zip(&mut squares).zip(run.at_phases())
            {
                (*peak, *square) = (peak.max(output.abs()), *square + output * output);
            }
            readings += 1.0;
        }
        run.advance(&[]);
    }
    let tail = gaussian_tail(task.duration / residuals.period_s.max(period), task.delta);
    let sizes = peaks.iter().zip(&squares).map(|(peak, square)| {
        if square.is_finite() { peak.max(tail * (square / readings).sqrt()) } else { f64::INFINITY }
    });
    Ok(system.outputs.largest(sizes))
}

/// The larger of the residuals' own peak and their Gaussian tail.
pub(super) fn largest_residual(residuals: &Residuals, task: &Task) -> f64 {
    let all = || residuals.runs.iter().flatten();
    let mean_square = all().map(|value| value * value).sum::<f64>() / all().count().max(1) as f64;
    let tail = gaussian_tail(task.duration / residuals.period_s, task.delta);
    all().fold(tail * mean_square.sqrt(), |largest, value| largest.max(value.abs()))
}
