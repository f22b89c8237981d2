//! A tracking task as the user states it, and the defaults that a fit supplies.

use flc_controller::{Band, Gains, Model, Sampling, Task, Tracking};

use crate::error::{one_each, require_count};
use crate::{Error, Fit, Reference};

/// A tracking task. Lists per chain or per input may hold one value for them all, and an empty
/// list takes the default.
#[derive(Clone, Debug, PartialEq)]
pub struct TaskSettings {
    /// What the plant should follow.
    pub reference: Reference,
    /// The task's length in seconds. Points give their span by default.
    pub duration: Option<f64>,
    /// k<sub>c</sub> for each chain. Only tuning can do without.
    pub gain: Vec<f64>,
    /// λ for each chain, a repeated pole at −λ. Tuning and first-order chains can do without.
    pub lambda: Vec<f64>,
    /// The controller's rate in Hz, or infinity for continuous control. The default is the log's.
    pub rate: Option<f64>,
    /// Seconds from measuring to acting, without the hold. The default is what the log showed.
    pub delay: Option<f64>,
    /// w̄ for each chain. The default is [`HeldOutCheck::disturbance`](crate::HeldOutCheck::disturbance).
    pub disturbance: Vec<f64>,
    /// For each state, the half-width of the start around the reference. The default is zero.
    pub initial_error: Vec<f64>,
    /// For each state, the half-width of the error in what is fed back. The default is zero.
    pub state_error: Vec<f64>,
    /// For each chain, the position error past which the answer is no.
    pub tolerance: Vec<f64>,
    /// For each input, the size past which the answer is no.
    pub input_limit: Vec<f64>,
    /// The chance that a certificate is wrong although its assumptions hold.
    pub delta: f64,
    /// How the model's error is bounded.
    pub band: Band,
    /// Fixes the calibration's samples.
    pub seed: u64,
}

impl TaskSettings {
    /// The default δ.
    pub const DELTA: f64 = 0.01;

    /// Every default, for this reference.
    pub fn new(reference: Reference) -> Self {
        Self {
            reference,
            duration: None,
            gain: Vec::new(),
            lambda: Vec::new(),
            rate: None,
            delay: None,
            disturbance: Vec::new(),
            initial_error: Vec::new(),
            state_error: Vec::new(),
            tolerance: Vec::new(),
            input_limit: Vec::new(),
            delta: Self::DELTA,
            band: Band::default(),
            seed: 0,
        }
    }

    fn duration(&self) -> Result<f64, Error> {
        let problem = match (self.duration, self.reference.span()) {
            (None, None) => "give the task's length in seconds".into(),
            (Some(given), Some(span)) if given > span * (1.0 + 1e-9) => {
                format!("the reference's points end after {span} s")
            }
            (Some(duration), _) | (None, Some(duration)) => return Ok(duration),
        };
        Err(Error::setting("duration", problem))
    }
}

impl Fit {
    /// A copy of the posteriors as a controller's model. It needs one input per chain.
    pub fn model(&self) -> Result<Model, Error> {
        Ok(Model::new(self.posteriors().to_vec())?)
    }

    /// The references and gains alone, which is all that a controller needs.
    pub fn tracking(&self, settings: &TaskSettings) -> Result<Tracking, Error> {
        let chains = self.posteriors().len();
        let gains = one_each("gain", &settings.gain, chains, "chain")?;
        let unused = settings.lambda.is_empty() && self.order() == 1;
        let lambdas =
            one_each("lambda", if unused { &[1.0] } else { &settings.lambda }, chains, "chain")?;
        Ok(Tracking {
            references: settings.reference.signals(chains, self.order())?,
            gains: gains
                .into_iter()
                .zip(lambdas)
                .map(|(gain, lambda)| Gains { gain, lambda })
                .collect(),
        })
    }

    /// The task with every default filled in.
    pub fn task(&self, settings: &TaskSettings) -> Result<Task, Error> {
        let chains = self.posteriors().len();
        let per_chain = |name, values: &[f64]| match values {
            [] => Ok(Vec::new()),
            given => one_each(name, given, chains, "chain"),
        };
        let per_state = |name, values: &[f64]| {
            if !values.is_empty() {
                require_count(name, values.len(), self.names().states.len(), "state")?;
            }
            Ok::<_, Error>(values.iter().map(|value| value.abs()).collect())
        };
        let disturbance = match per_chain("disturbance", &settings.disturbance)? {
            none if none.is_empty() => self.default_disturbance()?,
            given => given,
        };
        Ok(Task {
            tracking: self.tracking(settings)?,
            duration: settings.duration()?,
            sampling: self.loop_sampling(settings)?,
            caution: 1.0,
            disturbance,
            initial_error: per_state("initial_error", &settings.initial_error)?,
            state_error: per_state("state_error", &settings.state_error)?,
            tolerance: per_chain("tolerance", &settings.tolerance)?,
            input_limit: per_chain("input_limit", &settings.input_limit)?,
            delta: settings.delta,
            band: settings.band,
            seed: settings.seed,
        })
    }

    /// The delay that the log showed, less the half period that is due to its hold.
    pub(crate) fn logged_delay(&self) -> f64 {
        self.sampling().map_or(0.0, |log| (log.input_delay_s - 0.5 / log.rate_hz).max(0.0))
    }

    fn loop_sampling(&self, settings: &TaskSettings) -> Result<Sampling, Error> {
        let Some(rate) = settings.rate.or(self.sampling().map(|log| log.rate_hz)) else {
            let problem =
                "a table has no sampling rate: give the controller's in Hz, or `continuous`";
            return Err(Error::setting("rate", problem));
        };
        if rate != f64::INFINITY {
            Ok(Sampling::Sampled { rate, delay: settings.delay.unwrap_or(self.logged_delay()) })
        } else if settings.delay.is_none_or(|delay| delay == 0.0) {
            Ok(Sampling::Continuous)
        } else {
            Err(Error::setting("delay", "continuous control has none: give a rate in Hz too"))
        }
    }

    fn default_disturbance(&self) -> Result<Vec<f64>, Error> {
        if self.held_out().is_empty() {
            return Err(Error::setting("disturbance", "too few rows to estimate it: give a bound"));
        }
        Ok(self.held_out().iter().map(|check| check.disturbance).collect())
    }
}
