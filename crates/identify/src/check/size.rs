//! Whether residuals are larger than the held-out ones, over windows of each length.

use super::agreement::{Symptom, Tally};

/// A window may pass the worst held-out one by this factor. A log of finite length hasn't met the
/// worst that its plant does, and another motion meets other faults of the model.
const MARGIN: f64 = 2.0;
/// The lengths of the windows whose mean is tested. A loop is about that many rows slow, and
/// averages its disturbance over them.
const PUSH_ROWS: [usize; 2] = [4, 16];
/// The deviations of that mean that a certificate allows for, roughly.
const TAIL: f64 = 4.5;

/// Windows of 1, 2, 4 and so on rows, up to half of the `held_out` ones.
pub(super) fn test(residuals: &[f64], held_out: &[f64], tally: &mut Tally) {
    let squares = |values: &[f64]| running_sums(values.iter().map(|value| value * value));
    let (own, known) = (squares(residuals), squares(held_out));
    let lengths = std::iter::successors(Some(1), |length| Some(2 * length));
    for length in lengths.take_while(|&length| length <= residuals.len().min(held_out.len() / 2)) {
        let held_out = means(&known, length).fold(0.0, f64::max).sqrt();
        for (first, found) in means(&own, length).map(f64::sqrt).enumerate() {
            tally.note(
                found / (MARGIN * held_out),
                first..first + length,
                Symptom::Size { found, held_out },
            );
        }
    }

    let [own, known] = [residuals, held_out].map(|values| running_sums(values.iter().copied()));
    for length in PUSH_ROWS.into_iter().filter(|&length| length <= held_out.len() / 8) {
        let square = means(&known, length).map(|mean| mean * mean).sum::<f64>();
        let tail = TAIL * (square / (known.len() - length) as f64).sqrt();
        let held_out = means(&known, length).map(f64::abs).fold(tail, f64::max);
        for (first, found) in means(&own, length).enumerate() {
            tally.note(
                found.abs() / (MARGIN * held_out),
                first..first + length,
                Symptom::Push { found, held_out },
            );
        }
    }
}

/// The sum of none, of the first, of the first two, and so on.
fn running_sums(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let sums = values.scan(0.0, |sum, value| {
        *sum += value;
        Some(*sum)
    });
    std::iter::once(0.0).chain(sums).collect()
}

/// The mean over each window of this `length`.
fn means(sums: &[f64], length: usize) -> impl Iterator<Item = f64> {
    sums.iter()
        .zip(sums.iter().skip(length))
        .map(move |(before, after)| (after - before) / length as f64)
}
