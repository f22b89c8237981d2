//! A panel laid out: its axes, its text, and the margins that they need.

use crate::axis::{Axis, Frame};
use crate::canvas::{Canvas, INK, Point, path_data, rectangle};
use crate::heat_map::{BAR_WIDTH, HeatMap};
use crate::legend::Legend;
use crate::marks::Style;
use crate::panel::Panel;
use crate::text::{self, LABEL_SIZE, LEADING, MIDDLE, TICK_SIZE, TITLE_SIZE};
use crate::ticks::{self, Tick};

const TICK: f64 = 4.0;
/// From an axis to its tick labels.
const CLEARANCE: f64 = TICK + 3.0;
/// From the frame to the colour bar.
const BAR_GAP: f64 = 10.0;
/// How far titles and legends may reach past each side of the frame.
const OVERHANG: f64 = 16.0;

/// The ticks and label of a vertical axis: the y axis, or a colour bar.
struct Upright {
    axis: Axis,
    ticks: Vec<Tick>,
    label: Vec<String>,
}

impl Upright {
    fn new(axis: Axis, label: &str) -> Self {
        let label = text::wrap(label, LABEL_SIZE, axis.length + OVERHANG);
        Self { ticks: ticks::vertical(&axis), label, axis }
    }

    fn width(&self) -> f64 {
        CLEARANCE + ticks::widest(&self.ticks) + 4.0 + text::height(&self.label, LABEL_SIZE)
    }

    /// Draws beside the line down from the origin: to its right if `side` is 1, to its left if −1.
    /// The label's far edge is `width` away.
    fn draw(&self, canvas: &mut Canvas, side: f64, width: f64) {
        let height = |tick: &Tick| self.axis.length - tick.offset;
        let marks = self.ticks.iter().map(|t| [[0.0, height(t)], [side * length(t), height(t)]]);
        canvas.stroke(&path_data(marks), INK, 0.8, false);
        for tick in labelled(&self.ticks) {
            let place = [side * CLEARANCE, height(tick) + MIDDLE * TICK_SIZE];
            canvas.text(&tick.label, place, TICK_SIZE, if side > 0.0 { "start" } else { "end" });
        }
        let left = if side > 0.0 { width - text::height(&self.label, LABEL_SIZE) } else { -width };
        canvas.placed([left, self.axis.length / 2.0], 90, |turned| {
            turned.paragraph(&self.label, [0.0; 2], LABEL_SIZE);
        });
    }
}

fn length(tick: &Tick) -> f64 {
    if tick.label.is_empty() { TICK / 2.0 } else { TICK }
}

fn labelled(ticks: &[Tick]) -> impl Iterator<Item = &Tick> {
    ticks.iter().filter(|tick| !tick.label.is_empty())
}

pub(crate) struct Plan<'a> {
    panel: &'a Panel,
    frame: Frame,
    styles: Vec<Style>,
    title: Vec<String>,
    x_ticks: Vec<Tick>,
    x_label: Vec<String>,
    y: Upright,
    bar: Option<(&'a HeatMap, Upright)>,
    pub(crate) legend: Legend,
}

impl<'a> Plan<'a> {
    pub(crate) fn new(panel: &'a Panel, size: Point) -> Self {
        let frame = panel.frame(size);
        let (mut styles, mut legend) = (Vec::new(), Legend::default());
        for (layer, colour) in panel.layers.iter().zip(panel.colours()) {
            let style = Style::of(layer, colour);
            legend.add(&layer.label, style);
            styles.push(style);
        }
        let bar = panel.heat_map.as_ref().map(|map| {
            map.name_special_cells(&mut legend);
            (map, Upright::new(map.bar(frame.y.length), &map.scale.label))
        });
        let x_ticks = match panel.x.categories.as_slice() {
            [] => ticks::horizontal(&frame.x),
            names => ticks::named(&frame.x, names),
        };
        let room = frame.x.length + 2.0 * OVERHANG;
        let title = text::wrap(&panel.title, TITLE_SIZE, room);
        let x_label = text::wrap(&panel.x.label, LABEL_SIZE, room);
        let y = Upright::new(frame.y, &panel.y.label);
        Self { panel, frame, styles, title, x_ticks, x_label, y, bar, legend }
    }

    /// The room needed to the left of the frame, and above it.
    pub(crate) fn before(&self) -> Point {
        [self.y.width().max(self.overhang()), text::height(&self.title, TITLE_SIZE) + 8.0]
    }

    /// The room needed from the frame's top left corner, rightward and down.
    pub(crate) fn after(&self) -> Point {
        let bar = self.bar.as_ref().map_or(0.0, |(_, bar)| BAR_GAP + BAR_WIDTH + bar.width());
        let right = self.frame.x.length + bar.max(self.overhang());
        [right, self.legend_top() + self.legend.height(self.room())]
    }

    /// Draws with the frame's top left corner at the origin, and the y label `left` from it.
    pub(crate) fn draw(&self, canvas: &mut Canvas, left: f64) {
        let corner @ [width, height] = self.frame.corner();
        canvas.clipped(corner, |inside| {
            match &self.bar {
                Some((map, bar)) => map.draw(inside, &self.frame, &bar.axis),
                None => self.draw_grid(inside),
            }
            for (layer, style) in self.panel.layers.iter().zip(&self.styles) {
                style.draw(inside, &layer.shape, &self.frame, self.bar.is_some());
            }
        });
        let marks =
            self.x_ticks.iter().map(|t| [[t.offset, height], [t.offset, height + length(t)]]);
        canvas.stroke(&(rectangle([0.0; 2], corner) + &path_data(marks)), INK, 0.8, false);
        for tick in labelled(&self.x_ticks) {
            canvas.paragraph(&self.tick_lines(tick), [tick.offset, height + TICK + 1.0], TICK_SIZE);
        }
        self.y.draw(canvas, -1.0, left);
        if let Some((map, bar)) = &self.bar {
            canvas.placed([width + BAR_GAP, 0.0], 0, |beside| map.draw_bar(beside, &bar.axis));
            let edge = [width + BAR_GAP + BAR_WIDTH, 0.0];
            canvas.placed(edge, 0, |beside| bar.draw(beside, 1.0, bar.width()));
        }
        canvas.paragraph(&self.title, [width / 2.0, 4.0 - self.before()[1]], TITLE_SIZE);
        canvas.paragraph(&self.x_label, [width / 2.0, self.x_label_top()], LABEL_SIZE);
        self.legend.draw(canvas, [width / 2.0, self.legend_top()], self.room());
    }

    fn draw_grid(&self, canvas: &mut Canvas) {
        let [width, height] = self.frame.corner();
        let up = labelled(&self.x_ticks).map(|tick| [0.0, height].map(|y| [tick.offset, y]));
        let across = labelled(&self.y.ticks).map(|t| [0.0, width].map(|x| [x, height - t.offset]));
        canvas.stroke(&path_data(up.chain(across)), "#e8e8e8", 0.7, false);
    }

    fn room(&self) -> f64 {
        self.frame.x.length + 2.0 * OVERHANG
    }

    /// How far text may reach past a side of the frame.
    fn overhang(&self) -> f64 {
        let numbers = self.panel.x.categories.is_empty();
        OVERHANG.max(if numbers { ticks::widest(&self.x_ticks) / 2.0 } else { 0.0 })
    }

    /// A category's name is wrapped to its share of the axis.
    fn tick_lines(&self, tick: &Tick) -> Vec<String> {
        match self.panel.x.categories.len() {
            0 => vec![tick.label.clone()],
            count => text::wrap(&tick.label, TICK_SIZE, self.frame.x.length / count as f64),
        }
    }

    fn x_label_top(&self) -> f64 {
        let lines = self.x_ticks.iter().map(|tick| self.tick_lines(tick).len()).max().unwrap_or(0);
        self.frame.y.length + CLEARANCE + lines as f64 * TICK_SIZE * LEADING
    }

    fn legend_top(&self) -> f64 {
        self.x_label_top() + text::height(&self.x_label, LABEL_SIZE)
    }
}
