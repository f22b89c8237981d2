//! A rig's equations of motion, and their integration across sticking and slipping.

use std::f64::consts::TAU;

use numerics::Rk4;

use super::gusts::Wind;
use super::machine::Rig;

/// In seconds. It is also the longest that a watcher goes without news.
const LONGEST_STEP: f64 = 1e-3;
/// In seconds. It bounds the work on a run that diverges, and still resolves 4 kHz.
const SHORTEST_STEP: f64 = 1e-5;
/// The phase that the fastest motion covers in a step. Runge–Kutta then errs by 3·10⁻⁵ in frequency.
const RADIANS_PER_STEP: f64 = 0.25;
/// Halvings of a step that place a stop or a breakaway: to a nanosecond or less.
const HALVINGS: usize = 20;

/// The load's angle and speed, the motor's angle and speed, and the torque behind the lag.
type State = [f64; 5];
const MOTOR_SPEED: usize = 3;

/// What dry friction is doing. The equations are smooth for as long as this stays the same.
#[derive(Clone, Copy)]
enum Contact {
    Stuck,
    /// With the sign of the motor's speed.
    Sliding(f64),
}

struct Equations<'a> {
    rig: &'a Rig,
    wind: Option<Wind>,
    steady_torque: f64,
    contact: Contact,
}

impl Equations<'_> {
    /// The torque on the motor's body, but for dry friction, and that on a separate load.
    fn torques(&self, t: f64, x: &[f64]) -> (f64, f64) {
        let rig = self.rig;
        let (angle, speed, motor_angle, motor_speed) = (x[0], x[1], x[2], x[3]);
        let gust = self.wind.as_ref().map_or(0.0, |wind| wind.at(t));
        let on_load = gust - rig.viscous * speed - rig.gravity * angle.sin() - rig.spring * angle;
        let ripple =
            rig.cogging.map_or(0.0, |cog| cog.amplitude * (cog.periods * motor_angle).sin());
        let on_motor = if rig.lag.is_some() { x[4] } else { self.steady_torque } - ripple;
        let Some(shaft) = rig.shaft else { return (on_motor + on_load, 0.0) };
        let (mode, ratio) = (TAU * shaft.frequency_hz, shaft.inertia_ratio);
        let reduced_inertia = rig.inertia * ratio / (1.0 + ratio).powi(2);
        let twist = mode * (motor_angle - angle) + 2.0 * shaft.damping * (motor_speed - speed);
        let carried = reduced_inertia * mode * twist;
        (on_motor - carried, on_load + carried)
    }

    fn rates(&self, t: f64, x: &[f64], out: &mut [f64]) {
        let rig = self.rig;
        let (on_motor, on_load) = self.torques(t, x);
        let net = match (rig.friction, self.contact) {
            (None, _) => on_motor,
            (Some(_), Contact::Stuck) => 0.0,
            (Some(dry), Contact::Sliding(sign)) => {
                let slowness = (-(x[MOTOR_SPEED] / dry.stribeck_speed).powi(2)).exp();
                on_motor - sign * (dry.sliding + (dry.breakaway - dry.sliding) * slowness)
            }
        };
        let motor_inertia = rig.inertia / rig.shaft.map_or(1.0, |shaft| 1.0 + shaft.inertia_ratio);
        let motor = net / motor_inertia;
        let load =
            if rig.shaft.is_some() { on_load / (rig.inertia - motor_inertia) } else { motor };
        let torque = rig.lag.map_or(0.0, |lag| (self.steady_torque - x[4]) / lag);
        out.copy_from_slice(&[x[1], load, x[MOTOR_SPEED], motor, torque]);
    }

    fn contact_at(&self, t: f64, x: &State) -> Contact {
        match self.rig.friction {
            Some(dry) if x[MOTOR_SPEED] == 0.0 => {
                let (push, _) = self.torques(t, x);
                if push.abs() > dry.breakaway {
                    Contact::Sliding(push.signum())
                } else {
                    Contact::Stuck
                }
            }
            _ => Contact::Sliding(x[MOTOR_SPEED].signum()),
        }
    }

    fn contact_has_ended(&self, t: f64, x: &State) -> bool {
        self.rig.friction.is_some_and(|dry| match self.contact {
            Contact::Stuck => self.torques(t, x).0.abs() > dry.breakaway,
            Contact::Sliding(sign) => sign * x[MOTOR_SPEED] < 0.0,
        })
    }

    /// The rate of the fastest motion at `x`, in rad/s.
    fn pace(&self, t: f64, x: &State) -> f64 {
        let (rig, speed) = (self.rig, x[MOTOR_SPEED].abs());
        let stribeck = rig.friction.map_or(0.0, |dry| {
            let mut rates = State::default();
            self.rates(t, x, &mut rates);
            rates[MOTOR_SPEED].abs() / speed.max(dry.stribeck_speed)
        });
        let paces = [
            ((rig.gravity.abs() + rig.spring.abs()) / rig.inertia).sqrt(),
            rig.viscous / rig.inertia,
            rig.shaft
                .map_or(0.0, |shaft| TAU * shaft.frequency_hz * (2.0 * shaft.damping).max(1.0)),
            rig.lag.map_or(0.0, f64::recip),
            rig.cogging.map_or(0.0, |cog| cog.periods * speed),
        ];
        paces.into_iter().fold(stribeck, f64::max)
    }
}

/// A rig under way.
pub(super) struct Motion<'a> {
    equations: Equations<'a>,
    integrator: Rk4,
    x: State,
}

impl<'a> Motion<'a> {
    /// A rig with no torque yet, and an untwisted shaft.
    pub(super) fn new(rig: &'a Rig, [angle, speed]: [f64; 2], wind: Option<Wind>) -> Self {
        let equations = Equations { rig, wind, steady_torque: 0.0, contact: Contact::Stuck };
        let x = [angle, speed, angle, speed, 0.0];
        Self { equations, integrator: Rk4::new(x.len()), x }
    }

    pub(super) fn angle(&self) -> f64 {
        self.x[0]
    }

    pub(super) fn is_finite(&self) -> bool {
        self.x.iter().all(|x| x.is_finite())
    }

    /// Holds `command` for `span` seconds from `start`, and calls `watch` after each step.
    pub(super) fn advance(
        &mut self,
        start: f64,
        span: f64,
        command: f64,
        watch: &mut impl FnMut(f64, f64, f64, f64),
    ) {
        self.equations.steady_torque = self.equations.rig.steady_torque(command);
        let mut left = span;
        while left > 0.0 {
            let t = start + (span - left);
            self.equations.contact = self.equations.contact_at(t, &self.x);
            let longest = RADIANS_PER_STEP / self.equations.pace(t, &self.x);
            let steps = (left / longest.clamp(SHORTEST_STEP, LONGEST_STEP)).ceil().max(1.0);
            left -= self.step(t, left / steps);
            watch(start + (span - left), self.x[0], self.x[1], command);
        }
    }

    /// Steps by `dt`, or to where the motor stops or breaks away. Returns the time covered.
    fn step(&mut self, t: f64, mut dt: f64) -> f64 {
        let mut next = self.after(t, dt);
        if self.equations.contact_has_ended(t + dt, &next) {
            let mut before = 0.0;
            for _ in 0..HALVINGS {
                let middle = 0.5 * (before + dt);
                let trial = self.after(t, middle);
                if self.equations.contact_has_ended(t + middle, &trial) {
                    (dt, next) = (middle, trial);
                } else {
                    before = middle;
                }
            }
            next[MOTOR_SPEED] = 0.0;
            if self.equations.rig.shaft.is_none() {
                next[1] = 0.0;
            }
        }
        self.x = next;
        dt
    }

    fn after(&mut self, t: f64, dt: f64) -> State {
        let mut x = self.x;
        self.integrator.step(t, dt, &mut x, |t, x, out| self.equations.rates(t, x, out));
        x
    }
}
