//! `rhogap predict`.

use std::path::PathBuf;

use super::output::{Answer, Output};
use crate::{Error, Fit};

/// Print the means, deviations and covariances of f and g at given states, as CSV
#[derive(clap::Args)]
pub(super) struct Arguments {
    /// A model file
    model: PathBuf,
    /// A table with the columns x1..xn, or with the model's own names for its states
    points: PathBuf,
}

impl Arguments {
    pub(super) fn run(self, output: Output) -> Result<Answer, Error> {
        let fit = Fit::load(&self.model)?;
        let table = fit.prediction_table(&fit.read_points(&self.points)?)?;
        output.print_table(&table.columns, &table.values)?;
        Ok(Answer::Yes)
    }
}
