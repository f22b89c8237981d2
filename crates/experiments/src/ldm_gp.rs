//! The two papers joined: where a controller can stay while the Gaussian process is provably accurate.

#[path = "../../rhogap/examples/accurate_set/banded.rs"]
mod banded;

use anyhow::{Result, anyhow};
use figures::{Colour, Figure, Grid, HeatMap, Layer, Panel};
use ldm::{EnergyBound, Interval, Threshold};

use crate::output::Output;
use banded::{ACCURACY, Banded, REACH};

pub(crate) fn run(output: &Output, _quick: bool) -> Result<()> {
    let posterior = banded::learn().map_err(|error| anyhow!(error))?;
    let band = Banded::new(&posterior, 0.01).map_err(|error| anyhow!(error))?;
    let ldm = band.solve().map_err(|error| anyhow!(error))?;
    let narrowest = |x1: f64, x2: f64| {
        let at =
            |level: i32| band.upper_bound(&[x1, x2, 0.05 * f64::from(level)].map(Interval::point));
        (-10..=10).map(at).fold(f64::INFINITY, f64::min)
    };
    let value = |x1: f64, x2: f64| ldm.state_value(&[x1, x2]).unwrap_or(f64::INFINITY);

    let side = || (0..80).map(|i| (f64::from(i) + 0.5) * REACH / 40.0 - REACH);
    let states = || side().flat_map(|x1| side().map(move |x2| [x1, x2]));
    let accurate_now = states().filter(|x| narrowest(x[0], x[1]) <= ACCURACY).count() as f64
        * (REACH / 40.0).powi(2);
    let starts = states().filter(|x| value(x[0], x[1]) <= ACCURACY);
    let rollouts = starts
        .map(|x| banded::roll_out(&posterior, &ldm, x, 100).map_err(|error| anyhow!(error)))
        .collect::<Result<Vec<_>>>()?;
    let summary = [
        ("accuracy", ACCURACY),
        ("area accurate for one hold", accurate_now),
        ("area accurate for ever", ldm.admitted_volume(Threshold::from_energy(ACCURACY)?)),
        ("rollouts", rollouts.len() as f64),
        ("fallbacks", rollouts.iter().map(|rollout| rollout.fallbacks as f64).sum()),
        (
            "largest true model error",
            rollouts.iter().map(|rollout| rollout.model_error).fold(0.0, f64::max),
        ),
    ];
    output.table("summary", &["quantity", "value"], summary)?;

    let map = |title: &str, label: &str, function: &(dyn Fn(f64, f64) -> f64 + Sync)| {
        let grid = Grid::from_fn([-REACH, REACH], [-REACH, REACH], [160, 160], |x1, x2| {
            function(x1, x2).min(9.0)
        });
        Panel::new("x₁", "x₂")
            .title(title)
            .equal_scales()
            .layer(
                Layer::contours(&grid, [ACCURACY])
                    .colour(Colour::Black)
                    .label(format!("band of {ACCURACY}")),
            )
            .heat_map(
                HeatMap::new(grid).limits(0.0, 2.0 * ACCURACY).diverging(ACCURACY).label(label),
            )
    };
    let rows = posterior.rows().iter().map(|(x, ..)| (x[0], x[1]));
    let path = rollouts
        .iter()
        .skip(rollouts.len() / 2)
        .take(1)
        .flat_map(|rollout| rollout.states.iter().map(|x| (x[0], x[1])));
    let panels = [
        map("Accurate for one hold", "narrowest band", &narrowest)
            .layer(Layer::scatter(rows).colour(Colour::Black).size(1.5).opacity(0.4).label("data")),
        map("Accurate for ever", "LDM of the band", &value)
            .layer(Layer::line(path).colour(Colour::Green).label("true plant, pushed outward")),
    ];
    output.figure("ldm-gp", &Figure::grid(2, panels))
}
