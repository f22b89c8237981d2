//! Section V of Lederer, Capone, Umlauft and Hirche (2020): its two figures, and its claims.

mod claims;
mod figure;

use std::f64::consts::TAU;
use std::sync::Arc;

use anyhow::{Context, Result};
use flc_controller::{
    Controller, Gains, GapProfile, GapSettings, Gaps, Model, Sampling, Scenario, Task, TheoremTwo,
    Tracking, Trajectory, certify, simulate,
};
use formulas::TimeFormula;
use gp_core::unobserved;
use plants::PaperPlant;
use rayon::prelude::*;
use uniform_bounds::SeparateBands;

use crate::output::Output;
use crate::paper::{self, DISC};

const DURATION: f64 = 30.0;
/// Instants in one period of the reference.
const INSTANTS: usize = 629;

/// The paper's model on one draw of the noise.
struct Draw {
    model: Model,
    bands: SeparateBands,
}

/// The closed loop on one draw.
struct Study<'a> {
    gaps: Gaps<'a>,
    /// Over one period.
    profile: GapProfile,
    /// The radius (45) at the profile's instants.
    radii: Vec<f64>,
    run: Trajectory,
    /// The radius (45) at the run's instants and states.
    run_radii: Vec<f64>,
    /// l_f² and l_g², which bring gaps into the paper's units.
    units: [f64; 2],
}

pub(crate) fn run(output: &Output, quick: bool) -> Result<()> {
    let reference = Arc::new(TimeFormula::parse("2*sin(t)")?);
    let tracking = Tracking::single(reference, Gains { gain: 40.0, lambda: 1.0 });
    let task = Task::new(tracking, TAU, Sampling::Continuous);
    let seeds = (0..if quick { 16 } else { 40 }).into_par_iter();
    let draws: Vec<Draw> = seeds.map(Draw::new).collect::<Result<_>>()?;
    let conditions: Vec<[f64; 5]> =
        draws.par_iter().map(|draw| draw.condition(&task)).collect::<Result<_>>()?;
    let columns = ["seed", "eta", "alpha_on_x", "alpha_on_reference", "radius", "certified_radius"];
    output.table("seeds", &columns, conditions.iter().enumerate())?;

    let seed = conditions.iter().position(|[eta, alpha, ..]| alpha < eta);
    let seed = seed.context("Theorem 2's condition holds on no seed")?;
    let study = Study::new(&draws[seed], &task)?;
    let Study { profile, radii, run, run_radii, .. } = &study;
    let errors =
        (0..run.times.len()).map(|k| (run.times[k], run.filtered_errors[k].abs(), run_radii[k]));
    output.table("tracking", &["time", "filtered_error", "radius"], errors)?;
    let along =
        (0..INSTANTS).map(|k| (profile.times[k], radii[k], study.rho(0, k), study.rho(1, k)));
    output.table("along-reference", &["time", "radius", "rho_f", "rho_g"], along)?;
    output.table("claims", &["quantity", "value"], claims::measure(seed, &study)?)?;
    output.figure("rho-gap-bound", &figure::bound(&study))?;
    output.figure("rho-gap-along", &figure::along(&study))?;
    let maps = study.snapshots(if quick { 61 } else { 201 })?;
    let nodes = maps.iter().enumerate().flat_map(|(function, map)| {
        let (count, unit) = (map.nodes[0].len(), study.units[function]);
        map.readings[function].iter().enumerate().map(move |(k, reading)| {
            let (x1, x2) = (map.nodes[0][k / count], map.nodes[1][k % count]);
            (["f", "g"][function], map.time, x1, x2, unit * reading.gap.rho)
        })
    });
    output.table("snapshots", &["function", "time", "x1", "x2", "rho"], nodes)?;
    output.figure("rho-gap-snapshots", &figure::snapshots(&study, &maps))
}

impl Draw {
    fn new(seed: u64) -> Result<Self> {
        let model = paper::model(seed)?;
        Ok(Self { bands: paper::bands(&model)?, model })
    }

    /// η, the largest α on X and on the reference, the largest radius there, and the certificate's.
    fn condition(&self, task: &Task) -> Result<[f64; 5]> {
        let theorem = TheoremTwo::new(&self.model, &task.tracking, &self.bands)?;
        let on_disc =
            theorem.at(0.0, &paper::disc())?.iter().map(|at| at.alpha).fold(0.0, f64::max);
        let (mut alpha, mut radius) = (0.0f64, 0.0f64);
        for t in (0..INSTANTS).map(|k| TAU * k as f64 / (INSTANTS - 1) as f64) {
            let here = theorem.at(t, &task.tracking.state(2, t))?[0];
            (alpha, radius) = (alpha.max(here.alpha), radius.max(here.radius));
        }
        let task = Task { band: flc_controller::Band::Union, ..task.clone() };
        let certified = certify(&self.model, &task, &unobserved)?;
        let certified = certified.map_or(f64::INFINITY, |found| found.filtered_error[0]);
        Ok([theorem.eta(), on_disc, alpha, radius, certified])
    }
}

impl<'a> Study<'a> {
    fn new(draw: &'a Draw, task: &'a Task) -> Result<Self> {
        let Draw { model, bands } = draw;
        let theorem = TheoremTwo::new(model, &task.tracking, bands)?;
        let gaps = Gaps::new(model, task, GapSettings::default())?.with_bands(bands)?;
        let profile = gaps.along_reference(INSTANTS)?;
        let radius = |t: f64, x: &[f64]| Ok(theorem.at(t, x)?[0].radius);
        let radii = profile.times.iter().map(|&t| radius(t, &task.tracking.state(2, t)));
        let from_rest =
            Scenario { initial_error: vec![0.0, -2.0], ..Scenario::new(DURATION, task.sampling) };
        let run =
            simulate(&PaperPlant, &mut Controller::new(model, task.tracking.clone())?, &from_rest)?;
        let run_radii = run.times.iter().zip(run.states.chunks(2)).map(|(&t, x)| radius(t, x));
        let kernels = model.posteriors()[0].prior().kernel().components();
        Ok(Self {
            radii: radii.collect::<Result<_>>()?,
            run_radii: run_radii.collect::<Result<_>>()?,
            units: [0, 1].map(|function| kernels[function].lengthscales()[0].powi(2)),
            gaps,
            profile,
            run,
        })
    }

    /// ρ_f or ρ_g at one of the profile's instants, in the states' units squared.
    fn rho(&self, function: usize, instant: usize) -> f64 {
        self.units[function] * self.profile.readings[function][instant].gap.rho
    }

    /// The maps when the radius is largest and when it is smallest, in the second period.
    fn snapshots(&self, count: usize) -> Result<[flc_controller::GapMap; 2]> {
        let side = numerics::Interval::new(-DISC, DISC);
        let map = |sign: f64| {
            let instant = claims::peak(INSTANTS, |k| sign * self.radii[k]);
            self.gaps.map(TAU + self.profile.times[instant], [0, 1], [side; 2], count)
        };
        Ok([map(1.0)?, map(-1.0)?])
    }
}
