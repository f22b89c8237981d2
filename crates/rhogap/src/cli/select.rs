//! `rhogap select`.

use std::path::PathBuf;

use flc_controller::Strategy;

use super::advise::strategy;
use super::output::{Answer, Output, save_csv};
use super::progress::with_bar;
use super::question::Question;
use crate::files::Kind;
use crate::{Error, Report};

const ROWS: Kind = Kind::Table(&["x#", "u#", "y#"]);

/// Keep the rows that serve a task best, and certify the task on them
#[derive(clap::Args)]
#[command(mut_arg("gain", |flag| flag.required(true)))]
pub(super) struct Arguments {
    /// How many rows to keep
    #[arg(long, value_name = "N")]
    rows: usize,
    /// How rows are chosen
    #[arg(long, default_value = Strategy::default().name(), value_parser = strategy())]
    strategy: Strategy,
    /// Write the smaller model
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Write the rows as CSV, best first
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    #[command(flatten)]
    question: Question,
}

impl Arguments {
    pub(super) fn run(self, output: Output) -> Result<Answer, Error> {
        let Self { rows, strategy, out, csv, question } = self;
        let (fit, settings) =
            question.load(&[("out", Kind::MODEL, out.as_ref()), ("csv", ROWS, csv.as_ref())])?;
        let kept =
            with_bar("Selecting", |progress| fit.select(&settings, rows, strategy, progress))?;
        out.map(|path| kept.fit.save(path)).transpose()?;
        if let Some(path) = &csv {
            let (columns, values) = kept.table();
            save_csv(path, ROWS, &columns, &values)?;
        }
        question.report.write(|| Report::of_verdict(&kept.fit, &kept.verdict, None))?;
        output.print(&kept.summary(), &kept)?;
        Ok(kept.verdict.is_certified().into())
    }
}
