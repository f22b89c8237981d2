//! Where a task lacks data on an arm.

use std::fmt;

use flc_controller::{ArmGaps, Task, TaskSettings};
use serde::Serialize;

use crate::error::Error;
use crate::fit::Fit;
use crate::text::short;

/// How well an arm's torques are known along a task's reference. As JSON, this is what `rhogap gaps
/// --json` prints for an arm.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ArmGapSurvey {
    /// The joints' names.
    pub joints: Vec<String>,
    /// The deviations along the reference.
    #[serde(flatten)]
    pub gaps: ArmGaps,
    /// The parameters that the log didn't identify.
    pub unidentified: Vec<String>,
}

impl Fit {
    /// What [`gaps`](Self::gaps) is for a model with a URDF. Of the task, only the reference matters.
    pub fn arm_gaps(&self, settings: &TaskSettings) -> Result<ArmGapSurvey, Error> {
        self.arm_gaps_of(&self.continuous_task(settings)?)
    }

    pub(crate) fn arm_gaps_of(&self, task: &Task) -> Result<ArmGapSurvey, Error> {
        let gaps = ArmGaps::new(&self.model()?, task)?;
        let arm = self.identified.arm().into_iter();
        let joints = arm.clone().flat_map(|arm| arm.terms().robot().joints());
        Ok(ArmGapSurvey {
            joints: joints.map(|joint| joint.name.clone()).collect(),
            unidentified: arm.flat_map(|arm| arm.findings().unidentified.clone()).collect(),
            gaps,
        })
    }
}

impl ArmGapSurvey {
    pub(crate) fn sentences(&self) -> Vec<String> {
        let ArmGaps { times_s, torque_sds, noise_sds, outside, .. } = &self.gaps;
        let mut lines: Vec<String> = outside.iter().map(ToString::to_string).collect();
        for ((name, sds), &noise) in self.joints.iter().zip(torque_sds).zip(noise_sds) {
            let Some((&sd, &time)) = sds.iter().zip(times_s).max_by(|a, b| a.0.total_cmp(b.0))
            else {
                continue;
            };
            lines.push(format!(
                "{name}: the torque is least known at t = {}, with a deviation of {}. That is {} the noise of a row, {}.",
                short(time),
                short(sd),
                if sd > noise { "above" } else { "below" },
                short(noise)
            ));
        }
        lines.extend(
            (!self.unidentified.is_empty())
                .then(|| format!("Not identified: {}.", self.unidentified.join(", "))),
        );
        lines
    }
}

impl fmt::Display for ArmGapSurvey {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.sentences().join("\n"))
    }
}
