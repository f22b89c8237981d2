//! One self-contained HTML page: the answer first, then the evidence.

mod gaps;
mod learned;
mod model;
mod tube;

use std::path::Path;

use askama::Template;
use figures::Figure;
use flc_controller::Trajectory;

use crate::files::{Kind, Sources, write_atomically};
use crate::text::{as_sentence, short};
use crate::{Error, Fit, Refusal, Verdict};

/// A page with no scripts and no links. Its `Display` is the HTML, in which all text is escaped.
#[derive(Clone, Debug, Template)]
#[template(path = "report.html")]
pub struct Report {
    positive: bool,
    headline: String,
    answer: String,
    details: Vec<String>,
    sources: Sources,
    /// What follows the answer, in order.
    pub sections: Vec<Section>,
}

/// A heading with text, lists, tables and figures under it.
#[derive(Clone, Debug)]
pub struct Section {
    title: String,
    blocks: Vec<Block>,
}

#[derive(Clone, Debug)]
enum Block {
    Text(String),
    List(Vec<String>),
    Table(Vec<String>, Vec<Vec<String>>),
    Svg(String),
}

impl Report {
    /// A page with no sections yet. It is green if the answer is `positive`, and red otherwise.
    pub fn new(positive: bool, headline: &str, answer: &str, details: Vec<String>) -> Self {
        let (headline, answer) = (headline.into(), answer.into());
        Self {
            positive,
            headline,
            answer,
            details,
            sources: Sources::default(),
            sections: Vec::new(),
        }
    }

    fn made_from(self, sources: &Sources) -> Self {
        Self { sources: sources.clone(), ..self }
    }

    /// The report on a model alone.
    pub fn of_fit(fit: &Fit) -> Result<Self, Error> {
        let answer = "A model was fitted. Nothing is certified until a task is given.";
        let page = Self::new(fit.identified.warnings().is_empty(), "Fitted", answer, Vec::new());
        Ok(Self { sections: model::sections(&fit.identified, None)?, ..page }
            .made_from(&fit.sources))
    }

    /// The report on data that can't support a model, with whatever was fitted.
    pub fn of_refusal(refusal: &Refusal) -> Result<Self, Error> {
        let page = Self::new(false, "Refused", &as_sentence(refusal), Vec::new());
        let Some(fitted) = &refusal.fitted else { return Ok(page) };
        Ok(Self { sections: model::sections(fitted, None)?, ..page }
            .made_from(&Sources::new(&refusal.sources)))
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

    /// Writes the page, but not over a file of another kind. If that fails, any old file stays whole.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        write_atomically(path.as_ref(), Kind::Page, self.to_string(), &self.sources)
    }
}

impl Section {
    /// An empty section.
    pub fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), blocks: Vec::new() }
    }

    /// Adds a paragraph.
    pub fn text(self, text: impl Into<String>) -> Self {
        self.with(Block::Text(text.into()))
    }

    /// Adds a list.
    pub fn list(self, items: Vec<String>) -> Self {
        self.with(Block::List(items))
    }

    /// Adds a table.
    pub fn table(self, head: Vec<String>, rows: Vec<Vec<String>>) -> Self {
        self.with(Block::Table(head, rows))
    }

    /// Adds a figure.
    pub fn figure(self, figure: &Figure) -> Self {
        self.with(Block::Svg(figure.to_svg()))
    }

    fn with(mut self, block: Block) -> Self {
        self.blocks.push(block);
        self
    }
}

/// Panels in rows of two, which fill the page's width.
fn in_pairs(panels: impl IntoIterator<Item = figures::Panel>) -> Figure {
    Figure::grid(2, panels).panel_size(370.0, 190.0)
}

/// Evenly spaced values from `first` to `last`, enough for a smooth curve.
fn spaced(first: f64, last: f64, count: u32) -> impl Iterator<Item = f64> + Clone {
    (0..=count).map(move |step| first + (last - first) * f64::from(step) / f64::from(count))
}
