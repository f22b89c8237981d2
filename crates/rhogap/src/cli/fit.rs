//! `rhogap fit`.

use std::path::PathBuf;

use super::output::{Answer, Output, check_destination};
use super::source::Source;
use crate::Error;

/// Learn f and g from raw logs or tables
#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Where to write the model
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    source: Source,
}

impl Arguments {
    pub(super) fn run(self, output: Output) -> Result<Answer, Error> {
        check_destination("out", self.out.as_ref(), self.source.inputs())?;
        let fit = self.source.fit()?;
        let saved = match &self.out {
            Some(path) => fit.save(path).map(|()| format!("Wrote {}.", path.display()))?,
            None => "Give --out to keep the model.".into(),
        };
        output.print(&fit.summary(), format!("{fit}\n{saved}"))?;
        Ok(Answer::Yes)
    }
}
