//! Ramp and step tests, as they are recorded for motors: u = kS sign(v) + kV v + kA v̇.

use gp_core::Shape;
use identify::{Clock, Data, DelayDoubt, Identified, LogOptions, Run};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::support::model;

#[derive(Clone, Copy, Debug)]
struct Motor {
    /// kS, kV and kA.
    constants: [f64; 3],
    rate_hz: f64,
    /// The encoder's step, and the half-width of the noise on the speed.
    errors: [f64; 2],
    /// How long each run rests before it starts.
    rest_s: f64,
}

impl Motor {
    /// A slow ramp and a step of 2 s, each way. Each hold is solved in closed form.
    fn runs(self, order: usize) -> Vec<Run> {
        let ([friction, viscous, inertia], period) = (self.constants, self.rate_hz.recip());
        let mut random = ChaCha8Rng::seed_from_u64(1);
        let run = |(is_step, way): (bool, f64)| {
            let rows = (self.rest_s + if is_step { 2.0 } else { 8.0 }) * self.rate_hz;
            let (mut x, mut v, mut positions, mut inputs) = (0.0_f64, 0.0, Vec::new(), Vec::new());
            for row in 0..rows as usize {
                let t = row as f64 * period - self.rest_s;
                let u = if is_step { 7.0 * f64::from(t > -1e-9) } else { t.max(0.0) };
                let speed = v + self.errors[1] * random.random_range(-1.0..1.0);
                positions.push(
                    way * if order == 1 {
                        speed
                    } else {
                        (x / self.errors[0]).round() * self.errors[0]
                    },
                );
                inputs.push(way * u);
                let (steady, lag) = ((u - friction).max(0.0) / viscous, inertia / viscous);
                let change = (steady - v) * -(-period / lag).exp_m1();
                (x, v) = (x + steady * period - lag * change, v + change);
            }
            let (positions, inputs) = (vec![positions], vec![inputs]);
            Run { name: "motor".into(), clock: Clock::Period(period), positions, inputs }
        };
        [(false, 1.0), (false, -1.0), (true, 1.0), (true, -1.0)].map(run).into()
    }

    fn fitted(self, order: usize) -> Identified {
        let options = LogOptions { order, ..LogOptions::default() };
        model(&Data::from_runs(&self.runs(order), &options).unwrap().into_result().unwrap())
    }
}

const MOTORS: [Motor; 3] = [
    Motor { constants: [0.6, 2.0, 0.4], rate_hz: 50.0, errors: [1e-4, 0.01], rest_s: 0.0 },
    Motor { constants: [0.3, 1.5, 0.15], rate_hz: 200.0, errors: [2e-4, 0.03], rest_s: 0.0 },
    Motor { constants: [0.8, 0.12, 0.03], rate_hz: 100.0, errors: [3e-3, 0.2], rest_s: 0.3 },
];

#[test]
fn four_short_runs_give_a_motors_constants() {
    for (motor, order) in MOTORS.into_iter().flat_map(|motor| [(motor, 1), (motor, 2)]) {
        let fitted = motor.fitted(order);
        let posterior = &fitted.posteriors()[0];
        let top = 6.0 / motor.constants[1];
        let at = |speed: f64| {
            let found = posterior.predict(&[0.0, speed][2 - order..]).unwrap();
            (found.at(0).mean(0), found.at(0).mean(1))
        };
        let ((slow, _), (_, gain), (fast, _)) = (at(0.2 * top), at(0.5 * top), at(0.8 * top));
        let sign = posterior
            .trend_sizes()
            .into_iter()
            .find(|(own, _)| matches!(own.shape, Shape::Sign(_)));
        let found = [-sign.unwrap().1, (slow - fast) / (0.6 * top), 1.0].map(|size| size / gain);
        for (found, truth) in found.into_iter().zip(motor.constants) {
            assert!((found / truth - 1.0).abs() < 0.05, "{motor:?} at order {order}: {found}");
        }
        assert_eq!(fitted.order(), order);
    }
}

#[test]
fn only_a_step_that_follows_a_rest_shows_the_delay() {
    let doubt = |fitted: &Identified| fitted.evidence().input_path.delay_doubt;
    assert_eq!(doubt(&MOTORS[1].fitted(2)), Some(DelayDoubt::NotShown));
    let fitted = MOTORS[2].fitted(2);
    assert!(
        doubt(&fitted).is_none()
            && (fitted.sampling().unwrap().input_delay_s - 0.005).abs() < 0.003
    );
}
