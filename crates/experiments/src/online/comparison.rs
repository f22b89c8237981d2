//! Measurements against tracking error, for the event trigger and for a sweep of fixed periods.

use std::f64::consts::TAU;

use anyhow::Result;
use figures::{Colour, Figure, Layer, Panel};
use flc_controller::{
    ControlError, Controller, Feedback, Learning, Model, OnlineController, Sampling, Scenario,
    Tracking, simulate,
};
use plants::PaperPlant;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use rayon::prelude::*;

use super::setup::{tracking, untaught};
use crate::output::Output;

const RATE: f64 = 500.0;
const NOISES: [f64; 4] = [0.5, 0.15, 0.05, 0.015];
/// The time trigger's periods, in steps.
const PERIODS: [u32; 9] = [4, 8, 16, 32, 64, 128, 256, 512, 1024];
/// The event trigger's allowances, in deviations of the noise.
const ALLOWANCES: [f64; 3] = [1.0, 2.0, 4.0];
const LAPS: f64 = 10.0;
const MEASURES: [&str; 3] = ["worst error", "RMS error", "RMS error in the last lap"];

/// Measures at a fixed period, from the first step on, and keeps every row.
struct TimeTriggered {
    law: Controller<Model>,
    period: u32,
    step: u32,
}

impl Feedback for TimeTriggered {
    fn law(&self) -> (&Model, &Tracking) {
        self.law.law()
    }

    fn input(&mut self, t: f64, x: &[f64]) -> Result<&[f64], ControlError> {
        self.step = (t * RATE).round() as u32;
        self.law.input(t, x)
    }

    fn wants_measurement(&self) -> bool {
        self.step.is_multiple_of(self.period)
    }

    fn measured(&mut self, x: &[f64], u: &[f64], y: &[f64]) -> Result<(), ControlError> {
        let mut posterior = self.law.model().posteriors()[0].clone();
        posterior.add(x, u, y[0])?;
        self.law = Controller::new(Model::new(vec![posterior])?, self.law.tracking().clone())?;
        Ok(())
    }
}

/// Means over the seeds.
#[derive(Clone, Copy, Default)]
struct Score {
    measurements: f64,
    errors: [f64; 3],
}

fn errors(controller: &mut impl Feedback, noise: f64, seed: u64) -> Result<[f64; 3]> {
    // Every controller meets the same noise at the same step.
    let sensor = |t: f64, _: &[f64], out: &mut [f64]| {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        random.set_stream((t * RATE).round() as u64);
        out[0] = noise * random.sample::<f64, _>(StandardNormal);
    };
    let plain = Scenario::new(LAPS * TAU, Sampling::Sampled { rate: RATE, delay: 0.0 });
    let run =
        simulate(&PaperPlant, controller, &Scenario { measurement_noise: Some(&sensor), ..plain })?;
    let rms = |from: f64| {
        let late = &run.errors[2 * run.times.partition_point(|&t| t < from)..];
        (late.iter().step_by(2).map(|e| e * e).sum::<f64>() / (late.len() / 2) as f64).sqrt()
    };
    Ok([run.max_error[0], rms(0.0), rms((LAPS - 1.0) * TAU)])
}

fn averaged(
    seeds: u64,
    trial: impl Fn(u64) -> Result<(u64, [f64; 3])> + Sync + Send,
) -> Result<Score> {
    let mut mean = Score::default();
    for (measurements, errors) in
        (0..seeds).into_par_iter().map(trial).collect::<Result<Vec<_>>>()?
    {
        mean.measurements += measurements as f64 / seeds as f64;
        mean.errors.iter_mut().zip(errors).for_each(|(mean, error)| *mean += error / seeds as f64);
    }
    Ok(mean)
}

fn by_time(noise: f64, period: u32, seed: u64) -> Result<(u64, [f64; 3])> {
    let law = Controller::new(untaught(noise)?, tracking("2*sin(t)")?)?;
    let mut controller = TimeTriggered { law, period, step: 0 };
    let errors = errors(&mut controller, noise, seed)?;
    Ok((controller.law.model().posteriors()[0].rows().len() as u64, errors))
}

fn by_event(noise: f64, allowance: f64, seed: u64) -> Result<(u64, [f64; 3])> {
    let tracking = tracking("2*sin(t)")?;
    let learning = Learning::new(vec![allowance * noise / tracking.gains[0].gain], TAU);
    let mut controller = OnlineController::new(untaught(noise)?, tracking, learning)?;
    let errors = errors(&mut controller, noise, seed)?;
    Ok((controller.counts().measured, errors))
}

/// The fewest measurements with which the sweep reaches `error`, interpolated on log axes.
/// NaN if no period reaches it.
fn matching(sweep: &[Score], measure: usize, error: f64) -> f64 {
    let Some(index) = sweep.iter().rposition(|score| score.errors[measure] <= error) else {
        return f64::NAN;
    };
    let enough = sweep[index];
    sweep.get(index + 1).map_or(enough.measurements, |short| {
        let reached = enough.errors[measure];
        let share = (error / reached).ln() / (short.errors[measure] / reached).ln();
        enough.measurements * (short.measurements / enough.measurements).powf(share)
    })
}

pub(super) fn run(output: &Output, quick: bool) -> Result<()> {
    let (seeds, noises) = if quick { (1, &NOISES[2..3]) } else { (8, &NOISES[..]) };
    let mut panels = MEASURES.map(|name| {
        Panel::new("measurements", name).title("lines: by time; dots: by event").log_x().log_y()
    });
    let (mut scores, mut ratios) = (Vec::new(), Vec::new());
    for (&noise, colour) in noises.iter().zip(Colour::ALL) {
        let timed = PERIODS.map(|period| averaged(seeds, |seed| by_time(noise, period, seed)));
        let timed: Vec<Score> = timed.into_iter().collect::<Result<_>>()?;
        let events = ALLOWANCES.map(|size| averaged(seeds, |seed| by_event(noise, size, seed)));
        let events: Vec<Score> = events.into_iter().collect::<Result<_>>()?;
        for (period, score) in PERIODS.iter().zip(&timed) {
            scores.push((
                noise,
                "time",
                f64::from(*period) / RATE,
                score.measurements,
                score.errors,
            ));
        }
        for (allowance, score) in ALLOWANCES.iter().zip(&events) {
            scores.push((noise, "event", allowance * noise, score.measurements, score.errors));
            let shares =
                [0, 1, 2].map(|m| score.measurements / matching(&timed, m, score.errors[m]));
            ratios.push((noise, allowance * noise, score.measurements, shares));
        }
        for (measure, panel) in panels.iter_mut().enumerate() {
            let point = |score: &Score| (score.measurements, score.errors[measure]);
            *panel = std::mem::take(panel)
                .layer(
                    Layer::line(timed.iter().map(point))
                        .colour(colour)
                        .label(format!("noise {noise}")),
                )
                .layer(Layer::scatter(events.iter().map(point)).colour(colour).size(7.0));
        }
    }
    let columns =
        ["noise", "trigger", "period_or_allowance", "measurements", "worst", "rms", "rms_last_lap"];
    output.table("errors", &columns, scores)?;
    let columns =
        ["noise", "allowance", "measurements", "share_worst", "share_rms", "share_rms_last_lap"];
    output.table("shares", &columns, ratios)?;
    output.figure("measurements", &Figure::grid(3, panels))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn five_times_the_measurements_at_a_fixed_period_track_worse() -> Result<()> {
        let (few, by_event) = by_event(0.05, 2.0, 0)?;
        let (many, by_time) = by_time(0.05, (LAPS * TAU * RATE) as u32 / (5 * few as u32), 0)?;
        assert!(many >= 5 * few && by_event[0] < by_time[0], "{by_event:?} {by_time:?}");
        Ok(())
    }
}
