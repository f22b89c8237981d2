//! Refusals in words.

use std::fmt::{Display, Formatter, Result};

use super::refusal::{Cause, Change, Excess, Refusal, Remedy, Unknown, Unseen};
use crate::digits::{brief, list};
use crate::task::tracking::Gains;

impl Display for Excess {
    fn fmt(&self, out: &mut Formatter) -> Result {
        match *self {
            Self::Tolerance { chain, bound, limit } => write!(
                out,
                "The bound on position {}'s error is {}, above the tolerance of {}.",
                chain + 1,
                brief(bound),
                brief(limit)
            ),
            Self::Input { input, bound, limit } => write!(
                out,
                "Input {} may reach {}, past the input limit of {limit}.",
                input + 1,
                brief(bound)
            ),
        }
    }
}

fn place(time: f64, state: &[f64]) -> String {
    format!("x = ({}), which the reference reaches at t = {}", list(state), brief(time))
}

impl Display for Cause {
    fn fmt(&self, out: &mut Formatter) -> Result {
        out.write_str(&match self {
            Self::RoughReference { chain, time } => format!(
                "Reference {} is undefined or not smooth enough near t = {}. The law needs a bounded derivative of the plant's order, so round off any step or corner, or shorten the duration.",
                chain + 1,
                brief(*time)
            ),
            Self::DemandingReference { time, input } => format!(
                "The reference alone needs an input of {} at t = {}, past the input limit. Make it slower or smaller.",
                brief(*input),
                brief(*time)
            ),
            Self::OutsideData { unseen, time, state } => {
                let missing = match *unseen {
                    Unseen::State { state: index } => {
                        format!("x{} near {}", index + 1, brief(state.get(index).copied().unwrap_or(f64::NAN)))
                    }
                    Unseen::Combination => "those states together".into(),
                    Unseen::Input { input, value } => {
                        format!("input {} near {}, which it needs there", input + 1, brief(value))
                    }
                };
                format!(
                    "The reference leaves the data at {}: too few rows have {missing}. Record there, or keep the reference inside the data.",
                    place(*time, state)
                )
            }
            Self::MissingState { chain } => format!(
                "The log shows a state that acts on chain {} and is missing from the model, so its residuals say nothing of what another controller would meet. Fit with the missing joint or at a higher order, as the fit's warning says, or bound all that the model leaves out with --disturbance.",
                chain + 1
            ),
            Self::UndefinedPrior { time, state } => format!(
                "A prior mean is undefined or unbounded near {}. Use a formula that is finite there.",
                place(*time, state)
            ),
            Self::SingularGain { time, state } => format!(
                "The model's g may be zero or singular near {}, so the law has no bounded input there. Record data there with varied inputs, or move the reference.",
                place(*time, state)
            ),
            Self::MissingData { chain, unknown, time, state } => {
                let (name, remedy) = match unknown {
                    Unknown::F => ("f", "Record more data there"),
                    Unknown::G => ("g", "Record data there with large and varied inputs"),
                };
                format!("There is too little data on {name} of chain {} near {}. {remedy}.", chain + 1, place(*time, state))
            }
            Self::Resonance { chain, hertz, rigid_below, seen_hz } => format!(
                "A resonance at {} Hz would make the loop of chain {} unstable, and {}.",
                brief(*hertz),
                chain + 1,
                match seen_hz {
                    Some(seen) => format!("the log shows one near {} Hz. Use lower gains", brief(*seen)),
                    None => format!(
                        "resonances are ruled out only below {} Hz. Use lower gains, or record a chirp that reaches higher",
                        brief(*rigid_below)
                    ),
                }
            ),
            Self::Sampling { given, is_unstable } => {
                let (rate, delay) = given.rate_and_delay();
                let (rate_text, delay_text) = (brief(rate), brief(delay));
                // A hold makes an input half a period late on average.
                let culprit = if delay > 0.5 / rate {
                    format!("the delay of {delay_text} s, at {rate_text} Hz")
                } else {
                    format!("the rate of {rate_text} Hz, with a delay of {delay_text} s")
                };
                let effect = if *is_unstable { "makes the loop unstable" } else { "is the obstacle" };
                format!("The sampling {effect}: chiefly {culprit}.")
            }
            Self::InputLimit => "The input limit leaves too little room for feedback.".into(),
            Self::Disturbance => "The disturbance, friction included, is the main cause.".into(),
            Self::InitialError => "The initial error is the main cause. Start closer to the reference, or let the reference start at the plant.".into(),
            Self::SensorError => "The sensor's error is the main cause.".into(),
            Self::StateError => "The error in the fed-back state is the main cause.".into(),
            Self::Code { is_double } => format!(
                "The law itself is certified, but not with the exported code's copy of the model and its rounding. {} more room: other gains, a wider tolerance or a wider input limit.",
                if *is_double { "Leave" } else { "Export in double precision (--double), or leave" }
            ),
        })
    }
}

impl Display for Change {
    fn fmt(&self, out: &mut Formatter) -> Result {
        out.write_str(&match self {
            Self::Sampling(sampling) => {
                let (rate, delay) = sampling.rate_and_delay();
                format!("a rate of {} Hz and a delay of {} s", brief(rate), brief(delay))
            }
            Self::RigidBelow(hertz) => {
                format!(
                    "a machine that is known to be rigid below {} Hz (--rigid-below)",
                    brief(*hertz)
                )
            }
            Self::InputLimit(limits) => {
                let limits: Vec<String> = limits.iter().map(ToString::to_string).collect();
                format!("an input limit of {}", limits.join(", "))
            }
            Self::Disturbance(sizes) => format!("a disturbance of at most {}", list(sizes)),
            Self::InitialError(sizes) => format!("an initial error of at most ({})", list(sizes)),
            Self::SensorError(sizes) => format!("a sensor error of at most {}", list(sizes)),
            Self::StateError(sizes) => format!("a state error of at most ({})", list(sizes)),
            Self::Extrapolate => "the prior trusted away from the data (--extrapolate)".into(),
        })
    }
}

impl Display for Remedy {
    fn fmt(&self, out: &mut Formatter) -> Result {
        let each = |read: fn(&Gains) -> f64| list(&self.gains.iter().map(read).collect::<Vec<_>>());
        let mut parts: Vec<String> = self.changes.iter().map(ToString::to_string).collect();
        if !self.gains.is_empty() {
            parts.push(format!("gain {}", each(|gains| gains.gain)));
            parts
                .extend((self.order > 1).then(|| format!("lambda {}", each(|gains| gains.lambda))));
            parts.extend(
                (!self.observer.is_empty()).then(|| format!("observer {}", list(&self.observer))),
            );
        }
        write!(out, "It would certify with {}.", parts.join(", "))
    }
}

impl Display for Refusal {
    fn fmt(&self, out: &mut Formatter) -> Result {
        let mut sentences: Vec<String> =
            self.excess.iter().map(|(excess, _)| excess.to_string()).collect();
        let is_a_size = matches!(
            self.cause,
            Cause::MissingData { .. }
                | Cause::Disturbance
                | Cause::InitialError
                | Cause::SensorError
                | Cause::StateError
        );
        if self.excess.is_none() && is_a_size {
            sentences.push(
                "No bound was found: the tube grows until the model is too uncertain.".into(),
            );
        }
        match self.gains_limited_by.as_deref() {
            Some(limit) if *limit == self.cause => {
                sentences.push(format!("Other gains don't get there. {limit}"));
            }
            Some(limit) => {
                sentences.push(format!("{} Other gains don't get there. {limit}", self.cause))
            }
            None => sentences.push(self.cause.to_string()),
        }
        sentences.extend(self.remedies.iter().map(ToString::to_string));
        out.write_str(&sentences.join(" "))
    }
}

impl std::error::Error for Refusal {}
