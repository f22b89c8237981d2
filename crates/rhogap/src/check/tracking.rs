//! A logged run of a task, beside that task's tube.

use flc_controller::TaskSettings;
use identify::{Clock, Run};
use numerics::Progress;
use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::fit::Fit;
use crate::verdict::answer::Verdict;

/// How the measured positions compare with the certified tube.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TubeSummary {
    /// Whether they stayed inside it. `None` if the task isn't certified, and so has no tube.
    pub inside: Option<bool>,
    /// For each chain, the largest measured error within the task.
    pub error: Vec<f64>,
    /// The first measurement outside the tube.
    pub departure: Option<Departure>,
}

/// A measured position that is outside the tube, by more than the sensor explains.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Departure {
    /// The chain, counted from 0.
    pub chain: usize,
    /// The run, counted from 0.
    pub run: usize,
    /// The seconds into the task.
    pub time_s: f64,
    /// The position less the reference.
    pub error: f64,
    /// The tube and the sensor's error, at that time.
    pub bound: f64,
}

#[derive(Clone, Debug)]
pub(crate) struct Tracking {
    pub(crate) verdict: Verdict,
    /// Run after run, each in the order of time. With no tube, the bounds are infinite.
    pub(crate) measurements: Vec<Departure>,
}

impl Tracking {
    /// Each run's first row is the task's first sample. The `runs` must have been validated.
    pub(super) fn new(
        fit: &Fit,
        settings: &TaskSettings,
        runs: &[Run],
        progress: Progress,
    ) -> Result<Self, Error> {
        let (model, verdict) = (fit.model()?, fit.certify(settings, progress)?);
        let (task, order) = (verdict.task(), fit.order());
        let certificate = verdict.outcome().as_ref().ok();
        let largest = certificate.map(|found| found.measured_error(&model, task)).transpose()?;
        let periods = fit.identified.periods();
        let mut measurements = Vec::new();
        for (index, run) in runs.iter().enumerate() {
            for row in 0..run.positions[0].len() {
                let time_s = match &run.clock {
                    Clock::Period(period) => period * row as f64,
                    Clock::Stamps(stamps) => stamps[row] - stamps[0],
                };
                if !(0.0..=task.duration).contains(&time_s) {
                    break;
                }
                let desired = task.tracking.state(order, time_s);
                for (chain, positions) in run.positions.iter().enumerate() {
                    // An angle may have been logged on any turn.
                    let error = positions[row] - desired[chain * order];
                    let error = error
                        - periods[chain * order].map_or(0.0, |turn| turn * (error / turn).round());
                    let bound =
                        largest.as_ref().map_or(f64::INFINITY, |largest| largest(chain, time_s));
                    measurements.push(Departure { chain, run: index, time_s, error, bound });
                }
            }
        }
        drop(largest);
        Ok(Self { verdict, measurements })
    }

    pub(crate) fn summary(&self) -> TubeSummary {
        let mut error = vec![0.0_f64; self.verdict.names.targets.len()];
        self.measurements
            .iter()
            .for_each(|at| error[at.chain] = error[at.chain].max(at.error.abs()));
        let departure = self.measurements.iter().find(|at| at.error.abs() > at.bound).copied();
        TubeSummary {
            inside: self.verdict.is_certified().then_some(departure.is_none()),
            error,
            departure,
        }
    }
}
