//! Simulated systems for rhogap's demo, tests and experiments.
