//! What a certificate rests on, in words.

use super::refusal::{brief, list};
use crate::{Band, Model, Sampling, Task};

pub(super) fn assumptions(model: &Model, task: &Task, band: Band) -> Vec<String> {
    let (posteriors, delta) = (model.posteriors(), task.delta);
    let given = |sizes: &[f64]| sizes.iter().any(|&size| size > 0.0).then(|| list(sizes));
    let noise: Vec<f64> = posteriors.iter().map(|posterior| posterior.prior().noise_sd()).collect();
    let mut sentences = vec![format!(
        "The plant is {} chain(s) of order {} with highest derivative f(x) + g(x) u + w, and f and g don't change with time.",
        model.chains(),
        model.order()
    )];
    sentences.extend(match band {
        Band::Rkhs { norm_bound, noise_bound } => [
            format!("Less its prior mean, f + g u has norm at most {norm_bound} in the kernel's Hilbert space (RKHS), and the hyperparameters were fixed before the data was seen."),
            format!("The rows have exact states and inputs, and sub-Gaussian noise with constant {}.", noise_bound.map_or(list(&noise), brief)),
            format!("The bounds fail with probability at most {delta}, over the noise."),
        ],
        _ => [
            "f and g are draws from the model's Gaussian process prior. Its hyperparameters are treated as known, even if they were fitted.".into(),
            format!("The rows have exact states and inputs, and independent Gaussian noise of deviation {}.", list(&noise)),
            if band == Band::Union {
                format!("The bounds fail with probability at most {delta}, over the plants that fit the data (union bound).")
            } else {
                format!("The bounds fail with probability at most {delta}, over the plants that fit the data and the samples that calibrated the band.")
            },
        ],
    });
    let widening = posteriors.iter().map(uniform_bounds::widening).fold(1.0, f64::max);
    if widening * task.caution > 1.0 {
        sentences.push(format!(
            "The band is widened {} times, in case the prior is too smooth.",
            widening * task.caution
        ));
    }
    let jitter: Vec<f64> = posteriors.iter().map(|posterior| posterior.jitter()).collect();
    sentences.extend(given(&jitter).map(|jitter| {
        format!("A jitter of {jitter} was added to the noise's variance, and is treated as noise.")
    }));
    sentences.push(given(&task.disturbance).map_or("There is no disturbance w.".into(), |w| {
        format!("The disturbance w never exceeds {w} in size.")
    }));
    sentences.push(match task.sampling {
        Sampling::Continuous => "The law is evaluated continuously, with no delay.".into(),
        Sampling::Sampled { rate, delay } => format!(
            "The law is evaluated at {} Hz or faster, and each input acts at most {} s later and is held. The first input already acts from t = 0: a cold start under delay isn't covered.",
            brief(rate),
            brief(delay)
        ),
    });
    sentences.push(
        given(&task.state_error).map_or("The state that is fed back is exact.".into(), |e| {
            format!("The state that is fed back is within ({e}) of the truth.")
        }),
    );
    sentences.push(
        given(&task.initial_error).map_or("The plant starts on the reference.".into(), |e| {
            format!("The plant starts within ({e}) of the reference.")
        }),
    );
    sentences.push(format!(
        "The actuators deliver every input without saturating. Only 0 ≤ t ≤ {} is covered.",
        task.duration
    ));
    sentences
}
