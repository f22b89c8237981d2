//! Products of a matrix and one vector, four columns at a time.
//!
//! They are the inner loop of a control step. At these sizes faer's products spend most of their
//! time between columns, and can't skip a triangle's zeros.

use std::array;
use std::ops::Range;

use faer::Mat;
use pulp::{Arch, Simd, WithSimd};

pub(crate) const PANEL: usize = 4;

/// Runs plain loops compiled for the processor's widest vectors. `work` must be `#[inline(always)]`.
#[inline(always)]
pub(crate) fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    Arch::new().dispatch(work)
}

/// The rows of a panel, with no bounds to check.
#[inline(always)]
pub(crate) fn rows_of<T: Copy>([a, b, c, d]: [&[T]; PANEL]) -> impl Iterator<Item = [T; PANEL]> {
    a.iter().zip(b).zip(c).zip(d).map(|(((a, b), c), d)| [*a, *b, *c, *d])
}

/// The first `depth` rows of some columns of the block that starts at (`corner`, `corner`). The last
/// column is repeated to fill the panel.
#[inline(always)]
pub(crate) fn upper_panel(
    upper: &Mat<f64>,
    corner: usize,
    columns: Range<usize>,
    depth: usize,
) -> [&[f64]; PANEL] {
    let mut panel = [&[][..]; PANEL];
    for (k, column) in panel.iter_mut().enumerate() {
        let index = corner + (columns.start + k).min(columns.end - 1);
        *column = &upper.col_as_slice(index)[corner..][..depth];
    }
    panel
}

/// out += Σⱼ factorⱼ columnⱼ, for columns as long as `out`.
#[inline(always)]
pub(crate) fn add_panel(out: &mut [f64], factors: [f64; PANEL], columns: [&[f64]; PANEL]) {
    for (out, [a, b, c, d]) in out.iter_mut().zip(rows_of(columns)) {
        *out += (factors[0] * a + factors[1] * b) + (factors[2] * c + factors[3] * d);
    }
}

/// out += Σⱼ `factors[j]` `column(j)`, where column j is zero from entry `height(j)` on.
#[inline(always)]
fn add_columns<'a>(
    out: &mut [f64],
    factors: &[f64],
    column: impl Fn(usize) -> &'a [f64],
    height: impl Fn(usize) -> usize,
) {
    vectorised(
        #[inline(always)]
        || {
            for start in (0..factors.len()).step_by(PANEL) {
                // The last panel is filled up with its last column, times zero.
                let last = factors.len().min(start + PANEL) - 1;
                add_panel(
                    &mut out[..height(last)],
                    array::from_fn(|k| factors.get(start + k).copied().unwrap_or(0.0)),
                    array::from_fn(|k| column(last.min(start + k))),
                );
            }
        },
    );
}

/// out += T v, for a table T with a row per entry of `out`.
pub(crate) fn add_table_times(out: &mut [f64], table: &[f64], v: &[f64]) {
    if let [only] = out {
        *only += numerics::dot(table, v);
        return;
    }
    let len = out.len();
    add_columns(out, v, |j| &table[j * len..], |_| len);
}

/// out = U v, where the square matrix U holds zeros below its diagonal.
pub(crate) fn upper_times(out: &mut [f64], upper: &Mat<f64>, v: &[f64]) {
    out.fill(0.0);
    add_columns(out, v, |j| upper.col_as_slice(j), |j| j + 1);
}

/// outᵀ = vᵀ U, for the block of `upper` that starts at (`corner`, `corner`).
pub(crate) fn times_upper(out: &mut [f64], v: &[f64], upper: &Mat<f64>, corner: usize) {
    Arch::new().dispatch(TimesUpper { out, v, upper, corner });
}

struct TimesUpper<'a> {
    out: &'a mut [f64],
    v: &'a [f64],
    upper: &'a Mat<f64>,
    corner: usize,
}

impl WithSimd for TimesUpper<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { out, v, upper, corner } = self;
        for (panel, out) in out.chunks_mut(PANEL).enumerate() {
            let (start, end) = (PANEL * panel, PANEL * panel + out.len());
            let depth = end.next_multiple_of(S::F64_LANES).min(v.len());
            let (v, v_rest) = S::as_simd_f64s(&v[..depth]);
            let [a, b, c, d] = upper_panel(upper, corner, start..end, depth);
            let (a, b) = (S::as_simd_f64s(a), S::as_simd_f64s(b));
            let (c, d) = (S::as_simd_f64s(c), S::as_simd_f64s(d));
            let mut sums = [simd.splat_f64s(0.0); PANEL];
            for (&v, row) in v.iter().zip(rows_of([a.0, b.0, c.0, d.0])) {
                for (sum, entry) in sums.iter_mut().zip(row) {
                    *sum = simd.mul_add_e_f64s(v, entry, *sum);
                }
            }
            let mut totals = [0.0; PANEL];
            for (total, sum) in totals.iter_mut().zip(sums) {
                *total = simd.reduce_sum_f64s(sum);
            }
            for (v, row) in v_rest.iter().zip(rows_of([a.1, b.1, c.1, d.1])) {
                for (total, entry) in totals.iter_mut().zip(row) {
                    *total += v * entry;
                }
            }
            match out.as_mut_array() {
                Some(whole) => *whole = totals,
                None => out.copy_from_slice(&totals[..end - start]),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::linalg::{column, table};

    fn assert_close(found: &[f64], expected: Mat<f64>) {
        assert_eq!(found.len(), expected.nrows());
        assert!((column(found) - expected).norm_max() < 1e-13);
    }

    #[test]
    fn the_products_equal_faers_at_every_small_size() {
        for size in 0..27 {
            let entry = |i: usize, j: usize| ((1 + 3 * i + 7 * j) as f64).sin();
            let upper = Mat::from_fn(size, size, |i, j| if i <= j { entry(i, j) } else { 0.0 });
            let v: Vec<f64> = (0..size).map(|i| entry(i, 50)).collect();
            let mut out = vec![9.0; size];
            upper_times(&mut out, &upper, &v);
            assert_close(&out, &upper * column(&v));

            for corner in 0..size {
                for depth in 0..=size - corner {
                    let block = upper.submatrix(corner, corner, depth, size - corner);
                    times_upper(&mut out[corner..], &v[..depth], &upper, corner);
                    assert_close(&out[corner..], block.transpose() * column(&v[..depth]));
                }
            }
            for points in [1, 2, 13] {
                let values: Vec<f64> = (0..points * size).map(|i| entry(i, 1)).collect();
                let mut out = vec![0.0; points];
                add_table_times(&mut out, &values, &v);
                assert_close(&out, table(&values, points) * column(&v));
            }
        }
    }
}
