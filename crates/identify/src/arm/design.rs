//! The log's motion, and the terms that it gives to each row.

use std::ops::Range;

use numerics::{Interval, dot};
use rigid_body::Dynamics;

use super::equations::{Equations, PerJoint};
use super::terms::{Knots, Terms};
use crate::signal::smooth_log::Filters;

/// A joint may be stuck while its speed is within this many deviations of the sensor's noise, or this
/// share of its root mean square, which is how far a filter rings after a stop.
const STILL: (f64, f64) = (4.0, 0.01);
/// Static friction can hold any torque, so a joint's row is left out if it is stuck for more of it.
const MOST_STUCK: f64 = 0.2;
/// Friction is averaged over this many speeds around each instant, which places a reversal between two.
const SPEEDS_PER_INSTANT: usize = 4;
/// The pieces of the friction's curve in each direction. They shorten towards rest, where it bends.
const SPEED_PIECES: usize = 7;
const POSITION_PIECES: usize = 8;
/// One more knot lies this share of the log's range beyond it, where only the prior speaks.
const BEYOND: f64 = 0.5;

/// Each joint's position, speed and acceleration at each instant.
pub(crate) struct Motion {
    derivatives: [Vec<Vec<f64>>; 3],
    /// For each joint, the speed under which it may be stuck.
    pub(crate) still: Vec<f64>,
}

pub(super) fn root_mean_square(values: &[f64]) -> f64 {
    (dot(values, values) / values.len() as f64).sqrt()
}

impl Motion {
    pub(crate) fn new(filters: &Filters, joints: usize) -> Self {
        let derivatives: [Vec<Vec<f64>>; 3] = [0, 1, 2]
            .map(|order| (0..joints).map(|joint| filters.derivative(joint, order)).collect());
        let still = derivatives[1].iter().enumerate().map(|(joint, speeds)| {
            (STILL.0 * filters.speed_noise_sd(joint)).max(STILL.1 * root_mean_square(speeds))
        });
        Self { still: still.collect(), derivatives }
    }

    /// The positions, the speeds and the accelerations.
    pub(crate) fn at(&self, instant: usize) -> [PerJoint; 3] {
        let joints = |columns: &Vec<Vec<f64>>| {
            std::array::from_fn(|joint| columns.get(joint).map_or(0.0, |column| column[instant]))
        };
        self.derivatives.each_ref().map(joints)
    }

    pub(super) fn state(&self, instant: usize) -> Vec<f64> {
        let [positions, speeds, _] = &self.derivatives;
        positions.iter().zip(speeds).flat_map(|(q, v)| [q[instant], v[instant]]).collect()
    }

    pub(crate) fn derivative(&self, joint: usize, order: usize) -> &[f64] {
        &self.derivatives[order][joint]
    }

    pub(super) fn range(&self, joint: usize, order: usize) -> Interval {
        let values = self.derivative(joint, order).iter().map(|&value| Interval::point(value));
        values.reduce(Interval::hull).unwrap_or(Interval::ZERO)
    }

    /// A joint that `wraps` may be on any turn, so it gets no curve in its position.
    pub(super) fn knots(&self, joint: usize, wraps: bool) -> Knots {
        let (travel, top) = (self.range(joint, 0), self.range(joint, 1).magnitude());
        let shares = |pieces: usize| (0..=pieces).map(move |knot| knot as f64 / pieces as f64);
        let speeds = shares(SPEED_PIECES).chain([1.0 + BEYOND]).map(|share| top * share * share);
        let positions = [-BEYOND].into_iter().chain(shares(POSITION_PIECES)).chain([1.0 + BEYOND]);
        let positions = positions.map(|share| travel.lo() + share * travel.width());
        let mut knots = Knots {
            speeds: speeds.collect(),
            positions: if wraps { vec![0.0] } else { positions.collect() },
        };
        knots.speeds.dedup();
        knots.positions.dedup();
        knots
    }
}

/// One joint's equation at each row: the torque less the URDF's is its terms times the parameters.
pub(super) struct JointRows {
    /// The parameters that its terms belong to, rising.
    pub(super) parameters: Vec<usize>,
    /// Row by row.
    terms: Vec<f64>,
    /// The torque that the URDF gives.
    pub(super) stated: Vec<f64>,
    /// Whether the joint moves enough for the row to count.
    pub(super) moves: Vec<bool>,
}

impl JointRows {
    pub(super) fn all(terms: &Terms, filters: &Filters, motion: &Motion) -> Vec<Self> {
        let (joints, rigid) = (terms.joints(), terms.rigid());
        let owns: Vec<Range<usize>> = (0..joints).map(|joint| terms.own(joint)).collect();
        // A joint's terms are followed by the URDF's torque, and by whether it is stuck.
        let width = rigid + owns.iter().map(Range::len).max().unwrap_or(0) + 2;
        let (mut room, inertias) = (Dynamics::new(terms.robot()), terms.robot().inertias());
        let (mut whole, mut rows) = (Vec::new(), Vec::new());
        let table = filters.smooth_all(joints * width, |instant, out| {
            let [q, v, a] = motion.at(instant);
            terms.rigid_terms(
                &mut room,
                [&q[..joints], &v[..joints], &a[..joints]],
                &mut whole,
                &mut rows,
            );
            for (joint, out) in out.chunks_exact_mut(width).enumerate() {
                let (stated, local) =
                    (&terms.robot().joints()[joint], |index| rigid + index - owns[joint].start);
                out[..rigid].copy_from_slice(&rows[joint * rigid..][..rigid]);
                for (index, weight) in terms.position_terms(joint, q[joint]) {
                    out[local(index)] += weight;
                }
                for part in 0..SPEEDS_PER_INSTANT {
                    let share = (SPEEDS_PER_INSTANT as f64).recip();
                    let speed = v[joint]
                        + a[joint] * filters.instant_period_s * ((part as f64 + 0.5) * share - 0.5);
                    let is_stuck = speed.abs() < motion.still[joint];
                    out[width - 1] += share * f64::from(is_stuck);
                    for (index, weight) in
                        terms.speed_terms(joint, if is_stuck { 0.0 } else { speed })
                    {
                        out[local(index)] += share * weight;
                    }
                }
                let bodies = dot(&whole[joint * whole.len() / joints..], inertias.as_flattened());
                out[width - 2] =
                    bodies + stated.damping * out[rigid] + stated.friction * out[rigid + 1];
            }
        });
        let of_joint = |(joint, own): (usize, Range<usize>)| {
            let rows = || table.chunks_exact(width).skip(joint).step_by(joints);
            Self {
                terms: rows().flat_map(|row| &row[..rigid + own.len()]).copied().collect(),
                parameters: (0..rigid).chain(own).collect(),
                stated: rows().map(|row| row[width - 2]).collect(),
                moves: rows().map(|row| row[width - 1] < MOST_STUCK).collect(),
            }
        };
        owns.iter().cloned().enumerate().map(of_joint).collect()
    }

    pub(super) fn row(&self, row: usize) -> &[f64] {
        &self.terms[row * self.parameters.len()..][..self.parameters.len()]
    }

    /// Those of the `rows` that count.
    pub(super) fn counted(&self, rows: Range<usize>) -> impl Iterator<Item = usize> {
        rows.filter(|&row| self.moves[row])
    }

    /// The torque at some `rows`, for these values of all the parameters.
    pub(super) fn torques(&self, values: &[f64], rows: Range<usize>) -> Vec<f64> {
        let own: Vec<f64> = self.parameters.iter().map(|&index| values[index]).collect();
        rows.map(|row| self.stated[row] + dot(self.row(row), &own)).collect()
    }

    /// Adds `weight` · Φᵀ `signal` over some `rows` to `sums`, which has an entry for each parameter.
    pub(super) fn project(
        &self,
        signal: &[f64],
        rows: Range<usize>,
        weight: f64,
        sums: &mut [f64],
    ) {
        for row in self.counted(rows) {
            for (&index, term) in self.parameters.iter().zip(self.row(row)) {
                sums[index] += weight * signal[row] * term;
            }
        }
    }
}

/// For each joint at an instant: what an arm leaves of the `torques` for friction, and what its friction
/// can be. That is a whole range if the joint may be stuck, since proofs allow for all of it.
pub(crate) fn frictions(
    (arm, room): (&Equations, &mut Dynamics<f64>),
    motion: &Motion,
    (torques, instant): (&[Vec<f64>], usize),
) -> impl Iterator<Item = (f64, Interval)> {
    let (joints, [q, v, a], mut smooth) = (torques.len(), motion.at(instant), PerJoint::default());
    arm.smooth_torques(room, [&q[..joints], &v[..joints], &a[..joints]], &mut smooth[..joints]);
    arm.drives().iter().enumerate().map(move |(joint, drive)| {
        let speed = if v[joint].abs() < motion.still[joint] { 0.0 } else { v[joint] };
        let [own, other] = [v[joint], speed].map(|at| drive.friction.range(Interval::point(at)));
        (torques[joint][instant] - smooth[joint] - drive.load.at(q[joint]), own.hull(other))
    })
}

/// The part of a torque that is outside `low` to `high`.
pub(crate) fn outside(torque: f64, low: f64, high: f64) -> f64 {
    torque - torque.min(high).max(low)
}
