//! The tree against brute force, and the bounds against a dense posterior.

mod gap;
mod lengths;
mod reference;
mod tree;
