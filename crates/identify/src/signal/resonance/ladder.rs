//! The search over modes, for each input.

use std::f64::consts::{PI, TAU};

use super::band::{excited_frequencies, narrowed};
use super::distortion::distortion;
use super::drive::{Drive, Mode, excerpts};
use super::trial::{Misfit, Trial};
use crate::evidence::Resonance;
use crate::scalar::minimise;
use crate::screen::regression::Regression;
use crate::signal::instants::Instants;

/// The rows that are used for one chain. Several chains have far more terms, so they get fewer.
const MOST_ROWS: usize = 12_000;
/// The ratio of neighbouring frequencies on the ladder: four to the octave.
const RUNG: f64 = 1.189_207_115_002_721;
/// The ladder starts at this share of the input's typical frequency. Every lower mode acts alike.
const LOWEST: f64 = 0.25;
/// The ladder ends at this many times the excited frequency, where a mode bends the response by 0.1%. Neither
/// the filters nor the regression's form are true to less.
const HIGHEST: f64 = 32.0;
/// The damping of steel and its joints.
const LIGHT_DAMPING: f64 = 0.02;
/// A peak that the filter passes is also tried this wide, so that no mode can fall between two rungs.
const MODERATE_DAMPING: f64 = 0.15;
/// A light load with much friction. Such a mode bends the response a third less, and has little peak.
const HEAVY_DAMPING: f64 = 0.4;
/// Where the wide peak leaves this many times the rigid misfit, the narrow one is not tried.
const HOPELESS: f64 = 2.0;
/// The filter passes nothing above this many times its cutoff.
const STOPBAND: f64 = 1.7;
/// How often the gap above the last rung that is ruled out is halved.
const BISECTIONS: usize = 2;
/// The share of the frequency found that is reported. The bend goes as 1/ω², so a mode is still
/// covered if the regression's errors, or heavy damping, hide a third of its effect.
const MARGIN: f64 = 0.8;
/// A mode is plainly seen if it leaves at most this share of what a rigid plant leaves. Friction or a
/// dead zone can favour a mode by far more than chance, but a mode explains little of them.
const PLAIN: f64 = 0.5;
/// It must also explain this share of the input's effect. On a very clean log, the fits' own errors of
/// about 0.1% can be most of what is left.
const SLIGHTEST: f64 = 0.002;
/// The share of its frequency to which such a mode is placed.
const PRECISION: f64 = 0.01;

/// What the log says of a mode after any of its inputs. `delay` is in samples.
pub(crate) fn resonance(rows: &Instants, delay: f64) -> Resonance {
    /// With fewer rows than this, the scatter between blocks can't be measured.
    const FEWEST_ROWS: usize = 20;
    let rows = &rows.untapered();
    if rows.len() < FEWEST_ROWS {
        return Resonance { ruled_out_below_hz: 0.0, seen_hz: None };
    }
    let excited = excited_frequencies(rows, delay);
    let rows = &narrowed(rows, &excited, delay);
    let chains = rows.grid.periods.len();
    let excerpts = excerpts(rows, MOST_ROWS / (chains * chains));
    let at = excerpts.iter().flat_map(|excerpt| excerpt.at.iter().copied()).collect();
    let rows = &Instants { at, ..*rows };
    let data = rows.columns(delay);
    let regression = Regression::new(&data, &rows.grid.periods);
    let (step, varies) = (rows.step() as f64, regression.gain_varies(&data.inputs));
    // One turn a sample, in radians per row.
    let sampling = TAU * step;
    let hertz = |frequency: f64| frequency / sampling / rows.grid.period_s;

    let of_input = |input: usize| {
        let others = regression.without_input(&data.inputs, input, varies).with(distortion(
            rows,
            input,
            delay,
            &data.inputs[input],
        ));
        let drive = Drive::new(&excerpts, input, delay);
        let trial = Trial::new(drive, others, regression.targets());
        // The hold folds a mode above the sampling rate back into the band, which the fits ignore.
        let highest = sampling.min(HIGHEST * excited[input] * step);
        search(&trial, highest, (delay - 0.5) / step, step.recip())
    };
    let found: Vec<Finding> = (0..data.inputs.len()).map(of_input).collect();
    let ruled_out = found.iter().map(|found| found.ruled_out).fold(f64::INFINITY, f64::min);
    // An input that isn't held between the rows looks like a mode above the Nyquist frequency.
    let seen = found.iter().filter_map(|found| found.seen).filter(|&seen| seen < 0.5 * sampling);
    Resonance {
        ruled_out_below_hz: hertz(MARGIN * ruled_out),
        seen_hz: seen.reduce(f64::min).map(hertz),
    }
}

/// In radians per row.
struct Finding {
    /// Every mode up to here is contradicted.
    ruled_out: f64,
    seen: Option<f64>,
}

/// A lag of τ multiplies the response by about 1 − (Ωτ)²/2, so it can hide a mode's bend. It also looks
/// like a delay, so it is no longer than `spare_delay`, the delay that was found less the hold's.
///
/// A computer needs up to one `sample` to send its command. That much of the delay is taken for a lag
/// only if the response bends, since a lag and a mode would otherwise have to cancel exactly.
fn search(trial: &Trial, highest: f64, spare_delay: f64, sample: f64) -> Finding {
    let usual = Ladder::new(trial, highest, spare_delay - sample);
    let lagging = trial.fit(None, spare_delay);
    let bends = [usual.best(), &lagging].iter().any(|bent| usual.rigid.is_contradicted(bent));
    if bends { Ladder::new(trial, highest, spare_delay).finding() } else { usual.finding() }
}

/// The fits with a mode at each of a range of frequencies, and with none.
struct Ladder<'a> {
    trial: &'a Trial<'a>,
    spare_delay: f64,
    /// From the lowest frequency up.
    rungs: Vec<(f64, Misfit)>,
    rigid: Misfit,
}

impl<'a> Ladder<'a> {
    fn new(trial: &'a Trial, highest: f64, spare_delay: f64) -> Self {
        let rigid = trial.fit(None, spare_delay);
        let mut ladder = Self { trial, spare_delay, rungs: Vec::new(), rigid };
        // An input that doesn't vary in the excerpts has no typical frequency, and gets no rungs.
        let lowest = LOWEST * trial.frequency.clamp(PI / MOST_ROWS as f64, PI);
        let downwards = std::iter::successors(Some(highest), |frequency| Some(frequency / RUNG));
        let frequencies = downwards.take_while(|&frequency| frequency >= lowest);
        ladder.rungs = frequencies.map(|frequency| (frequency, ladder.fit(frequency))).collect();
        ladder.rungs.reverse();
        ladder
    }

    /// The best fit with a mode at this frequency, of those dampings that could make a difference.
    fn fit(&self, frequency: f64) -> Misfit {
        let damped = |damping| self.trial.fit(Some(Mode { frequency, damping }), self.spare_delay);
        let wide = (frequency < STOPBAND * PI).then(|| damped(MODERATE_DAMPING));
        let hopeless = wide.as_ref().is_some_and(|wide| wide.size > HOPELESS * self.rigid.size);
        // Damping adds a delay of 2ζ/ω, for which there must be room.
        let room = 2.0 * HEAVY_DAMPING / frequency <= self.spare_delay;
        let others = [(!hopeless).then_some(LIGHT_DAMPING), room.then_some(HEAVY_DAMPING)];
        let fits = wide.into_iter().chain(others.into_iter().flatten().map(damped));
        fits.min_by(|a, b| a.size.total_cmp(&b.size)).unwrap_or_else(|| damped(LIGHT_DAMPING))
    }

    /// The rung that fits best, if it is better than no mode.
    fn likeliest(&self) -> Option<&(f64, Misfit)> {
        let better = self.rungs.iter().filter(|(_, misfit)| misfit.size < self.rigid.size);
        better.min_by(|a, b| a.1.size.total_cmp(&b.1.size))
    }

    fn best(&self) -> &Misfit {
        self.likeliest().map_or(&self.rigid, |(_, misfit)| misfit)
    }

    fn finding(&self) -> Finding {
        let slightest = SLIGHTEST.powi(2) * self.trial.size_of_targets();
        let most = (PLAIN * self.rigid.size).min(self.rigid.size - slightest);
        let plain = self.likeliest().filter(|(_, misfit)| misfit.size < most);
        let seen =
            plain.filter(|(_, misfit)| self.rigid.is_contradicted(misfit)).map(|&(near, _)| {
                minimise(near / RUNG, near * RUNG, PRECISION * near, |frequency| {
                    self.fit(frequency).size
                })
            });
        Finding { ruled_out: self.ruled_out().min(seen.unwrap_or(f64::INFINITY)), seen }
    }

    fn ruled_out(&self) -> f64 {
        let best = self.best();
        let count =
            self.rungs.iter().take_while(|(_, misfit)| misfit.is_contradicted(best)).count();
        let Some(&(mut low, _)) = self.rungs[..count].last() else { return 0.0 };
        let Some(&(mut high, _)) = self.rungs.get(count) else { return low };
        for _ in 0..BISECTIONS {
            let middle = (low * high).sqrt();
            if self.fit(middle).is_contradicted(best) { low = middle } else { high = middle }
        }
        low
    }
}
