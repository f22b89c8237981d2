//! Learning the paper's plant while controlling it, starting with no data.

mod comparison;
mod endurance;
mod setup;

use anyhow::Result;

use crate::output::Output;

pub(crate) fn run(output: &Output, quick: bool) -> Result<()> {
    comparison::run(output, quick)?;
    endurance::run(output, if quick { 10_000 } else { 1_000_000 })
}
