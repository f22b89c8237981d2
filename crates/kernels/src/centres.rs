//! Points stored column by column, ready for vector loads.

use std::f64::consts::TAU;

/// The most states that a kernel takes.
pub const MAX_STATES: usize = 16;

/// A periodic state takes two coordinates.
pub(crate) const MAX_COORDINATES: usize = 2 * MAX_STATES;

/// The points that a kernel is evaluated against. Make them with [`Kernel::centres`](crate::Kernel::centres).
///
/// They keep the user's units, so they serve every kernel with the same periods, and points far
/// from the origin lose no precision. Once a point of the wrong length has been given, every kernel
/// gives NaN against them, until they are cleared or replaced.
#[derive(Clone, Debug)]
pub struct Centres {
    periods: Vec<Option<f64>>,
    columns: Vec<Vec<f64>>,
    ragged: bool,
}

impl Centres {
    pub(crate) fn new(periods: &[Option<f64>]) -> Self {
        let coordinates = periods.len() + periods.iter().flatten().count();
        Self { periods: periods.to_vec(), columns: vec![Vec::new(); coordinates], ragged: false }
    }

    /// The number of points.
    pub fn len(&self) -> usize {
        self.columns[0].len()
    }

    /// Whether there are no points.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Appends a point.
    pub fn push(&mut self, x: &[f64]) {
        self.ragged |= x.len() != self.periods.len();
        for (column, value) in self.columns.iter_mut().zip(embed(&self.periods, x)) {
            column.push(value);
        }
    }

    /// Replaces all points by `points`, given row by row, and keeps the memory.
    pub fn replace(&mut self, points: &[f64]) {
        self.clear();
        let rows = points.chunks_exact(self.periods.len());
        self.ragged = !rows.remainder().is_empty();
        if self.columns.len() > self.periods.len() {
            rows.for_each(|point| self.push(point));
        } else {
            for (state, column) in self.columns.iter_mut().enumerate() {
                column.extend(rows.clone().map(|point| point[state]));
            }
        }
    }

    /// Makes room for `total` points in all, if the memory can be had.
    pub fn reserve(&mut self, total: usize) {
        let more = total.saturating_sub(self.len());
        for column in &mut self.columns {
            // The room is only a hint, and a later push asks for what it needs.
            let _ = column.try_reserve_exact(more);
        }
    }

    /// Removes a point, if there is one at `index`, and keeps the order of the rest.
    pub fn remove(&mut self, index: usize) {
        if index < self.len() {
            for column in &mut self.columns {
                column.remove(index);
            }
        }
    }

    /// Removes every point, and keeps the memory.
    pub fn clear(&mut self) {
        self.columns.iter_mut().for_each(Vec::clear);
        self.ragged = false;
    }

    #[inline]
    pub(crate) fn is_intact_with(&self, periods: &[Option<f64>]) -> bool {
        !self.ragged && self.periods == periods
    }

    pub(crate) fn columns(&self) -> &[Vec<f64>] {
        &self.columns
    }
}

/// Puts each periodic state on a circle whose circumference is its period.
#[inline]
pub(crate) fn embed(periods: &[Option<f64>], x: &[f64]) -> [f64; MAX_COORDINATES] {
    let mut coordinates = [0.0; MAX_COORDINATES];
    let mut next = 0;
    for (period, &value) in periods.iter().zip(x) {
        if let Some(period) = period {
            let radius = period / TAU;
            let (sin, cos) = (value / radius).sin_cos();
            coordinates[next] = radius * cos;
            coordinates[next + 1] = radius * sin;
            next += 2;
        } else {
            coordinates[next] = value;
            next += 1;
        }
    }
    coordinates
}
