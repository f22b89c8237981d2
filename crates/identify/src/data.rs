//! What a model is fitted to.

use gp_core::Rows;

use crate::error::{Argument, Error};
use crate::evidence::{LogSampling, Resonance, Sensor};
use crate::names::{Names, named, numbered};
use crate::outcome::{Outcome, outcome_of};
use crate::samples::Samples;
use crate::screen::screening::{Screening, screen};
use crate::signal::options::LogOptions;
use crate::signal::prepare::AlignedLog;
use crate::signal::resonance::ladder::resonance;
use crate::signal::run::Run;
use crate::signal::sensor::sensors;
use crate::signal::timeline::clock_notes;

/// Rows of state, input and highest derivative, ready for [`identify`](crate::identify()).
#[derive(Clone, Debug)]
pub struct Data {
    pub(crate) names: Names,
    /// One entry per state.
    pub(crate) periods: Vec<Option<f64>>,
    pub(crate) samples: Samples,
    /// A refusal here doesn't stop the plain model.
    pub(crate) screening: Outcome<Screening>,
    pub(crate) log: Option<LogFindings>,
    pub(crate) warnings: Vec<String>,
    pub(crate) notes: Vec<String>,
}

/// What a raw log shows that its rows don't.
#[derive(Clone, Debug)]
pub(crate) struct LogFindings {
    pub(crate) sampling: LogSampling,
    /// The number of rows in each unbroken stretch.
    pub(crate) stretches: Vec<usize>,
    /// One per chain.
    pub(crate) sensors: Vec<Sensor>,
    pub(crate) resonance: Resonance,
}

impl Data {
    /// Estimates the derivatives of logged positions, and aligns the inputs with them. The positions
    /// are called `q`, and the inputs `u`.
    ///
    /// Too little data, too much noise, a still position and a constant input are refused.
    pub fn from_runs(runs: &[Run], options: &LogOptions) -> Result<Outcome<Self>, Error> {
        outcome_of(|| {
            let aligned = AlignedLog::new(runs, options)?;
            let prepared = aligned.prepared();
            let (samples, rows) = (prepared.samples, aligned.moving());
            let (positions, inputs) = (named("q", samples.chains), named("u", samples.input_count));
            let log = LogFindings {
                sampling: LogSampling {
                    rate_hz: prepared.rate_hz,
                    cutoff_hz: prepared.cutoff_hz,
                    input_delay_s: prepared.delay_s,
                },
                stretches: rows.stretches(),
                sensors: sensors(runs, &rows, aligned.delay, &prepared.screening.chains),
                resonance: resonance(&rows, aligned.delay),
            };
            let mut notes = clock_notes(runs)?;
            let rests = Some(prepared.rest_rows).filter(|&rows| rows > 0);
            notes
                .extend(rests.map(|rows| format!("{rows} samples dropped while the plant rested")));
            Ok(Self {
                names: Names::of_log(&positions, inputs, options.order),
                periods: periods_of_states(&prepared.periods, options.order),
                samples,
                screening: Outcome::Accepted(prepared.screening),
                log: Some(log),
                warnings: Vec::new(),
                notes,
            })
        })
    }

    /// Takes rows that already hold the states, in the order recorded. They are called `x`, `u` and `y`.
    ///
    /// `periods` marks the angles. It is empty, or has an entry for each chain's position, or one for
    /// each state.
    pub fn from_samples(samples: Samples, periods: &[Option<f64>]) -> Result<Self, Error> {
        samples.validate()?;
        let (chains, states) = (samples.chains, samples.state_count);
        let order = states / chains;
        let periods = match periods.len() {
            0 => vec![None; states],
            given if given == states => periods.to_vec(),
            given => {
                Argument::Periods.require_count(given, chains, "state, or for each position")?;
                periods_of_states(periods, order)
            }
        };
        let of_positions: Vec<_> = periods.iter().step_by(order).copied().collect();
        let screening = screen(&samples, &of_positions)?;
        let names = Names {
            states: numbered("x", states),
            inputs: named("u", samples.input_count),
            targets: named("y", chains),
        };
        Ok(Self {
            names,
            periods,
            samples,
            screening,
            log: None,
            warnings: Vec::new(),
            notes: Vec::new(),
        })
    }

    /// The same data under other names, which the model keeps.
    pub fn with_names(self, names: Names) -> Result<Self, Error> {
        let Samples { chains, state_count, input_count, .. } = self.samples;
        Argument::Names.require_count(names.states.len(), state_count, "state")?;
        Argument::Names.require_count(names.inputs.len(), input_count, "input")?;
        Argument::Names.require_count(names.targets.len(), chains, "target")?;
        Ok(Self { names, ..self })
    }

    /// Notes a doubt about the data, which the model keeps among its [warnings](crate::Fitted::warnings).
    pub fn add_warning(&mut self, doubt: String) {
        self.warnings.push(doubt);
    }

    /// Adds what was done to the rows before they came here to the model's [notes](crate::Fitted::notes).
    pub fn prepend_notes(&mut self, notes: impl IntoIterator<Item = String>) {
        self.notes.splice(..0, notes);
    }

    /// What the states, inputs and targets are called.
    pub fn names(&self) -> &Names {
        &self.names
    }

    /// How the raw log was sampled, or `None` for a table.
    pub fn sampling(&self) -> Option<LogSampling> {
        self.log.as_ref().map(|log| log.sampling)
    }

    /// The error of each position's sensor. Empty for a table.
    pub fn sensors(&self) -> &[Sensor] {
        self.log.as_ref().map_or(&[], |log| &log.sensors)
    }

    /// What the raw log says of flexible modes, or `None` for a table.
    pub fn resonance(&self) -> Option<Resonance> {
        self.log.as_ref().map(|log| log.resonance)
    }

    /// The rows with the target of one chain.
    pub(crate) fn rows(&self, chain: usize) -> Result<Rows, Error> {
        let Samples { chains, state_count, input_count, states, inputs, targets } = &self.samples;
        let targets = targets.iter().skip(chain).step_by(*chains).copied().collect();
        Ok(Rows::new(*state_count, *input_count, states.clone(), inputs.clone(), targets)?)
    }
}

fn periods_of_states(of_positions: &[Option<f64>], order: usize) -> Vec<Option<f64>> {
    let chain = |&period| std::iter::once(period).chain(vec![None; order - 1]);
    of_positions.iter().flat_map(chain).collect()
}
