//! Writing SVG elements. All text and attributes are escaped here.

use std::fmt::{Display, Write};
use std::hash::{DefaultHasher, Hash, Hasher};

use quick_xml::escape::escape;

use crate::text::{LEADING, SUBSCRIPT_MARKS};

/// A place in pixels, with y pointing down.
pub(crate) type Point = [f64; 2];

type Attributes<'a> = &'a [(&'a str, &'a dyn Display)];

pub(crate) const INK: &str = "#222222";

/// Rounds a length to what can be seen, which keeps files short.
pub(crate) fn px(length: f64) -> f64 {
    (length * 100.0).round() / 100.0
}

/// Path data that joins the points of each run.
pub(crate) fn path_data<R: AsRef<[Point]>>(runs: impl IntoIterator<Item = R>) -> String {
    let mut data = String::new();
    for run in runs {
        for (index, [x, y]) in run.as_ref().iter().enumerate() {
            let _ = write!(data, "{}{} {}", if index == 0 { 'M' } else { ' ' }, px(*x), px(*y));
        }
        if run.as_ref().len() == 1 {
            // With round caps, this shows a lone point as a dot.
            data.push_str("h.01");
        }
    }
    data
}

/// The outline of a rectangle, as path data.
pub(crate) fn rectangle([left, top]: Point, [right, bottom]: Point) -> String {
    path_data([[[left, top], [right, top], [right, bottom], [left, bottom]]]) + "Z"
}

#[derive(Default)]
pub(crate) struct Canvas(String);

impl Canvas {
    pub(crate) fn finish(self) -> String {
        self.0
    }

    pub(crate) fn element(
        &mut self,
        name: &str,
        attributes: Attributes,
        content: impl FnOnce(&mut Self),
    ) {
        // Writing to a string can't fail.
        let _ = write!(self.0, "<{name}");
        for (key, value) in attributes {
            let _ = write!(self.0, " {key}=\"{}\"", escape(value.to_string()));
        }
        self.0.push('>');
        content(self);
        let _ = write!(self.0, "</{name}>");
    }

    pub(crate) fn leaf(&mut self, name: &str, attributes: Attributes) {
        self.element(name, attributes, |_| ());
    }

    /// Draws `content` with its origin at a point, turned anticlockwise by `degrees`.
    pub(crate) fn placed(&mut self, [x, y]: Point, degrees: i32, content: impl FnOnce(&mut Self)) {
        let transform = format!("translate({} {}) rotate({})", px(x), px(y), -degrees);
        self.element("g", &[("transform", &transform)], content);
    }

    /// Draws `content` only between the origin and `corner`.
    pub(crate) fn clipped(&mut self, corner: Point, content: impl FnOnce(&mut Self)) {
        let (outline, mut inner) = (rectangle([0.0; 2], corner), Self::default());
        content(&mut inner);
        // Named after its content and what precedes it, so figures in one page don't share an id.
        let mut hasher = DefaultHasher::new();
        (&self.0, &outline, &inner.0).hash(&mut hasher);
        let id = format!("clip-{:x}", hasher.finish());
        self.element("clipPath", &[("id", &id)], |clip| clip.leaf("path", &[("d", &outline)]));
        self.element("g", &[("clip-path", &format!("url(#{id})"))], |g| g.0.push_str(&inner.0));
    }

    pub(crate) fn fill(&mut self, data: &str, colour: &str, opacity: f64) {
        self.leaf("path", &[("d", &data), ("fill", &colour), ("fill-opacity", &opacity)]);
    }

    pub(crate) fn stroke(&mut self, data: &str, colour: &str, width: f64, dashed: bool) {
        let dashes = if dashed { "5 4.5" } else { "none" };
        self.leaf(
            "path",
            &[
                ("d", &data),
                ("fill", &"none"),
                ("stroke", &colour),
                ("stroke-width", &px(width)),
                ("stroke-dasharray", &dashes),
            ],
        );
    }

    /// One line of text. `anchor` is `start`, `middle` or `end`, and `y` is the baseline.
    pub(crate) fn text(&mut self, text: &str, [x, y]: Point, size: f64, anchor: &str) {
        let attributes: Attributes =
            &[("x", &px(x)), ("y", &px(y)), ("font-size", &size), ("text-anchor", &anchor)];
        self.element("text", attributes, |line| {
            let drop = px(0.22 * size);
            for (index, part) in text.split(SUBSCRIPT_MARKS).enumerate() {
                let write = |span: &mut Self| span.0.push_str(&escape(part));
                match index {
                    0 => write(line),
                    _ if index % 2 == 0 => line.element("tspan", &[("dy", &-drop)], write),
                    _ => line.element("tspan", &[("dy", &drop), ("font-size", &"75%")], write),
                }
            }
        });
    }

    /// Lines of text that hang from the middle of their top edge.
    pub(crate) fn paragraph(&mut self, lines: &[String], [x, top]: Point, size: f64) {
        for (index, line) in lines.iter().enumerate() {
            let baseline = top + size * (1.0 + LEADING * index as f64);
            self.text(line.trim_end(), [x, baseline], size, "middle");
        }
    }
}
