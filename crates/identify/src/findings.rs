//! What a raw log shows that its rows don't.

use std::ops::Range;

use crate::evidence::{InputPath, Lag, LogSampling, Resonance, Sensor};
use crate::fault::Fault;
use crate::screen::columns::{sign, speed_index};
use crate::signal::aligned::AlignedLog;
use crate::signal::excerpt::Excerpt;
use crate::signal::options::{HIGHEST_ORDER, LogOptions};
use crate::signal::prepare::Prepared;
use crate::signal::resonance::ladder::resonance;
use crate::signal::run::Run;
use crate::signal::sensor::sensors;

/// Another order is suggested if it leaves at most this share of the variance, and of what was left before.
const WELL_EXPLAINED: f64 = 0.1;
const FAR_BETTER: f64 = 0.5;

#[derive(Clone, Debug)]
pub(crate) struct LogFindings {
    pub(crate) sampling: LogSampling,
    /// The number of rows in each unbroken stretch.
    pub(crate) stretches: Vec<usize>,
    /// One per chain.
    pub(crate) sensors: Vec<Sensor>,
    pub(crate) resonance: Resonance,
    pub(crate) input_path: InputPath,
    pub(crate) faults: Vec<Fault>,
    /// For each chain and row, the filtered sign of the speed less the sign of the filtered speed.
    pub(crate) sign_errors: Vec<Vec<f64>>,
    /// The stretch that a simulation is held out on, and its rows.
    pub(crate) excerpt: Option<(Excerpt, Range<usize>)>,
}

impl LogFindings {
    pub(crate) fn new(
        runs: &[Run],
        log: &AlignedLog,
        prepared: &Prepared,
        lag: Option<Lag>,
    ) -> Self {
        let (rows, columns) = (log.moving(), &log.columns);
        let resonance = resonance(&rows, log.delay());
        // A mode that was seen, or a lag, is a stable missing state that already has its name.
        let is_named =
            resonance.seen_hz.is_some() || lag.is_some_and(|lag| lag.matters() && !lag.is_state);
        let speeds =
            columns.states.iter().skip(speed_index(columns.order())).step_by(columns.order());
        let errors = |(signs, speeds): (&Vec<f64>, &Vec<f64>)| {
            signs.iter().zip(speeds).map(|(filtered, &speed)| filtered - sign(speed)).collect()
        };
        Self {
            sampling: LogSampling {
                rate_hz: prepared.rate_hz,
                cutoff_hz: prepared.cutoff_hz,
                input_delay_s: prepared.delay_s,
            },
            stretches: rows.stretches(),
            sensors: sensors(runs, &rows, log.delay(), &prepared.screening.chains),
            resonance,
            input_path: InputPath {
                delay_doubt: prepared.delay_doubt,
                lag,
                missing_state: log.missing_state().filter(|state| state.is_unstable || !is_named),
                origins: Vec::new(),
            },
            faults: prepared.faults.clone(),
            sign_errors: columns.signs.iter().zip(speeds).map(errors).collect(),
            excerpt: Excerpt::held_out(&rows, log.delay()),
        }
    }
}

/// The order next to that of the `options` at which the log is explained well, and far better than
/// with `unexplained` left.
pub(crate) fn better_order(runs: &[Run], options: &LogOptions, unexplained: f64) -> Option<usize> {
    let explains = |&order: &usize| {
        AlignedLog::new(runs, &LogOptions { order, ..options.clone() }).is_ok_and(|log| {
            log.screening().check().is_ok()
                && log.delay_doubt().is_none()
                && log.unexplained() < WELL_EXPLAINED.min(FAR_BETTER * unexplained)
                && log.lag().is_none_or(|lag| !lag.matters())
        })
    };
    let neighbours = [options.order - 1, options.order + 1].into_iter();
    neighbours.filter(|order| (1..=HIGHEST_ORDER).contains(order)).find(explains)
}
