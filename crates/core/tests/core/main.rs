#![cfg(test)]

mod approval;
mod checker;
mod fuzzing;
mod machine;
mod policy;
mod review;
mod schemas;
mod seen;
mod simulation;

use proptest::test_runner::{Config, RngSeed};

/// The same cases on every run.
fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(20_261_225), failure_persistence: None, ..Config::default() }
}
