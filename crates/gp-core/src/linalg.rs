//! The linear algebra that the posteriors use, by name.
//!
//! A *table* is a slice with one row per point, stored column by column, so that work on it is
//! vectorised across points.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::linalg::{matmul, triangular_inverse, triangular_solve};
use faer::prelude::ReborrowMut;
use faer::{Accum, Mat, MatMut, MatRef, Par};
use numerics::dot;

use crate::columns::{self, vectorised};
use crate::error::GpError;
use crate::triangle;

/// Below this size, starting threads costs more than a factorisation gains from them.
const PARALLEL_FROM: usize = 256;
/// The largest triangle that stays in cache while a tile of points is multiplied by it.
pub(crate) const CACHED_SIZE: usize = 300;

pub(crate) fn table(values: &[f64], points: usize) -> MatRef<'_, f64> {
    MatRef::from_column_major_slice(values, points, values.len().checked_div(points).unwrap_or(0))
}

pub(crate) fn table_mut(values: &mut [f64], points: usize) -> MatMut<'_, f64> {
    let columns = values.len().checked_div(points).unwrap_or(0);
    MatMut::from_column_major_slice_mut(values, points, columns)
}

/// The first `len` entries of a buffer that only grows, so that it is seldom filled.
pub(crate) fn room(buffer: &mut Vec<f64>, len: usize) -> &mut [f64] {
    if buffer.len() < len {
        buffer.resize(len, 0.0);
    }
    &mut buffer[..len]
}

pub(crate) fn column(values: &[f64]) -> MatRef<'_, f64> {
    MatRef::from_column_major_slice(values, values.len(), 1)
}

pub(crate) fn column_mut(values: &mut [f64]) -> MatMut<'_, f64> {
    let len = values.len();
    MatMut::from_column_major_slice_mut(values, len, 1)
}

/// All threads for a large matrix, unless this is already one task among several: nested use can hang.
pub(crate) fn threads_for(size: usize) -> Par {
    if size < PARALLEL_FROM || rayon::current_thread_index().is_some() {
        Par::Seq
    } else {
        Par::rayon(0)
    }
}

/// Makes room for `total` values in all.
pub(crate) fn make_room(values: &mut Vec<f64>, total: usize) {
    values.reserve_exact(total.saturating_sub(values.len()));
}

/// out = a b.
pub(crate) fn multiply(out: MatMut<'_, f64>, a: MatRef<'_, f64>, b: MatRef<'_, f64>) {
    matmul::matmul(out, Accum::Replace, a, b, 1.0, Par::Seq);
}

/// out += scale · a b.
pub(crate) fn add_product(
    out: MatMut<'_, f64>,
    scale: f64,
    a: MatRef<'_, f64>,
    b: MatRef<'_, f64>,
) {
    matmul::matmul(out, Accum::Add, a, b, scale, Par::Seq);
}

/// out = a U for tables of `points`, where U is the block of `upper` that starts at (`corner`, `corner`)
/// and holds zeros below its diagonal. Most of the zeros are skipped.
pub(crate) fn multiply_upper(
    out: &mut [f64],
    a: &[f64],
    points: usize,
    upper: &Mat<f64>,
    corner: usize,
) {
    if points == 1 {
        return columns::times_upper(out, a, upper, corner);
    }
    if points.is_multiple_of(triangle::POINTS) && upper.nrows() <= CACHED_SIZE {
        return triangle::multiply(out, a, points, upper, corner);
    }
    let (mut out, a) = (table_mut(out, points), table(a, points));
    let upper = upper.submatrix(corner, corner, a.ncols(), out.ncols());
    // Narrow panels skip more zeros, and wide ones read the table less often.
    let step = 12 * (1 + upper.nrows() / 200);
    let mut start = 0;
    while start < upper.ncols() {
        let depth = (start + step).min(upper.nrows());
        let width = if depth == upper.nrows() { upper.ncols() - start } else { step };
        multiply(
            out.rb_mut().subcols_mut(start, width),
            a.subcols(0, depth),
            upper.submatrix(0, start, depth, width),
        );
        start += width;
    }
}

/// Adds aᵀa to the lower triangle of `gram`.
pub(crate) fn add_gram(gram: MatMut<'_, f64>, a: MatRef<'_, f64>) {
    let full = BlockStructure::Rectangular;
    triangular::matmul(
        gram,
        BlockStructure::TriangularLower,
        Accum::Add,
        a.transpose(),
        full,
        a,
        full,
        1.0,
        Par::Seq,
    );
}

/// Replaces the lower triangle of a positive definite matrix by its Cholesky factor L.
pub(crate) fn cholesky(matrix: MatMut<'_, f64>) -> Result<(), GpError> {
    let par = threads_for(matrix.nrows());
    let mut scratch = MemBuffer::new(llt::factor::cholesky_in_place_scratch::<f64>(
        matrix.nrows(),
        par,
        Default::default(),
    ));
    llt::factor::cholesky_in_place(
        matrix,
        Default::default(),
        par,
        MemStack::new(&mut scratch),
        Default::default(),
    )
    .map(drop)
    .map_err(|_| GpError::Singular)
}

/// L⁻ᵀ, with zeros below its diagonal.
pub(crate) fn inverse_transpose(lower: MatRef<'_, f64>) -> Mat<f64> {
    let mut upper = Mat::zeros(lower.nrows(), lower.nrows());
    // The inverse's rows are solved for one by one, which keeps L⁻¹L close to the identity.
    triangular_inverse::invert_upper_triangular(
        upper.as_mut(),
        lower.transpose(),
        threads_for(lower.nrows()),
    );
    upper
}

/// The upper triangle of (L Lᵀ)⁻¹.
pub(crate) fn inverse_from_cholesky(lower: MatRef<'_, f64>) -> Mat<f64> {
    let (size, par) = (lower.nrows(), threads_for(lower.nrows()));
    let mut inverse = Mat::zeros(size, size);
    let mut scratch = MemBuffer::new(llt::inverse::inverse_scratch::<f64>(size, par));
    llt::inverse::inverse(
        inverse.as_mut().transpose_mut(),
        lower,
        par,
        MemStack::new(&mut scratch),
    );
    inverse
}

/// b ← L⁻¹ b.
pub(crate) fn solve_lower(lower: MatRef<'_, f64>, b: MatMut<'_, f64>) {
    triangular_solve::solve_lower_triangular_in_place(lower, b, Par::Seq);
}

/// b ← L⁻ᵀ b.
pub(crate) fn solve_lower_transposed(lower: MatRef<'_, f64>, b: MatMut<'_, f64>) {
    triangular_solve::solve_upper_triangular_in_place(lower.transpose(), b, Par::Seq);
}

/// For each point, the inner product of its rows in two tables, over the last columns that both have.
pub(crate) fn row_products(a: &[f64], b: &[f64], out: &mut [f64]) {
    let shared = a.len().min(b.len());
    let (a, b) = (&a[a.len() - shared..], &b[b.len() - shared..]);
    if let [only] = out {
        *only = dot(a, b);
        return;
    }
    out.fill(0.0);
    vectorised(
        #[inline(always)]
        || {
            // Sums for a few points at a time stay in registers.
            let points = out.len();
            let (blocks, rest) = out.as_chunks_mut::<16>();
            let columns = || a.chunks_exact(points).zip(b.chunks_exact(points));
            for (block, out) in blocks.iter_mut().enumerate() {
                let mut sums = [0.0; 16];
                for (a, b) in columns() {
                    add_products(&mut sums, &a[16 * block..][..16], &b[16 * block..][..16]);
                }
                *out = sums;
            }
            let done = points - rest.len();
            if done < points {
                for (a, b) in columns() {
                    add_products(rest, &a[done..], &b[done..]);
                }
            }
        },
    );
}

#[inline(always)]
fn add_products(sums: &mut [f64], a: &[f64], b: &[f64]) {
    for ((sum, a), b) in sums.iter_mut().zip(a).zip(b) {
        *sum += a * b;
    }
}

/// Multiplies each point's row of a table by that point's factor.
pub(crate) fn scale_rows(values: &mut [f64], factors: &[f64]) {
    if let [only] = factors {
        return values.iter_mut().for_each(|value| *value *= only);
    }
    vectorised(
        #[inline(always)]
        || {
            for column in values.chunks_exact_mut(factors.len()) {
                for (value, factor) in column.iter_mut().zip(factors) {
                    *value *= factor;
                }
            }
        },
    );
}
