//! One self-contained HTML page: the answer first, then the evidence.

mod arm;
mod check;
mod gaps;
mod grid;
mod learned;
mod model;
mod page;
mod regressor;
mod tube;
mod validation;

use flc_controller::Trajectory;
pub use grid::plot_grid_ldm;
pub use page::{Report, Section};

use crate::files::Sources;
use crate::text::{as_sentence, short};
use crate::{Check, Error, Fit, Refusal, Verdict};

impl Report {
    /// The report on a model alone.
    pub fn of_fit(fit: &Fit) -> Result<Self, Error> {
        let answer = "A model was fitted. Nothing is certified until a task is given.";
        let page = Self::new(fit.identified.warnings().is_empty(), "Fitted", answer, Vec::new());
        Ok(page.with_sections(model::sections(&fit.identified, None)?).made_from(&fit.sources))
    }

    /// The report on data that can't support a model, with whatever was fitted.
    pub fn of_refusal(refusal: &Refusal) -> Result<Self, Error> {
        let page = Self::new(false, "Refused", &as_sentence(refusal), Vec::new());
        let Some(fitted) = &refusal.fitted else { return Ok(page) };
        Ok(page
            .with_sections(model::sections(fitted, None)?)
            .made_from(&Sources::new(&refusal.sources)))
    }

    /// The report on a later log, with its error in the tube if it is of a task.
    pub fn of_check(check: &Check) -> Self {
        let (answer, details) = check.sentences();
        let page = Self::new(check.agrees(), check.headline(), &answer, details);
        page.with_sections(check::sections(check)).made_from(&check.sources)
    }

    /// The report on a verdict of `fit`. A simulated `run` of its task is drawn inside the tube.
    pub fn of_verdict(
        fit: &Fit,
        verdict: &Verdict,
        run: Option<&Trajectory>,
    ) -> Result<Self, Error> {
        let (answer, mut details) = verdict.sentences();
        let mut inside = true;
        if let Some((bounds, run)) = verdict.bounds().zip(run) {
            inside = bounds.holds_for(run);
            let errors = run.max_error.iter().step_by(fit.order()).copied().fold(0.0, f64::max);
            details.push(format!(
                "The simulated plant {} the tube, with position errors up to {}.",
                if inside { "stayed inside" } else { "left" },
                short(errors)
            ));
        }
        let headline =
            if inside { verdict.headline() } else { "The simulated plant left the tube" };
        let mut page = Self::new(inside && verdict.is_certified(), headline, &answer, details);
        page.sections.extend(tube::sections(verdict, run));
        page.sections.extend(gaps::of_task(fit, verdict.task()));
        page.sections.extend(model::sections(&fit.identified, Some(verdict.task()))?);
        if verdict.bounds().is_some() {
            let lead = "The bounds hold only if all of these do.";
            page.sections.push(Section::new("Assumptions").text(lead).list(verdict.assumptions()));
        }
        Ok(page.made_from(&fit.sources))
    }
}
