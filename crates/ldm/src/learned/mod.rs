//! LDMs learned from logged transitions, and a planner that obeys them.
//!
//! Everything here is an estimate, and guarantees nothing.
//!
//! ```
//! use std::ops::ControlFlow;
//!
//! use ldm::learned::{Ending, LearnedLdm, Options, Transitions};
//! use ldm::spiral::{Data, Spiral};
//!
//! let mut log = Transitions::new(2, 1)?;
//! for [x, y, action] in Data::ZeroMean.samples(1).take(10_000) {
//!     let mut next = [0.0; 2];
//!     Spiral::default().step(&[x, y], &[action], &mut next);
//!     log.push(&[x, y], &[action], &next)?;
//!     log.end_episode(Ending::Cut);
//! }
//! let options = Options { steps: 1500, width: 32, ..Options::default() };
//! let (ldm, _held_out) =
//!     LearnedLdm::fit(&log, &options, |_| ControlFlow::Continue(()))?.into_result()?;
//!
//! // Both pairs are in the data, but no action in the data brings the second one back.
//! let cutoff = ldm.density().threshold(0.9)?.energy();
//! let scores = ldm.score(&[1.0, 0.0, 0.0, 7.0, 0.0, 0.0])?;
//! assert!(scores[0].value < cutoff);
//! assert!(scores[1].energy < cutoff && scores[1].value > cutoff);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod adam;
mod assessment;
mod closed_loop;
mod constraint;
mod density;
mod edges;
mod endings;
mod ensemble;
mod filter;
mod fit;
mod held_out;
mod lanes;
mod linear;
mod lookout;
mod model;
mod mpc;
mod network;
mod options;
mod pieces;
mod policy;
mod quadratic;
mod regression;
mod scale;
mod score;
mod search;
mod selection;
mod simulator;
mod squash;
mod stored;
mod stream;
mod study;
mod training;
mod transitions;

pub use assessment::{Assessment, Warning};
pub use closed_loop::{ClosedLoop, Runs};
pub use constraint::Constraint;
pub use density::{LearnedDensity, Trial};
pub use ensemble::Ensemble;
pub use filter::LearnedFilter;
pub use held_out::{Candidate, Check, HeldOut, Summary};
pub use model::LearnedLdm;
pub use mpc::{Decision, Limit, Mpc, MpcOptions, Task};
pub use options::{Method, NetworkOptions, Options, Stage, check_level};
pub use policy::Policy;
pub use score::Score;
pub use simulator::{AnyFilter, Simulator};
pub use transitions::{Ending, Transitions};
