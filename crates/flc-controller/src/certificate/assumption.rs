//! What a certificate rests on.

use std::fmt;

use gp_core::Posterior;
use serde::{Deserialize, Serialize};

use crate::digits::{brief, list};
use crate::model::Model;
use crate::sampling::Sampling;
use crate::task::conditions::{ChainConditions, Conditions, Disturbance};
use crate::task::resolved::{Band, Task};

/// One thing that a certificate takes to be true. Its `Display` says so in words.
///
/// A list has an entry for each chain, or for each state where it speaks of states.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's doc explains its fields")]
pub enum Assumption {
    /// The plant is so many chains of this order, and doesn't change.
    Form { chains: usize, order: usize },
    /// The plant is a rigid arm with its URDF's geometry, whose parameters are draws from the prior.
    /// The rows' torques have Gaussian noise of these deviations.
    Arm { joints: usize, noise_sds: Vec<f64> },
    /// f and g are draws from the prior, whose band is widened by this factor if it was fitted.
    Prior { widening: f64 },
    /// The prior was given or is the plain one, so it is trusted as it is.
    GivenPrior,
    /// f + g·u has at most this norm in the kernel's Hilbert space.
    Norm { bound: f64 },
    /// The rows are exact but for noise of this deviation, or of this sub-Gaussian constant.
    Noise { sizes: Vec<f64>, is_gaussian: bool },
    /// This much variance was added to the noise's, against rounding.
    Jitter { variances: Vec<f64> },
    /// The bounds fail with probability at most δ, in the sense that the band gives to it.
    Risk { delta: f64, band: Band },
    /// The disturbance never exceeds these sizes, which may be the largest held-out residuals.
    Disturbance { sizes: Vec<f64>, from_residuals: bool },
    /// The disturbance moves the loop no more than the held-out residuals do.
    ReplayedDisturbance,
    /// The law runs at this rate and delay. The log showed a delay of `logged_delay`.
    Timing { sampling: Sampling, logged_delay: f64 },
    /// Until the first input arrives, each stands at this value, and not at zero.
    IdleInputs { values: Vec<f64> },
    /// Each position is measured to within a half-width, besides white noise of this deviation.
    Sensor { half_widths: Vec<f64>, noise_sds: Vec<f64> },
    /// Each state that is fed back is within this of the truth.
    StateError { sizes: Vec<f64> },
    /// Each state starts within this of the reference.
    Start { sizes: Vec<f64> },
    /// The plant has no resonance below this frequency, or none at all.
    Rigid { below_hz: Option<f64> },
    /// The rows were estimated from positions filtered at this frequency.
    Filtered { cutoff_hz: f64 },
    /// The fitted prior also holds where the reference leaves the data.
    Extrapolation,
    /// f and g repeat along each state that has a period.
    Periodic { periods: Vec<Option<f64>> },
    /// The actuators deliver every input, and the task lasts this long.
    Scope { duration: f64 },
    /// Exported code runs the law. Its copy of the mean and its rounding change each chain's highest
    /// derivative by at most these `errors`, which the bounds include.
    Code { is_double: bool, errors: Vec<f64> },
}

/// `band` is the one that was used.
pub(super) fn assumptions(
    model: &Model,
    task: &Task,
    conditions: &Conditions,
    band: Band,
) -> Vec<Assumption> {
    use Assumption::{
        Extrapolation, Filtered, Form, GivenPrior, Jitter, Noise, Norm, Periodic, Prior,
        ReplayedDisturbance, Rigid, Risk, Scope, Sensor, Start, StateError, Timing,
    };
    let per_chain =
        |read: fn(&Posterior) -> f64| model.posteriors().iter().map(read).collect::<Vec<_>>();
    let acting = |read: fn(&ChainConditions) -> f64| conditions.chains.iter().map(read).collect();
    let (evidence, noise) = (model.evidence(), per_chain(|posterior| posterior.prior().noise_sd()));
    let mut found = vec![Form { chains: model.chains(), order: model.order() }];
    if let Some(arm) = model.arm() {
        let noise_sds = arm.findings().joints.iter().map(|joint| joint.noise_sd).collect();
        found = vec![Assumption::Arm { joints: arm.joints(), noise_sds }];
    } else if let Band::Rkhs { norm_bound, noise_bound } = band {
        let sizes = noise_bound.map_or(noise, |bound| vec![bound]);
        found.extend([Norm { bound: norm_bound }, Noise { sizes, is_gaussian: false }]);
    } else {
        let widening = per_chain(uniform_bounds::widening).into_iter().fold(1.0, f64::max);
        found.extend([Prior { widening }, Noise { sizes: noise, is_gaussian: true }]);
    }
    found.extend(evidence.prior_given.then_some(GivenPrior));
    let variances = per_chain(Posterior::jitter);
    found.extend(is_any(&variances).then_some(Jitter { variances }));
    found.push(Risk { delta: task.delta, band });

    let is_replayed =
        |chain: &ChainConditions| matches!(chain.disturbance, Disturbance::Replayed(_));
    let sizes: Vec<f64> = acting(|chain| chain.disturbance.bound());
    found.extend(conditions.chains.iter().any(is_replayed).then_some(ReplayedDisturbance));
    if !conditions.chains.iter().all(is_replayed) {
        found.push(Assumption::Disturbance { sizes, from_residuals: task.disturbance.is_empty() });
    }
    found.push(Timing { sampling: task.sampling, logged_delay: model.logged_delay() });
    let values = evidence.input_path.origins.clone();
    found.extend((!values.is_empty()).then_some(Assumption::IdleInputs { values }));
    found.push(if task.observers(model).is_some() {
        Sensor {
            half_widths: acting(|chain| chain.misreading[0]),
            noise_sds: acting(|chain| chain.noise_sd),
        }
    } else {
        StateError { sizes: task.state_error.clone() }
    });
    let starts: Vec<f64> =
        conditions.chains.iter().flat_map(|on| on.initial_error.clone()).collect();
    found.push(Start { sizes: if is_any(&starts) { starts } else { task.initial_error.clone() } });
    found.push(Rigid { below_hz: conditions.rigid_below });
    // An arm's residuals have a faster filter than its rows.
    let of_arm = model.arm().map(|arm| 0.5 / arm.residuals()[0].period_s);
    found.extend(evidence.log.map(|log| Filtered { cutoff_hz: of_arm.unwrap_or(log.cutoff_hz) }));
    found.extend(task.extrapolate.then_some(Extrapolation));
    let periods = model.periods().to_vec();
    found.extend(periods.iter().any(Option::is_some).then_some(Periodic { periods }));
    found.push(Scope { duration: task.duration });
    found
}

fn is_any(sizes: &[f64]) -> bool {
    sizes.iter().any(|&size| size > 0.0)
}

impl fmt::Display for Assumption {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&match self {
            Self::Form { chains, order } => format!(
                "The plant is {chains} chain(s) of order {order} with highest derivative f(x) + g(x) u + w, and f and g don't change with time."
            ),
            Self::Arm { joints, noise_sds } => format!(
                "The plant is a rigid arm of {joints} joint(s), with its URDF's geometry and gravity, and it and its load don't change. Its inertias, rotors, friction and each joint's own curves are draws from the model's prior, whose fitted scales are treated as known. The rows have exact states, and torques with Gaussian noise of deviation {}. The disturbance w acts on the accelerations. For each joint, the residuals are the log's torques at the pose of the reference where they accelerate it most.",
                list(noise_sds)
            ),
            Self::Prior { widening } => {
                let fitted = format!(" They were fitted, so the band is widened {widening:.2} times, to cover the roughest that the data doesn't rule out.");
                let known = "f and g are draws from the model's Gaussian process prior, whose hyperparameters are treated as known.";
                [known, if *widening > 1.0 { &fitted } else { "" }].concat()
            }
            Self::GivenPrior => "The model is the plain one, with no floors or trends, and its prior is trusted away from the data. Its likelihood's maximum can claim to know g better than the data does.".into(),
            Self::Norm { bound } => format!(
                "Less its prior mean, f + g u has norm at most {} in the kernel's Hilbert space (RKHS), and the hyperparameters were fixed before the data was seen.",
                brief(*bound)
            ),
            Self::Noise { sizes, is_gaussian } => format!(
                "The rows have exact states and inputs, and {} {}.",
                if *is_gaussian { "independent Gaussian noise of deviation" } else { "sub-Gaussian noise with constant" },
                list(sizes)
            ),
            Self::Jitter { variances } => {
                format!("A jitter of {} was added to the noise's variance, and is treated as noise.", list(variances))
            }
            Self::Risk { delta, band } => format!(
                "The bounds fail with probability at most {}, over {}.",
                brief(*delta),
                match band {
                    Band::Calibrated => "the plants that fit the data and the samples that calibrated the band",
                    Band::Union => "the plants that fit the data (union bound)",
                    Band::Rkhs { .. } => "the noise",
                }
            ),
            Self::Disturbance { sizes, .. } if !is_any(sizes) => "There is no disturbance w.".into(),
            Self::Disturbance { sizes, from_residuals } => format!(
                "The disturbance w never exceeds {} in size.{}",
                list(sizes),
                if *from_residuals { " That is the largest held-out residual, since a log can't tell noise from disturbance." } else { "" }
            ),
            Self::ReplayedDisturbance => "The disturbance w is no worse than the log shows. The held-out residuals were replayed through this loop, and w moves it no more than their peak or their Gaussian tail.".into(),
            Self::Timing { sampling, logged_delay } => timing(*sampling, *logged_delay),
            Self::IdleInputs { values } => {
                let values: Vec<String> = values.iter().map(|value| format!("{value:.6}")).collect();
                format!("The logged inputs are far from zero, so having no input means that they stand at {}.", values.join(", "))
            }
            Self::Sensor { half_widths, noise_sds } => {
                let noise = format!(", besides white noise of deviation {}", list(noise_sds));
                let noise = if is_any(noise_sds) { &noise } else { "" };
                format!("Only positions are measured, each to within {}{noise}.", list(half_widths))
            }
            Self::StateError { sizes } if !is_any(sizes) => "The state that is fed back is exact.".into(),
            Self::StateError { sizes } => format!("The state that is fed back is within ({}) of the truth.", list(sizes)),
            Self::Start { sizes } if !is_any(sizes) => "The plant starts on the reference, at its speed.".into(),
            Self::Start { sizes } => format!("The plant starts within ({}) of the reference.", list(sizes)),
            Self::Rigid { below_hz: None } => "The plant has no resonance that the controller would excite.".into(),
            Self::Rigid { below_hz: Some(hertz) } => format!(
                "The plant has no resonance below {} Hz. The loop stays stable with a mode of 2% damping anywhere above that. The bounds allow for its ringing after the first input, but not for any that the loop or a disturbance adds.",
                brief(*hertz)
            ),
            Self::Filtered { cutoff_hz } => format!(
                "The rows were estimated from positions filtered at {} Hz, so they show no faster disturbance.",
                brief(*cutoff_hz)
            ),
            Self::Extrapolation => "The prior also holds where the reference leaves the data, as was stated.".into(),
            Self::Periodic { periods } => {
                let angles = (1..).zip(periods).filter_map(|(state, period)| Some((state, (*period)?)));
                let angles = angles.map(|(state, period)| format!("every {} in x{state}", brief(period)));
                format!("f and g repeat {}.", angles.collect::<Vec<_>>().join(" and "))
            }
            Self::Scope { duration } => {
                format!("The actuators deliver every input without saturating. Only 0 ≤ t ≤ {duration} is covered.")
            }
            Self::Code { is_double, errors } => format!(
                "The exported code runs in IEEE 754 {} precision, rounding to nearest, and the functions of math.h are right to 8 units in the last place. Its copy of the model and its rounding change the highest derivative by up to about {}, which the bounds include.",
                if *is_double { "double" } else { "single" },
                list(errors)
            ),
        })
    }
}

fn timing(sampling: Sampling, logged_delay: f64) -> String {
    let mut sentences = match sampling {
        Sampling::Continuous => "The law is evaluated continuously, with no delay.".into(),
        Sampling::Sampled { rate, delay } => format!(
            "The law is evaluated at {} Hz, and each input acts {} s later and is held. No input acts before the first arrives.",
            brief(rate),
            brief(delay)
        ),
    };
    if sampling.rate_and_delay().1 < logged_delay {
        sentences += &format!(
            " The log's inputs acted {} s late, besides their hold. The controller's hardware is quicker than that, as was stated.",
            brief(logged_delay)
        );
    }
    sentences
}
