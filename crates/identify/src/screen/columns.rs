//! Samples in the form that the regression works on.

/// Samples, one vector per column.
pub(crate) struct Columns {
    pub(crate) states: Vec<Vec<f64>>,
    pub(crate) inputs: Vec<Vec<f64>>,
    /// For each chain, the sign of its [speed](speed_index), as it enters the target.
    pub(crate) signs: Vec<Vec<f64>>,
    pub(crate) targets: Vec<Vec<f64>>,
}

/// Which of a chain's states friction opposes. A first-order chain's only state is often a speed.
pub(crate) fn speed_index(order: usize) -> usize {
    usize::from(order > 1)
}

/// −1, 0 or 1.
pub(crate) fn sign(value: f64) -> f64 {
    if value == 0.0 { 0.0 } else { value.signum() }
}

impl Columns {
    pub(crate) fn rows(&self) -> usize {
        self.targets[0].len()
    }

    pub(crate) fn order(&self) -> usize {
        self.states.len() / self.targets.len()
    }

    pub(crate) fn select(&self, rows: &[usize]) -> Self {
        let pick = |columns: &[Vec<f64>]| {
            columns.iter().map(|column| rows.iter().map(|&row| column[row]).collect()).collect()
        };
        Self {
            states: pick(&self.states),
            inputs: pick(&self.inputs),
            signs: pick(&self.signs),
            targets: pick(&self.targets),
        }
    }
}
