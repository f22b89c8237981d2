//! Learns the paper's plant while controlling it at 1 kHz, starting with no data.

#![expect(clippy::print_stdout, reason = "an example reports by printing")]

use std::sync::Arc;

use flc_controller::{Gains, Guarantee, Learning, Model, OnlineController, Tracking};
use formulas::TimeFormula;
use gp_core::Prior;
use kernels::{ControlAffineKernel, Kernel, Profile};
use numerics::{Constant, Plant, Rk4};
use plants::PaperPlant;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (noise, period) = (0.05, 1e-3);
    let kernel = |sd| Kernel::isotropic(Profile::SquaredExponential, sd, 3.0, 2);
    let prior = Prior::new(ControlAffineKernel::new(kernel(2.0)?, vec![kernel(5.0)?])?, noise)?
        .with_means(vec![Arc::new(Constant(0.0)), Arc::new(Constant(20.0))])?;
    let reference = Arc::new(TimeFormula::parse("2*sin(t)")?);
    let tracking = Tracking::single(reference, Gains { gain: 40.0, lambda: 1.0 });
    let learning = Learning::new(vec![0.003], std::f64::consts::TAU);
    let mut controller = OnlineController::new(Model::from_priors([prior])?, tracking, learning)?;

    let (mut x, mut rk4, mut random) = ([0.0, 2.0], Rk4::new(2), ChaCha8Rng::seed_from_u64(0));
    let mut worst = 0.0f64;
    for t in (0..20_000).map(|step| f64::from(step) * period) {
        worst = worst.max((x[0] - 2.0 * t.sin()).abs());
        let u = [controller.input(t, &x)?[0]];
        if controller.wants_measurement() {
            let mut y = [0.0];
            PaperPlant.highest_derivatives(&x, &u, &mut y);
            y[0] += noise * random.sample::<f64, _>(StandardNormal);
            controller.learn(&x, &u, &y)?;
        }
        if controller.guarantee() == Guarantee::Contradicted {
            return Err("the plant or the sensor has changed".into());
        }
        rk4.step(t, period, &mut x, |_, x, rates| PaperPlant.rates(x, &u, rates));
    }
    println!("{} measurements, and a worst error of {worst:.4}", controller.counts().measured);
    Ok(())
}

#[test]
fn it_runs_the_lines_that_the_manual_shows() {
    main().unwrap();
    let page = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/online.md");
    let page = std::fs::read_to_string(page).unwrap();
    let shown = page.split("```").nth(1).unwrap().lines().skip(1).map(str::trim);
    for line in shown.filter(|line| !line.starts_with("//")) {
        assert!(include_str!("online.rs").contains(line), "{line}");
    }
}
