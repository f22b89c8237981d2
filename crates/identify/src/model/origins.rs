//! Where each input is counted from.

use crate::samples::Samples;
use crate::scalar::range;

/// Zero is no value of an input, such as an actuator that is off, if it is this many ranges away from the log's.
const FAR: f64 = 3.0;

/// The [origins](crate::InputPath::origins) of the inputs.
///
/// f and g have independent priors, which suits an input that is near zero. Far from there, f would have
/// to cancel g·u to many digits.
pub(super) fn origins(samples: &Samples) -> Vec<f64> {
    let origin = |input: usize| {
        let values: Vec<f64> =
            samples.inputs.iter().skip(input).step_by(samples.input_count).copied().collect();
        let nearest = values.iter().fold(f64::INFINITY, |least, value| value.abs().min(least));
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        if nearest > FAR * range(&values) && mean.is_finite() { mean } else { 0.0 }
    };
    let origins: Vec<f64> = (0..samples.input_count).map(origin).collect();
    if origins.iter().all(|&origin| origin == 0.0) { Vec::new() } else { origins }
}
