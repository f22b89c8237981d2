//! Against SciPy's fill distances and posterior on a simulated log of 1,000 rows.

use fill_distance::{Coverage, Deviations, Metric, SquaredExponential, VarianceBound, Window};

fn table(text: &str) -> Vec<Vec<f64>> {
    let row = |line: &str| line.split(',').map(|cell| cell.parse().unwrap()).collect();
    text.lines().skip(1).map(row).collect()
}

#[test]
fn fill_distances_match_and_bound_the_posterior() {
    let samples = table(include_str!("../../../gp-core/tests/reference/samples.csv"));
    let posterior = table(include_str!("../../../gp-core/tests/reference/posterior.csv"));
    let states = |rows: &[Vec<f64>]| rows.iter().flat_map(|r| [r[0], r[1]]).collect::<Vec<_>>();
    let inputs: Vec<_> = samples.iter().map(|row| row[2]).collect();
    let largest = inputs.iter().fold(0.0, |largest, u| u.abs().max(largest));
    let deviations = Deviations { f: 1.585, g: &[2.645], noise: 0.502 };
    assert_eq!(posterior.len(), 81);

    let f = (Window::for_f(&[0.036]).unwrap(), 2.669, 4, [7, 8]);
    let g = (Window::for_g(0, 0.126, &[largest]).unwrap(), 1.541, 5, [9, 10]);
    for (window, length_scale, sd_column, fill_columns) in [f, g] {
        let metric = Metric::euclidean(2).unwrap();
        let coverage = Coverage::new(&states(&samples), &inputs, metric, window).unwrap();
        let kernel = SquaredExponential::new(length_scale).unwrap();
        for (m, column) in [1, 5].into_iter().zip(fill_columns) {
            let bound = VarianceBound::new(deviations, kernel, coverage.window(), m).unwrap();
            let fills = coverage.tree().fill_distances(&states(&posterior), m).unwrap();
            for (fill, row) in fills.into_iter().zip(&posterior) {
                assert!((fill - row[column]).abs() < 1e-14, "{fill} in column {column} of {row:?}");
                assert!(row[sd_column].powi(2) <= bound.variance(fill).unwrap());
            }
        }
    }
}
