//! One function, one set of noisy rows, and a search of the unit cube for the band's worst point.

use anyhow::Result;
use numerics::unobserved;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use regression::{Noise, Options, Region, Regressor};

pub(super) const DELTA: f64 = 0.01;
/// An interval of this many deviations fails at one given point with probability δ.
const POINTWISE: f64 = 2.576;
/// The search starts from this many points, and climbs from the worst few.
const SCATTERED: usize = 800;
const CLIMBS: usize = 4;
/// A climb's step along each axis starts at the first length, and halves down to the second.
const STEPS: (f64, f64) = (0.08, 0.002);

type Truth<'a> = &'a (dyn Fn(&[f64]) -> f64 + Sync);

pub(super) struct Trial<'a> {
    pub(super) truth: Truth<'a>,
    pub(super) features: usize,
    pub(super) rows: usize,
    pub(super) noise_sd: f64,
}

pub(super) struct Outcome {
    /// The largest error that was found, over the band's half-width there. Above 1 the band failed.
    pub(super) share_used: f64,
    /// Whether the usual interval, for one point at a time, held at the band's worst point.
    pub(super) pointwise_held: bool,
    pub(super) multiplier: f64,
}

/// The function's standard deviation over the cube.
pub(super) fn spread(truth: Truth, features: usize) -> f64 {
    let points: Vec<f64> =
        ChaCha8Rng::seed_from_u64(0).random_iter().take(10_000 * features).collect();
    let moment = |power| points.chunks(features).map(|x| truth(x).powi(power)).sum::<f64>() / 1e4;
    (moment(2) - moment(1).powi(2)).sqrt()
}

impl Trial<'_> {
    pub(super) fn run(&self, options: Options, seed: u64) -> Result<Outcome> {
        let Self { truth, features, rows, noise_sd } = *self;
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        // A drawn function has the first stream of the same seed.
        random.set_stream(1);
        let x: Vec<f64> = (0..rows * features).map(|_| random.random()).collect();
        let measure = |x| truth(x) + noise_sd * random.sample::<f64, _>(StandardNormal);
        let y: Vec<f64> = x.chunks(features).map(measure).collect();
        let model = Regressor::fit((&x, features), (&y, 1), options, &unobserved)?;
        let band = model.band(&Region { low: vec![0.0], high: vec![1.0], delta: DELTA })?;

        let worst_first = |points: &[f64]| -> Result<Vec<(f64, Vec<f64>)>> {
            let each = points.chunks(features).zip(band.bounds(points, &[])?);
            let share =
                each.map(|(x, at)| (2.0 * (truth(x) - at.mid()).abs() / at.width(), x.to_vec()));
            let mut shares: Vec<_> = share.collect();
            shares.sort_by(|a, b| b.0.total_cmp(&a.0));
            Ok(shares)
        };
        // Clamping puts some on the faces and edges, where a maximum often lies.
        let scattered =
            (0..SCATTERED * features).map(|_| random.random_range(-0.1..1.1_f64).clamp(0.0, 1.0));
        let mut starts = worst_first(&scattered.collect::<Vec<_>>())?;
        starts.dedup();
        let mut worst = starts[0].clone();
        for mut best in starts.into_iter().take(CLIMBS) {
            let mut step = STEPS.0;
            while step > STEPS.1 {
                match worst_first(&neighbours(&best.1, step))?.swap_remove(0) {
                    next if next.0 > best.0 => best = next,
                    _ => step /= 2.0,
                }
            }
            worst = if best.0 > worst.0 { best } else { worst };
        }
        let (share_used, at) = worst;
        let (mean, sd) = (model.predict(&at)?[0], model.deviations(&at, Noise::Excluded)?[0]);
        let pointwise_held = (truth(&at) - mean).abs() <= POINTWISE * sd;
        Ok(Outcome { share_used, pointwise_held, multiplier: band.outputs()[0].multiplier() })
    }
}

/// The points a `step` to either side along each axis, within the cube.
fn neighbours(x: &[f64], step: f64) -> Vec<f64> {
    let mut points = x.repeat(2 * x.len());
    for (index, point) in points.chunks_mut(x.len()).enumerate() {
        let moved = x[index / 2] + if index % 2 == 0 { step } else { -step };
        point[index / 2] = moved.clamp(0.0, 1.0);
    }
    points
}
