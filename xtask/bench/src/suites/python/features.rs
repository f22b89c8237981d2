//! Each feature through the crate, the command and Python. python/with_rhogap.py has the same list.

use std::hint::black_box;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use fill_distance::{KdTree, Metric};
use regression::{Noise, Options, Region, Regressor};
use rhogap::{
    AdviceOptions, CheckOptions, Clock, Data, Ending, ExportOptions, Fit, FitSettings,
    FormulaPlant, GapOptions, LdmData, LdmFit, LdmOptions, LogOptions, Reference, Run, Samples,
    Strategy, Table, TaskSettings, Transitions, Verdict, unobserved,
};

use super::inputs::{ACTIONS, Inputs, Size, columns};
use crate::python::{Argument, Python};
use crate::table::{duration, markdown};
use crate::timing::now;

const SMALL: Size = Size { rows: 400, points: 1, duration: 1.0, states: 10 };
const LARGE: Size = Size { rows: 10_000, points: 100_000, duration: 6.0, states: 20_000 };
/// Each cell gets this many seconds, or one run, since the usual rule would take minutes.
const BUDGET: f64 = 0.1;
const TASK: &str = "--reference 0.5*sin(t) --lambda 5 --rate 500";

pub fn table(python: &mut Python, program: &Path) -> Result<String> {
    let mut sizes = Vec::new();
    for size in [SMALL, LARGE] {
        let (inputs, folder) = (Inputs::new(size), tempfile::tempdir()?);
        inputs.write(folder.path())?;
        let mut arguments = Vec::from(inputs.arguments());
        arguments.push(("budget", Argument::Value(BUDGET.into())));
        let from_python = python.time("with_rhogap.features", &arguments)?.answer;
        let mut timer = Timer { program, folder: folder.path(), from_python, lines: Vec::new() };
        let fit = models(&mut timer, &inputs)?;
        tasks(&mut timer, &fit, size.duration)?;
        densities(&mut timer, &inputs)?;
        on_the_machine(&mut timer, &inputs)?;
        regressions(&mut timer, &inputs)?;
        sizes.push(timer.lines);
    }
    let line = |(small, large): (&[String; 4], &[String; 4])| {
        std::array::from_fn(|cell| if cell < 4 { &small[cell] } else { &large[cell - 3] }.clone())
    };
    let header =
        ["Feature", "Small: crate", "command", "Python", "Large: crate", "command", "Python"];
    Ok(markdown(header, sizes[0].iter().zip(&sizes[1]).map(line)))
}

struct Timer<'a> {
    program: &'a Path,
    folder: &'a Path,
    /// The seconds and the figure of each feature in turn.
    from_python: Vec<f64>,
    lines: Vec<[String; 4]>,
}

impl Timer<'_> {
    /// `work` gives one figure of its answer, which Python must match. `flags` may be empty.
    fn time(&mut self, name: &str, flags: &str, work: impl FnMut() -> Result<f64>) -> Result<()> {
        let (seconds, figure) = best(work).with_context(|| name.to_owned())?;
        let python =
            self.from_python.chunks(2).nth(self.lines.len()).context("too few from Python")?;
        let agrees = (python[1] - figure).abs() <= 1e-6 * figure.abs();
        ensure!(agrees, "{name}: the crate gives {figure}, and Python {}", python[1]);
        let command = || {
            let done = Command::new(self.program)
                .args(flags.split(' '))
                .current_dir(self.folder)
                .output()?;
            ensure!(done.status.success(), "{flags}: {done:?}");
            Ok(0.0)
        };
        let command = if flags.is_empty() { "–".into() } else { duration(best(command)?.0) };
        self.lines.push([name.into(), duration(seconds), command, duration(python[0])]);
        Ok(())
    }
}

/// The best time, in batches if the work is short, and the first figure.
fn best(mut work: impl FnMut() -> Result<f64>) -> Result<(f64, f64)> {
    let began = now();
    let figure = work()?;
    let mut least = now() - began;
    while now() - began < BUDGET {
        let (batch, start) = ((crate::timing::SHORTEST / least).max(1.0).floor(), now());
        (0..batch as usize).try_for_each(|_| work().map(|figure| _ = black_box(figure)))?;
        least = least.min((now() - start) / batch);
    }
    Ok((least, figure))
}

fn run(inputs: &Inputs) -> Run {
    let [positions, torques] = [0, 1].map(|column| vec![columns(&inputs.log, 2, column, 1)]);
    Run { name: "log".into(), clock: Clock::Period(0.01), positions, inputs: torques }
}

fn models(timer: &mut Timer, inputs: &Inputs) -> Result<Fit> {
    let fit = |data| Fit::new(&data, &FitSettings::default(), &unobserved);
    let runs = [run(inputs)];
    timer.time(
        "Fit a raw log",
        "fit log.csv --position q --input u --dt 0.01 --out raw.json",
        || Ok(fit(Data::from_runs(&runs, &LogOptions::default())?)?.rows() as f64),
    )?;

    let [states, torques, targets] =
        [(0, 2), (2, 1), (3, 1)].map(|(first, count)| columns(&inputs.table, 4, first, count));
    let samples =
        Samples { chains: 1, state_count: 2, input_count: 1, states, inputs: torques, targets };
    let mut fitted = None;
    let flags = "fit table.csv --state x1,x2 --input u --target y --out model.json";
    timer.time("Fit a table", flags, || {
        let model = fitted.insert(fit(Data::from_samples(samples.clone(), &[])?)?);
        Ok(model.posteriors()[0].log_marginal_likelihood())
    })?;
    let model = fitted.context("nothing was fitted")?;

    let (posterior, mut workspace) = (&model.posteriors()[0], model.posteriors()[0].workspace());
    timer.time("Predict", "predict model.json points.csv", || match inputs.size.points {
        1 => Ok(posterior.predict_into(&inputs.points, &mut workspace)?.mean(1)),
        _ => Ok(posterior.predict_refined(&inputs.points)?.at(0).mean(1)),
    })?;
    let mut updated = model.clone();
    timer.time("Add a row and remove it", "", || {
        updated.add(&[0.0, 0.0], &[1.0], &[4.0])?;
        updated.remove(inputs.size.rows)?;
        Ok(updated.rows() as f64)
    })?;
    Ok(model)
}

fn tasks(timer: &mut Timer, fit: &Fit, duration: f64) -> Result<()> {
    let task = TaskSettings {
        duration: Some(duration),
        gain: vec![10.0],
        lambda: vec![5.0],
        rate: Some(500.0),
        tolerance: vec![0.02],
        input_limit: vec![5.0.into()],
        ..TaskSettings::new(Reference::Formulas(vec!["0.5*sin(t)".into()]))
    };
    let flags = |job: &str| {
        format!("{job} model.json {TASK} --duration {duration} --tolerance 0.02 --input-limit 5")
    };
    let error = |verdict: Verdict| Ok(verdict.bounds().context("no bounds")?.error[0]);
    timer
        .time("Certify", &flags("certify --gain 10"), || error(fit.certify(&task, &unobserved)?))?;
    timer.time("Tune", &flags("tune"), || error(fit.tune(&task, &unobserved)?))?;
    let plant = FormulaPlant::new(fit, &["-9*sin(x1)-x2".into()], &["4".into()])?;
    timer.time("Simulate", &flags("simulate --gain 10 --f -9*sin(x1)-x2 --g 4"), || {
        Ok(fit.simulate(&plant, &task, None)?.trajectory.max_error[0])
    })?;
    let mut controller = fit.controller(&task)?;
    timer.time("A control step", "", || Ok(controller.input(0.5, black_box(&[0.2, 0.4]))?[0]))?;
    timer.time("Gaps", &flags("gaps --gain 10"), || {
        Ok(fit.gaps(&task, &GapOptions::default())?.profile.readings[0][0].fill_distance)
    })?;
    let options = AdviceOptions { rows: Some(16), ..AdviceOptions::default() };
    timer.time("Advise 16 rows", &flags("advise --gain 10 --rows 16"), || {
        Ok(fit.advise(&task, &options, &unobserved)?.rows[0].input[0])
    })?;
    timer.time("Select 50 rows", &flags("select --gain 10 --rows 50"), || {
        error(fit.select(&task, 50, Strategy::default(), &unobserved)?.verdict)
    })
}

fn densities(timer: &mut Timer, inputs: &Inputs) -> Result<()> {
    let states = columns(&inputs.table, 4, 0, 2);
    timer.time("Fill distance", "", || {
        Ok(KdTree::new(&states, Metric::euclidean(2)?)?.fill_distances(&inputs.points, 1)?[0])
    })?;
    let successor: Vec<i64> = inputs.successor.iter().map(|&state| state as i64).collect();
    timer.time("Solve an exact LDM", "", || {
        Ok(ldm::Graph::new(ACTIONS, &inputs.energy, &successor)?.solve()[0])
    })?;

    let mut log = Transitions::new(1, 1)?;
    inputs.steps.chunks(3).try_for_each(|step| log.push(&step[..1], &step[1..2], &step[2..]))?;
    log.end_episode(Ending::Cut);
    let data = LdmData::from_transitions(log);
    let options = LdmOptions { most_components: 4, steps: 500, ..LdmOptions::default() };
    let mut fitted = None;
    let flags = "ldm fit steps.csv --state x1 --action u1 --next next --components 4 --steps 500 \
                 --level 0.9 --out ldm.json";
    timer.time("Learn an LDM, 500 steps", flags, || {
        let fit = fitted.insert(LdmFit::new(&data, &options, 0.9, &unobserved)?);
        Ok(fit.model.ldm().density().threshold(0.9)?.energy())
    })?;
    let model = fitted.context("nothing was fitted")?.model;
    timer.time("Score pairs", "ldm score ldm.json pairs.csv", || {
        Ok(model.score(&inputs.points, 0.9)?[0].energy)
    })?;
    timer.time("Correct an action", "", || {
        let mut action = [3.0];
        Ok(model.filter(&[0.1], &mut action, 0.9).map(|_| action[0])?)
    })
}

/// What a raw log's model is used for.
fn on_the_machine(timer: &mut Timer, inputs: &Inputs) -> Result<()> {
    let (runs, duration) = ([run(inputs)], inputs.size.duration);
    let data = Data::from_runs(&runs, &LogOptions::default())?;
    let fit = Fit::new(&data, &FitSettings::default(), &unobserved)?;
    let task = TaskSettings {
        duration: Some(duration),
        gain: vec![10.0],
        lambda: vec![5.0],
        rate: Some(500.0),
        delay: Some(0.0),
        extrapolate: true,
        ..TaskSettings::new(Reference::Formulas(vec!["0.5*sin(t)".into()]))
    };
    let flags = format!(
        "export raw.json {TASK} --duration {duration} --gain 10 --delay 0 --extrapolate --out c"
    );
    let folder = timer.folder.join("c");
    timer.time("Export as C", &flags, || {
        let export = fit.export(&task, &ExportOptions::default(), &unobserved)?;
        export.save(&folder)?;
        Ok(export.verdict().bounds().context("no bounds")?.error[0])
    })?;
    let mut controller = fit.controller(&task)?;
    timer
        .time("A monitored step", "", || Ok(controller.monitored_step(black_box(&[0.01]))?.0[0]))?;
    let options = CheckOptions { dt: Some(0.01), ..CheckOptions::default() };
    timer.time("Check a log", "check raw.json log.csv --dt 0.01", || {
        let log =
            [("q".into(), runs[0].positions[0].clone()), ("u".into(), runs[0].inputs[0].clone())];
        let check = fit.check_table(Table::from_columns("log", log), &options, &unobserved)?;
        Ok(check.agreement().chains[0].rmse)
    })?;
    timer.time("Replay a log", "", || Ok(fit.replay(&runs[0], None)?.error[0]))
}

fn regressions(timer: &mut Timer, inputs: &Inputs) -> Result<()> {
    let (x, y) = (columns(&inputs.table, 4, 0, 3), columns(&inputs.table, 4, 3, 1));
    let points: Vec<f64> = inputs.points.chunks(2).flat_map(|at| [at[0], at[1], at[0]]).collect();
    let mut fitted = None;
    timer.time("Fit a regressor", "", || {
        let regressor = Regressor::fit((&x, 3), (&y, 1), Options::default(), &unobserved)?;
        Ok(fitted.insert(regressor).predict(&points[..3])?[0])
    })?;
    let regressor = fitted.context("nothing was fitted")?;
    timer.time("Its means and deviations", "", || {
        Ok(regressor.predict(&points)?[0] + regressor.deviations(&points, Noise::Excluded)?[0])
    })?;
    timer.time("Its band", "", || {
        Ok(regressor.band(&Region::default())?.bounds(&points, &[])?[0].hi())
    })?;
    timer.time("One more row", "", || {
        Ok(regressor.with_rows(&[0.0; 3], &[0.0], &unobserved)?.predict(&points[..3])?[0])
    })
}
