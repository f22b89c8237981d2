//! The sections on missing data: the ρ-gaps, and what to record.

use figures::{Colour, Grid, HeatMap, Layer, Panel};
use flc_controller::{GapMap, Task};

use super::page::{Report, Section, in_pairs, spaced};
use crate::text::short;
use crate::{Advice, Error, Fit, GapOptions, GapSurvey};

/// Maps are coloured from minus this many squared length scales to plus as many.
const SCALE: f64 = 1.0;

impl Report {
    /// The report on the gaps of `fit`.
    pub fn of_gaps(fit: &Fit, gaps: &GapSurvey) -> Self {
        let answer = "Gaps rank the places that lack data. They certify nothing.";
        let page = Self::new(true, "Gaps", answer, Vec::new()).made_from(&fit.sources);
        page.with_sections(vec![section(fit, gaps)])
    }

    /// The report on advice for `fit`.
    pub fn of_advice(fit: &Fit, advice: &Advice) -> Result<Self, Error> {
        let [now, expected] = advice.sentences();
        let details =
            vec![now, "What is expected is a forecast. Record, fit and certify again.".into()];
        let mut page = Self::new(advice.expected.is_certified(), "Advice", &expected, details);
        let (head, rows) = advice.best_rows(20);
        let lines = advice.sweep_lines();
        if fit.identified().arm().is_some() {
            let panels = advice.present.positions().enumerate().map(|(joint, name)| {
                let path = advice.rows.iter().map(|row| (row.time, row.state[2 * joint]));
                Panel::new("time (s)", name).layer(Layer::line(path))
            });
            let motion = Section::new("A motion to record").list(lines).figure(&in_pairs(panels));
            page.sections =
                [motion].into_iter().chain(of_task(fit, advice.present.task())).collect();
            return Ok(page.made_from(&fit.sources));
        }
        let inputs = fit.names().inputs.iter().enumerate().map(|(input, name)| {
            let rows = advice.rows.iter().map(|row| (row.time, row.input[input]));
            Panel::new("time on the reference (s)", name).layer(Layer::scatter(rows).size(5.0))
        });
        let task = advice.present.task();
        let states = fit.names().states.iter().enumerate().map(|(state, name)| {
            let path = spaced(0.0, task.duration, 400)
                .map(|t| (t, task.tracking.state(fit.order(), t)[state]));
            let rows = advice.rows.iter().map(|row| (row.time, row.state[state]));
            Panel::new("time on the reference (s)", name)
                .layer(Layer::scatter(rows).size(5.0).label("rows to record"))
                .layer(Layer::line(path).colour(Colour::Black).dashed().label("reference"))
        });
        page.sections = vec![
            Section::new("Rows to record")
                .figure(&in_pairs(states.chain(inputs)))
                .text("The best first:")
                .table(head, rows),
            lines.into_iter().fold(Section::new("A run that passes them"), Section::text),
            section(fit, &fit.gaps_of(task.clone(), &GapOptions::default())?),
        ];
        Ok(page.made_from(&fit.sources))
    }
}

/// `None` if the task has no gains, or its reference is undefined somewhere.
pub(super) fn of_task(fit: &Fit, task: &Task) -> Option<Section> {
    if fit.identified().arm().is_some() {
        return fit.arm_gaps_of(task).ok().map(|survey| super::arm::gaps(&survey));
    }
    fit.gaps_of(task.clone(), &GapOptions::default()).ok().map(|gaps| section(fit, &gaps))
}

fn section(fit: &Fit, gaps: &GapSurvey) -> Section {
    let mut panels = Vec::new();
    for (function, name) in gaps.functions.iter().enumerate() {
        let along = gaps.profile.times.iter().zip(&gaps.profile.readings[function]);
        let line = Layer::line(along.map(|(&t, reading)| (t, reading.gap.rho)));
        panels.push(
            Panel::new("time (s)", "ρ").title(format!("{name} along the reference")).layer(line),
        );
        panels.extend(gaps.maps.get(function).map(|map| drawn(fit, gaps, function, map)));
    }
    Section::new("Where data is missing")
        .text(
            "The ρ-gap is the squared distance to the rows that reveal a function, less the squared \
             distance that the controller can afford, both in length scales. The wider it is, the \
             more a row there would add. Each map belongs to one time, and holds any other states \
             at the reference's. Off the reference, feedback affords more.",
        )
        .list(gaps.sentences())
        .figure(&in_pairs(panels))
}

fn drawn(fit: &Fit, gaps: &GapSurvey, function: usize, map: &GapMap) -> Panel {
    let ([across, up], count) = (map.axes, map.nodes[0].len());
    let [x, y] = [0, 1].map(|axis| [map.nodes[axis][0], map.nodes[axis][count - 1]]);
    // −∞, where no data is needed, belongs at the end of the scale.
    let rho = |i: usize, j: usize| map.readings[function][i * count + j].gap.rho.max(-2.0 * SCALE);
    let heat = HeatMap::new(Grid::from_indices(x, y, [count; 2], rho));
    let place = |t: f64| {
        let state = gaps.task.tracking.state(gaps.order, t);
        (state[across], state[up])
    };
    let path = Layer::line(spaced(0.0, gaps.task.duration, 2000).map(place));
    Panel::new(&fit.names().states[across], &fit.names().states[up])
        .title(format!("{} at t = {}", gaps.functions[function], short(map.time)))
        .heat_map(heat.diverging(0.0).limits(-SCALE, SCALE).label("ρ"))
        .layer(path.colour(Colour::Black).size(1.0).label("reference"))
        .layer(
            Layer::scatter([place(map.time)]).colour(Colour::Black).size(7.0).label("at that time"),
        )
}
