//! The answer as JSON.

use flc_controller::{
    BandKind, Cause, Certificate, Change, ErrorBudget, Forecast, Gains, Remedy, Sampling, Task,
};
use serde::{Deserialize, Serialize};

use super::answer::Verdict;

/// What `rhogap certify --json` and `rhogap tune --json` print.
///
/// The default is the answer for data that was refused, which has only a `reason`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct VerdictSummary {
    /// The answer.
    pub certified: bool,
    /// The bounds, and why the answer is no.
    #[serde(flatten)]
    pub bounds: BoundsSummary,
    /// The same as a value.
    pub cause: Option<Cause>,
    /// Changes with which a refused task was proven.
    pub remedies: Vec<Remedy>,
    /// The rate of a remedy that changes the sampling alone, or, after tuning, the gains with it.
    pub suggested_rate_hz: Option<f64>,
    /// The delay that goes with that rate.
    pub suggested_delay_s: Option<f64>,
    /// What the loop did in simulation.
    pub forecast: Option<Forecast>,
    /// For each chain, the parts of its position's bound.
    pub causes: Option<Vec<ErrorBudget>>,
    /// The band that was used.
    pub bound: Option<BandKind>,
    /// The chance that the bounds are wrong although their assumptions hold.
    pub delta: Option<f64>,
    /// For each chain, a size of disturbance that the bounds cover whatever its course. With no
    /// bounds, it is the one given, or else the largest held-out residual.
    pub disturbance: Option<Vec<f64>>,
    /// The task's length.
    pub duration_s: Option<f64>,
    /// The gain of each chain.
    pub gain: Vec<f64>,
    /// λ for each chain.
    pub lambda: Vec<f64>,
    /// The rate of each chain's observer, or `None` for the law on the full state.
    pub observer: Option<Vec<f64>>,
    /// The controller's rate, which is infinite for continuous control.
    #[serde(with = "numerics::spelling")]
    pub rate_hz: Option<f64>,
    /// From measuring to acting, without the hold.
    pub delay_s: Option<f64>,
    /// What the bounds rest on.
    pub assumptions: Vec<String>,
    /// The fit's doubts about its data.
    pub warnings: Vec<String>,
}

/// A verdict's bounds. Each is infinite if none was proven, and `None` if the data was refused.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct BoundsSummary {
    /// Why the answer is no, if it is.
    pub reason: Option<String>,
    /// For each state, the bound on |x − x<sub>d</sub>|.
    #[serde(with = "numerics::spelling")]
    pub error: Option<Vec<f64>>,
    /// For each chain, the bound on |r|.
    #[serde(with = "numerics::spelling")]
    pub filtered_error: Option<Vec<f64>>,
    /// For each input, the bound on |u|.
    #[serde(with = "numerics::spelling")]
    pub max_input: Option<Vec<f64>>,
}

impl VerdictSummary {
    /// For a task that never got a model.
    pub fn of_refused_data(reason: impl ToString) -> Self {
        let bounds = BoundsSummary { reason: Some(reason.to_string()), ..BoundsSummary::default() };
        Self { bounds, ..Self::default() }
    }
}

impl Verdict {
    /// What `rhogap certify --json` and `rhogap tune --json` print.
    pub fn summary(&self) -> VerdictSummary {
        let (Task { tracking, sampling, disturbance, .. }, bounds) = (&self.task, self.bounds());
        let bound = |read: fn(&Certificate) -> &Vec<f64>, names: &[String]| {
            Some(
                bounds
                    .map_or_else(|| vec![f64::INFINITY; names.len()], |found| read(found).clone()),
            )
        };
        let gains = |read: fn(&Gains) -> f64| tracking.gains.iter().map(read).collect();
        let remedies = self.outcome.as_ref().err().map_or(Vec::new(), |no| no.remedies.clone());
        let suggested = remedies.iter().find_map(|remedy| match remedy.changes[..] {
            [Change::Sampling(sampling)] if self.is_tuned || remedy.gains.is_empty() => {
                Some(sampling)
            }
            _ => None,
        });
        let (suggested_rate_hz, suggested_delay_s) =
            suggested.as_ref().map(Sampling::rate_and_delay).unzip();
        let unproven = if disturbance.is_empty() { &self.largest_residuals } else { disturbance };
        VerdictSummary {
            certified: self.is_certified(),
            bounds: BoundsSummary {
                reason: self.reason.clone(),
                error: bound(|found| &found.error, &self.names.states),
                filtered_error: bound(|found| &found.filtered_error, &self.names.targets),
                max_input: bound(|found| &found.max_input, &self.names.inputs),
            },
            cause: self.cause().cloned(),
            remedies,
            suggested_rate_hz,
            suggested_delay_s,
            forecast: self.forecast().cloned(),
            causes: bounds.map(|found| found.causes.clone()),
            bound: Some(bounds.map_or(self.task.band, |found| found.band).into()),
            delta: Some(self.task.delta),
            disturbance: Some(bounds.map_or(unproven, |found| &found.disturbance).clone()),
            duration_s: Some(self.task.duration),
            gain: gains(|gains| gains.gain),
            lambda: gains(|gains| gains.lambda),
            observer: Some(self.settings.observer.clone()).filter(|rates| !rates.is_empty()),
            rate_hz: Some(sampling.rate_and_delay().0),
            delay_s: Some(sampling.rate_and_delay().1),
            assumptions: self.assumptions(),
            warnings: self.warnings.clone(),
        }
    }
}
