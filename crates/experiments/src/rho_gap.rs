//! Section V of Lederer, Capone, Umlauft and Hirche (2020): its two figures, and its claims.

mod claims;
mod figure;
mod study;

use std::f64::consts::TAU;
use std::sync::Arc;

use anyhow::{Context, Result};
use flc_controller::{Gains, Sampling, Task, Tracking};
use formulas::TimeFormula;
use rayon::prelude::*;

use crate::output::Output;
use study::{Draw, INSTANTS, Study};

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
