//! An arm as a checked model, and its stored form.

use std::sync::Arc;

use gp_core::Progress;
use rigid_body::Robot;
use serde::{Deserialize, Serialize};

use super::doubts::doubts;
use super::fitted::{Fitted, listed};
use super::identified::Identified;
use crate::arm::fit::{FittedArm, fit};
use crate::arm::posterior::Arm;
use crate::error::{Argument, Error};
use crate::evidence::{
    ChainEvidence, DelayDoubt, Evidence, InputPath, LogSampling, Resonance, Sensor,
};
use crate::fault::Fault;
use crate::names::{Names, named};
use crate::outcome::{Outcome, outcome_of};
use crate::signal::options::LogOptions;
use crate::signal::run::Run;
use crate::signal::timeline::clock_notes;

/// Fits a robot arm to raw logs, with its URDF as the prior, and checks it on held-out rows.
///
/// Each run has a position and a torque for each of the `robot`'s joints, in their order. The model
/// has an [`arm`](Fitted::arm) in place of posteriors. The positions are called `q`, and the torques `u`.
pub fn identify_arm(
    robot: &Robot,
    runs: &[Run],
    options: &LogOptions,
    progress: Progress,
) -> Result<Outcome<Identified>, Error> {
    outcome_of(|| {
        let FittedArm { arm, sampling, delay_doubt, sensors, resonance, faults, mut warnings } =
            fit(robot, runs, options, progress)?;
        let names = Names::of_log(&named("q", arm.joints()), named("u", arm.joints()), 2);
        let notes = clock_notes(runs)?;
        warnings.extend(doubts(&InputPath { delay_doubt, ..InputPath::default() }, &names, None));
        Ok(StoredArm {
            names,
            warnings,
            notes,
            faults,
            sampling,
            delay_doubt,
            sensors,
            resonance,
            arm,
        }
        .restore()?)
    })
}

/// An arm's model, for any format that serde writes. It holds the URDF's robot too.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StoredArm {
    /// What the states, inputs and targets are called.
    pub names: Names,
    /// Doubts about the data.
    pub warnings: Vec<String>,
    /// Counts of the logged rows that were dropped, merged or reordered.
    pub notes: Vec<String>,
    /// The logging faults that were left out.
    pub faults: Vec<Fault>,
    sampling: LogSampling,
    delay_doubt: Option<DelayDoubt>,
    sensors: Vec<Sensor>,
    resonance: Resonance,
    arm: Arm,
}

impl StoredArm {
    /// The version that this release writes.
    pub const VERSION: u32 = 1;

    /// Checks the model and gives it back.
    pub fn restore(self) -> Result<Identified, Error> {
        let Self {
            names,
            warnings,
            mut notes,
            faults,
            sampling,
            delay_doubt,
            sensors,
            resonance,
            arm,
        } = self;
        let joints = arm.joints();
        Argument::Names.require_count(names.states.len(), 2 * joints, "state")?;
        Argument::Names.require_count(names.inputs.len(), joints, "input")?;
        Argument::Names.require_count(names.targets.len(), joints, "target")?;
        let is_size = |size: f64| numerics::check::size("size", size).is_ok();
        let is_sound = sampling.rate_hz > 0.0
            && sampling.cutoff_hz > 0.0
            && faults.iter().all(|fault| fault.channel < 2 * joints)
            && sensors.len() == joints
            && sensors.iter().all(|sensor| is_size(sensor.step) && is_size(sensor.noise_sd))
            && is_size(resonance.ruled_out_below_hz)
            && resonance.seen_hz.is_none_or(|seen| seen >= resonance.ruled_out_below_hz);
        if !is_sound {
            return Err(Error::Damaged {
                fault: "its `faults`, `sampling`, `sensors` or `resonance` are out of range",
            });
        }
        let chain = |(joint, sensor): (usize, Sensor)| {
            let torques = arm.residuals()[joint].runs.iter().flatten();
            let largest = torques.fold(0.0, |most, torque| torque.abs().max(most));
            let largest_residual = largest / arm.findings().joints[joint].inertia;
            ChainEvidence { largest_residual, sensor: Some(sensor), ..ChainEvidence::default() }
        };
        let evidence = Evidence {
            log: Some(sampling),
            chains: sensors.into_iter().enumerate().map(chain).collect(),
            resonance: Some(resonance),
            input_path: InputPath { delay_doubt, ..InputPath::default() },
            prior_given: false,
        };
        Ok(Identified(Fitted {
            faults: listed(&faults, &names, &mut notes),
            validation: None,
            posteriors: Vec::new(),
            arm: Some(Arc::new(arm)),
            names,
            warnings,
            notes,
            held_out: Vec::new(),
            evidence,
            refusal: None,
        }))
    }
}

impl Fitted {
    /// The posterior over an arm's parameters, if the model has a URDF. It then has no
    /// [`posteriors`](Self::posteriors), and its residuals are the arm's.
    pub fn arm(&self) -> Option<&Arc<Arm>> {
        self.arm.as_ref()
    }

    /// The period of each state that is an angle.
    pub fn periods(&self) -> &[Option<f64>] {
        let of_kernel = || self.posteriors[0].prior().kernel().f().periods();
        self.arm.as_deref().map_or_else(of_kernel, Arm::periods)
    }

    /// Passes unless this is an arm, for which the `job` isn't defined.
    pub(crate) fn refuse_arm(&self, job: &'static str) -> Result<(), Error> {
        if self.arm.is_some() { Err(Error::NotForArm { job }) } else { Ok(()) }
    }
}

impl Identified {
    /// The storable form of a model that has an [`arm`](Fitted::arm).
    pub fn store_arm(&self) -> Option<StoredArm> {
        let evidence = self.evidence();
        Some(StoredArm {
            arm: Arm::clone(self.arm()?),
            names: self.names().clone(),
            warnings: self.warnings().to_vec(),
            notes: self.notes().to_vec(),
            faults: self.faults().to_vec(),
            sampling: evidence.log?,
            delay_doubt: evidence.input_path.delay_doubt,
            sensors: evidence.chains.iter().filter_map(|chain| chain.sensor).collect(),
            resonance: evidence.resonance?,
        })
    }
}
