use numerics::{Plant, Rk4};

/// Chains whose highest derivatives are 100 times their input, plus the first state.
struct Chains {
    order: usize,
    chains: usize,
}

impl Plant for Chains {
    fn order(&self) -> usize {
        self.order
    }

    fn chains(&self) -> usize {
        self.chains
    }

    fn highest_derivatives(&self, x: &[f64], u: &[f64], out: &mut [f64]) {
        for (out, u) in out.iter_mut().zip(u) {
            *out = 100.0 * u + x[0];
        }
    }
}

#[test]
fn rates_shift_each_chain_and_end_in_its_highest_derivative() {
    let x = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0];
    for (order, chains, expected) in [
        (6, 1, [2.0, 3.0, 4.0, 5.0, 6.0, 101.0]),
        (3, 2, [2.0, 3.0, 101.0, 5.0, 6.0, 201.0]),
        (2, 3, [2.0, 101.0, 4.0, 201.0, 6.0, 301.0]),
        (1, 6, [101.0, 201.0, 301.0, 401.0, 501.0, 601.0]),
    ] {
        let mut rates = [f64::NAN; 6];
        Chains { order, chains }.rates(&x, &x[..chains], &mut rates);
        assert_eq!(rates, expected);
    }
}

#[test]
fn halving_the_step_divides_the_error_by_sixteen() {
    // ẋ = −2 t x² has the solution 1 / (1 + t²).
    let error = |steps: u32| {
        let (dt, mut x, mut integrator) = (2.0 / f64::from(steps), [1.0], Rk4::new(1));
        for step in 0..steps {
            integrator.step(f64::from(step) * dt, dt, &mut x, |t, x, rate| {
                rate[0] = -2.0 * t * x[0] * x[0];
            });
        }
        x[0] - 0.2
    };
    let order = (error(100) / error(200)).log2();
    assert!((order - 4.0).abs() < 0.05, "order {order}");
}

#[test]
fn slices_of_the_wrong_length_give_nan() {
    struct Mass;
    impl Plant for Mass {
        fn order(&self) -> usize {
            2
        }

        fn highest_derivatives(&self, _: &[f64], u: &[f64], out: &mut [f64]) {
            out[0] = u[0];
        }
    }
    for [states, inputs, written] in (0..48).map(|k| [k % 4, k / 4 % 4, 1 + k / 16]) {
        let mut out = vec![0.0; written];
        Mass.rates(&vec![0.0; states], &vec![0.0; inputs], &mut out);
        assert_eq!(out[0].is_nan(), [states, inputs, written] != [2, 1, 2]);
        out.fill(0.0);
        Rk4::new(states).step(0.0, 0.1, &mut out, |_, _, rates| rates.fill(1.0));
        assert_eq!(out[0].is_nan(), states != written);
    }
}
