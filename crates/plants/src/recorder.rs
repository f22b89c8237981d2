//! Running a plant and writing down what it does.

use numerics::{Plant, Rk4};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use crate::error::{RecordError, not_negative, positive};
use crate::hardware::Hardware;

/// Exact states and inputs with a noisy highest derivative. Every matrix is row-major.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct StateTable {
    /// The states, chain after chain.
    pub x: Vec<f64>,
    /// The inputs.
    pub u: Vec<f64>,
    /// The highest derivative of each chain.
    pub y: Vec<f64>,
}

/// What a data logger holds, one vector per column.
#[derive(Clone, Debug, PartialEq)]
pub struct RawLog {
    /// The time of each row, in seconds.
    pub time: Vec<f64>,
    /// The measured position of each chain.
    pub positions: Vec<Vec<f64>>,
    /// Each input as it was commanded.
    pub inputs: Vec<Vec<f64>>,
}

/// Records any plant under a policy `(t, x, u)` that writes the inputs.
#[derive(Clone, Debug, PartialEq)]
pub struct Recorder {
    /// The number of rows.
    pub rows: usize,
    /// Seconds between rows.
    pub period: f64,
    /// The first state. Empty for zeros.
    pub start: Vec<f64>,
    /// The integrator's longest step, in seconds.
    pub max_step: f64,
    /// Fixes the noise.
    pub seed: u64,
}

impl Recorder {
    /// A recorder that starts at zero, with steps of at most a millisecond and seed 0.
    pub fn new(rows: usize, period: f64) -> Self {
        Self { rows, period, start: Vec::new(), max_step: 1e-3, seed: 0 }
    }

    /// Runs `policy` continuously, and adds Gaussian noise to the highest derivatives only.
    pub fn table(
        &self,
        plant: &(impl Plant + ?Sized),
        policy: impl Fn(f64, &[f64], &mut [f64]),
        noise_sd: f64,
    ) -> Result<StateTable, RecordError> {
        not_negative("noise", noise_sd)?;
        let mut motion = self.motion(plant)?;
        let (mut u, mut y) = (vec![0.0; plant.chains()], vec![0.0; plant.chains()]);
        let mut table = StateTable::default();
        for row in 0..self.rows {
            let time = row as f64 * self.period;
            policy(time, &motion.x, &mut u);
            plant.highest_derivatives(&motion.x, &u, &mut y);
            table.x.extend(&motion.x);
            table.u.extend(&u);
            table.y.extend(y.iter().map(|y| y + noise_sd * motion.normal()));
            motion.advance(time, self.period, |t, x, rates| {
                policy(t, x, &mut u);
                plant.rates(x, &u, rates);
            })?;
        }
        Ok(table)
    }

    /// Runs `policy` once per row on the exact state, holds and delays its inputs, and measures
    /// positions only. The inputs are zero until the first command arrives.
    pub fn log(
        &self,
        plant: &(impl Plant + ?Sized),
        mut policy: impl FnMut(f64, &[f64], &mut [f64]),
        hardware: Hardware,
    ) -> Result<RawLog, RecordError> {
        hardware.check()?;
        let mut motion = self.motion(plant)?;
        let columns = vec![Vec::new(); plant.chains()];
        let mut log = RawLog { time: Vec::new(), positions: columns.clone(), inputs: columns };
        let mut u = vec![0.0; plant.chains()];
        for row in 0..self.rows {
            let time = row as f64 * self.period;
            policy(time, &motion.x, &mut u);
            log.time.push(time);
            for (chain, &command) in u.iter().enumerate() {
                let position = motion.x[chain * plant.order()];
                log.positions[chain].push(hardware.measure(position, &mut motion.random));
                log.inputs[chain].push(command);
            }
            for hold in hardware.holds(row, self.period) {
                for (acting, commands) in u.iter_mut().zip(&log.inputs) {
                    *acting = hold.acting(commands);
                }
                motion.advance(hold.start, hold.span, |_, x, rates| plant.rates(x, &u, rates))?;
            }
        }
        Ok(log)
    }

    fn motion(&self, plant: &(impl Plant + ?Sized)) -> Result<Motion, RecordError> {
        let states = plant.order() * plant.chains();
        positive("number of states", states as f64)?;
        positive("period", self.period)?;
        positive("longest step", self.max_step)?;
        let given = self.start.len();
        if given > 0 {
            numerics::check::count("first state", states, given)?;
        }
        Ok(Motion {
            x: if given == 0 { vec![0.0; states] } else { self.start.clone() },
            integrator: Rk4::new(states),
            max_step: self.max_step,
            random: ChaCha8Rng::seed_from_u64(self.seed),
        })
    }
}

struct Motion {
    x: Vec<f64>,
    integrator: Rk4,
    max_step: f64,
    random: ChaCha8Rng,
}

impl Motion {
    fn normal(&mut self) -> f64 {
        self.random.sample(StandardNormal)
    }

    fn advance(
        &mut self,
        time: f64,
        span: f64,
        mut rates: impl FnMut(f64, &[f64], &mut [f64]),
    ) -> Result<(), RecordError> {
        let steps = (span / self.max_step).ceil();
        for step in 0..steps as usize {
            let dt = span / steps;
            self.integrator.step(time + step as f64 * dt, dt, &mut self.x, &mut rates);
        }
        if self.x.iter().all(|x| x.is_finite()) {
            Ok(())
        } else {
            Err(RecordError::Diverged { time })
        }
    }
}
