//! One position or input, and its values at the samples of the first position.

use std::borrow::Cow;
use std::path::PathBuf;
use std::rc::Rc;

use super::join::{fill_forward, hold, interpolate};
use super::repeats::fresh_rows;
use super::series::Series;
use crate::column::BAD;
use crate::error::ReadError;
use crate::note::{Change, Note};
use crate::table::Resolved;

/// A channel shares the first position's rows unless more than one of its values in this many stands apart.
const APART: usize = 50;

pub(super) struct Channel<'a> {
    pub(super) source: Resolved<'a>,
    pub(super) values: Cow<'a, [f64]>,
    /// In seconds, for each row.
    pub(super) clock: Rc<Cow<'a, [f64]>>,
    /// The seconds between rows, if that is all that the clock is.
    pub(super) period: Option<f64>,
    pub(super) is_input: bool,
    /// Whether its values stand in the rows of the first position.
    pub(super) shares_rows: bool,
}

impl Channel<'_> {
    fn series<'a>(&'a self, rows: &'a [usize]) -> Series<'a> {
        Series { clock: &self.clock, values: &self.values, rows }
    }

    /// Those of the `rows` in which it has a value.
    pub(super) fn filled(&self, rows: &[usize]) -> Vec<usize> {
        rows.iter().copied().filter(|&row| !self.values[row].is_nan()).collect()
    }

    pub(super) fn has_repeats(&self, rows: &[usize]) -> bool {
        !self.is_input && fresh_rows(self.series(rows)).is_some()
    }

    fn require_sound(&self, rows: &[usize]) -> Result<(), ReadError> {
        let bad = rows.iter().find(|&&row| self.values[row] == BAD);
        bad.map_or(Ok(()), |&row| Err(self.source.error_at(row)))
    }

    pub(super) fn without_repeats(
        &self,
        rows: Vec<usize>,
        tally: &mut Tally,
    ) -> Result<Vec<usize>, ReadError> {
        self.require_sound(&rows)?;
        let Some(fresh) = fresh_rows(self.series(&rows)) else { return Ok(rows) };
        tally.add(self, Change::Repeated, rows.len() - fresh.len());
        Ok(fresh)
    }

    /// Its values at the `samples` of the `first` position, from its own `rows`.
    pub(super) fn at(
        &self,
        first: &Self,
        samples: &[usize],
        rows: &[usize],
        tally: &mut Tally,
    ) -> Result<Vec<f64>, ReadError> {
        let as_logged = || samples.iter().map(|&row| self.values[row]);
        let (Some(&start), Some(&end)) = (samples.first(), samples.last()) else {
            return Ok(Vec::new());
        };
        if std::ptr::eq(self, first) {
            return Ok(as_logged().collect());
        }
        // Past an end at which it has no value of its own, an input needs one more and a cubic two.
        let mut own = self.filled(rows);
        let reach = if self.is_input { 1 } else { 2 };
        let margin = |at: Option<&usize>, sample: usize| {
            if at.is_some_and(|&row| self.clock[row] == first.clock[sample]) { 0 } else { reach }
        };
        let after = own.partition_point(|&row| self.clock[row] <= first.clock[end]);
        let mut kept = after + margin(own[..after].last(), end);
        if let ([.., before, _], true) = (samples, self.is_input && kept > after) {
            // The last sample's input acts for one more step.
            let until = 2.0 * first.clock[end] - first.clock[*before];
            kept = kept.max(own.partition_point(|&row| self.clock[row] < until));
        }
        own.truncate(kept);
        let before = own.partition_point(|&row| self.clock[row] < first.clock[start]);
        own.drain(..before.saturating_sub(margin(own.get(before), start)));
        self.require_sound(&own)?;

        let at = first.series(samples);
        if !self.is_input {
            let logged = own.len();
            let own = self.without_repeats(own, tally)?;
            if self.shares_rows && own.len() == logged && as_logged().all(|value| !value.is_nan()) {
                return Ok(as_logged().collect());
            }
            let is_new = |&&sample: &&usize| {
                own.binary_search_by(|&row| self.clock[row].total_cmp(&first.clock[sample]))
                    .is_err()
            };
            tally.add(self, Change::Interpolated, samples.iter().filter(is_new).count());
            return Ok(interpolate(self.series(&own), at));
        }
        let within =
            |&&row: &&usize| (first.clock[start]..=first.clock[end]).contains(&self.clock[row]);
        let strays = rows.iter().filter(within).count().saturating_sub(samples.len());
        if self.shares_rows && strays * APART <= samples.len() {
            tally.add(self, Change::Held, as_logged().filter(|value| value.is_nan()).count());
            return Ok(fill_forward(&self.values, rows, samples));
        }
        let input = self.series(&own);
        let mut values = hold(input, at);
        if let Some(&last) = own.last().filter(|_| !Rc::ptr_eq(&self.clock, &first.clock)) {
            // Its own log has ended once it has been silent for longer than ever before.
            let ends = self.clock[last] + input.steps().fold(at.usual_step(), f64::max);
            values[samples.partition_point(|&row| first.clock[row] <= ends)..].fill(f64::NAN);
        }
        let is_same_clock =
            own.len() == samples.len() && (0..own.len()).all(|k| input.time(k) == at.time(k));
        if is_same_clock {
            return Ok((0..own.len()).map(|sample| input.value(sample)).collect());
        }
        tally.add(self, Change::Held, values.iter().filter(|value| !value.is_nan()).count());
        Ok(values)
    }

    /// Its file and its name, and the name of the `other`.
    pub(super) fn against(&self, other: &Self) -> (PathBuf, String, String) {
        (self.source.path().into(), self.source.name.clone(), other.source.name.clone())
    }
}

/// The notes so far.
pub(super) struct Tally(pub(super) Vec<Note>);

impl Tally {
    pub(super) fn add(&mut self, channel: &Channel, change: Change, rows: usize) {
        if rows > 0 {
            Note::new(channel.source.path(), change, rows).add_to(&mut self.0);
        }
    }
}

/// Whether nearly all the `values` stand in rows that hold a `position`.
pub(super) fn stands_with(values: &[f64], position: &[f64]) -> bool {
    let filled = || values.iter().zip(position).filter(|(value, _)| !value.is_nan());
    filled().filter(|(_, position)| position.is_nan()).count() * APART <= filled().count()
}
