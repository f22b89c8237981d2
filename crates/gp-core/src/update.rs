//! Adding and removing rows without factorising again.

use numerics::check;

use crate::error::GpError;
use crate::factor::{Factor, MAX_DENSE_ROWS, Solver, working_noise};
use crate::posterior::{Conditioning, Posterior};
use crate::rows::Rows;

impl Posterior {
    /// Conditions on one more row, in O(N²) with the dense factor and O(rank²) at reduced rank.
    ///
    /// A row that the pivots don't explain costs a pass over all rows. On an error nothing changes.
    pub fn add(&mut self, x: &[f64], u: &[f64], y: f64) -> Result<(), GpError> {
        self.add_here(x, u, y)?;
        self.pass_on(|other, _| other.add(x, u, y));
        Ok(())
    }

    /// Forgets one row, at the cost of [`add`](Self::add). Later rows move up.
    pub fn remove(&mut self, row: usize) -> Result<(), GpError> {
        self.remove_here(row)?;
        self.pass_on(|other, first| other.remove(first + row));
        Ok(())
    }

    fn add_here(&mut self, x: &[f64], u: &[f64], y: f64) -> Result<(), GpError> {
        let data = &mut self.data;
        let row = data.rows.len();
        data.rows.check_next(x, u, y)?;
        let residual = data.prior.residual(row, x, u, y)?;
        if data.prior.noise_sd() == 0.0
            && let Some(first) =
                data.rows.iter().position(|other| (other.0, other.1) == (x, u) && other.2 != y)
        {
            return Err(GpError::Contradiction { first, second: row });
        }
        let trace = data.trace + data.prior.variance_at(x, u);
        data.rows.append(x, u, y);
        data.residuals.push(residual);
        // Each time the rows have doubled, a dense factor checks whether reduced rank would now do.
        let review = self.solver == Solver::Automatic && row.is_power_of_two();
        let updated = working_noise(&data.prior, trace) == data.noise
            && match &mut self.factor {
                Factor::Dense(dense) => {
                    !review && row < MAX_DENSE_ROWS && dense.add(data.problem())
                }
                Factor::Reduced(reduced) => reduced.update(data.problem(), row, 1.0),
            };
        if updated {
            data.trace = trace;
            data.candidates.take();
            return Ok(());
        }
        let rows = data.rows.clone();
        data.rows.remove(row);
        data.residuals.pop();
        self.rebuild(rows)
    }

    fn remove_here(&mut self, row: usize) -> Result<(), GpError> {
        let data = &mut self.data;
        check::index("row", row, data.rows.len())?;
        let trace = data.trace - data.prior.variance_at(data.rows.state(row), data.rows.input(row));
        // Taking away most of the trace would leave little but its rounding.
        let updated = (trace > 1e-6 * data.trace
            && working_noise(&data.prior, trace) == data.noise)
            && match &mut self.factor {
                Factor::Dense(_) => true,
                Factor::Reduced(reduced) => reduced.update(data.problem(), row, -1.0),
            };
        if !updated {
            let rows = data.rows.select((0..data.rows.len()).filter(|&other| other != row));
            return self.rebuild(rows);
        }
        data.trace = trace;
        data.candidates.take();
        data.rows.remove(row);
        data.residuals.remove(row);
        if let Factor::Dense(dense) = &mut self.factor {
            dense.remove(row, &data.residuals);
        }
        Ok(())
    }

    fn rebuild(&mut self, rows: Rows) -> Result<(), GpError> {
        let data = Conditioning::new(self.data.prior.clone(), rows)?;
        self.factor = if self.is_approximate() && data.rows.len() > MAX_DENSE_ROWS / 2 {
            data.approximate()?
        } else {
            data.factorise_all(self.solver)?
        };
        self.data = data;
        Ok(())
    }
}
