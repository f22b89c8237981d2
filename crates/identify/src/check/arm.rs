//! What an arm leaves of a later log.
//!
//! A torque that is left over counts as the acceleration that it would give its joint alone, at that
//! joint's typical inertia.

use super::residuals::{Comparison, Residuals};
use crate::arm::design::{Motion, frictions, outside};
use crate::arm::posterior::Arm;
use crate::outcome::Halt;
use crate::screen::columns::Columns;
use crate::signal::later::{LaterRows, Place, Reading};
use crate::signal::options::LogOptions;
use crate::signal::run::Run;
use crate::signal::smooth_log::SmoothLog;

/// The model's deviation changes slowly and is dear, so it is found once in this many rows.
const ROWS_PER_DEVIATION: usize = 8;

/// The rows go through the filter of the arm's held-out residuals, which is faster than its fit's.
pub(super) fn compare(
    arm: &Arm,
    runs: &[Run],
    mut reading: Reading,
) -> Result<(LaterRows, Vec<Comparison>), Halt> {
    let joints = arm.joints();
    let options = LogOptions { periods: reading.periods.clone(), ..LogOptions::default() };
    let log = SmoothLog::new(runs, &options, joints)?;
    reading.logged.cutoff_hz = 0.5 / arm.residuals()[0].period_s;
    let (stride, delay) = log.stride_and_delay(&reading)?;
    let filters = log.filters(stride);
    let (mut motion, torques) = (Motion::new(&filters, joints), filters.inputs(delay));
    // The model doesn't resolve friction under its first knot, where a gentler log lingers.
    for (still, knots) in motion.still.iter_mut().zip(arm.terms().knots()) {
        *still = knots.speeds.get(1).map_or(*still, |slowest| slowest.max(*still));
    }

    let mut room = arm.mean().dynamics();
    // Friction is taken off after the filter. Before it, that would rectify the noise of a slow joint.
    let smoothed = filters.smooth_all(3 * joints, |instant, out| {
        let found = frictions((arm.mean(), &mut room), &motion, (&torques, instant));
        for (out, (left, held)) in out.as_chunks_mut().0.iter_mut().zip(found) {
            *out = [left, held.lo(), held.hi()];
        }
    });
    let left: Vec<f64> = smoothed
        .as_chunks()
        .0
        .iter()
        .map(|&[left, a, b]| outside(left, a.min(b), a.max(b)))
        .collect();
    let mut sds_at = |row: usize| -> Vec<f64> {
        let [q, v, a] = motion.at(filters.middle(row));
        let terms = arm.terms().all_terms(&mut room, [&q[..joints], &v[..joints], &a[..joints]]);
        terms.chunks_exact(arm.terms().count()).map(|own| arm.sd(own)).collect()
    };
    let sds: Vec<_> = (0..filters.rows()).step_by(ROWS_PER_DEVIATION).map(&mut sds_at).collect();

    let smooth = |joint, order| filters.smooth(motion.derivative(joint, order));
    let columns = Columns {
        states: (0..joints).flat_map(|joint| [0, 1].map(|order| smooth(joint, order))).collect(),
        inputs: torques.iter().map(|own| filters.smooth(own)).collect(),
        signs: Vec::new(),
        targets: (0..joints).map(|joint| smooth(joint, 2)).collect(),
    };
    let of_joint = |joint: usize| {
        let inertia = arm.findings().joints[joint].inertia;
        let push = |torque: &f64| -torque / inertia;
        let deviation = |row: usize| sds[row / ROWS_PER_DEVIATION][joint] / inertia;
        let later = Residuals {
            values: left.iter().skip(joint).step_by(joints).map(push).collect(),
            deviations: (0..filters.rows()).map(deviation).collect(),
            ..Residuals::default()
        };
        let held_out = arm.residuals()[joint].runs.iter().flatten().map(push).collect();
        Comparison { later, held_out }
    };
    let place = |row: usize| {
        let (run, time) = filters.place(row, runs);
        Place { run, time, is_resting: false }
    };
    let places = (0..filters.rows()).map(place).collect();
    Ok((
        LaterRows { columns, places, faults: log.faults.clone() },
        (0..joints).map(of_joint).collect(),
    ))
}
