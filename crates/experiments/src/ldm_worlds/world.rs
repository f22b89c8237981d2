//! What the experiments need of a plant.

use anyhow::Result;
use ldm::learned::{Ending, MpcOptions, Task, Transitions};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

/// A policy for one episode, with habits of its own.
pub(crate) type Pilot<W> = Box<dyn FnMut(&W, &mut ChaCha8Rng) -> Vec<f64>>;

/// A simulator, and the pilot that makes its data.
pub(crate) trait World: Default + 'static {
    const NAME: &str;
    const ACTIONS: usize;
    /// The length of an episode.
    const STEPS: usize;
    /// The length of a log.
    const TRANSITIONS: usize = 40_000;

    fn restart(&mut self, rng: &mut ChaCha8Rng);

    fn state(&self) -> Vec<f64>;

    /// Takes the action, and says whether that ended the episode.
    fn step(&mut self, action: &[f64]) -> Option<Ending>;

    fn pilot(rng: &mut ChaCha8Rng) -> Pilot<Self>;
}

/// A world in which bad policies run through a filter.
pub(crate) trait Filtered: World {
    /// The least and the greatest of each action.
    const LIMITS: [f64; 2] = [-1.0, 1.0];
    /// Whether an action can only be at one of those limits.
    const IS_DISCRETE: bool = false;

    /// The pilot without its noise, aiming at something that ends in a failure.
    fn astray(rng: &mut ChaCha8Rng) -> Pilot<Self>;
}

/// A world with a task. As a [`Task`], it rewards a plan from the present state, and knows nothing
/// of failures.
pub(crate) trait Planned: World + Task {
    /// It is the same for every constraint.
    const PLANNER: MpcOptions;

    /// How good the present state is, from 0 to 1.
    fn merit(&self) -> f64;

    /// What a plot of the episode shows.
    fn trace(&self) -> [f64; 2];
}

/// Whole episodes under the pilot, until there are at least `rows` transitions.
pub(crate) fn record<W: World>(rows: usize, seed: u64) -> Result<Transitions> {
    let (mut world, mut rng) = (W::default(), ChaCha8Rng::seed_from_u64(seed));
    let mut log = Transitions::new(world.state().len(), W::ACTIONS)?;
    while log.len() < rows {
        world.restart(&mut rng);
        let (mut pilot, mut ending) = (W::pilot(&mut rng), None);
        for _ in 0..W::STEPS {
            let (state, action) = (world.state(), pilot(&world, &mut rng));
            ending = world.step(&action);
            log.push(&state, &action, &world.state())?;
            if ending.is_some() {
                break;
            }
        }
        log.end_episode(ending.unwrap_or(Ending::Cut));
    }
    Ok(log)
}

pub(super) fn normal(rng: &mut ChaCha8Rng) -> f64 {
    rng.sample(StandardNormal)
}

/// `size` or its negative.
pub(super) fn either(size: f64, rng: &mut ChaCha8Rng) -> f64 {
    if rng.random() { size } else { -size }
}
