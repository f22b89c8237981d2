//! Heat maps and their colour bars. The cells are one embedded image, which keeps the SVG small.

use base64::prelude::{BASE64_STANDARD, Engine};
use png_codec::{ColorType, Encoder, EncodingError};

use crate::axis::{Axis, AxisOptions, Frame};
use crate::canvas::{Canvas, INK, Point, path_data, px, rectangle};
use crate::grid::Grid;
use crate::legend::Legend;
use crate::marks::Style;

pub(crate) const BAR_WIDTH: f64 = 11.0;
/// The shades of the scale take the first entries of the image's palette.
const SHADES: u8 = 253;
/// The cells that have no place on the scale take the rest: name, colour, and its grey level.
const SPECIAL: [(&str, &str, u8); 3] =
    [("∞", "#969696", 0x96), ("−∞", "#303030", 0x30), ("no value", "#d9d9d9", 0xd9)];
/// Columns or rows of the image along a log axis, where the cells are not all one size.
const LOG_SAMPLES: usize = 800;

/// A grid shown in colour, with a colour bar. It lies under the panel's layers, and sets the limits
/// that are not given.
///
/// Infinite and NaN cells are shades of grey, which the legend names.
#[derive(Clone, Debug)]
pub struct HeatMap {
    pub(crate) grid: Grid,
    pub(crate) scale: AxisOptions,
    centre: Option<f64>,
}

impl HeatMap {
    /// A map on the viridis scale, from the least finite value to the greatest.
    pub fn new(grid: Grid) -> Self {
        Self { grid, scale: AxisOptions::default(), centre: None }
    }

    /// Labels the colour bar.
    pub fn label(mut self, label: impl Into<String>) -> Self {
        self.scale.label = label.into();
        self
    }

    /// Fixes the ends of the scale. The bar ends in an arrow where values lie beyond it.
    pub fn limits(mut self, low: f64, high: f64) -> Self {
        self.scale.limits = Some([low, high]);
        self
    }

    /// Spaces the colours by the logarithm. Values that are not positive take the lowest colour.
    pub fn log(mut self) -> Self {
        self.scale.log = true;
        self
    }

    /// Uses blue below `centre` and red above it. Each side is stretched to its own end of the scale.
    pub fn diverging(self, centre: f64) -> Self {
        Self { centre: Some(centre), ..self }
    }

    /// The colour bar's axis.
    pub(crate) fn bar(&self, length: f64) -> Axis {
        self.scale.fit(self.grid.values().iter().copied().chain(self.centre), 0.0, length)
    }

    pub(crate) fn name_special_cells(&self, legend: &mut Legend) {
        for (index, (name, colour, _)) in (0..).zip(SPECIAL) {
            if self.grid.values().iter().any(|&value| special(value) == Some(index)) {
                legend.add(name, Style::solid_area(colour));
            }
        }
    }

    pub(crate) fn draw(&self, canvas: &mut Canvas, frame: &Frame, bar: &Axis) {
        let ([left, right], columns) = self.cells(0, &frame.x);
        let ([bottom, top], rows) = self.cells(1, &frame.y);
        let shade = |value| match special(value) {
            Some(index) => SHADES + index,
            None => ((bar.offset(value) / bar.length * f64::from(SHADES)) as u8).min(SHADES - 1),
        };
        let cells = rows.iter().rev().flat_map(|&j| columns.iter().map(move |&i| (i, j)));
        let shades: Vec<u8> = cells.map(|(i, j)| shade(self.grid.at(i, j))).collect();
        let corners = [[left, frame.y.length - top], [right, frame.y.length - bottom]];
        self.image(canvas, &shades, columns.len(), corners, bar);
    }

    /// Draws the bar, without ticks, down and to the right of the origin.
    pub(crate) fn draw_bar(&self, canvas: &mut Canvas, bar: &Axis) {
        let (shades, corner) = ((0..SHADES).rev().collect::<Vec<_>>(), [BAR_WIDTH, bar.length]);
        self.image(canvas, &shades, 1, [[0.0; 2], corner], bar);
        canvas.stroke(&rectangle([0.0; 2], corner), INK, 0.8, false);
        let finite = || self.grid.values().iter().filter(|value| value.is_finite());
        for (share, base, outward) in [(0.0, bar.length, 1.0), (1.0, 0.0, -1.0)] {
            let end = share * bar.length;
            if finite().any(|&value| (end - bar.offset(value)) * outward > 0.01) {
                let tip = [BAR_WIDTH / 2.0, base + 7.0 * outward];
                let arrow = path_data([[[0.0, base], tip, [BAR_WIDTH, base]]]);
                canvas.fill(&arrow, &format!("#{:x}", self.colour(share, bar)), 1.0);
                canvas.stroke(&arrow, INK, 0.8, false);
            }
        }
    }

    /// The pixels that the image covers along an axis, and the node that each of its steps shows.
    fn cells(&self, along: usize, axis: &Axis) -> ([f64; 2], Vec<usize>) {
        let (nodes, edges) = (self.grid.shape()[along], self.grid.edges(along));
        let [first, last] = edges.map(|edge| axis.offset(edge));
        if nodes == 0 || first.is_nan() || last.is_nan() {
            return ([0.0; 2], Vec::new());
        }
        let pixels = [first.min(last), first.max(last)];
        let visible = pixels.map(|pixel| pixel.clamp(0.0, axis.length));
        let mostly_hidden = pixels[1] - pixels[0] > 10.0 * axis.length;
        if !axis.log && !mostly_hidden {
            let node = |k| if first < last { k } else { nodes - 1 - k };
            return (pixels, (0..nodes).map(node).collect());
        }
        let node = |k: usize| {
            let pixel =
                visible[0] + (visible[1] - visible[0]) * (k as f64 + 0.5) / LOG_SAMPLES as f64;
            let share = (axis.value_at(pixel / axis.length) - edges[0]) / (edges[1] - edges[0]);
            ((share * nodes as f64) as usize).min(nodes - 1)
        };
        (visible, (0..LOG_SAMPLES).map(node).collect())
    }

    /// The colour at `share` of the way up the bar.
    fn colour(&self, share: f64, bar: &Axis) -> colorous::Color {
        let Some(centre) = self.centre else { return colorous::VIRIDIS.eval_continuous(share) };
        let middle = (bar.offset(centre) / bar.length).clamp(1e-9, 1.0 - 1e-9);
        let signed = (share - middle) / if share < middle { middle } else { 1.0 - middle };
        // The darkest ends are left out, so that black lines show.
        colorous::RED_BLUE.eval_continuous(0.5 - 0.44 * signed)
    }

    fn image(
        &self,
        canvas: &mut Canvas,
        shades: &[u8],
        columns: usize,
        at: [Point; 2],
        bar: &Axis,
    ) {
        let scale = (0..SHADES).map(|k| self.colour((f64::from(k) + 0.5) / f64::from(SHADES), bar));
        let greys = SPECIAL.map(|(.., level)| [level; 3]);
        let palette = scale.map(|colour| colour.into_array()).chain(greys).flatten().collect();
        // Only an image with no cells fails, and then there is nothing to draw.
        let Ok(png) = indexed_png(shades, columns, palette) else { return };
        let [[left, top], [right, bottom]] = at;
        canvas.leaf(
            "image",
            &[
                ("x", &px(left)),
                ("y", &px(top)),
                ("width", &px(right - left)),
                ("height", &px(bottom - top)),
                ("preserveAspectRatio", &"none"),
                ("style", &"image-rendering:pixelated"),
                ("href", &format!("data:image/png;base64,{}", BASE64_STANDARD.encode(png))),
            ],
        );
    }
}

/// The place of a value in [`SPECIAL`], if it is not finite.
fn special(value: f64) -> Option<u8> {
    match value {
        f64::INFINITY => Some(0),
        f64::NEG_INFINITY => Some(1),
        _ => value.is_nan().then_some(2),
    }
}

fn indexed_png(shades: &[u8], columns: usize, palette: Vec<u8>) -> Result<Vec<u8>, EncodingError> {
    let mut png = Vec::new();
    let mut encoder =
        Encoder::new(&mut png, columns as u32, (shades.len() / columns.max(1)) as u32);
    encoder.set_color(ColorType::Indexed);
    encoder.set_palette(palette);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(shades)?;
    writer.finish()?;
    Ok(png)
}
