//! A row per distribution: the data, its LDM, and rollouts under each constraint.

use figures::{Colour, Figure, Grid, HeatMap, Layer, Panel};
use ldm::spiral::Data;
use ldm::{GridLdm, Threshold};

use super::rollouts::{Policy, Trial};

const RANGE: [f64; 2] = [-10.0, 10.0];

pub(super) fn assemble(panels: Vec<Panel>) -> Figure {
    Figure::grid(4, panels).panel_size(200.0, 200.0)
}

pub(super) fn row(
    name: &str,
    data: Data,
    threshold: Threshold,
    [density, interpolated, sound]: [&GridLdm; 3],
) -> anyhow::Result<[Panel; 4]> {
    let level = threshold.energy();
    // The rows share their legends, so only the last has them.
    let named = |layer: Layer, label: &str| match Data::ALL.last() == Some(&data) {
        true => layer.label(label),
        false => layer,
    };
    let edge = |ldm, label, colour| {
        // Contours need finite values on both sides.
        named(Layer::contours(&map(ldm, level + 1.0), [level]), label).colour(colour).size(1.5)
    };
    let dense_edge = || edge(density, "dense set (90% of the data)", Colour::Black);
    let sound_edge = || edge(sound, "sound LDM's set", Colour::Vermilion);
    let estimated_edge = edge(interpolated, "interpolated estimate", Colour::Black).dashed();

    let panel = |title: &str| {
        let axes = Panel::new("s₁", "s₂").x_limits(RANGE[0], RANGE[1]).y_limits(RANGE[0], RANGE[1]);
        axes.title(format!("{name}: {title}"))
    };
    let heat = |ldm, label| HeatMap::new(map(ldm, 12.0)).limits(5.0, 11.0).label(label);
    let paths = |ldm| -> anyhow::Result<Vec<_>> {
        let trial = Trial::new(data, threshold, ldm)?;
        let (mut layers, mut starts) = (Vec::new(), Vec::new());
        for index in 0..8 {
            let states = trial.rollout(Policy::Outward, index)?.states;
            starts.push(states[0]);
            let line = named(Layer::line(states), "rollouts that push outward");
            layers.push(line.colour(Colour::Blue).size(0.7).opacity(0.7));
        }
        layers.push(Layer::scatter(starts).colour(Colour::Blue).size(4.0));
        Ok(layers)
    };
    Ok([
        panel("data").heat_map(heat(density, "E at the best action")).layer(dense_edge()),
        (panel("sound LDM").heat_map(heat(sound, "G at the best action"))).layers([
            dense_edge(),
            estimated_edge,
            sound_edge(),
        ]),
        panel("density filter").layers(paths(density)?).layer(dense_edge()),
        panel("LDM filter").layers([dense_edge(), sound_edge().size(3.0)]).layers(paths(sound)?),
    ])
}

/// The value of each state's best action, up to `cap`.
fn map(ldm: &GridLdm, cap: f64) -> Grid {
    Grid::from_fn(RANGE, RANGE, [201, 201], |x, y| {
        ldm.state_value(&[x, y]).map_or(f64::NAN, |value| value.min(cap))
    })
}
