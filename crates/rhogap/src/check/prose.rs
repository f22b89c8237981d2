//! A check's answer for people, and as JSON.

use std::fmt;

use identify::{Disagreement, Symptom};

use super::answer::{Check, CheckSummary};
use super::tracking::Tracking;
use crate::text::{at_most, list, percent, short};
use crate::verdict::answer::Verdict;

/// The rows that the model knows little about are mentioned from this share on.
const WORTH_MENTIONING: f64 = 0.05;
const MOST_FAULTS: usize = 5;

impl Check {
    /// What `rhogap check --json` prints.
    pub fn summary(&self) -> CheckSummary {
        let faults = self.agreement.faults.iter().map(ToString::to_string);
        CheckSummary {
            agrees: self.agrees(),
            reason: self.reason(),
            rows: self.agreement.times.len(),
            chains: self.agreement.chains.clone(),
            disagreement: self.disagreement(),
            tube: self.tracking.as_ref().map(Tracking::summary),
            verdict: self.verdict().map(Verdict::summary),
            notes: self.notes.iter().cloned().chain(faults).collect(),
        }
    }

    pub(crate) fn headline(&self) -> &'static str {
        if self.agrees() { "Agrees" } else { "Disagrees" }
    }

    /// The answer, and then a few sentences that go with it.
    pub(crate) fn sentences(&self) -> (String, Vec<String>) {
        let mut lines = Vec::new();
        for (name, chain) in self.names.targets.iter().zip(&self.agreement.chains) {
            let [found, usual] = [chain.rmse, chain.holdout_rmse].map(short);
            lines.push(format!(
                "The model misses {name} by {found} rms, against {usual} on its own held-out rows. The tests score {}, and their limit is 1.",
                short(chain.score)
            ));
            lines.extend((chain.unknown_share > WORTH_MENTIONING).then(|| {
                let share = percent(chain.unknown_share);
                format!("Warning: {share} of the rows are where the model knows little of {name}, and count for little.")
            }));
        }
        if let Some(tracking) = &self.tracking {
            let (verdict, tube) = (&tracking.verdict, tracking.summary());
            let largest = list(&tube.error);
            lines.push(match tube.inside {
                Some(true) => format!("The measured error reached {largest}, and stayed inside the tube: {}", verdict.in_brief()),
                Some(false) => format!("The measured error reached {largest}. The certificate has {}", verdict.in_brief()),
                None => format!("The measured error reached {largest}. The task isn't certified, so it has no tube. {}", verdict.in_brief()),
            });
        }
        let faults = self.agreement.faults.iter().map(ToString::to_string);
        let notes = self.notes.iter().cloned().chain(faults.take(MOST_FAULTS));
        lines.extend(notes.map(|note| format!("Note: {note}.")));
        let more = self.agreement.faults.len().saturating_sub(MOST_FAULTS);
        lines.extend((more > 0).then(|| format!("Note: --json lists {more} more faults.")));
        let rows = self.agreement.times.len();
        let agreed = || {
            format!(
                "Nothing in {rows} rows contradicts the model, or the disturbance that its log showed."
            )
        };
        (self.reason().unwrap_or_else(agreed), lines)
    }

    fn reason(&self) -> Option<String> {
        let departure = self.tracking.as_ref().and_then(|tracking| tracking.summary().departure);
        let departure = departure.map(|at| {
            format!(
                "In {}, {} first leaves the tube {} s into the task, with an error of {} against {}.",
                self.files[at.run],
                self.names.states[at.chain * self.names.order()],
                seconds(at.time_s),
                short(at.error),
                at_most(at.bound)
            )
        });
        let contradiction = self.disagreement().map(|found| self.contradiction(&found));
        let both: Vec<String> = contradiction.into_iter().chain(departure).collect();
        let advice = " Look for what changed, or fit the new log and certify again.";
        (!both.is_empty()).then(|| both.join(" ") + advice)
    }

    fn contradiction(&self, found: &Disagreement) -> String {
        let (name, [from, until]) =
            (&self.names.targets[found.chain], [found.time, found.until].map(seconds));
        let when = match (self.start_s.is_some(), from == until) {
            (true, true) => format!("at {from} s"),
            (true, false) => format!("from {from} to {until} s"),
            (false, true) => format!("at row {from}"),
            (false, false) => format!("from row {from} to {until}"),
        };
        let names = self.names.states.iter().chain(&self.names.inputs);
        let values = names.zip(found.state.iter().chain(&found.input));
        let place: Vec<String> =
            values.map(|(name, &value)| format!("{name} = {}", short(value))).collect();
        let what = match found.symptom {
            Symptom::Size { found, held_out } => {
                format!(
                    "the model misses {name} by {} rms, and by at most {} on held-out stretches as long",
                    short(found),
                    short(held_out)
                )
            }
            Symptom::Push { found, held_out } => {
                format!(
                    "a lasting push adds {} to {name}, and the held-out rows explain {}",
                    short(found),
                    short(held_out)
                )
            }
            Symptom::Response { share } => {
                let (size, inertia) =
                    if share < 0.0 { ("smaller", "more") } else { ("larger", "less") };
                format!(
                    "{name} is about {} {size} than predicted, as with {inertia} inertia",
                    percent(share.abs())
                )
            }
            Symptom::Damping { slope } => {
                let friction = if slope < 0.0 { "more" } else { "less" };
                format!(
                    "{name} is off by about {} times the speed, as with {friction} friction",
                    short(slope)
                )
            }
            Symptom::Gain { slope } => {
                format!(
                    "{name} is off by about {} times the input, as with another motor constant",
                    short(slope)
                )
            }
            _ => format!("the model misses {name}"),
        };
        format!(
            "{} first disagrees {when}, starting at {}: {what}.",
            self.files[found.run],
            place.join(", ")
        )
    }
}

impl fmt::Display for Check {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (answer, lines) = self.sentences();
        write!(out, "{}: {answer}\n{}", self.headline(), lines.join("\n"))
    }
}

/// To a thousandth, however late in a long log.
fn seconds(time: f64) -> String {
    format!("{time:.3}").trim_end_matches('0').trim_end_matches('.').into()
}
