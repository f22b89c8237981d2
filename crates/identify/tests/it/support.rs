//! Logs of the rigs in `plants`, and their models.

use identify::{Clock, Data, Identified, LogOptions, Run, Settings, identify, unobserved};
use plants::{RawLog, Recording, Rig};

pub(crate) fn run_of(rig: &Rig, log: RawLog) -> Run {
    let clock = Clock::Period(rig.rate_hz.recip());
    Run { name: "rig".into(), clock, positions: log.positions, inputs: log.inputs }
}

/// An open-loop multisine up to `top_hz`.
pub(crate) fn shaken(rig: &Rig, duration: f64, top_hz: f64, seed: u64) -> Run {
    let recording = Recording { duration, rms: 0.7, band_hz: 0.1..top_hz, feedback: 0.0 };
    run_of(rig, rig.record(&recording, seed).unwrap())
}

pub(crate) fn data(runs: &[Run]) -> Data {
    Data::from_runs(runs, &LogOptions::default()).unwrap().into_result().unwrap()
}

pub(crate) fn model(data: &Data) -> Identified {
    identify(data, &Settings::default(), &unobserved).unwrap().into_result().unwrap()
}
