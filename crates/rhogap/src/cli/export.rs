//! `rhogap export`.

use std::path::PathBuf;

use super::output::{Answer, Output};
use super::progress::with_bar;
use super::question::Question;
use crate::files::Sources;
use crate::{Error, ExportOptions, ExportSummary, Report, VerdictSummary};

/// Write the controller as C, and certify that code
#[derive(clap::Args)]
#[command(mut_arg("gain", |flag| flag.required(true)))]
pub(super) struct Arguments {
    /// The folder for NAME.h and NAME.c
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    options: ExportOptions,
    #[command(flatten)]
    question: Question,
}

impl Arguments {
    pub(super) fn run(self, output: Output) -> Result<Answer, Error> {
        self.options.check(&self.out, &Sources::default())?;
        let (fit, settings) = match self.question.load(&[]) {
            Err(Error::Refused(refusal)) => {
                let verdict = VerdictSummary::of_refused_data(&refusal);
                return output
                    .refuse(&ExportSummary { verdict, ..ExportSummary::default() }, &refusal);
            }
            loaded => loaded?,
        };
        let export =
            with_bar("Exporting", |progress| fit.export(&settings, &self.options, progress))?;
        let summary = export.summary(&export.save(&self.out)?);
        self.question.report.write(|| Report::of_verdict(&fit, export.verdict(), None))?;
        let mut text = export.to_string();
        if !summary.files.is_empty() {
            text += &format!("\n\nWrote {}.", summary.files.join(", "));
        }
        output.print(&summary, text)?;
        Ok(export.verdict().is_certified().into())
    }
}
