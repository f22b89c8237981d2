//! One chain's loop as a linear periodic system: plant, hold, delay, observer and predictor.
//!
//! The plant's part is e⁽ⁿ⁾ = J₀·e + W + d, and the rest is the very code that the controller runs.
//! Its responses to d, to the sensor and to the start are exact, up to rounding.

pub(crate) mod outputs;
pub(crate) mod quadrature;
pub(crate) mod replay;
pub(crate) mod resonance;
pub(crate) mod response;
pub(crate) mod ringing;
pub(crate) mod system;
