//! Matrices with a handful of rows, for the linear part of one chain's loop.

use std::ops::{Index, IndexMut, Mul};
use std::slice::ChunksExact;

use numerics::dot;

/// The terms of the exponential's series. Its argument is scaled to a size of at most a half.
const SERIES_TERMS: usize = 16;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Matrix {
    columns: usize,
    /// Row by row.
    entries: Vec<f64>,
}

impl Matrix {
    pub(crate) fn from_fn(rows: usize, columns: usize, at: impl Fn(usize, usize) -> f64) -> Self {
        Self {
            columns,
            entries: (0..rows * columns).map(|k| at(k / columns, k % columns)).collect(),
        }
    }

    pub(crate) fn from_rows(columns: usize, rows: impl IntoIterator<Item = Vec<f64>>) -> Self {
        Self { columns, entries: rows.into_iter().flatten().collect() }
    }

    pub(crate) fn identity(size: usize) -> Self {
        Self::from_fn(size, size, |row, column| f64::from(row == column))
    }

    /// The rates of `size` states, of which the first are a chain of integrators whose highest
    /// derivative is `slope` · (those states). The other states are constant.
    pub(crate) fn chain(slope: &[f64], size: usize) -> Self {
        let order = slope.len();
        Self::from_fn(size, size, |row, column| match row + 1 {
            next if next < order => f64::from(column == next),
            next if next == order => slope.get(column).copied().unwrap_or(0.0),
            _ => 0.0,
        })
    }

    pub(crate) fn entries(&self) -> &[f64] {
        &self.entries
    }

    pub(crate) fn row(&self, row: usize) -> &[f64] {
        &self.entries[row * self.columns..][..self.columns]
    }

    pub(crate) fn rows(&self) -> ChunksExact<'_, f64> {
        self.entries.chunks_exact(self.columns)
    }

    /// The first `rows` rows of the first `columns` columns.
    pub(crate) fn corner(&self, rows: usize, columns: usize) -> Self {
        Self::from_fn(rows, columns, |row, column| self[(row, column)])
    }

    pub(crate) fn transposed(&self) -> Self {
        Self::from_fn(self.columns, self.rows().len(), |row, column| self[(column, row)])
    }

    pub(crate) fn map(&self, change: impl Fn(f64) -> f64) -> Self {
        Self { columns: self.columns, entries: self.entries.iter().map(|&x| change(x)).collect() }
    }

    /// Combines each entry with the same entry of `other`.
    pub(crate) fn zip(&self, other: &Self, with: impl Fn(f64, f64) -> f64) -> Self {
        let entries = self.entries.iter().zip(&other.entries).map(|(&a, &b)| with(a, b)).collect();
        Self { columns: self.columns, entries }
    }

    /// The product with a column.
    pub(crate) fn apply(&self, column: &[f64]) -> Vec<f64> {
        self.rows().map(|row| dot(row, column)).collect()
    }

    /// exp(A·`time`), by scaling and squaring.
    ///
    /// `rate` bounds the size of A once its states are in fitting units. The plain norm would be
    /// far larger, since a position and its acceleration differ by the square of the rate.
    pub(crate) fn exponential(&self, time: f64, rate: f64) -> Self {
        let squarings = (2.0 * rate * time).log2().ceil().clamp(0.0, 400.0) as i32;
        let (short, identity) = (time * 0.5f64.powi(squarings), Self::identity(self.columns));
        // A chain of integrators needs as many terms as it is long, however slow it is.
        let powers = (1..=SERIES_TERMS + self.columns).rev();
        let series = powers.fold(identity.clone(), |inner, power| {
            (self * &inner).zip(&identity, |term, one| one + term * short / power as f64)
        });
        (0..squarings).fold(series, |half, _| &half * &half)
    }

    /// Whether its powers die away.
    pub(crate) fn is_stable(&self) -> bool {
        /// Far beyond what a choice of units can explain, either way.
        const DECISIVE: f64 = 1e80;
        let powers = std::iter::successors(Some(self.clone()), |power| Some(power * power));
        let sizes = powers.map(|power| power.entries.iter().map(|entry| entry.abs()).sum::<f64>());
        let settled = sizes.take(64).find(|size| !(DECISIVE.recip()..DECISIVE).contains(size));
        settled.is_some_and(|size| size < 1.0)
    }
}

/// A bound on the rates of a chain with this `slope`: twice the largest |aᵢ|^(1/(n − i)) (Fujiwara).
pub(crate) fn root_bound(slope: &[f64]) -> f64 {
    let roots =
        slope.iter().rev().zip(1..).map(|(a, power)| a.abs().powf(f64::from(power).recip()));
    2.0 * roots.fold(0.0, f64::max)
}

impl Index<(usize, usize)> for Matrix {
    type Output = f64;

    fn index(&self, (row, column): (usize, usize)) -> &f64 {
        &self.row(row)[column]
    }
}

impl IndexMut<(usize, usize)> for Matrix {
    fn index_mut(&mut self, (row, column): (usize, usize)) -> &mut f64 {
        &mut self.entries[row * self.columns + column]
    }
}

impl Mul for &Matrix {
    type Output = Matrix;

    fn mul(self, right: Self) -> Matrix {
        let mut entries = vec![0.0; self.rows().len() * right.columns];
        for (sums, left) in entries.chunks_exact_mut(right.columns).zip(self.rows()) {
            for (&weight, row) in
                left.iter().zip(right.rows()).filter(|(weight, _)| **weight != 0.0)
            {
                for (sum, term) in sums.iter_mut().zip(row) {
                    *sum += weight * term;
                }
            }
        }
        Matrix { columns: right.columns, entries }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn an_oscillator_turns_by_its_angle(log_rate in -3.0..6.0f64, angle in 0.0..50.0f64) {
            let rate = 10f64.powf(log_rate);
            let slope = [-rate * rate, 0.0];
            let turned = Matrix::chain(&slope, 2).exponential(angle / rate, root_bound(&slope));
            prop_assert!((turned[(0, 0)] - angle.cos()).abs() < 1e-12);
            prop_assert!((turned[(0, 1)] * rate - angle.sin()).abs() < 1e-12);
            prop_assert!(turned.map(|entry| 0.9999 * entry).is_stable());
            prop_assert!(!turned.map(|entry| 1.0001 * entry).is_stable());
        }
    }
}
