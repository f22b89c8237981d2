//! `rhogap check`.

use std::path::PathBuf;

use clap::builder::Resettable;
use logs::Span;

use super::output::{Answer, Output, check_outputs};
use super::progress::with_bar;
use super::question::ReportFile;
use super::source::span;
use super::task::TaskArguments;
use super::values::positive;
use crate::{CheckOptions, CheckSummary, Error, Fit, Report};

/// Test whether a later log still agrees with a model
#[derive(clap::Args)]
#[command(mut_arg("reference", |flag| flag.required_unless_present(Resettable::Reset).help("The task that the log is of: its desired position as a formula in t, once per chain")))]
pub(super) struct Arguments {
    /// The model's file
    #[arg(value_name = "MODEL")]
    model: PathBuf,
    /// Later logs, in open or closed loop, or tables for a table's model
    #[arg(required = true, value_name = "FILE")]
    logs: Vec<PathBuf>,
    /// The column of each chain's position, or a formula [default: the model's names]
    #[arg(long, value_delimiter = ',', value_name = "COLUMNS")]
    position: Vec<String>,
    /// The column of each input [default: the model's names]
    #[arg(long, value_delimiter = ',', value_name = "COLUMNS")]
    input: Vec<String>,
    /// The column of times [default: one called `time` or `t`]
    #[arg(long, value_name = "COLUMN")]
    time: Option<String>,
    /// The time between rows, in place of a column [default: that of the model's log]
    #[arg(long, value_name = "SECONDS", value_parser = positive, conflicts_with = "time")]
    dt: Option<f64>,
    /// The part of each run to use, in seconds after its first row, as in `2:30` or `5:`
    #[arg(long, value_name = "FROM:TO", value_parser = span)]
    span: Option<Span>,
    /// Fixes every random choice in certifying the task
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    report: ReportFile,
    #[command(flatten)]
    task: TaskArguments,
}

impl Arguments {
    pub(super) fn run(self, output: Output) -> Result<Answer, Error> {
        let Self { model, logs, position, input, time, dt, span, seed, report, task } = self;
        check_outputs(&[report.flag()], logs.iter().chain([&model]).chain(task.file()))?;
        let fit = Fit::load(&model)?;
        let (span, task) = (span.unwrap_or_default(), task.settings(seed, &fit)?);
        let options = CheckOptions { position, input, time, dt, span, task };
        let check = match with_bar("Checking", |progress| fit.check(&logs, &options, progress)) {
            Err(Error::Refused(refusal)) => {
                report.write(|| Report::of_refusal(&refusal))?;
                let reason = Some(refusal.to_string());
                return output
                    .refuse(&CheckSummary { reason, ..CheckSummary::default() }, &refusal);
            }
            checked => checked?,
        };
        report.write(|| Ok(Report::of_check(&check)))?;
        output.print(&check.summary(), &check)?;
        Ok(check.agrees().into())
    }
}
