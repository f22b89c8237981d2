//! The solvers against brute force, and the guarantee against continuous rollouts.

#[cfg(feature = "learned")]
mod density;
mod filter;
mod graph;
#[cfg(feature = "learned")]
mod learned;
mod lengths;
mod sound;
mod spiral;
mod table;
