//! Every method gives an error exactly when a slice or an index doesn't fit.

use fill_distance::{
    Coverage, Deviations, KdTree, Metric, SquaredExponential, VarianceBound, Window,
};
use proptest::prelude::*;

proptest! {
    #![proptest_config(ProptestConfig::with_cases(1000))]

    #[test]
    fn only_what_fits_is_accepted(
        [dimension, inputs] in [1..4usize, 1..3usize],
        [a, b] in [0..5usize, 0..5usize],
        index in prop_oneof![0..4usize, Just(usize::MAX)],
    ) {
        let (metric, first, second) = (Metric::euclidean(dimension).unwrap(), vec![0.5; a], vec![0.5; b]);
        let (whole, one) = (a % dimension == 0, a == dimension);
        prop_assert_eq!(metric.clone().with_period(index, 1.0).is_ok(), index < dimension);
        prop_assert_eq!(metric.clone().with_periods(&vec![None; a]).is_ok(), a == 0 || one);
        prop_assert_eq!(KdTree::new(&first, metric.clone()).is_ok(), whole);

        let mut tree = KdTree::new(&vec![0.0; 2 * dimension], metric.clone()).unwrap();
        prop_assert_eq!(tree.fill_distances(&first, index).is_ok(), whole && index > 0);
        prop_assert_eq!(tree.fill_distances_on_grid(&vec![&second; a], index).is_ok(), one && index > 0);
        prop_assert_eq!(tree.searcher().fill_distance(&first, index).is_ok(), one && index > 0);
        prop_assert_eq!(tree.searcher().nearest(&first, index).is_ok(), one && index > 0);
        prop_assert_eq!(tree.insert(&first).is_ok(), one);

        prop_assert_eq!(Window::for_g(index, 0.1, &second).is_ok(), index < b);
        let window = Window::for_f(&vec![1.0; inputs]).unwrap();
        prop_assert_eq!(window.admits(&second), b == inputs);
        let deviations = Deviations { f: 1.0, g: &second, noise: 0.1 };
        let bound = VarianceBound::new(deviations, SquaredExponential::UNIT, &window, index);
        prop_assert_eq!(bound.is_ok(), b == inputs && index > 0);
        let coverage = Coverage::new(&first, &second, metric.clone(), window.clone());
        prop_assert_eq!(coverage.is_ok(), whole && b == a / dimension * inputs);
        let mut coverage = Coverage::new(&[], &[], metric, window).unwrap();
        prop_assert_eq!(coverage.insert(&first, &second).is_ok(), one && b == inputs);
    }
}
