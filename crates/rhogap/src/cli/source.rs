//! The arguments that say where a model comes from: a model file, or logs to fit.

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use kernels::Profile;
use logs::{Channels, Span, Timing};

use super::progress::with_bar;
use super::values::{finite, positive};
use crate::{
    Data, Error, Fit, FitSettings, LogOptions, Logs, Names, Urdf, Variant, read_hyperparameters,
};

/// A model file, or logs with the flags of `fit`.
#[derive(Args)]
pub(super) struct Source {
    /// A model file, or logs or tables (text, NumPy, MAT, HDF5 or Parquet) with the flags of `fit`
    #[arg(required = true, value_name = "FILE", help_heading = None)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    log: LogColumns,
    #[command(flatten)]
    table: TableColumns,
    #[command(flatten)]
    model: ModelChoices,
}

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Raw logs")]
struct LogColumns {
    /// The column of each chain's position, or a formula such as `angle=counts*2*pi/4096`
    #[arg(long, value_delimiter = ',', value_name = "COLUMNS", requires = "input")]
    position: Vec<String>,
    /// The column of each input, in a table too
    #[arg(long, value_delimiter = ',', value_name = "COLUMNS")]
    input: Vec<String>,
    /// The column of times, with its unit if that isn't seconds, as in `t [ms]`; or the positions' and the inputs' [default: one called `time` or `t`]
    #[arg(long, value_name = "COLUMN")]
    time: Option<String>,
    /// The time between rows, in place of a column
    #[arg(long, value_name = "SECONDS", value_parser = positive, conflicts_with = "time")]
    dt: Option<f64>,
    /// The part of each run to use, in seconds after its first row, as in `2:30` or `5:`
    #[arg(long, value_name = "FROM:TO", value_parser = span)]
    span: Option<Span>,
    /// The derivative of the position that the input drives [default: 2, or 3 if the input has a lag that matters]
    #[arg(long, value_name = "N")]
    order: Option<usize>,
    /// The filter's cutoff [default: chosen from the data]
    #[arg(long, value_name = "HZ", value_parser = positive)]
    cutoff: Option<f64>,
    /// How late the logged input acts, with half a sample for its hold [default: found from the data]
    #[arg(long, value_name = "SECONDS", value_parser = finite)]
    input_delay: Option<f64>,
}

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Tables of states")]
struct TableColumns {
    /// The columns of the states, chain after chain
    #[arg(long, value_delimiter = ',', value_name = "COLUMNS", requires_all = ["input", "target"])]
    #[arg(conflicts_with_all = ["position", "time", "dt", "span", "order", "cutoff", "input_delay"])]
    state: Vec<String>,
    /// The column of each chain's highest derivative
    #[arg(long, value_delimiter = ',', value_name = "COLUMNS", requires = "state")]
    #[arg(conflicts_with = "position")]
    target: Vec<String>,
}

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Fitting")]
struct ModelChoices {
    /// The period of each position, or of each state of a table, such as `2*pi,none`
    #[arg(long, value_delimiter = ',', value_name = "PERIODS", value_parser = period)]
    period: Vec<Period>,
    /// A robot arm's URDF, to be the prior. Name a position and a torque for each moving joint, in its order
    #[arg(long, value_name = "FILE", requires = "position")]
    #[arg(conflicts_with_all = ["state", "prior_f", "prior_g", "kernel", "plain", "hyperparameters"])]
    urdf: Option<PathBuf>,
    /// The prior mean of f in x1..xn, once or once per chain [default: 0]
    #[arg(long, value_name = "EXPR")]
    prior_f: Vec<String>,
    /// The prior mean of g: once for the diagonal of G, or once per entry, row by row [default: 0]
    #[arg(long, value_name = "EXPR")]
    prior_g: Vec<String>,
    /// How smooth f and g are [default: se]
    #[arg(long)]
    kernel: Option<KernelName>,
    /// The paper's model: one length scale per kernel, no trends, no floors and no refusals
    #[arg(long)]
    plain: bool,
    /// The plain model with the values in this JSON file
    #[arg(long, value_name = "FILE")]
    hyperparameters: Option<PathBuf>,
    /// Fixes every random choice [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum KernelName {
    Se,
    Matern32,
    Matern52,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Period(pub(super) Option<f64>);

impl Source {
    /// Every file that is read.
    pub(super) fn inputs(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.iter().chain(&self.model.hyperparameters).chain(&self.model.urdf)
    }

    pub(super) fn seed(&self) -> u64 {
        self.model.seed.unwrap_or(0)
    }

    /// One file, with none of the flags that fit a model.
    pub(super) fn is_model_file(&self) -> bool {
        self.files.len() == 1
            && self.log == LogColumns::default()
            && self.table == TableColumns::default()
            && self.model == ModelChoices { seed: self.model.seed, ..ModelChoices::default() }
    }

    /// Reads the model file, or fits the logs.
    pub(super) fn load(&self) -> Result<Fit, Error> {
        if !self.is_model_file() {
            return self.fit();
        }
        Fit::load(&self.files[0]).map_err(|error| match error {
            Error::File { path, problem } if path.is_file() => {
                let hint = "If it is a log, name its columns with --position and --input";
                Error::file(&path, format!("{problem}. {hint}"))
            }
            other => other,
        })
    }

    pub(super) fn fit(&self) -> Result<Fit, Error> {
        if let Some(urdf) = self.model.urdf.as_ref().map(Urdf::read).transpose()? {
            let logs = Logs::read(&self.files, self.channels())?;
            return with_bar("Fitting", |progress| {
                Fit::of_arm(&urdf, &logs, &self.options(), progress)
            });
        }
        let settings = self.settings()?;
        with_bar("Fitting", |progress| Fit::new(&self.data()?, &settings, progress))
    }

    fn data(&self) -> Result<Data, Error> {
        let (log, table) = (&self.log, &self.table);
        if !table.state.is_empty() {
            let (states, targets) = (table.state.clone(), table.target.clone());
            let names = Names { states, inputs: log.input.clone(), targets };
            return Data::read_tables(&self.files, names, &self.options().periods);
        }
        if log.position.is_empty() {
            let problem = "name a raw log's columns with --position and --input, or a table's with \
                           --state, --input and --target. A model file takes no flags of `fit`";
            return Err(Error::setting("position", problem));
        }
        let data = Data::read_channels(&self.files, self.channels(), &self.options())?;
        Ok(if log.order.is_some() { data.at_given_order() } else { data })
    }

    fn options(&self) -> LogOptions {
        let log = &self.log;
        LogOptions {
            order: log.order.unwrap_or(LogOptions::default().order),
            periods: self.model.period.iter().map(|period| period.0).collect(),
            cutoff_hz: log.cutoff,
            delay_s: log.input_delay,
        }
    }

    fn channels(&self) -> Channels<'_> {
        let (log, span) = (&self.log, self.log.span.unwrap_or_default());
        let timing = log.dt.map(Timing::Period).or(log.time.as_deref().map(Timing::Column));
        Channels { positions: &log.position, inputs: &log.input, timing, span }
    }

    fn settings(&self) -> Result<FitSettings, Error> {
        let model = &self.model;
        Ok(FitSettings {
            prior_f: model.prior_f.clone(),
            prior_g: model.prior_g.clone(),
            kernel: match model.kernel {
                None | Some(KernelName::Se) => Profile::SquaredExponential,
                Some(KernelName::Matern32) => Profile::Matern32,
                Some(KernelName::Matern52) => Profile::Matern52,
            },
            variant: match &model.hyperparameters {
                Some(path) => Variant::Given(read_hyperparameters(path)?),
                None if model.plain => Variant::Plain,
                None => Variant::Guarded,
            },
            seed: self.seed(),
        })
    }
}

pub(super) fn span(text: &str) -> Result<Span, &'static str> {
    let (from, to) = text.split_once(':').ok_or("it must be two times, such as 2:30, 5: or :30")?;
    let time = |text: &str| (!text.trim().is_empty()).then(|| finite(text)).transpose();
    Ok(Span { from_s: time(from)?, to_s: time(to)? })
}

pub(super) fn period(text: &str) -> Result<Period, &'static str> {
    if text.trim() == "none" { Ok(Period(None)) } else { positive(text).map(Some).map(Period) }
}
