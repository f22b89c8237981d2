//! Theorem 2 against SciPy, and the gaps against the posterior itself.

use std::f64::consts::TAU;

use flc_controller::{
    Controller, Gains, GapSettings, Gaps, Model, Sampling, Scenario, Task, TheoremTwo, simulate,
};
use gp_core::{Posterior, Prior, Rows, Shape, Solver, Trend};
use kernels::{ControlAffineKernel, Kernel, Profile};
use numerics::Interval;
use plants::PaperPlant;
use proptest::prelude::*;
use uniform_bounds::{Lipschitz, SeparateBands};

use crate::support::{constants, task};

/// The reference samples under their likelihood's hyperparameters, with the paper's Lemma 1.
fn reference_model() -> (Model, SeparateBands, Task) {
    let mut lines = include_str!("../../../gp-core/tests/reference/samples.csv").lines();
    let names: Vec<&str> = lines.next().unwrap().split(',').collect();
    let cells: Vec<Vec<f64>> =
        lines.map(|line| line.split(',').map(|cell| cell.parse().unwrap()).collect()).collect();
    let columns = |wanted: &[&str]| -> Vec<f64> {
        let place = |name| names.iter().position(|other| other == name).unwrap();
        cells.iter().flat_map(|row| wanted.iter().map(|name| row[place(name)])).collect()
    };
    let rows = Rows::new(2, 1, columns(&["x1", "x2"]), columns(&["u"]), columns(&["y"])).unwrap();
    let kernel = |sd, scale| Kernel::isotropic(Profile::SquaredExponential, sd, scale, 2).unwrap();
    let kernel =
        ControlAffineKernel::new(kernel(1.585, 2.669), vec![kernel(2.645, 1.541)]).unwrap();
    let prior = Prior::new(kernel, 0.502).unwrap().with_means(constants(&[0.0, 20.0])).unwrap();
    let posterior = Posterior::new(prior, rows).unwrap();
    let polar = (0..600).map(|k| (f64::from(k % 10 + 1) / 4.0, f64::from(k / 10) * TAU / 60.0));
    let disc: Vec<f64> = polar.flat_map(|(r, angle)| [r * angle.cos(), r * angle.sin()]).collect();
    let constants = Lipschitz::estimate(&posterior, &disc, &[2.06, 5.0]).unwrap();
    let bands = SeparateBands::new(&posterior, 5.0, 1e-4, 0.01, &constants).unwrap();
    let task = task(&["2*sin(t)"], 40.0, 1.0, TAU, Sampling::Continuous);
    (Model::new(vec![posterior]).unwrap(), bands, task)
}

#[test]
fn theorem_two_matches_scipy_and_holds_after_the_transient() {
    let (model, bands, task) = reference_model();
    let theorem = TheoremTwo::new(&model, &task.tracking, &bands).unwrap();
    assert!((theorem.eta() - 40.0 / 41.0).abs() < 1e-15);
    let radius = |t: f64| theorem.at(t, &task.tracking.state(2, t)).unwrap()[0].radius;
    let extreme = |sign: f64, hundredths: std::ops::Range<i32>| {
        let curve = hundredths.map(|k| f64::from(k) / 100.0).map(|t| (t, radius(t)));
        curve.max_by(|a, b| (sign * a.1).total_cmp(&(sign * b.1))).unwrap()
    };
    let (first, second, least) =
        (extreme(1.0, 0..629), extreme(1.0, 350..629), extreme(-1.0, 0..629));
    assert!((first.0 - 1.65).abs() < 0.05 && (first.1 - 0.60).abs() < 0.03, "{first:?}");
    assert!((second.0 - 4.4).abs() < 0.1, "{second:?}");
    assert!((least.1 - 0.023).abs() < 0.001, "{least:?}");

    let from_rest =
        Scenario { initial_error: vec![0.0, -2.0], ..Scenario::new(30.0, task.sampling) };
    let mut controller = Controller::new(&model, task.tracking.clone()).unwrap();
    let run = simulate(&PaperPlant, &mut controller, &from_rest).unwrap();
    let instants = run.times.iter().zip(run.states.chunks(2)).zip(&run.filtered_errors);
    let outside = instants.filter(|((t, x), r)| r.abs() > theorem.at(**t, x).unwrap()[0].radius);
    let last_outside = outside.map(|((t, _), _)| *t).fold(0.0, f64::max);
    assert!(0.0 < last_outside && last_outside < 0.2, "{last_outside}");
}

#[test]
fn the_papers_bound_on_the_feedback_fails() {
    let (model, bands, task) = reference_model();
    let eta = TheoremTwo::new(&model, &task.tracking, &bands).unwrap().eta();
    let (gains, error) = (Gains { gain: 40.0, lambda: 1.0 }, [1.0, -1.0]);
    let weigh = |weights: Vec<f64>| (weights[0] * error[0] + weights[1] * error[1]).abs();
    // (51) says that the first is at most the second.
    assert_eq!((weigh(gains.feedback(2)), gains.gain / eta * weigh(gains.filter(2))), (1.0, 0.0));
}

#[test]
fn a_map_follows_the_papers_formulas() {
    let (model, bands, task) = reference_model();
    let gaps =
        Gaps::new(&model, &task, GapSettings::default()).unwrap().with_bands(&bands).unwrap();
    let map = gaps.map(0.0, [1, 0], [Interval::new(2.0, 2.4), Interval::new(0.0, 0.2)], 3).unwrap();
    // The node x = (0.1, 2.4), where r = 0.5.
    let (x, reading) = ([0.1, 2.4], map.readings[0][7]);
    let rows = model.posteriors()[0].rows();
    let mut sizes: Vec<f64> = rows.u().iter().map(|u| u.abs()).collect();
    sizes.sort_by(f64::total_cmp);
    let quiet = rows.iter().filter(|(_, u, _)| u[0].abs() <= sizes[99]);
    let fill = quiet.map(|(z, ..)| (z[0] - x[0]).hypot(z[1] - x[1])).fold(f64::INFINITY, f64::min);
    let q = (0.25 * 40.0 * 0.5 - bands.gammas()[0]).powi(2) / (bands.beta() * 1.585f64.powi(2));
    assert!((reading.gap.rho - (fill / 2.669).powi(2) - (1.0 - q).ln()).abs() < 1e-9);
    assert!(gaps.map(0.0, [1, 1], [Interval::ZERO; 2], 3).is_err());
}

prop_compose! {
    /// Two first-order chains, with a periodic state, trends and any profile.
    fn chain()(
        profile in prop::sample::select(vec![Profile::SquaredExponential, Profile::Matern32, Profile::Matern52]),
        sizes in prop::collection::vec(0.3..3.0f64, 9),
        trend_sds in prop::collection::vec(prop_oneof![Just(0.0), 0.0..2.0f64], 3),
        noise in 0.01..0.5f64,
    ) -> Prior {
        let mut kernels = sizes.chunks(3).map(|size| {
            Kernel::new(profile, size[0], size[1..].to_vec()).unwrap().with_periods(&[Some(1.5), None]).unwrap()
        });
        let kernel = ControlAffineKernel::new(kernels.next().unwrap(), kernels.collect()).unwrap();
        let shapes = [(0, Shape::Constant), (0, Shape::Sign(1)), (2, Shape::Constant)];
        let trends = shapes.into_iter().zip(trend_sds).map(|((component, shape), sd)| Trend { component, shape, sd });
        Prior::new(kernel, noise).unwrap().with_trends(trends.collect()).unwrap()
    }
}

proptest! {
    #[test]
    fn readings_bound_the_posterior(
        priors in [chain(), chain()],
        rows in prop::collection::vec((prop::array::uniform2(-1.0..1.0f64), prop::array::uniform2(-4.0..4.0f64)), 0..25),
        x in prop::array::uniform2(-1.0..1.0f64),
        neighbours in 1..3usize,
        gain in 1.0..600.0f64,
    ) {
        let (states, inputs): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
        let rows = Rows::new(2, 2, states.concat(), inputs.concat(), vec![0.0; states.len()]).unwrap();
        let chains = priors.into_iter().zip([[0.0, 3.0, 1.0], [1.0, -1.0, 2.0]]).map(|(prior, means)| {
            Posterior::with_solver(prior.with_means(constants(&means)).unwrap(), rows.clone(), Solver::Dense).unwrap()
        });
        let model = Model::new(chains.collect()).unwrap();
        let task = task(&["0", "0"], gain, 1.0, 1.0, Sampling::Continuous);
        let gaps = Gaps::new(&model, &task, GapSettings { neighbours, ..GapSettings::default() }).unwrap();
        let mut controller = Controller::new(&model, task.tracking.clone()).unwrap();
        let input = controller.input(0.0, &x).map_or([f64::INFINITY; 2], |u| [u[0], u[1]]);
        for (function, reading) in gaps.at(0.0, &x).unwrap().into_iter().enumerate() {
            let (chain, component) = (function / 3, function % 3);
            let posterior = &model.posteriors()[chain];
            let band = uniform_bounds::JointBand::new(posterior, gaps.domain(), 0.005).unwrap();
            let predictions = posterior.predict(&x).unwrap();
            prop_assert!(predictions.at(0).sd(component) <= reading.sd_bound + 1e-9);
            prop_assert!(!reading.gap.rho.is_nan() && !reading.gap.theta.is_nan());
            let factor = [1.0, input[0].abs(), input[1].abs()][component];
            let error = factor * band.component_half_width(&predictions.at(0), component);
            prop_assert!(!reading.gap.suffices() || error <= gain * x[chain].abs() / 6.0 + 1e-6);
        }
    }
}
