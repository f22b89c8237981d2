//! The sections on the model: f and g with their bands, the data, and the held-out residuals.

use figures::{Colour, Layer, Panel, subscript};
use flc_controller::Task;
use gp_core::{Posterior, Predictions, Rows};
use identify::Fitted;
use numerics::quantile;

use super::page::{Section, in_pairs, spaced};
use crate::error::Error;
use crate::fit::findings::findings;
use crate::fit::summary::typical_states;
use crate::text::{list, short};

/// About how many rows a panel shows.
pub(super) const DOTS: usize = 2000;
/// How many of the largest residuals are shown in any case.
const OUTLIERS: f64 = 100.0;

pub(super) fn sections(fit: &Fitted, task: Option<&Task>) -> Result<Vec<Section>, Error> {
    if let Some(arm) = fit.arm() {
        return Ok(super::arm::sections(fit, arm, task));
    }
    let mut functions = Section::new("f and g");
    if let Some(panels) = task.map(|task| along_reference(fit, task)).transpose()?.flatten() {
        functions = functions
            .text("Along the reference: the mean, and two posterior deviations either side.")
            .figure(&in_pairs(panels));
    }
    if !fit.posteriors()[0].rows().is_empty() {
        functions = functions
            .text(
                "Along each state, with the others at their medians: the mean, and two posterior \
                 deviations either side. The band widens where there is no data.",
            )
            .figure(&in_pairs(along_states(fit)?));
    }
    let mut sections = vec![functions.table(head(), hyperparameters(fit)), data(fit, task)];
    sections.extend(super::validation::sections(fit));
    sections.extend((!fit.held_out().is_empty()).then(|| residuals(fit)));
    Ok(sections)
}

/// `None` if the reference is undefined somewhere.
fn along_reference(fit: &Fitted, task: &Task) -> Result<Option<Vec<Panel>>, Error> {
    let times: Vec<f64> = spaced(0.0, task.duration, 400).collect();
    let points: Vec<f64> =
        times.iter().flat_map(|&t| task.tracking.state(fit.order(), t)).collect();
    if !points.iter().all(|value| value.abs() < 1e100) {
        return Ok(None);
    }
    panels(fit, "time (s)", &times, &points).map(Some)
}

fn along_states(fit: &Fitted) -> Result<Vec<Panel>, Error> {
    let mut all = Vec::new();
    for (name, (axis, points)) in fit.names().states.iter().zip(slices(fit.posteriors()[0].rows()))
    {
        all.extend(panels(fit, name, &axis, &points)?);
    }
    Ok(all)
}

/// For each state, values across its range, and the points that have them with the others at their medians.
pub(super) fn slices(rows: &Rows) -> impl Iterator<Item = (Vec<f64>, Vec<f64>)> {
    let states = rows.states();
    let at =
        move |state, share| quantile(rows.x().iter().skip(state).step_by(states).copied(), share);
    let medians: Vec<f64> = (0..states).map(|state| at(state, 0.5)).collect();
    (0..states).map(move |state| {
        let (first, last) = (at(state, 0.0), at(state, 1.0));
        let axis: Vec<f64> = spaced(first, last, 120).map(|value| value.min(last)).collect();
        let mut points = medians.repeat(axis.len());
        points.iter_mut().skip(state).step_by(states).zip(&axis).for_each(|(x, value)| *x = *value);
        (axis, points)
    })
}

/// A panel for each chain's f and each of its gains, at `points`, drawn against `axis`.
fn panels(fit: &Fitted, label: &str, axis: &[f64], points: &[f64]) -> Result<Vec<Panel>, Error> {
    let mut all = Vec::new();
    for (chain, posterior) in fit.posteriors().iter().enumerate() {
        let origins = &fit.evidence().input_path.origins;
        let predicted: Predictions = posterior.predict(points)?.with_inputs_counted_from(origins);
        all.extend((0..posterior.prior().components()).map(|component| {
            let curve = axis.iter().zip(predicted.iter());
            let curve: Vec<_> =
                curve.map(|(&x, at)| (x, at.mean(component), at.sd(component))).collect();
            let band = curve.iter().map(|&(x, mean, sd)| (x, mean - 2.0 * sd, mean + 2.0 * sd));
            let (letter, indices) = function_name(fit, chain, component);
            Panel::new(label, format!("{letter}{}", subscript(&indices)))
                .layer(Layer::band(band).colour(Colour::Green))
                .layer(Layer::line(curve.iter().map(|&(x, mean, _)| (x, mean))))
        }));
    }
    Ok(all)
}

/// The letter, and the indices that it needs if there are several chains or inputs.
fn function_name(fit: &Fitted, chain: usize, component: usize) -> (char, String) {
    let single = fit.posteriors().len() * fit.names().inputs.len() == 1;
    let (letter, indices) = match component {
        0 => ('f', format!("{}", chain + 1)),
        input => ('g', format!("{},{input}", chain + 1)),
    };
    (letter, if single { String::new() } else { indices })
}

fn head() -> Vec<String> {
    ["Function", "Prior deviation", "Length scale of each state"].map(String::from).into()
}

fn hyperparameters(fit: &Fitted) -> Vec<Vec<String>> {
    let mut rows = Vec::new();
    for (chain, posterior) in fit.posteriors().iter().enumerate() {
        for (component, kernel) in posterior.prior().kernel().components().iter().enumerate() {
            let (letter, indices) = function_name(fit, chain, component);
            rows.push(vec![
                format!("{letter} {indices}"),
                short(kernel.sd()),
                list(kernel.lengthscales()),
            ]);
        }
    }
    rows
}

/// Each chain's rows in its phase plane, with the reference. A first-order chain shows its input.
fn data(fit: &Fitted, task: Option<&Task>) -> Section {
    let (names, order) = (fit.names(), fit.order());
    let panel = |(chain, posterior): (usize, &Posterior)| {
        let first = chain * order;
        if order == 1 {
            let rows = posterior.rows();
            let input = chain.min(rows.inputs() - 1);
            let origin = fit.evidence().input_path.origin(input);
            let shown = rows.iter().step_by(rows.len() / DOTS + 1);
            let shown = shown.map(|(x, u, _)| (x[first], origin + u[input]));
            return Panel::new(&names.states[first], &names.inputs[input])
                .layer(dots(shown).label("data"));
        }
        let states = typical_states(posterior);
        let shown = states.chunks(names.states.len()).map(|x| (x[first], x[first + 1]));
        let reference = task.map(|task| {
            let path = spaced(0.0, task.duration, 1000).map(|t| task.tracking.state(order, t));
            Layer::line(path.map(|x| (x[first], x[first + 1])))
                .colour(Colour::Black)
                .label("reference")
        });
        Panel::new(&names.states[first], &names.states[first + 1])
            .layer(dots(shown).label("data"))
            .layers(reference)
    };
    let figure = in_pairs(fit.posteriors().iter().enumerate().map(panel));
    Section::new("The data").list(findings(fit)).figure(&figure)
}

fn residuals(fit: &Fitted) -> Section {
    let mut panels = Vec::new();
    for (chain, (check, posterior)) in fit.held_out().iter().zip(fit.posteriors()).enumerate() {
        let stride = check.residuals.len() / DOTS + 1;
        let share = 1.0 - OUTLIERS / (OUTLIERS + check.residuals.len() as f64);
        let outlying = quantile(check.residuals.iter().map(|residual| residual.abs()), share);
        let numbered = check.residuals.iter().zip(posterior.rows().iter()).enumerate();
        let shown: Vec<_> = numbered
            .filter(|(row, (residual, _))| row % stride == 0 || residual.abs() >= outlying)
            .collect();
        let state = chain * fit.order() + usize::from(fit.order() > 1);
        let by_row = shown.iter().map(|&(row, (&residual, _))| ((row + 1) as f64, residual));
        let by_state = shown.iter().map(|&(_, (&residual, (x, ..)))| (x[state], residual));
        let noise = 2.0 * posterior.prior().noise_sd() / check.rows_per_witness.sqrt();
        let rules = || {
            [-1.0, 1.0].into_iter().flat_map(|sign| {
                let bound = Layer::horizontal(sign * check.disturbance).colour(Colour::Orange);
                [
                    Layer::horizontal(sign * noise).dashed().label("twice the noise"),
                    bound.label("default disturbance"),
                ]
            })
        };
        let label = format!("residual in {}", fit.names().targets[chain]);
        for (axis, layer) in [("row", dots(by_row)), (&fit.names().states[state], dots(by_state))] {
            panels.push(Panel::new(axis, &label).layer(layer).layers(rules()));
        }
    }
    Section::new("Held-out residuals")
        .text(
            "Each row's error when it is predicted without its neighbours in time. A long log shows \
             a sample, and the hundred largest. A pattern here is something that the model leaves out.",
        )
        .figure(&in_pairs(panels))
}

pub(super) fn dots(points: impl Iterator<Item = (f64, f64)>) -> Layer {
    Layer::scatter(points).colour(Colour::Blue).size(3.0).opacity(0.45)
}
