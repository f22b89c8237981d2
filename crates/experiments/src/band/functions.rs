//! Well-known test functions, each moved to the unit cube.

use std::f64::consts::PI;

type Function = fn(&[f64]) -> f64;

/// Each one's name, features and rows. The last two show the band's limits: the fewest rows that it takes, and a kink.
pub(super) const FIXED: [(&str, usize, usize, Function); 7] = [
    ("Forrester", 1, 50, forrester),
    ("Branin", 2, 100, branin),
    ("Franke", 2, 100, franke),
    ("Ishigami", 3, 150, ishigami),
    ("Friedman 2", 4, 200, friedman),
    ("Forrester, 20 rows", 1, 20, forrester),
    ("a kink", 1, 50, |x| (x[0] - 0.4).abs()),
];

fn forrester(x: &[f64]) -> f64 {
    (6.0 * x[0] - 2.0).powi(2) * (12.0 * x[0] - 4.0).sin()
}

fn branin(x: &[f64]) -> f64 {
    let (a, b) = (15.0 * x[0] - 5.0, 15.0 * x[1]);
    let valley = b - 5.1 * (a / (2.0 * PI)).powi(2) + 5.0 * a / PI - 6.0;
    valley * valley + 10.0 * (1.0 - 1.0 / (8.0 * PI)) * a.cos() + 10.0
}

fn franke(x: &[f64]) -> f64 {
    let (a, b) = (9.0 * x[0], 9.0 * x[1]);
    let bump =
        |at: [f64; 2], width: f64| (-((a - at[0]).powi(2) + (b - at[1]).powi(2)) / width).exp();
    let ramp = (-(a + 1.0).powi(2) / 49.0 - (b + 1.0) / 10.0).exp();
    0.75 * (bump([2.0, 2.0], 4.0) + ramp) + 0.5 * bump([7.0, 3.0], 4.0)
        - 0.2 * bump([4.0, 7.0], 1.0)
}

fn ishigami(x: &[f64]) -> f64 {
    let [a, b, c] = [0, 1, 2].map(|axis| PI * (2.0 * x[axis] - 1.0));
    a.sin() * (1.0 + 0.1 * c.powi(4)) + 7.0 * b.sin().powi(2)
}

/// The impedance of a circuit, from its resistance, frequency, inductance and capacitance.
fn friedman(x: &[f64]) -> f64 {
    let (frequency, capacitance) = (PI * (40.0 + 520.0 * x[1]), 1.0 + 10.0 * x[3]);
    (100.0 * x[0]).hypot(frequency * x[2] - 1.0 / (frequency * capacitance))
}
