//! The posterior at the user's points.

use std::path::Path;

use gp_core::{GpError, MAX_DENSE_ROWS, Posterior, Predictions, Solver};
use logs::Table;
use serde::{Deserialize, Serialize};

use crate::columns::numbered;
use crate::error::Error;
use crate::fit::Fit;

/// The most operations that are spent on a dense factor, which has no truncation error.
const DENSE_WORK: f64 = 1e9;

/// Predictions as named columns.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PredictionTable {
    /// `mean_f`, `mean_g`, `sd_f`, `sd_g` and `cov_fg`. With several chains or inputs, chain I has
    /// `mean_f_I`, `mean_g_I_J`, `sd_f_I`, `sd_g_I_J`, `cov_fg_I_J` and, for J < K, `cov_gg_I_J_K`.
    pub columns: Vec<String>,
    /// The values, row by row.
    pub values: Vec<f64>,
}

impl Fit {
    /// Each chain's posterior at `points`, which are given row by row. It counts any omitted rows too.
    ///
    /// For an arm, use the [`prediction_table`](Self::prediction_table) or [`identify::Arm::predict`].
    pub fn predict(&self, points: &[f64]) -> Result<Vec<Predictions>, Error> {
        if self.identified.arm().is_some() {
            return Err(
                identify::Error::NotForArm { job: "give these: use `prediction_table`" }.into()
            );
        }
        let count = (points.len() / self.names().states.len()) as f64;
        let predict = |posterior: &Posterior| {
            let posterior = posterior.on_every_row()?;
            let rows = posterior.rows().len();
            let work = (rows as f64).powi(2) * count.max(rows as f64 / 3.0);
            if posterior.rank().is_none() || rows > MAX_DENSE_ROWS || work > DENSE_WORK {
                return posterior.predict_refined(points);
            }
            let (prior, rows) = (posterior.prior().clone(), posterior.rows().clone());
            Posterior::with_solver(prior, rows, Solver::Dense)?.predict(points)
        };
        let all = self.posteriors().iter().map(predict).collect::<Result<Vec<_>, GpError>>()?;
        let origins = &self.identified.evidence().input_path.origins;
        Ok(all.into_iter().map(|chain| chain.with_inputs_counted_from(origins)).collect())
    }

    /// [`predict`](Self::predict), as the columns that `rhogap predict` prints.
    pub fn prediction_table(&self, points: &[f64]) -> Result<PredictionTable, Error> {
        let (chains, inputs) = (self.names().targets.len(), self.names().inputs.len());
        let pairs = || (0..inputs).flat_map(|a| (a + 1..=inputs).map(move |b| (a, b)));
        let mut columns = Vec::new();
        for chain in 1..=chains {
            let name = |stem: &str, components: &[usize]| {
                let letters: String =
                    components.iter().map(|&index| if index == 0 { 'f' } else { 'g' }).collect();
                let indices = std::iter::once(&chain).chain(components.iter().filter(|&&j| j > 0));
                let shown = indices.filter(|_| chains * inputs > 1);
                shown.fold(format!("{stem}_{letters}"), |name, index| format!("{name}_{index}"))
            };
            columns.extend((0..=inputs).map(|a| name("mean", &[a])));
            columns.extend((0..=inputs).map(|a| name("sd", &[a])));
            columns.extend(pairs().map(|(a, b)| name("cov", &[a, b])));
        }
        let mut values = Vec::new();
        let mut push = |means: &[f64], covariances: &[f64]| {
            let covariance = |a: usize, b: usize| covariances[a * means.len() + b];
            values.extend(means);
            values.extend((0..=inputs).map(|a| covariance(a, a).sqrt()));
            values.extend(pairs().map(|(a, b)| covariance(a, b)));
        };
        if let Some(arm) = self.identified.arm() {
            for point in points.chunks(2 * chains) {
                arm.predict(point)?.iter().for_each(|at| push(&at.means, &at.covariances));
            }
        } else {
            let predicted = self.predict(points)?;
            for point in 0..predicted[0].len() {
                let chains = predicted.iter().map(|chain| chain.at(point));
                chains.for_each(|at| push(at.means(), at.covariances()));
            }
        }
        Ok(PredictionTable { columns, values })
    }

    /// Reads points, row by row. Their columns have the model's names for its states, or else are
    /// `x1..xn`. A file with no names must have just the states, in order.
    pub fn read_points(&self, path: impl AsRef<Path>) -> Result<Vec<f64>, Error> {
        let states = &self.names().states;
        let numbered = |stem| numbered(stem, states.len()).collect::<Vec<_>>();
        let requests = [states.clone(), numbered("x"), numbered("")].concat();
        let table = Table::read_columns(path, &requests)?.with_width(states.len());
        let named = states.iter().all(|name| name.parse::<usize>().is_err());
        let has_all = |names: &[String]| names.iter().all(|name| table.has(name));
        let columns = if table.names().eq(&numbered("")) {
            numbered("")
        } else if named && (has_all(states) || !table.has("x1")) {
            states.clone()
        } else {
            numbered("x")
        };
        Ok(table.rows(&columns)?)
    }
}
