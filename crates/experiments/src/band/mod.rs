//! How often a regressor's band holds everywhere on its box.

mod functions;
mod trial;

use anyhow::Result;
use figures::{Colour, Figure, Layer, Panel};
use numerics::{quantile, quantile_of_sorted};
use plants::SmoothDraw;
use rayon::prelude::*;
use regression::{Hyperparameters, Options};

use crate::output::Output;
use functions::FIXED;
use trial::{DELTA, Outcome, Trial, spread};

/// On the unit cube, this leaves every point within the 1.5 length scales where a `SmoothDraw` is exact.
const LENGTH_SCALE: f64 = 1.0 / 3.0;
/// The noise's deviation over the function's.
const NOISE: f64 = 0.05;
const ROWS_PER_FEATURE: usize = 50;

struct Case {
    name: String,
    outcomes: Vec<Outcome>,
}

pub(crate) fn run(output: &Output, quick: bool) -> Result<()> {
    let (draws, seeds) = if quick { (10, 3) } else { (1000, 100) };
    let drawn = (1..=4).map(|features| drawn(features, draws)).collect::<Result<Vec<_>>>()?;
    let fixed = FIXED.iter().map(|&(name, features, rows, truth)| {
        let noise_sd = NOISE * spread(&truth, features);
        let trial = Trial { truth: &truth, features, rows, noise_sd };
        let outcomes = (0..seeds).into_par_iter().map(|seed| trial.run(Options::default(), seed));
        Ok(Case { name: name.into(), outcomes: outcomes.collect::<Result<_>>()? })
    });
    let fixed = fixed.collect::<Result<Vec<_>>>()?;
    let columns = [
        "case",
        "trials",
        "band_held",
        "pointwise_held",
        "median_share_used",
        "quantile_share_used",
        "largest_share_used",
        "median_multiplier",
    ];
    output.table("band", &columns, drawn.iter().chain(&fixed).map(Case::row))?;
    let trials = drawn.iter().chain(&fixed).flat_map(|case| {
        case.outcomes.iter().enumerate().map(|(seed, own)| (&case.name, seed, own.share_used))
    });
    output.table("trials", &["case", "seed", "share_used"], trials)?;
    let panels =
        [panel("Drawn from the prior", &drawn), panel("Fixed, with everything fitted", &fixed)];
    output.figure("band", &Figure::grid(2, panels))
}

fn drawn(features: usize, draws: u64) -> Result<Case> {
    let known =
        Hyperparameters { signal_sd: 1.0, length_scale: vec![LENGTH_SCALE], noise_sd: NOISE };
    let outcomes = (0..draws).into_par_iter().map(|seed| {
        let draw = SmoothDraw::new(features, 1.0, LENGTH_SCALE, seed);
        let truth = |x: &[f64]| draw.at(&x.iter().map(|x| x - 0.5).collect::<Vec<_>>());
        let trial =
            Trial { truth: &truth, features, rows: ROWS_PER_FEATURE * features, noise_sd: NOISE };
        trial.run(Options::given(known.clone()), seed)
    });
    Ok(Case { name: format!("{features}D"), outcomes: outcomes.collect::<Result<_>>()? })
}

impl Case {
    fn shares(&self) -> Vec<f64> {
        let mut shares: Vec<f64> = self.outcomes.iter().map(|own| own.share_used).collect();
        shares.sort_by(f64::total_cmp);
        shares
    }

    fn row(&self) -> (&str, usize, usize, usize, f64, f64, f64, f64) {
        let (shares, each) = (self.shares(), || self.outcomes.iter());
        let [median, high, largest] =
            [0.5, 1.0 - DELTA, 1.0].map(|at| quantile_of_sorted(&shares, at));
        let held = shares.iter().filter(|&&share| share <= 1.0).count();
        let pointwise = each().filter(|own| own.pointwise_held).count();
        let multiplier = quantile(each().map(|own| own.multiplier), 0.5);
        (&self.name, shares.len(), held, pointwise, median, high, largest, multiplier)
    }
}

fn panel(title: &str, cases: &[Case]) -> Panel {
    let curves = cases.iter().map(|case| {
        let percent = |count: usize| 100.0 * count as f64 / case.outcomes.len() as f64;
        Layer::line(case.shares().into_iter().zip((1..).map(percent))).label(&case.name)
    });
    Panel::new("largest error on the box, over the band's half-width", "trials at or below (%)")
        .title(title)
        .x_limits(0.0, 1.5)
        .layers(curves)
        .layer(Layer::vertical(1.0).colour(Colour::Grey).dashed())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_band_holds_drawn_functions_where_pointwise_intervals_do_not() -> Result<()> {
        let case = drawn(2, 60)?;
        let (_, trials, held, pointwise, median, ..) = case.row();
        assert!(held == trials && pointwise < 55 && median > 0.2, "{held} {pointwise} {median}");
        Ok(())
    }
}
