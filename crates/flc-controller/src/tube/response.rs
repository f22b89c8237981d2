//! How a chain's errors respond to the forcing d and to the initial error.
//!
//! The loop is a cascade of first-order lags: ż₀ = −k_c z₀ + d and żⱼ = zⱼ₋₁ − λ zⱼ, with z₀ = r and
//! zₙ₋₁ = e₁. Its matrix A has no negative entry off the diagonal, which makes its exponential easy to bound.

use crate::Gains;
use crate::small::{absolute_dot, dot};

/// Bounds for the *outputs* e₁ … eₙ, r and K·e, over *bins* of lag that widen geometrically.
pub(super) struct Response {
    /// The bins' edges, in slices.
    pub(super) edges: Vec<usize>,
    /// For each bin and output, ∫|h| over the bin, where h is the impulse response from d.
    pub(super) masses: Vec<Vec<f64>>,
    /// For each bin and output, the largest free response to the initial errors.
    pub(super) free: Vec<Vec<f64>>,
}

struct Cascade {
    rates: Vec<f64>,
}

impl Cascade {
    /// A z.
    fn slope(&self, z: &[f64]) -> Vec<f64> {
        (0..z.len()).map(|j| if j == 0 { 0.0 } else { z[j - 1] } - self.rates[j] * z[j]).collect()
    }

    /// cᵀA: the output whose value is the derivative of output c.
    fn differentiate(&self, output: &[f64]) -> Vec<f64> {
        (0..output.len())
            .map(|j| output.get(j + 1).unwrap_or(&0.0) - self.rates[j] * output[j])
            .collect()
    }

    /// exp(A·step), row by row, by scaling and squaring. No term cancels, so small entries keep their precision.
    fn exponential(&self, step: f64) -> Vec<f64> {
        let size = self.rates.len();
        let fastest = self.rates.iter().copied().fold(0.0, f64::max);
        let squarings = (8.0 * fastest * step).log2().ceil().max(0.0) as i32;
        let short = step * 0.5f64.powi(squarings);
        let mut matrix = vec![0.0; size * size];
        for column in 0..size {
            let mut term = vec![0.0; size];
            term[column] = (-fastest * short).exp();
            for power in 1..=size + 10 {
                for j in (0..size).rev() {
                    matrix[j * size + column] += term[j];
                    term[j] = (if j == 0 { 0.0 } else { term[j - 1] }
                        + (fastest - self.rates[j]) * term[j])
                        * short
                        / power as f64;
                }
            }
        }
        for _ in 0..squarings {
            matrix = (0..size * size)
                .map(|k| {
                    (0..size)
                        .map(|j| matrix[k / size * size + j] * matrix[j * size + k % size])
                        .sum()
                })
                .collect();
        }
        matrix
    }

    /// A bound on |z̈| during the next `step`: the lags only shrink what they are fed.
    fn curvature(&self, z: &[f64], step: f64) -> Vec<f64> {
        let mut bound: Vec<f64> =
            self.slope(&self.slope(z)).iter().map(|value| value.abs()).collect();
        for j in 1..bound.len() {
            bound[j] += bound[j - 1] * step.min(1.0 / self.rates[j]);
        }
        bound
    }
}

impl Response {
    /// The response over `slices` slices of length `width`, from errors of at most `initial_error`.
    pub(super) fn new(gains: Gains, initial_error: &[f64], slices: usize, width: f64) -> Self {
        let order = initial_error.len();
        let cascade = Cascade {
            rates: (0..order).map(|j| if j == 0 { gains.gain } else { gains.lambda }).collect(),
        };
        let unit = |index: usize| {
            (0..order).map(|j| f64::from(u8::from(j == index))).collect::<Vec<f64>>()
        };
        let mut outputs: Vec<Vec<f64>> =
            std::iter::successors(Some(unit(order - 1)), |e| Some(cascade.differentiate(e)))
                .take(order)
                .collect();
        let feedback = gains.feedback(order);
        let combined = (0..order)
            .map(|j| feedback.iter().zip(&outputs).map(|(gain, e)| gain * e[j]).sum())
            .collect();
        outputs.extend([unit(0), combined]);

        // The impulse, then each initial error by itself: zⱼ = (d/dt + λ)ⁿ⁻¹⁻ʲ e₁.
        let from_error = |i: usize| {
            (0..order)
                .map(|j| gains.filter(order - j).get(i).unwrap_or(&0.0) * initial_error[i])
                .collect()
        };
        let mut states: Vec<Vec<f64>> = std::iter::once(unit(0))
            .chain((0..order).filter(|&i| initial_error[i] > 0.0).map(from_error))
            .collect();

        let shortest = 0.02 / cascade.rates.iter().copied().fold(0.0, f64::max);
        let mut response = Self { edges: vec![0], masses: Vec::new(), free: Vec::new() };
        let (mut edge, mut t) = (0, 0.0);
        while edge < slices {
            edge += 1 + edge / 12;
            let (end, mut masses, mut free) =
                (edge as f64 * width, vec![0.0; order + 2], vec![0.0; order + 2]);
            while t < end {
                // A mode that is too fast for such a step has long died away.
                let next = end.min(t + shortest.max(t / 64.0));
                let (step, mut peaks) = (next - t, vec![0.0; order + 2]);
                let exponential = cascade.exponential(step);
                for (index, z) in states.iter_mut().enumerate() {
                    let curvature = cascade.curvature(z, step);
                    let after: Vec<f64> =
                        exponential.chunks_exact(order).map(|row| dot(row, z)).collect();
                    for (output, weights) in outputs.iter().enumerate() {
                        // The chord between the ends, and how far a curve can stray from its chord.
                        let (a, b, bend) = (
                            dot(weights, z).abs(),
                            dot(weights, &after).abs(),
                            absolute_dot(weights, &curvature) * step * step,
                        );
                        if index == 0 {
                            masses[output] += step * (0.5 * (a + b) + bend / 12.0);
                        } else {
                            peaks[output] += a.max(b) + bend / 8.0;
                        }
                    }
                    *z = after;
                }
                free.iter_mut().zip(peaks).for_each(|(free, peak)| *free = peak.max(*free));
                t = next;
            }
            response.edges.push(edge);
            response.masses.push(masses);
            response.free.push(free);
        }
        response
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn totals(gain: f64, lambda: f64, order: usize) -> Vec<f64> {
        let response =
            Response::new(Gains { gain, lambda }, &vec![0.0; order], 5000, 0.01 / lambda.min(gain));
        (0..order + 2).map(|output| response.masses.iter().map(|bin| bin[output]).sum()).collect()
    }

    fn assert_just_above(bound: f64, exact: f64) {
        assert!(exact <= bound && bound < 1.003 * exact, "{bound} against {exact}");
    }

    #[test]
    fn norms_match_their_closed_forms() {
        for (gain, lambda) in [(40.0, 10.0), (1.0, 3.0), (1e5, 0.1)] {
            // e₂'s response is the slope of e₁'s, which rises once and falls once.
            let peak_time = f64::ln(gain / lambda) / (gain - lambda);
            let peak =
                (f64::exp(-lambda * peak_time) - f64::exp(-gain * peak_time)) / (gain - lambda);
            let found = totals(gain, lambda, 2);
            assert_just_above(found[0], 1.0 / (gain * lambda));
            assert_just_above(found[1], 2.0 * peak);
            assert_just_above(found[2], 1.0 / gain);
        }
        assert_just_above(totals(5.0, 5.0, 2)[3], 1.0 + 2.0 * f64::exp(-2.0));
        assert_just_above(totals(7.0, 2.0, 4)[0], 1.0 / 56.0);
        assert_just_above(totals(7.0, 2.0, 1)[2], 1.0);
    }

    #[test]
    fn the_free_response_of_a_double_pole_is_bounded() {
        let response = Response::new(Gains { gain: 2.0, lambda: 2.0 }, &[1.0, 3.0], 300, 0.01);
        for (edges, free) in response.edges.windows(2).zip(&response.free) {
            let exact =
                |edge: usize| (1.0 + 5.0 * 0.01 * edge as f64) * f64::exp(-0.02 * edge as f64);
            let largest = (edges[0]..=edges[1]).map(exact).fold(0.0, f64::max);
            assert!(largest <= free[0] && free[0] < 1.03 * largest);
        }
    }
}
