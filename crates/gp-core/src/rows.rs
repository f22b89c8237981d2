//! Training data.

use kernels::{KernelError, MAX_STATES};
use numerics::{ArgumentError, check};
use serde::{Deserialize, Serialize};

use crate::error::GpError;
use crate::linalg::make_room;

/// Samples (x, u, y) of y = f(x) + Σⱼ gⱼ(x) uⱼ + noise. Every value is within ±10¹⁰⁰.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Rows {
    states: usize,
    inputs: usize,
    x: Vec<f64>,
    u: Vec<f64>,
    y: Vec<f64>,
}

impl Rows {
    /// Rows with `states` entries of `x`, `inputs` entries of `u` and one of `y` each, row by row.
    pub fn new(
        states: usize,
        inputs: usize,
        x: Vec<f64>,
        u: Vec<f64>,
        y: Vec<f64>,
    ) -> Result<Self, GpError> {
        if !(1..=MAX_STATES).contains(&states) {
            return Err(KernelError::States(states).into());
        }
        check::limit("inputs", inputs as f64, MAX_STATES as f64)?;
        check::count("state values", states * y.len(), x.len())?;
        check::count("input values", inputs * y.len(), u.len())?;
        check_finite("x", states, 0, &x)?;
        check_finite("u", inputs, 0, &u)?;
        check_finite("y", 1, 0, &y)?;
        Ok(Self { states, inputs, x, u, y })
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.y.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.y.is_empty()
    }

    /// The number of states in a row.
    pub fn states(&self) -> usize {
        self.states
    }

    /// The number of inputs in a row.
    pub fn inputs(&self) -> usize {
        self.inputs
    }

    /// All states, row by row.
    pub fn x(&self) -> &[f64] {
        &self.x
    }

    /// All inputs, row by row.
    pub fn u(&self) -> &[f64] {
        &self.u
    }

    /// All targets.
    pub fn y(&self) -> &[f64] {
        &self.y
    }

    /// Each row's state, input and target.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&[f64], &[f64], f64)> {
        (0..self.len()).map(|row| (self.state(row), self.input(row), self.y[row]))
    }

    /// The rows at `indices`, in that order. Indices past the end are skipped.
    pub fn select(&self, indices: impl IntoIterator<Item = usize>) -> Self {
        let mut chosen = Self { x: Vec::new(), u: Vec::new(), y: Vec::new(), ..*self };
        for row in indices.into_iter().filter(|&row| row < self.len()) {
            chosen.append(self.state(row), self.input(row), self.y[row]);
        }
        chosen
    }

    pub(crate) fn state(&self, row: usize) -> &[f64] {
        &self.x[row * self.states..][..self.states]
    }

    pub(crate) fn input(&self, row: usize) -> &[f64] {
        &self.u[row * self.inputs..][..self.inputs]
    }

    /// What multiplies `component` in `row`: 1 for f, and uⱼ for gⱼ.
    #[inline]
    pub(crate) fn weight(&self, row: usize, component: usize) -> f64 {
        if component == 0 { 1.0 } else { self.u[row * self.inputs + component - 1] }
    }

    /// The sum of `component`'s squared weights.
    pub(crate) fn energy(&self, component: usize) -> f64 {
        (0..self.len()).map(|row| self.weight(row, component).powi(2)).sum()
    }

    pub(crate) fn check_next(&self, x: &[f64], u: &[f64], y: f64) -> Result<(), GpError> {
        check::count("states", self.states, x.len())?;
        check::count("inputs", self.inputs, u.len())?;
        check_finite("x", self.states, self.len(), x)?;
        check_finite("u", self.inputs, self.len(), u)?;
        check_finite("y", 1, self.len(), &[y])
    }

    pub(crate) fn reserve(&mut self, total: usize) {
        make_room(&mut self.x, total * self.states);
        make_room(&mut self.u, total * self.inputs);
        make_room(&mut self.y, total);
    }

    pub(crate) fn append(&mut self, x: &[f64], u: &[f64], y: f64) {
        self.x.extend_from_slice(x);
        self.u.extend_from_slice(u);
        self.y.push(y);
    }

    pub(crate) fn remove(&mut self, row: usize) {
        self.x.drain(row * self.states..(row + 1) * self.states);
        self.u.drain(row * self.inputs..(row + 1) * self.inputs);
        self.y.remove(row);
    }

    /// Refuses two rows that only noise could reconcile.
    pub(crate) fn check_consistent(&self) -> Result<(), GpError> {
        let point = |row| self.state(row).iter().chain(self.input(row));
        let mut order: Vec<usize> = (0..self.len()).collect();
        order.sort_by(|&a, &b| point(a).partial_cmp(point(b)).unwrap_or(std::cmp::Ordering::Equal));
        match order
            .windows(2)
            .find(|pair| point(pair[0]).eq(point(pair[1])) && self.y[pair[0]] != self.y[pair[1]])
        {
            Some(pair) => Err(GpError::Contradiction { first: pair[0], second: pair[1] }),
            None => Ok(()),
        }
    }
}

#[derive(Deserialize)]
struct Unchecked {
    states: usize,
    inputs: usize,
    x: Vec<f64>,
    u: Vec<f64>,
    y: Vec<f64>,
}

impl TryFrom<Unchecked> for Rows {
    type Error = GpError;

    fn try_from(rows: Unchecked) -> Result<Self, GpError> {
        Self::new(rows.states, rows.inputs, rows.x, rows.u, rows.y)
    }
}

/// Checks the values of a table whose first row is row `first_row` of the data.
pub(crate) fn check_finite(
    name: &'static str,
    width: usize,
    first_row: usize,
    values: &[f64],
) -> Result<(), GpError> {
    let mut checked = check::table(name, values, width.max(1));
    if let Err(ArgumentError::Entry { row, .. }) = &mut checked {
        *row += first_row;
    }
    Ok(checked.map(drop)?)
}
