//! Bad policies through a learned LDM's filter and through two baselines, on seven plants.

mod filters;
mod study;

use anyhow::Result;
use figures::{Colour, Figure, Layer, Panel};

use crate::ldm_worlds::{Car, CartPole, Landing, Quadrotor};
#[cfg(feature = "hopper")]
use crate::ldm_worlds::{DoublePendulum, SinglePendulum, hopper::Hopping};
use crate::output::Output;
use filters::Kind;
use study::{Study, Tally};

/// A filter really fails if more than this share of its episodes do.
const REALLY_FAILS: f64 = 0.1;

pub(crate) fn run(output: &Output, quick: bool) -> Result<()> {
    #[cfg(not(feature = "hopper"))]
    eprintln!("leaving out the pendulums and the hopper, which need `cargo xtask mujoco`");
    let studies = [
        #[cfg(feature = "hopper")]
        Study::run::<SinglePendulum>(5, quick)?,
        #[cfg(feature = "hopper")]
        Study::run::<DoublePendulum>(5, quick)?,
        Study::run::<CartPole>(5, quick)?,
        Study::run::<Landing>(3, quick)?,
        #[cfg(feature = "hopper")]
        Study::run::<Hopping>(3, quick)?,
        Study::run::<Car>(3, quick)?,
        Study::run::<Quadrotor>(3, quick)?,
    ];
    let figure = Figure::grid(4, studies.iter().map(panel)).panel_size(210.0, 170.0);
    output.figure("ldm-filter", &figure)?;

    let (mut filters, mut defaults, mut comparison) = (Vec::new(), Vec::new(), Vec::new());
    for study in &studies {
        for trial in &study.trials {
            let Tally { episodes, failures, kept } = trial.real;
            let figures = [kept, trial.check.failure_share(), trial.check.kept];
            let filter = (study.name, trial.seed, trial.kind.name(), trial.level);
            filters.push((filter, episodes, failures, figures, !trial.check.passes()));
        }
        for fit in &study.fits {
            let Tally { episodes, failures, kept } = fit.real;
            let chosen = (fit.method.name(), fit.horizon, fit.level, fit.is_refused);
            defaults.push((study.name, fit.seed, chosen, episodes, failures, kept));
        }
        let ours = Tally::of(study.fits.iter().map(|fit| fit.real));
        let theirs =
            [Kind::Density, Kind::Neighbours].map(|kind| study.failures_at(kind, ours.kept));
        comparison.push((study.name, ours.kept, ours.failure_share(), theirs));
    }
    let head = ["plant", "seed", "filter", "level", "episodes", "failures", "kept"];
    let head = [&head[..], &["check_failures", "check_kept", "flagged"]].concat();
    output.table("filters", &head, filters)?;
    let head =
        ["plant", "seed", "method", "horizon", "level", "refused", "episodes", "failures", "kept"];
    output.table("defaults", &head, defaults)?;
    let head = ["plant", "kept", "ldm_failures", "density_failures", "neighbours_failures"];
    output.table("comparison", &head, comparison)?;

    let alarms = Kind::ALL.map(|kind| {
        let count = |fails: bool, flagged: bool| {
            let trials = studies.iter().flat_map(|study| &study.trials).filter(|t| t.kind == kind);
            trials
                .filter(|trial| (trial.real.failure_share() > REALLY_FAILS) == fails)
                .filter(|trial| trial.check.passes() != flagged)
                .count()
        };
        (
            kind.name(),
            [count(true, true), count(true, false), count(false, true), count(false, false)],
        )
    });
    output.table(
        "alarms",
        &["filter", "caught", "missed", "false_alarms", "rightly_passed"],
        alarms,
    )
}

fn panel(study: &Study) -> Panel {
    let colours = [Colour::Vermilion, Colour::Blue, Colour::Green];
    let layers = Kind::ALL.into_iter().zip(colours).rev().flat_map(|(kind, colour)| {
        let line = Layer::line(study.curve(kind)).label(kind.name()).colour(colour);
        [line, Layer::scatter(study.curve(kind)).colour(colour).size(4.0)]
    });
    let default = Tally::of(study.fits.iter().map(|fit| fit.real));
    let default = Layer::scatter([(default.kept, default.failure_share())]).colour(Colour::Black);
    Panel::new("share of actions kept", "share of episodes that fail")
        .title(study.name)
        .y_limits(-0.03, 1.03)
        .layers(layers)
        .layer(default.size(7.0).label("LDM, at the level that it chose"))
}
