//! Small plants with each feature that a model can have.

use std::f64::consts::TAU;
use std::sync::Arc;

use flc_controller::{BandKind, Model, Reference, Task, TaskSettings};
use formulas::StateFormula;
use gp_core::{Posterior, Prior, Rows, Shape, Trend};
use kernels::{ControlAffineKernel, Kernel, Profile};
use numerics::Plant;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

const ROWS: usize = 250;
const NOISE_SD: f64 = 0.02;
const RATE: f64 = 200.0;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Case {
    pub(crate) chains: usize,
    pub(crate) order: usize,
    pub(crate) profile: Profile,
    /// On each chain's last state.
    pub(crate) friction: bool,
    pub(crate) typed: bool,
    /// Whether the first position is an angle, which then goes round.
    pub(crate) periodic: bool,
    pub(crate) from_points: bool,
    /// In samples.
    pub(crate) delay: f64,
}

impl Case {
    pub(crate) const PLAIN: Self = Self {
        chains: 1,
        order: 2,
        profile: Profile::SquaredExponential,
        friction: false,
        typed: false,
        periodic: false,
        from_points: false,
        delay: 1.0,
    };
    pub(crate) const FULL: Self = Self {
        friction: true,
        typed: true,
        periodic: true,
        from_points: true,
        delay: 1.4,
        ..Self::PLAIN
    };

    pub(crate) fn model(self) -> Model {
        let (states, mut random) = (self.chains * self.order, ChaCha8Rng::seed_from_u64(3));
        let x: Vec<f64> = (0..ROWS * states).map(|_| random.random_range(-3.2..3.2)).collect();
        let u: Vec<f64> = (0..ROWS * self.chains).map(|_| random.random_range(-2.0..2.0)).collect();
        let posterior = |chain: usize| {
            let target = |(x, u)| {
                let mut y = vec![0.0; self.chains];
                self.highest_derivatives(x, u, &mut y);
                y[chain] + NOISE_SD * random.random_range(-1.0..1.0)
            };
            let y = x.chunks(states).zip(u.chunks(self.chains)).map(target).collect();
            let rows = Rows::new(states, self.chains, x.clone(), u.clone(), y).unwrap();
            Posterior::new(self.prior(chain), rows).unwrap()
        };
        Model::new((0..self.chains).map(posterior).collect()).unwrap()
    }

    fn prior(self, chain: usize) -> Prior {
        let (states, own) = (self.chains * self.order, chain * self.order);
        let periods: Vec<_> =
            (0..states).map(|i| (i == 0 && self.periodic).then_some(TAU)).collect();
        let scales: Vec<_> = (0..states).map(|i| if i == own { 2.5 } else { 12.0 }).collect();
        let kernel = |sd| {
            Kernel::new(self.profile, sd, scales.clone()).unwrap().with_periods(&periods).unwrap()
        };
        let kernel = ControlAffineKernel::new(kernel(1.0), vec![kernel(0.1); self.chains]).unwrap();
        let [first, last] = [own + 1, own + self.order].map(|index| format!("x{index}"));
        let mut means = vec![match self.typed {
            true => format!(
                "-0.9*sin({first}) + 0.01*max(tanh({last}/0.1), -0.5)*sqrt(1 + cos({first})^2)^0.3"
            ),
            false => "0".into(),
        }];
        means.extend((0..self.chains).map(|input| match (input == chain, self.typed) {
            (true, true) => format!("2 + exp(cos({first}))/30"),
            (true, false) => "2".into(),
            // The first input moves the second chain most, so that solving needs a pivot.
            (false, _) => format!("{}", coupling(chain)),
        }));
        let means =
            means.iter().map(|text| Arc::new(StateFormula::parse(text, states).unwrap()) as _);
        let friction = Trend { component: 0, shape: Shape::Sign(own + self.order - 1), sd: 0.3 };
        let prior = Prior::new(kernel, NOISE_SD).unwrap().with_means(means.collect()).unwrap();
        prior.with_trends(self.rubs().then_some(friction).into_iter().collect()).unwrap()
    }

    /// The sign of an angle isn't periodic.
    fn rubs(self) -> bool {
        self.friction && !(self.periodic && self.order == 1)
    }

    pub(crate) fn task(self, model: &Model) -> Task {
        let drifts =
            (0..self.chains).map(|chain| if self.periodic && chain == 0 { 2.2 } else { 0.0 });
        if !self.from_points {
            let formulas = drifts.map(|drift| format!("0.3*sin(2*t) + {drift}*t"));
            return self.along(model, Reference::Formulas(formulas.collect()));
        }
        let times: Vec<f64> = (0..=12).map(|step| f64::from(step) / 6.0).collect();
        let path = |drift| times.iter().map(|t| 0.3 * (2.0 * t).sin() + drift * t).collect();
        let positions = drifts.map(path).collect();
        self.along(model, Reference::Points { times, positions })
    }

    pub(crate) fn along(self, model: &Model, reference: Reference) -> Task {
        let settings = TaskSettings {
            duration: Some(2.0),
            gain: vec![8.0],
            lambda: vec![6.0],
            rate: Some(RATE),
            delay: Some(self.delay / RATE),
            sensor_error: vec![1e-5],
            disturbance: vec![0.05],
            bound: BandKind::Union,
            ..TaskSettings::new(reference)
        };
        settings.task(model).unwrap()
    }
}

fn coupling(chain: usize) -> f64 {
    if chain == 0 { -1.0 } else { 2.5 }
}

impl Plant for Case {
    fn order(&self) -> usize {
        self.order
    }

    fn chains(&self) -> usize {
        self.chains
    }

    fn highest_derivatives(&self, x: &[f64], u: &[f64], out: &mut [f64]) {
        for (chain, own) in x.chunks(self.order).enumerate() {
            let others: f64 = u.iter().sum::<f64>() - u[chain];
            let friction = if self.rubs() { 0.1 * own[self.order - 1].signum() } else { 0.0 };
            // No kernel could learn this, so the typed prior has it exactly.
            let steep = (own[self.order - 1] / 0.1).tanh().max(-0.5);
            let known = 0.01 * steep * (1.0 + own[0].cos().powi(2)).powf(0.15);
            out[chain] = f64::from(self.typed) * known - own[0].sin() + 0.05 * x[0].cos()
                - friction
                + (2.0 + 0.05 * own[0].cos()) * u[chain]
                + coupling(chain) * others;
        }
    }
}
