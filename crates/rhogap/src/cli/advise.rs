//! `rhogap advise`.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use flc_controller::Strategy;

use super::output::{Answer, Output, save_csv};
use super::progress::with_bar;
use super::question::Question;
use super::values::{positive, size};
use crate::files::Kind;
use crate::{AdviceOptions, Error, Report};

const ROWS: Kind = Kind::Table(&["t", "x#", "u#"]);
const SWEEP: Kind = Kind::Table(&["t", "reference#", "dither#"]);

/// Say which states and inputs to record next, and what bound to expect from them
#[derive(clap::Args)]
#[command(mut_arg("gain", |flag| flag.required(true)))]
#[command(mut_arg("input_limit", |flag| flag.help("The largest input, in the task and while recording. Required, unless a URDF gives it")))]
pub(super) struct Arguments {
    /// How many rows [default: the first of 16, 32, ... 1024 that is expected to certify]
    #[arg(long, value_name = "N")]
    rows: Option<usize>,
    /// How rows are chosen
    #[arg(long, default_value = Strategy::default().name(), value_parser = strategy())]
    strategy: Strategy,
    /// How far from the reference each state may be sent [default: up to a quarter of a length scale]
    #[arg(long, value_name = "E1,E2", value_delimiter = ',', value_parser = size)]
    reach: Vec<f64>,
    /// The dither's highest frequency [default: half a raw log's cutoff, or up to 10]
    #[arg(long, value_name = "HZ", value_parser = positive)]
    bandwidth: Option<f64>,
    /// Write the ranked rows as CSV
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Write the reference and the dither that pass them as CSV, at the controller's rate
    #[arg(long, value_name = "FILE")]
    sweep: Option<PathBuf>,
    #[command(flatten)]
    question: Question,
}

impl Arguments {
    pub(super) fn run(self, output: Output) -> Result<Answer, Error> {
        let Self { rows, strategy, reach, bandwidth, out, sweep, question } = self;
        let (fit, settings) =
            question.load(&[("out", ROWS, out.as_ref()), ("sweep", SWEEP, sweep.as_ref())])?;
        let options = AdviceOptions { strategy, rows, reach, bandwidth };
        let advice = with_bar("Advising", |progress| fit.advise(&settings, &options, progress))?;
        let run = sweep.as_ref().map(|_| advice.sweep_table()).transpose()?.flatten();
        for (path, kind, table) in [(out, ROWS, Some(advice.row_table())), (sweep, SWEEP, run)] {
            if let Some((path, (columns, values))) = path.zip(table) {
                save_csv(&path, kind, &columns, &values)?;
            }
        }
        question.report.write(|| Report::of_advice(&fit, &advice))?;
        output.print(&advice.summary(), &advice)?;
        Ok(advice.expected.is_certified().into())
    }
}

pub(super) fn strategy() -> impl TypedValueParser<Value = Strategy> {
    PossibleValuesParser::new(Strategy::ALL.map(Strategy::name))
        .map(|name| Strategy::named(&name).unwrap_or_default())
}
