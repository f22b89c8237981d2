//! How often `check` and the monitor are right on the simulated rigs. Prints the tables of `docs/check.md`.
//!
//! Its arguments are the models to fit for each rig, and the later logs of each kind for each model.

#![allow(clippy::print_stdout, reason = "the tables are its output")]

use std::error::Error;

use plants::{Friction, RawLog, Recording, Rig, StandardRig};
use rhogap::{
    CheckConditions, Clock, Data, Fit, FitSettings, LogOptions, Reference, Run, TaskSettings,
    unobserved,
};

const LATER_S: f64 = 10.0;
/// A jam should be flagged within this time.
const PROMPTLY_S: f64 = 0.1;

/// How many trials came out right, of how many.
#[derive(Clone, Copy, Default)]
struct Count(usize, usize);

impl Count {
    fn add(&mut self, is_right: bool) {
        *self = Self(self.0 + usize::from(is_right), self.1 + 1);
    }
}

#[derive(Default)]
struct Counts {
    unchanged: Count,
    closed_loop: Count,
    heavier: Count,
    rougher: Count,
    quiet: Count,
    jams: Count,
    slowest_s: f64,
}

fn run_of(RawLog { time, positions, inputs }: RawLog) -> Run {
    Run { name: "log".into(), clock: Clock::Stamps(time), positions, inputs }
}

fn agrees(fit: &Fit, log: RawLog) -> Result<bool, Box<dyn Error>> {
    let found =
        fit.identified().check_runs(&[run_of(log)], &CheckConditions::default())?.into_result()?;
    Ok(found.disagreement.is_none())
}

fn open_loop(
    standard: &StandardRig,
    fit: &Fit,
    seed: u64,
    counts: &mut Counts,
) -> Result<(), Box<dyn Error>> {
    let (rig, later) =
        (standard.rig, Recording { duration: LATER_S, ..standard.recording.clone() });
    let twice = |dry: Friction| Friction {
        sliding: 2.0 * dry.sliding,
        breakaway: 2.0 * dry.breakaway,
        ..dry
    };
    let heavier = Rig { inertia: 1.1 * rig.inertia, ..rig };
    let rougher = match rig.friction {
        Some(dry) => Rig { friction: Some(twice(dry)), ..rig },
        None => Rig { viscous: 2.0 * rig.viscous, ..rig },
    };
    counts.unchanged.add(agrees(fit, rig.record(&later, seed)?)?);
    counts.heavier.add(!agrees(fit, heavier.record(&later, seed)?)?);
    counts.rougher.add(!agrees(fit, rougher.record(&later, seed)?)?);
    Ok(())
}

/// Runs of the rig's task: as they are, and with the joint stuck from an instant on.
fn closed_loop(
    standard: &StandardRig,
    fit: &Fit,
    seeds: std::ops::Range<u64>,
    counts: &mut Counts,
) -> Result<(), Box<dyn Error>> {
    let (rig, task) = (standard.rig, standard.task);
    let settings = TaskSettings {
        duration: Some(LATER_S),
        gain: vec![task.gain],
        lambda: vec![task.lambda],
        ..TaskSettings::new(Reference::Formulas(vec![task.reference.into()]))
    };
    let mut controller = fit.controller(&settings)?;
    let start = controller.tracking().state(2, 0.0);
    for seed in seeds {
        controller.reset();
        let (mut positions, mut inputs, mut is_quiet) = (Vec::new(), Vec::new(), true);
        let control = |position| {
            let input = controller.step(&[position]).map_or(f64::NAN, |inputs| inputs[0]);
            is_quiet &= controller.flags().is_empty();
            positions.push(position);
            inputs.push(input);
            input
        };
        rig.run([start[0], start[1]], LATER_S, seed, control, |_, _, _, _| ())?;
        if controller.is_certified() {
            counts.quiet.add(is_quiet);
            let instant = 1.0 + (LATER_S - 2.0) * (seed as f64 * 0.618_033_988_749_895).fract();
            let jam = (instant * rig.rate_hz) as usize;
            controller.reset();
            let mut stuck = (0..positions.len()).map(|sample| positions[sample.min(jam)]);
            let flagged = stuck.position(|at| {
                !controller.monitored_step(&[at]).is_ok_and(|(_, flags)| flags.is_empty())
            });
            let after =
                flagged.map_or(f64::INFINITY, |sample| (sample as f64 - jam as f64) / rig.rate_hz);
            counts.jams.add((0.0..=PROMPTLY_S).contains(&after));
            counts.slowest_s = counts.slowest_s.max(after);
        }
        let time = (0..positions.len()).map(|sample| sample as f64 / rig.rate_hz).collect();
        counts
            .closed_loop
            .add(agrees(fit, RawLog { time, positions: vec![positions], inputs: vec![inputs] })?);
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let argument = |place: usize, usual: u64| {
        std::env::args().nth(place).map_or(Ok(usual), |text| text.parse())
    };
    let (models, logs) = (argument(1, 10)?, argument(2, 20)?);
    println!(
        "| Rig | Unchanged passes | Closed loop passes | More inertia fails | More friction fails | No flag | Jam flagged in {PROMPTLY_S} s | Slowest |"
    );
    for standard in StandardRig::all() {
        let mut counts = Counts::default();
        for model in 0..models {
            let run = run_of(standard.rig.record(&standard.recording, 100 + model)?);
            let data = Data::from_runs(&[run], &LogOptions::default())?;
            let fit = Fit::new(&data, &FitSettings::default(), &unobserved)?;
            let seeds = 5000 + model * logs..5000 + (model + 1) * logs;
            seeds.clone().try_for_each(|seed| open_loop(&standard, &fit, seed, &mut counts))?;
            closed_loop(&standard, &fit, seeds, &mut counts)?;
        }
        let Counts { unchanged, closed_loop, heavier, rougher, quiet, jams, slowest_s } = counts;
        let cells = [unchanged, closed_loop, heavier, rougher, quiet, jams]
            .map(|Count(right, all)| format!("{right}/{all}"));
        println!("| {} | {} | {slowest_s:.2} s |", standard.name, cells.join(" | "));
    }
    Ok(())
}
