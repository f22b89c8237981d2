//! A log on an even grid, with its faults left out and its filter and its delay chosen.

use kernels::MAX_STATES;

use super::cutoff::{self, PLAIN};
use super::delay::{Alignment, align};
use super::faults::confirm::Filtering;
use super::faults::mend::Mended;
use super::grid::Grid;
use super::instants::Instants;
use super::options::LogOptions;
use super::run::Run;
use super::{lag, memory};
use crate::error::Argument;
use crate::evidence::{DelayDoubt, Lag, MissingState};
use crate::fault::Fault;
use crate::outcome::Halt;
use crate::refusal::Refusal;
use crate::samples::periods_per_chain;
use crate::screen::columns::Columns;
use crate::screen::regression::{ChainScreening, Regression};
use crate::screen::screening::{Screening, require_rows, screened_rows};
use crate::screen::span::square;

/// How many samples old the state may be that a controller computed an input from.
const FEEDBACK_AGES: [f64; 5] = [0.0, 0.5, 1.0, 2.0, 4.0];
/// Another cutoff replaces one that passed its checks only if it makes g this many times plainer.
const PLAINER: f64 = 1.5;
/// At a higher cutoff, feedback of the sensor's noise can pass for a little excitation. So another
/// cutoff replaces one that showed none only if this share of each input is its own.
const AMPLE_EXCITATION: f64 = 0.05;
/// Noise in a state biases g by about its share over the excitation. Another cutoff may cost this much.
const NOISE_BIAS: f64 = 0.03;
/// A target that is more noise than this shows the controller that the noise went through, and not the plant.
const NOISIEST_TARGET: f64 = 0.7;
/// Two cutoffs agree on g within this share.
const SAME_GAIN: f64 = 0.2;

pub(crate) struct AlignedLog {
    grid: Grid,
    order: usize,
    choice: Choice,
    /// At the instants at which the plant moves.
    pub(crate) columns: Columns,
    pub(super) faults: Vec<Fault>,
}

/// A cutoff, and what the log shows through it.
struct Choice {
    /// Samples per half-period of the cutoff.
    stride: f64,
    alignment: Alignment,
    /// The instants at which the plant moves.
    moving: Vec<(usize, usize)>,
    lead: Option<usize>,
    rest_rows: usize,
    screening: Screening,
}

/// What is the same for every cutoff.
#[derive(Clone, Copy)]
struct Chooser<'a> {
    grid: &'a Grid,
    order: usize,
    /// The user's cutoff and delay, in samples.
    given: (Option<f64>, Option<f64>),
}

impl AlignedLog {
    pub(crate) fn new(runs: &[Run], options: &LogOptions) -> Result<Self, Halt> {
        let order = options.checked_order()?;
        Argument::Runs.require(!runs.is_empty(), 0.0, "at least 1")?;
        let (chains, inputs) = (runs[0].positions.len(), runs[0].inputs.len());
        Argument::States.require_up_to(MAX_STATES, chains * order)?;
        Argument::Inputs.require_up_to(MAX_STATES, inputs)?;
        runs.iter().try_for_each(|run| run.validate(chains, inputs))?;

        let mut log = Mended::new(runs, periods_per_chain(&options.periods, chains)?, order)?;
        if log.grid.segments.is_empty() {
            require_rows(0, chains * order, inputs)?;
        }
        let constant = |&input: &usize| {
            let mut values = runs.iter().flat_map(|run| &run.inputs[input]);
            let first = values.next();
            values.all(|value| Some(value) == first)
        };
        if let Some(index) = (0..inputs).find(constant) {
            return Err(Refusal::ConstantInput { input: index + 1 }.into());
        }

        let given = options.overrides(&log.grid)?;
        let choose = |log: &Mended| Chooser { grid: &log.grid, order, given }.choose();
        let mut choice = choose(&log);
        // In an impulse test, the pulses are all the excitation that there is.
        if !choice.as_ref().is_ok_and(Choice::is_plain) && log.restore_pulses() {
            choice = choose(&log);
        }
        let mut choice = choice?;
        if log.confirm(Filtering { order, stride: choice.stride, delay: choice.alignment.delay }) {
            choice = choose(&log)?;
        }

        let Mended { grid, mut faults, .. } = log;
        faults.sort_by_key(|fault| (fault.run, fault.rows));
        faults.iter_mut().for_each(|fault| fault.file.clone_from(&runs[fault.run].name));
        let columns = choice.instants(&grid, order).columns(choice.alignment.delay);
        Ok(Self { grid, order, choice, columns, faults })
    }

    /// The instants that become samples.
    pub(crate) fn moving(&self) -> Instants<'_> {
        self.choice.instants(&self.grid, self.order)
    }

    /// In samples.
    pub(crate) fn delay(&self) -> f64 {
        self.choice.alignment.delay
    }

    pub(crate) fn delay_doubt(&self) -> Option<DelayDoubt> {
        self.choice.alignment.doubt
    }

    pub(crate) fn screening(&self) -> &Screening {
        &self.choice.screening
    }

    /// The share of the targets' variance that the quick regression leaves.
    pub(crate) fn unexplained(&self) -> f64 {
        self.choice.alignment.unexplained
    }

    pub(super) fn rest_rows(&self) -> usize {
        self.choice.rest_rows
    }

    pub(crate) fn lag(&self) -> Option<Lag> {
        lag::lag(&self.moving(), self.delay())
    }

    pub(crate) fn missing_state(&self) -> Option<MissingState> {
        memory::missing_state(&self.moving(), self.delay())
    }
}

impl Choice {
    fn instants<'a>(&self, grid: &'a Grid, order: usize) -> Instants<'a> {
        Instants { grid, order, stride: self.stride, at: self.moving.clone(), lead: self.lead }
    }

    /// A plant's g is the same at another cutoff. That of a vibration or of a controller is not.
    fn confirms(&self, other: &Self) -> bool {
        let agree = |(own, other): (&ChainScreening, &ChainScreening)| {
            let apart: Vec<f64> = own.gain.iter().zip(&other.gain).map(|(a, b)| a - b).collect();
            square(&apart) <= SAME_GAIN.powi(2) * square(&other.gain)
        };
        self.stride != other.stride
            && self.screening.chains.iter().zip(&other.screening.chains).all(agree)
    }

    /// The least of any input.
    fn excitation(&self) -> f64 {
        self.screening.excitation.iter().copied().fold(1.0, f64::min)
    }

    fn is_plain(&self) -> bool {
        self.screening.check().is_ok() && self.alignment.significance > PLAIN
    }
}

impl Chooser<'_> {
    fn choose(&self) -> Result<Choice, Refusal> {
        let (Self { grid, order, given: (stride, delay) }, enough) =
            (*self, |rows| self.enough(rows));
        if let Some(stride) = stride {
            let rows =
                Instants::new(grid, order, stride, delay.unwrap_or(0.0)).moving_with_onsets();
            enough(rows.len())?;
            return self.at((stride, align(&rows, delay)));
        }
        let first = cutoff::choose(grid, order, delay, enough).and_then(|found| self.at(found));
        // Slight excitation may be all that the filter has left of a faster dither.
        if first.as_ref().is_ok_and(|own| own.is_plain() && own.excitation() >= AMPLE_EXCITATION) {
            return first;
        }
        let verdict =
            first.as_ref().map(|first| (first.screening.check(), first.alignment.significance));
        let (least_significance, least_excitation) = match verdict {
            Ok((Ok(()), significance)) => (PLAINER * significance, 0.0),
            Ok((Err(Refusal::NoExcitation { .. }), _)) => (0.0, AMPLE_EXCITATION),
            _ => (0.0, 0.0),
        };
        let others = cutoff::alternatives(grid, order, delay, enough).into_iter();
        let mut others: Vec<Choice> = others.filter_map(|found| self.at(found).ok()).collect();
        let is_better = |other: &Choice| {
            let (rows, excitation) = (other.instants(grid, order), other.excitation());
            other.is_plain()
                && other.alignment.significance > least_significance
                && excitation >= least_excitation
                && cutoff::noise_share(&rows, order - 1) <= NOISE_BIAS * excitation
                && cutoff::noise_share(&rows, order) <= NOISIEST_TARGET
                && others.iter().any(|witness| witness.confirms(other))
        };
        others.iter().position(is_better).map_or(first, |index| Ok(others.swap_remove(index)))
    }

    /// Refuses too few rows for a regression.
    fn enough(&self, rows: usize) -> Result<(), Refusal> {
        let inputs = self.grid.segments.first().map_or(0, |segment| segment.inputs.len());
        require_rows(rows, self.grid.periods.len() * self.order, inputs)
    }

    fn at(&self, (stride, alignment): (f64, Alignment)) -> Result<Choice, Refusal> {
        let all = Instants::new(self.grid, self.order, stride, alignment.delay);
        let rows = all.moving();
        self.enough(rows.len())?;
        let rows = rows.released(&all, alignment.delay);
        self.enough(rows.len())?;
        if self.given.0.is_none() {
            cutoff::require_motion_kept(&rows)?;
        }
        let some = rows.select(&screened_rows(rows.len()));
        let data = some.columns(alignment.delay);
        let regression = Regression::new(&data, &self.grid.periods);
        let mut screening = Screening::new(&regression, &data.inputs);
        // Feedback is a function of the state at or just before the time it is logged. Once shifted
        // by the delay, it would pass for excitation.
        for lead in FEEDBACK_AGES {
            let shares =
                screening.excitation.iter_mut().zip(regression.excitation(&some.inputs(-lead)));
            shares.for_each(|(least, share)| *least = least.min(share));
        }
        let (rest_rows, lead) = (all.len() - rows.len(), rows.lead);
        Ok(Choice { stride, alignment, moving: rows.at, lead, rest_rows, screening })
    }
}
