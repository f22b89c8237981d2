//! The sections on the bounds: the tube, and what it is due to.

use figures::{Colour, Layer, Panel};
use flc_controller::{Certificate, Trajectory};

use super::{Section, in_pairs, spaced};
use crate::Verdict;
use crate::text::{percent, short};
use crate::verdict::parts;

const TIME: &str = "time (s)";
/// In the order of [`parts`].
const REMEDIES: [&str; 5] = [
    "Record more data near the reference",
    "Raise the gains",
    "Sample faster, or shorten the delay",
    "Estimate the state better",
    "Start closer to the reference",
];

pub(super) fn sections(verdict: &Verdict, run: Option<&Trajectory>) -> Vec<Section> {
    verdict.bounds().map_or(Vec::new(), |bounds| {
        vec![Drawing { verdict, bounds, run }.section(), causes(verdict, bounds)]
    })
}

struct Drawing<'a> {
    verdict: &'a Verdict,
    bounds: &'a Certificate,
    run: Option<&'a Trajectory>,
}

impl Drawing<'_> {
    fn section(&self) -> Section {
        let names = &self.verdict.names;
        let states =
            (0..names.states.len()).flat_map(|state| [self.state(state), self.error(state)]);
        let inputs = (0..names.inputs.len()).map(|input| self.input(input));
        Section::new("The tube")
            .text(
                "Each state stays inside its band at all times. The left side shows it around the \
                 reference, and the right side shows the error alone. Last come the inputs that \
                 the controller may ask for.",
            )
            .figure(&in_pairs(states.chain(inputs)))
    }

    fn state(&self, state: usize) -> Panel {
        let (task, order) = (self.verdict.task(), self.verdict.order());
        let reference =
            spaced(0.0, task.duration, 2000).map(|t| (t, task.tracking.state(order, t)[state]));
        let tube = reference.clone().map(|(t, centre)| {
            let radius = self.bounds.error_at(t)[state];
            (t, centre - radius, centre + radius)
        });
        Panel::new(TIME, &self.verdict.names.states[state])
            .layer(tube_band(tube))
            .layers(self.simulated(|run| &run.states, state))
            .layer(Layer::line(reference).colour(Colour::Black).dashed().label("reference"))
    }

    fn error(&self, state: usize) -> Panel {
        let (errors, order) = (&self.bounds.tube.errors, self.verdict.order());
        let radii = errors.iter().skip(state).step_by(self.bounds.error.len());
        let limit = self
            .verdict
            .task()
            .tolerance
            .get(state / order)
            .filter(|_| state.is_multiple_of(order));
        Panel::new(TIME, format!("error in {}", self.verdict.names.states[state]))
            .layer(self.slices(radii.map(|radius| (-radius, *radius))))
            .layers(self.simulated(|run| &run.errors, state))
            .layers(limits(limit))
    }

    fn input(&self, input: usize) -> Panel {
        let ranges =
            self.bounds.tube.inputs.iter().skip(input).step_by(self.bounds.max_input.len());
        Panel::new(TIME, &self.verdict.names.inputs[input])
            .layer(self.slices(ranges.map(|range| (range.lo(), range.hi()))))
            .layers(self.simulated(|run| &run.inputs, input))
            .layers(limits(self.verdict.task().input_limit.get(input)))
    }

    /// A band that is level over each slice of time.
    fn slices(&self, ranges: impl Iterator<Item = (f64, f64)>) -> Layer {
        let step = self.bounds.tube.step;
        tube_band(ranges.enumerate().flat_map(|(slice, (low, high))| {
            [slice, slice + 1].map(|end| (end as f64 * step, low, high))
        }))
    }

    fn simulated(&self, series: fn(&Trajectory) -> &[f64], column: usize) -> Option<Layer> {
        let run = self.run?;
        let width = series(run).len().checked_div(run.times.len())?;
        let values = series(run).iter().skip(column).step_by(width.max(1)).copied();
        let line = Layer::line(run.times.iter().copied().zip(values));
        Some(line.colour(Colour::Orange).label("simulated plant"))
    }
}

fn tube_band(points: impl Iterator<Item = (f64, f64, f64)>) -> Layer {
    Layer::band(points).colour(Colour::Blue).label("tube")
}

fn limits(limit: Option<&f64>) -> impl Iterator<Item = Layer> {
    let heights = limit.into_iter().flat_map(|&limit| [-limit, limit]);
    heights.map(|height| Layer::horizontal(height).dashed().label("limit"))
}

fn causes(verdict: &Verdict, bounds: &Certificate) -> Section {
    let mut head = vec!["Cause".to_owned()];
    head.extend(verdict.positions().map(|name| format!("Error in {name}")));
    head.push("To shrink it".into());
    let chains: Vec<_> =
        bounds.causes.iter().map(|causes| (parts(causes), causes.total())).collect();
    let present = |&index: &usize| chains.iter().any(|(parts, _)| parts[index].size > 0.0);
    let row = |index: usize| {
        let sizes = chains.iter().map(|(parts, total)| {
            format!("{} ({})", short(parts[index].size), percent(parts[index].size / total))
        });
        [chains[0].0[index].name()]
            .into_iter()
            .chain(sizes)
            .chain([REMEDIES[index].into()])
            .collect()
    };
    Section::new("What the bound is due to")
        .text("The parts add up to the bound on each position's error.")
        .table(head, (0..REMEDIES.len()).filter(present).map(row).collect())
}
