//! Regenerates the figures and tables. Run it with `cargo xtask reproduce`.

#![expect(clippy::print_stdout, clippy::print_stderr, reason = "a command reports by printing")]

mod advice;
mod arm;
mod band;
mod coverage;
mod ldm_control;
mod ldm_filter;
mod ldm_gp;
mod ldm_linear;
mod ldm_worlds;
mod online;
mod output;
mod paper;
mod rho_gap;
mod seven_joints;
mod trial;

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result};
use clap::Parser;
use clap::builder::PossibleValuesParser;

use crate::output::Output;

/// Saves its results to `output`. With `quick`, it may use fewer seeds and coarser grids.
type Experiment = fn(output: &Output, quick: bool) -> Result<()>;

/// One line for each module: `("name", module::run),`.
#[rustfmt::skip]
const EXPERIMENTS: &[(&str, Experiment)] = &[
    ("rho-gap", rho_gap::run),
    ("advice", advice::run),
    ("coverage", coverage::run),
    ("band", band::run),
    ("arm", arm::run),
    ("seven-joints", seven_joints::run),
    ("ldm-linear", ldm_linear::run),
    ("ldm-filter", ldm_filter::run),
    ("ldm-control", ldm_control::run),
    #[cfg(feature = "hopper")]
    ("hopper-pilot", ldm_control::find_pilot),
    ("ldm-gp", ldm_gp::run),
    ("online", online::run),
];

/// Regenerates the figures as SVG and PNG, and their numbers as CSV.
#[derive(Parser)]
#[command(bin_name = "cargo xtask reproduce")]
struct Arguments {
    /// The experiment to run; without it, all of them
    #[arg(value_parser = PossibleValuesParser::new(EXPERIMENTS.iter().map(|(name, _)| name)))]
    name: Option<String>,
    /// Where to write, in one folder for each experiment
    #[arg(long, value_name = "DIR", default_value = "out")]
    out: PathBuf,
    /// Fewer seeds and coarser grids, to check that everything runs
    #[arg(long)]
    quick: bool,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let is_chosen = |name| arguments.name.as_deref().is_none_or(|chosen| chosen == name);
    for (name, run) in EXPERIMENTS.iter().filter(|(name, _)| is_chosen(*name)) {
        eprintln!("running {name}");
        let started = Instant::now();
        let output = Output::create(arguments.out.join(name))?;
        run(&output, arguments.quick).with_context(|| format!("the experiment {name} failed"))?;
        eprintln!("finished {name} in {:.1} s", started.elapsed().as_secs_f64());
    }
    Ok(())
}
