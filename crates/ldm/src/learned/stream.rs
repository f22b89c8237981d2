//! One random stream for each task, so that a seed fixes every result.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

/// The tasks that draw random numbers.
pub(super) enum Stream {
    Split,
    Policy,
    Ldm,
    Planner,
    Endings,
    Judge,
    Member(usize),
    Draw(usize),
    Episode(usize),
}

impl Stream {
    pub(super) fn of(self, seed: u64) -> ChaCha8Rng {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        rng.set_stream(match self {
            Self::Split => 1,
            Self::Policy => 2,
            Self::Ldm => 3,
            Self::Planner => 4,
            Self::Endings => 5,
            Self::Judge => 6,
            Self::Member(index) => (1 << 32) + index as u64,
            Self::Draw(index) => (2 << 32) + index as u64,
            Self::Episode(index) => (3 << 32) + index as u64,
        });
        rng
    }
}
