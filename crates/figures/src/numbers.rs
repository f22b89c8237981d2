//! What a figure shows, as numbers for other plotting tools.

use crate::heat_map::HeatMap;
use crate::layer::{Layer, Shape};
use crate::panel::Panel;
use crate::text::{SUBSCRIPT_MARKS, subscript};

/// The labels and the data of one panel. In its text, an underscore starts a subscript.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PanelNumbers {
    /// The panel's title, which may be empty.
    pub title: String,
    /// The label of the x axis.
    pub x_label: String,
    /// The label of the y axis.
    pub y_label: String,
    /// Any heat map, and then the layers from the bottom up. Nothing is thinned.
    pub series: Vec<Series>,
}

/// One layer or heat map. The lists that its kind doesn't use are empty.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Series {
    /// `line`, `scatter`, `band`, `error_bars`, `horizontal`, `vertical`, `contours` or `map`.
    pub kind: &'static str,
    /// Its name in the legend or on the colour bar, which may be empty.
    pub label: String,
    /// The places along x. NaN separates one contour from the next.
    pub x: Vec<f64>,
    /// The places along y.
    pub y: Vec<f64>,
    /// The lower ends of a band or of error bars.
    pub low: Vec<f64>,
    /// Their upper ends.
    pub high: Vec<f64>,
    /// A map's values, with a row for each y.
    pub z: Vec<f64>,
}

impl PanelNumbers {
    pub(crate) fn of(panel: &Panel) -> Self {
        let series = panel.heat_map.iter().map(of_map).chain(panel.layers.iter().map(of_layer));
        Self {
            title: plain(&panel.title),
            x_label: plain(&panel.x.label),
            y_label: plain(&panel.y.label),
            series: series.collect(),
        }
    }
}

fn of_map(HeatMap { grid, scale, .. }: &HeatMap) -> Series {
    let [x, y] = [0, 1].map(|axis| {
        (0..grid.shape()[axis]).map(|node| grid.coordinate(axis, node as f64)).collect()
    });
    Series {
        kind: "map",
        label: plain(&scale.label),
        x,
        y,
        z: grid.values().into(),
        ..Series::default()
    }
}

fn of_layer(layer: &Layer) -> Series {
    let named = |kind| Series { kind, label: plain(&layer.label), ..Series::default() };
    let through = |kind, points: &[(f64, f64)]| {
        let (x, y) = points.iter().copied().unzip();
        Series { x, y, ..named(kind) }
    };
    match &layer.shape {
        Shape::Line(points) => through("line", points),
        Shape::Scatter(points) => through("scatter", points),
        Shape::Contours(curves) => through("contours", &curves.join(&(f64::NAN, f64::NAN))),
        Shape::Horizontal(y) => Series { y: vec![*y], ..named("horizontal") },
        Shape::Vertical(x) => Series { x: vec![*x], ..named("vertical") },
        Shape::Band(points) => {
            let (x, low, high) = points.iter().copied().collect();
            Series { x, low, high, ..named("band") }
        }
        Shape::ErrorBars(points) => {
            let (x, y, low, high) = points.iter().copied().collect();
            Series { x, y, low, high, ..named("error_bars") }
        }
    }
}

fn plain(text: &str) -> String {
    let [start, end] = SUBSCRIPT_MARKS;
    text.replace(&subscript(""), "").replace(start, "_").replace(end, "")
}
