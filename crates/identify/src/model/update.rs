//! Adding, removing and selecting rows, with the hyperparameters held.

use gp_core::Posterior;
use numerics::check;

use super::fitted::Fitted;
use super::held_out::is_extrapolated;
use super::identified::Identified;
use crate::error::{Argument, Error, Problem};

impl Identified {
    /// Conditions on one more row, where `y` has an entry per chain. On an error the rows stay as they were.
    ///
    /// The row's residual joins the [evidence](crate::ChainEvidence), so it can raise the default
    /// disturbance. The other held-out figures stay those of the fit.
    pub fn add(&mut self, x: &[f64], u: &[f64], y: &[f64]) -> Result<(), Error> {
        self.refuse_arm("take single rows: fit all its logs again")?;
        let Fitted { posteriors, names, held_out, evidence, .. } = &mut self.0;
        Argument::X.require_count(x.len(), names.states.len(), "state")?;
        Argument::U.require_count(u.len(), names.inputs.len(), "input")?;
        Argument::Y.require_count(y.len(), posteriors.len(), "chain")?;
        let counted = |(input, u): (usize, &f64)| u - evidence.input_path.origin(input);
        let u = &u.iter().enumerate().map(counted).collect::<Vec<_>>();
        let mut forecasts = Vec::new();
        for posterior in posteriors.iter().take(held_out.len()) {
            let mut workspace = posterior.workspace();
            let at = posterior.predict_into(x, &mut workspace)?;
            let far = is_extrapolated(at.sd_at(u), posterior.prior().noise_sd());
            forecasts.push((at.mean_at(u), far));
        }
        for (chain, &target) in y.iter().enumerate() {
            if let Err(fault) = posteriors[chain].add(x, u, target) {
                for earlier in &mut posteriors[..chain] {
                    earlier.remove(earlier.rows().len() - 1)?;
                }
                return Err(fault.into());
            }
        }
        for (chain, (forecast, far)) in forecasts.into_iter().enumerate() {
            let (posterior, check) = (&posteriors[chain], &mut held_out[chain]);
            let mean = if far {
                posterior.predict_into(x, &mut posterior.workspace())?.mean_at(u)
            } else {
                forecast
            };
            let residual = y[chain] - mean;
            check.disturbance = check.disturbance.max(residual.abs());
            check.extrapolated_rows = check.extrapolated_rows.saturating_add(far.into());
            check.residuals.push(y[chain] - forecast);

            let shown = &mut evidence.chains[chain];
            shown.largest_residual = check.disturbance;
            // A stretch for each row would pass off a lasting push as many harmless taps.
            if let Some(last) = shown.residuals.as_mut().and_then(|all| all.runs.last_mut()) {
                last.push(residual);
            }
        }
        Ok(())
    }

    /// Forgets a row, counted from 0. Later rows move up.
    ///
    /// The evidence stays, since a disturbance that was seen once can come again.
    pub fn remove(&mut self, row: usize) -> Result<(), Error> {
        self.refuse_arm("forget single rows: fit its logs again")?;
        self.require_shared_rows()?;
        let Fitted { posteriors, held_out, .. } = &mut self.0;
        if let [only] = &mut posteriors[..] {
            only.remove(row)?;
        } else {
            // On a copy, so that a failure in a later chain changes nothing.
            let mut changed = posteriors.clone();
            changed.iter_mut().try_for_each(|posterior| posterior.remove(row))?;
            *posteriors = changed;
        }
        for check in held_out.iter_mut().filter(|check| row < check.residuals.len()) {
            check.residuals.remove(row);
        }
        Ok(())
    }

    /// The model on some of each posterior's rows, counted from 0. It keeps the whole model's
    /// hyperparameters, held-out checks and evidence.
    pub fn subset(&self, rows: &[usize]) -> Result<Self, Error> {
        self.refuse_arm("be cut down to some rows: fit a part of its logs")?;
        let Fitted { posteriors, names, warnings, held_out, evidence, .. } = &self.0;
        let smaller = |posterior: &Posterior| {
            let exists = |&row: &usize| check::index("row", row, posterior.rows().len());
            rows.iter()
                .try_for_each(exists)
                .map_err(|cause| Argument::Row.invalid(Problem::Index(cause)))?;
            let kept = posterior.rows().select(rows.iter().copied());
            Ok(Posterior::new(posterior.prior().clone(), kept)?)
        };
        Ok(Self(Fitted {
            posteriors: posteriors.iter().map(smaller).collect::<Result<_, Error>>()?,
            arm: None,
            names: names.clone(),
            warnings: warnings.clone(),
            notes: self.0.notes.clone(),
            held_out: held_out.clone(),
            evidence: evidence.clone(),
            faults: self.0.faults.clone(),
            validation: self.0.validation.clone(),
            refusal: None,
        }))
    }

    fn require_shared_rows(&self) -> Result<(), Error> {
        let chains = self.posteriors();
        if chains.len() > 1 && chains.iter().any(|posterior| posterior.omitted_rows() > 0) {
            return Err(Argument::Row.invalid(Problem::RowsDiffer));
        }
        Ok(())
    }
}
