//! An arm's figures, for programs and for people.

use identify::{Fitted, JointFindings, Sensor};
use serde::Serialize;

use crate::text::{percent, short};

/// How many of the parameters that weren't identified the text names.
const NAMED: usize = 8;

/// What a fit found for an arm as a whole.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ArmSummary {
    /// The figures of each joint.
    #[serde(rename = "chains")]
    pub joints: Vec<JointSummary>,
    /// The number of inertial and rotor parameters that were fitted.
    pub parameters: usize,
    /// Those that this log didn't identify.
    pub unidentified: Vec<String>,
    /// The inertial parameters that no motion can tell from the others.
    pub inseparable: Vec<String>,
}

/// What a fit found for one of an arm's joints.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct JointSummary {
    /// Its name in the URDF.
    pub joint: String,
    /// Its errors, its inertia and its friction.
    #[serde(flatten)]
    pub findings: JointFindings,
    /// The error of its sensor.
    pub sensor: Option<Sensor>,
}

impl ArmSummary {
    pub(crate) fn new(fit: &Fitted) -> Option<Self> {
        let arm = fit.arm()?;
        let (unidentified, inseparable) =
            (arm.findings().unidentified.clone(), arm.findings().inseparable.clone());
        Some(Self {
            joints: JointSummary::all(fit),
            parameters: arm.terms().rigid(),
            unidentified,
            inseparable,
        })
    }

    pub(crate) fn sentence(&self) -> String {
        let (count, unknown) = (self.parameters, &self.unidentified);
        if unknown.is_empty() {
            return format!(
                "The log identifies all {count} inertial and rotor parameters that a motion can show."
            );
        }
        format!(
            "Of the {count} inertial and rotor parameters that a motion can show, the log doesn't identify {}: {}{}. \
             If a task needs them, `advise` gives a motion to record.",
            unknown.len(),
            unknown[..unknown.len().min(NAMED)].join(", "),
            if unknown.len() > NAMED { " and others" } else { "" }
        )
    }
}

impl JointSummary {
    /// None unless the fit is of an arm.
    pub(crate) fn all(fit: &Fitted) -> Vec<Self> {
        let Some(arm) = fit.arm() else { return Vec::new() };
        let joints = arm
            .terms()
            .robot()
            .joints()
            .iter()
            .zip(&arm.findings().joints)
            .zip(&fit.evidence().chains);
        joints
            .map(|((joint, findings), shown)| Self {
                joint: joint.name.clone(),
                findings: findings.clone(),
                sensor: shown.sensor,
            })
            .collect()
    }

    pub(crate) fn sentence(&self) -> String {
        let found = &self.findings;
        format!(
            "{}: held-out torque error {}, against {} for the URDF as it is. Inertia {} ± {}, friction {}.",
            self.joint,
            percent(found.holdout_input_error),
            percent(found.urdf_input_error),
            short(found.inertia),
            short(found.inertia_sd),
            short(found.friction)
        )
    }
}
