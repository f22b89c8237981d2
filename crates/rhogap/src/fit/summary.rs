//! A fit's figures, for programs.

use gp_core::{Posterior, Shape};
use identify::{
    DelayDoubt, Fault, Fitted, HeldOutCheck, Hyperparameters, Lag, MissingState, Names, Replay,
    Resonance, Sensor, Validation,
};
use numerics::quantile;
use serde::Serialize;

use super::arm::ArmSummary;

/// Enough rows for a median, or for a plot.
const TYPICAL_ROWS: usize = 2000;

/// What a fit found. As JSON, this is what `rhogap fit --json` prints.
///
/// If the data was refused before anything was fitted, only the `reason` is given.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct FitSummary {
    /// The number of rows that were given, any omitted ones included.
    pub rows: Option<usize>,
    /// The number of states in each chain.
    pub order: Option<usize>,
    /// What the states, inputs and targets are called.
    pub names: Option<Names>,
    /// The period of each state that is an angle.
    pub periods: Vec<Option<f64>>,
    /// A raw log's rate.
    pub rate_hz: Option<f64>,
    /// The cutoff of the filter through which a raw log's derivatives were estimated.
    pub cutoff_hz: Option<f64>,
    /// How long after it is logged the input acts, including the half period of its hold.
    pub input_delay_s: Option<f64>,
    /// Why that delay can't be trusted, if it can't.
    pub input_delay_doubt: Option<DelayDoubt>,
    /// The lag that the inputs show.
    pub input_lag: Option<Lag>,
    /// For each input, the value that the model counts it from, or nothing if all count from zero.
    pub input_origins: Vec<f64>,
    /// The state that a raw log shows and the model lacks.
    pub missing_state: Option<MissingState>,
    /// The highest frequency at which a raw log's inputs do twice as much as its residuals.
    pub vouched_hz: Option<f64>,
    /// How long the held-out simulation runs before it starts again. `None` for a free run.
    pub simulation_horizon_s: Option<f64>,
    /// The logging faults that were left out.
    pub faults: Vec<Fault>,
    /// What a raw log says of flexible modes.
    pub resonance: Option<Resonance>,
    /// Why the data was refused.
    pub reason: Option<String>,
    /// Counts of the logged rows that were skipped, merged or reordered.
    pub notes: Vec<String>,
    /// Doubts about the data.
    pub warnings: Vec<String>,
    /// The figures of each chain, unless the model is of an arm.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub chains: Vec<ChainSummary>,
    /// The figures of an arm. In the JSON, its joints are the `chains`.
    #[serde(flatten)]
    pub arm: Option<ArmSummary>,
    /// Keeps the key in the JSON of data that was refused before any fit.
    #[serde(rename = "chains", skip_serializing_if = "Option::is_none")]
    pub(crate) no_chains: Option<[(); 0]>,
}

/// What a fit found for one chain. The held-out figures are `None` if there were too few rows for them.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ChainSummary {
    /// For each input, the median of g's mean over the rows.
    pub median_g: Vec<f64>,
    /// The root mean square error on held-out rows.
    pub holdout_rmse: Option<f64>,
    /// The standard deviation of the targets, to compare that error with.
    pub target_sd: Option<f64>,
    /// The share of the held-out rows within two deviations. About 0.95 is right.
    pub holdout_coverage: Option<f64>,
    /// The same for rows under a fifth of the root mean square speed.
    pub holdout_coverage_near_rest: Option<f64>,
    /// The same for the other rows.
    pub holdout_coverage_moving: Option<f64>,
    /// The size of the largest held-out residual.
    pub largest_residual: Option<f64>,
    /// How many rows count as one, since neighbouring residuals are alike.
    pub rows_per_witness: Option<f64>,
    /// The root mean square error of the position, in the simulation of a held-out stretch.
    pub simulation_error: Option<f64>,
    /// The factor by which bands are widened, since the hyperparameters are uncertain.
    pub widening: f64,
    /// The size of the largest residual among the rows that the others say enough about.
    pub disturbance: Option<f64>,
    /// How many rows count with their residual in the full fit, as no others are near them.
    pub extrapolated_rows: Option<usize>,
    /// The error of a raw log's sensor.
    pub sensor: Option<Sensor>,
    /// The size c of a fitted term −c sign(velocity).
    pub friction: Option<f64>,
    /// The logarithm of the targets' probability density under the prior.
    #[serde(with = "numerics::spelling")]
    pub log_marginal_likelihood: f64,
    /// The prior.
    pub hyperparameters: Hyperparameters,
    /// The rank of the posterior's factor, or `None` if it is dense.
    pub rank: Option<usize>,
    /// How many rows were left out as too many.
    pub omitted_rows: usize,
    /// The variance that was added to the noise's against rounding.
    pub jitter: f64,
}

impl FitSummary {
    pub(crate) fn new(fit: &Fitted) -> Self {
        let (sampling, path) = (fit.sampling(), &fit.evidence().input_path);
        let chain = |(chain, given)| ChainSummary::new(fit, chain, given);
        Self {
            rows: Some(fit.rows()),
            order: Some(fit.order()),
            names: Some(fit.names().clone()),
            periods: fit.periods().to_vec(),
            rate_hz: sampling.map(|log| log.rate_hz),
            cutoff_hz: sampling.map(|log| log.cutoff_hz),
            input_delay_s: sampling.map(|log| log.input_delay_s),
            input_delay_doubt: path.delay_doubt,
            input_lag: path.lag,
            input_origins: path.origins.clone(),
            missing_state: path.missing_state,
            vouched_hz: fit.validation().and_then(Validation::vouched_hz),
            simulation_horizon_s: simulation(fit).and_then(|run| run.horizon_s),
            faults: fit.faults().to_vec(),
            resonance: fit.evidence().resonance,
            reason: None,
            notes: fit.notes().to_vec(),
            warnings: fit.warnings().to_vec(),
            chains: fit.hyperparameters().into_iter().enumerate().map(chain).collect(),
            arm: ArmSummary::new(fit),
            no_chains: None,
        }
    }
}

impl ChainSummary {
    fn new(fit: &Fitted, chain: usize, hyperparameters: Hyperparameters) -> Self {
        let (posterior, check) = (&fit.posteriors()[chain], fit.held_out().get(chain));
        Self {
            median_g: median_g(posterior),
            holdout_rmse: check.map(|check| check.rmse),
            target_sd: check.map(|check| check.target_sd),
            holdout_coverage: check.map(|check| check.coverage),
            holdout_coverage_near_rest: check.and_then(|check| check.coverage_near_rest),
            holdout_coverage_moving: check.and_then(|check| check.coverage_moving),
            largest_residual: check.map(HeldOutCheck::largest_residual),
            rows_per_witness: check.map(|check| check.rows_per_witness),
            simulation_error: simulation(fit).map(|run| run.error[chain]),
            widening: posterior.prior().widening(),
            disturbance: check.map(|check| check.disturbance),
            extrapolated_rows: check.map(|check| check.extrapolated_rows),
            sensor: fit.evidence().chains.get(chain).and_then(|shown| shown.sensor),
            friction: friction(posterior),
            log_marginal_likelihood: posterior.log_marginal_likelihood(),
            hyperparameters,
            rank: posterior.rank(),
            omitted_rows: posterior.omitted_rows(),
            jitter: posterior.jitter(),
        }
    }
}

/// The simulation of a held-out stretch.
pub(crate) fn simulation(fit: &Fitted) -> Option<&Replay> {
    fit.validation()?.simulation.as_ref()
}

/// For each input, the median of μ_g over the rows.
fn median_g(posterior: &Posterior) -> Vec<f64> {
    let components = posterior.prior().components();
    let at = |x: &[f64]| {
        let mut means = vec![0.0; components];
        posterior.means(x, &mut means).ok().map(|()| means)
    };
    let states = typical_states(posterior);
    let means: Vec<Vec<f64>> = states.chunks(posterior.prior().states()).filter_map(at).collect();
    (1..components).map(|input| quantile(means.iter().map(|row| row[input]), 0.5)).collect()
}

/// The size c of a fitted term −c sign(velocity).
fn friction(posterior: &Posterior) -> Option<f64> {
    let mut trends = posterior.trend_sizes().into_iter();
    trends.find(|(trend, _)| matches!(trend.shape, Shape::Sign(_))).map(|(_, size)| -size)
}

/// The states of at most [`TYPICAL_ROWS`] rows, spread over the posterior's own.
pub(crate) fn typical_states(posterior: &Posterior) -> Vec<f64> {
    let rows = posterior.rows();
    let count = rows.len().min(TYPICAL_ROWS);
    rows.select((0..count).map(|index| index * rows.len() / count)).x().to_vec()
}
