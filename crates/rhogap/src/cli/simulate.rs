//! `rhogap simulate`.

use std::path::{Path, PathBuf};

use flc_controller::Trajectory;

use super::output::{Answer, Output, save_csv};
use super::progress::with_bar;
use super::question::Question;
use super::values::positive;
use crate::columns::numbered;
use crate::files::Kind;
use crate::{Error, Fit, Report, Urdf};

const RUN: Kind = Kind::Table(&["t", "x#", "e#", "u#"]);

/// Run the learned controller on a plant that you type in, or on an arm
#[derive(clap::Args)]
#[command(mut_arg("gain", |flag| flag.required(true)))]
#[command(mut_arg("disturbance", |flag| flag.help("Push away from the reference with this much [default: 0]")))]
#[command(mut_arg("initial_error", |flag| flag.help("Start each state this far from the reference")))]
#[command(mut_arg("state_error", |flag| flag.help("Feed back the full state, with this added")))]
#[command(mut_arg("sensor_error", |flag| flag.help("Round the positions to steps of twice this [default: the log's encoder]")))]
#[command(mut_arg("report", |flag| flag.help("Certify the task too, and draw the run in its tube")))]
pub(super) struct Arguments {
    /// The plant's f in x1..xn, once or once per chain
    #[arg(long, value_name = "EXPR", requires = "g")]
    f: Vec<String>,
    /// The plant's g: once for the diagonal of G, or once per entry, row by row
    #[arg(long, value_name = "EXPR", requires = "f")]
    g: Vec<String>,
    /// The plant as a URDF, with its damping and friction [default for an arm's model: its own mean]
    #[arg(long, value_name = "URDF", conflicts_with = "f")]
    plant: Option<PathBuf>,
    /// The longest integration step [default: the duration over 40,000]
    #[arg(long, value_name = "SECONDS", value_parser = positive)]
    step: Option<f64>,
    /// Write the times, states, errors and inputs as CSV
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    question: Question,
}

impl Arguments {
    pub(super) fn run(self, output: Output) -> Result<Answer, Error> {
        let (fit, settings) = self.question.load(&[("out", RUN, self.out.as_ref())])?;
        let plant =
            fit.plant(&self.f, &self.g, self.plant.as_ref().map(Urdf::read).transpose()?.as_ref())?;
        let simulation = with_bar("Simulating", |progress| {
            fit.simulate_observed(&*plant, &settings, self.step, progress)
        })?;
        if let Some(path) = &self.out {
            save_run(path, &fit, &simulation.trajectory)?;
        }
        self.question.report.write(|| {
            let verdict = with_bar("Certifying", |progress| fit.certify(&settings, progress))?;
            Report::of_verdict(&fit, &verdict, Some(&simulation.trajectory))
        })?;
        output.print(&simulation.summary(), &simulation)?;
        Ok(simulation.failure().is_none().into())
    }
}

fn save_run(path: &Path, fit: &Fit, run: &Trajectory) -> Result<(), Error> {
    let (states, inputs) = (fit.names().states.len(), fit.names().inputs.len());
    let groups =
        [("x", states, &run.states), ("e", states, &run.errors), ("u", inputs, &run.inputs)];
    let mut columns = vec!["t".to_owned()];
    for (letter, width, _) in groups {
        columns.extend(numbered(letter, width));
    }
    let mut values = Vec::new();
    for (row, &time) in run.times.iter().enumerate() {
        values.push(time);
        groups
            .iter()
            .for_each(|(_, width, series)| values.extend(&series[row * width..][..*width]));
    }
    save_csv(path, RUN, &columns, &values)
}
