//! The rules by which rows are chosen, one after another.

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::pool::Pool;
use super::route::Route;
use super::spacing::{Farthest, WidestGap};
use super::variance::Greedy;
use crate::error::ControlError;
use crate::model::Model;
use crate::task::resolved::Task;

/// Which row is taken next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Strategy {
    /// The one that most reduces σ(x, π) along the reference and across its tube.
    #[default]
    Variance,
    /// For f and each gⱼ in turn, the one nearest to the widest ρ-gap.
    RhoGap,
    /// The one with the most mutual information with the dynamics, whatever the task.
    Information,
    /// The one farthest from all others, in state and input.
    Farthest,
    /// Any. New rows are uniform within the reach of the reference and within the input limit.
    Random,
}

impl Strategy {
    /// Every strategy, the default first.
    pub const ALL: [Self; 5] =
        [Self::Variance, Self::RhoGap, Self::Information, Self::Farthest, Self::Random];

    /// Its name in lower case, with hyphens.
    pub fn name(self) -> &'static str {
        match self {
            Self::Variance => "variance",
            Self::RhoGap => "rho-gap",
            Self::Information => "information",
            Self::Farthest => "farthest",
            Self::Random => "random",
        }
    }

    /// The strategy with this [`name`](Self::name).
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|strategy| strategy.name() == name)
    }

    /// The pool's candidates, best first.
    pub(super) fn rank<'a>(
        self,
        model: &Model,
        task: &'a Task,
        route: &'a Route,
        pool: &'a Pool<'a>,
    ) -> Result<Ranking<'a>, ControlError> {
        use std::iter::from_fn;
        Ok(match self {
            Self::Variance | Self::Information => {
                let route = (self == Self::Variance).then_some(route);
                let mut greedy = Greedy::new(model, task, route, pool)?;
                Box::new(from_fn(move || greedy.next().transpose()))
            }
            Self::RhoGap => {
                let mut widest = WidestGap::new(model, task, route, pool)?;
                Box::new(from_fn(move || widest.next().transpose()))
            }
            Self::Farthest => {
                let mut farthest = Farthest::new(route, pool);
                Box::new(from_fn(move || farthest.next().map(Ok)))
            }
            Self::Random => {
                let mut order: Vec<usize> = (0..pool.candidates.len()).collect();
                order.shuffle(&mut stream(task, 0));
                Box::new(order.into_iter().map(Ok))
            }
        })
    }
}

pub(super) type Ranking<'a> = Box<dyn Iterator<Item = Result<usize, ControlError>> + 'a>;

pub(super) fn stream(task: &Task, index: u64) -> ChaCha8Rng {
    let mut random = ChaCha8Rng::seed_from_u64(task.seed);
    random.set_stream(index);
    random
}
