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
//! let (ldm, _held_out) = LearnedLdm::fit(&log, &options, |_| ControlFlow::Continue(()))?;
//!
//! // Both pairs are in the data, but no action in the data brings the second one back.
//! let cutoff = ldm.density().threshold(0.9)?.energy();
//! let scores = ldm.score(&[1.0, 0.0, 0.0, 7.0, 0.0, 0.0])?;
//! assert!(scores[0].value < cutoff);
//! assert!(scores[1].energy < cutoff && scores[1].value > cutoff);
//! # Ok::<(), ldm::Error>(())
//! ```

mod adam;
mod density;
mod ensemble;
mod held_out;
mod model;
mod mpc;
mod network;
mod policy;
mod quadratic;
mod regression;
mod scale;
mod search;
mod training;
mod transitions;

pub use density::{LearnedDensity, Trial};
pub use ensemble::Ensemble;
pub use held_out::{Check, HeldOut, Summary};
pub use model::{LearnedLdm, Score};
pub use mpc::{Constraint, Decision, Limit, Mpc, MpcOptions, Task};
pub use policy::ClonedPolicy;
pub use regression::NetworkOptions;
pub use training::{Options, Stage};
pub use transitions::{Ending, Transitions};

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

/// The tasks that draw random numbers.
enum Stream {
    Split,
    Policy,
    Ldm,
    Planner,
    Member(usize),
}

impl Stream {
    fn of(self, seed: u64) -> ChaCha8Rng {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        rng.set_stream(match self {
            Self::Split => 1,
            Self::Policy => 2,
            Self::Ldm => 3,
            Self::Planner => 4,
            Self::Member(index) => 5 + index as u64,
        });
        rng
    }
}

/// The value that a `share` of the `sorted` values doesn't exceed, or NaN if there are none.
fn quantile(sorted: &[f64], share: f64) -> f64 {
    let held = (share * sorted.len() as f64).ceil() as usize;
    sorted.get(held.max(1) - 1).copied().unwrap_or(f64::NAN)
}

fn require_between(
    name: &'static str,
    value: usize,
    allowed: std::ops::RangeInclusive<usize>,
    in_words: &'static str,
) -> Result<(), crate::Error> {
    crate::error::require(allowed.contains(&value), name, value as f64, in_words)
}
