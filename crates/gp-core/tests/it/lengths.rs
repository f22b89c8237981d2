//! Every method gives an error or NaN exactly when a slice or an index doesn't fit.

use gp_core::{FitOptions, Guards, Posterior, Rows, Shape, Solver, Trend, fit, unobserved};
use kernels::Profile;
use proptest::prelude::*;

use crate::support::{constants, prior, random_rows};

/// One input, so two components. The rank drops unless `solver` forbids it.
fn posterior(states: usize, solver: Solver) -> Posterior {
    let prior = prior(Profile::SquaredExponential, states, 1, 9.0, 0.1, true);
    Posterior::with_solver(prior, random_rows(ROWS, states, 1, 0.1, 0), solver).unwrap()
}

const ROWS: usize = 120;

fn index() -> impl Strategy<Value = usize> {
    prop_oneof![8 => 0..4usize, 1 => Just(ROWS), 1 => Just(usize::MAX)]
}

proptest! {
    #[test]
    fn predictions([point, a, b] in [index(), index(), index()], inputs in 0..3usize) {
        let predictions = posterior(1, Solver::Dense).predict(&[0.1, 0.2]).unwrap();
        prop_assert_eq!(predictions.get(point).is_some(), point < 2);
        let (at, u) = (predictions.at(point), vec![1.0; inputs]);
        for value in [at.mean(a), at.sd(a), at.mean_error(a)] {
            prop_assert_eq!(value.is_nan(), point >= 2 || a >= 2);
        }
        prop_assert_eq!(at.covariance(a, b).is_nan(), point >= 2 || a >= 2 || b >= 2);
        for value in [at.mean_at(&u), at.sd_at(&u), at.mean_error_at(&u)] {
            prop_assert_eq!(value.is_nan(), point >= 2 || inputs != 1);
        }
        prop_assert!(at.sd_at(&[f64::NAN]).is_nan());
    }

    #[test]
    fn queries_and_updates(
        (states, other_states) in (1..3usize, 1..3usize),
        solver in prop_oneof![Just(Solver::Dense), Just(Solver::Automatic)],
        [x, weights, out] in [0..4usize, 1..4usize, 1..4usize],
        index in index(),
    ) {
        let mut model = posterior(states, solver);
        let (whole, one, dense) = (x % states == 0, x == states, model.rank().is_none());
        let (x, w) = (vec![0.1; x], vec![1.0; weights]);
        prop_assert_eq!(model.predict(&x).is_ok(), whole);
        prop_assert_eq!(model.predict_refined(&x).is_ok(), whole);
        prop_assert_eq!(model.mean_gradients(&x).is_ok(), one);
        prop_assert_eq!(model.variance_gradients(&x).is_ok(), one);
        prop_assert_eq!(model.means(&x, &mut vec![0.0; out]).is_ok(), one && out == 2);
        let mut workspace = posterior(other_states, Solver::Dense).workspace();
        workspace.reserve(index);
        prop_assert_eq!(model.predict_into(&x, &mut workspace).is_ok(), one && states == other_states);

        let joint = model.joint(&x).and_then(|joint| joint.covariances(index, &w, &mut vec![0.0; 2 * out]));
        prop_assert_eq!(joint.is_ok(), x.len() == out * states && index < out && weights == 2);
        prop_assert_eq!(model.prior().covariance((&x, &w), (&x, &w)).is_ok(), one && weights == 2);
        let mut column = vec![0.0; ROWS + out - 2];
        let filled = model.row_covariances((&x, &w), &mut column, &mut Vec::new());
        prop_assert_eq!(filled.is_ok(), dense && one && weights == 2 && out == 2);
        prop_assert_eq!(model.solve(&mut column).is_ok(), dense && out == 2);

        prop_assert_eq!(model.rows().select([index]).len(), usize::from(index < ROWS));
        prop_assert_eq!(model.reserve(index).is_ok(), dense && index != usize::MAX);
        prop_assert_eq!(model.remove(index).is_ok(), index < ROWS);
        prop_assert_eq!(model.add(&x, &w, 0.0).is_ok(), one && weights == 1);
    }

    #[test]
    fn constructors([x, u, y, means, periods] in [0..4usize, 0..4usize, 0..3usize, 0..4usize, 0..3usize], index in index()) {
        let rows = Rows::new(1, index, vec![0.0; x], vec![0.0; u], vec![0.0; y]);
        prop_assert_eq!(rows.is_ok(), index <= 16 && x == y && u == index * y);
        let prior = prior(Profile::Matern32, 1, 1, 1.0, 0.1, false);
        if let Ok(rows) = rows {
            prop_assert_eq!(Posterior::new(prior.clone(), rows).is_ok(), index == 1);
        }
        let zeros = constants(&vec![0.0; means]);
        prop_assert_eq!(prior.clone().with_means(zeros.clone()).is_ok(), means == 2);
        let trend = Trend { component: index, shape: Shape::Sign(x), sd: 1.0 };
        prop_assert_eq!(prior.with_trends(vec![trend]).is_ok(), index < 2 && x == 0);
        let options = FitOptions::guarded(Guards::default().with_friction_states(vec![index]))
            .with_means(zeros)
            .with_periods(vec![None; periods]);
        let fitted = fit(random_rows(8, 1, 1, 0.1, 0), &options, &unobserved);
        prop_assert_eq!(fitted.is_ok(), index == 0 && means % 2 == 0 && periods < 2);
    }
}
