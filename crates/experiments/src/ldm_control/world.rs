//! What the experiment needs of a domain.

use anyhow::Result;
use ldm::learned::{Ending, MpcOptions, Task, Transitions};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

/// A domain's budget. It is the same for every constraint.
#[derive(Clone, Copy, Debug)]
pub(super) struct Settings {
    pub(super) transitions: usize,
    pub(super) components: usize,
    pub(super) width: usize,
    pub(super) steps: usize,
    pub(super) lookahead: usize,
    pub(super) discount: f64,
    pub(super) planner: MpcOptions,
}

/// A simulator, its task, and the pilot that makes its data. As a [`Task`], it rewards a plan from
/// the present state, and knows nothing of failures.
pub(super) trait World: Default + Task {
    const NAME: &str;
    const ACTIONS: usize;
    /// The length of an episode.
    const STEPS: usize;
    const SETTINGS: Settings;

    fn restart(&mut self, rng: &mut ChaCha8Rng);

    fn state(&self) -> Vec<f64>;

    /// Takes the action, and says whether that ended the episode.
    fn step(&mut self, action: &[f64]) -> Option<Ending>;

    /// How good the present state is, from 0 to 1.
    fn merit(&self) -> f64;

    /// What a plot of the episode shows.
    fn trace(&self) -> [f64; 2];

    /// A pilot for one episode, with habits of its own.
    fn pilot(rng: &mut ChaCha8Rng) -> impl FnMut(&Self, &mut ChaCha8Rng) -> Vec<f64> + use<Self>;
}

/// Whole episodes under the pilot, until there are at least `rows` transitions.
pub(super) fn record<W: World>(rows: usize, seed: u64) -> Result<Transitions> {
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
