//! A report's page and its parts.

use std::path::Path;

use askama::Template;
use figures::{Figure, PanelNumbers};

use crate::error::Error;
use crate::files::{Kind, Sources, write_atomically};

/// A page with no scripts and no links. Its `Display` is the HTML, in which all text is escaped.
#[derive(Clone, Debug, Template)]
#[template(path = "report.html")]
pub struct Report {
    embedded: bool,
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
    Figure(Figure),
}

impl Report {
    /// A page with no sections yet. It is green if the answer is `positive`, and red otherwise.
    pub fn new(positive: bool, headline: &str, answer: &str, details: Vec<String>) -> Self {
        let (headline, answer) = (headline.into(), answer.into());
        Self {
            embedded: false,
            positive,
            headline,
            answer,
            details,
            sources: Sources::default(),
            sections: Vec::new(),
        }
    }

    pub(super) fn with_sections(self, sections: Vec<Section>) -> Self {
        Self { sections, ..self }
    }

    pub(super) fn made_from(self, sources: &Sources) -> Self {
        Self { sources: sources.clone(), ..self }
    }

    /// The same report as one `<div>`, to stand in another page such as a notebook. Its styles stay inside it.
    #[must_use]
    pub fn embedded(self) -> Self {
        Self { embedded: true, ..self }
    }

    /// The numbers behind each panel of each figure, with the title of its section.
    pub fn panels(&self) -> Vec<(String, PanelNumbers)> {
        let mut panels = Vec::new();
        for Section { title, blocks } in &self.sections {
            for block in blocks {
                let Block::Figure(figure) = block else { continue };
                panels.extend(figure.numbers().into_iter().map(|panel| (title.clone(), panel)));
            }
        }
        panels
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
        self.with(Block::Figure(figure.clone()))
    }

    fn with(mut self, block: Block) -> Self {
        self.blocks.push(block);
        self
    }
}

/// Panels in rows of two, which fill the page's width.
pub(super) fn in_pairs(panels: impl IntoIterator<Item = figures::Panel>) -> Figure {
    Figure::grid(2, panels).panel_size(370.0, 190.0)
}

/// Evenly spaced values from `first` to `last`, enough for a smooth curve.
pub(super) fn spaced(first: f64, last: f64, count: u32) -> impl Iterator<Item = f64> + Clone {
    (0..=count).map(move |step| first + (last - first) * f64::from(step) / f64::from(count))
}
