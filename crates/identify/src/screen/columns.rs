//! Samples in the form that the regression works on.

/// Samples, one vector per column.
pub(crate) struct Columns {
    pub(crate) states: Vec<Vec<f64>>,
    pub(crate) inputs: Vec<Vec<f64>>,
    pub(crate) targets: Vec<Vec<f64>>,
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
            targets: pick(&self.targets),
        }
    }
}
