//! Plants with one input.

use numerics::Plant;

/// A driven pendulum, with θ = 0 hanging down: θ̈ = −a sin θ − b θ̇ − c tanh(θ̇/v) + g u.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pendulum {
    /// a, the square of the natural frequency, in rad/s².
    pub gravity: f64,
    /// b, the viscous friction, in 1/s.
    pub viscous: f64,
    /// c, the Coulomb friction, in rad/s².
    pub coulomb: f64,
    /// v, the speed over which the Coulomb friction changes sign. Steps should be shorter than 2v/c.
    pub slip_speed: f64,
    /// g, the acceleration per unit of input.
    pub gain: f64,
}

impl Default for Pendulum {
    /// A bench-top pendulum with a natural frequency near 1 Hz.
    fn default() -> Self {
        Self { gravity: 40.0, viscous: 1.0, coulomb: 1.5, slip_speed: 0.005, gain: 15.0 }
    }
}

impl Plant for Pendulum {
    fn order(&self) -> usize {
        2
    }

    fn highest_derivatives(&self, x: &[f64], u: &[f64], out: &mut [f64]) {
        let friction = self.viscous * x[1] + self.coulomb * (x[1] / self.slip_speed).tanh();
        out[0] = -self.gravity * x[0].sin() - friction + self.gain * u[0];
    }
}

/// A load on a softening spring, behind an actuator that lags. It is stable without control.
///
/// > f = −4 tanh x₁ − x₁ − 6 x₂ − 4 x₃ + ½ sin x₂ and g = 6 + 1.5 cos x₁.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ThirdOrder;

impl Plant for ThirdOrder {
    fn order(&self) -> usize {
        3
    }

    fn highest_derivatives(&self, x: &[f64], u: &[f64], out: &mut [f64]) {
        let drift = -4.0 * x[0].tanh() - x[0] - 6.0 * x[1] - 4.0 * x[2] + 0.5 * x[1].sin();
        out[0] = drift + (6.0 + 1.5 * x[0].cos()) * u[0];
    }
}

/// One chain whose highest derivative is `f(x) + g(x) u`.
#[derive(Clone, Copy, Debug)]
pub struct FnPlant<F, G> {
    order: usize,
    f: F,
    g: G,
}

impl<F: Fn(&[f64]) -> f64, G: Fn(&[f64]) -> f64> FnPlant<F, G> {
    /// A chain of `order` states.
    pub fn new(order: usize, f: F, g: G) -> Self {
        Self { order, f, g }
    }
}

impl<F: Fn(&[f64]) -> f64 + Sync, G: Fn(&[f64]) -> f64 + Sync> Plant for FnPlant<F, G> {
    fn order(&self) -> usize {
        self.order
    }

    fn highest_derivatives(&self, x: &[f64], u: &[f64], out: &mut [f64]) {
        out[0] = (self.f)(x) + (self.g)(x) * u[0];
    }
}
