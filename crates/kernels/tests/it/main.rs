//! One conformance suite that every profile passes, with and without periodic states.

mod lengths;

use kernels::{ControlAffineKernel, Kernel, KernelError, Profile};
use proptest::collection::vec;
use proptest::prelude::*;

const PROFILES: [Profile; 3] = [Profile::SquaredExponential, Profile::Matern32, Profile::Matern52];

/// A kernel, a point, and up to 70 centres.
fn cases() -> impl Strategy<Value = (Kernel, Vec<f64>, Vec<f64>)> {
    (1..5usize, 0..70usize).prop_flat_map(|(states, count)| {
        let periods = vec(proptest::option::weighted(0.3, 1.0..9.0), states);
        let kernel = (0..3usize, 0.1..5.0, vec(0.2..4.0, states), periods).prop_map(
            |(profile, sd, scales, periods)| {
                Kernel::new(PROFILES[profile], sd, scales).unwrap().with_periods(&periods).unwrap()
            },
        );
        (kernel, vec(-3.0..3.0, states), vec(-3.0..3.0, states * count))
    })
}

fn weights(count: usize) -> Vec<f64> {
    (0..count).map(|j| (1.7 * j as f64).cos()).collect()
}

fn scalar_sum(kernel: &Kernel, points: &[f64], x: &[f64]) -> f64 {
    let centres = points.chunks(x.len());
    weights(centres.len()).iter().zip(centres).map(|(w, c)| w * kernel.value(x, c)).sum()
}

/// The prior deviation of Σ wⱼ h(xⱼ).
fn functional_sd(kernel: &Kernel, terms: &[(f64, Vec<f64>)]) -> f64 {
    let pairs =
        terms.iter().flat_map(|a| terms.iter().map(move |b| a.0 * b.0 * kernel.value(&a.1, &b.1)));
    pairs.sum::<f64>().max(0.0).sqrt()
}

fn moved(x: &[f64], state: usize, step: f64) -> Vec<f64> {
    let mut x = x.to_vec();
    x[state] += step;
    x
}

proptest! {
    #[test]
    fn the_vectorised_path_equals_the_scalar_formula((kernel, x, points) in cases()) {
        let centres = kernel.centres(&points);
        let mut row = vec![f64::NAN; centres.len()];
        kernel.row(&centres, &x, &mut row);
        for (value, centre) in row.iter().zip(points.chunks(x.len())) {
            prop_assert!((value - kernel.value(&x, centre)).abs() < 1e-14 * kernel.variance());
        }
        let sum = kernel.weighted_sum(&centres, &x, &weights(row.len()));
        prop_assert!((sum - scalar_sum(&kernel, &points, &x)).abs() < 1e-11);
    }

    #[test]
    fn gram_matrices_are_positive_semidefinite((kernel, x, points) in cases()) {
        let composite = ControlAffineKernel::new(kernel.clone(), vec![kernel]).unwrap();
        let rows: Vec<_> = points.chunks(x.len()).collect();
        let inputs = weights(rows.len());
        // Elimination keeps positive pivots exactly when the matrix is positive definite.
        let entry = |i: usize, j: usize| composite.value((rows[i], &inputs[i..=i]), (rows[j], &inputs[j..=j]));
        let mut gram: Vec<Vec<f64>> = (0..rows.len()).map(|i| (0..rows.len()).map(|j| entry(i, j)).collect()).collect();
        for k in 0..rows.len() {
            let pivot_row = gram[k].clone();
            let pivot = pivot_row[k] + 1e-9;
            prop_assert!(pivot > 0.0);
            for row in &mut gram[k + 1..] {
                let factor = row[k] / pivot;
                row.iter_mut().zip(&pivot_row).for_each(|(a, b)| *a -= factor * b);
            }
        }
    }

    #[test]
    fn derivatives_equal_finite_differences((kernel, x, points) in cases()) {
        let (centres, step) = (kernel.centres(&points), 1e-6);
        let (mut gradient, mut by_parameter) = (x.clone(), vec![0.0; x.len() + 1]);
        kernel.weighted_gradient(&centres, &x, &weights(centres.len()), &mut gradient);
        kernel.add_parameter_gradient(&centres, &x, &weights(centres.len()), &mut by_parameter);
        prop_assert!((by_parameter[0] - 2.0 * scalar_sum(&kernel, &points, &x)).abs() < 1e-10);
        for state in 0..x.len() {
            let at = |step| scalar_sum(&kernel, &points, &moved(&x, state, step));
            prop_assert!((gradient[state] - (at(step) - at(-step)) / (2.0 * step)).abs() < 1e-5);
            let stretched = |step: f64| {
                let mut scales = kernel.lengthscales().to_vec();
                scales[state] *= step.exp();
                let other = Kernel::new(kernel.profile(), kernel.sd(), scales).unwrap();
                scalar_sum(&other.with_periods(kernel.periods()).unwrap(), &points, &x)
            };
            prop_assert!((by_parameter[state + 1] - (stretched(step) - stretched(-step)) / (2.0 * step)).abs() < 1e-5);
        }
    }

    #[test]
    fn lipschitz_constants_hold((kernel, x, points) in cases(), step in 1e-3..1.0f64) {
        let near = moved(&x, 0, step);
        for centre in points.chunks(x.len()) {
            prop_assert!((kernel.value(&x, centre) - kernel.value(&near, centre)).abs() <= kernel.lipschitz() * step);
        }
        prop_assert!(functional_sd(&kernel, &[(1.0, x), (-1.0, near)]) <= kernel.increment_constant() * step * (1.0 + 1e-6));
    }

    #[test]
    fn interpolation_errors_are_bounded((kernel, x, _) in cases(), spacing in 0.05..3.0f64, share in 0.0..1.0f64) {
        let terms = [(1.0 - share, x.clone()), (share, moved(&x, 0, spacing)), (-1.0, moved(&x, 0, share * spacing))];
        prop_assert!(functional_sd(&kernel, &terms) <= kernel.interpolation_sd(0, spacing) + 1e-6);
    }

    #[test]
    fn slope_changes_are_bounded((kernel, x, _) in cases(), offset in 0.02..2.0f64, along in 0..4usize) {
        let (along, step) = (along % x.len(), 1e-3);
        let other = moved(&x, along, offset);
        let terms = [(1.0, moved(&x, 0, step)), (-1.0, x.clone()), (-1.0, moved(&other, 0, step)), (1.0, other)];
        let offsets = moved(&vec![0.0; x.len()], along, offset);
        prop_assert!(functional_sd(&kernel, &terms) / step <= kernel.slope_change_sd(0, &offsets) + 1e-3);
    }
}

#[test]
fn values_match_the_textbook() {
    // From Python's math module, at ρ = 1.25.
    for (profile, expected) in
        PROFILES.into_iter().zip([0.45783336177161427, 0.3631677653854019, 0.39105622951932223])
    {
        let kernel = Kernel::new(profile, 1.0, vec![4.0, 1.0]).unwrap();
        assert!((kernel.value(&[3.0, 1.0], &[0.0, 0.0]) - expected).abs() < 1e-15);
    }
}

#[test]
fn equal_near_and_remote_points_give_finite_values_and_gradients() {
    for profile in PROFILES {
        let kernel = Kernel::isotropic(profile, 1.0, 1.0, 1).unwrap();
        let centres = kernel.centres(&[1e9, 1e9 + 1e-8, -1e300]);
        let (mut row, mut gradient) = ([0.0; 3], [0.0]);
        kernel.row(&centres, &[1e9], &mut row);
        kernel.weighted_gradient(&centres, &[1e9], &[1.0; 3], &mut gradient);
        assert_eq!((row, gradient), ([1.0, 1.0, 0.0], [0.0]));
    }
}

#[test]
fn a_turn_later_is_the_same_point() {
    let kernel = Kernel::new(Profile::Matern52, 1.0, vec![20.0])
        .unwrap()
        .with_periods(&[Some(360.0)])
        .unwrap();
    assert!((kernel.value(&[10.0], &[730.0]) - 1.0).abs() < 1e-12);
}

#[test]
fn stored_kernels_are_validated() {
    let kernel = Kernel::new(Profile::Matern32, 1.5, vec![2.0]).unwrap();
    assert_eq!(
        serde_json::from_str::<Kernel>(&serde_json::to_string(&kernel).unwrap()).unwrap(),
        kernel
    );
    let error =
        serde_json::from_str::<Kernel>(r#"{"sd": 1, "lengthscales": [1, -2]}"#).unwrap_err();
    assert!(error.to_string().contains("length scale of state 2"));
    assert!(matches!(
        Kernel::new(Profile::Matern32, f64::NAN, vec![1.0]),
        Err(KernelError::Deviation(_))
    ));
}
