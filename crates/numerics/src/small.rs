//! Linear systems with a handful of unknowns. Matrices are stored row by row.

use crate::sums::dot;

/// A pivot of I − P below this counts as zero, so rounding can't pass a spectral radius of one.
const LEAST_CONTRACTION_PIVOT: f64 = 1e-9;

/// Replaces b by A⁻¹ b, without allocating. A is `size` × `size` and is destroyed. b has `size` rows.
///
/// A singular A leaves values that aren't finite, and slices of any other shape leave NaN.
pub fn solve(size: usize, a: &mut [f64], b: &mut [f64]) {
    if !is_system(size, a, b) {
        return b.fill(f64::NAN);
    }
    for k in 0..size {
        let largest = largest_pivot(size, k, a);
        swap_rows(size, k, largest, a);
        swap_rows(b.len() / size, k, largest, b);
        eliminate(size, k, a, b);
    }
}

/// Solves (I − P) y = b in place for a nonnegative P, and says whether P's spectral radius is below
/// one. If it isn't, or the slices have the wrong shape, b means nothing afterwards.
///
/// The radius is below one exactly when elimination in the natural order meets only positive pivots.
#[must_use = "b is the solution only if this is true"]
pub fn solve_contraction(size: usize, identity_less_p: &mut [f64], b: &mut [f64]) -> bool {
    is_system(size, identity_less_p, b)
        && (0..size).all(|k| {
            let positive = identity_less_p[k * size + k] > LEAST_CONTRACTION_PIVOT;
            eliminate(size, k, identity_less_p, b);
            positive
        })
}

/// A⁻¹. Its entries aren't finite if A is singular, or isn't `size` × `size`.
pub fn inverse(size: usize, a: &[f64]) -> Vec<f64> {
    let mut inverse = vec![0.0; a.len()];
    inverse.iter_mut().step_by(size.saturating_add(1)).for_each(|diagonal| *diagonal = 1.0);
    solve(size, &mut a.to_vec(), &mut inverse);
    inverse
}

/// det A, without allocating, or NaN if A isn't `size` × `size`. A is destroyed.
pub fn determinant(size: usize, a: &mut [f64]) -> f64 {
    if !is_system(size, a, &[]) {
        return f64::NAN;
    }
    let mut product = 1.0;
    for k in 0..size {
        let largest = largest_pivot(size, k, a);
        swap_rows(size, k, largest, a);
        let pivot = a[k * size + k];
        if pivot == 0.0 {
            return 0.0;
        }
        product *= if largest == k { pivot } else { -pivot };
        eliminate(size, k, a, &mut []);
    }
    product
}

/// The lower triangular W with W Σ Wᵀ = I, which is the inverse of the Cholesky factor of Σ.
///
/// Only the lower triangle of the `size` × `size` `covariance` Σ is read. A variable with no variance
/// beyond what the earlier ones explain gets a row of zeros, so Σ is positive definite exactly when W's
/// diagonal is positive. A slice of any other shape gives NaN.
pub fn whitener(size: usize, covariance: &[f64]) -> Vec<f64> {
    if !is_system(size, covariance, &[]) {
        return vec![f64::NAN; covariance.len()];
    }
    let (mut factor, mut whitener) = (vec![0.0; size * size], vec![0.0; size * size]);
    for i in 0..size {
        let (earlier, row) = factor.split_at_mut(i * size);
        for j in 0..i {
            let left = covariance[i * size + j] - dot(&row[..j], &earlier[j * size..][..j]);
            row[j] = left * whitener[j * size + j];
        }
        let variance = covariance[i * size + i] - dot(&row[..i], &row[..i]);
        if variance > 0.0 {
            let (above, own) = whitener.split_at_mut(i * size);
            own[i] = variance.sqrt().recip();
            for (j, other) in above.chunks_exact(size).enumerate() {
                let share = row[j] * own[i];
                own.iter_mut().zip(&other[..=j]).for_each(|(own, other)| *own -= share * other);
            }
        }
    }
    whitener
}

fn is_system(size: usize, a: &[f64], b: &[f64]) -> bool {
    size.checked_mul(size) == Some(a.len()) && b.len().is_multiple_of(size)
}

/// The row, from `k` down, with the largest entry in column `k`.
fn largest_pivot(size: usize, k: usize, a: &[f64]) -> usize {
    (k..size).max_by(|&i, &j| a[i * size + k].abs().total_cmp(&a[j * size + k].abs())).unwrap_or(k)
}

fn swap_rows(columns: usize, i: usize, j: usize, matrix: &mut [f64]) {
    (0..columns).for_each(|column| matrix.swap(i * columns + column, j * columns + column));
}

/// One step of Gauss–Jordan elimination, on pivot (k, k).
fn eliminate(size: usize, k: usize, a: &mut [f64], b: &mut [f64]) {
    let (columns, pivot) = (b.len() / size, a[k * size + k]);
    a[k * size..][..size]
        .iter_mut()
        .chain(&mut b[k * columns..][..columns])
        .for_each(|entry| *entry /= pivot);
    for row in (0..size).filter(|&row| row != k) {
        let factor = a[row * size + k];
        (0..size).for_each(|column| a[row * size + column] -= factor * a[k * size + column]);
        (0..columns)
            .for_each(|column| b[row * columns + column] -= factor * b[k * columns + column]);
    }
}
