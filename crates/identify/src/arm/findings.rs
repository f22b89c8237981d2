//! What a fit found out about an arm, besides its parameters.

use serde::{Deserialize, Serialize};

/// What a fit found out about an arm, besides its parameters.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ArmFindings {
    /// The number of rows that were fitted.
    pub rows: usize,
    /// The figures of each joint.
    pub joints: Vec<JointFindings>,
    /// The rigid parameters that another motion could show, but this log didn't: they keep over half
    /// of their prior deviation.
    pub unidentified: Vec<String>,
    /// The inertial parameters that no motion can tell from the others. They keep the URDF's values,
    /// and the others make up for them.
    pub inseparable: Vec<String>,
}

/// What a fit found out about one joint. Torques are in the log's units.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct JointFindings {
    /// The root mean square error of the torque on held-out rows, over that of the torque.
    pub holdout_input_error: f64,
    /// The same for the URDF as it is.
    pub urdf_input_error: f64,
    /// The root mean square torque.
    pub input_rms: f64,
    /// The median, over the log, of the joint's entry on the mass matrix's diagonal.
    pub inertia: f64,
    /// The median of that entry's posterior deviation.
    pub inertia_sd: f64,
    /// Half the difference between the friction forward and backward, at the root mean square speed.
    /// Viscous friction is included.
    pub friction: f64,
    /// The deviation of each row's noise, raised for the correlation between neighbouring rows.
    pub noise_sd: f64,
}
