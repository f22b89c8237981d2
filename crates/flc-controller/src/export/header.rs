//! The header: the certificate in a comment, and the interface.

use formulas::Precision;
use identify::Names;

use super::comment::paragraph;
use crate::certificate::outcome::Certificate;
use crate::certificate::refusal::Outcome;
use crate::code::program::Program;
use crate::digits::{brief, list};
use crate::law::monitor::Flags;
use crate::task::resolved::Task;

const TEMPLATE: &str = include_str!("controller.h");
const BLANK: &str = " *\n";

pub(super) struct Header<'a> {
    /// It must have been checked.
    pub(super) name: &'a str,
    pub(super) notes: &'a [String],
    pub(super) names: Option<&'a Names>,
    pub(super) program: &'a Program,
    pub(super) task: &'a Task,
    pub(super) outcome: &'a Outcome,
}

impl Header<'_> {
    /// All but the line that opens the comment.
    pub(super) fn text(&self) -> String {
        let verdict = match self.outcome {
            Ok(certificate) => self.certificate(certificate),
            Err(refusal) => {
                let lead = "NOT CERTIFIED. No bound is claimed for this code, and its monitor has no tube.";
                paragraph("", &format!("{lead} {refusal}"))
            }
        };
        format!("{BLANK}{verdict}{BLANK}{} */\n{}", self.conditions(), self.interface())
    }

    fn order(&self) -> usize {
        self.program.design.laws[0].order()
    }

    fn state(&self, index: usize) -> String {
        self.names.map_or(format!("x{}", index + 1), |names| names.states[index].clone())
    }

    fn input(&self, index: usize) -> String {
        self.names.map_or(format!("u{}", index + 1), |names| names.inputs[index].clone())
    }

    fn certificate(&self, certificate: &Certificate) -> String {
        let above = |bound: f64| Precision::Single.round_up(bound) as f32;
        let Task { duration, delta, .. } = self.task;
        let mut text = paragraph(
            "",
            &format!(
                "CERTIFIED for {duration} s, but for a chance of {}. At every instant:",
                brief(*delta)
            ),
        );
        for (state, &bound) in certificate.error.iter().enumerate() {
            let claim =
                format!("{} is within {} of the reference.", self.state(state), above(bound));
            text += &paragraph("- ", &claim);
        }
        for (input, range) in certificate.input_range.iter().enumerate() {
            let (low, high) = (-above(-range.lo()), above(range.hi()));
            text += &paragraph("- ", &format!("{} is from {low} to {high}.", self.input(input)));
        }
        text += BLANK;
        text += &paragraph("", "That holds only if all of these do:");
        text.extend(certificate.assumptions.iter().map(|one| paragraph("- ", &one.to_string())));
        text
    }

    fn conditions(&self) -> String {
        let (order, start) = (self.order(), self.task.tracking.state(self.order(), 0.0));
        let mut text = paragraph("", "The task:");
        for (chain, law) in self.program.design.laws.iter().enumerate() {
            let limit = self.task.input_limit.get(chain);
            let line = format!(
                "positions[{chain}] is {}, with gain {}{} and observer {}. At t = 0 the reference and its derivatives are ({}).",
                self.state(chain * order),
                brief(law.gains.gain),
                if order > 1 {
                    format!(", lambda {}", brief(law.gains.lambda))
                } else {
                    String::new()
                },
                brief(law.observer_rate.unwrap_or(0.0)),
                list(&start[chain * order..][..order])
            );
            let limit = limit.map_or("no limit".into(), |limit| format!("a limit of {limit}"));
            text += &paragraph("- ", &line);
            text += &paragraph(
                "- ",
                &format!("inputs[{chain}] is {}, with {limit}.", self.input(chain)),
            );
        }
        text.extend(self.notes.iter().map(|note| paragraph("- ", note)));
        text
    }

    fn interface(&self) -> String {
        let Program { precision, clock, samples, schedules, .. } = self.program;
        let (rate, delay) = self.task.sampling.rate_and_delay();
        let bits = Flags::NAMED.map(|(flag, name)| (format!("@{name}@"), flag.bits().to_string()));
        let values = [
            ("@name@", self.name.to_owned()),
            ("@NAME@", self.name.to_ascii_uppercase()),
            ("@real@", if *precision == Precision::Single { "float" } else { "double" }.into()),
            ("@certified@", u8::from(self.outcome.is_ok()).to_string()),
            ("@chains@", schedules.len().to_string()),
            ("@known@", (self.order() + clock.queued + 2).to_string()),
            ("@rate@", format!("{rate:?}")),
            ("@delay@", format!("{delay:?}")),
            ("@samples@", samples.to_string()),
        ];
        let text = bits.iter().fold(TEMPLATE.to_owned(), |text, (key, bit)| text.replace(key, bit));
        values.iter().fold(text, |text, (key, value)| text.replace(key, value))
    }
}
