//! How tight certificates are, and how often they are violated.

mod drawn;
mod fixed;
mod rigs;
mod tightness;

use anyhow::Result;
use figures::{Colour, Figure, Layer, Panel};

use crate::output::Output;
use crate::trial::Tally;

pub(crate) fn run(output: &Output, quick: bool) -> Result<()> {
    rigs::run(output, quick)?;
    let radii = tightness::run(output, quick)?;
    let rates = drawn::run(output, quick)?;
    output.figure("coverage", &Figure::grid(2, [radii, violation_rates(&rates)]))?;
    fixed::run(output, quick)
}

fn violation_rates(cases: &[(String, f64, Tally)]) -> Panel {
    let percent = |place: usize, tally: &Tally| {
        let (low, high) = tally.interval();
        (
            place as f64,
            100.0 * tally.violated as f64 / tally.certified as f64,
            100.0 * low,
            100.0 * high,
        )
    };
    let places = || cases.iter().enumerate();
    Panel::new("band and δ", "certificates violated (%)")
        .title("Plants drawn from the prior")
        .x_categories(cases.iter().map(|case| case.0.clone()))
        .layer(
            Layer::scatter(places().map(|(place, case)| (place as f64, 100.0 * case.1)))
                .colour(Colour::Vermilion)
                .size(8.0)
                .label("promised: δ"),
        )
        .layer(
            Layer::error_bars(places().map(|(place, case)| percent(place, &case.2)))
                .colour(Colour::Blue)
                .label("measured, 95% interval"),
        )
}
