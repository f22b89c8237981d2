//! The posterior for given torques, and the noise and prior scales that suit them.

use std::f64::consts::PI;
use std::ops::Range;

use numerics::{dot, small};

use super::design::{JointRows, root_mean_square};
use super::posterior::{add_outer, inverse};
use super::prior::{Floor, Group};

/// The filters are true to about this share of a torque, so no noise is taken to be smaller.
const LEAST_NOISE: f64 = 1e-3;
/// The most lags from which the residuals' spectrum is estimated.
const MOST_LAGS: usize = 40;

pub(super) struct Regression<'a> {
    pub(super) joints: &'a [JointRows],
    pub(super) groups: Vec<Group>,
    /// For each joint, ΦᵀΦ over its own parameters.
    grams: Vec<Vec<f64>>,
    /// Each joint's logged torque at each row.
    pub(super) torques: Vec<Vec<f64>>,
    /// The variance of white noise that says as little as each joint's residuals do.
    pub(super) variances: Vec<f64>,
    pub(super) mean: Vec<f64>,
    pub(super) covariance: Vec<f64>,
}

fn gram(joint: &JointRows, rows: Range<usize>) -> Vec<f64> {
    let mut sums = vec![0.0; joint.parameters.len().pow(2)];
    joint.counted(rows).for_each(|row| add_outer(&mut sums, joint.row(row), 1.0));
    sums
}

/// Adds the lower triangle of a `block` on some `parameters` to that of a matrix over them all.
fn add_block(matrix: &mut [f64], parameters: &[usize], block: &[f64], weight: f64) {
    let size = matrix.len().isqrt();
    for (k, (row, entries)) in
        parameters.iter().zip(block.chunks_exact(parameters.len())).enumerate()
    {
        for (column, entry) in parameters[..=k].iter().zip(entries) {
            matrix[row * size + column] += weight * entry;
        }
    }
}

impl<'a> Regression<'a> {
    /// It starts by taking a tenth of each torque for noise.
    pub(super) fn new(joints: &'a [JointRows], groups: Vec<Group>, torques: Vec<Vec<f64>>) -> Self {
        let grams = joints.iter().map(|joint| gram(joint, 0..joint.stated.len())).collect();
        let variances = torques.iter().map(|own| (0.1 * root_mean_square(own)).powi(2)).collect();
        let mut regression = Self {
            joints,
            groups,
            grams,
            torques,
            variances,
            mean: Vec::new(),
            covariance: Vec::new(),
        };
        regression.solve();
        regression
    }

    pub(super) fn rows(&self) -> Range<usize> {
        0..self.torques[0].len()
    }

    /// The posterior's precision, and that times its mean, without the `held_out` rows.
    fn normal_equations(&self, held_out: Range<usize>) -> (Vec<f64>, Vec<f64>) {
        let size = self.groups.last().map_or(0, |group| group.parameters.end);
        let (mut precision, mut pull) = (vec![0.0; size * size], vec![0.0; size]);
        for Group { parameters, precision: own, scale, .. } in &self.groups {
            add_block(&mut precision, &parameters.clone().collect::<Vec<_>>(), own, scale.powi(-2));
        }
        for (index, joint) in self.joints.iter().enumerate() {
            let (weight, mut kept) = (self.variances[index].recip(), gram(joint, held_out.clone()));
            kept.iter_mut().zip(&self.grams[index]).for_each(|(part, all)| *part = all - *part);
            add_block(&mut precision, &joint.parameters, &kept, weight);
            let targets: Vec<f64> = self.torques[index]
                .iter()
                .zip(&joint.stated)
                .map(|(logged, stated)| logged - stated)
                .collect();
            for rows in [0..held_out.start, held_out.end..targets.len()] {
                joint.project(&targets, rows, weight, &mut pull);
            }
        }
        (precision, pull)
    }

    /// The posterior's mean without some rows.
    pub(super) fn mean_without(&self, held_out: Range<usize>) -> Vec<f64> {
        let (precision, pull) = self.normal_equations(held_out);
        solved(&precision, &pull)
    }

    pub(super) fn solve(&mut self) {
        let (precision, pull) = self.normal_equations(0..0);
        (self.mean, self.covariance) = (solved(&precision, &pull), inverse(pull.len(), &precision));
    }

    /// What the mean leaves of a joint's torque, and zero at the rows that don't count.
    pub(super) fn residuals(&self, joint: usize) -> Vec<f64> {
        let mut left = self.joints[joint].torques(&self.mean, self.rows());
        for (row, left) in left.iter_mut().enumerate() {
            *left = f64::from(self.joints[joint].moves[row]) * (self.torques[joint][row] - *left);
        }
        left
    }

    /// One round of MacKay's (1992) updates of the scales, with the noise taken from the residuals.
    pub(super) fn adapt(&mut self) {
        let mut sizes = Vec::new();
        for (index, joint) in self.joints.iter().enumerate() {
            let (left, counted) =
                (self.residuals(index), joint.counted(self.rows()).count() as f64);
            let spare = (counted - 0.5 * joint.parameters.len() as f64).max(0.25 * counted);
            let least = LEAST_NOISE * root_mean_square(&self.torques[index]);
            sizes.push((dot(&left, &left) / spare).sqrt().max(least));
            self.variances[index] = sizes[index].powi(2) * spectral_peak(&left);
        }
        let size = self.mean.len();
        for Group { parameters, precision, scale, floor } in &mut self.groups {
            let least = match *floor {
                Floor::Fixed => continue,
                Floor::One => 1.0,
                Floor::Residuals(joint) => sizes[joint],
            };
            let (own, mut distance, mut unknown) = (&self.mean[parameters.clone()], 0.0, 0.0);
            for (index, row) in parameters.clone().zip(precision.chunks_exact(own.len())) {
                distance += self.mean[index] * dot(row, own);
                unknown +=
                    dot(row, &self.covariance[index * size + parameters.start..]) / scale.powi(2);
            }
            *scale = (distance / (own.len() as f64 - unknown).max(1.0)).sqrt().max(least);
        }
        self.solve();
    }

    /// The least squares factor on one more term, which some joints' residuals are regressed on while
    /// all the parameters adjust. Returns it with its standard error.
    pub(super) fn extra_term<'s>(
        &self,
        signals: impl Iterator<Item = (usize, &'s Vec<f64>)>,
    ) -> (f64, f64) {
        let (mut overlap, mut size, mut pull) = (vec![0.0; self.mean.len()], 0.0, 0.0);
        for (index, signal) in signals {
            let (joint, weight) = (&self.joints[index], self.variances[index].recip());
            joint.project(signal, self.rows(), weight, &mut overlap);
            size += weight * joint.counted(self.rows()).map(|row| signal[row].powi(2)).sum::<f64>();
            pull += weight * dot(signal, &self.residuals(index));
        }
        let rows = self.covariance.chunks_exact(overlap.len()).zip(&overlap);
        let own = (size - rows.map(|(row, entry)| entry * dot(row, &overlap)).sum::<f64>())
            .max(1e-12 * size + 1e-300);
        (pull / own, own.sqrt().recip())
    }
}

fn solved(precision: &[f64], pull: &[f64]) -> Vec<f64> {
    let mut solution = vec![0.0; pull.len()];
    for row in small::whitener(pull.len(), precision).chunks_exact(pull.len()) {
        let along = dot(row, pull);
        solution.iter_mut().zip(row).for_each(|(sum, entry)| *sum += along * entry);
    }
    solution
}

/// The peak of a signal's spectrum over its mean, by Bartlett's lag window.
///
/// White noise that is this much stronger says no more about any parameter than the signal does.
fn spectral_peak(signal: &[f64]) -> f64 {
    let (lags, power) =
        (signal.len().isqrt().min(MOST_LAGS), dot(signal, signal).max(f64::MIN_POSITIVE));
    let windowed =
        |lag: usize| (1.0 - lag as f64 / lags as f64) * dot(signal, &signal[lag..]) / power;
    let correlations: Vec<f64> = (1..lags).map(windowed).collect();
    let spectrum = (0..=2 * lags).map(|step| {
        let frequency = PI * step as f64 / (2 * lags) as f64;
        1.0 + 2.0
            * correlations
                .iter()
                .zip(1..)
                .map(|(own, lag)| own * (frequency * f64::from(lag)).cos())
                .sum::<f64>()
    });
    spectrum.fold(1.0, f64::max)
}
