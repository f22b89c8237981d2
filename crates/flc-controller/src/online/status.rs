//! What the online controller tells its caller.

/// What the last step found, from the least pressing to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    /// Every chain's band is within what its tolerance allows.
    Nothing,
    /// A band is too wide, but the budget is full and no exchange of rows is worth a measurement.
    /// A larger budget, gain or tolerance would help, or a quieter sensor.
    Budget,
    /// A measurement, to test the model: the tracking error is more than the band explains, or the
    /// last measurement was an outlier.
    Check,
    /// A measurement, to narrow a band that is too wide.
    Row,
}

/// What became of a measurement.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Update {
    /// At least one chain holds it now.
    Kept,
    /// It agrees with the model, but matters less than every row of a full budget.
    Redundant,
    /// No chain's model has changed.
    Rejected(Rejection),
}

/// Why a measurement was rejected. Fields count chains from 0, messages from 1.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Rejection {
    /// A value, or a prior mean at the state, is NaN or larger than 10¹⁰⁰.
    #[error("a value is not finite")]
    NotFinite,
    /// The input is so large that rounding in its row would drown the noise.
    #[error("the input is too large for a prior with so little noise")]
    InputTooLarge,
    /// It is far outside a chain's band plus noise.
    #[error("chain {} is {residual:.3e} from its model, where {limit:.3e} is plausible", chain + 1)]
    Outlier {
        /// The first such chain.
        chain: usize,
        /// The measurement less the model's mean.
        residual: f64,
        /// The largest size that would have been accepted.
        limit: f64,
    },
    /// It would take μ<sub>G</sub> below the gain floor, at its own state or on the reference ahead.
    #[error("it would make the model's g singular at t = {time}")]
    Singular {
        /// The time of the last step, or of the waypoint.
        time: f64,
    },
}

/// What is known about the band.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Guarantee {
    /// The band of [`OnlineBand::Rkhs`](crate::OnlineBand::Rkhs) holds, if its assumptions do.
    Holds,
    /// The band is a fixed number of deviations, which proves nothing.
    Unproven,
    /// Measurements keep contradicting the model: the plant has changed, a sensor has failed, or
    /// the prior is wrong. It lasts until [`forget`](crate::OnlineController::forget).
    Contradicted,
}

/// What became of the measurements so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// All that were offered.
    pub measured: u64,
    /// Those that were rejected.
    pub rejected: u64,
    /// Those that took the place of an older row.
    pub exchanged: u64,
}
