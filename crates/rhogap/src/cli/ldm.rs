//! `rhogap ldm fit` and `rhogap ldm score`.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Subcommand};
use serde::Serialize;

use super::output::{Answer, FLAG, Output, check_outputs, keep};
use super::progress::with_bar;
use super::question::ReportFile;
use super::source::{Period, period};
use super::values::{finite, positive};
use crate::files::Kind;
use crate::{
    Error, LdmColumns, LdmData, LdmFit, LdmMethod, LdmModel, LdmOptions, LdmScore, LogOptions,
    Report,
};

/// Learn which states and actions can keep a system where its data is
#[derive(Args)]
pub(super) struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Fit(Box<Fit>),
    Score(Score),
}

/// Estimate a Lyapunov density model from logged transitions
#[derive(Args)]
struct Fit {
    /// Logs (text, NumPy, MAT, HDF5 or Parquet), or the folders of Minari datasets
    #[arg(required = true, value_name = "LOG")]
    files: Vec<PathBuf>,
    /// Where to write the LDM
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Write it even if its filter is expected to fail, for scoring or planning
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    report: ReportFile,
    #[command(flatten)]
    level: Level,
    #[command(flatten)]
    columns: Columns,
    #[command(flatten)]
    filter: Filter,
    #[command(flatten)]
    training: Training,
}

/// Print energy,ldm,admitted for each row, as CSV
#[derive(Args)]
struct Score {
    /// A file from `ldm fit`
    ldm: PathBuf,
    /// A table or a log, with the columns that were fitted
    points: PathBuf,
    #[command(flatten)]
    level: Level,
}

#[derive(Args)]
struct Level {
    /// The share of the safe data that the density alone would admit. The LDM gets the same cutoff
    /// [default: the one that the fit's check chose]
    #[arg(long, value_name = "SHARE", value_parser = finite)]
    level: Option<f64>,
}

#[derive(Args)]
#[command(next_help_heading = "Columns")]
struct Columns {
    /// The states. A matrix may be named whole [default: observations]
    #[arg(long, value_delimiter = ',', value_name = "COLUMNS", conflicts_with = "position")]
    state: Vec<String>,
    /// Positions, in place of states. Their velocities are estimated as by `fit`
    #[arg(long, value_delimiter = ',', value_name = "COLUMNS")]
    position: Vec<String>,
    /// The actions [default: actions]
    #[arg(long, visible_alias = "input", value_delimiter = ',', value_name = "COLUMNS")]
    action: Vec<String>,
    /// The next states [default: next_observations, or else the states of the next row]
    #[arg(long, value_delimiter = ',', value_name = "COLUMNS", conflicts_with = "position")]
    next: Vec<String>,
    /// A number that changes when a new episode starts
    #[arg(long, value_name = "COLUMN")]
    episode: Option<String>,
    /// Not 0 where a step ends in failure, such as a fall. Don't mark time limits
    /// [default: terminals, terminations or terminated]
    #[arg(long, value_name = "COLUMN")]
    terminal: Option<String>,
    /// Not 0 where a step finishes the job, such as a landing
    #[arg(long, value_name = "COLUMN", conflicts_with = "position")]
    finished: Option<String>,
    /// Not 0 where an episode was cut, as by a time limit [default: timeouts, truncations or truncated]
    #[arg(long, value_name = "COLUMN")]
    truncated: Option<String>,
    /// The times. Rows are never paired across a gap [default: one called `time` or `t`]
    #[arg(long, value_name = "COLUMN")]
    time: Option<String>,
}

#[derive(Args)]
#[command(next_help_heading = "With --position")]
#[group(conflicts_with = "state")]
struct Filter {
    /// The time between rows, in place of a column
    #[arg(long, value_name = "SECONDS", value_parser = positive, conflicts_with = "time")]
    dt: Option<f64>,
    /// The states of each position: itself and its derivatives below this one [default: 2]
    #[arg(long, value_name = "N")]
    order: Option<usize>,
    /// The period of each position, such as `2*pi,none` [default: found from the data]
    #[arg(long, value_delimiter = ',', value_name = "PERIODS", value_parser = period)]
    period: Vec<Period>,
    /// The filter's cutoff. A step lasts half its period [default: chosen from the data]
    #[arg(long, value_name = "HZ", value_parser = positive)]
    cutoff: Option<f64>,
    /// How late the logged action acts [default: found from the data]
    #[arg(long, value_name = "SECONDS", value_parser = finite)]
    input_delay: Option<f64>,
}

#[derive(Args)]
#[command(next_help_heading = "Training")]
struct Training {
    /// The backup policy whose rollouts give G, or fitted iteration [default: chosen by the check]
    #[arg(long, value_parser = PossibleValuesParser::new(LdmMethod::ALL.map(LdmMethod::name)).try_map(method))]
    method: Option<LdmMethod>,
    /// The most Gaussians to try in the density
    #[arg(long, value_name = "N", default_value_t = LdmOptions::default().most_components)]
    components: usize,
    /// The most units in each of a network's two hidden layers
    #[arg(long, value_name = "N", default_value_t = LdmOptions::default().width)]
    width: usize,
    /// The steps of fitted iteration. Other networks get a quarter to a half as many
    #[arg(long, value_name = "N", default_value_t = LdmOptions::default().steps)]
    steps: usize,
    /// Fitted iteration's targets follow the recorded episode for this many steps. More admits less
    #[arg(long, value_name = "N", default_value_t = LdmOptions::default().lookahead)]
    lookahead: usize,
    /// Below 1, later steps count for less in fitted iteration, which then admits more
    #[arg(long, value_name = "GAMMA", default_value_t = LdmOptions::default().discount)]
    discount: f64,
    /// Fixes every random choice
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

fn method(name: String) -> Result<LdmMethod, &'static str> {
    LdmMethod::named(&name).ok_or("there is no such method")
}

/// What `ldm fit --json` prints for a refusal.
#[derive(Serialize)]
struct Refused {
    reason: String,
}

impl Arguments {
    pub(super) fn run(self, output: Output) -> Result<Answer, Error> {
        match self.command {
            Command::Fit(fit) => fit.run(output),
            Command::Score(score) => score.run(output),
        }
    }
}

impl Fit {
    fn run(self, output: Output) -> Result<Answer, Error> {
        let Self { files, out, force, report, level: Level { level }, columns, filter, training } =
            self;
        check_outputs(&[("out", Kind::LDM, out.as_ref()), report.flag()], &files)?;

        let Columns {
            state: states,
            position: positions,
            action: actions,
            next,
            episode,
            terminal,
            finished,
            truncated,
            time,
        } = columns;
        let columns = LdmColumns {
            states,
            positions,
            actions,
            next,
            episode,
            terminal,
            finished,
            truncated,
            time,
            dt: filter.dt,
        };
        let filter = LogOptions {
            order: filter.order.unwrap_or(LogOptions::default().order),
            periods: filter.period.iter().map(|period| period.0).collect(),
            cutoff_hz: filter.cutoff,
            delay_s: filter.input_delay,
        };
        let Training {
            method,
            components: most_components,
            width,
            steps,
            lookahead,
            discount,
            seed,
        } = training;
        let options =
            LdmOptions { level, method, most_components, width, steps, lookahead, discount, seed };
        let fit = with_bar("Learning", |progress| {
            LdmFit::even_if_failing(&LdmData::read(&files, columns, &filter)?, &options, progress)
        });
        let fit = match fit {
            Err(Error::Refused(refusal)) => {
                report.write(|| Report::of_refusal(&refusal))?;
                let refused = Refused { reason: refusal.to_string() };
                return output.refuse(&refused, &refusal);
            }
            fit => fit?,
        };

        if fit.refusal().is_some() && !force {
            report.write(|| Report::of_ldm(&fit))?;
            let hint = "No LDM was written. --force writes it, for scoring or planning.";
            return output.print(&fit.summary(), format!("{fit}\n{hint}")).map(|()| Answer::No);
        }
        let saved = keep(out.as_ref(), "LDM", |path| fit.model.save(path))?;
        report.write(|| Report::of_ldm(&fit))?;
        output.print(&fit.summary(), format!("{fit}\n{saved}")).map(|()| Answer::Yes)
    }
}

impl Score {
    fn run(self, output: Output) -> Result<Answer, Error> {
        let scores = LdmModel::load(&self.ldm)?.score_file(&self.points, self.level.level)?;
        let row = |at: &LdmScore| [at.energy, at.ldm, at.admitted.into()];
        let values: Vec<f64> = scores.iter().flat_map(row).collect();
        output.print_table(&["energy", "ldm", FLAG].map(String::from), &values)?;
        Ok(Answer::Yes)
    }
}
