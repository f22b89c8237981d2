//! The given points, and where a path may go between them.

use numerics::Interval;

/// Four curvatures in a row that agree within this factor show a smooth bend. A sine's do, at its
/// peaks, from about ten points a period.
const CURVATURE_RATIO: f64 = 3.0;

/// Two or more finite positions at rising times.
#[derive(Clone, Copy)]
pub(super) struct Points<'a> {
    pub(super) times: &'a [f64],
    pub(super) positions: &'a [f64],
}

impl Points<'_> {
    pub(super) fn count(self) -> usize {
        self.times.len()
    }

    pub(super) fn span(self) -> f64 {
        self.times[self.count() - 1] - self.times[0]
    }

    /// The time from point `i` to the next.
    pub(super) fn gap(self, i: usize) -> f64 {
        self.times[i + 1] - self.times[i]
    }

    pub(super) fn slope(self, i: usize) -> f64 {
        (self.positions[i + 1] - self.positions[i]) / self.gap(i)
    }

    /// Where the path may be from point `i` to the next: between the two, with room for a peak
    /// only if the points around show a smooth bend.
    pub(super) fn corridor(self, i: usize) -> Interval {
        let between = Interval::new(self.positions[i], self.positions[i + 1]);
        let Some(last) = self.count().checked_sub(6) else { return between };
        let first = i.saturating_sub(2).min(last);
        let curvature =
            |j: usize| 2.0 * (self.slope(j + 1) - self.slope(j)) / (self.gap(j) + self.gap(j + 1));
        let bend = hull((first..first + 4).map(curvature));
        let least = bend.lo().abs().min(bend.hi().abs());
        if bend.contains(0.0) || bend.magnitude() > CURVATURE_RATIO * least {
            return between;
        }
        // A parabola strays from its chord by x″h²/8, and its control points by up to x″h²/6.
        let room = -0.25 * bend.magnitude().copysign(bend.lo()) * self.gap(i).powi(2);
        between + Interval::new(0.0, room)
    }
}

/// The smallest interval that holds all `values`.
pub(super) fn hull(values: impl Iterator<Item = f64>) -> Interval {
    values.map(Interval::point).reduce(Interval::hull).unwrap_or(Interval::ENTIRE)
}
