use numerics::small::{determinant, inverse, solve, solve_contraction, whitener};
use numerics::{ArgumentError, absolute_dot, check, dot, quantile, quantile_of_sorted};
use proptest::collection::vec;
use proptest::prelude::*;

#[test]
fn determinants_match_the_rule_of_sarrus() {
    let mut a = [2.0, -3.0, 7.0, 2.0, 0.0, -1.0, 1.0, 4.0, 5.0];
    assert!((determinant(3, &mut a) - 97.0).abs() < 1e-12);
    assert_eq!(determinant(2, &mut [0.0, 1.0, 1.0, 0.0]), -1.0);
    assert_eq!(determinant(2, &mut [1.0, 2.0, 2.0, 4.0]), 0.0);
}

#[test]
fn a_variable_that_repeats_another_is_left_out_of_the_whitening() {
    let covariance = [4.0, 4.0, 0.0, 4.0, 4.0, 0.0, 0.0, 0.0, 16.0];
    assert_eq!(whitener(3, &covariance), [0.5, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.25]);
}

#[test]
fn a_share_that_rounds_upward_keeps_its_rank() {
    assert_eq!(quantile((1..=100).map(f64::from), 0.07), 7.0);
}

#[test]
fn a_contraction_is_told_from_an_expansion() {
    // P = [[0, p], [p, 0]] has the spectral radius p.
    let mut b = [1.0, 1.0];
    assert!(solve_contraction(2, &mut [1.0, -0.5, -0.5, 1.0], &mut b));
    assert_eq!(b, [2.0, 2.0]);
    for p in [1.0, 1.5, f64::NAN] {
        assert!(!solve_contraction(2, &mut [1.0, -p, -p, 1.0], &mut b));
    }
}

#[test]
fn a_check_names_its_argument_and_counts_from_one() {
    let fault = check::table("points", &[0.0, 1.0, 2.0, 1e200], 2).unwrap_err();
    assert!(matches!(fault, ArgumentError::Entry { name: "points", row: 1, column: 1, .. }));
    assert_eq!(
        fault.to_string(),
        "points: row 2, column 2 must be a number within ±1e100, not 1e200"
    );
    assert_eq!(check::table("points", &[0.0; 6], 2), Ok(3));
    assert!(check::table("points", &[0.0; 5], 2).is_err() && check::table("x", &[], 0).is_err());
    for check in [check::positive, check::size, check::risk] {
        assert!(check("x", 0.5).is_ok());
        assert!([f64::NAN, -1.0, f64::INFINITY].iter().all(|&bad| check("x", bad).is_err()));
    }
    assert!(check::index("row", usize::MAX, 3).unwrap_err().to_string().contains("no row"));
}

proptest! {
    #[test]
    fn sums_of_whole_numbers_are_exact(pairs in vec((-99i32..99, 0i32..99), 0..70)) {
        let (a, b): (Vec<f64>, Vec<f64>) =
            pairs.iter().map(|&(a, b)| (f64::from(a), f64::from(b))).unzip();
        prop_assert_eq!(dot(&a, &b), f64::from(pairs.iter().map(|(a, b)| a * b).sum::<i32>()));
        let absolute: i32 = pairs.iter().map(|(a, b)| a.abs() * b).sum();
        prop_assert_eq!(absolute_dot(&a, &b), f64::from(absolute));
    }

    #[test]
    fn a_quantile_is_the_least_value_that_holds_its_share(
        mut values in vec(-9.0..9.0, 1..40),
        share in 0.0..=1.0,
    ) {
        let found = quantile(values.iter().copied(), share);
        let needed = share * values.len() as f64;
        prop_assert!(values.iter().filter(|&&value| value <= found).count() as f64 >= needed);
        prop_assert!((values.iter().filter(|&&value| value < found).count() as f64) < needed);
        values.sort_by(f64::total_cmp);
        prop_assert_eq!(quantile_of_sorted(&values, share), found);
        prop_assert!(quantile(values.iter().copied(), 1.5).is_nan() && quantile([], share).is_nan());
        prop_assert!(quantile(values.into_iter().chain([f64::NAN]), share).is_nan());
    }

    #[test]
    fn a_matrix_times_its_inverse_is_the_identity(size in 1usize..6, noise in vec(-1.0..1.0, 25)) {
        // Large entries off the diagonal keep it regular, and call for pivoting.
        let large = |k: usize| if (k / size + 1) % size == k % size { 9.0 } else { 0.0 };
        let a: Vec<f64> = (0..size * size).map(|k| noise[k] + large(k)).collect();
        let inverse = inverse(size, &a);
        for (i, j) in (0..size * size).map(|k| (k / size, k % size)) {
            let entry: f64 = (0..size).map(|k| a[i * size + k] * inverse[k * size + j]).sum();
            prop_assert!((entry - f64::from(i == j)).abs() < 1e-12);
        }
    }

    #[test]
    fn whitening_gives_the_identity(size in 1usize..6, roots in vec(-1.0..1.0, 25)) {
        let pairs = || (0..size * size).map(|k| (k / size, k % size));
        let root = |i: usize| &roots[5 * i..][..5];
        let covariance: Vec<f64> = pairs().map(|(i, j)| dot(root(i), root(j)) + 0.1 * f64::from(i == j)).collect();
        let w = whitener(size, &covariance);
        for (i, j) in pairs() {
            let terms = pairs().map(|(a, b)| w[i * size + a] * covariance[a * size + b] * w[j * size + b]);
            prop_assert!((terms.sum::<f64>() - f64::from(i == j)).abs() < 1e-12);
            prop_assert!(j <= i || w[i * size + j] == 0.0);
        }
    }

    #[test]
    fn a_system_of_the_wrong_shape_has_no_solution(size in 0usize..4, a in 0usize..11, b in 0usize..7) {
        prop_assume!(a != size * size || !b.is_multiple_of(size));
        let (matrix, mut right) = (vec![1.0; a], vec![1.0; b]);
        prop_assert!(!solve_contraction(size, &mut matrix.clone(), &mut right));
        solve(size, &mut matrix.clone(), &mut right);
        prop_assert!(right.iter().all(|value| value.is_nan()));
        if a != size * size {
            prop_assert!(inverse(size, &matrix).iter().all(|value| value.is_nan()));
            prop_assert!(whitener(size, &matrix).iter().all(|value| value.is_nan()));
            prop_assert!(determinant(size, &mut matrix.clone()).is_nan());
        }
    }
}
