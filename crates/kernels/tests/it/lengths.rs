//! Every method gives NaN exactly when a slice or an index doesn't fit.

use kernels::{ControlAffineKernel, Kernel, Profile};
use proptest::prelude::*;

fn kernel(states: usize, periodic: bool) -> Kernel {
    let kernel = Kernel::isotropic(Profile::Matern52, 1.0, 1.0, states).unwrap();
    kernel.with_periods(&vec![periodic.then_some(3.0); states]).unwrap()
}

fn all_nan(values: &[f64]) -> bool {
    values.iter().all(|value| value.is_nan())
}

fn index() -> impl Strategy<Value = usize> {
    prop_oneof![9 => 0..4usize, 1 => Just(usize::MAX)]
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(3000))]

    #[test]
    fn scalar_methods(states in 1..3usize, a in 0..4usize, b in 0..4usize, u in 0..3usize, state in index()) {
        let (kernel, x, other) = (kernel(states, false), vec![0.1; a], vec![0.2; b]);
        let fits = a == states && b == states;
        prop_assert_eq!(kernel.value(&x, &other).is_nan(), !fits);
        prop_assert!(kernel.value(&vec![f64::NAN; a], &other).is_nan());
        prop_assert_eq!(kernel.slope_sd(state).is_nan(), state >= states);
        prop_assert_eq!(kernel.interpolation_sd(state, 0.1).is_nan(), state >= states);
        prop_assert_eq!(kernel.slope_change_sd(state, &x).is_nan(), state >= states || a != states);
        let composite = ControlAffineKernel::new(kernel.clone(), vec![kernel]).unwrap();
        for (u, v) in [(vec![1.0; u], vec![1.0]), (vec![1.0], vec![1.0; u])] {
            let value = composite.value((&x, &u), (&other, &v));
            prop_assert_eq!(value.is_nan(), !fits || u.len() != v.len());
        }
    }

    #[test]
    fn vectorised_methods(
        (ours, theirs) in ((1..3usize, any::<bool>()), (1..3usize, any::<bool>())),
        [values, pushed, x, weights, out] in [0..5usize, 1..3usize, 1..3usize, 0..5usize, 1..5usize],
        first in index(),
    ) {
        let (states, kernel, maker) = (ours.0, kernel(ours.0, ours.1), kernel(theirs.0, theirs.1));
        let mut centres = maker.centres(&vec![0.3; values]);
        centres.push(&vec![0.4; pushed]);
        centres.remove(usize::MAX);
        centres.reserve(first);
        let fits = ours == theirs && values % states == 0 && pushed == states && x == states;
        let (count, x, w) = (centres.len(), vec![0.1; x], vec![1.0; weights]);

        let mut row = vec![7.0; out];
        kernel.row_from(&centres, first, &x, &mut row);
        for (j, &value) in row.iter().enumerate() {
            prop_assert_eq!(value == 7.0, j < first);
            prop_assert_eq!(value.is_nan(), j >= first && (!fits || j >= count));
        }
        prop_assert_eq!(kernel.weighted_sum(&centres, &x, &w).is_nan(), !fits || weights != count);
        let mut gradient = vec![0.0; out];
        kernel.weighted_gradient(&centres, &x, &w, &mut gradient);
        prop_assert_eq!(all_nan(&gradient), !fits || weights != count || out != states);
        gradient.fill(0.0);
        kernel.add_parameter_gradient(&centres, &x, &w, &mut gradient);
        prop_assert_eq!(all_nan(&gradient), !fits || weights > count || out != states + 1);
    }
}
