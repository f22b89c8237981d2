//! What a panel shows.

use crate::colour::Colour;
use crate::contour;
use crate::grid::Grid;

#[derive(Clone, Debug)]
pub(crate) enum Shape {
    Line(Vec<(f64, f64)>),
    Band(Vec<(f64, f64, f64)>),
    Scatter(Vec<(f64, f64)>),
    ErrorBars(Vec<(f64, f64, f64, f64)>),
    Horizontal(f64),
    Vertical(f64),
    Contours(Vec<Vec<(f64, f64)>>),
}

/// One series of a panel. Layers are drawn in the order they were added.
///
/// A point that is not finite, or not positive on a log axis, leaves a gap. The edge of a band or
/// the end of a bar runs off the panel there instead, unless it is NaN.
#[derive(Clone, Debug)]
pub struct Layer {
    pub(crate) shape: Shape,
    pub(crate) label: String,
    pub(crate) colour: Option<Colour>,
    pub(crate) dashed: bool,
    pub(crate) size: Option<f64>,
    pub(crate) opacity: Option<f64>,
}

impl Layer {
    fn new(shape: Shape, colour: Option<Colour>) -> Self {
        Self { shape, label: String::new(), colour, dashed: false, size: None, opacity: None }
    }

    /// A line through the points `(x, y)`, in their order.
    pub fn line(points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self::new(Shape::Line(points.into_iter().collect()), None)
    }

    /// The area between two curves, from `(x, low, high)`. A line that comes next takes its colour.
    pub fn band(points: impl IntoIterator<Item = (f64, f64, f64)>) -> Self {
        Self::new(Shape::Band(points.into_iter().collect()), None)
    }

    /// A dot at each `(x, y)`.
    pub fn scatter(points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self::new(Shape::Scatter(points.into_iter().collect()), None)
    }

    /// A dot with a vertical bar for each `(x, y, low, high)`.
    pub fn error_bars(points: impl IntoIterator<Item = (f64, f64, f64, f64)>) -> Self {
        Self::new(Shape::ErrorBars(points.into_iter().collect()), None)
    }

    /// A grey rule across the panel at height `y`.
    pub fn horizontal(y: f64) -> Self {
        Self::new(Shape::Horizontal(y), Some(Colour::Grey))
    }

    /// A grey rule up the panel at `x`.
    pub fn vertical(x: f64) -> Self {
        Self::new(Shape::Vertical(x), Some(Colour::Grey))
    }

    /// The contour lines of `grid` at each of `levels`, all in one style.
    pub fn contours(grid: &Grid, levels: impl IntoIterator<Item = f64>) -> Self {
        let curves = levels.into_iter().flat_map(|level| contour::curves(grid, level));
        Self::new(Shape::Contours(curves.collect()), None)
    }

    /// Names the layer in the legend. Layers with one name share an entry and an automatic colour.
    pub fn label(self, label: impl Into<String>) -> Self {
        Self { label: label.into(), ..self }
    }

    /// Sets the colour, in place of the palette's next.
    pub fn colour(self, colour: Colour) -> Self {
        Self { colour: Some(colour), ..self }
    }

    /// Dashes a line, a rule or contours.
    pub fn dashed(self) -> Self {
        Self { dashed: true, ..self }
    }

    /// Sets a line's width or a dot's diameter, from 0.1 to 50 pixels.
    pub fn size(self, pixels: f64) -> Self {
        Self { size: (!pixels.is_nan()).then(|| pixels.clamp(0.1, 50.0)), ..self }
    }

    /// Sets the opacity, from 0 to 1.
    pub fn opacity(self, opacity: f64) -> Self {
        Self { opacity: (!opacity.is_nan()).then(|| opacity.clamp(0.0, 1.0)), ..self }
    }

    /// The points that the axes should hold. A rule has NaN for the coordinate that it spans.
    pub(crate) fn extent(&self) -> Box<dyn Iterator<Item = (f64, f64)> + '_> {
        match &self.shape {
            Shape::Line(points) | Shape::Scatter(points) => Box::new(points.iter().copied()),
            Shape::Band(points) => Box::new(points.iter().flat_map(|&(x, a, b)| [(x, a), (x, b)])),
            Shape::ErrorBars(points) => {
                Box::new(points.iter().flat_map(|&(x, y, a, b)| [(x, y), (x, a), (x, b)]))
            }
            Shape::Horizontal(y) => Box::new([(f64::NAN, *y)].into_iter()),
            Shape::Vertical(x) => Box::new([(*x, f64::NAN)].into_iter()),
            Shape::Contours(curves) => Box::new(curves.iter().flatten().copied()),
        }
    }
}
