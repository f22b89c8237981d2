//! A control step with variances allocates nothing. The counting allocator needs a binary of its own.

use std::sync::Arc;

use flc_controller::{Controller, Gains, Model, Sampling, Spline, Task, Tracking};
use gp_core::{Posterior, Prior, Rows, Shape, Solver, Trend};
use kernels::{ControlAffineKernel, Kernel, Profile};
use numerics::Constant;
use plants::PaperPlant;

fn posterior(solver: Solver) -> Posterior {
    let kernel =
        |sd, length| Kernel::isotropic(Profile::SquaredExponential, sd, length, 2).unwrap();
    let kernel = ControlAffineKernel::new(kernel(1.6, 2.7), vec![kernel(2.6, 1.5)]).unwrap();
    let means = [0.0, PaperPlant::PRIOR_G].map(|mean| Arc::new(Constant(mean)) as _);
    let friction = Trend { component: 0, shape: Shape::Sign(1), sd: 1.0 };
    let prior = Prior::new(kernel, PaperPlant::NOISE_SD).unwrap();
    let prior = prior.with_means(means.into()).unwrap().with_trends(vec![friction]).unwrap();
    let table = PaperPlant::training_data(0);
    Posterior::with_solver(prior, Rows::new(2, 1, table.x, table.u, table.y).unwrap(), solver)
        .unwrap()
}

#[test]
fn a_control_step_with_variances_allocates_nothing() {
    for (solver, reduced) in [(Solver::Automatic, true), (Solver::Dense, false)] {
        let model = Model::new(vec![posterior(solver)]).unwrap();
        let posterior = &model.posteriors()[0];
        assert_eq!(posterior.rank().is_some(), reduced);
        let reference = Spline::new(&[0.0, 1.0, 2.0, 3.0], &[0.0, 1.7, 1.8, 0.3], 2).unwrap();
        let tracking = Tracking::single(Arc::new(reference), Gains { gain: 40.0, lambda: 1.0 });
        let task = Task::new(tracking.clone(), 3.0, Sampling::Sampled { rate: 50.0, delay: 0.05 });
        let task = Task { observer: vec![90.0], input_limit: vec![0.3.into()], ..task };
        let mut from_positions = Controller::for_task(&model, &task).unwrap();
        let mut controller = Controller::new(&model, tracking).unwrap();
        let mut workspace = posterior.workspace();
        // The workspace grows on first use.
        posterior.predict_into(&[0.0, 0.0], &mut workspace).unwrap();

        let counted = allocation_counter::measure(|| {
            // A spiral from inside the data to far outside it.
            for t in (0..100).map(|step| 0.03 * f64::from(step)) {
                let x = [3.0 * t * (9.0 * t).sin(), 3.0 * t * (9.0 * t).cos()];
                let input = controller.input(t, &x).unwrap();
                assert!(posterior.predict_into(&x, &mut workspace).unwrap().sd_at(input) > 0.0);
                assert!(from_positions.step(&x[..1]).unwrap()[0].abs() <= 0.3);
            }
            from_positions.reset();
        });
        assert_eq!(counted.count_total, 0, "{solver:?}");
    }
}
