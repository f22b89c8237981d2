//! The channels of a log, and the recording that they make together.

use std::borrow::Cow;
use std::ops::Range;
use std::rc::Rc;

use super::channel::{Channel, Tally, stands_with};
use super::description::{Channels, Recording, Span, Times, Timing};
use super::order::order;
use crate::column::BAD;
use crate::error::ReadError;
use crate::note::Change;
use crate::table::{Resolved, Table};

/// With no times, the first position may be missing from one row in this many. More are another
/// channel's rows, and the period would be in doubt.
const MISSING: usize = 10;
/// With no times, the periods that a break is taken to last: enough to be a gap.
const BREAK_PERIODS: usize = 10;

/// A log's positions and inputs, each with its times.
pub struct Signals<'a> {
    /// The positions, and then the inputs. Never empty.
    channels: Vec<Channel<'a>>,
    span: Span,
    bare_clock: Option<String>,
}

impl<'a> Signals<'a> {
    /// Finds the channels and their times in a table.
    pub fn new(table: &'a Table, asked: Channels) -> Result<Self, ReadError> {
        let Channels { positions, inputs, timing, span } = asked;
        let count = positions.len() + inputs.len();
        let clocks = match timing {
            Some(Timing::Column(list)) => table.regroup(&list.split(',').collect::<Vec<_>>()),
            _ => Vec::new(),
        };
        if positions.is_empty() {
            return Err(ReadError::NoPositions);
        }
        if clocks.len() > 2 && clocks.len() != count {
            return Err(ReadError::ClockCount { found: clocks.len(), channels: count });
        }
        let mut signals = Self { channels: Vec::new(), span, bare_clock: None };
        let mut first_clock: Option<Resolved> = None;
        for (index, request) in positions.iter().chain(inputs).enumerate() {
            let (source, is_input) = (table.resolve(request)?, index >= positions.len());
            let values = source.sparse_values()?;
            require_some(&source, &values)?;
            let own = if clocks.len() == count { index } else { usize::from(is_input) };
            let own = clocks.get(own).or(clocks.first()).map(String::as_str);
            let (stamps, period) = match timing {
                Some(Timing::Period(period)) => (None, Some(period)),
                _ => {
                    let clock = source.clock(own)?;
                    if clock.seconds_per_unit.is_none() {
                        signals.bare_clock =
                            Some(own.map_or_else(|| clock.name.clone(), String::from));
                    }
                    match clock.scalar()? {
                        Some(period) => {
                            (None, Some(period * clock.seconds_per_unit.unwrap_or(1.0)))
                        }
                        None => (Some(clock), None),
                    }
                }
            };
            let first = signals.channels.first().filter(|first| match (&stamps, &first_clock) {
                (Some(stamps), Some(first_clock)) => stamps.is_same(first_clock),
                _ => period.is_some() && period == first.period,
            });
            let clock = match (first, &stamps) {
                (Some(first), _) => {
                    source.require_rows_of(&first.source)?;
                    first.clock.clone()
                }
                (None, Some(stamps)) => Rc::new(read_stamps(stamps, &source)?),
                (None, None) => Rc::new(
                    even_stamps(period.unwrap_or(1.0), values.len(), source.breaks()).into(),
                ),
            };
            let shares_rows =
                index == 0 || first.is_some_and(|first| stands_with(&values, &first.values));
            if index == 0 {
                first_clock = stamps;
            }
            signals.channels.push(Channel { source, values, clock, period, is_input, shares_rows });
        }
        signals.require_a_clear_period().map(|()| signals)
    }

    /// A column of times that was taken to be in seconds because nothing gave its unit.
    pub fn bare_clock(&self) -> Option<&str> {
        self.bare_clock.as_deref()
    }

    /// The whole log: ordered by time, cut to the span, and joined on the first position's samples.
    pub fn recording(&self) -> Result<Recording, ReadError> {
        self.recording_of(0..usize::MAX)
    }

    /// The same for some of the first position's rows, such as one episode's.
    pub fn recording_of(&self, rows: Range<usize>) -> Result<Recording, ReadError> {
        let first = &self.channels[0];
        let rows = rows.start..rows.end.min(first.values.len());
        if let Some(recording) = self.as_logged(rows.clone()) {
            return Ok(recording);
        }
        let mut tally = Tally(Vec::new());
        let shared = self.stretches(first, rows.clone(), &mut tally);
        let mut apart = Vec::new();
        for channel in &self.channels {
            let own_rows = if Rc::ptr_eq(&channel.clock, &first.clock) {
                rows.clone()
            } else {
                0..channel.values.len()
            };
            let own = (!channel.shares_rows).then(|| self.stretches(channel, own_rows, &mut tally));
            if let Some(own) = own.as_ref().filter(|own| own.len() != shared.len()) {
                let (path, column, other) = channel.against(first);
                return Err(ReadError::Restarts {
                    path,
                    column,
                    starts: own.len(),
                    other,
                    other_starts: shared.len(),
                });
            }
            apart.push(own);
        }

        let zero = shared[0].first().map_or(0.0, |&row| first.clock[row]);
        let from = zero + self.span.from_s.unwrap_or(f64::NEG_INFINITY);
        let span = from..=zero + self.span.to_s.unwrap_or(f64::INFINITY);
        let (mut kept, mut columns) = (Vec::new(), vec![Vec::new(); self.channels.len()]);
        let mut has_rows_in_span = false;
        for (index, stretch) in shared.iter().enumerate() {
            let mut samples = first.filled(stretch);
            let with_position = samples.len();
            tally.add(first, Change::NoPosition, stretch.len() - with_position);
            samples.retain(|&row| span.contains(&first.clock[row]));
            tally.add(first, Change::OutsideSpan, with_position - samples.len());
            has_rows_in_span |= !samples.is_empty();
            let samples = first.without_repeats(samples, &mut tally)?;
            for ((channel, own), column) in self.channels.iter().zip(&apart).zip(&mut columns) {
                let rows = own.as_ref().map_or(stretch, |own| &own[index]);
                append(column, channel.at(first, &samples, rows, &mut tally)?);
            }
            append(&mut kept, samples);
        }
        if let Some(&last) = shared
            .iter()
            .flatten()
            .last()
            .filter(|_| !has_rows_in_span && self.span != Span::default())
        {
            return Err(ReadError::EmptySpan {
                path: first.source.path().into(),
                length_s: first.clock[last] - zero,
            });
        }
        self.drop_uncovered(&mut kept, &mut columns, &mut tally)?;
        Ok(self.assemble(kept, columns, tally))
    }

    /// The usual log needs nothing done: it has every value, on one clock that rises.
    fn as_logged(&self, rows: Range<usize>) -> Option<Recording> {
        let first = &self.channels[0];
        let clock = first.clock.get(rows.clone())?;
        let is_whole = |channel: &Channel| {
            channel.shares_rows
                && channel.values[rows.clone()].iter().all(|value| value.is_finite())
        };
        let is_plain = self.span == Span::default()
            && clock.len() > 1
            && clock.is_sorted()
            && self.channels.iter().all(is_whole);
        let samples: Vec<usize> = is_plain.then(|| rows.clone().collect())?;
        if self.channels.iter().any(|channel| channel.has_repeats(&samples)) {
            return None;
        }
        let columns = self.channels.iter().map(|channel| channel.values[rows.clone()].to_vec());
        Some(self.assemble(samples, columns.collect(), Tally(Vec::new())))
    }

    /// Drops the samples at which some channel has no value.
    fn drop_uncovered(
        &self,
        rows: &mut Vec<usize>,
        columns: &mut [Vec<f64>],
        tally: &mut Tally,
    ) -> Result<(), ReadError> {
        let first = &self.channels[0];
        let lacks_all =
            |column: &Vec<f64>| !column.is_empty() && column.iter().all(|value| value.is_nan());
        if let Some(index) = columns.iter().position(lacks_all) {
            let (path, column, other) = self.channels[index].against(first);
            return Err(ReadError::NoOverlap { path, column, other });
        }
        let covered: Vec<bool> =
            (0..rows.len()).map(|at| columns.iter().all(|column| !column[at].is_nan())).collect();
        keep(rows, &covered);
        columns.iter_mut().for_each(|column| keep(column, &covered));
        tally.add(first, Change::Uncovered, covered.len() - rows.len());
        Ok(())
    }

    fn assemble(&self, rows: Vec<usize>, mut columns: Vec<Vec<f64>>, tally: Tally) -> Recording {
        let first = &self.channels[0];
        let is_unbroken =
            first.source.breaks().is_empty() && rows.windows(2).all(|pair| pair[1] == pair[0] + 1);
        let times = match first
            .period
            .filter(|&period| is_unbroken || !(period > 0.0 && period.is_finite()))
        {
            Some(period) => Times::Period(period),
            None => Times::Stamps(rows.iter().map(|&row| first.clock[row]).collect()),
        };
        let inputs =
            columns.split_off(self.channels.iter().filter(|channel| !channel.is_input).count());
        Recording { times, positions: columns, inputs, rows, notes: tally.0 }
    }

    /// The rows that hold a time and a value of `channel`, or of those that share its rows, in order.
    fn stretches(
        &self,
        channel: &Channel,
        rows: Range<usize>,
        tally: &mut Tally,
    ) -> Vec<Vec<usize>> {
        let has_time = |&row: &usize| !channel.clock[row].is_nan();
        let has_value = |channel: &Channel, row: usize| !channel.values[row].is_nan();
        let is_used = |&row: &usize| match channel.shares_rows {
            true => {
                has_time(&row)
                    || self.channels.iter().any(|other| other.shares_rows && has_value(other, row))
            }
            false => has_value(channel, row),
        };
        // Where another channel's rows follow in the same column of times, that is no restart.
        let stands_alone = self.channels.iter().any(|other| !other.shares_rows);
        let mut rows: Vec<usize> = rows.filter(is_used).collect();
        let used = rows.len();
        rows.retain(has_time);
        tally.add(channel, Change::NoTime, used - rows.len());
        if stands_alone && channel.shares_rows {
            let timed = rows.len();
            rows.retain(|&row| {
                self.channels.iter().any(|other| other.shares_rows && has_value(other, row))
            });
            tally.add(channel, Change::NoPosition, timed - rows.len());
        }
        let ordered = order(rows, &channel.clock, (!channel.is_input).then_some(&channel.values));
        tally.add(channel, Change::Reversed, ordered.reversed);
        tally.add(channel, Change::Sorted, ordered.sorted);
        ordered.stretches
    }

    fn require_a_clear_period(&self) -> Result<(), ReadError> {
        let Channel { source, values, period, .. } = &self.channels[0];
        let (rows, missing) = (values.len(), values.iter().filter(|value| value.is_nan()).count());
        if period.is_some() && missing * MISSING > rows {
            let (path, column) = (source.path().into(), source.name.clone());
            return Err(ReadError::UnclearPeriod { path, column, missing, rows });
        }
        Ok(())
    }
}

/// Passes unless every cell is empty.
fn require_some(source: &Resolved, values: &[f64]) -> Result<(), ReadError> {
    let is_blank = !values.is_empty() && values.iter().all(|value| value.is_nan());
    if is_blank { Err(source.error_at(0)) } else { Ok(()) }
}

fn read_stamps<'a>(clock: &Resolved<'a>, channel: &Resolved) -> Result<Cow<'a, [f64]>, ReadError> {
    let stamps = clock.values()?;
    require_some(clock, &stamps)?;
    if let Some(row) = stamps.iter().position(|&stamp| stamp == BAD) {
        return Err(clock.error_at(row));
    }
    clock.require_rows_of(channel)?;
    clock.in_seconds(stamps)
}

fn even_stamps(period: f64, rows: usize, breaks: &[usize]) -> Vec<f64> {
    // A period that is no period is passed on as it is, for whoever uses it to refuse.
    let period = if period > 0.0 && period.is_finite() { period } else { 1.0 };
    let lost = |row: usize| BREAK_PERIODS * breaks.partition_point(|&at| at <= row);
    (0..rows).map(|row| period * (row + lost(row)) as f64).collect()
}

fn append<T>(all: &mut Vec<T>, mut more: Vec<T>) {
    if all.is_empty() { *all = more } else { all.append(&mut more) }
}

fn keep<T>(values: &mut Vec<T>, flags: &[bool]) {
    let mut flags = flags.iter();
    values.retain(|_| flags.next() == Some(&true));
}
