//! A long run at 1 kHz with a budget of 200 rows: drift, memory and latency.

use std::time::Instant;

use anyhow::Result;
use cpu_time::ThreadTime;
use flc_controller::{Learning, OnlineController};
use gp_core::{Posterior, Solver};
use numerics::{Plant, Rk4};
use plants::PaperPlant;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use super::setup::{tracking, untaught};
use crate::output::Output;

const PERIOD: f64 = 1e-3;
const NOISE: f64 = 0.1;

pub(super) fn run(output: &Output, steps: usize) -> Result<()> {
    // A reference that never repeats and a tolerance out of reach keep rows changing to the end.
    let tracking = tracking("1.5*sin(t) + sin(0.37*sqrt(2)*t)")?;
    let mut x = tracking.state(2, 0.0);
    let mut controller =
        OnlineController::new(untaught(NOISE)?, tracking, Learning::new(vec![1e-4], 2.0))?;
    let (mut rk4, mut random) = (Rk4::new(2), ChaCha8Rng::seed_from_u64(0));
    let (mut cpu, mut wall) = (vec![f64::NAN; steps], vec![f64::NAN; steps]);
    let mut progress = Vec::new();
    for step in 0..steps {
        let t = step as f64 * PERIOD;
        let (cpu_clock, wall_clock) = (ThreadTime::try_now()?, Instant::now());
        let u = [controller.input(t, &x)?[0]];
        if controller.wants_measurement() {
            let mut y = [0.0];
            PaperPlant.highest_derivatives(&x, &u, &mut y);
            y[0] += NOISE * random.sample::<f64, _>(StandardNormal);
            controller.learn(&x, &u, &y)?;
        }
        wall[step] = 1e6 * wall_clock.elapsed().as_secs_f64();
        cpu[step] = 1e6 * cpu_clock.try_elapsed()?.as_secs_f64();
        rk4.step(t, PERIOD, &mut x, |_, x, rates| PaperPlant.rates(x, &u, rates));
        if (step + 1) % (steps / 10) == 0 {
            let (held, counts) = (&controller.model().posteriors()[0], controller.counts());
            let memory = memory_stats::memory_stats().map(|memory| memory.physical_mem / 1024);
            let counts = [counts.measured, counts.exchanged, counts.rejected];
            progress.push((step + 1, held.rows().len(), counts, drift(held)?, memory));
        }
    }
    let columns = [
        "steps",
        "rows",
        "measured",
        "exchanged",
        "rejected",
        "mean_drift",
        "sd_drift",
        "resident_kib",
    ];
    output.table("endurance", &columns, progress)?;
    let latencies = [("thread CPU", cpu), ("wall", wall)].map(|(clock, mut times)| {
        times.sort_by(f64::total_cmp);
        let quantiles = [0.5, 0.99, 0.9999, 1.0].map(|q| times[(q * (steps - 1) as f64) as usize]);
        (clock, quantiles, times.iter().filter(|&&time| time > 1e6 * PERIOD).count())
    });
    let columns = ["clock", "median_us", "p99_us", "p99.99_us", "worst_us", "steps_over_1ms"];
    output.table("latency", &columns, latencies)
}

/// The largest differences from a batch fit in the means and deviations of f and g, on a grid.
fn drift(held: &Posterior) -> Result<[f64; 2]> {
    let batch = Posterior::with_solver(held.prior().clone(), held.rows().clone(), Solver::Dense)?;
    let grid: Vec<f64> = (0..49).flat_map(|i| [i / 7 - 3, i % 7 - 3]).map(f64::from).collect();
    let mut largest = [0.0f64; 2];
    for (a, b) in held.predict_refined(&grid)?.iter().zip(batch.predict_refined(&grid)?.iter()) {
        for component in 0..2 {
            largest[0] = largest[0].max((a.mean(component) - b.mean(component)).abs());
            largest[1] = largest[1].max((a.sd(component) - b.sd(component)).abs());
        }
    }
    Ok(largest)
}
