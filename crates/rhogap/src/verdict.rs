//! The answer to a tracking task, as JSON and for people.

use std::fmt;

use flc_controller::{Band, Cause, Causes, Certificate, Gains, Sampling, Task};
use serde_json::{Value, json};

use crate::Names;
use crate::text::{at_most, list, number, numbers, short};

/// Whether a task is certified: the bounds if so, and the reason if not.
#[derive(Clone, Debug)]
pub struct Verdict {
    pub(crate) names: Names,
    pub(crate) task: Task,
    pub(crate) bounds: Option<Certificate>,
    pub(crate) obstacle: Option<(Cause, String)>,
    /// Whether the gains were searched for.
    pub(crate) tuned: bool,
    /// What the fit adds to the certificate's assumptions.
    pub(crate) notes: Vec<String>,
    pub(crate) warnings: Vec<String>,
}

impl Verdict {
    /// Whether bounds were proven, and are within the task's limits.
    pub fn is_certified(&self) -> bool {
        self.obstacle.is_none()
    }

    /// The proven bounds, even if they pass the task's tolerance or input limit.
    pub fn bounds(&self) -> Option<&Certificate> {
        self.bounds.as_ref()
    }

    /// What stands in the way, if the task isn't certified.
    pub fn cause(&self) -> Option<&Cause> {
        self.obstacle.as_ref().map(|(cause, _)| cause)
    }

    /// The same in words, with what would help.
    pub fn reason(&self) -> Option<&str> {
        self.obstacle.as_ref().map(|(_, reason)| reason.as_str())
    }

    /// The task, with its defaults filled in. It has no gains if tuning found none.
    pub fn task(&self) -> &Task {
        &self.task
    }

    /// What the bounds rest on, a sentence or two each.
    pub fn assumptions(&self) -> Vec<String> {
        let Some(bounds) = &self.bounds else { return Vec::new() };
        bounds.assumptions.iter().chain(&self.notes).cloned().collect()
    }

    /// What `rhogap certify --json` and `rhogap tune --json` print.
    pub fn summary(&self) -> Value {
        let (task, bounds) = (&self.task, self.bounds());
        let bound = |read: fn(&Certificate) -> &[f64], names: &[String]| {
            numbers(bounds.map_or(&vec![f64::INFINITY; names.len()], read))
        };
        let gains =
            |read: fn(&Gains) -> f64| task.tracking.gains.iter().map(read).collect::<Value>();
        let shares = |causes: &Causes| -> Value {
            parts(causes).into_iter().map(|part| (part.key, number(part.size))).collect()
        };
        let (rate, delay) = rate_and_delay(task.sampling);
        let remedy = match self.cause() {
            Some(Cause::Sampling { remedy, .. }) => remedy.map(rate_and_delay),
            _ => None,
        };
        json!({
            "certified": self.is_certified(),
            "reason": self.reason(),
            "filtered_error": bound(|found| &found.filtered_error, &self.names.targets),
            "error": bound(|found| &found.error, &self.names.states),
            "max_input": bound(|found| &found.max_input, &self.names.inputs),
            "causes": bounds.map(|found| found.causes.iter().map(shares).collect::<Value>()),
            "bound": match bounds.map_or(task.band, |found| found.band) {
                Band::Calibrated => "calibrated",
                Band::Union => "union",
                Band::Rkhs { .. } => "rkhs",
            },
            "delta": task.delta,
            "disturbance": numbers(&task.disturbance),
            "duration_s": task.duration,
            "gain": gains(|gains| gains.gain),
            "lambda": gains(|gains| gains.lambda),
            "rate_hz": number(rate),
            "delay_s": delay,
            "suggested_rate_hz": remedy.map(|(rate, _)| number(rate)),
            "suggested_delay_s": remedy.map(|(_, delay)| delay),
            "assumptions": self.assumptions(),
            "warnings": self.warnings,
        })
    }

    pub(crate) fn order(&self) -> usize {
        self.names.order()
    }

    /// The answer, and then a few sentences that go with it.
    pub(crate) fn sentences(&self) -> (String, Vec<String>) {
        let chance = format!("with probability {}", short_probability(1.0 - self.task.delta));
        let mut lines = Vec::new();
        let mut answer = self.reason().map(str::to_owned);
        if let Some(bounds) = &self.bounds {
            let within = |positions: bool| {
                let states = self.names.states.iter().zip(&bounds.error).enumerate();
                let chosen =
                    states.filter(move |(state, _)| (state % self.order() == 0) == positions);
                chosen.map(|(_, (name, &error))| format!("{name} within {}", at_most(error)))
            };
            let positions = within(true).collect::<Vec<_>>().join(", ");
            let claim =
                format!("{positions} of the reference for {} s, {chance}.", self.task.duration);
            if answer.is_some() {
                lines.push(format!("Proven: {claim}"));
            }
            answer.get_or_insert(claim);
            let inputs = self.names.inputs.iter().zip(&bounds.max_input);
            let inputs = inputs.map(|(name, &size)| format!("|{name}| at most {}", at_most(size)));
            lines.push(format!(
                "Also {}.",
                within(false).chain(inputs).collect::<Vec<_>>().join(", ")
            ));
            lines.extend(self.positions().zip(&bounds.causes).map(|(name, causes)| {
                let present = parts(causes).into_iter().filter(|part| part.size > 0.0);
                let share = |part: Part| {
                    format!("{:.0}% {}", 100.0 * part.size / causes.total(), part.name())
                };
                format!(
                    "The bound on {name} is {}.",
                    present.map(share).collect::<Vec<_>>().join(", ")
                )
            }));
        }
        let label = match (self.tuned && self.bounds.is_some(), self.is_certified()) {
            (true, true) => "Lowest gains",
            (true, false) => "Closest gains",
            (false, _) => "Conditions",
        };
        lines.push(format!("{label}: {}", conditions(&self.task, self.order())));
        lines.extend(self.warnings.iter().map(|doubt| format!("Warning: {doubt}.")));
        (answer.unwrap_or_default(), lines)
    }

    pub(crate) fn positions(&self) -> impl Iterator<Item = &String> {
        self.names.states.iter().step_by(self.order())
    }

    pub(crate) fn headline(&self) -> &'static str {
        if self.is_certified() { "Certified" } else { "Not certified" }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (answer, lines) = self.sentences();
        write!(formatter, "{}: {answer}\n{}", self.headline(), lines.join("\n"))
    }
}

#[cfg(feature = "cli")]
impl crate::Refusal {
    /// The keys of [`Verdict::summary`], for a task that never got a model.
    pub(crate) fn verdict_summary(&self) -> Value {
        json!({
            "certified": false,
            "reason": self.to_string(),
            "filtered_error": null,
            "error": null,
            "max_input": null,
            "delta": null,
            "disturbance": null,
            "rate_hz": null,
            "delay_s": null,
            "assumptions": [],
        })
    }
}

/// One cause's part of a bound.
pub(crate) struct Part {
    key: &'static str,
    pub(crate) size: f64,
}

impl Part {
    pub(crate) fn name(&self) -> String {
        self.key.replace('_', " ")
    }
}

pub(crate) fn parts(causes: &Causes) -> [Part; 5] {
    [
        ("model", causes.model),
        ("disturbance", causes.disturbance),
        ("sampling", causes.sampling),
        ("state_error", causes.state_error),
        ("initial_error", causes.initial_error),
    ]
    .map(|(key, size)| Part { key, size })
}

/// The gains, the sampling and the disturbance, in one sentence.
pub(crate) fn conditions(task: &Task, order: usize) -> String {
    let sampling = match task.sampling {
        Sampling::Continuous => "continuous control".into(),
        Sampling::Sampled { rate, delay } => {
            format!("{} Hz, delay {} s", short(rate), short(delay))
        }
    };
    let gains = task.tracking.gains.iter().map(|Gains { gain, lambda }| {
        if order > 1 { format!("gain {gain}, lambda {lambda}; ") } else { format!("gain {gain}; ") }
    });
    let gains: String = gains.collect();
    format!("{gains}{sampling}; disturbance up to {}.", list(&task.disturbance))
}

pub(crate) fn rate_and_delay(sampling: Sampling) -> (f64, f64) {
    match sampling {
        Sampling::Continuous => (f64::INFINITY, 0.0),
        Sampling::Sampled { rate, delay } => (rate, delay),
    }
}

/// Without the digits that rounding leaves in 1 − δ, and never 1.
fn short_probability(probability: f64) -> String {
    format!("{:.12}", probability.min(1.0 - 1e-12)).trim_end_matches('0').into()
}
