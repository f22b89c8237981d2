//! `rhogap tune`.

use super::output::{Answer, Output};
use super::progress::with_bar;
use super::question::{CertificateFile, Question};
use crate::Error;

/// Find the lowest gains that certify a tolerance
#[derive(clap::Args)]
#[command(mut_arg("tolerance", |flag| flag.required(true)))]
#[command(mut_arg("gain", |flag| flag.hide(true)))]
#[command(mut_arg("observer", |flag| flag.help("Keep the observer's pole at -RATE [default: chosen with the gain]")))]
#[command(mut_arg("lambda", |flag| flag.help("Keep this pole at -L [default: equal to the gain]")))]
pub(super) struct Arguments {
    #[command(flatten)]
    file: CertificateFile,
    #[command(flatten)]
    question: Question,
}

impl Arguments {
    pub(super) fn run(self, output: Output) -> Result<Answer, Error> {
        self.question.answer(output, &self.file, |fit, settings| {
            if !settings.gain.is_empty() {
                return Err(Error::setting(
                    "gain",
                    "`tune` chooses it: leave it out, or use `certify`",
                ));
            }
            with_bar("Tuning", |progress| fit.tune(settings, progress))
        })
    }
}
