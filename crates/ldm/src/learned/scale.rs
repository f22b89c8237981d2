//! Standard units, so that nothing depends on the user's.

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

    pub(super) fn width(&self) -> usize {
        self.means.len()
    }

    pub(super) fn is_valid(&self, width: usize) -> bool {
        [self.means.len(), self.deviations.len()] == [width; 2]
            && self.means.iter().all(|mean| mean.is_finite())
            && self.deviations.iter().all(|&deviation| deviation > 0.0 && deviation.is_finite())
    }

    pub(super) fn standardise(&self, rows: &[f64]) -> Vec<f32> {
        let mut standard = Vec::with_capacity(rows.len());
        for row in rows.chunks_exact(self.width()) {
            let columns = row.iter().zip(&self.means).zip(&self.deviations);
            standard.extend(columns.map(|((x, mean), deviation)| {
                ((x - mean) / deviation).clamp(-FARTHEST, FARTHEST) as f32
            }));
        }
        standard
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

/// The chosen rows of a row-major table.
pub(super) fn gather<T: Copy>(table: &[T], width: usize, rows: &[usize]) -> Vec<T> {
    let mut chosen = Vec::with_capacity(rows.len() * width);
    rows.iter().for_each(|row| chosen.extend_from_slice(&table[row * width..][..width]));
    chosen
}
