//! A robust linear fit, and the linear-quadratic regulator.

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatRef, Par};
use numerics::{quantile, small};

use super::scale::Scale;

/// Added to the diagonal of the inputs' correlations, so that copied columns can be solved for.
const RIDGE: f64 = 1e-6;
/// The first round weighs all rows alike.
const ROUNDS: usize = 3;
/// A row counts less once it misses by this many times the median.
const WILD: f64 = 4.0;
/// The regulator looks at most this many steps ahead, and stops when its gains change by less.
const RICCATI_STEPS: usize = 600;
const RICCATI_TOLERANCE: f64 = 1e-6;

fn product(left: MatRef<f64>, right: MatRef<f64>) -> Mat<f64> {
    let mut product = Mat::zeros(left.nrows(), right.ncols());
    matmul(&mut product, Accum::Replace, left, right, 1.0, Par::Seq);
    product
}

fn row_major(matrix: MatRef<f64>) -> Vec<f64> {
    let width = matrix.ncols();
    (0..matrix.nrows() * width).map(|at| matrix[(at / width, at % width)]).collect()
}

/// A⁻¹ B, row-major.
fn solved(a: MatRef<f64>, b: MatRef<f64>) -> Vec<f64> {
    let mut solution = row_major(b);
    small::solve(a.nrows(), &mut row_major(a), &mut solution);
    solution
}

/// The weights from each of the `scale`'s standard inputs to the targets, and then the biases, by
/// iteratively reweighted least squares.
pub(super) fn least_squares(scale: &Scale, inputs: &[f64], targets: &[f64]) -> Vec<f64> {
    let d = scale.width();
    let (rows, k) = (inputs.len() / d, targets.len() / (inputs.len() / d));
    let lifted = Mat::from_fn(d + 1, rows, |i, row| match i < d {
        true => (inputs[row * d + i] - scale.means[i]) / scale.deviations[i],
        false => 1.0,
    });
    // Offsets from the first row keep a large mean from costing digits.
    let offsets = Mat::from_fn(k, rows, |j, row| targets[row * k + j] - targets[j]);
    let mut weights = vec![1.0; rows];
    for round in 1.. {
        let weighted = Mat::from_fn(d + 1, rows, |i, row| weights[row] * lifted[(i, row)]);
        let mut gram = product(weighted.as_ref(), lifted.transpose());
        (0..d).for_each(|i| gram[(i, i)] += RIDGE * rows as f64);
        let moments = product(weighted.as_ref(), offsets.transpose());
        let mut solution = solved(gram.as_ref(), moments.as_ref());
        if round == ROUNDS {
            solution[d * k..].iter_mut().zip(targets).for_each(|(bias, first)| *bias += first);
            return solution;
        }
        let fitted = product(MatRef::from_column_major_slice(&solution, k, d + 1), lifted.as_ref());
        let miss = |j: usize, row: usize| (offsets[(j, row)] - fitted[(j, row)]).abs();
        let usual = |j| quantile((0..rows).step_by(rows.div_ceil(2000)).map(|r| miss(j, r)), 0.5);
        let usual: Vec<_> = (0..k).map(|j| usual(j).max(1e-100)).collect();
        let size = |row| (0..k).map(|j| (miss(j, row) / usual[j]).min(1e6)).sum::<f64>() / k as f64;
        weights = (0..rows).map(|row| (WILD / size(row)).min(1.0)).collect();
    }
    unreachable!("the last round returns")
}

/// The law a = K \[s 1\] that minimises Σ zᵀ C z, for z a state and its action, and s′ = F \[z 1\].
///
/// `step` is F and the result is K, each as the weights from each input in turn. `cost` is C, which
/// is positive definite. If Riccati's recursion overflows, the last finite law is given.
pub(super) fn regulator(step: &[f64], cost: &[f64], n: usize, m: usize) -> Vec<f64> {
    // The order here is the states, 1, and the actions.
    let (x, d) = (n + 1, n + m);
    let place = |at: usize| if at == n { d } else { at - usize::from(at > n) };
    let step = Mat::from_fn(x, d + 1, |i, j| match i < n {
        true => step[place(j) * n + i],
        false => f64::from(j == n),
    });
    let cost = |i, j| if i == n || j == n { 0.0 } else { cost[place(i) * d + place(j)] };
    let (mut future, mut law) = (Mat::zeros(x, x), vec![0.0; m * x]);
    for round in 0..RICCATI_STEPS {
        let onward = product(step.transpose(), product(future.as_ref(), step.as_ref()).as_ref());
        let total =
            Mat::from_fn(d + 1, d + 1, |i, j| cost(i, j) + onward[(i, j)].midpoint(onward[(j, i)]));
        let (states, cross, _, actions) = total.as_ref().split_at(x, x);
        let gains = solved(actions, cross.transpose());
        if !gains.iter().all(|gain| gain.abs() < 1e12) {
            break;
        }
        let saved = product(cross, MatRef::from_row_major_slice(&gains, m, x));
        future = Mat::from_fn(x, x, |i, j| states[(i, j)] - saved[(i, j)]);
        let change = gains.iter().zip(&law).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max);
        law = gains;
        if round > n && change < RICCATI_TOLERANCE {
            break;
        }
    }
    (0..x * m).map(|at| -law[at % m * x + at / m]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::spiral::Spiral;

    #[test]
    fn the_regulator_of_the_spiral_is_scipys() {
        let mut step = vec![0.0; 8];
        for (input, unit) in [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]].iter().enumerate()
        {
            Spiral::default().step(&unit[..2], &unit[2..], &mut step[2 * input..][..2]);
        }
        let law = regulator(&step, &[1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0], 2, 1);
        assert!(law.iter().zip([-0.6319, -1.7072, 0.0]).all(|(a, b)| (a - b).abs() < 1e-3));
    }

    #[test]
    fn a_few_wild_rows_hardly_move_the_fit() {
        let inputs: Vec<f64> = (0..1000).map(f64::from).collect();
        let target = |x: &f64| 3.0 * x + 5.0 + if x % 100.0 == 99.0 { 1e4 } else { x.sin() };
        let targets: Vec<_> = inputs.iter().map(target).collect();
        let fit = least_squares(&Scale::unit(1), &inputs, &targets);
        assert!((fit[0] - 3.0).abs() < 2e-3 && (fit[1] - 5.0).abs() < 1.0, "{fit:?}");
    }
}
