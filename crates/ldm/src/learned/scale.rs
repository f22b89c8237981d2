//! Standard units, so that nothing depends on the user's.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// Standard values are clamped to this, so that their squares fit in f32.
const FARTHEST: f64 = 1e6;

/// Each column's mean and deviation. A constant column has deviation 1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Scale {
    pub(super) means: Vec<f64>,
    pub(super) deviations: Vec<f64>,
}

impl Scale {
    pub(super) fn of(rows: &[f64], width: usize) -> Self {
        let crate::density::Columns { means, deviations } =
            crate::density::Columns::of(rows, width);
        Self { means, deviations }
    }

    /// The scale that changes nothing.
    pub(super) fn unit(width: usize) -> Self {
        Self { means: vec![0.0; width], deviations: vec![1.0; width] }
    }

    pub(super) fn part(&self, columns: Range<usize>) -> Self {
        Self {
            means: self.means[columns.clone()].into(),
            deviations: self.deviations[columns].into(),
        }
    }

    pub(super) fn standardise_one(&self, column: usize, value: f64) -> f32 {
        standard(value, self.means[column], self.deviations[column])
    }

    pub(super) fn restore_one(&self, column: usize, standard: f32) -> f64 {
        self.means[column] + self.deviations[column] * f64::from(standard)
    }

    pub(super) fn width(&self) -> usize {
        self.means.len()
    }

    pub(super) fn is_valid(&self, width: usize) -> bool {
        [self.means.len(), self.deviations.len()] == [width; 2]
            && self.means.iter().all(|mean| mean.is_finite())
            && self.deviations.iter().all(|&deviation| deviation > 0.0 && deviation.is_finite())
    }

    pub(super) fn standardise(&self, rows: &[f64]) -> Vec<f32> {
        let mut values = Vec::with_capacity(rows.len());
        for row in rows.chunks_exact(self.width()) {
            let columns = row.iter().zip(&self.means).zip(&self.deviations);
            values.extend(columns.map(|((&x, &mean), &deviation)| standard(x, mean, deviation)));
        }
        values
    }

    pub(super) fn restore(&self, standard: &[f32]) -> Vec<f64> {
        let mut rows = Vec::with_capacity(standard.len());
        for row in standard.chunks_exact(self.width()) {
            let columns = row.iter().zip(&self.means).zip(&self.deviations);
            rows.extend(columns.map(|((&z, mean), deviation)| mean + deviation * f64::from(z)));
        }
        rows
    }
}

fn standard(value: f64, mean: f64, deviation: f64) -> f32 {
    ((value - mean) / deviation).clamp(-FARTHEST, FARTHEST) as f32
}

/// At most `most` of the `rows`, spread over them all.
pub(super) fn thinned(rows: Vec<usize>, most: usize) -> Vec<usize> {
    if rows.len() <= most {
        return rows;
    }
    // An even stride could keep step with the episodes, so each pick is moved by the golden ratio.
    let stride = rows.len() as f64 / most as f64;
    let place = |pick: f64| (pick + (pick * 0.618_033_988_749_895).fract()) * stride;
    (0..most).map(|pick| rows[(place(pick as f64) as usize).min(rows.len() - 1)]).collect()
}

/// The chosen rows of a row-major table.
pub(super) fn gather<T: Copy>(table: &[T], width: usize, rows: &[usize]) -> Vec<T> {
    let mut chosen = Vec::with_capacity(rows.len() * width);
    rows.iter().for_each(|row| chosen.extend_from_slice(&table[row * width..][..width]));
    chosen
}
