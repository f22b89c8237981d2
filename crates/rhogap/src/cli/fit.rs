//! `rhogap fit`.

use std::path::PathBuf;

use super::output::{Answer, Output, check_outputs, keep};
use super::question::ReportFile;
use super::source::Source;
use crate::files::Kind;
use crate::{Error, Report};

/// Learn f and g from raw logs or tables
#[derive(clap::Args)]
#[command(mut_arg("files", |files| files.help("Logs or tables (text, NumPy, MAT, HDF5 or Parquet). Those with only some of the columns are joined")))]
pub(super) struct Arguments {
    /// Where to write the model
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    report: ReportFile,
    #[command(flatten)]
    source: Source,
}

impl Arguments {
    pub(super) fn run(self, output: Output) -> Result<Answer, Error> {
        check_outputs(
            &[("out", Kind::MODEL, self.out.as_ref()), self.report.flag()],
            self.source.inputs(),
        )?;
        let fit = self.report.noting_refusal(self.source.fit())?;
        let saved = keep(self.out.as_ref(), "model", |path| fit.save(path))?;
        self.report.write(|| Report::of_fit(&fit))?;
        output.print(&fit.summary(), format!("{fit}\n{saved}"))?;
        Ok(Answer::Yes)
    }
}
