//! The online controller. This is a binary of its own because it counts allocations.

use std::f64::consts::TAU;
use std::sync::Arc;

use flc_controller::{
    Gains, Guarantee, Learning, Model, Need, OnlineBand, OnlineController, Rejection, Sampling,
    Scenario, Tracking, Update, simulate,
};
use formulas::TimeFormula;
use gp_core::{Posterior, Prior};
use kernels::{ControlAffineKernel, Kernel, Profile};
use numerics::{Constant, Plant, Rk4};
use plants::{FnPlant, PaperPlant, TwoLinkArm};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

const PERIOD: f64 = 2e-3;

fn prior(sds: [f64; 2], means: &[f64], noise: f64) -> Prior {
    let inputs = means.len() - 1;
    let kernel = |sd| Kernel::isotropic(Profile::SquaredExponential, sd, 3.0, 2 * inputs).unwrap();
    let kernel = ControlAffineKernel::new(kernel(sds[0]), vec![kernel(sds[1]); inputs]).unwrap();
    let means = means.iter().map(|&mean| Arc::new(Constant(mean)) as _).collect();
    Prior::new(kernel, noise).unwrap().with_means(means).unwrap()
}

fn tracking(references: &[&str]) -> Tracking {
    Tracking {
        references: references
            .iter()
            .map(|r| Arc::new(TimeFormula::parse(r).unwrap()) as _)
            .collect(),
        gains: vec![Gains { gain: 40.0, lambda: 1.0 }; references.len()],
    }
}

fn learning(tolerance: f64, budget: usize) -> Learning {
    Learning { budget, ..Learning::new(vec![tolerance], TAU) }
}

/// A loop that allocates nothing of its own.
struct Rig {
    controller: OnlineController,
    t: f64,
    x: Vec<f64>,
    rk4: Rk4,
    random: ChaCha8Rng,
}

impl Rig {
    fn new(priors: Vec<Prior>, references: &[&str], learning: Learning) -> Self {
        let (model, tracking) = (Model::from_priors(priors).unwrap(), tracking(references));
        let x = tracking.state(2, 0.0);
        let controller = OnlineController::new(model, tracking, learning).unwrap();
        Self { controller, t: 0.0, rk4: Rk4::new(x.len()), x, random: ChaCha8Rng::seed_from_u64(1) }
    }

    fn paper(noise: f64, learning: Learning) -> Self {
        Self::new(vec![prior([2.0, 5.0], &[0.0, 20.0], noise)], &["2*sin(t)"], learning)
    }

    fn arm(tolerance: f64, budget: usize) -> Self {
        let priors = [[0.0, 2.5, -1.5], [0.0, -1.5, 7.5]].map(|m| prior([20.0, 0.5], &m, 0.05));
        let learning = Learning { budget, ..Learning::new(vec![tolerance; 2], TAU) };
        Self::new(priors.into(), &["0.5*sin(t)", "1 + 0.5*cos(t)"], learning)
    }

    /// Returns the number of measurements.
    fn run(&mut self, plant: &dyn Plant, duration: f64) -> u64 {
        let before = self.controller.counts().measured;
        let noise = self.controller.model().posteriors()[0].prior().noise_sd();
        let (mut u, mut y) = ([0.0; 2], [0.0; 2]);
        let (u, y) = (&mut u[..plant.chains()], &mut y[..plant.chains()]);
        for _ in 0..(duration / PERIOD) as usize {
            u.copy_from_slice(self.controller.input(self.t, &self.x).unwrap());
            if self.controller.wants_measurement() {
                plant.highest_derivatives(&self.x, u, y);
                y.iter_mut()
                    .for_each(|y| *y += noise * self.random.sample::<f64, _>(StandardNormal));
                self.controller.learn(&self.x, u, y).unwrap();
            }
            self.rk4.step(self.t, PERIOD, &mut self.x, |_, x, rates| plant.rates(x, u, rates));
            self.t += PERIOD;
        }
        self.controller.counts().measured - before
    }

    fn snapshot(&self) -> Vec<impl PartialEq + std::fmt::Debug + use<>> {
        let chains = self.controller.model().posteriors().iter();
        chains.map(|chain| (chain.rows().clone(), chain.predict(&self.x).unwrap())).collect()
    }
}

#[test]
fn it_meets_the_tolerance_and_then_stops_measuring() {
    let mut rig = Rig::paper(0.05, learning(0.003, 200));
    let noise = |t: f64, _: &[f64], out: &mut [f64]| {
        out[0] = 0.05 * ChaCha8Rng::seed_from_u64(t.to_bits()).sample::<f64, _>(StandardNormal);
    };
    let sampling = Sampling::Sampled { rate: 500.0, delay: 0.002 };
    let scenario =
        Scenario { measurement_noise: Some(&noise), ..Scenario::new(3.0 * TAU, sampling) };
    let run = simulate(&PaperPlant, &mut rig.controller, &scenario).unwrap();
    assert!(run.max_error[0] < 0.003, "{:?}", run.max_error);
    assert!(rig.controller.counts().measured < 200, "the budget must not be what stops it");
    assert!(rig.controller.within_allowance_since().is_some());
    assert!(rig.run(&PaperPlant, TAU) <= 2);
    assert_eq!(rig.controller.guarantee(), Guarantee::Unproven);
}

#[test]
fn an_arm_is_learned_by_the_same_code() {
    let mut rig = Rig::arm(0.005, 100);
    rig.run(&TwoLinkArm::default(), 2.0 * TAU);
    let desired = [0.5 * rig.t.sin(), 1.0 + 0.5 * rig.t.cos()];
    assert!((rig.x[0] - desired[0]).abs() < 0.005 && (rig.x[2] - desired[1]).abs() < 0.005);
    assert_eq!(rig.controller.counts().rejected, 0);
}

#[test]
fn measuring_ends_when_noise_puts_the_tolerance_out_of_reach() {
    let mut rig = Rig::paper(0.5, learning(1e-5, 40));
    let laps = [(); 5].map(|()| rig.run(&PaperPlant, TAU));
    assert!(laps[0] > 40 && laps[4] <= 2, "{laps:?}");
    assert_eq!(rig.controller.need(), Need::Budget);
}

#[test]
fn exchanges_allocate_nothing_and_leave_a_batch_fit() {
    let short = Learning { horizon: 1.0, ..learning(1e-4, 60) };
    let plants: [&dyn Plant; 2] = [&PaperPlant, &TwoLinkArm::default()];
    let rigs = || [Rig::paper(0.1, short.clone()), Rig::arm(1e-4, 40)];
    // The first large product on a thread gives faer its buffer.
    rigs().iter_mut().zip(plants).for_each(|(rig, plant)| _ = rig.run(plant, 1.0));
    for (mut rig, plant) in rigs().into_iter().zip(plants) {
        assert_eq!(allocation_counter::measure(|| _ = rig.run(plant, 12.0)).count_total, 0);
        assert!(rig.controller.counts().exchanged > 40, "{:?}", rig.controller.counts());
        for held in rig.controller.model().posteriors() {
            assert!(held.rows().len() <= 60);
            let batch = Posterior::new(held.prior().clone(), held.rows().clone()).unwrap();
            let [a, b] = [held, &batch].map(|model| model.predict(&rig.x).unwrap());
            let values = |p: gp_core::Prediction| [p.means(), p.covariances()].concat();
            for (a, b) in values(a.at(0)).iter().zip(values(b.at(0))) {
                assert!((a - b).abs() < 1e-6, "{a} {b}");
            }
        }
    }
}

#[test]
fn the_row_dropped_is_the_one_that_refitting_finds_least_useful() {
    // With a constant reference and no drift, every waypoint is x = (1, 0) with u = 0.
    let prior = prior([2.0, 5.0], &[0.0, 20.0], 0.3);
    let mut rig = Rig::new(vec![prior.clone()], &["1"], learning(0.01, 6));
    for _ in 0..60 {
        let [a, b, u] = [(); 3].map(|()| rig.random.random_range(-1.0..1.0));
        let x = [4.0 * a, 4.0 * b];
        let mut all = rig.controller.model().posteriors()[0].clone();
        all.add(&x, &[u], 20.0 * u).unwrap();
        rig.controller.learn(&x, &[u], &[20.0 * u]).unwrap();
        let cost = |rows: &gp_core::Rows| {
            let model = Posterior::new(prior.clone(), rows.clone()).unwrap();
            let at = model.predict(&[1.0, 0.0, x[0], x[1]]).unwrap();
            32.0 * at.at(0).sd(0).powi(2) + at.at(1).sd_at(&[u]).powi(2)
        };
        if all.rows().len() == 7 {
            let without = |row| cost(&all.rows().select((0..7).filter(|&other| other != row)));
            let best = (0..7).map(without).fold(f64::INFINITY, f64::min);
            assert!(cost(rig.controller.model().posteriors()[0].rows()) < best * (1.0 + 1e-8));
        }
    }
    assert!(rig.controller.counts().exchanged > 5);
}

#[test]
fn a_bad_measurement_leaves_every_chain_as_it_was() {
    let mut rig = Rig::arm(1e-4, 30);
    rig.run(&TwoLinkArm::default(), 1.0);
    let (before, u, mut y) = (rig.snapshot(), [3.0, 1.5], [0.0; 2]);
    TwoLinkArm::default().highest_derivatives(&rig.x, &u, &mut y);
    let mut offer = |u: [f64; 2], y: [f64; 2]| match rig.controller.learn(&rig.x, &u, &y).unwrap() {
        Update::Rejected(rejection) => rejection,
        other => panic!("{other:?}"),
    };
    assert_eq!(offer(u, [y[0], f64::NAN]), Rejection::NotFinite);
    assert_eq!(offer([f64::INFINITY, 0.0], y), Rejection::NotFinite);
    assert_eq!(offer([1e12, 0.0], y), Rejection::InputTooLarge);
    assert!(matches!(offer(u, [y[0], 1e3]), Rejection::Outlier { chain: 1, .. }));
    assert!(rig.controller.learn(&rig.x, &u, &[0.0]).is_err());
    assert_eq!(rig.snapshot(), before);
}

#[test]
fn the_gain_never_falls_below_its_floor() {
    // One row fills the budget, so the row that is dropped moves μ_g too.
    let mut rig = Rig::new(vec![prior([0.3, 2.0], &[0.0, 1.0], 0.3)], &["0"], learning(0.01, 1));
    let (mut singular, mut lowest) = (0, f64::INFINITY);
    for step in 0..400 {
        let (u, g) = (0.3 * 1.01f64.powi(step), rig.random.random_range(-0.2..0.4));
        let before = rig.snapshot();
        let update = rig.controller.learn(&[0.0; 2], &[u], &[g * u]).unwrap();
        if let Update::Rejected(Rejection::Singular { .. }) = update {
            singular += 1;
            assert_eq!(rig.snapshot(), before);
        }
        let at = rig.controller.model().posteriors()[0].predict(&[0.0; 2]).unwrap();
        lowest = lowest.min(at.at(0).mean(1));
    }
    assert!(singular > 10 && (0.1..0.12).contains(&lowest), "{singular} {lowest}");
}

#[test]
fn a_changed_plant_is_reported_and_can_be_learned_again() {
    let mut rig = Rig::paper(0.05, learning(0.003, 200));
    rig.run(&PaperPlant, 2.0 * TAU);
    rig.controller.learn(&rig.x, &[0.0], &[99.0]).unwrap();
    assert_eq!(rig.run(&PaperPlant, 0.1), 1, "a glitch gets one second opinion");
    assert_eq!(rig.controller.guarantee(), Guarantee::Unproven);

    let loaded = FnPlant::new(2, |x: &[f64]| -1.0 - x[0].sin(), |_: &[f64]| 20.0);
    rig.run(&loaded, 0.5);
    assert_eq!(rig.controller.guarantee(), Guarantee::Contradicted);
    assert!(rig.run(&loaded, TAU) <= 33);
    rig.controller.forget().unwrap();
    rig.run(&loaded, 2.0 * TAU);
    assert_eq!(rig.controller.guarantee(), Guarantee::Unproven);
    assert!((rig.x[0] - 2.0 * rig.t.sin()).abs() < 0.003);
}

#[test]
fn the_proven_band_survives_rows_chosen_by_their_noise() {
    // f = 0 and g = 20, so B = 0. Only measurements whose noise is above one deviation arrive.
    let band = OnlineBand::Rkhs { norm_bound: 0.0, noise_bound: None, delta: 0.01 };
    let prior = prior([2.0, 5.0], &[0.0, 20.0], 0.1);
    let mut rig = Rig::new(vec![prior], &["0"], Learning { band, ..learning(0.01, 100) });
    let mut worst = 0.0f64;
    for _ in 0..800 {
        let noise: f64 = rig.random.sample(StandardNormal);
        let y = if noise > 1.0 { 0.1 * noise } else { f64::NAN };
        rig.controller.learn(&[0.0; 2], &[0.0], &[y]).unwrap();
        let u = rig.controller.input(0.0, &[0.0; 2]).unwrap()[0];
        let at = rig.controller.model().posteriors()[0].predict(&[0.0; 2]).unwrap();
        assert!((at.at(0).mean_at(&[u]) - 20.0 * u).abs() <= rig.controller.bands()[0]);
        worst = worst.max(at.at(0).mean(0) / at.at(0).sd(0));
    }
    assert!(worst > 10.0, "a band that ignored the discards would have failed: {worst}");
    assert_eq!(rig.controller.guarantee(), Guarantee::Holds);
}

#[test]
fn senseless_settings_are_refused() {
    let refused = |noise, learning| {
        let model = Model::from_priors([prior([2.0, 5.0], &[0.0, 20.0], noise)]).unwrap();
        OnlineController::new(model, tracking(&["0"]), learning).unwrap_err().to_string()
    };
    assert!(refused(0.1, learning(0.01, 0)).contains("budget"));
    assert!(refused(0.1, learning(0.01, usize::MAX)).contains("budget"));
    assert!(refused(0.1, learning(f64::NAN, 9)).contains("tolerance"));
    assert!(refused(0.0, learning(0.01, 9)).contains("noise"));
    let shaken = Learning { disturbance: vec![0.5], ..learning(0.01, 9) };
    assert!(refused(0.1, shaken).contains("disturbance"));
}
