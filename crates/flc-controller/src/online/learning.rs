//! When to measure, and how much to remember.

use numerics::check;

use super::OnlineBand;
use crate::error::ControlError;
use crate::model::Model;
use crate::task::resolved::{Band, Task};
use crate::task::settings::{TaskSettings, per_chain};

/// The most rows in a budget. A chain's factor then takes 135 MB.
const MAX_BUDGET: usize = 4096;
const MAX_WAYPOINTS: usize = 1024;

/// The settings of an [`OnlineController`](crate::OnlineController).
#[derive(Clone, Debug, PartialEq)]
pub struct Learning {
    /// For each chain, the position error to stay within.
    pub tolerance: Vec<f64>,
    /// How far ahead the reference counts when rows are valued. For a repeating task, its period.
    pub horizon: f64,
    /// The most rows that each chain holds: 200, and at most 4,096.
    pub budget: usize,
    /// How many points stand for the reference ahead: 32, and at most 1,024.
    pub waypoints: usize,
    /// w̄ for each chain: the most that acts on its highest derivative beyond f + g·u, the error of
    /// holding the input included. Empty for zeros.
    pub disturbance: Vec<f64>,
    /// The band that triggers measurements: three deviations.
    pub band: OnlineBand,
    /// How many deviations of the model and of the noise make an outlier: 5.
    pub outlier_deviations: f64,
    /// The share of the starting model's μ<sub>G</sub> below which it counts as singular: 0.1.
    pub gain_floor: f64,
    /// How many contradictions in a row mean that the plant or the sensor has changed: 10.
    pub patience: u32,
}

impl Learning {
    /// The defaults, for the given tolerances and horizon.
    pub fn new(tolerance: Vec<f64>, horizon: f64) -> Self {
        Self {
            tolerance,
            horizon,
            budget: 200,
            waypoints: 32,
            disturbance: Vec::new(),
            band: OnlineBand::Deviations(3.0),
            outlier_deviations: 5.0,
            gain_floor: 0.1,
            patience: 10,
        }
    }

    /// The time between waypoints.
    pub(super) fn spacing(&self) -> f64 {
        self.horizon / self.waypoints as f64
    }

    pub(super) fn check(&self, model: &Model) -> Result<(), ControlError> {
        check::count("tolerances", model.chains(), self.tolerance.len())?;
        self.tolerance.iter().try_for_each(|&value| check::positive("tolerance", value))?;
        check::sizes("disturbance", model.chains(), &self.disturbance)?;
        check::positive("horizon", self.horizon)?;
        check::positive("budget", self.budget as f64)?;
        check::positive("number of waypoints", self.waypoints as f64)?;
        check::positive("outlier's deviations", self.outlier_deviations)?;
        check::positive("patience", f64::from(self.patience))?;
        let floor = self.gain_floor;
        check::require(0.0 < floor && floor < 1.0, "gain floor", floor, "between 0 and 1")?;
        let rows = model.posteriors().iter().map(|chain| chain.rows().len()).max().unwrap_or(0);
        for (name, limit, found) in [
            ("rows in the budget", MAX_BUDGET, self.budget),
            ("waypoints", MAX_WAYPOINTS, self.waypoints),
            ("starting rows (select some, or raise the budget)", self.budget, rows),
        ] {
            check::limit(name, found as f64, limit as f64)?;
        }
        Ok(self.band.check()?)
    }
}

impl TaskSettings {
    /// An [`OnlineController`](crate::OnlineController)'s defaults, with this task's tolerance and
    /// disturbance (zero by default). Its band is the proven one if the task's is `rkhs`.
    pub fn learning(&self, model: &Model, horizon: f64) -> Result<Learning, ControlError> {
        if self.tolerance.is_empty() {
            return Err(ControlError::setting("tolerance", "give a value, or one for each chain"));
        }
        let mut learning =
            Learning::new(per_chain("tolerance", &self.tolerance, model.chains())?, horizon);
        learning.disturbance = per_chain("disturbance", &self.disturbance, model.chains())?;
        if let Band::Rkhs { norm_bound, noise_bound } = self.band()? {
            let delta = self.delta.unwrap_or(Task::DELTA);
            learning.band = OnlineBand::Rkhs { norm_bound, noise_bound, delta };
        }
        Ok(learning)
    }
}
