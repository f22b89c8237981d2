//! The closed loop on a known plant.

pub(crate) mod run;
pub(crate) mod scenario;
pub(crate) mod trajectory;
