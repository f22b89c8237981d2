//! The posterior against a textbook solve and SciPy's values, its invariants, and hard inputs.

mod fitting;
mod hard_inputs;
mod lengths;
mod properties;
mod reference;
mod support;
