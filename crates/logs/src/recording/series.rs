//! One channel's samples.

/// A step longer than this many of the usual ones is a gap, which nothing is carried across.
pub(super) const GAP_STEPS: f64 = 2.5;

/// Some rows of a column and of its clock, in the order of time.
#[derive(Clone, Copy)]
pub(super) struct Series<'a> {
    pub(super) clock: &'a [f64],
    pub(super) values: &'a [f64],
    pub(super) rows: &'a [usize],
}

impl Series<'_> {
    pub(super) fn len(self) -> usize {
        self.rows.len()
    }

    pub(super) fn time(self, sample: usize) -> f64 {
        self.clock[self.rows[sample]]
    }

    pub(super) fn value(self, sample: usize) -> f64 {
        self.values[self.rows[sample]]
    }

    pub(super) fn steps(self) -> impl Iterator<Item = f64> {
        self.rows.windows(2).map(move |pair| self.clock[pair[1]] - self.clock[pair[0]])
    }

    /// The median of the steps that advance, or zero if none does.
    pub(super) fn usual_step(self) -> f64 {
        quantile(self.steps().filter(|&step| step > 0.0), 0.5)
    }

    /// The samples whose value differs from the one before.
    pub(super) fn changes(self) -> impl Iterator<Item = usize> {
        (1..self.len()).filter(move |&sample| self.value(sample) != self.value(sample - 1))
    }
}

/// Zero if there are no values.
pub(super) fn quantile(values: impl IntoIterator<Item = f64>, share: f64) -> f64 {
    Some(numerics::quantile(values, share)).filter(|value| !value.is_nan()).unwrap_or(0.0)
}
