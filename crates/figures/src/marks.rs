//! Drawing a layer, in a panel or as its sample in a legend.

use crate::axis::Frame;
use crate::canvas::{Canvas, Point, path_data, rectangle};
use crate::colour::Colour;
use crate::layer::{Layer, Shape};
use crate::thinning;

/// The width of a layer's sample in the legend.
pub(crate) const SAMPLE_WIDTH: f64 = 24.0;
/// Half the width of the cap on an error bar.
const CAP: f64 = 3.0;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Line,
    Area,
    Dots,
    Bars,
}

/// How a layer looks, with every default settled.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Style {
    kind: Kind,
    colour: &'static str,
    dashed: bool,
    size: f64,
    opacity: f64,
}

impl Style {
    pub(crate) fn of(layer: &Layer, colour: Colour) -> Self {
        let (kind, size, opacity) = match &layer.shape {
            Shape::Line(_) => (Kind::Line, 1.6, 1.0),
            Shape::Contours(_) => (Kind::Line, 1.3, 1.0),
            Shape::Horizontal(_) | Shape::Vertical(_) => (Kind::Line, 1.1, 1.0),
            Shape::Band(_) => (Kind::Area, 0.0, 0.24),
            Shape::ErrorBars(_) => (Kind::Bars, 5.5, 1.0),
            // Dots shrink as they crowd.
            Shape::Scatter(points) => {
                (Kind::Dots, (14.0 / (points.len() as f64).powf(0.25)).clamp(2.0, 5.5), 1.0)
            }
        };
        let (size, opacity) = (layer.size.unwrap_or(size), layer.opacity.unwrap_or(opacity));
        Self { kind, colour: colour.code(), dashed: layer.dashed, size, opacity }
    }

    pub(crate) fn solid_area(colour: &'static str) -> Self {
        Self { kind: Kind::Area, colour, dashed: false, size: 0.0, opacity: 1.0 }
    }

    /// Draws the layer. With `halo`, lines and dots get a pale edge that lifts them off a heat map.
    pub(crate) fn draw(&self, canvas: &mut Canvas, shape: &Shape, frame: &Frame, halo: bool) {
        let [width, height] = frame.corner();
        let line = |points: &[(f64, f64)]| {
            let runs = unbroken(points.iter().map(|&(x, y)| frame.place(x, y)));
            path_data(runs.iter().map(|run| thinning::line(run, width)))
        };
        let dots = |points: &mut dyn Iterator<Item = (f64, f64)>| {
            let placed = points.filter_map(|(x, y)| frame.place(x, y));
            path_data(thinning::dots(placed, self.size, frame.corner()).chunks(1))
        };
        let data = match shape {
            Shape::Line(points) => line(points),
            Shape::Contours(curves) => curves.iter().map(|curve| line(curve)).collect(),
            Shape::Scatter(points) => dots(&mut points.iter().copied()),
            Shape::Horizontal(y) => {
                path_data(frame.reach(1.0, *y).map(|[_, y]| [[0.0, y], [width, y]]))
            }
            Shape::Vertical(x) => {
                path_data(frame.reach(*x, 1.0).map(|[x, _]| [[x, 0.0], [x, height]]))
            }
            Shape::Band(points) => {
                let runs = unbroken(points.iter().map(|&(x, a, b)| span(frame, x, a, b)));
                path_data(runs.iter().map(|run| outline(run, width)))
            }
            Shape::ErrorBars(points) => {
                self.bars(canvas, points.iter().filter_map(|&(x, _, a, b)| span(frame, x, a, b)));
                dots(&mut points.iter().map(|&(x, y, ..)| (x, y)))
            }
        };
        if halo && self.kind != Kind::Area {
            let (size, opacity) = (self.size + 1.4, 0.75 * self.opacity);
            Self { colour: "#ffffff", size, opacity, ..*self }.paint(canvas, &data);
        }
        self.paint(canvas, &data);
    }

    /// Draws the legend's sample, rightward from a point.
    pub(crate) fn sample(&self, canvas: &mut Canvas, [x, y]: Point) {
        let (middle, right) = (x + SAMPLE_WIDTH / 2.0, x + SAMPLE_WIDTH);
        if self.kind == Kind::Bars {
            self.bars(canvas, [[[middle, y - 6.0], [middle, y + 6.0]]].into_iter());
        }
        let (data, size) = match self.kind {
            Kind::Line => (path_data([[[x, y], [right, y]]]), self.size.min(6.0)),
            Kind::Area => (rectangle([x, y - 5.0], [right, y + 5.0]), 0.0),
            Kind::Dots | Kind::Bars => (path_data([[[middle, y]]]), self.size.clamp(4.0, 10.0)),
        };
        Self { size, ..*self }.paint(canvas, &data);
    }

    fn bars(&self, canvas: &mut Canvas, spans: impl Iterator<Item = [Point; 2]>) {
        let cap = |[x, y]: Point| [[x - CAP, y], [x + CAP, y]];
        let data = path_data(spans.flat_map(|[a, b]| [[a, b], cap(a), cap(b)]));
        Self { size: 1.2, ..*self }.paint(canvas, &data);
    }

    fn paint(&self, canvas: &mut Canvas, data: &str) {
        if self.kind == Kind::Area {
            return canvas.fill(data, self.colour, self.opacity);
        }
        canvas.element("g", &[("stroke-opacity", &self.opacity)], |group| {
            group.stroke(data, self.colour, self.size, self.dashed && self.kind == Kind::Line);
        });
    }
}

fn span(frame: &Frame, x: f64, low: f64, high: f64) -> Option<[Point; 2]> {
    Some([frame.reach(x, low)?, frame.reach(x, high)?])
}

/// Out along one edge of a band, and back along the other.
fn outline(spans: &[[Point; 2]], width: f64) -> Vec<Point> {
    let edge = |k: usize| thinning::line(&spans.iter().map(|s| s[k]).collect::<Vec<_>>(), width);
    edge(0).into_iter().chain(edge(1).into_iter().rev()).collect()
}

/// The runs between missing items.
fn unbroken<T>(items: impl Iterator<Item = Option<T>>) -> Vec<Vec<T>> {
    let mut items = items.peekable();
    let mut runs = Vec::new();
    while items.peek().is_some() {
        let run: Vec<T> = items.by_ref().map_while(|item| item).collect();
        runs.extend((!run.is_empty()).then_some(run));
    }
    runs
}
