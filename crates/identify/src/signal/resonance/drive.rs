//! One input of a log, as it would be after a mode, a lag and a shift. Time is counted in rows.

use std::f64::consts::PI;

use crate::scalar::evenly;
use crate::signal::filter::Taps;
use crate::signal::instants::Instants;

/// Points per row. The filtered input then has eight to a period of the cutoff, and is smooth on them.
const POINTS: usize = 4;
/// Rows in an excerpt. Longer ones would sample a long log in too few places.
const EXCERPT_ROWS: usize = 250;
/// Rows before an excerpt, in which a filter forgets how it was started.
const RUN_IN: usize = 32;
/// The points, counted from the one just before, that a value between two points is interpolated from.
const STENCIL: [isize; 6] = [-2, -1, 0, 1, 2, 3];

/// The filter ω² / (s² + 2ζω s + ω²).
#[derive(Clone, Copy, Debug)]
pub(super) struct Mode {
    /// ω, in radians per row. The cutoff is at about π.
    pub(super) frequency: f64,
    /// ζ.
    pub(super) damping: f64,
}

/// About `most` of the `rows`, as excerpts that are spread over the log. No excerpt has a long break.
pub(super) fn excerpts<'a>(rows: &Instants<'a>, most: usize) -> Vec<Instants<'a>> {
    let near =
        |a: &(usize, usize), b: &(usize, usize)| a.0 == b.0 && b.1 - a.1 <= RUN_IN * rows.step();
    let all: Vec<_> = rows.at.chunk_by(near).flat_map(|run| run.chunks(EXCERPT_ROWS)).collect();
    let kept = evenly(all.len(), (all.len() * most).div_ceil(rows.len().max(1)));
    kept.into_iter().map(|index| Instants { at: all[index].to_vec(), ..*rows }).collect()
}

/// One input over some excerpts, filtered and delayed as for the samples.
pub(super) struct Drive {
    pieces: Vec<Piece>,
}

#[derive(Clone)]
struct Piece {
    /// The input at every point.
    values: Vec<f64>,
    /// The point of each of the excerpt's rows.
    rows: Vec<usize>,
}

impl Drive {
    /// `delay` is in samples.
    pub(super) fn new(excerpts: &[Instants], input: usize, delay: f64) -> Self {
        let piece = |excerpt: &Instants| {
            let (step, (segment, start)) = (excerpt.step(), excerpt.at[0]);
            let signal = &excerpt.grid.segments[segment].inputs[input];
            let phases: [Taps; POINTS] = std::array::from_fn(|point| {
                let later = (point * step) as f64 / POINTS as f64;
                Taps::input(excerpt.stride, excerpt.order, delay - later)
            });
            let (before, after) = phases[0].reach();
            let first = start.saturating_sub(before + RUN_IN * step);
            let end = signal.len().min(excerpt.at[excerpt.len() - 1].1 + after + RUN_IN * step);
            // The filtered input must set off smoothly from rest. A corner would set every mode ringing,
            // which would count against a true one.
            let lead = (start - first + after + step).next_multiple_of(step);
            let mut held = vec![signal[first]; lead - (start - first)];
            held.extend(&signal[first..end]);
            let points = |sample| phases.each_ref().map(|taps| taps.at(&held, sample));
            Piece {
                values: (0..held.len()).step_by(step).flat_map(points).collect(),
                rows: excerpt.at.iter().map(|at| (at.1 - start + lead) / step * POINTS).collect(),
            }
        };
        Self { pieces: excerpts.iter().map(piece).collect() }
    }

    /// The input after a mode, by the bilinear transform.
    ///
    /// The transform is made exact at the mode, or at the cutoff if that is lower. Below there it
    /// understates the mode a little, which can only make a mode harder to rule out.
    pub(super) fn through_mode(&self, mode: Mode) -> Self {
        let exact = mode.frequency.min(PI);
        let k = exact / (0.5 * exact / POINTS as f64).tan() / mode.frequency;
        let (square, loss) = (k * k, 2.0 * mode.damping * k);
        let denominator = [square + loss + 1.0, 2.0 - 2.0 * square, square - loss + 1.0];
        self.filtered([1.0, 2.0, 1.0], denominator)
    }

    /// The input after the lag 1 / (1 + `lag` s), by the bilinear transform.
    pub(super) fn through_lag(&self, lag: f64) -> Self {
        let k = 2.0 * POINTS as f64 * lag;
        self.filtered([1.0, 1.0, 0.0], [1.0 + k, 1.0 - k, 0.0])
    }

    /// The value and the slope at each row, `advance` rows after its own time.
    pub(super) fn at_rows(&self, advance: f64) -> [Vec<f64>; 2] {
        let offset = advance * POINTS as f64;
        let (whole, (value_weights, slope_weights)) =
            (offset.floor() as isize, lagrange(offset - offset.floor()));
        let (mut values, mut slopes) = (Vec::new(), Vec::new());
        for piece in &self.pieces {
            let last = piece.values.len() as isize - 1;
            for &row in &piece.rows {
                let near = STENCIL
                    .map(|k| piece.values[(row as isize + whole + k).clamp(0, last) as usize]);
                values.push(numerics::dot(&near, &value_weights));
                slopes.push(numerics::dot(&near, &slope_weights) * POINTS as f64);
            }
        }
        [values, slopes]
    }

    /// A second-order recursion in powers of z⁻¹, started at rest on the first value.
    fn filtered(&self, numerator: [f64; 3], denominator: [f64; 3]) -> Self {
        let [b, a] = [numerator, denominator].map(|side| side.map(|term| term / denominator[0]));
        let mut pieces = self.pieces.clone();
        for piece in &mut pieces {
            let (level, mut next, mut after) = (piece.values[0], 0.0, 0.0);
            for value in &mut piece.values {
                let input = *value - level;
                let output = b[0] * input + next;
                (next, after) =
                    (b[1] * input + after - a[1] * output, b[2] * input - a[2] * output);
                *value = level + output;
            }
        }
        Self { pieces }
    }
}

/// The weights on the [`STENCIL`] for the value, and the slope, of its polynomial at `x`.
fn lagrange(x: f64) -> ([f64; 6], [f64; 6]) {
    let basis = STENCIL.map(|node| {
        let others = STENCIL.iter().filter(|&&other| other != node);
        others.fold((1.0, 0.0), |(value, slope), &other| {
            let width = (node - other) as f64;
            let factor = (x - other as f64) / width;
            (value * factor, slope * factor + value / width)
        })
    });
    (basis.map(|(value, _)| value), basis.map(|(_, slope)| slope))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The closed form of the response to sin Ωt is |H| sin(Ωt + arg H).
    #[test]
    fn a_sine_comes_out_as_the_transfer_function_says() {
        let (frequency, lag, advance) = (1.0, 0.4, 0.3);
        let values = (0..4000).map(|k| (frequency * f64::from(k) / POINTS as f64).sin()).collect();
        let rows: Vec<usize> = (3000..3900).step_by(POINTS).collect();
        let drive = Drive { pieces: vec![Piece { values, rows: rows.clone() }] };
        for ratio in [0.05, 0.3, 1.0, 2.0] {
            let mode = Mode { frequency: frequency / ratio, damping: 0.1 };
            let (real, imaginary) = (1.0 - ratio * ratio, 2.0 * mode.damping * ratio);
            let size = 1.0 / real.hypot(imaginary) / (lag * frequency).hypot(1.0);
            let phase = -imaginary.atan2(real) - (lag * frequency).atan();
            let [values, slopes] = drive.through_mode(mode).through_lag(lag).at_rows(advance);
            for ((&row, value), slope) in rows.iter().zip(values).zip(slopes) {
                let angle = frequency * (row as f64 / POINTS as f64 + advance) + phase;
                assert!((value / size - angle.sin()).abs() < 0.015, "{ratio}");
                assert!((slope / size / frequency - angle.cos()).abs() < 0.015, "{ratio}");
            }
        }
    }
}
