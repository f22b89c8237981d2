//! A lunar lander in free flight.

const GRAVITY: f64 = 10.0;
/// The hull and its unfolded legs, as one body.
const MASS: f64 = 4.9589;
const INERTIA: f64 = 0.9118;
/// How far the centre of mass is above the point that the engines are placed from.
const CENTRE: f64 = 0.0893;
/// The right foot, from the centre of mass.
const FOOT: [f64; 2] = [0.873, -0.681];
/// Impulses per frame at full power.
const MAIN_IMPULSE: f64 = 13.0 * 4.0 / 30.0;
const SIDE_IMPULSE: f64 = 0.6 * 12.0 / 30.0;

/// A re-implementation of the flight of Gymnasium's `LunarLanderContinuous-v3`, as one rigid body
/// with no wind, engine dispersion or contact. Units are metres, radians and seconds.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Lander {
    /// The centre of mass, across and up.
    pub position: [f64; 2],
    /// Its velocity.
    pub velocity: [f64; 2],
    /// The tilt, anticlockwise from upright.
    pub angle: f64,
    /// Its rate.
    pub spin: f64,
}

impl Lander {
    /// The length of a frame.
    pub const PERIOD: f64 = 0.02;

    /// Flies one frame. The main engine is off up to 0, and goes from half to full power between 0
    /// and 1. The side engines are off within ±0.5, and reach full power at ±1.
    pub fn step(&mut self, [main, side]: [f64; 2]) {
        let (sin, cos) = self.angle.sin_cos();
        let up = if main > 0.0 { MAIN_IMPULSE * (1.0 + main.min(1.0)) / 2.0 } else { 0.0 };
        let right = if side.abs() > 0.5 { SIDE_IMPULSE * side.clamp(-1.0, 1.0) } else { 0.0 };
        // The original places the side engines on an ellipse as the hull turns.
        let lever = (17.0 * sin * sin + 14.0 * cos * cos) / 30.0 - CENTRE;

        self.velocity[0] += (right * cos - up * sin) / MASS;
        self.velocity[1] += (right * sin + up * cos) / MASS - GRAVITY * Self::PERIOD;
        self.spin -= right * lever / INERTIA;
        self.position = [0, 1].map(|axis| self.position[axis] + self.velocity[axis] * Self::PERIOD);
        self.angle += self.spin * Self::PERIOD;
    }

    /// The height of the lower foot.
    pub fn clearance(&self) -> f64 {
        let (sin, cos) = self.angle.sin_cos();
        self.position[1] + FOOT[1] * cos - FOOT[0] * sin.abs()
    }
}
