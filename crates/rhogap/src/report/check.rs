//! The sections on a later log: its error in the tube, and its residuals beside the held-out ones.

use figures::{Colour, Figure, Layer, Panel};

use super::page::Section;
use crate::check::Check;
use crate::check::tracking::Tracking;

pub(super) fn sections(check: &Check) -> Vec<Section> {
    check.tracking.iter().map(|tracking| tube(check, tracking)).chain([residuals(check)]).collect()
}

/// One panel under another, each as wide as the page.
fn stacked(panels: impl IntoIterator<Item = Panel>) -> Figure {
    Figure::grid(1, panels).panel_size(800.0, 200.0)
}

fn tube(check: &Check, tracking: &Tracking) -> Section {
    let panel = |(chain, name): (usize, &String)| {
        let of_run = |run: usize| {
            tracking.measurements.iter().filter(move |at| (at.chain, at.run) == (chain, run))
        };
        let runs = 0..check.files.len();
        let longest = runs.clone().max_by_key(|&run| of_run(run).count()).unwrap_or(0);
        let band = tracking.verdict.is_certified().then(|| {
            let ends = of_run(longest).map(|at| (at.time_s, -at.bound, at.bound));
            Layer::band(ends).colour(Colour::Blue).label("tube")
        });
        let measured = runs.map(|run| {
            Layer::line(of_run(run).map(|at| (at.time_s, at.error)))
                .colour(Colour::Orange)
                .label("measured")
        });
        Panel::new("time into the task (s)", format!("error in {name}"))
            .layers(band)
            .layers(measured)
    };
    let lead = if tracking.verdict.is_certified() {
        "Each measured position less its reference. The band is the certified tube, with the sensor's error."
    } else {
        "Each measured position less its reference. The task isn't certified, so it has no tube."
    };
    Section::new("The measured error")
        .text(lead)
        .figure(&stacked(tracking.verdict.positions().enumerate().map(panel)))
}

fn residuals(check: &Check) -> Section {
    /// More runs than this would bury the one that matters.
    const MOST_RUNS: usize = 4;
    let (agreement, found) = (&check.agreement, check.disagreement());
    let mut runs: Vec<usize> = (0..check.files.len().min(MOST_RUNS)).collect();
    runs.extend(found.as_ref().map(|found| found.run).filter(|&run| run >= MOST_RUNS));
    let panel = |run: usize, chain: usize| {
        let own = &agreement.chains[chain];
        let rows = agreement.runs.iter().zip(&agreement.times).zip(&own.residuals);
        let points = rows.filter(|((own, _), _)| **own == run);
        let points = points.map(|((_, time), &value)| (check.start_s.unwrap_or(0.0) + time, value));
        let marked =
            found.as_ref().filter(|found| (found.run, found.chain) == (run, chain)).map(|found| {
                let stretch =
                    points.clone().filter(|(time, _)| (found.time..=found.until).contains(time));
                Layer::scatter(stretch).colour(Colour::Vermilion).label("first disagreement")
            });
        let peaks = [-own.holdout_peak, own.holdout_peak]
            .map(|peak| Layer::horizontal(peak).dashed().label("held-out peak"));
        let along = if check.start_s.is_some() { "time (s)" } else { "row" };
        Panel::new(
            format!("{along} in {}", check.files[run]),
            format!("residual of {}", check.names.targets[chain]),
        )
        .layer(Layer::line(points).colour(Colour::Grey).size(0.8).label("residual"))
        .layers(peaks)
        .layers(marked)
    };
    let panels =
        runs.iter().flat_map(|&run| (0..agreement.chains.len()).map(move |chain| (run, chain)));
    Section::new("The residuals")
        .text(
            "The highest derivative less what the model predicts. A log disagrees where a stretch is twice as \
             large as any held-out one, or where the residuals follow the motion.",
        )
        .figure(&stacked(panels.map(|(run, chain)| panel(run, chain))))
}
