//! What adding one row and dropping another would do, worked out before the posterior is touched.
//!
//! Let P = (K + s_on² I)⁻¹, and let k_p hold the covariances of a point p with the rows. Then
//! a_p = P k_p weighs the rows in the mean at p. A candidate c has b = P k_c and d = σ_c² + s_on², and
//! block inversion gives
//!
//! - its *gain*, the variance that it removes from the task: Σ_p cov(p, c)² / d;
//! - row j's *loss*, the variance that dropping it then puts back:
//!   Σ_p (a_pj − b_j cov(p, c) / d)² / (P_jj + b_j² / d).
//!
//! The task's points are the waypoints and the candidate itself, since the plant is there now.

use gp_core::{GpError, Posterior};
use numerics::dot;

use super::Learning;
use super::ahead::{Ahead, Functional};

/// What to do with a candidate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Plan {
    /// The budget has room.
    Add,
    /// It takes the place of the row with the least loss. `advantage` is gain over loss.
    Replace { row: usize, advantage: f64 },
    /// It matters less than any row.
    Skip,
}

#[derive(Debug)]
pub(super) struct Exchange {
    budget: usize,
    /// The diagonal of P, kept up to date in O(N) per update.
    precisions: Vec<f64>,
    /// The entry of `precisions` that was last solved for afresh, so that rounding can't pile up.
    refreshed: usize,
    /// a_p for each waypoint. Empty when out of date.
    influences: Vec<f64>,
    /// b.
    reach: Vec<f64>,
    /// d.
    pivot: f64,
    losses: Vec<f64>,
    /// The dropped row's column of P once the candidate is in.
    dropped: Vec<f64>,
    /// The change in the mean's weights Py, with the candidate's last.
    shift: Vec<f64>,
    cross: Vec<f64>,
    scratch: Vec<f64>,
}

impl Exchange {
    pub(super) fn new(posterior: &Posterior, learning: &Learning) -> Result<Self, GpError> {
        let (rows, room) = (posterior.rows().len(), || Vec::with_capacity(learning.budget + 1));
        let mut inverse = vec![0.0; rows * rows];
        inverse.iter_mut().step_by(rows + 1).for_each(|one| *one = 1.0);
        posterior.solve(&mut inverse)?;
        let mut precisions = room();
        precisions.extend(inverse.iter().step_by(rows + 1));
        Ok(Self {
            budget: learning.budget,
            precisions,
            refreshed: 0,
            influences: Vec::with_capacity(learning.budget * (learning.waypoints + 1)),
            reach: room(),
            pivot: 0.0,
            losses: room(),
            dropped: room(),
            shift: room(),
            cross: room(),
            scratch: room(),
        })
    }

    /// To be called when the waypoints change.
    pub(super) fn invalidate(&mut self) {
        self.influences.clear();
    }

    /// Weighs a candidate whose posterior variance is `variance`. Its measured value plays no part.
    pub(super) fn plan(
        &mut self,
        posterior: &Posterior,
        ahead: &Ahead,
        candidate: Functional,
        variance: f64,
    ) -> Result<Plan, GpError> {
        let (prior, rows) = (posterior.prior(), posterior.rows().len());
        self.cross.resize(rows, 0.0);
        posterior.row_covariances(candidate, &mut self.cross, &mut self.scratch)?;
        self.reach.clone_from(&self.cross);
        posterior.solve(&mut self.reach)?;
        self.pivot = variance + prior.noise_sd().powi(2);
        if rows < self.budget {
            return Ok(Plan::Add);
        }
        if self.influences.is_empty() {
            self.survey(posterior, ahead)?;
        }
        zero(&mut self.losses, rows);
        let mut gain = 0.0;
        let mut weigh = |influence: &[f64], covariance: f64| {
            let share = covariance / self.pivot;
            gain += share * covariance;
            for ((loss, a), b) in self.losses.iter_mut().zip(influence).zip(&self.reach) {
                *loss += (a - b * share).powi(2);
            }
        };
        weigh(&self.reach, variance);
        for ((_, point), influence) in ahead.iter().zip(self.influences.chunks_exact(rows)) {
            weigh(influence, prior.covariance(point, candidate)? - dot(influence, &self.cross));
        }
        let losses = self.losses.iter().zip(&self.precisions).zip(&self.reach);
        let least = losses
            .map(|((loss, precision), b)| loss / (precision + b * b / self.pivot))
            .enumerate()
            .min_by(|a, b| a.1.total_cmp(&b.1));
        Ok(match least {
            Some((row, loss)) if gain > loss => Plan::Replace { row, advantage: gain / loss },
            _ => Plan::Skip,
        })
    }

    fn survey(&mut self, posterior: &Posterior, ahead: &Ahead) -> Result<(), GpError> {
        let rows = posterior.rows().len();
        zero(&mut self.influences, rows * (ahead.iter().len() + 1));
        for ((_, point), column) in ahead.iter().zip(self.influences.chunks_exact_mut(rows)) {
            posterior.row_covariances(point, column, &mut self.scratch)?;
        }
        // Backwards, as rows move up when one is dropped, so that none is passed over.
        self.refreshed = (self.refreshed + rows - 1) % rows;
        let unit = self.influences.len() - rows + self.refreshed;
        self.influences[unit] = 1.0;
        posterior.solve(&mut self.influences)?;
        self.precisions[self.refreshed] = self.influences[unit];
        Ok(())
    }

    /// Works out the new mean for the last plan, given the measurement less the present mean.
    pub(super) fn rehearse(
        &mut self,
        posterior: &Posterior,
        plan: Plan,
        residual: f64,
    ) -> Result<(), GpError> {
        let weight = if plan == Plan::Skip { 0.0 } else { residual / self.pivot };
        self.shift.clear();
        self.shift.extend(self.reach.iter().map(|b| -b * weight).chain([weight]));
        if let Plan::Replace { row, .. } = plan {
            zero(&mut self.dropped, self.reach.len());
            self.dropped[row] = 1.0;
            posterior.solve(&mut self.dropped)?;
            let held = dot(&self.dropped, posterior.residuals()) + self.shift[row];
            let share = self.reach[row] / self.pivot;
            self.dropped.iter_mut().zip(&self.reach).for_each(|(entry, b)| *entry += b * share);
            self.dropped.push(-share);
            let step = held / self.dropped[row];
            self.shift.iter_mut().zip(&self.dropped).for_each(|(shift, p)| *shift -= step * p);
        }
        Ok(())
    }

    /// How far the rehearsed update would move the mean of `point`.
    pub(super) fn mean_change(
        &mut self,
        posterior: &Posterior,
        candidate: Functional,
        point: Functional,
    ) -> Result<f64, GpError> {
        posterior.row_covariances(point, &mut self.cross, &mut self.scratch)?;
        let own = posterior.prior().covariance(point, candidate)? * self.shift[self.cross.len()];
        Ok(dot(&self.cross, &self.shift) + own)
    }

    /// Carries out the rehearsed update.
    pub(super) fn commit(
        &mut self,
        posterior: &mut Posterior,
        plan: Plan,
        (x, weights): Functional,
        y: f64,
    ) -> Result<(), GpError> {
        if plan == Plan::Skip {
            return Ok(());
        }
        posterior.add(x, &weights[1..], y)?;
        self.invalidate();
        self.precisions.iter_mut().zip(&self.reach).for_each(|(p, b)| *p += b * b / self.pivot);
        self.precisions.push(1.0 / self.pivot);
        if let Plan::Replace { row, .. } = plan {
            posterior.remove(row)?;
            for (precision, entry) in self.precisions.iter_mut().zip(&self.dropped) {
                *precision = (*precision - entry * entry / self.dropped[row]).max(0.0);
            }
            self.precisions.remove(row);
        }
        Ok(())
    }
}

fn zero(values: &mut Vec<f64>, len: usize) {
    values.clear();
    values.resize(len, 0.0);
}
