//! `rhogap gaps`.

use std::path::PathBuf;

use flc_controller::GapSettings;

use super::output::{Answer, Output, save_csv};
use super::question::Question;
use super::values::{positive, size};
use crate::files::Kind;
use crate::{Error, GapOptions, Report};

const MAPS: Kind = Kind::Table(&["t", "x#", "rho#"]);

/// Show where a task lacks data on f and on g
#[derive(clap::Args)]
#[command(mut_arg("gain", |flag| flag.required(true)))]
pub(super) struct Arguments {
    /// How many rows a ball must hold
    #[arg(long, value_name = "M", default_value_t = GapSettings::default().neighbours)]
    neighbours: usize,
    /// The share of the rows that count: the smallest inputs for f, and the largest for g
    #[arg(long, value_name = "SHARE", default_value_t = GapSettings::default().window, value_parser = positive)]
    window: f64,
    /// The time of the maps [default: that of each function's widest gap]
    #[arg(long, value_name = "SECONDS", value_parser = size)]
    at: Option<f64>,
    /// The two states that the maps vary, counted from 1 [default: each chain's first two]
    #[arg(long, value_name = "I,J", value_parser = pair)]
    axes: Option<[usize; 2]>,
    /// Write the maps as CSV
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    question: Question,
}

impl Arguments {
    pub(super) fn run(self, output: Output) -> Result<Answer, Error> {
        let (fit, settings) = self.question.load(&[("out", MAPS, self.out.as_ref())])?;
        if fit.identified().arm().is_some() {
            let survey = fit.arm_gaps(&settings)?;
            if self.out.is_some() || self.at.is_some() || self.axes.is_some() {
                return Err(Error::setting(
                    "out",
                    "an arm has no maps: leave out this, --at and --axes, and use --json",
                ));
            }
            self.question.report.write(|| Ok(Report::of_arm_gaps(&fit, &survey)))?;
            return output.print(&survey, &survey).map(|()| Answer::Yes);
        }
        let definition = GapSettings {
            neighbours: self.neighbours,
            window: self.window,
            ..GapSettings::default()
        };
        let gaps = fit.gaps(&settings, &GapOptions { definition, at: self.at, axes: self.axes })?;
        if let Some(path) = &self.out {
            let (columns, values) = gaps.map_table();
            save_csv(path, MAPS, &columns, &values)?;
        }
        self.question.report.write(|| Ok(Report::of_gaps(&fit, &gaps)))?;
        output.print(&gaps.summary(), &gaps)?;
        Ok(Answer::Yes)
    }
}

fn pair(text: &str) -> Result<[usize; 2], &'static str> {
    let read = |(a, b): (&str, &str)| Some([a.trim().parse().ok()?, b.trim().parse().ok()?]);
    text.split_once(',').and_then(read).ok_or("it must be two whole numbers, such as 1,2")
}
