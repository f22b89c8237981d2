//! What each step reports about the assumptions.

use std::fmt;
use std::ops::{BitOr, BitOrAssign};

use numerics::Interval;

use crate::model::Model;

/// A state is outside the data once it is this share of the rows' range past them.
const PAST_DATA: f64 = 0.025;

/// What was wrong at one step. The bits are those that exported C returns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flags(u8);

impl Flags {
    /// Nothing is wrong.
    pub const NONE: Self = Self(0);
    /// A measured position is outside the certified tube, by more than the sensor explains. An
    /// assumption has failed, so stop the machine.
    pub const OUTSIDE_TUBE: Self = Self(1);
    /// The estimated state is outside the range of the model's rows. Stop, unless the task was meant
    /// to extrapolate.
    pub const OUTSIDE_DATA: Self = Self(2);
    /// An input was clipped to its limit, which a certified task never needs. Stop if it lasts.
    pub const AT_LIMIT: Self = Self(4);
    /// The task is over, and nothing is certified any more. Stop, or hand over to another controller.
    pub const TASK_OVER: Self = Self(8);
    /// A measurement isn't finite, so the observer went without it. Or the law had no finite value,
    /// so the inputs are zero (or their [origins](Model::input_origin)), or the limit nearest to that. Stop, and check the sensor.
    pub const NOT_FINITE: Self = Self(16);

    /// Each flag with its name.
    pub const NAMED: [(Self, &'static str); 5] = [
        (Self::OUTSIDE_TUBE, "OUTSIDE_TUBE"),
        (Self::OUTSIDE_DATA, "OUTSIDE_DATA"),
        (Self::AT_LIMIT, "AT_LIMIT"),
        (Self::TASK_OVER, "TASK_OVER"),
        (Self::NOT_FINITE, "NOT_FINITE"),
    ];

    /// The flags as a number.
    pub fn bits(self) -> u8 {
        self.0
    }

    /// Whether nothing is wrong.
    pub fn is_empty(self) -> bool {
        self == Self::NONE
    }

    /// Whether all of `other` are raised.
    pub fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    pub(crate) fn when(self, is_raised: bool) -> Self {
        if is_raised { self } else { Self::NONE }
    }
}

impl BitOr for Flags {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Flags {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

/// The names, such as `OUTSIDE_TUBE | AT_LIMIT`, or `NONE`.
impl fmt::Display for Flags {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let raised = Self::NAMED.iter().filter(|(flag, _)| self.contains(*flag));
        let names: Vec<&str> = raised.map(|(_, name)| *name).collect();
        out.write_str(&if names.is_empty() { "NONE".into() } else { names.join(" | ") })
    }
}

/// The thresholds behind the flags, which the Rust law and the exported code share.
#[derive(Clone, Debug)]
pub(crate) struct Monitor {
    /// How many samples are taken within the task.
    pub(crate) samples: usize,
    /// For each chain, the largest measured error from each of some samples on. The first is sample 0.
    pub(crate) tubes: Vec<Vec<(usize, f64)>>,
    /// For each state, where the data is.
    pub(crate) spans: Vec<Span>,
}

/// The values within `radius` of `centre`, or of a place that is a whole number of periods away.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span {
    pub(crate) centre: f64,
    pub(crate) radius: f64,
    pub(crate) period: Option<f64>,
}

impl Span {
    /// Widens it to hold `range`. An angle is widened towards the nearest turn of that.
    pub(crate) fn include(&mut self, range: Interval) {
        let moved =
            Interval::point(self.centre + self.offset(range.mid())).widened(0.5 * range.width());
        let both = Interval::point(self.centre).widened(self.radius).hull(moved);
        if both.is_finite() {
            (self.centre, self.radius) = (both.mid(), 0.5 * both.width());
        }
    }

    fn offset(&self, x: f64) -> f64 {
        let offset = x - self.centre;
        offset - self.period.map_or(0.0, |period| period * (offset / period).round())
    }
}

impl Monitor {
    /// With no tube. A model that has no rows has no data to be outside of.
    pub(crate) fn new(model: &Model, samples: usize) -> Self {
        let span = |(range, &period): (Option<Interval>, _)| Span {
            centre: range.map_or(0.0, Interval::mid),
            radius: range.map_or(f64::INFINITY, |range| (0.5 + PAST_DATA) * range.width()),
            period,
        };
        let spans = model.state_ranges().into_iter().zip(model.periods()).map(span).collect();
        Self { samples, tubes: vec![vec![(0, f64::INFINITY)]; model.chains()], spans }
    }

    /// The flags for one chain's measured error at a sample.
    pub(crate) fn of_error(&self, chain: usize, sample: usize, error: f64) -> Flags {
        let steps = &self.tubes[chain];
        let (_, largest) = steps[steps.partition_point(|step| step.0 <= sample) - 1];
        match (error.is_finite(), sample < self.samples) {
            (true, true) => Flags::OUTSIDE_TUBE.when(error.abs() > largest),
            (is_finite, is_within) => {
                Flags::NOT_FINITE.when(!is_finite) | Flags::TASK_OVER.when(!is_within)
            }
        }
    }

    pub(crate) fn of_state(&self, state: &[f64]) -> Flags {
        let mut pairs = self.spans.iter().zip(state);
        Flags::OUTSIDE_DATA.when(pairs.any(|(span, &x)| span.offset(x).abs() > span.radius))
    }
}
