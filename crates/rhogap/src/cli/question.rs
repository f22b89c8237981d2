//! What the commands that end in a verdict share: a model, a task and a report.

use std::path::PathBuf;

use clap::Args;
use serde::Serialize;

use super::output::{Answer, Output, OutputFlag, check_outputs};
use super::source::Source;
use super::task::TaskArguments;
use crate::files::Kind;
use crate::fit::summary::FitSummary;
use crate::{Error, Fit, Report, StoredCertificate, TaskSettings, Verdict, VerdictSummary};

/// The flag `--report`.
#[derive(Args)]
pub(super) struct ReportFile {
    /// Write one self-contained HTML page, also when the answer is no
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
}

impl ReportFile {
    pub(super) fn flag(&self) -> OutputFlag<'_> {
        ("report", Kind::Page, self.report.as_ref())
    }

    /// The page is made only if it was asked for.
    pub(super) fn write(&self, page: impl FnOnce() -> Result<Report, Error>) -> Result<(), Error> {
        self.report.as_ref().map_or(Ok(()), |path| page()?.save(path))
    }

    /// Passes `fit` on, after writing the page if it was refused.
    pub(super) fn noting_refusal(&self, fit: Result<Fit, Error>) -> Result<Fit, Error> {
        if let Err(Error::Refused(refusal)) = &fit {
            self.write(|| Report::of_refusal(refusal))?;
        }
        fit
    }
}

/// The flag `--out` of the commands that give a certificate.
#[derive(Args)]
pub(super) struct CertificateFile {
    /// Write the certificate, with its task and the identity of its model, if the answer is yes
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

#[derive(Serialize)]
struct Printed {
    #[serde(flatten)]
    verdict: VerdictSummary,
    #[serde(skip_serializing_if = "Option::is_none")]
    fit: Option<FitSummary>,
}

/// A task for a model file, or for logs with the flags of `fit`.
#[derive(Args)]
pub(super) struct Question {
    #[command(flatten)]
    pub(super) report: ReportFile,
    #[command(flatten)]
    task: TaskArguments,
    #[command(flatten)]
    source: Source,
}

impl Question {
    /// Reads or fits the model, and reads the task. `outputs` are the command's own flags for files.
    pub(super) fn load(&self, outputs: &[OutputFlag]) -> Result<(Fit, TaskSettings), Error> {
        check_outputs(&[outputs, &[self.report.flag()]].concat(), self.task.inputs(&self.source))?;
        let fit = self.report.noting_refusal(self.source.load())?;
        let settings = self.task.settings(self.source.seed(), &fit)?;
        Ok((fit, settings))
    }

    /// Prints and reports the verdict that `judge` gives.
    pub(super) fn answer(
        &self,
        output: Output,
        file: &CertificateFile,
        judge: impl FnOnce(&Fit, &TaskSettings) -> Result<Verdict, Error>,
    ) -> Result<Answer, Error> {
        let (fit, settings) = match self.load(&[("out", Kind::CERTIFICATE, file.out.as_ref())]) {
            Err(Error::Refused(refusal)) => {
                return output.refuse(&VerdictSummary::of_refused_data(&refusal), &refusal);
            }
            loaded => loaded?,
        };
        let verdict = judge(&fit, &settings)?;
        self.report.write(|| Report::of_verdict(&fit, &verdict, None))?;

        let mut object = Printed { verdict: verdict.summary(), fit: None };
        let mut text = verdict.to_string();
        if !self.source.is_model_file() {
            object.fit = Some(fit.summary());
            text += &format!("\n\n{fit}");
        }
        if let Some(path) = &file.out
            && let Some(certificate) = StoredCertificate::new(&fit, &verdict)
        {
            certificate.save(path)?;
            text += &format!("\n\nWrote {}.", path.display());
        }
        if let Some(path) = &self.report.report {
            text += &format!("\n\nWrote {}.", path.display());
        } else if verdict.bounds().is_some() {
            text += "\n\n--report and --json list the assumptions.";
        }
        output.print(&object, text)?;
        Ok(verdict.is_certified().into())
    }
}
