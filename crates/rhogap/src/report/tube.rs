//! The sections on the loop: the tube with the forecast's runs in it, and what the bound is due to.

use figures::{Colour, Layer, Panel};
use flc_controller::{Certificate, Trace, Trajectory};

use super::page::{Section, in_pairs, spaced};
use crate::text::{at_most, percent, short};
use crate::verdict::answer::Verdict;

const TIME: &str = "time (s)";
/// In the order of [`Verdict::parts`].
const REMEDIES: [&str; 5] = [
    "Record more data near the reference",
    "Raise the gains, or the observer's rate",
    "Sample faster, or shorten the delay",
    "Measure more finely, or lower the gains",
    "Start closer to the reference",
];

pub(super) fn sections(verdict: &Verdict, run: Option<&Trajectory>) -> Vec<Section> {
    let (bounds, forecast) = (verdict.bounds(), verdict.forecast());
    let traces = forecast.map_or(&[][..], |forecast| &forecast.traces);
    let drawing = (bounds.is_some() || forecast.is_some())
        .then(|| Drawing { verdict, traces, run }.section());
    [drawing, against_forecast(verdict), bounds.map(|bounds| causes(verdict, bounds))]
        .into_iter()
        .flatten()
        .collect()
}

struct Drawing<'a> {
    verdict: &'a Verdict,
    traces: &'a [Trace],
    run: Option<&'a Trajectory>,
}

impl Drawing<'_> {
    fn section(&self) -> Section {
        let names = &self.verdict.names;
        let states =
            (0..names.states.len()).flat_map(|state| [self.state(state), self.error(state)]);
        let inputs = (0..names.inputs.len()).map(|input| self.input(input));
        let (title, lead) = match self.verdict.bounds() {
            Some(_) => ("The tube", "Each state stays inside its band at all times."),
            None => ("The loop in simulation", "No tube was proven."),
        };
        Section::new(title)
            .text(format!(
                "{lead} The left side shows each state with its reference, and the right side its \
                 error alone. Last come the inputs. The thin lines are {} runs of the forecast.",
                self.traces.len()
            ))
            .figure(&in_pairs(states.chain(inputs)))
    }

    fn state(&self, state: usize) -> Panel {
        let (task, order) = (self.verdict.task(), self.verdict.order());
        let desired = |t: f64| task.tracking.state(order, t)[state];
        let reference = spaced(0.0, task.duration, 2000).map(|t| (t, desired(t)));
        let tube = self.verdict.bounds().map(|bounds| {
            tube_band(reference.clone().map(|(t, centre)| {
                let radius = bounds.error_at(t)[state];
                (t, centre - radius, centre + radius)
            }))
        });
        Panel::new(TIME, &self.verdict.names.states[state])
            .layers(tube)
            .layers(self.forecast(|trace| &trace.errors, state, &desired))
            .layers(self.simulated(|run| &run.states, state))
            .layer(Layer::line(reference).colour(Colour::Black).dashed().label("reference"))
    }

    fn error(&self, state: usize) -> Panel {
        let tube = self.verdict.bounds().map(|bounds| {
            let radii = bounds.tube.errors.iter().skip(state).step_by(bounds.error.len());
            self.slices(bounds, radii.map(|radius| (-radius, *radius)))
        });
        let (tolerances, order) = (&self.verdict.task().tolerance, self.verdict.order());
        let limit = tolerances.get(state / order).filter(|_| state.is_multiple_of(order));
        Panel::new(TIME, format!("error in {}", self.verdict.names.states[state]))
            .layers(tube)
            .layers(self.forecast(|trace| &trace.errors, state, &|_| 0.0))
            .layers(self.simulated(|run| &run.errors, state))
            .layers(limits(limit.map(|&limit| [-limit, limit])))
    }

    fn input(&self, input: usize) -> Panel {
        let tube = self.verdict.bounds().map(|bounds| {
            let ranges = bounds.tube.inputs.iter().skip(input).step_by(bounds.max_input.len());
            self.slices(bounds, ranges.map(|range| (range.lo(), range.hi())))
        });
        let limit = self.verdict.task().input_limit.get(input);
        Panel::new(TIME, &self.verdict.names.inputs[input])
            .layers(tube)
            .layers(self.forecast(|trace| &trace.inputs, input, &|_| 0.0))
            .layers(self.simulated(|run| &run.inputs, input))
            .layers(limits(limit.map(|limit| [limit.low, limit.high])))
    }

    /// A band that is level over each slice of time.
    fn slices(&self, bounds: &Certificate, ranges: impl Iterator<Item = (f64, f64)>) -> Layer {
        let (tube, duration) = (&bounds.tube, self.verdict.task().duration);
        tube_band(ranges.enumerate().flat_map(|(slice, (low, high))| {
            [slice, slice + 1].map(|edge| (tube.edge(edge, duration), low, high))
        }))
    }

    /// One column of each of the forecast's runs, added to a `base` that varies with time.
    fn forecast(
        &self,
        series: fn(&Trace) -> &[f64],
        column: usize,
        base: &dyn Fn(f64) -> f64,
    ) -> Vec<Layer> {
        let lines = self.traces.iter().map(|trace| {
            let points =
                points(&trace.times, series(trace), column).map(|(t, value)| (t, base(t) + value));
            Layer::line(points).colour(Colour::Grey).size(0.6).label("forecast")
        });
        lines.collect()
    }

    fn simulated(&self, series: fn(&Trajectory) -> &[f64], column: usize) -> Option<Layer> {
        let line = Layer::line(points(&self.run?.times, series(self.run?), column));
        Some(line.colour(Colour::Orange).label("simulated plant"))
    }
}

/// One column of a `series` that has a row for each of the `times`.
fn points(times: &[f64], series: &[f64], column: usize) -> impl Iterator<Item = (f64, f64)> {
    let width = series.len().checked_div(times.len()).unwrap_or(1);
    times.iter().copied().zip(series.iter().skip(column).step_by(width.max(1)).copied())
}

fn tube_band(points: impl Iterator<Item = (f64, f64, f64)>) -> Layer {
    Layer::band(points).colour(Colour::Blue).label("tube")
}

fn limits(heights: Option<[f64; 2]>) -> impl Iterator<Item = Layer> {
    heights.into_iter().flatten().map(|height| Layer::horizontal(height).dashed().label("limit"))
}

fn against_forecast(verdict: &Verdict) -> Option<Section> {
    let forecast = verdict.forecast()?;
    let row = |(state, name): (usize, &String)| {
        let bound = verdict.bounds().map_or("none".into(), |bounds| at_most(bounds.error[state]));
        vec![name.clone(), short(forecast.median_error[state]), short(forecast.error[state]), bound]
    };
    let head = ["Largest error in", "Median run", "Worst run", "Proven bound"].map(String::from);
    let text = format!(
        "The same controller ran on {} plants drawn from the model, each with its own disturbance and \
         sensor error. {} of the runs diverged, and {} reached an input limit. This shows how tight \
         the proof is, and certifies nothing.",
        forecast.runs,
        percent(forecast.diverged),
        percent(forecast.saturated)
    );
    let rows = verdict.names.states.iter().enumerate().map(row).collect();
    Some(Section::new("The forecast").text(text).table(head.into(), rows))
}

fn causes(verdict: &Verdict, bounds: &Certificate) -> Section {
    let mut head = vec!["Cause".to_owned()];
    head.extend(verdict.positions().map(|name| format!("Error in {name}")));
    head.push("To shrink it".into());
    let chains: Vec<_> =
        bounds.causes.iter().map(|budget| (verdict.parts(budget), budget.total())).collect();
    let present = |&index: &usize| chains.iter().any(|(parts, _)| parts[index].1 > 0.0);
    let row = |index: usize| {
        let sizes = chains.iter().map(|(parts, total)| {
            format!("{} ({})", short(parts[index].1), percent(parts[index].1 / total))
        });
        [chains[0].0[index].0.into()]
            .into_iter()
            .chain(sizes)
            .chain([REMEDIES[index].into()])
            .collect()
    };
    Section::new("What the bound is due to")
        .text("The parts add up to the bound on each position's error.")
        .table(head, (0..REMEDIES.len()).filter(present).map(row).collect())
}
