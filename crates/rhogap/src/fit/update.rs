//! Adding and removing rows, with the hyperparameters held.

use crate::error::require_count;
use crate::{Error, Fit};

impl Fit {
    /// Conditions on one more row, where `y` has an entry per chain. On an error the rows stay as they were.
    ///
    /// The row's residual counts towards the [default disturbance](crate::HeldOutCheck::disturbance).
    /// The other held-out figures stay those of the fit.
    pub fn add(&mut self, x: &[f64], u: &[f64], y: &[f64]) -> Result<(), Error> {
        require_count("x", x.len(), self.names().states.len(), "state")?;
        require_count("u", u.len(), self.names().inputs.len(), "input")?;
        require_count("y", y.len(), self.posteriors.len(), "chain")?;
        let mut forecasts = Vec::new();
        for posterior in self.posteriors.iter().take(self.held_out().len()) {
            let mut workspace = posterior.workspace();
            let at = posterior.predict_into(x, &mut workspace)?;
            forecasts.push((at.mean_at(u), at.sd_at(u) > posterior.prior().noise_sd()));
        }
        for (chain, &target) in y.iter().enumerate() {
            if let Err(fault) = self.posteriors[chain].add(x, u, target) {
                for earlier in &mut self.posteriors[..chain] {
                    earlier.remove(earlier.rows().len() - 1)?;
                }
                return Err(fault.into());
            }
        }
        for (chain, (forecast, far)) in forecasts.into_iter().enumerate() {
            let (posterior, check) = (&self.posteriors[chain], &mut self.record.held_out[chain]);
            let mean = if far {
                posterior.predict_into(x, &mut posterior.workspace())?.mean_at(u)
            } else {
                forecast
            };
            check.disturbance = check.disturbance.max((y[chain] - mean).abs());
            check.extrapolated_rows = check.extrapolated_rows.saturating_add(far.into());
            check.residuals.push(y[chain] - forecast);
        }
        Ok(())
    }

    /// Forgets a row, counted from 0. Later rows move up, and the default disturbance stays.
    pub fn remove(&mut self, row: usize) -> Result<(), Error> {
        if let [only] = &mut self.posteriors[..] {
            only.remove(row)?;
        } else {
            if self.posteriors.iter().any(|posterior| posterior.omitted_rows() > 0) {
                let problem = "the chains omitted different rows, so a number names no one row";
                return Err(Error::setting("row", problem));
            }
            // On a copy, so that a failure in a later chain changes nothing.
            let mut posteriors = self.posteriors.clone();
            posteriors.iter_mut().try_for_each(|posterior| posterior.remove(row))?;
            self.posteriors = posteriors;
        }
        for check in self.record.held_out.iter_mut().filter(|check| row < check.residuals.len()) {
            check.residuals.remove(row);
        }
        Ok(())
    }
}
