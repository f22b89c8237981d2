//! What a caller needs to foresee the effect of an update, with no allocation.
//!
//! A *functional* (x, w) is w₀ f(x) + Σⱼ wⱼ gⱼ(x). A row observes the one with w = (1, u).

use numerics::check;

use crate::error::GpError;
use crate::factor::{Factor, MAX_DENSE_ROWS};
use crate::linalg::make_room;
use crate::posterior::Posterior;
use crate::prior::Prior;

impl Prior {
    /// The prior covariance of two functionals (x, w), each of them w₀ f(x) + Σⱼ wⱼ gⱼ(x).
    pub fn covariance(&self, a: (&[f64], &[f64]), b: (&[f64], &[f64])) -> Result<f64, GpError> {
        self.check_functional(a)?;
        self.check_functional(b)?;
        let of = |c| self.kernel_of(c).value(a.0, b.0) + self.trend_covariance(c, a.0, b.0);
        Ok(a.1.iter().zip(b.1).enumerate().map(|(component, (v, w))| v * w * of(component)).sum())
    }

    fn check_functional(&self, (x, weights): (&[f64], &[f64])) -> Result<(), GpError> {
        check::count("states", self.states(), x.len())?;
        Ok(check::count("weights", self.components(), weights.len())?)
    }
}

impl Posterior {
    /// Makes room for `total` rows in a dense posterior, so that updates up to there don't allocate.
    /// A clone doesn't inherit the room.
    pub fn reserve(&mut self, total: usize) -> Result<(), GpError> {
        if total > MAX_DENSE_ROWS {
            return Err(GpError::TooManyRows { rows: total, limit: MAX_DENSE_ROWS });
        }
        let Factor::Dense(dense) = &mut self.factor else { return Err(GpError::NotDense) };
        dense.reserve(self.data.problem(), total);
        self.data.rows.reserve(total);
        make_room(&mut self.data.residuals, total);
        Ok(())
    }

    /// Each row's target less its prior mean.
    pub fn residuals(&self) -> &[f64] {
        &self.data.residuals
    }

    /// Writes the [prior covariance](Prior::covariance) of a functional with each row of a dense
    /// posterior. `scratch` grows to the number of rows.
    pub fn row_covariances(
        &self,
        functional: (&[f64], &[f64]),
        out: &mut [f64],
        scratch: &mut Vec<f64>,
    ) -> Result<(), GpError> {
        let Factor::Dense(dense) = &self.factor else { return Err(GpError::NotDense) };
        self.prior().check_functional(functional)?;
        check::count("covariances", dense.len(), out.len())?;
        dense.row_covariances(self.data.problem(), functional, out, scratch);
        Ok(())
    }

    /// Multiplies by (K + s<sub>on</sub>² I)⁻¹ in a dense posterior. The columns lie end to end.
    pub fn solve(&self, columns: &mut [f64]) -> Result<(), GpError> {
        let Factor::Dense(dense) = &self.factor else { return Err(GpError::NotDense) };
        let whole = columns.len().checked_next_multiple_of(dense.len()).unwrap_or(0);
        check::count("values that fill whole columns", whole, columns.len())?;
        dense.solve_columns(columns);
        Ok(())
    }
}
