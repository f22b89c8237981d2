//! How well the fit predicts the torques of rows that it wasn't given.

use std::ops::Range;

use numerics::dot;

use super::design::{Motion, frictions, outside};
use super::regression::Regression;
use super::terms::Terms;
use crate::evidence::Residuals;
use crate::signal::smooth_log::Filters;

/// The log is cut into this many blocks, and each is predicted from all the others.
const BLOCKS: usize = 20;

pub(super) struct HeldOut {
    /// Each block's rows, and the parameters that were fitted without it.
    blocks: Vec<(Range<usize>, Vec<f64>)>,
}

impl HeldOut {
    pub(super) fn new(regression: &Regression) -> Self {
        let rows = regression.rows().end;
        let blocks = (0..BLOCKS).map(|block| block * rows / BLOCKS..(block + 1) * rows / BLOCKS);
        Self { blocks: blocks.map(|rows| (rows.clone(), regression.mean_without(rows))).collect() }
    }

    /// The root mean square of a joint's torque, of its held-out error and of the URDF's error. They
    /// are over the rows at which any joint moves.
    pub(super) fn errors(&self, regression: &Regression, joint: usize) -> [f64; 3] {
        let (own, logged) = (&regression.joints[joint], &regression.torques[joint]);
        let held_out = self.blocks.iter().flat_map(|(rows, mean)| own.torques(mean, rows.clone()));
        let moves = |row: &usize| regression.joints.iter().any(|joint| joint.moves[*row]);
        [vec![0.0; logged.len()], held_out.collect(), own.stated.clone()].map(|predicted| {
            let errors: Vec<f64> =
                regression.rows().filter(moves).map(|row| logged[row] - predicted[row]).collect();
            (dot(&errors, &errors) / errors.len() as f64).sqrt()
        })
    }

    /// Each joint's held-out residuals through `faster` filters than the fit's, since a loop feels
    /// disturbances far above the frequencies that identify an arm.
    pub(super) fn residuals(
        &self,
        terms: &Terms,
        [fitted, faster]: [&Filters; 2],
        delay: f64,
    ) -> Vec<Residuals> {
        let (joints, arms): (_, Vec<_>) =
            (terms.joints(), self.blocks.iter().map(|(_, mean)| terms.equations(mean)).collect());
        let (motion, torques, mut room) =
            (Motion::new(faster, joints), faster.inputs(delay), arms[0].dynamics());
        let table = faster.smooth_all(joints, |instant, out| {
            let row = fitted.row_near(faster, instant);
            let arm = &arms[self.blocks.partition_point(|(rows, _)| rows.end <= row)];
            for (out, (left, held)) in
                out.iter_mut().zip(frictions((arm, &mut room), &motion, (&torques, instant)))
            {
                *out = outside(left, held.lo(), held.hi());
            }
        });
        let of_joint = |joint: usize| {
            let mut values = table.iter().skip(joint).step_by(joints).copied();
            let runs = faster.stretches.iter().map(|&rows| values.by_ref().take(rows).collect());
            Residuals { period_s: faster.row_period_s, runs: runs.collect() }
        };
        (0..joints).map(of_joint).collect()
    }
}
