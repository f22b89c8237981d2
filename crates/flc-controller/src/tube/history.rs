//! The largest value over any run of past slices.

/// A growing list that answers range maxima in constant time (a sparse table).
#[derive(Clone, Default)]
pub(super) struct History {
    /// Entry i of level j is the maximum of the 2ʲ values that start at i.
    levels: Vec<Vec<f64>>,
}

impl History {
    pub(super) fn push(&mut self, value: f64) {
        let len = self.levels.first().map_or(0, Vec::len) + 1;
        self.levels.resize_with(len.ilog2() as usize + 1, Vec::new);
        self.levels[0].push(value);
        for level in 1..self.levels.len() {
            let (below, start) = (&self.levels[level - 1], len - (1 << level));
            let largest = below[start].max(below[start + (1 << (level - 1))]);
            self.levels[level].push(largest);
        }
    }

    /// The maximum from `nearest` to `farthest` entries ago, where the last one is 1 ago. Zero if there are none.
    pub(super) fn max_ago(&self, nearest: usize, farthest: usize) -> f64 {
        let len = self.levels.first().map_or(0, Vec::len);
        let (start, end) = (len.saturating_sub(farthest), (len + 1).saturating_sub(nearest.max(1)));
        if start >= end {
            return 0.0;
        }
        let level = (end - start).ilog2() as usize;
        self.levels[level][start].max(self.levels[level][end - (1 << level)])
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn maxima_equal_a_scan(values in prop::collection::vec(0.0..1.0f64, 0..70), nearest in 1..80usize, farthest in 0..80usize) {
            let mut history = History::default();
            values.iter().for_each(|&value| history.push(value));
            let scan = values.iter().rev().take(farthest).skip(nearest - 1).copied().fold(0.0, f64::max);
            prop_assert_eq!(history.max_ago(nearest, farthest), scan);
        }
    }
}
