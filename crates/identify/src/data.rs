//! What a model is fitted to.

use gp_core::Rows;
use kernels::MAX_STATES;

use crate::error::{Argument, Error};
use crate::evidence::{DelayDoubt, Lag, LogSampling, Resonance, Sensor};
use crate::fault::Fault;
use crate::findings::{LogFindings, better_order};
use crate::names::{Names, named, numbered};
use crate::outcome::{Halt, Outcome, outcome_of};
use crate::refusal::Refusal;
use crate::samples::Samples;
use crate::screen::screening::{Screening, screen};
use crate::signal::aligned::AlignedLog;
use crate::signal::options::{HIGHEST_ORDER, LogOptions};
use crate::signal::run::Run;
use crate::signal::timeline::clock_notes;

/// Where the quick regression leaves more than this share of the variance, other orders are tried.
const POORLY_EXPLAINED: f64 = 0.25;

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
    /// The same log with one state more in each chain, if its inputs have a lag that matters.
    pub(crate) lagging: Option<Box<Self>>,
    /// Another order that explains a doubtful log far better.
    pub(crate) better_order: Option<usize>,
}

impl Data {
    /// Leaves out the logging [faults](Fault), estimates the derivatives of the positions, and aligns
    /// the inputs with them. The positions are called `q`, and the inputs `u`.
    ///
    /// Too little data, too much noise, a still position and a constant input are refused.
    pub fn from_runs(runs: &[Run], options: &LogOptions) -> Result<Outcome<Self>, Error> {
        outcome_of(|| {
            let aligned = match AlignedLog::new(runs, options) {
                Err(Halt::Refused(refusal @ Refusal::TooNoisy { .. })) => {
                    return Err(refusal.with_order(better_order(runs, options, 1.0)).into());
                }
                other => other?,
            };
            let lag = options.delay_s.is_none().then(|| aligned.lag()).flatten();
            let mut data = Self::of_log(runs, &aligned, lag)?;
            // At too high an order, the input is a function of the states, and seems to be feedback.
            let unexplained =
                if aligned.screening().check().is_ok() { aligned.unexplained() } else { 1.0 };
            let is_doubtful = unexplained > POORLY_EXPLAINED
                || aligned.delay_doubt() == Some(DelayDoubt::TooEarly);
            drop(aligned);

            let higher = LogOptions { order: options.order + 1, ..options.clone() };
            let has_room =
                higher.order <= HIGHEST_ORDER && higher.order * data.samples.chains <= MAX_STATES;
            if let Some(lag) = lag.filter(|lag| lag.matters() && has_room)
                && let Ok(aligned) = AlignedLog::new(runs, &higher)
            {
                let lag = Some(Lag { is_state: true, ..lag });
                data.lagging = Some(Box::new(Self::of_log(runs, &aligned, lag)?));
            } else if is_doubtful {
                data.better_order = better_order(runs, options, unexplained);
            }
            Ok(data)
        })
    }

    fn of_log(runs: &[Run], aligned: &AlignedLog, lag: Option<Lag>) -> Result<Self, Error> {
        let prepared = aligned.prepared();
        let log = LogFindings::new(runs, aligned, &prepared, lag);
        let (samples, mut notes) = (prepared.samples, clock_notes(runs)?);
        let order = samples.state_count / samples.chains;
        let (positions, inputs) = (named("q", samples.chains), named("u", samples.input_count));
        let rests = Some(prepared.rest_rows).filter(|&rows| rows > 0);
        notes.extend(rests.map(|rows| format!("{rows} samples dropped while the plant rested")));
        Ok(Self {
            names: Names::of_log(&positions, inputs, order),
            periods: periods_of_states(&prepared.periods, order),
            samples,
            screening: Outcome::Accepted(prepared.screening),
            log: Some(log),
            warnings: Vec::new(),
            notes,
            lagging: None,
            better_order: None,
        })
    }

    /// The same data, whose model will have the order that was asked for even if a [`Lag`] matters.
    pub fn at_given_order(self) -> Self {
        Self { lagging: None, ..self }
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
            lagging: None,
            better_order: None,
        })
    }

    /// The same data under other names, which the model keeps.
    pub fn with_names(mut self, names: Names) -> Result<Self, Error> {
        let Samples { chains, state_count, input_count, .. } = self.samples;
        Argument::Names.require_count(names.states.len(), state_count, "state")?;
        Argument::Names.require_count(names.inputs.len(), input_count, "input")?;
        Argument::Names.require_count(names.targets.len(), chains, "target")?;
        if let Some(lagging) = &mut self.lagging {
            lagging.names = names.raised();
        }
        Ok(Self { names, ..self })
    }

    /// Notes a doubt about the data, which the model keeps among its [warnings](crate::Fitted::warnings).
    pub fn add_warning(&mut self, doubt: String) {
        self.lagging.iter_mut().for_each(|lagging| lagging.add_warning(doubt.clone()));
        self.warnings.push(doubt);
    }

    /// Adds what was done to the rows before they came here to the model's [notes](crate::Fitted::notes).
    pub fn prepend_notes(&mut self, notes: impl IntoIterator<Item = String>) {
        let notes: Vec<String> = notes.into_iter().collect();
        self.lagging.iter_mut().for_each(|lagging| lagging.prepend_notes(notes.clone()));
        self.notes.splice(..0, notes);
    }

    /// Lets whoever read the runs from files say where each [`Fault`] is in them.
    pub fn locate_faults(&mut self, locate: &dyn Fn(&mut Fault)) {
        self.lagging.iter_mut().for_each(|lagging| lagging.locate_faults(locate));
        self.log.iter_mut().flat_map(|log| &mut log.faults).for_each(locate);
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

    /// The rows with the target of one chain, and with the inputs counted from their `origins`.
    ///
    /// A model with `friction` has it jump where the row's own speed is zero. The filter has rounded that
    /// jump in a log's targets, so they get it back.
    pub(crate) fn rows(&self, chain: usize, friction: f64, origins: &[f64]) -> Result<Rows, Error> {
        let Samples { chains, state_count, input_count, states, inputs, targets } = &self.samples;
        let mut targets: Vec<f64> = targets.iter().skip(chain).step_by(*chains).copied().collect();
        if let Some(log) = &self.log {
            let rounded = targets.iter_mut().zip(&log.sign_errors[chain]);
            rounded.for_each(|(target, error)| *target += friction * error);
        }
        let mut inputs = inputs.clone();
        inputs.iter_mut().zip(origins.iter().cycle()).for_each(|(input, origin)| *input -= origin);
        Ok(Rows::new(*state_count, *input_count, states.clone(), inputs, targets)?)
    }
}

fn periods_of_states(of_positions: &[Option<f64>], order: usize) -> Vec<Option<f64>> {
    let chain = |&period| std::iter::once(period).chain(vec![None; order - 1]);
    of_positions.iter().flat_map(chain).collect()
}
