//! Fitting an arm, with its URDF as the prior.

use std::path::Path;

use identify::{Equations, LogOptions, Names, Robot, StoredArm, identify_arm};
use numerics::{Plant, Progress};

use crate::data::Logs;
use crate::error::{Error, accepted};
use crate::files::{Sources, read_limited};
use crate::fit::Fit;
use crate::simulate::FormulaPlant;

/// A robot, with the file that it came from.
#[derive(Clone, Debug)]
pub struct Urdf {
    robot: Robot,
    sources: Sources,
}

impl Urdf {
    /// Reads a URDF of at most 16 MiB. It may be UTF-8, or UTF-16 with a byte-order mark.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let bytes = read_limited(path, (rigid_body::MAX_URDF_BYTES >> 20) as u64)?;
        let robot = Robot::from_urdf(&encoding_rs::UTF_8.decode(&bytes).0);
        Ok(Self {
            robot: robot.map_err(|cause| Error::file(path, cause))?,
            sources: Sources::new([path]),
        })
    }

    /// Its joints and bodies.
    pub fn robot(&self) -> &Robot {
        &self.robot
    }
}

impl From<Robot> for Urdf {
    fn from(robot: Robot) -> Self {
        Self { robot, sources: Sources::default() }
    }
}

impl Fit {
    /// Fits a robot arm to raw logs, with its URDF as the prior, and checks it on held-out rows.
    ///
    /// The logs have a position and a torque for each of the URDF's moving joints, in the file's order.
    pub fn of_arm(
        urdf: &Urdf,
        logs: &Logs,
        options: &LogOptions,
        progress: Progress,
    ) -> Result<Self, Error> {
        let fitted = accepted(identify_arm(&urdf.robot, &logs.runs, options, progress)?)?;
        let mut stored: StoredArm =
            fitted.store_arm().ok_or(Error::setting("urdf", "it gave no arm"))?;
        if let Some([positions, inputs]) = &logs.names {
            stored.names = Names::of_log(positions, inputs.clone(), 2);
        }
        stored.faults.iter_mut().for_each(|fault| logs.locate(fault));
        stored.notes.splice(..0, logs.notes.iter().cloned());
        stored.warnings.extend(logs.doubt(fitted.sampling()));
        Ok(Self { identified: stored.restore()?, sources: logs.sources.with(&urdf.sources) })
    }

    /// A plant to [simulate](Self::simulate): the arm just as a `urdf` states it, or else the
    /// [`FormulaPlant`] of `f` and `g`. With none of those, an arm's model gives its own mean.
    pub fn plant(
        &self,
        f: &[String],
        g: &[String],
        urdf: Option<&Urdf>,
    ) -> Result<Box<dyn Plant>, Error> {
        if let Some(urdf) = urdf {
            let joints = self.names().inputs.len();
            let arm = Equations::of_urdf(&urdf.robot).filter(|arm| arm.chains() == joints);
            let problem = format!("give a URDF with {joints} moving joint(s), as the model has");
            return Ok(Box::new(arm.ok_or(Error::setting("plant", problem))?));
        }
        match self.identified.arm() {
            _ if !f.is_empty() || !g.is_empty() => Ok(Box::new(FormulaPlant::new(self, f, g)?)),
            Some(arm) => Ok(Box::new(arm.mean().clone())),
            None => Err(Error::setting("f", "give the plant's f and its g")),
        }
    }
}
