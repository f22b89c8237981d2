//! A table times a small upper triangle: most of the work at reduced rank.
//!
//! Both fit in cache, so nothing is packed, and all but the zeros next to the diagonal are skipped.

use faer::Mat;
use pulp::{Arch, Simd, WithSimd};

use crate::columns::{PANEL, rows_of, upper_panel};

/// With a panel of columns, these fill twelve of the sixteen vector registers with sums.
const VECTORS: usize = 3;
/// The number of points must be a multiple of this, which covers every vector width.
pub(crate) const POINTS: usize = 8 * VECTORS;

/// See [`multiply_upper`](crate::linalg::multiply_upper).
pub(crate) fn multiply(out: &mut [f64], a: &[f64], points: usize, upper: &Mat<f64>, corner: usize) {
    Arch::new().dispatch(Product { out, a, points, upper, corner });
}

struct Product<'a> {
    out: &'a mut [f64],
    a: &'a [f64],
    points: usize,
    upper: &'a Mat<f64>,
    corner: usize,
}

impl WithSimd for Product<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { out, a, points, upper, corner } = self;
        let (blocks, rows) = (points / (VECTORS * S::F64_LANES), a.len() / points);
        let a = S::as_simd_f64s(a).0.as_chunks::<VECTORS>().0;
        let out = S::as_mut_simd_f64s(out).0.as_chunks_mut::<VECTORS>().0;
        for (panel, out) in out.chunks_mut(PANEL * blocks).enumerate() {
            let (start, end) = (PANEL * panel, PANEL * panel + out.len() / blocks);
            let columns = upper_panel(upper, corner, start..end, end.min(rows));
            for block in 0..blocks {
                let mut sums = [[simd.splat_f64s(0.0); VECTORS]; PANEL];
                for (row, factors) in rows_of(columns).enumerate() {
                    let values = a[row * blocks + block];
                    for (sums, factor) in sums.iter_mut().zip(factors) {
                        for (sum, value) in sums.iter_mut().zip(values) {
                            *sum = simd.mul_add_e_f64s(value, simd.splat_f64s(factor), *sum);
                        }
                    }
                }
                for (k, sums) in sums.into_iter().enumerate() {
                    if let Some(out) = out.get_mut(k * blocks + block) {
                        *out = sums;
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::linalg::table;

    #[test]
    fn the_product_equals_faers_at_every_small_size() {
        let entry = |i: usize, j: usize| ((1 + 3 * i + 7 * j) as f64).sin();
        let upper = Mat::from_fn(14, 14, |i, j| if i <= j { entry(i, j) } else { 0.0 });
        for (points, corner) in [(POINTS, 0), (3 * POINTS, 1), (POINTS, 7), (POINTS, 14)] {
            for depth in 0..=14 - corner {
                let a: Vec<f64> = (0..points * depth).map(|i| entry(i, 2)).collect();
                let mut out = vec![9.0; points * (14 - corner)];
                multiply(&mut out, &a, points, &upper, corner);
                let block = upper.submatrix(corner, corner, depth, 14 - corner);
                assert!((table(&out, points) - table(&a, points) * block).norm_max() < 1e-13);
            }
        }
    }
}
