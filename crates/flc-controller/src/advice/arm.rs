//! A motion that would identify what a task lacks of an arm.
//!
//! Each joint swings slowly across the reference's range and a little past it, with a quicker wobble
//! that shows its inertia. Of some such motions within the URDF's limits, the one is advised that
//! leaves the least doubt about the accelerations on the reference.

use std::f64::consts::TAU;

use identify::Arm;
use numerics::{Interval, Progress, dot};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::plan::{Advice, NewRow, Survey, Sweep, Swing, Tone};
use crate::certificate::certify::{certify, certify_briefly};
use crate::certificate::support::Demands;
use crate::digits::rounded;
use crate::error::ControlError;
use crate::model::Model;
use crate::task::limit::InputLimit;
use crate::task::resolved::Task;

const CANDIDATES: usize = 12;
/// The rows that the run gives, unless the survey says how many.
const ROWS: usize = 400;
/// The instants at which the reference is read, and at which its doubt is.
const INSTANTS: (usize, usize) = (1024, 24);
/// The motion passes the reference's positions and speeds by this factor, where the limits allow.
const PAST: f64 = 1.25;
/// A joint whose reference hardly moves still gets this share of the log's travel and speed.
const LEAST_SHARE: f64 = 0.25;
/// The wobble's share of the speed.
const WOBBLE_SHARE: f64 = 0.35;
/// The share of each of the URDF's limits that is used, which leaves room for the tracking error.
const USED: f64 = 0.95;
/// A motion that needs too much torque is slowed by this factor, up to this many times.
const SLOWING: (f64, usize) = (0.8, 12);
/// The torques are checked this many times for each row.
const CHECKS_PER_ROW: usize = 4;

/// One joint's position is its swing plus its wobble.
type JointMotion = (Swing, Tone);

struct Planner<'a> {
    model: &'a Model,
    arm: &'a Arm,
    task: &'a Task,
    survey: &'a Survey,
    /// The range of each state of the reference.
    ranges: Vec<Interval>,
    limits: Vec<InputLimit>,
    rows: usize,
    duration: f64,
}

pub(super) fn advise(
    model: &Model,
    arm: &Arm,
    task: &Task,
    survey: &Survey,
    progress: Progress,
) -> Result<Advice, ControlError> {
    if !survey.reach.is_empty() {
        return Err(ControlError::setting(
            "reach",
            "an arm's motion is bounded by the limits in its URDF",
        ));
    }
    let present = certify(model, task, &|share| progress(0.4 * share))?;
    let planner = Planner::new(model, arm, task, survey)?;
    let (mut random, mut found) = (ChaCha8Rng::seed_from_u64(task.seed), Vec::new());
    for candidate in 0..CANDIDATES {
        if progress(0.4 + 0.3 * candidate as f64 / CANDIDATES as f64).is_break() {
            return Err(ControlError::Interrupted);
        }
        let Some((motion, max_input)) = planner.candidate(&mut random) else { continue };
        let expected = planner.expected(&motion)?;
        found.push((planner.score(&expected)?, motion, max_input, expected));
    }
    let best = found.into_iter().min_by(|(a, ..), (b, ..)| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
    let Some((_, motion, max_input, model)) = best else {
        return Ok(Advice { expected: present.clone(), present, rows: Vec::new(), sweep: None });
    };
    let expected = certify_briefly(&model, task, &|share| progress(0.7 + 0.3 * share))?;
    let sweep = Sweep {
        swings: motion.iter().map(|joint| joint.0).collect(),
        duration: planner.duration,
        wobble: motion.iter().map(|joint| joint.1).collect(),
        dither: vec![Tone::new(0.0, 0.0); motion.len()],
        max_input,
        miss: 0.0,
        rows: planner.rows,
        expected: expected.clone(),
    };
    Ok(Advice {
        present,
        rows: planner.along(&motion, planner.rows).map(|row| row.0).collect(),
        expected,
        sweep: Some(sweep),
    })
}

impl<'a> Planner<'a> {
    fn new(
        model: &'a Model,
        arm: &'a Arm,
        task: &'a Task,
        survey: &'a Survey,
    ) -> Result<Self, ControlError> {
        let path: Vec<f64> = task
            .scattered_times(INSTANTS.0)
            .flat_map(|time| task.tracking.state(2, time))
            .collect();
        numerics::check::table("reference", &path, model.states())
            .map_err(|_| ControlError::setting("reference", "it is undefined within the task"))?;
        let range = |state: usize| {
            path.iter()
                .skip(state)
                .step_by(model.states())
                .map(|&x| Interval::point(x))
                .reduce(Interval::hull)
        };
        let limits = arm.terms().robot().joints().iter().enumerate().map(|(index, joint)| {
            let stated = joint.limits.effort.map(|effort| InputLimit::from(USED * effort));
            let both = task.input_limit.get(index).copied().into_iter().chain(stated);
            let tighter =
                both.reduce(|a, b| InputLimit { low: a.low.max(b.low), high: a.high.min(b.high) });
            tighter.ok_or_else(|| {
                ControlError::setting(
                    "input_limit",
                    "the URDF gives no effort: give the largest torque that may be applied",
                )
            })
        });
        let (rows, cutoff) =
            (survey.rows.unwrap_or(ROWS), model.evidence().log.map_or(1.0, |log| log.cutoff_hz));
        // A log gives two rows per period of its cutoff.
        let duration = rounded(rows as f64 / (2.0 * cutoff));
        let ranges = (0..model.states()).filter_map(range).collect();
        Ok(Self {
            model,
            arm,
            task,
            survey,
            ranges,
            limits: limits.collect::<Result<_, _>>()?,
            rows,
            duration,
        })
    }

    /// A motion within the limits and the size of each torque, unless even a slow one needs too much.
    fn candidate(&self, random: &mut ChaCha8Rng) -> Option<(Vec<JointMotion>, Vec<f64>)> {
        let logged = self.model.state_ranges();
        let of_joint = |(index, joint): (usize, &rigid_body::Joint)| {
            let least =
                |state: usize| LEAST_SHARE * logged[state].map_or(0.0, |range| 0.5 * range.width());
            let (own, stated) = (self.ranges[2 * index], joint.limits);
            let speed = (PAST * self.ranges[2 * index + 1].magnitude()).max(least(2 * index + 1));
            let speed = (speed * random.random_range(1.0..1.2) / (1.0 - WOBBLE_SHARE))
                .min(USED * stated.speed.unwrap_or(f64::INFINITY));
            let (fastest, swing_speed) =
                (TAU * self.survey.bandwidth_hz, (1.0 - WOBBLE_SHARE) * speed);
            // A swing that must be fast has to be wide, or the log's filter would miss it.
            let reach =
                (0.5 * PAST * own.width()).max(least(2 * index)).max(PAST * swing_speed / fastest);
            let mut travel = Interval::point(own.mid()).widened(reach);
            if let Some([low, high]) = stated.position {
                let allowed =
                    Interval::point(low.midpoint(high)).widened(0.5 * USED * (high - low));
                travel =
                    travel.max(Interval::point(allowed.lo())).min(Interval::point(allowed.hi()));
            }
            let rate = fastest * random.random_range(0.4..1.0);
            let wobble = (WOBBLE_SHARE * speed / rate).min(0.1 * travel.width());
            let amplitude = 0.5 * travel.width() - wobble;
            let swing = (swing_speed / amplitude).min(fastest);
            let sign = if random.random() { 1.0 } else { -1.0 };
            (
                Swing {
                    centre: (1e3 * travel.mid()).round() / 1e3,
                    tone: Tone::new(sign * amplitude, swing),
                },
                Tone::new(wobble, rate),
            )
        };
        let mut motion: Vec<JointMotion> =
            self.arm.terms().robot().joints().iter().enumerate().map(of_joint).collect();
        for _ in 0..SLOWING.1 {
            let mut torques = vec![Interval::ZERO; motion.len()];
            for (check, (row, _)) in
                self.along(&motion, CHECKS_PER_ROW * self.rows.max(ROWS)).enumerate()
            {
                for (range, &torque) in torques.iter_mut().zip(&row.input) {
                    *range = Interval::point(torque).hull(if check == 0 {
                        Interval::point(torque)
                    } else {
                        *range
                    });
                }
            }
            if self.limits.iter().zip(&torques).all(|(limit, &range)| limit.admits(range)) {
                return Some((motion, torques.into_iter().map(Interval::magnitude).collect()));
            }
            for (swing, wobble) in &mut motion {
                swing.tone = Tone::new(swing.tone.amplitude, SLOWING.0 * swing.tone.rate);
                *wobble = Tone::new(SLOWING.0 * SLOWING.0 * wobble.amplitude, wobble.rate);
            }
        }
        None
    }

    /// Evenly spaced rows of a motion, each with its accelerations.
    fn along(
        &self,
        motion: &[JointMotion],
        count: usize,
    ) -> impl Iterator<Item = (NewRow, Vec<f64>)> {
        let mut room = self.arm.mean().dynamics();
        (0..count).map(move |row| {
            let time = self.duration * row as f64 / count as f64;
            let derivative = |k, (swing, wobble): &JointMotion| {
                swing.derivative(k, time) + wobble.derivative(k, time)
            };
            let state: Vec<f64> =
                motion.iter().flat_map(|joint| [0, 1].map(|k| derivative(k, joint))).collect();
            let accelerations: Vec<f64> = motion.iter().map(|joint| derivative(2, joint)).collect();
            let mut input = accelerations.clone();
            self.arm.mean().torques(&mut room, [&state; 2], &accelerations, &mut input);
            (NewRow { time, state, input }, accelerations)
        })
    }

    fn expected(&self, motion: &[JointMotion]) -> Result<Model, ControlError> {
        let rows = self
            .along(motion, self.rows)
            .flat_map(|(row, accelerations)| [row.state, accelerations].concat());
        Ok(self.model.with_arm(self.arm.with_expected_rows(&rows.collect::<Vec<_>>())?))
    }

    /// Whether the reference still leaves the data, and the mean logarithm of the variances on it.
    fn score(&self, expected: &Model) -> Result<(bool, f64), ControlError> {
        let (arm, mut doubt) = (expected.arm().unwrap_or(self.arm), 0.0);
        for time in self.task.scattered_times(INSTANTS.1) {
            let state = self.task.tracking.state(2, time);
            let mut weights = vec![1.0; 1 + arm.joints()];
            let accelerations: Vec<f64> = (0..arm.joints())
                .map(|joint| self.task.tracking.derivatives(joint, 2, time)[2])
                .collect();
            arm.mean().torques(
                &mut arm.mean().dynamics(),
                [&state; 2],
                &accelerations,
                &mut weights[1..],
            );
            for (joint, predicted) in arm.predict(&state)?.iter().enumerate() {
                let rows = predicted.covariances.chunks_exact(weights.len()).zip(&weights);
                let on_reference: f64 = rows.map(|(row, weight)| weight * dot(row, &weights)).sum();
                // Feedback also needs the joint's own entry of G.
                doubt += (on_reference.abs()
                    * predicted.covariances[(1 + joint) * (weights.len() + 1)])
                    .ln();
            }
        }
        Ok((Demands::new(expected, self.task)?.widest_gap(expected.rows())?.is_some(), doubt))
    }
}
