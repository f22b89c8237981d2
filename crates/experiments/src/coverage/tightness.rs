//! The paper's example: each bound on |r| beside the least that a valid bound could be.

use std::time::Instant;

use anyhow::Result;
use figures::{Colour, Layer, Panel};
use flc_controller::{Band, Gains, Model, Sampling, Task, TheoremTwo, certify};
use gp_core::{Posterior, Rows, unobserved};
use numerics::{Plant, quantile};
use plants::{PaperPlant, SmoothDraw};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use rayon::prelude::*;

use crate::output::Output;
use crate::trial::{closed_loop, task};

const COLUMNS: [&str; 7] = [
    "seed",
    "theorem_2",
    "union",
    "calibrated",
    "limit",
    "true_plant",
    "seconds_to_fit_and_certify",
];
/// Posterior plants run for one period of the reference, in which they meet their worst.
const ONE_PERIOD: f64 = 6.5;

pub(super) fn run(output: &Output, quick: bool) -> Result<Panel> {
    let (seeds, plants) = if quick { (2, 10) } else { (40, 200) };
    let rows = (0..seeds).map(|seed| radii(seed, plants)).collect::<Result<Vec<_>>>()?;
    output.table("paper-radii", &COLUMNS, &rows)?;
    let column = |index: usize| rows.iter().map(move |row| row[index]);
    let finite = |index: usize| column(index).filter(|radius| radius.is_finite());
    let summary = (1..COLUMNS.len()).map(|index| {
        (
            COLUMNS[index],
            finite(index).count(),
            quantile(finite(index), 0.5),
            finite(index).fold(0.0, f64::max),
        )
    });
    output.table("paper-summary", &["column", "finite", "median", "largest"], summary)?;

    let names = ["Theorem 2", "union", "calibrated", "limit", "true plant"];
    let colours = [Colour::Orange, Colour::SkyBlue, Colour::Blue, Colour::Vermilion, Colour::Grey];
    let strip = |place: usize| {
        let spread = column(place + 1).enumerate().map(|(seed, radius)| {
            (place as f64 + 0.5 * (seed as f64 / seeds as f64 - 0.5), radius)
        });
        Layer::scatter(spread.filter(|point| point.1.is_finite())).colour(colours[place])
    };
    Ok(Panel::new("one dot per noise seed", "largest |r|")
        .title("The paper's example")
        .log_y()
        .x_categories(names)
        .layers((0..names.len()).map(strip)))
}

fn radii(seed: u64, plants: u64) -> Result<[f64; 7]> {
    let paper = task(&["2*sin(t)"], Gains { gain: 40.0, lambda: 1.0 }, 30.0, Sampling::Continuous)?;
    let started = Instant::now();
    let model = crate::paper::model(seed)?;
    let radius = |band| -> Result<f64> {
        let verdict = certify(&model, &Task { band, ..paper.clone() }, &unobserved)?;
        Ok(verdict.map_or(f64::INFINITY, |certificate| certificate.filtered_error[0]))
    };
    let calibrated = radius(Band::Calibrated)?;
    let seconds = started.elapsed().as_secs_f64();

    let period = Task { duration: ONE_PERIOD, ..paper.clone() };
    let worst = |draw| {
        Ok(closed_loop(
            &PosteriorPlant::new(&model.posteriors()[0], seed * plants + draw)?,
            &model,
            &period,
        )?
        .max_filtered_error[0])
    };
    let limit =
        quantile((0..plants).into_par_iter().map(worst).collect::<Result<Vec<f64>>>()?, 0.99);
    let truth = closed_loop(&PaperPlant, &model, &paper)?.max_filtered_error[0];
    Ok([
        seed as f64,
        theorem_two(&model, &period)?,
        radius(Band::Union)?,
        calibrated,
        limit,
        truth,
        seconds,
    ])
}

/// The largest radius (45) along the reference, with the paper's constants. It asks for α < η only there.
fn theorem_two(model: &Model, task: &Task) -> Result<f64> {
    let bands = crate::paper::bands(model)?;
    let theorem = TheoremTwo::new(model, &task.tracking, &bands)?;
    let times = (0..=200).map(|step| task.duration * f64::from(step) / 200.0);
    times
        .map(|t| Ok(theorem.at(t, &task.tracking.state(2, t))?[0].radius))
        .try_fold(0.0, |most, radius: Result<f64>| Ok(radius?.max(most)))
}

/// A draw from the posterior: one from the prior, plus the posterior mean of what it leaves unexplained.
struct PosteriorPlant {
    f: SmoothDraw,
    g: SmoothDraw,
    correction: Posterior,
}

impl PosteriorPlant {
    fn new(posterior: &Posterior, seed: u64) -> Result<Self> {
        let (prior, rows) = (posterior.prior(), posterior.rows());
        let draw = |kernel: &kernels::Kernel, seed| {
            SmoothDraw::new(2, kernel.sd(), kernel.lengthscales()[0], seed)
        };
        let (f, g) =
            (draw(prior.kernel().f(), 3 * seed), draw(&prior.kernel().g()[0], 3 * seed + 1));
        let normals = ChaCha8Rng::seed_from_u64(3 * seed + 2).sample_iter::<f64, _>(StandardNormal);
        let left = rows
            .iter()
            .zip(normals)
            .map(|((x, u, y), normal)| y - f.at(x) - g.at(x) * u[0] - prior.noise_sd() * normal);
        let correction = Posterior::new(
            prior.clone(),
            Rows::new(2, 1, rows.x().to_vec(), rows.u().to_vec(), left.collect())?,
        )?;
        Ok(Self { f, g, correction })
    }
}

impl Plant for PosteriorPlant {
    fn order(&self) -> usize {
        2
    }

    fn highest_derivatives(&self, x: &[f64], u: &[f64], out: &mut [f64]) {
        let mut means = [0.0; 2];
        let known = self.correction.means(x, &mut means).is_ok();
        out[0] = if known {
            means[0] + self.f.at(x) + (means[1] + self.g.at(x)) * u[0]
        } else {
            f64::NAN
        };
    }
}
