//! Why well-formed data can't support a model.

use serde::{Deserialize, Serialize};

/// The data can't support a model. Each message names the cause and what would help.
/// Inputs, positions and chains count from 1.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[serde(tag = "cause", rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum Refusal {
    #[error(
        "the data gives {rows} usable samples, and at least {needed} are needed: \
         record for longer, without gaps and with the plant moving"
    )]
    TooFewSamples { rows: usize, needed: usize },
    #[error("position {position} never changes: check the column, and record the plant moving")]
    NoMotion { position: usize },
    #[error(
        "position {position} is too noisy to differentiate: a cutoff low enough for the noise \
         ({cutoff_hz:.3} Hz) also removes {:.1}% of the motion's variance. Log at a higher rate, \
         with a finer sensor or with larger motions",
        100.0 * .lost
    )]
    TooNoisy { position: usize, cutoff_hz: f64, lost: f64 },
    #[error(
        "the data does not identify g: input {input} never changes, so its effect can't be told \
         from f. Record with a varying input, such as a multisine or random steps"
    )]
    ConstantInput { input: usize },
    #[error(
        "the data does not identify g: input {input} is almost a function of the state and any other \
         inputs (only {:.2}% of its variance is its own, and {:.1}% is needed), so its effect can't \
         be told from f. Add excitation that is independent of the state, such as a multisine or \
         random steps, and record again",
        100.0 * .share, 100.0 * .needed
    )]
    NoExcitation { input: usize, share: f64, needed: f64 },
    #[error(
        "the data does not identify g: the effect of input {input} is only {significance:.1} \
         standard errors from zero, and {needed} are needed. Check the columns and the order, \
         or record for longer with stronger excitation"
    )]
    NoEffect { input: usize, significance: f64, needed: f64 },
    #[error(
        "the plant is not of the form f(x) + g(x) u: on held-out rows of chain {chain}, the error \
         is {:.0}% of the spread of the highest derivative. Check the columns and the order, add \
         the states that are missing, or excite the plant well above its noise",
        100.0 * .unexplained
    )]
    Unexplained { chain: usize, unexplained: f64 },
    #[error(
        "the plant is not of a form that feedback can linearise: {} changes sign, on {:.0}% of \
         the rows. Fit only the region where the input keeps its direction, or check for missing \
         states",
        gain(*.chains), 100.0 * .share
    )]
    GainChangesSign { chains: usize, share: f64 },
    #[error(
        "the data does not identify g: the band on {} holds zero on {:.0}% of the rows. Record \
         with stronger excitation that is independent of the state, such as a multisine or random \
         steps",
        gain(*.chains), 100.0 * .share
    )]
    GainMayVanish { chains: usize, share: f64 },
    #[error(
        "joint {joint} hardly moves in the log: record every joint moving, or make this one fixed \
         in the URDF and leave its columns out"
    )]
    StillJoint { joint: usize },
    #[error(
        "the log is not of this arm: on held-out rows of joint {joint}, the error is {:.0}% of the \
         torque. Check that the columns are in the URDF's order of joints, in radians and newton \
         metres, with its signs and its zeros",
        100.0 * .unexplained
    )]
    NotThisArm { joint: usize, unexplained: f64 },
    #[error(
        "the log gives joint {joint} a negative inertia. Check that each torque has the sign of its \
         position, and that the columns are in the URDF's order of joints, with its zeros"
    )]
    NegativeInertia { joint: usize },
    #[error("{refusal}. At order {order} the log is explained well, so try that order")]
    OtherOrder { refusal: Box<Refusal>, order: usize },
}

impl Refusal {
    /// The same refusal with the advice to try another `order`, if there is one.
    pub(crate) fn with_order(self, order: Option<usize>) -> Self {
        match order {
            Some(order) => Self::OtherOrder { refusal: Box::new(self), order },
            None => self,
        }
    }
}

/// What must keep clear of zero for the control law to be defined.
fn gain(chains: usize) -> &'static str {
    if chains == 1 { "g" } else { "the determinant of G" }
}
