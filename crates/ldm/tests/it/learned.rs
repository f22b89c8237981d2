//! The learned LDM against exact solutions, and the planner against brute force.

mod accuracy;
mod closed_loop;
mod filter;
mod inputs;
mod planning;
mod spirals;

use std::ops::ControlFlow;

use ldm::learned::{HeldOut, LearnedLdm, Method, Options, Transitions};

/// Enough to learn the rough shape.
const QUICK: Options = Options {
    level: None,
    method: Some(Method::Linear),
    most_components: 2,
    width: 24,
    steps: 400,
    lookahead: 1,
    discount: 1.0,
    seed: 0,
};

fn fit(log: &Transitions, options: &Options) -> (LearnedLdm, HeldOut) {
    LearnedLdm::fit(log, options, |_| ControlFlow::Continue(())).unwrap().into_result().unwrap()
}
