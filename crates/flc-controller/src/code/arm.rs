//! An arm's computed torque, as the code runs it.

use formulas::Precision;
use identify::Arm;
use numerics::Interval;

use super::arithmetic::sum_error;
use super::schedule::Sampler;
use super::track::Track;
use crate::arm::tape::Tape;

#[derive(Clone, Debug)]
pub(crate) struct ArmCopy {
    pub(crate) tape: Tape,
    /// Each joint's friction. It is that of the reference's speed, so it depends on the sample alone.
    pub(crate) frictions: Vec<Track>,
    precision: Precision,
}

impl ArmCopy {
    pub(super) fn new(arm: &Arm, sampler: &Sampler) -> Self {
        let drives = arm.mean().drives().iter().zip(&arm.findings().joints).enumerate();
        let frictions = drives.map(|(joint, (drive, found))| {
            let values =
                sampler.values(|sample| drive.friction.at(sampler.aimed(joint, 1, sample)));
            sampler.track(&values, drive.friction.at(0.0), found.input_rms)
        });
        Self {
            tape: Tape::new(arm.mean()),
            frictions: frictions.collect(),
            precision: sampler.precision,
        }
    }

    /// How far each of the code's torques may be from the law's, for states and accelerations in these ranges.
    pub(crate) fn errors(&self, variables: &[Interval]) -> Vec<f64> {
        let torques =
            self.tape.rounding(variables, self.precision).into_iter().zip(&self.frictions);
        let errors = torques.map(|((size, rounding), friction)| {
            let carried = rounding + friction.error;
            carried + sum_error(self.precision, 1, size + friction.range.magnitude() + carried)
        });
        errors.collect()
    }
}
