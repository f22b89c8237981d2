//! The one description of a task, which the command's flags and Python's `Task` fill in.

use numerics::check;
use serde::{Deserialize, Serialize};

use super::limit::InputLimit;
use super::path::Reference;
use super::resolved::{Band, Task};
use super::tracking::{Gains, Tracking};
use crate::error::ControlError;
use crate::model::Model;
use crate::sampling::Sampling;

/// A tracking task as a user states it. [`task`](Self::task) fills in the defaults for a model.
///
/// A list per chain or per input may hold one value for them all, and an empty list takes the
/// default. End a struct literal with `..TaskSettings::new(…)`, so that new fields don't break it.
/// With the feature `clap`, the fields but `reference` and `seed` are flags.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args), command(about = None, long_about = None))]
#[serde(default, deny_unknown_fields)]
pub struct TaskSettings {
    /// What the plant should follow
    #[cfg_attr(feature = "clap", arg(skip))]
    pub reference: Reference,
    /// The task's length. By default, the span of the reference's points
    #[cfg_attr(feature = "clap", arg(long, value_name = "SECONDS", value_parser = number))]
    pub duration: Option<f64>,
    /// The rate at which the filtered error decays, once or once per chain
    #[cfg_attr(feature = "clap", arg(long, value_name = "K", value_delimiter = ',', value_parser = number))]
    pub gain: Vec<f64>,
    /// The rate of the loop's other, repeated pole. A first-order chain has none
    #[cfg_attr(feature = "clap", arg(long, value_name = "L", value_delimiter = ',', value_parser = number))]
    pub lambda: Vec<f64>,
    /// The rate of the observer's repeated pole. By default, three times the gain
    #[cfg_attr(feature = "clap", arg(long, value_name = "RATE", value_delimiter = ',', value_parser = number))]
    pub observer: Vec<f64>,
    /// The controller's rate in Hz, or `continuous`, which is infinity. By default, the log's
    #[cfg_attr(feature = "clap", arg(long, value_name = "HZ", value_parser = rate))]
    #[serde(with = "numerics::spelling")]
    pub rate: Option<f64>,
    /// From measuring to acting, without the hold. By default, what the log showed
    #[cfg_attr(feature = "clap", arg(long, value_name = "SECONDS", value_parser = number))]
    pub delay: Option<f64>,
    /// The most that acts on the highest derivative besides f + g u. By default, what the held-out residuals show
    #[cfg_attr(feature = "clap", arg(long, value_name = "W", value_delimiter = ',', value_parser = number))]
    pub disturbance: Vec<f64>,
    /// The half-width of each measured position's error. By default, what the log showed
    #[cfg_attr(feature = "clap", arg(long, value_name = "E", value_delimiter = ',', value_parser = number))]
    pub sensor_error: Vec<f64>,
    /// Feed back the full state, which is wrong by at most this much in each entry
    #[cfg_attr(feature = "clap", arg(long, value_name = "E1,E2", value_delimiter = ',', value_parser = number))]
    pub state_error: Vec<f64>,
    /// How far each state may start from the reference
    #[cfg_attr(feature = "clap", arg(long, value_name = "E1,E2", value_delimiter = ',', value_parser = number))]
    pub initial_error: Vec<f64>,
    /// The machine has no resonance under this frequency. By default, what the log rules out
    #[cfg_attr(feature = "clap", arg(long, value_name = "HZ", value_parser = number))]
    pub rigid_below: Option<f64>,
    /// Trust the prior where the reference leaves the data
    #[cfg_attr(feature = "clap", arg(long))]
    pub extrapolate: bool,
    /// The position error past which the answer is no
    #[cfg_attr(feature = "clap", arg(long, value_name = "E", value_delimiter = ',', value_parser = number))]
    pub tolerance: Vec<f64>,
    /// The inputs past which the answer is no: one size, or the two ends
    #[cfg_attr(feature = "clap", arg(long, value_name = "U|LOW:HIGH", value_delimiter = ','))]
    pub input_limit: Vec<InputLimit>,
    /// The chance that the certificate is wrong although its assumptions hold. By default, 0.01
    #[cfg_attr(feature = "clap", arg(long, value_name = "P", value_parser = number))]
    pub delta: Option<f64>,
    /// How the model's error is bounded
    #[cfg_attr(feature = "clap", arg(long, value_enum, default_value_t))]
    pub bound: BandKind,
    /// For the bound `rkhs`: the plant's norm in the kernel's Hilbert space, at most
    #[cfg_attr(feature = "clap", arg(long, value_name = "B", value_parser = number))]
    pub norm_bound: Option<f64>,
    /// For the bound `rkhs`: the noise's sub-Gaussian constant. By default, its deviation
    #[cfg_attr(feature = "clap", arg(long, value_name = "R", value_parser = number))]
    pub noise_bound: Option<f64>,
    /// Fixes the samples of the calibration and of the forecast
    #[cfg_attr(feature = "clap", arg(skip))]
    pub seed: u64,
}

/// The name of a [`Band`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "snake_case")]
pub enum BandKind {
    /// Under the prior, calibrated on posterior samples
    #[default]
    Calibrated,
    /// Under the prior, by the union bound: wider, with no random numbers
    Union,
    /// For a fixed plant whose norm is known
    Rkhs,
}

impl From<Band> for BandKind {
    fn from(band: Band) -> Self {
        match band {
            Band::Calibrated => Self::Calibrated,
            Band::Union => Self::Union,
            Band::Rkhs { .. } => Self::Rkhs,
        }
    }
}

impl TaskSettings {
    /// Every default, for this reference.
    pub fn new(reference: Reference) -> Self {
        Self { reference, ..Self::default() }
    }

    /// The task for a model, with every list complete.
    pub fn task(&self, model: &Model) -> Result<Task, ControlError> {
        let (tracking, chains) = (self.tracking(model)?, model.chains());
        let sizes = |values: &[f64]| values.iter().map(|value| value.abs()).collect();
        let task = Task {
            duration: self.duration(&tracking)?,
            tracking,
            sampling: self.sampling(model)?,
            observer: per_chain("observer", &self.observer, chains)?,
            disturbance: per_chain("disturbance", &self.disturbance, chains)?,
            initial_error: sizes(&self.initial_error),
            state_error: sizes(&self.state_error),
            sensor_error: per_chain("sensor_error", &self.sensor_error, chains)?,
            rigid_below: self.rigid_below,
            extrapolate: self.extrapolate,
            tolerance: per_chain("tolerance", &self.tolerance, chains)?,
            input_limit: per_chain("input_limit", &self.input_limit, chains)?,
            delta: self.delta.unwrap_or(Task::DELTA),
            band: self.band()?,
            seed: self.seed,
        };
        task.check(model)?;
        Ok(task)
    }

    /// The references and gains alone, which is all that the law on the full state needs.
    pub fn tracking(&self, model: &Model) -> Result<Tracking, ControlError> {
        let needed = |name, values: &[f64]| match per_chain(name, values, model.chains())? {
            none if none.is_empty() => {
                Err(ControlError::setting(name, "give a value, or one for each chain"))
            }
            given => Ok(given),
        };
        let is_unused = self.lambda.is_empty() && model.order() == 1;
        let gains = needed("gain", &self.gain)?.into_iter();
        let gains = gains.zip(needed("lambda", if is_unused { &[1.0] } else { &self.lambda })?);
        Ok(Tracking {
            references: self.reference.signals(model.chains(), model.order())?,
            gains: gains.map(|(gain, lambda)| Gains { gain, lambda }).collect(),
        })
    }

    /// These settings, with the gains, the observer, the sampling and the duration of their `task`
    /// written out, such as after tuning.
    pub fn completed_by(&self, task: &Task, model: &Model) -> Self {
        let (rate, delay) = task.sampling.rate_and_delay();
        let (gain, lambda) =
            task.tracking.gains.iter().map(|gains| (gains.gain, gains.lambda)).unzip();
        Self {
            duration: Some(task.duration),
            gain,
            lambda,
            observer: task.observers(model).unwrap_or_default(),
            rate: Some(rate),
            delay: Some(delay),
            bound: task.band.into(),
            ..self.clone()
        }
    }

    /// Whether they mean the law from positions on this model, even if they are incomplete.
    pub(crate) fn is_from_positions(&self, model: &Model) -> bool {
        let asked = !self.observer.is_empty() || !self.sensor_error.is_empty();
        let by_default = self.state_error.is_empty() && self.rate != Some(f64::INFINITY);
        asked || (by_default && model.evidence().log.is_some())
    }

    /// The band that `bound`, `norm_bound` and `noise_bound` describe.
    pub fn band(&self) -> Result<Band, ControlError> {
        match (self.bound, self.norm_bound, self.noise_bound) {
            (BandKind::Calibrated, None, None) => Ok(Band::Calibrated),
            (BandKind::Union, None, None) => Ok(Band::Union),
            (BandKind::Rkhs, Some(norm_bound), noise_bound) => {
                Ok(Band::Rkhs { norm_bound, noise_bound })
            }
            (BandKind::Rkhs, None, _) => {
                Err(ControlError::setting("norm_bound", "the bound `rkhs` needs it"))
            }
            (_, norm_bound, _) => {
                let name = if norm_bound.is_some() { "norm_bound" } else { "noise_bound" };
                Err(ControlError::setting(name, "it goes with the bound `rkhs`"))
            }
        }
    }

    fn duration(&self, tracking: &Tracking) -> Result<f64, ControlError> {
        /// A duration that was computed from the points' times may pass them by rounding.
        const ROUNDING: f64 = 1.0 + 1e-9;
        let problem = match self.duration.or(self.reference.span()) {
            None => "give the task's length in seconds".into(),
            Some(given) if given > tracking.end() * ROUNDING => {
                format!("the reference's points end after {} s, and not at rest", tracking.end())
            }
            Some(duration) => return Ok(duration),
        };
        Err(ControlError::setting("duration", problem))
    }

    fn sampling(&self, model: &Model) -> Result<Sampling, ControlError> {
        let Some(rate) = self.rate.or(model.evidence().log.map(|log| log.rate_hz)) else {
            let problem =
                "a table has no sampling rate: give the controller's in Hz, or `continuous`";
            return Err(ControlError::setting("rate", problem));
        };
        if rate != f64::INFINITY {
            if let Some(doubt) =
                model.evidence().input_path.delay_doubt.filter(|_| self.delay.is_none())
            {
                return Err(ControlError::setting(
                    "delay",
                    format!("give it in seconds, as {doubt}"),
                ));
            }
            Ok(Sampling::Sampled { rate, delay: self.delay.unwrap_or(model.logged_delay()) })
        } else if self.delay.is_none_or(|delay| delay == 0.0) {
            Ok(Sampling::Continuous)
        } else {
            Err(ControlError::setting(
                "delay",
                "continuous control has none: give a rate in Hz too",
            ))
        }
    }
}

/// One value for each chain, from a list that may hold a single value for them all. An empty list stays empty.
pub(crate) fn per_chain<T: Clone>(
    name: &'static str,
    values: &[T],
    chains: usize,
) -> Result<Vec<T>, ControlError> {
    if values.len() > 1 {
        check::count("give one for each chain", chains, values.len())
            .map_err(|fault| ControlError::setting(name, fault))?;
    }
    Ok(values.iter().cycle().take(chains).cloned().collect())
}

#[cfg(feature = "clap")]
fn number(text: &str) -> Result<f64, &'static str> {
    formulas::constant(text).ok_or("it must be a finite number")
}

#[cfg(feature = "clap")]
fn rate(text: &str) -> Result<f64, &'static str> {
    let word = (text == "continuous").then_some(f64::INFINITY);
    word.or_else(|| formulas::constant(text)).ok_or("it must be a positive number, or `continuous`")
}
