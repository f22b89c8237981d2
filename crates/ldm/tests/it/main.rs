//! The solvers against brute force, and the guarantee against continuous rollouts.

mod density;
mod filter;
mod graph;
mod learned;
mod sound;
mod spiral;
