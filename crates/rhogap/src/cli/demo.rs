//! `rhogap demo`.

use std::f64::consts::TAU;
use std::path::{Path, PathBuf};

use plants::{Hardware, Multisine, Pendulum, Recorder};
use serde::Serialize;

use super::output::{Answer, Output, save_csv};
use super::progress::with_bar;
use crate::files::Kind;
use crate::fit::summary::FitSummary;
use crate::text::short;
use crate::{
    Data, Error, Fit, FitSettings, Reference, Report, SimulationSummary, TaskSettings,
    VerdictSummary,
};

const RATE_HZ: f64 = 200.0;
const SECONDS: f64 = 60.0;
const ENCODER_COUNTS: f64 = 8192.0;
const DELAY_S: f64 = 0.003;

const REFERENCE: &str = "0.5*sin(pi*t)";
const DURATION_S: f64 = 4.0;
const GAIN: f64 = 40.0;
const LAMBDA: f64 = 40.0;

/// Simulate a pendulum's log, then fit, certify and report it
#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The folder for the log, the model and the report
    #[arg(long, value_name = "DIR", default_value = "rhogap-demo")]
    out: PathBuf,
}

#[derive(Serialize)]
struct Printed<'a> {
    #[serde(flatten)]
    verdict: VerdictSummary,
    fit: FitSummary,
    simulation: SimulationSummary,
    inside_tube: bool,
    files: Files<'a>,
}

#[derive(Serialize)]
struct Files<'a> {
    log: &'a str,
    model: &'a str,
    report: &'a str,
}

impl Arguments {
    pub(super) fn run(self, output: Output) -> Result<Answer, Error> {
        std::fs::create_dir_all(&self.out)
            .map_err(|cause| Error::setting("out", format!("{}: {cause}", self.out.display())))?;
        let [log, model, report] = ["log.csv", "model.json", "report.html"]
            .map(|name| self.out.join(format!("pendulum-{name}")));

        let pendulum = Pendulum::default();
        record(&pendulum, &log)?;
        let (position, input) = (["angle".into()], ["torque".into()]);
        let data =
            Data::read_logs(&[&log], &position, &input, None, &identify::LogOptions::default())?;
        let fit =
            with_bar("Fitting", |progress| Fit::new(&data, &FitSettings::default(), progress))?;
        fit.save(&model)?;

        let settings = TaskSettings {
            duration: Some(DURATION_S),
            gain: vec![GAIN],
            lambda: vec![LAMBDA],
            ..TaskSettings::new(Reference::Formulas(vec![REFERENCE.into()]))
        };
        let verdict = with_bar("Certifying", |progress| fit.certify(&settings, progress))?;
        let simulation = fit.simulate(&pendulum, &settings, None)?;
        let run = &simulation.trajectory;
        let inside = verdict.bounds().is_some_and(|bounds| bounds.holds_for(run));
        Report::of_verdict(&fit, &verdict, Some(run))?.save(&report)?;

        let [log, model, report] = &[log, model, report].map(|path| path.display().to_string());
        let object = Printed {
            verdict: verdict.summary(),
            fit: fit.summary(),
            simulation: simulation.summary(),
            inside_tube: inside,
            files: Files { log, model, report },
        };
        let text = format!(
            "Simulated {SECONDS} s of a pendulum with friction and g = {}: angles only, in \
             {ENCODER_COUNTS} counts a turn.\n\n{fit}\n\n{verdict}\n\n\
             The true pendulum {} the tube: its angle's error reached {}.\n\n\
             Open {report}. To try other gains:\n  \
             rhogap certify {model} --reference '{REFERENCE}' --duration {DURATION_S} \
             --gain {GAIN} --lambda {LAMBDA}",
            pendulum.gain,
            if inside { "stayed inside" } else { "LEFT" },
            short(run.max_error[0]),
        );
        output.print(&object, text)?;
        Ok((inside && verdict.is_certified()).into())
    }
}

/// Shakes the pendulum with a multisine, and logs it as hardware would.
fn record(pendulum: &Pendulum, path: &Path) -> Result<(), Error> {
    let torque = Multisine::new(0.7, 0.1..6.0, 0);
    let hardware = Hardware { delay: DELAY_S, resolution: TAU / ENCODER_COUNTS, noise_sd: 0.0 };
    let log = Recorder::new((SECONDS * RATE_HZ) as usize, RATE_HZ.recip())
        .log(pendulum, |t, _, u| u[0] = torque.at(t), hardware)
        .map_err(|cause| Error::file(path, cause))?;
    let rows = log.positions[0].iter().zip(&log.inputs[0]).enumerate();
    let values = rows.flat_map(|(row, (&angle, &torque))| [row as f64 / RATE_HZ, angle, torque]);
    let columns = &["time", "angle", "torque"];
    save_csv(path, Kind::Table(columns), columns, &values.collect::<Vec<_>>())
}
