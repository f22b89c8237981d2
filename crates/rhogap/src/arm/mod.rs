//! What is particular to a robot arm's model. Certificates, simulations and exports are as for any other.

pub(crate) mod fit;
pub(crate) mod gaps;
