//! Sums of products.

/// Independent partial sums, which let the compiler vectorise a long sum.
const LANES: usize = 8;

/// Σ aᵢ bᵢ, over the indices that both slices have. The order of the sum depends only on its length.
#[inline]
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    let len = a.len().min(b.len());
    if len < 2 * LANES { in_order(a, b) } else { in_lanes(&a[..len], &b[..len]) }
}

/// Σ |aᵢ| bᵢ, over the indices that both slices have: the largest a·x for |xᵢ| ≤ bᵢ.
#[inline]
pub fn absolute_dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a.abs() * b).sum()
}

#[inline]
fn in_order(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn in_lanes(a: &[f64], b: &[f64]) -> f64 {
    let ((a_blocks, a_rest), (b_blocks, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut sums = [0.0; LANES];
    for (a, b) in a_blocks.iter().zip(b_blocks) {
        for lane in 0..LANES {
            sums[lane] += a[lane] * b[lane];
        }
    }
    sums.iter().sum::<f64>() + in_order(a_rest, b_rest)
}
