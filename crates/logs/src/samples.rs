//! Rows of state, input and highest derivative.

use crate::{DataError, ReadError, Table};

/// The most states, and the most inputs, that samples may have.
pub(crate) const MAX_WIDTH: usize = 32;

/// Rows (x, u, y) of a plant whose chains obey y = f(x) + G(x) u. Every matrix is row-major.
#[derive(Debug, Clone, PartialEq)]
pub struct Samples {
    /// The number of chains, and so of targets in a row.
    pub chains: usize,
    /// The number of states in a row: the order times the number of chains.
    pub state_count: usize,
    /// The number of inputs in a row.
    pub input_count: usize,
    /// Chain after chain: a position, then its derivatives below the highest.
    pub states: Vec<f64>,
    /// The inputs that act at each row's instant.
    pub inputs: Vec<f64>,
    /// The highest derivative of each chain.
    pub targets: Vec<f64>,
}

impl Samples {
    /// Stacks the named columns of tables that already hold states and targets.
    pub fn from_tables(
        tables: &[Table],
        states: &[impl AsRef<str>],
        inputs: &[impl AsRef<str>],
        targets: &[impl AsRef<str>],
    ) -> Result<Self, ReadError> {
        let mut samples = Self::empty(targets.len(), states.len(), inputs.len());
        let names: Vec<&str> = (states.iter().map(AsRef::as_ref))
            .chain(inputs.iter().map(AsRef::as_ref))
            .chain(targets.iter().map(AsRef::as_ref))
            .collect();
        for table in tables {
            for row in table.rows(&names)?.chunks(names.len().max(1)) {
                let (state, rest) = row.split_at(states.len());
                let (input, target) = rest.split_at(inputs.len());
                samples.states.extend(state);
                samples.inputs.extend(input);
                samples.targets.extend(target);
            }
        }
        Ok(samples)
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.targets.len().checked_div(self.chains).unwrap_or(0)
    }

    pub(crate) fn empty(chains: usize, state_count: usize, input_count: usize) -> Self {
        let (states, inputs, targets) = Default::default();
        Self { chains, state_count, input_count, states, inputs, targets }
    }

    pub(crate) fn validate(&self) -> Result<(), DataError> {
        let parts = [
            ("target", "the number of targets", self.chains, &self.targets),
            ("state", "the number of states", self.state_count, &self.states),
            ("input", "the number of inputs", self.input_count, &self.inputs),
        ];
        for (what, count, width, values) in parts {
            require_width(count, width)?;
            DataError::require_count("samples", "values", self.rows() * width, values.len())?;
            DataError::require_finite("samples", what, values, (1, width))?;
        }
        DataError::require(
            self.state_count.is_multiple_of(self.chains),
            "the number of states",
            self.state_count as f64,
            format!("a multiple of the number of targets, {}", self.chains),
        )
    }
}

pub(crate) fn require_width(what: &'static str, width: usize) -> Result<(), DataError> {
    let allowed = format!("from 1 to {MAX_WIDTH}");
    DataError::require((1..=MAX_WIDTH).contains(&width), what, width as f64, allowed)
}

/// One period or none per chain, from a list that may be empty.
pub(crate) fn periods_per_chain(
    periods: &[Option<f64>],
    chains: usize,
) -> Result<Vec<Option<f64>>, DataError> {
    if periods.is_empty() {
        return Ok(vec![None; chains]);
    }
    DataError::require_count("periods", "entries, one per position", chains, periods.len())?;
    for &period in periods.iter().flatten() {
        DataError::require(period > 0.0 && period.is_finite(), "a period", period, "positive")?;
    }
    Ok(periods.to_vec())
}
