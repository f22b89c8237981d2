use fill_distance::{
    Correlation, Coverage, Demand, Deviations, Metric, SquaredExponential, VarianceBound, Window,
};
use proptest::collection::vec;
use proptest::prelude::*;

const KERNELS: [fn(f64) -> f64; 3] = [
    |d| (-0.5 * d * d).exp(),
    |d| (1.0 + 3f64.sqrt() * d) * (-(3f64.sqrt()) * d).exp(),
    |d| (1.0 + 5f64.sqrt() * d + 5.0 / 3.0 * d * d) * (-(5f64.sqrt()) * d).exp(),
];

/// A model of two states and two inputs. Function 0 is f, and function j + 1 is gⱼ.
#[derive(Clone, Debug)]
struct Model {
    kernel: usize,
    sds: [f64; 3],
    scales: [[f64; 2]; 3],
    noise: f64,
    rows: Vec<([f64; 2], [f64; 2])>,
    function: usize,
    m: usize,
}

impl Model {
    fn covariance(&self, function: usize, a: [f64; 2], b: [f64; 2]) -> f64 {
        let [l1, l2] = self.scales[function];
        let distance = ((a[0] - b[0]) / l1).hypot((a[1] - b[1]) / l2);
        self.sds[function].powi(2) * KERNELS[self.kernel](distance)
    }

    /// (14) or (15) at the origin: the last pivot of the joint covariance of the rows and the query.
    fn posterior_variance(&self) -> f64 {
        let mut all: Vec<_> = self.rows.iter().map(|&(x, u)| (x, [1.0, u[0], u[1]])).collect();
        all.push(([0.0; 2], std::array::from_fn(|k| f64::from(k == self.function))));
        let entry = |a: &([f64; 2], [f64; 3]), b: &([f64; 2], [f64; 3])| -> f64 {
            (0..3).map(|k| a.1[k] * b.1[k] * self.covariance(k, a.0, b.0)).sum()
        };
        let mut joint: Vec<Vec<_>> =
            all.iter().map(|a| all.iter().map(|b| entry(a, b)).collect()).collect();
        let n = self.rows.len();
        for k in 0..n {
            let pivot = joint[k].clone();
            for row in &mut joint[k + 1..] {
                let factor = row[k] / (pivot[k] + self.noise.powi(2));
                row.iter_mut().zip(&pivot).for_each(|(value, above)| *value -= factor * above);
            }
        }
        joint[n][n]
    }

    fn window(&self) -> Window {
        match self.function {
            0 => Window::for_f(&[0.5, 0.5]),
            1 => Window::for_g(0, 2.5, &[3.0, 0.5]),
            _ => Window::for_g(1, 2.5, &[0.5, 3.0]),
        }
        .unwrap()
    }

    fn coverage(&self) -> Coverage {
        let states: Vec<_> = self.rows.iter().flat_map(|row| row.0).collect();
        let inputs: Vec<_> = self.rows.iter().flat_map(|row| row.1).collect();
        let metric = Metric::scaled(&self.scales[self.function]).unwrap();
        Coverage::new(&states, &inputs, metric, self.window()).unwrap()
    }

    fn bound(&self) -> VarianceBound<fn(f64) -> f64> {
        let deviations = Deviations { f: self.sds[0], g: &self.sds[1..], noise: self.noise };
        VarianceBound::new(deviations, KERNELS[self.kernel], &self.window(), self.m).unwrap()
    }

    fn fill(&self, coverage: &Coverage) -> f64 {
        coverage.tree().searcher().fill_distance(&[0.0; 2], self.m).unwrap()
    }
}

fn row() -> impl Strategy<Value = ([f64; 2], [f64; 2])> {
    let input = || prop_oneof![2 => -0.6..0.6, 1 => 2.4..3.1, 1 => -3.1..-2.4];
    ([-1.0..1.0, -1.0..1.0], [input(), input()])
}

prop_compose! {
    fn model()(
        kernel in 0..3usize,
        sds in proptest::array::uniform3(0.1..2.0),
        scales in proptest::array::uniform3([0.5..4.0, 0.5..4.0]),
        noise in 0.01..1.0,
        rows in vec(row(), 0..25),
        function in 0..3usize,
        m in 1..4usize,
    ) -> Model {
        Model { kernel, sds, scales, noise, rows, function, m }
    }
}

fn edgy() -> impl Strategy<Value = f64> {
    prop_oneof![Just(0.0), Just(1e-300), Just(1e50), Just(1.0), 0.0..3.0]
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(2000))]

    #[test]
    fn the_posterior_variance_never_exceeds_the_bound(model in model()) {
        let bound = model.bound().variance(model.fill(&model.coverage()))?;
        prop_assert!(model.posterior_variance() <= bound + 1e-10);
    }

    #[test]
    fn data_suffices_exactly_where_the_bound_meets_the_demand(
        model in model(),
        factor in -2.0..2.0f64,
        share in 0.0..1.1f64,
    ) {
        let tolerance = factor.abs() * (3.0 * model.sds[model.function] + 0.05) * share;
        let demand = Demand { tolerance, factor, beta: 9.0, gamma: 0.05 };
        let excess = |variance: f64| factor.abs() * (3.0 * variance.sqrt() + 0.05) - tolerance;
        let fill = model.fill(&model.coverage());
        let suffices = model.bound().gap(fill, demand)?.suffices();
        prop_assert_eq!(suffices, excess(model.bound().variance(fill)?) <= 0.0);
        prop_assert!(!suffices || excess(model.posterior_variance()) <= 1e-10);
    }

    #[test]
    fn a_gap_never_grows_when_a_row_is_added(model in model(), new in row(), tolerance in 0.0..4.0) {
        let demand = Demand { tolerance, factor: 1.0, beta: 9.0, gamma: 0.05 };
        let mut coverage = model.coverage();
        let before = model.bound().gap(model.fill(&coverage), demand)?;
        coverage.insert(&new.0, &new.1)?;
        let after = model.bound().gap(model.fill(&coverage), demand)?;
        prop_assert!(after.rho <= before.rho && after.theta == before.theta);
    }

    #[test]
    fn no_gap_is_nan(
        [f, g, noise, lower, tolerance, factor, beta, gamma] in proptest::array::uniform8(edgy()),
        [above, fill] in proptest::array::uniform2(prop_oneof![edgy(), Just(f64::INFINITY)]),
        for_f: bool,
        kernel in 0..3usize,
    ) {
        let window = if for_f { Window::for_f(&[above]) } else { Window::for_g(0, lower, &[lower + above]) };
        let bound = VarianceBound::new(Deviations { f, g: &[g], noise }, KERNELS[kernel], &window?, 2)?;
        let gap = bound.gap(fill, Demand { tolerance, factor, beta, gamma })?;
        prop_assert!(!gap.rho.is_nan() && gap.theta < 0.0 && gap.required_distance >= 0.0);
        prop_assert!(bound.variance(fill)? >= 0.0);
        prop_assert!(!(gap.suffices() && tolerance < gamma * factor));
    }
}

#[test]
fn the_bound_is_attained_by_equal_rows() {
    for (function, inputs) in [(0, [0.5, -0.5]), (1, [-3.0, 0.5])] {
        let (sds, scales, rows) = ([1.0, 0.7, 1.3], [[1.0, 2.0]; 3], vec![([0.3, 0.4], inputs); 3]);
        let model = Model { kernel: 1, sds, scales, noise: 0.4, rows, function, m: 3 };
        let window = if function == 0 {
            model.window()
        } else {
            Window::for_g(0, 3.0, &[3.0, 0.5]).unwrap()
        };
        let deviations = Deviations { f: sds[0], g: &sds[1..], noise: 0.4 };
        let bound = VarianceBound::new(deviations, KERNELS[1], &window, 3).unwrap();
        let variance = bound.variance(model.fill(&model.coverage())).unwrap();
        assert!((variance - model.posterior_variance()).abs() < 1e-12);
    }
}

fn gain_bound<K: Correlation>(kernel: K) -> VarianceBound<K> {
    let window = Window::for_g(0, 2.0, &[3.0]).unwrap();
    VarianceBound::new(Deviations { f: 1.5, g: &[2.5], noise: 0.5 }, kernel, &window, 4).unwrap()
}

#[test]
fn the_squared_exponential_gives_the_papers_formulas() {
    let demand = Demand { tolerance: 2.0, factor: -0.4, beta: 50.0, gamma: 0.1 };
    let required = -4.0 * (1.0 - 1.96f64.powi(2) / (50.0 * 6.25 * 0.16)).ln();
    let theta = -4.0 * ((4.0 * 2.25 + 4.0 * 9.0 * 6.25 + 0.25) / (4.0 * 6.25 * 4.0f64)).ln();
    let closed = gain_bound(SquaredExponential::new(2.0).unwrap()).gap(0.7, demand).unwrap();
    let bisected = gain_bound(|d: f64| KERNELS[0](d / 2.0)).gap(0.7, demand).unwrap();
    for gap in [closed, bisected] {
        assert!((gap.required_distance.powi(2) - required).abs() < 1e-12);
        assert!((gap.rho - (0.49 - required)).abs() < 1e-12 && (gap.theta - theta).abs() < 1e-12);
    }
}

#[test]
fn edge_cases_take_precedence_in_order() {
    let bound = gain_bound(SquaredExponential::UNIT);
    let gap = |fill, tolerance, factor| {
        bound.gap(fill, Demand { tolerance, factor, beta: 4.0, gamma: 0.1 }).unwrap()
    };
    let no_control = gap(f64::INFINITY, 0.0, 0.0);
    assert!(no_control.rho == f64::NEG_INFINITY && no_control.suffices());
    let no_room = gap(0.0, 0.05, 1.0);
    assert!(no_room.required_distance == 0.0 && !no_room.suffices());
    let prior_is_enough = gap(f64::INFINITY, 6.0, 1.0);
    assert!(prior_is_enough.rho == f64::NEG_INFINITY && prior_is_enough.suffices());
    assert_eq!(gap(f64::INFINITY, 1.0, 1.0).rho, f64::INFINITY);
    assert!(bound.variance(f64::NAN).is_err());
    assert!(
        bound.gap(1.0, Demand { tolerance: 1.0, factor: f64::NAN, beta: 4.0, gamma: 0.0 }).is_err()
    );
}
