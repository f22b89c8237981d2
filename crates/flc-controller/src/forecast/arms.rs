//! Arms drawn from the posterior. Each run has the whole equations of its own.

use identify::{Arm, Equations, MAX_ARM_JOINTS, PerJoint};
use numerics::dot;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use rigid_body::Dynamics;

use super::outcome::{BATCHES, LANES};
use crate::law::lanes::Lanes;
use crate::task::resolved::Task;

/// A run's M⁻¹ is found again once its joints together have moved this far. It only turns a change
/// of torque into a change of acceleration, so its error doesn't last.
const TRAVEL: f64 = 0.1;
/// The instants at which the reference must be defined.
const INSTANTS: usize = 4096;

type Runs = Lanes<LANES>;
type State = [f64; 2 * MAX_ARM_JOINTS];

/// One for each run, or `None` if the reference is undefined somewhere.
pub(super) fn draw(arm: &Arm, task: &Task) -> Option<Vec<Equations>> {
    let is_defined =
        |time| numerics::check::table("reference", &task.tracking.state(2, time), 1).is_ok();
    let mut random = ChaCha8Rng::seed_from_u64(task.seed);
    random.set_stream(u64::MAX);
    let drawn = || arm.draw(BATCHES * LANES, || random.sample(StandardNormal));
    task.scattered_times(INSTANTS).all(is_defined).then(drawn)
}

/// The arms of one batch.
pub(super) struct Arms<'a> {
    mean: &'a Equations,
    runs: Vec<Run<'a>>,
    room: Dynamics<f64>,
}

struct Run<'a> {
    arm: &'a Equations,
    accelerations: PerJoint,
    /// M⁻¹, and the state that it is for.
    inverse: (Vec<f64>, State),
}

fn state_of(desired: &[f64], errors: &[Runs], lane: usize) -> State {
    let mut state = State::default();
    state
        .iter_mut()
        .zip(desired.iter().zip(errors))
        .for_each(|(x, (desired, error))| *x = desired + error.0[lane]);
    state
}

impl<'a> Arms<'a> {
    pub(super) fn new(arm: &'a Arm, drawn: &'a [Equations], batch: usize) -> Self {
        let run = |arm| Run {
            arm,
            accelerations: PerJoint::default(),
            inverse: (Vec::new(), [f64::INFINITY; _]),
        };
        let runs = drawn[batch * LANES..][..LANES].iter().map(run).collect();
        Self { mean: arm.mean(), runs, room: arm.mean().dynamics() }
    }

    /// Writes each run's accelerations under the `torques`, at the states `desired` + `errors`.
    pub(super) fn accelerate(
        &mut self,
        desired: &[f64],
        errors: &[Runs],
        torques: &[Runs],
        out: &mut [Runs],
    ) {
        let (joints, mut spare) = (torques.len(), PerJoint::default());
        for (lane, Run { arm, accelerations, inverse }) in self.runs.iter_mut().enumerate() {
            let whole = state_of(desired, errors, lane);
            let (state, spare) = (&whole[..2 * joints], &mut spare[..joints]);
            if state
                .iter()
                .zip(&inverse.1)
                .step_by(2)
                .map(|(now, then)| (now - then).abs())
                .sum::<f64>()
                > TRAVEL
            {
                *inverse = (arm.inverse_mass(&mut self.room, state), whole);
            }
            arm.torques(&mut self.room, [state; 2], &accelerations[..joints], spare);
            spare
                .iter_mut()
                .zip(torques)
                .for_each(|(spare, torque)| *spare = torque.0[lane] - *spare);
            for ((acceleration, row), out) in
                accelerations.iter_mut().zip(inverse.0.chunks_exact(joints)).zip(&mut *out)
            {
                *acceleration += dot(row, spare);
                out.0[lane] = *acceleration;
            }
        }
    }

    /// Turns each run's `demands` into the law's torques, at the states `desired` + `estimates`.
    pub(super) fn invert(
        &mut self,
        desired: &[f64],
        estimates: &[Runs],
        friction_follows_reference: bool,
        demands: &mut [Runs],
    ) {
        let (joints, mut accelerations, mut torques) =
            (demands.len(), PerJoint::default(), PerJoint::default());
        for lane in 0..LANES {
            let state = &state_of(desired, estimates, lane)[..2 * joints];
            accelerations.iter_mut().zip(&*demands).for_each(|(own, demand)| *own = demand.0[lane]);
            let states = [state, if friction_follows_reference { desired } else { state }];
            self.mean.torques(
                &mut self.room,
                states,
                &accelerations[..joints],
                &mut torques[..joints],
            );
            demands.iter_mut().zip(torques).for_each(|(demand, torque)| demand.0[lane] = torque);
        }
    }

    /// Writes about G into `means`, which have f and then G's row for each joint.
    pub(super) fn gains(&self, means: &mut [Runs]) {
        let joints = self.mean.drives().len();
        for (lane, run) in self.runs.iter().enumerate() {
            let entries = means.chunks_exact_mut(joints + 1).flat_map(|terms| &mut terms[1..]);
            entries.zip(&run.inverse.0).for_each(|(entry, gain)| entry.0[lane] = *gain);
        }
    }
}
