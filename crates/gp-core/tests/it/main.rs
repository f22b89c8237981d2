//! The posterior against a textbook solve and SciPy's values, its invariants, and hard inputs.

mod crowded;
mod fitting;
mod hard_inputs;
mod lengths;
mod properties;
mod reference;
mod regression;
mod support;
