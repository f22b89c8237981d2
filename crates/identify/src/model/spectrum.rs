//! The spectra of a chain's residuals and of its inputs' effect, by Welch's method.

use std::f64::consts::{PI, TAU};

use gp_core::{GpError, Posterior, Rows};
use numerics::dot;

use crate::findings::LogFindings;
use crate::scalar::evenly;
use crate::screen::span::{centred, square};
use crate::validation::Spectrum;

/// The rows in a window: the most of which the stretches hold `FEWEST_WINDOWS` side by side.
const WIDTHS: [usize; 5] = [64, 48, 32, 24, 16];
const FEWEST_WINDOWS: usize = 6;
/// Enough windows for a smooth curve.
const MOST_WINDOWS: usize = 200;

/// `residuals` has an entry for each of the `log`'s `rows`. `None` if they are too few.
///
/// No window spans two stretches, since the jump between them would pass for excitation.
pub(super) fn spectrum(
    posterior: &Posterior,
    rows: &Rows,
    residuals: &[f64],
    log: &LogFindings,
) -> Result<Option<Spectrum>, GpError> {
    let period_s = log.sampling.row_period_s();
    let fits = |width: &usize| {
        log.stretches.iter().map(|rows| rows / width).sum::<usize>() >= FEWEST_WINDOWS
    };
    let Some(width) = WIDTHS.into_iter().find(fits) else { return Ok(None) };
    // The window is sin⁴, whose leakage falls quickly: the effect can be a thousand times the residuals.
    let taper: Vec<f64> =
        (0..width).map(|k| (PI * (k as f64 + 0.5) / width as f64).sin().powi(4)).collect();
    let wave = |bin: usize, phase: f64| -> Vec<f64> {
        let angle = |k: usize| TAU * (bin * k) as f64 / width as f64 + phase;
        taper.iter().enumerate().map(|(k, weight)| weight * angle(k).cos()).collect()
    };
    let waves: Vec<_> = (1..=width / 2).map(|bin| [wave(bin, 0.0), wave(bin, 0.5 * PI)]).collect();
    let add = |powers: &mut [f64], signal: &[f64]| {
        let signal = centred(signal);
        for (power, parts) in powers.iter_mut().zip(&waves) {
            *power += parts.iter().map(|part| dot(part, &signal).powi(2)).sum::<f64>();
        }
    };

    let (mut possible, mut first) = (Vec::new(), 0);
    for &length in &log.stretches {
        possible.extend((first..first + (length + 1).saturating_sub(width)).step_by(width / 4));
        first += length;
    }
    let starts = evenly(possible.len(), MOST_WINDOWS);
    let (mut residual, mut effect) = (vec![0.0; waves.len()], vec![0.0; waves.len()]);
    let (inputs, mut means) = (rows.inputs(), vec![0.0; rows.inputs() + 1]);
    for start in starts.iter().map(|&index| possible[index]) {
        posterior
            .means(&rows.x()[(start + width / 2) * rows.states()..][..rows.states()], &mut means)?;
        let window = rows.u()[start * inputs..][..width * inputs].chunks_exact(inputs);
        add(&mut effect, &window.map(|u| dot(&means[1..], u)).collect::<Vec<_>>());
        add(&mut residual, &residuals[start..start + width]);
    }
    let scale = 2.0 * period_s / (square(&taper) * starts.len() as f64);
    let [residual, effect] = [residual, effect]
        .map(|powers| powers.iter().map(|power| (scale * power).sqrt()).collect());
    Ok(Some(Spectrum { step_hz: (width as f64 * period_s).recip(), residual, effect }))
}
