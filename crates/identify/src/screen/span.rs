//! Least squares by Gram–Schmidt, which lets many fits share their first columns.

use numerics::dot;

/// A column is dependent if less than this share of its square lies outside the span.
const DEPENDENT: f64 = 1e-14;

pub(crate) fn square(a: &[f64]) -> f64 {
    dot(a, a)
}

pub(crate) fn centred(values: &[f64]) -> Vec<f64> {
    // Measured from the first value, a constant column comes out as exactly zero.
    let first = values.first().copied().unwrap_or(0.0);
    let mean = values.iter().map(|value| value - first).sum::<f64>() / values.len() as f64;
    values.iter().map(|value| value - first - mean).collect()
}

/// An orthonormal basis, which may extend another.
#[derive(Default)]
pub(crate) struct Span<'a> {
    parent: Option<&'a Span<'a>>,
    units: Vec<Vec<f64>>,
}

impl Span<'_> {
    pub(crate) fn extension(&self) -> Span<'_> {
        Span { parent: Some(self), units: Vec::new() }
    }

    pub(crate) fn rank(&self) -> usize {
        self.units.len() + self.parent.map_or(0, Span::rank)
    }

    /// The unit vectors that were added to the parent's.
    pub(crate) fn added(&self) -> &[Vec<f64>] {
        &self.units
    }

    /// What least squares on this span leaves of `column`.
    pub(crate) fn residual(&self, column: Vec<f64>) -> Vec<f64> {
        let mut column = match self.parent {
            Some(parent) => parent.residual(column),
            None => column,
        };
        for unit in &self.units {
            let along = dot(unit, &column);
            column.iter_mut().zip(unit).for_each(|(value, unit)| *value -= along * unit);
        }
        column
    }

    /// Adds the columns that aren't in the span already.
    pub(crate) fn with(mut self, columns: impl IntoIterator<Item = Vec<f64>>) -> Self {
        for column in columns {
            let before = square(&column);
            let mut unit = self.residual(column);
            let after = square(&unit);
            if after > DEPENDENT * before {
                let scale = after.sqrt().recip();
                unit.iter_mut().for_each(|value| *value *= scale);
                self.units.push(unit);
            }
        }
        self
    }

    /// The residual variance of `column`, corrected for the degrees of freedom used.
    pub(crate) fn variance_left(&self, column: &[f64]) -> f64 {
        square(&self.residual(column.to_vec())) / self.freedom(column.len())
    }

    /// The coefficient that `column` would get if it joined the regression of `target`,
    /// and its standard error.
    pub(crate) fn coefficient(&self, column: &[f64], target: &[f64]) -> (f64, f64) {
        let own = self.residual(column.to_vec());
        let size = square(&own);
        if size <= DEPENDENT * square(column) {
            return (0.0, f64::INFINITY);
        }
        let target = self.residual(target.to_vec());
        let value = dot(&own, &target) / size;
        let left: f64 = target.iter().zip(&own).map(|(y, own)| (y - value * own).powi(2)).sum();
        (value, (left / self.freedom(target.len() - 1) / size).sqrt())
    }

    fn freedom(&self, rows: usize) -> f64 {
        rows.saturating_sub(self.rank()).max(1) as f64
    }
}
