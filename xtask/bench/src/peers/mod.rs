//! The Rust peers and yardsticks. Each function times one piece of work.

pub mod egobox;
pub mod gprx;
mod yardsticks;

pub use yardsticks::{hand_vectorised_means, triangular_solve, value_iteration, vector_bits};
