//! The paper's Figures 1 and 2, and the gaps along the reference.

use std::f64::consts::TAU;

use figures::{Colour, Figure, Grid, HeatMap, Layer, Panel, subscript};
use flc_controller::GapMap;

use super::study::{DURATION, INSTANTS, Study};
use crate::paper::DISC;

fn name(function: usize) -> String {
    format!("ρ{}", subscript(["f", "g"][function]))
}

pub(super) fn bound(study: &Study) -> Figure {
    let times = || study.run.times.iter().copied();
    let errors = times().zip(study.run.filtered_errors.iter().map(|r| r.abs()));
    let radii = times().zip(study.run_radii.iter().copied());
    let panel = Panel::new("time t", "filtered error |r|")
        .layer(Layer::line(radii).colour(Colour::Black).label("radius of Theorem 2"))
        .layer(Layer::line(errors).colour(Colour::Blue).label("simulated error"));
    Figure::new(panel.log_y().x_limits(0.0, DURATION).y_limits(1e-5, 10.0)).panel_size(560.0, 220.0)
}

pub(super) fn along(study: &Study) -> Figure {
    let times = || study.profile.times.iter().copied();
    let gap = |function: usize, colour| {
        let line = Layer::line(times().zip((0..INSTANTS).map(|k| study.rho(function, k))));
        line.colour(colour).label(name(function))
    };
    let radius = Layer::line(times().zip(study.radii.iter().copied())).colour(Colour::Black);
    let panels = [
        Panel::new("", "radius of Theorem 2").layer(radius),
        Panel::new("time t", "gap on the reference")
            .layers([gap(0, Colour::Blue), gap(1, Colour::Vermilion)]),
    ];
    Figure::grid(1, panels.map(|panel| panel.x_limits(0.0, TAU))).panel_size(560.0, 140.0)
}

pub(super) fn snapshots(study: &Study, maps: &[GapMap; 2]) -> Figure {
    let run = &study.run;
    let panel = |function: usize| {
        let map = &maps[function];
        let (count, now) = (map.nodes[0].len(), run.times.partition_point(|&t| t < map.time));
        let rho = |i: usize, j: usize| {
            study.units[function] * map.readings[function][i * count + j].gap.rho
        };
        // Where the prior is enough the gap is −∞, which belongs at the end of the scale.
        let grid = Grid::from_indices([-DISC, DISC], [-DISC, DISC], [count; 2], |i, j| {
            rho(i, j).max(-20.0)
        });
        let heat = HeatMap::new(grid).diverging(0.0).limits(-10.0, 10.0).label(name(function));
        let circle =
            (0..=200).map(|k| f64::from(k) * TAU / 200.0).map(|t| (2.0 * t.sin(), 2.0 * t.cos()));
        let states = || run.states.chunks(2).map(|x| (x[0], x[1]));
        let (desired, radius) = (2.0 * (map.time.sin() + map.time.cos()), study.run_radii[now]);
        let edge = |side: f64| {
            let ends = [-DISC, DISC].map(|x1| (x1, desired + side * radius - x1));
            Layer::line(ends).colour(Colour::Black).size(0.8).label("edges of the set |r| ≤ radius")
        };
        let extreme = ["largest", "smallest"][function];
        Panel::new("x₁", "x₂")
            .title(format!("t = {:.2}: {extreme} radius, {radius:.2}", map.time))
            .heat_map(heat)
            .layer(
                Layer::line(states().take(now + 1)).colour(Colour::Blue).size(2.0).label("state"),
            )
            .layer(Layer::line(circle).colour(Colour::Vermilion).dashed().label("reference"))
            .layers([edge(1.0), edge(-1.0)])
            .layer(
                Layer::scatter(states().skip(now).take(1))
                    .colour(Colour::Black)
                    .size(7.0)
                    .label("state at t"),
            )
            .x_limits(-DISC, DISC)
            .y_limits(-DISC, DISC)
    };
    Figure::grid(2, [panel(0), panel(1)]).panel_size(280.0, 280.0)
}
