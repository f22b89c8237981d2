//! The arguments that state a tracking task.

use std::path::PathBuf;

use clap::Args;
use flc_controller::{Reference, TaskSettings};

use super::source::Source;
use crate::error::Error;
use crate::fit::Fit;
use crate::reference::read_reference;

/// The reference, the gains and the conditions. A list takes one value per chain, or one for all.
#[derive(Args)]
#[command(next_help_heading = "The task")]
pub(super) struct TaskArguments {
    /// The desired position as a formula in t, once per chain
    #[arg(long, value_name = "EXPR", required_unless_present = "reference_file")]
    #[arg(requires = "duration")]
    reference: Vec<String>,
    /// A table of times and then positions, along which a smooth path is laid
    #[arg(long, value_name = "FILE", conflicts_with = "reference")]
    reference_file: Option<PathBuf>,
    #[command(flatten)]
    settings: TaskSettings,
}

impl TaskArguments {
    /// Every file that is read, the source's included.
    pub(super) fn inputs<'a>(&'a self, source: &'a Source) -> impl Iterator<Item = &'a PathBuf> {
        source.inputs().chain(&self.reference_file)
    }

    /// The reference's file, if it has one.
    pub(super) fn file(&self) -> Option<&PathBuf> {
        self.reference_file.as_ref()
    }

    pub(super) fn settings(&self, seed: u64, fit: &Fit) -> Result<TaskSettings, Error> {
        let reference = match &self.reference_file {
            Some(path) => read_reference(path, fit)?,
            None => Reference::Formulas(self.reference.clone()),
        };
        Ok(TaskSettings { reference, seed, ..self.settings.clone() })
    }
}
