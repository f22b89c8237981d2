//! When to measure, and how much to remember.

use super::OnlineBand;
use crate::error::{check_count, check_limit, check_positive, check_sizes, require};
use crate::{ControlError, Model};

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
        check_count("tolerances", model.chains(), self.tolerance.len())?;
        self.tolerance.iter().try_for_each(|&value| check_positive("tolerance", value))?;
        check_sizes("disturbance", model.chains(), &self.disturbance)?;
        check_positive("horizon", self.horizon)?;
        check_positive("budget", self.budget as f64)?;
        check_positive("number of waypoints", self.waypoints as f64)?;
        check_positive("outlier's deviations", self.outlier_deviations)?;
        check_positive("patience", f64::from(self.patience))?;
        let floor = self.gain_floor;
        require(0.0 < floor && floor < 1.0, "gain floor", floor, "between 0 and 1")?;
        let rows = model.posteriors().iter().map(|chain| chain.rows().len()).max().unwrap_or(0);
        for (name, limit, found) in [
            ("rows in the budget", MAX_BUDGET, self.budget),
            ("waypoints", MAX_WAYPOINTS, self.waypoints),
            ("starting rows (select some, or raise the budget)", self.budget, rows),
        ] {
            check_limit(name, found as f64, limit as f64)?;
        }
        self.band.check()
    }
}
