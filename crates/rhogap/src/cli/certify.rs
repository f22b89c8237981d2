//! `rhogap certify`.

use super::output::{Answer, Output};
use super::progress::with_bar;
use super::question::{CertificateFile, Question};
use crate::Error;

/// Prove how closely a learned controller will track a reference
#[derive(clap::Args)]
#[command(mut_arg("gain", |flag| flag.required(true)))]
pub(super) struct Arguments {
    #[command(flatten)]
    file: CertificateFile,
    #[command(flatten)]
    question: Question,
}

impl Arguments {
    pub(super) fn run(self, output: Output) -> Result<Answer, Error> {
        self.question.answer(output, &self.file, |fit, settings| {
            with_bar("Certifying", |progress| fit.certify(settings, progress))
        })
    }
}
