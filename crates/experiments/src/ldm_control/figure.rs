//! Reward and failures against the threshold, with a column for each domain.

use figures::{Figure, Layer, Panel};

use super::study::{Estimate, FAMILIES, Study};
use super::trial::Episode;

pub(super) fn thresholds(studies: &[Study]) -> Figure {
    let rewards = studies
        .iter()
        .map(|study| panel(study, "reward", |episode| episode.reward).title(study.name));
    let failures = studies
        .iter()
        .map(|study| panel(study, "share of episodes that fail", |episode| episode.failed.into()));
    Figure::grid(studies.len(), rewards.chain(failures)).panel_size(270.0, 200.0)
}

fn panel(study: &Study, name: &str, measure: fn(&Episode) -> f64) -> Panel {
    let layers = FAMILIES.into_iter().rev().flat_map(|(label, member, colour)| {
        let mut points = Vec::new();
        for controller in study.family(member) {
            let Estimate { mean, margin } = Estimate::of(&study.means(&[controller], measure));
            let places =
                controller.percentile().map_or(vec![50, 100], |percentile| vec![percentile]);
            points.extend(places.into_iter().map(|percentile| (percentile as f64, mean, margin)));
        }
        let band = points
            .iter()
            .map(|&(x, mean, margin)| (x, (mean - margin).max(0.0), (mean + margin).min(1.0)));
        let line =
            Layer::line(points.iter().map(|&(x, mean, _)| (x, mean))).label(label).colour(colour);
        let line = if member.percentile().is_some() { line } else { line.dashed() };
        [Layer::band(band).colour(colour).opacity(0.13), line]
    });
    Panel::new("threshold (percentile of the data)", name)
        .x_limits(50.0, 100.0)
        .y_limits(-0.02, 1.02)
        .layers(layers)
}

/// The first episode of each seed under the LDM, at three thresholds.
#[cfg(feature = "hopper")]
pub(super) fn hops(study: &Study) -> Figure {
    use figures::Colour;

    use super::trial::Controller;
    use crate::ldm_worlds::hopper::{PERIOD, TARGET};

    let (mut paths, mut distances) = (Vec::new(), Vec::new());
    for (name, percentile) in [("tight", 50), ("good", 90), ("loose", 100)] {
        let ldm = [Controller::Ldm(percentile)];
        let draw = |panel: Panel, point: fn(usize, [f64; 2]) -> (f64, f64)| {
            let firsts = study.seeds.iter().filter_map(|run| run.episodes(&ldm).next());
            firsts.fold(panel, |panel, episode| {
                let points = || episode.trace.iter().enumerate().map(|(step, &at)| point(step, at));
                let fall = Layer::scatter(points().next_back().filter(|_| episode.failed));
                let line = Layer::line(points()).colour(Colour::Blue).size(1.0).opacity(0.7);
                panel.layers([
                    line.label("one seed's first episode"),
                    fall.colour(Colour::Vermilion).size(7.0).label("fall"),
                ])
            })
        };
        let path = Panel::new("distance (m)", "torso's height (m)")
            .title(format!("{name}: percentile {percentile}"));
        let path = path
            .x_limits(-0.3, 6.0)
            .y_limits(0.9, 1.8)
            .layer(Layer::vertical(TARGET).dashed().label("target"));
        paths.push(draw(path, |_, [distance, height]| (distance, height)));
        let distance = Panel::new("time (s)", "distance (m)")
            .x_limits(0.0, 6.5)
            .y_limits(-0.3, 6.0)
            .layer(Layer::horizontal(TARGET).dashed());
        distances
            .push(draw(distance, |step, [distance, _]| ((step + 1) as f64 * PERIOD, distance)));
    }
    Figure::grid(3, paths.into_iter().chain(distances)).panel_size(270.0, 150.0)
}
