//! Tests of the public interface.

mod arguments;
mod faults;
mod hardware;
mod input_paths;
mod models;
mod motion;
mod motors;
mod preparation;
mod resonances;
mod screening;
mod sensors;
mod simulation;
mod support;
mod sweep;
mod validation;

use proptest::test_runner::{Config, RngSeed};

/// The same `cases` on every run.
fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
