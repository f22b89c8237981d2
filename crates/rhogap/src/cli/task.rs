//! The arguments that state a tracking task.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use flc_controller::Band;

use super::source::Source;
use super::values::{finite, positive, size};
use crate::{Error, Fit, Reference, TaskSettings};

/// The reference, the gains and the conditions. A list takes one value per chain, or one for all.
#[derive(Args)]
#[command(next_help_heading = "The task")]
pub(super) struct TaskArguments {
    /// The desired position as a formula in t, once per chain
    #[arg(long, value_name = "EXPR", required_unless_present = "reference_file")]
    #[arg(requires = "duration")]
    reference: Vec<String>,
    /// A table of times and then positions, along which a smooth path is laid
    #[arg(long, value_name = "FILE", conflicts_with = "reference")]
    reference_file: Option<PathBuf>,
    /// The task's length [default: that of --reference-file]
    #[arg(long, value_name = "SECONDS", value_parser = positive)]
    duration: Option<f64>,
    /// The rate at which the filtered error decays, once or once per chain
    #[arg(long, value_name = "K", value_delimiter = ',', value_parser = positive)]
    gain: Vec<f64>,
    /// A repeated pole at -L, once or once per chain
    #[arg(long, value_name = "L", value_delimiter = ',', value_parser = positive)]
    lambda: Vec<f64>,
    /// The controller's rate, or `continuous` [default: the log's]
    #[arg(long, value_name = "HZ", value_parser = rate)]
    rate: Option<f64>,
    /// From measuring to acting, without the hold [default: what the log showed]
    #[arg(long, value_name = "SECONDS", value_parser = size)]
    delay: Option<f64>,
    /// The most that acts on the highest derivative besides f + g u [default: the largest held-out residual]
    #[arg(long, value_name = "W", value_delimiter = ',', value_parser = size)]
    disturbance: Vec<f64>,
    /// The position error past which the answer is no
    #[arg(long, value_name = "E", value_delimiter = ',', value_parser = positive)]
    tolerance: Vec<f64>,
    /// The input past which the answer is no. Inputs are never clipped
    #[arg(long, value_name = "U", value_delimiter = ',', value_parser = positive)]
    input_limit: Vec<f64>,
    /// How far each state may start from the reference
    #[arg(long, value_name = "E1,E2", value_delimiter = ',', value_parser = finite)]
    initial_error: Vec<f64>,
    /// How wrong each state that is fed back may be
    #[arg(long, value_name = "E1,E2", value_delimiter = ',', value_parser = finite)]
    state_error: Vec<f64>,
    /// The chance that the certificate is wrong although its assumptions hold
    #[arg(long, value_name = "P", default_value_t = TaskSettings::DELTA, value_parser = positive)]
    delta: f64,
    /// How the model's error is bounded
    #[arg(long, default_value = "calibrated")]
    bound: Bound,
    /// For `--bound rkhs`: the plant's norm in the kernel's Hilbert space, at most
    #[arg(long, value_name = "B", value_parser = size, required_if_eq("bound", "rkhs"))]
    norm_bound: Option<f64>,
    /// For `--bound rkhs`: the noise's sub-Gaussian constant [default: its deviation]
    #[arg(long, value_name = "R", value_parser = size, requires = "norm_bound")]
    noise_bound: Option<f64>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Bound {
    Calibrated,
    Union,
    Rkhs,
}

impl TaskArguments {
    /// Every file that is read, the source's included.
    pub(super) fn inputs<'a>(&'a self, source: &'a Source) -> impl Iterator<Item = &'a PathBuf> {
        source.inputs().chain(&self.reference_file)
    }

    pub(super) fn settings(&self, source: &Source, fit: &Fit) -> Result<TaskSettings, Error> {
        Ok(TaskSettings {
            reference: match &self.reference_file {
                Some(path) => Reference::read(path, fit)?,
                None => Reference::Formulas(self.reference.clone()),
            },
            duration: self.duration,
            gain: self.gain.clone(),
            lambda: self.lambda.clone(),
            rate: self.rate,
            delay: self.delay,
            disturbance: self.disturbance.clone(),
            initial_error: self.initial_error.clone(),
            state_error: self.state_error.clone(),
            tolerance: self.tolerance.clone(),
            input_limit: self.input_limit.clone(),
            delta: self.delta,
            band: match (self.bound, self.norm_bound) {
                (Bound::Calibrated, None) => Band::Calibrated,
                (Bound::Union, None) => Band::Union,
                (Bound::Rkhs, Some(norm_bound)) => {
                    Band::Rkhs { norm_bound, noise_bound: self.noise_bound }
                }
                _ => return Err(Error::setting("norm_bound", "it goes with --bound rkhs")),
            },
            seed: source.seed(),
        })
    }
}

fn rate(text: &str) -> Result<f64, &'static str> {
    if text == "continuous" {
        return Ok(f64::INFINITY);
    }
    positive(text).map_err(|_| "it must be a positive number, or `continuous`")
}
