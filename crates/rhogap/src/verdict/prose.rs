//! The answer for people.

use std::fmt;

use flc_controller::{Assumption, Certificate, ErrorBudget, Forecast, Gains, Sampling, Task};

use super::answer::Verdict;
use crate::text::{at_most, list, percent, short};

impl Verdict {
    pub(crate) fn headline(&self) -> &'static str {
        if self.is_certified() { "Certified" } else { "Not certified" }
    }

    /// The answer, and then a few sentences that go with it.
    pub(crate) fn sentences(&self) -> (String, Vec<String>) {
        let (mut answer, mut lines) = (self.reason.clone(), Vec::new());
        if let Some(bounds) = self.bounds() {
            let claim = format!(
                "{} of the reference for {} s, with probability {}.",
                self.within(bounds, true).join(", "),
                self.task.duration,
                short_probability(1.0 - self.task.delta)
            );
            lines.extend(answer.is_some().then(|| format!("Proven: {claim}")));
            answer.get_or_insert(claim);
            lines.extend(self.details(bounds));
        }
        lines.extend(self.forecast().map(|forecast| self.forecast_sentence(forecast)));
        let label = match (self.is_tuned, self.is_certified()) {
            (true, true) => "Lowest gains",
            (true, false) => "Closest gains",
            (false, _) => "Conditions",
        };
        let conditions = conditions(&self.task, &self.settings.observer, self.order());
        lines.push(format!("{label}: {conditions}{}.", self.disturbance_clause()));
        lines.extend(self.warnings.iter().map(|doubt| format!("Warning: {doubt}.")));
        (answer.unwrap_or_default(), lines)
    }

    /// The bounds on the positions or the reason for no, with no claim that anything is certified.
    pub(crate) fn in_brief(&self) -> String {
        let bounds = self.bounds().map(|bounds| self.within(bounds, true).join(", ") + ".");
        self.reason.clone().or(bounds).unwrap_or_default()
    }

    /// The bounds on the positions, or on the other states.
    fn within(&self, bounds: &Certificate, positions: bool) -> Vec<String> {
        let states = self.names.states.iter().zip(&bounds.error).enumerate();
        let chosen = states.filter(|(state, _)| (state % self.order() == 0) == positions);
        chosen.map(|(_, (name, &error))| format!("{name} within {}", at_most(error))).collect()
    }

    fn details(&self, bounds: &Certificate) -> Vec<String> {
        let mut others = self.within(bounds, false);
        others.extend(self.names.inputs.iter().zip(&bounds.input_range).map(|(name, range)| {
            format!("{name} from {} to {}", outward(range.lo(), -1.0), outward(range.hi(), 1.0))
        }));
        let shares = self.positions().zip(&bounds.causes).map(|(name, budget)| {
            let shares =
                self.parts(budget).map(|(cause, size)| (100.0 * size / budget.total(), cause));
            let shares = shares.iter().filter(|(share, _)| *share >= 0.5);
            let shares: Vec<String> =
                shares.map(|(share, cause)| format!("{share:.0}% {cause}")).collect();
            format!("The bound on {name} is {}.", shares.join(", "))
        });
        std::iter::once(format!("Also {}.", others.join(", "))).chain(shares).collect()
    }

    /// The name and the size of each part of a bound.
    pub(crate) fn parts(&self, budget: &ErrorBudget) -> [(&'static str, f64); 5] {
        let from_positions = !self.settings.observer.is_empty();
        [
            ("model", budget.model),
            (
                if from_positions { "disturbance and friction" } else { "disturbance" },
                budget.disturbance,
            ),
            ("sampling", budget.sampling),
            (if from_positions { "sensor" } else { "state error" }, budget.state_error),
            ("initial error", budget.initial_error),
        ]
    }

    fn forecast_sentence(&self, forecast: &Forecast) -> String {
        let errors = forecast.error.iter().zip(&forecast.median_error).step_by(self.order());
        let errors = self.positions().zip(errors).map(|(name, (&worst, &median))| {
            format!("{name} was off by up to {} (median {})", short(worst), short(median))
        });
        let shares =
            [(forecast.diverged, "diverged"), (forecast.saturated, "reached the input limit")];
        let shares = shares.into_iter().filter(|(share, _)| *share > 0.0);
        let shares = shares.map(|(share, what)| format!("{} {what}", percent(share)));
        let findings: Vec<String> = errors.chain(shares).collect();
        format!(
            "Forecast, which proves nothing: in {} simulated runs, {}.",
            forecast.runs,
            findings.join(", ")
        )
    }

    fn disturbance_clause(&self) -> String {
        let Some(bounds) = self.bounds() else { return String::new() };
        if bounds.assumptions.contains(&Assumption::ReplayedDisturbance) {
            "; disturbance as in the log".into()
        } else {
            format!("; disturbance up to {}", list(&bounds.disturbance))
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (answer, lines) = self.sentences();
        write!(formatter, "{}: {answer}\n{}", self.headline(), lines.join("\n"))
    }
}

/// The gains, the law and the sampling. `observers` is empty for the law on the full state.
pub(crate) fn conditions(task: &Task, observers: &[f64], order: usize) -> String {
    let gains = task.tracking.gains.iter().enumerate().map(|(chain, &Gains { gain, lambda })| {
        let mut poles = vec![("gain", gain)];
        poles.extend((order > 1).then_some(("lambda", lambda)));
        poles.extend(observers.get(chain).map(|&rate| ("observer", rate)));
        let poles: Vec<String> =
            poles.iter().map(|(name, rate)| format!("{name} {}", short(*rate))).collect();
        poles.join(", ") + "; "
    });
    let law = if observers.is_empty() { "on the full state" } else { "from positions" };
    let sampling = match task.sampling {
        Sampling::Continuous => "with continuous control".into(),
        Sampling::Sampled { rate, delay } => {
            format!("at {} Hz, delay {} s", short(rate), short(delay))
        }
    };
    format!("{}{law} {sampling}", gains.collect::<String>())
}

/// An end of a range, rounded in the direction of `side`, so that the range stays true.
fn outward(end: f64, side: f64) -> String {
    let unit = 10f64.powf(end.abs().log10().floor() - 2.0);
    short(if unit.is_normal() { side * (side * end / unit).ceil() * unit } else { end })
}

/// Without the digits that rounding leaves in 1 − δ, and never 1.
fn short_probability(probability: f64) -> String {
    format!("{:.12}", probability.min(1.0 - 1e-12)).trim_end_matches('0').into()
}
