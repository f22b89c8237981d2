//! A Cholesky factor that can gain and lose rows.

use std::array;

use faer::{MatMut, MatRef};

use crate::columns::{PANEL, add_panel, vectorised};

/// The lower triangle of L, column by column, with room to grow.
#[derive(Clone, Debug)]
pub(super) struct GrowingFactor {
    len: usize,
    stride: usize,
    values: Vec<f64>,
}

impl GrowingFactor {
    pub(super) fn zeros(len: usize) -> Self {
        // An odd number of cache lines per column keeps a row's entries out of one cache set.
        let stride = 8 * (len.div_ceil(8) | 1);
        Self { len, stride, values: vec![0.0; stride * stride] }
    }

    pub(super) fn len(&self) -> usize {
        self.len
    }

    pub(super) fn view(&self) -> MatRef<'_, f64> {
        MatRef::from_column_major_slice_with_stride(&self.values, self.len, self.len, self.stride)
    }

    pub(super) fn view_mut(&mut self) -> MatMut<'_, f64> {
        MatMut::from_column_major_slice_mut(&mut self.values, self.stride, self.stride)
            .submatrix_mut(0, 0, self.len, self.len)
    }

    /// The columns end to end, and the distance between their starts.
    pub(super) fn columns_mut(&mut self) -> (&mut [f64], usize) {
        (&mut self.values[..self.len * self.stride], self.stride)
    }

    /// b ← L⁻¹ b for the vector of each of `holders`. L is read once, since memory sets the pace.
    pub(super) fn solve<T>(&self, holders: &mut [T], vector: impl Fn(&mut T) -> &mut [f64]) {
        let column = |index: usize| &self.values[index * self.stride..][..self.len];
        vectorised(
            #[inline(always)]
            || {
                for start in (0..self.len).step_by(PANEL) {
                    let end = self.len.min(start + PANEL);
                    for holder in &mut *holders {
                        let (solved, later) = vector(holder)[..self.len].split_at_mut(end);
                        for row in start..end {
                            let known: f64 = (start..row).map(|k| column(k)[row] * solved[k]).sum();
                            solved[row] = (solved[row] - known) / column(row)[row];
                        }
                        if !later.is_empty() {
                            let factors = array::from_fn(|k| -solved[start + k]);
                            add_panel(
                                later,
                                factors,
                                array::from_fn(|k| &column(start + k)[end..]),
                            );
                        }
                    }
                }
            },
        );
    }

    /// Makes room for `total` rows in all.
    pub(super) fn reserve(&mut self, total: usize) {
        if total > self.stride {
            let mut larger = Self::zeros(total);
            larger.len = self.len;
            larger.view_mut().copy_from_triangular_lower(self.view());
            *self = larger;
        }
    }

    /// Appends a row, given with its diagonal entry last.
    pub(super) fn push(&mut self, row: &[f64]) {
        if self.len == self.stride {
            self.reserve(self.len + self.len / 4 + 8);
        }
        for (column, &value) in row.iter().enumerate() {
            self.values[column * self.stride + self.len] = value;
        }
        self.len += 1;
    }

    /// Removes a row and its column. Rotations fold that column into the later ones, so it can't fail.
    pub(super) fn remove(&mut self, index: usize, scratch: &mut Vec<f64>) {
        let (len, stride) = (self.len, self.stride);
        scratch.clear();
        scratch.extend_from_slice(&self.values[index * stride..][..len]);
        for column in self.values.chunks_exact_mut(stride).take(index) {
            column.copy_within(index + 1..len, index);
        }
        vectorised(
            #[inline(always)]
            || {
                for old in index + 1..len {
                    let (before, after) = self.values.split_at_mut(old * stride);
                    let target = &mut before[(old - 1) * stride..][old - 1..len - 1];
                    let (source, folded) = (&after[old..len], &mut scratch[old..]);
                    let radius = (source[0] * source[0] + folded[0] * folded[0]).sqrt();
                    let (cos, sin) = (source[0] / radius, folded[0] / radius);
                    for ((target, source), folded) in target.iter_mut().zip(source).zip(folded) {
                        *target = cos * source + sin * *folded;
                        *folded = cos * *folded - sin * source;
                    }
                }
            },
        );
        self.len -= 1;
    }
}
