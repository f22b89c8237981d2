//! One pair of axes and what they show.

use crate::axis::{AxisOptions, Frame};
use crate::colour::Colour;
use crate::heat_map::HeatMap;
use crate::layer::{Layer, Shape};

/// The share of the data's span that is left free at each end of an axis.
const PADDING: f64 = 0.04;

/// One pair of axes with its layers. Labelled layers make up its legend.
#[derive(Clone, Debug, Default)]
pub struct Panel {
    pub(crate) title: String,
    pub(crate) x: AxisOptions,
    pub(crate) y: AxisOptions,
    pub(crate) layers: Vec<Layer>,
    pub(crate) heat_map: Option<HeatMap>,
    equal_scales: bool,
}

impl Panel {
    /// An empty panel with these axis labels. Either may be empty.
    pub fn new(x_label: impl Into<String>, y_label: impl Into<String>) -> Self {
        let axis = |label| AxisOptions { label, ..AxisOptions::default() };
        Self { x: axis(x_label.into()), y: axis(y_label.into()), ..Self::default() }
    }

    /// Sets the title.
    pub fn title(self, title: impl Into<String>) -> Self {
        Self { title: title.into(), ..self }
    }

    /// Adds a layer on top.
    pub fn layer(self, layer: Layer) -> Self {
        self.layers([layer])
    }

    /// Adds layers on top, in order.
    pub fn layers(mut self, layers: impl IntoIterator<Item = Layer>) -> Self {
        self.layers.extend(layers);
        self
    }

    /// Sets the heat map under the layers.
    pub fn heat_map(self, heat_map: HeatMap) -> Self {
        Self { heat_map: Some(heat_map), ..self }
    }

    /// Fixes the ends of the x axis. An infinite end is found from the data.
    pub fn x_limits(mut self, low: f64, high: f64) -> Self {
        self.x.limits = Some([low, high]);
        self
    }

    /// Fixes the ends of the y axis. An infinite end is found from the data.
    pub fn y_limits(mut self, low: f64, high: f64) -> Self {
        self.y.limits = Some([low, high]);
        self
    }

    /// Makes the x axis logarithmic.
    pub fn log_x(mut self) -> Self {
        self.x.log = true;
        self
    }

    /// Makes the y axis logarithmic.
    pub fn log_y(mut self) -> Self {
        self.y.log = true;
        self
    }

    /// Puts names in place of numbers on the x axis, at x = 0, 1, 2 and so on.
    pub fn x_categories(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.x.categories = names.into_iter().map(Into::into).collect();
        let count = self.x.categories.len() as f64;
        self.x_limits(-0.5, count - 0.5)
    }

    /// Shortens one axis so that circles are round, though not to under a tenth of its length.
    pub fn equal_scales(self) -> Self {
        Self { equal_scales: true, ..self }
    }

    /// The axes that hold the data, at most `width` by `height` pixels.
    pub(crate) fn frame(&self, [width, height]: [f64; 2]) -> Frame {
        let points = || self.layers.iter().flat_map(Layer::extent);
        let (mut x, mut y) = match &self.heat_map {
            Some(map) => (
                self.x.fit(map.grid.edges(0).into_iter(), 0.0, width),
                self.y.fit(map.grid.edges(1).into_iter(), 0.0, height),
            ),
            None => {
                let heights = points().filter(|&(x, _)| self.x.admits(x)).map(|(_, y)| y);
                let x = self.x.fit(points().map(|(x, _)| x), PADDING, width);
                (x, self.y.fit(heights, PADDING, height))
            }
        };
        if self.equal_scales {
            x.length = (height * (x.span() / y.span())).clamp(width / 10.0, width);
            y.length = (width * (y.span() / x.span())).clamp(height / 10.0, height);
        }
        Frame { x, y }
    }

    /// Each layer's colour. Automatic ones avoid those that other layers ask for, while any are left.
    pub(crate) fn colours(&self) -> Vec<Colour> {
        let palette = if self.heat_map.is_some() { &Colour::OVER_MAP[..] } else { &Colour::ALL };
        let is_free = |colour: &&Colour| self.layers.iter().all(|l| l.colour != Some(**colour));
        let free: Vec<&Colour> = palette.iter().filter(is_free).collect();
        let mut unused = free.into_iter().chain(palette.iter().cycle()).copied();

        let mut colours: Vec<Colour> = Vec::new();
        for (index, layer) in self.layers.iter().enumerate() {
            let earlier = &self.layers[..index];
            let namesake =
                earlier.iter().position(|l| !l.label.is_empty() && l.label == layer.label);
            let after_band = matches!(
                (earlier.last().map(|last| &last.shape), &layer.shape),
                (Some(Shape::Band(_)), Shape::Line(_))
            );
            let shared = namesake.or(after_band.then(|| index - 1)).map(|other| colours[other]);
            colours
                .push(layer.colour.or(shared).or_else(|| unused.next()).unwrap_or(Colour::Black));
        }
        colours
    }
}
