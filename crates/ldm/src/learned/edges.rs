//! The box around the safe data, which grows with the level.
//!
//! A Gaussian reaches past the data wherever that ends at a wall or a limit. The box doesn't.

use numerics::quantile_of_sorted;
use serde::{Deserialize, Serialize};

/// The levels that have a box of their own, in thousandths. One in between has the box below it.
pub(super) const LEVELS: [usize; 32] = [
    0, 50, 100, 150, 200, 250, 300, 350, 400, 450, 500, 550, 600, 650, 700, 750, 800, 825, 850,
    875, 900, 920, 940, 950, 960, 970, 980, 990, 995, 998, 999, 1000,
];
/// The box leaves out this much of the data for each part that the density leaves out.
const STRICTNESS: f64 = 0.5;
/// An edge where the data piles up is one of the coordinates, as 1 is for a cosine, and no danger.
/// There the outermost twentieth of the rows lies within this share of the range.
const PILED: f64 = 0.01;
/// The share of its range by which a column may pass such an edge, or pass the data in the check.
pub(super) const ALLOWANCE: f64 = 0.05;

/// A model is poor at a wall, so every box keeps this many deviations from one.
pub(super) const NEAR_WALL: f64 = 0.4;

/// In the standard units of the LDM's density.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Edges {
    /// For each of the levels, the least of each state.
    lows: Vec<f32>,
    /// For each of the levels, the greatest of each state.
    highs: Vec<f32>,
    /// For each of the levels, the highest log-odds of a failure.
    pub(super) hazards: Vec<f32>,
}

impl Edges {
    /// From the safe rows' row-major `states`, each state's `walls`, and the log-odds of a failure at
    /// the states that followed.
    pub(super) fn new(states: &[f32], walls: &[[f64; 2]], mut hazards: Vec<f64>) -> Self {
        let n = walls.len();
        let left_out = |level: usize| STRICTNESS * (1.0 - level as f64 / 1000.0);
        let (mut lows, mut highs) = (vec![0.0; LEVELS.len() * n], vec![0.0; LEVELS.len() * n]);
        for column in 0..n {
            let mut values: Vec<f64> =
                states[column..].iter().step_by(n).map(|&z| z.into()).collect();
            values.sort_unstable_by(f64::total_cmp);
            let at = |share| quantile_of_sorted(&values, share);
            let (least, most) = (at(0.0), at(1.0));
            let range = most - least;
            for (box_, &level) in LEVELS.iter().enumerate() {
                let tail = left_out(level) / (2 * n) as f64;
                lows[box_ * n + column] = match at(0.05) - least <= PILED * range {
                    true => least - ALLOWANCE * range,
                    false => at(tail).max(walls[column][0] + NEAR_WALL),
                } as f32;
                highs[box_ * n + column] = match most - at(0.95) <= PILED * range {
                    true => most + ALLOWANCE * range,
                    false => at(1.0 - tail).min(walls[column][1] - NEAR_WALL),
                } as f32;
            }
        }
        hazards.sort_unstable_by(f64::total_cmp);
        let hazard = |level| quantile_of_sorted(&hazards, 1.0 - left_out(level)).min(0.0) as f32;
        Self { lows, highs, hazards: LEVELS.map(hazard).to_vec() }
    }

    /// Whether a state lies in one of the boxes. A NaN doesn't.
    #[inline(always)]
    pub(super) fn holds(&self, box_: usize, state: &[f32]) -> bool {
        let n = state.len();
        let (lows, highs) = (&self.lows[box_ * n..][..n], &self.highs[box_ * n..][..n]);
        let mut holds = true;
        for column in 0..n {
            holds &= (lows[column] <= state[column]) & (state[column] <= highs[column]);
        }
        holds
    }

    pub(super) fn is_valid(&self, states: usize) -> bool {
        [self.lows.len(), self.highs.len()] == [LEVELS.len() * states; 2]
            && self.hazards.len() == LEVELS.len()
            && [&self.lows, &self.highs, &self.hazards].into_iter().flatten().all(|x| x.is_finite())
    }
}

/// The least and the greatest of some values, each moved out by a `share` of their range.
pub(super) fn padded(values: impl Iterator<Item = f64>, share: f64) -> [f64; 2] {
    let widen = |[least, most]: [f64; 2], value: f64| [least.min(value), most.max(value)];
    let [least, most] = values.fold([f64::INFINITY, f64::NEG_INFINITY], widen);
    // The second term lets a constant through after rounding to single precision.
    let pad = share * (most - least) + 1e-6 * if most > least { 0.0 } else { most.abs() };
    [least - pad, most + pad]
}
