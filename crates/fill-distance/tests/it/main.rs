//! The tree against brute force, and the bounds against a dense posterior.

mod gap;
mod reference;
mod tree;
