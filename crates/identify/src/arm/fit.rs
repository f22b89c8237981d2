//! From a URDF and raw logs to a posterior, with its checks.

use gp_core::{Progress, Rows};
use numerics::{dot, quantile};
use rigid_body::{PARAMETERS, Robot};

use super::design::{JointRows, Motion, root_mean_square};
use super::equations::{MAX_ARM_JOINTS, positions_and_speeds};
use super::findings::{ArmFindings, JointFindings};
use super::held_out::HeldOut;
use super::positive::make_positive;
use super::posterior::{Arm, Record, inertial_terms, lower_triangle};
use super::prior::Prior;
use super::regression::Regression;
use super::terms::{Terms, inertial_name};
use super::timing::Delayed;
use crate::error::{Argument, Error};
use crate::evidence::{DelayDoubt, LogSampling, Resonance, Sensor};
use crate::fault::Fault;
use crate::outcome::Halt;
use crate::refusal::Refusal;
use crate::scalar::evenly;
use crate::signal::options::LogOptions;
use crate::signal::run::Run;
use crate::signal::smooth_log::{Filters, SmoothLog};

/// The rounds in which the noise, the prior's scales and the delay are improved: the fewest and the most.
const ROUNDS: (usize, usize) = (5, 12);
/// Each joint must move in this many rows.
const FEWEST_ROWS: usize = 50;
/// The held-out error, over the torque, past which the log is not of this arm.
const MOST_UNEXPLAINED: f64 = 0.8;
/// The same for a warning.
const MUCH_UNEXPLAINED: f64 = 0.3;
/// The rows that the model keeps, to show where the log went.
const KEPT_ROWS: usize = 4000;
/// The rows over which a median is taken.
const TYPICAL_ROWS: usize = 101;
/// Residuals are kept at every tenth sample, as no loop answers faster. They are also kept at 3 to
/// 16 times the rate of the fit's rows.
const RESIDUAL_STRIDE: (f64, f64, f64) = (10.0, 3.0, 16.0);
const MOST_RESIDUALS: f64 = 200_000.0;
/// Keeps the allowance for an acceleration's noise finite, far past where any proof closes.
const MOST_NOISE: f64 = 0.9;
/// A parameter is identified once its deviation is under this share of the prior's.
const IDENTIFIED: f64 = 0.5;

/// An arm's posterior, with what its log shows of the hardware.
pub(crate) struct FittedArm {
    pub(crate) arm: Arm,
    pub(crate) sampling: LogSampling,
    pub(crate) delay_doubt: Option<DelayDoubt>,
    pub(crate) faults: Vec<Fault>,
    pub(crate) sensors: Vec<Sensor>,
    pub(crate) resonance: Resonance,
    pub(crate) warnings: Vec<String>,
}

pub(crate) fn fit(
    robot: &Robot,
    runs: &[Run],
    options: &LogOptions,
    progress: Progress,
) -> Result<FittedArm, Halt> {
    let joints = checked_joints(robot, runs, options)?;
    let report =
        |share: f64| if progress(share).is_break() { Err(Error::Interrupted) } else { Ok(()) };
    let log = SmoothLog::new(runs, options, joints)?;
    let stride = log.stride()?;
    let filters = log.filters(stride);
    let enough = |rows| {
        if rows < FEWEST_ROWS {
            Err(Refusal::TooFewSamples { rows, needed: FEWEST_ROWS })
        } else {
            Ok(())
        }
    };
    enough(filters.rows())?;
    report(0.1)?;

    let (motion, mut delayed) =
        (Motion::new(&filters, joints), Delayed::new(&filters, stride, log.given.1.unwrap_or(0.5)));
    let sizes: Vec<f64> = delayed.torques.iter().map(|own| root_mean_square(own)).collect();
    if let Some(joint) =
        delayed.torques.iter().position(|own| own.iter().all(|&torque| torque == own[0]))
    {
        return Err(Refusal::ConstantInput { input: joint + 1 }.into());
    }
    let knots =
        (0..joints).map(|joint| motion.knots(joint, log.periods()[joint].is_some())).collect();
    let Prior { terms, groups, rigid_sds } = Prior::new(robot, knots, &motion, &sizes);
    let rows = JointRows::all(&terms, &filters, &motion);
    if let Some(joint) =
        rows.iter().position(|own| own.counted(0..filters.rows()).count() < FEWEST_ROWS / 2)
    {
        return Err(Refusal::StillJoint { joint: joint + 1 }.into());
    }
    let mut regression = Regression::new(&rows, groups, delayed.torques.clone());
    for round in 1..=ROUNDS.1 {
        report(0.3 + 0.4 * round as f64 / ROUNDS.1 as f64)?;
        regression.adapt();
        match delayed.improved(&regression, stride).filter(|_| log.given.1.is_none()) {
            Some(delay) => {
                delayed = Delayed::new(&filters, stride, delay);
                regression.torques.clone_from(&delayed.torques);
                regression.solve();
            }
            None if round >= ROUNDS.0 => break,
            None => {}
        }
    }

    let held_out = HeldOut::new(&regression);
    let errors: Vec<[f64; 3]> =
        (0..joints).map(|joint| held_out.errors(&regression, joint)).collect();
    for (joint, [torque, error, _]) in (1..).zip(&errors) {
        if !(0.0..=MOST_UNEXPLAINED).contains(&(error / torque)) {
            return Err(Refusal::NotThisArm { joint, unexplained: error / torque }.into());
        }
    }
    let (kept, mut mean) = (kept_rows(&filters, &motion, &regression)?, regression.mean.clone());
    let shift = make_positive(&terms, kept.x(), &mut mean, &regression.covariance)?;
    report(0.8)?;
    let faster = RESIDUAL_STRIDE.0.clamp(stride / RESIDUAL_STRIDE.2, stride / RESIDUAL_STRIDE.1);
    let faster =
        log.filters(faster.max(log.samples() as f64 / MOST_RESIDUALS).max(2.0).min(stride));

    let fitted = Fitted {
        terms: &terms,
        regression: &regression,
        mean: &mean,
        motion: &motion,
        rows: &kept,
    };
    let is_unknown = |&index: &usize| {
        let prior_sd = regression.groups[0].scale * rigid_sds[index];
        regression.covariance[index * (mean.len() + 1)].sqrt() > IDENTIFIED * prior_sd
    };
    let inseparable = (0..joints * PARAMETERS).filter(|index| !terms.inertial.contains(index));
    let findings = ArmFindings {
        rows: filters.rows(),
        joints: errors
            .into_iter()
            .enumerate()
            .map(|(joint, errors)| fitted.findings(joint, errors))
            .collect(),
        unidentified: (0..terms.rigid())
            .filter(is_unknown)
            .map(|index| terms.rigid_name(index))
            .collect(),
        inseparable: inseparable.map(|index| inertial_name(robot, index)).collect(),
    };
    let mut covariance = regression.covariance.clone();
    for (joint, found) in findings.joints.iter().enumerate() {
        // Noise in an acceleration makes its inertia look smaller, by the noise's share of its power.
        let size = root_mean_square(&filters.smooth(motion.derivative(joint, 2)));
        let share = (log.noise_sd(joint, stride, 2) / size).powi(2).min(MOST_NOISE);
        covariance[joint * (mean.len() + 1)] += (found.inertia * share / (1.0 - share)).powi(2);
    }
    let (warnings, period_s) = (warnings(robot, &motion, &findings, shift), log.period_s());
    let record = Record {
        residuals: held_out.residuals(&terms, [&filters, &faster], delayed.delay),
        covariance: lower_triangle(mean.len(), &covariance),
        periods: log.periods().iter().flat_map(|&period| [period, None]).collect(),
        terms,
        mean,
        shift,
        rows: kept,
        findings,
    };
    Ok(FittedArm {
        arm: record.try_into()?,
        sampling: LogSampling {
            rate_hz: period_s.recip(),
            cutoff_hz: 0.5 / (stride * period_s),
            input_delay_s: delayed.delay * period_s,
        },
        delay_doubt: (log.given.1.is_none() && !delayed.is_found(&regression))
            .then_some(DelayDoubt::NotShown),
        faults: log.faults.clone(),
        sensors: (0..joints).map(|joint| log.sensor(runs, joint)).collect(),
        resonance: delayed.resonance(&regression, period_s),
        warnings,
    })
}

fn checked_joints(robot: &Robot, runs: &[Run], options: &LogOptions) -> Result<usize, Error> {
    let (joints, found) =
        (robot.joints().len(), runs.first().map(|run| [run.positions.len(), run.inputs.len()]));
    Argument::Order.require(options.order == 2, options.order as f64, "2 for an arm")?;
    if joints > MAX_ARM_JOINTS || found.is_some_and(|found| found != [joints; 2]) {
        let [positions, inputs] = found.unwrap_or_default();
        let names: Vec<&str> = robot.joints().iter().map(|joint| &*joint.name).collect();
        return Err(Error::Joints { names: names.join(", "), joints, positions, inputs });
    }
    Ok(joints)
}

fn kept_rows(filters: &Filters, motion: &Motion, regression: &Regression) -> Result<Rows, Error> {
    let (chosen, joints) = (evenly(filters.rows(), KEPT_ROWS), regression.joints.len());
    let x = chosen.iter().flat_map(|&row| motion.state(filters.middle(row))).collect();
    let u =
        chosen.iter().flat_map(|&row| regression.torques.iter().map(move |own| own[row])).collect();
    Ok(Rows::new(2 * joints, joints, x, u, vec![0.0; chosen.len()])?)
}

struct Fitted<'a> {
    terms: &'a Terms,
    regression: &'a Regression<'a>,
    mean: &'a [f64],
    motion: &'a Motion,
    rows: &'a Rows,
}

impl Fitted<'_> {
    fn findings(&self, joint: usize, [torque, error, urdf_error]: [f64; 3]) -> JointFindings {
        let (arm, joints, rigid) =
            (self.terms.equations(self.mean), self.terms.joints(), self.terms.rigid());
        let (mut room, mut mass) = (arm.dynamics(), vec![0.0; joints * joints]);
        let alone: Vec<f64> = (0..joints).map(|other| f64::from(other == joint)).collect();
        let typical = self.rows.select(evenly(self.rows.len(), TYPICAL_ROWS));
        let inertias = typical.iter().map(|(state, ..)| {
            arm.mass_matrix(&mut room, &positions_and_speeds(state)[0][..joints], &mut mass);
            let weights = &inertial_terms(self.terms, state, &alone)[joint * rigid..][..rigid];
            let rows = self.regression.covariance.chunks_exact(self.mean.len()).zip(weights);
            (
                mass[joint * (joints + 1)],
                rows.map(|(row, own)| own * dot(row, weights)).sum::<f64>().abs().sqrt(),
            )
        });
        let (inertias, sds): (Vec<f64>, Vec<f64>) = inertias.unzip();
        let (drive, speed) =
            (&arm.drives()[joint], root_mean_square(self.motion.derivative(joint, 1)));
        JointFindings {
            holdout_input_error: error / torque,
            urdf_input_error: urdf_error / torque,
            input_rms: torque,
            inertia: quantile(inertias, 0.5),
            inertia_sd: quantile(sds, 0.5),
            friction: drive.viscous * speed
                + 0.5 * (drive.friction.at(speed) - drive.friction.at(-speed)),
            noise_sd: self.regression.variances[joint].sqrt(),
        }
    }
}

fn warnings(robot: &Robot, motion: &Motion, findings: &ArmFindings, shift: f64) -> Vec<String> {
    /// A log may pass a joint's limits by this share of its travel, as a stop gives way.
    const PLAY: f64 = 0.05;
    let mut doubts = Vec::new();
    for (index, joint) in robot.joints().iter().enumerate() {
        let (Some([low, high]), seen) = (joint.limits.position, motion.range(index, 0)) else {
            continue;
        };
        if (low - seen.lo()).max(seen.hi() - high) > PLAY * (high - low) {
            doubts.push(format!(
                "`{}` goes from {:.3} to {:.3}, past the URDF's limits of {low:.3} and {high:.3}. If those are \
                 right, check the column's unit and offset",
                joint.name, seen.lo(), seen.hi()
            ));
        }
    }
    for (joint, found) in robot.joints().iter().zip(&findings.joints) {
        if found.holdout_input_error > MUCH_UNEXPLAINED {
            doubts.push(format!(
                "{:.0}% of the torque of `{}` is unexplained. Check its columns, try a lower cutoff, or \
                 record larger motions",
                100.0 * found.holdout_input_error,
                joint.name
            ));
        }
    }
    if shift > 0.0 {
        doubts.push("the log hardly shows an inertia, which had to be raised above zero: accelerate each joint harder".into());
    }
    doubts
}
