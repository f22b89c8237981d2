//! Fixed plants with everything fitted by default: the case that users are in.

use anyhow::Result;
use flc_controller::{Gains, Sampling, Task, certify};
use identify::LogOptions;
use numerics::Plant;
use plants::{Hardware, Multisine, PaperPlant, Pendulum, Recorder, ThirdOrder};
use rayon::prelude::*;
use rhogap::unobserved;

use crate::output::Output;
use crate::trial::{
    Outcome, Tally, as_logged, fit_by_default, from_log, from_table, pushed_loop, task,
};

type Feedback = dyn Fn(f64, &[f64], &mut [f64]) + Sync;

struct Case {
    name: &'static str,
    plant: Box<dyn Plant>,
    /// The feedback under which the data is recorded.
    feedback: Box<Feedback>,
    /// The root mean square of the excitation, and the top of its band in Hz.
    dither: (f64, f64),
    /// The noise on a table's highest derivative.
    noise: f64,
    /// The step of a log's position sensor.
    resolution: f64,
    /// One reference within the data, and one that leaves it.
    references: [&'static str; 2],
    gains: Gains,
}

fn cases() -> [Case; 3] {
    [
        Case {
            name: "paper",
            plant: Box::new(PaperPlant),
            feedback: Box::new(PaperPlant::prior_controller(5.0)),
            dither: (0.15, 2.0),
            noise: 0.5,
            resolution: 1e-4,
            references: ["2*sin(t)", "3.5*sin(t)"],
            gains: Gains { gain: 40.0, lambda: 5.0 },
        },
        Case {
            name: "pendulum",
            plant: Box::new(Pendulum::default()),
            feedback: Box::new(|_, x, u| u[0] = -0.2 * x[1]),
            dither: (1.0, 3.0),
            noise: 0.5,
            resolution: std::f64::consts::TAU / 8192.0,
            references: ["0.4*sin(3*t)", "2.5*sin(2*t)"],
            gains: Gains { gain: 40.0, lambda: 10.0 },
        },
        Case {
            name: "third order",
            plant: Box::new(ThirdOrder),
            feedback: Box::new(|_, _, u| u[0] = 0.0),
            dither: (1.0, 1.5),
            noise: 0.2,
            resolution: 1e-5,
            references: ["0.4*sin(1.5*t)", "3*sin(t)"],
            gains: Gains { gain: 20.0, lambda: 4.0 },
        },
    ]
}

pub(super) fn run(output: &Output, quick: bool) -> Result<()> {
    let seeds = if quick { 1 } else { 100 };
    let mut rows = Vec::new();
    for case in cases() {
        for raw in [false, true] {
            let trials = (0..seeds)
                .into_par_iter()
                .map(|seed| trial(&case, raw, seed))
                .collect::<Result<Vec<_>>>()?;
            for (index, condition) in conditions(raw).iter().enumerate() {
                let name = [case.name, if raw { "raw log" } else { "table" }, condition.name];
                rows.push(
                    Tally::new(trials.iter().map(|trial| trial[index])).row(&name.join("; ")),
                );
            }
        }
    }
    output.table("fixed-plants", &Tally::COLUMNS, rows)
}

/// How a task differs from the one with every default.
struct Condition {
    name: &'static str,
    /// Whether it has the reference that leaves the data.
    is_outside: bool,
    extrapolate: bool,
    /// Without a disturbance, nothing but the band stands between a fitted prior and a false certificate.
    is_disturbed: bool,
}

fn conditions(raw: bool) -> &'static [Condition] {
    const DEFAULTS: Condition = Condition {
        name: "within the data",
        is_outside: false,
        extrapolate: false,
        is_disturbed: true,
    };
    const ALL: [Condition; 4] = [
        DEFAULTS,
        Condition { name: "leaving the data", is_outside: true, ..DEFAULTS },
        Condition { name: "extrapolated", is_outside: true, extrapolate: true, ..DEFAULTS },
        Condition { name: "no disturbance", is_disturbed: false, ..DEFAULTS },
    ];
    &ALL[..if raw { 3 } else { 4 }]
}

fn trial(case: &Case, raw: bool, seed: u64) -> Result<Vec<Option<Outcome>>> {
    let (plant, dither) = (&*case.plant, Multisine::new(case.dither.0, 0.1..case.dither.1, seed));
    let policy = |t: f64, x: &[f64], u: &mut [f64]| {
        (case.feedback)(t, x, u);
        u[0] += dither.at(t);
    };
    let recorder = |rows, period| Recorder { seed, max_step: 5e-3, ..Recorder::new(rows, period) };
    let encoder = Hardware { delay: 0.007, resolution: case.resolution, noise_sd: 0.0 };
    let hardware = if raw { encoder } else { Hardware::default() };
    let data = if raw {
        from_log(
            recorder(3000, 0.01).log(plant, policy, hardware)?,
            &LogOptions { order: plant.order(), ..LogOptions::default() },
        )
    } else {
        from_table(recorder(500, 0.04).table(plant, policy, case.noise)?, plant)
    };
    let Some(model) = fit_by_default(data)? else {
        return Ok(vec![None; conditions(raw).len()]);
    };
    let outcome = |condition: &Condition| {
        let reference = case.references[usize::from(condition.is_outside)];
        let task = Task {
            disturbance: if condition.is_disturbed { Vec::new() } else { vec![0.0] },
            extrapolate: condition.extrapolate,
            seed,
            ..as_logged(&task(&[reference], case.gains, 4.0, Sampling::Continuous)?, &model)
        };
        let Ok(certificate) = certify(&model, &task, &unobserved)? else { return Ok(None) };
        let run = pushed_loop(plant, &model, &task, hardware, &certificate.disturbance)?;
        Ok(Some(Outcome::new(&certificate, &run)))
    };
    conditions(raw).iter().map(outcome).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// These tables show the least of gravity's bend, so their fits are the likeliest to go on straight.
    #[test]
    fn a_pendulum_far_beyond_its_table_stays_in_its_tube() {
        let [_, pendulum, _] = cases();
        let place = conditions(false).iter().position(|condition| condition.extrapolate).unwrap();
        for seed in [6, 43, 56] {
            assert!(!trial(&pendulum, false, seed).unwrap()[place].unwrap().violated, "{seed}");
        }
    }
}
