//! Linear systems with a handful of unknowns, solved in place with no allocation.

/// b ← A⁻¹ b, for a square A and any number of columns, both row by row. A is destroyed.
///
/// A singular A leaves values that aren't finite.
pub(crate) fn solve(size: usize, a: &mut [f64], b: &mut [f64]) {
    let columns = b.len() / size;
    for k in 0..size {
        let largest = (k..size)
            .max_by(|&i, &j| a[i * size + k].abs().total_cmp(&a[j * size + k].abs()))
            .unwrap_or(k);
        (0..size).for_each(|column| a.swap(k * size + column, largest * size + column));
        (0..columns).for_each(|column| b.swap(k * columns + column, largest * columns + column));
        eliminate(size, k, a, b);
    }
}

/// Solves (I − P) y = b in place for a nonnegative P, if its spectral radius is below one.
///
/// That holds exactly when elimination in the natural order meets only positive pivots.
pub(crate) fn solve_contraction(size: usize, identity_less_p: &mut [f64], b: &mut [f64]) -> bool {
    (0..size).all(|k| {
        let positive = identity_less_p[k * size + k] > 1e-9;
        eliminate(size, k, identity_less_p, b);
        positive
    })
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

/// A⁻¹, row by row.
pub(crate) fn inverse(size: usize, a: &[f64]) -> Vec<f64> {
    let mut inverse: Vec<f64> =
        (0..size * size).map(|k| f64::from(u8::from(k / size == k % size))).collect();
    solve(size, &mut a.to_vec(), &mut inverse);
    inverse
}

pub(crate) fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// Σ |aᵢ| bᵢ.
pub(crate) fn absolute_dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a.abs() * b).sum()
}
