//! Legends. They stand below the axes, where they cover no data.

use crate::canvas::{Canvas, Point};
use crate::marks::{SAMPLE_WIDTH, Style};
use crate::text::{self, LEADING, MIDDLE, TICK_SIZE};

const INDENT: f64 = SAMPLE_WIDTH + 6.0;
const GAP: f64 = 14.0;
const ROW: f64 = TICK_SIZE * LEADING + 2.0;

/// Labels, each with the styles of the layers that bear it.
#[derive(Default, PartialEq)]
pub(crate) struct Legend(Vec<(String, Vec<Style>)>);

/// One line of an entry. Only an entry's first line has samples.
struct Item<'a> {
    text: String,
    styles: &'a [Style],
    left: f64,
}

impl Item<'_> {
    fn right(&self) -> f64 {
        self.left + INDENT + text::width(&self.text, TICK_SIZE)
    }
}

impl Legend {
    pub(crate) fn add(&mut self, label: &str, style: Style) {
        match self.0.iter_mut().find(|(known, _)| known == label) {
            Some((_, styles)) if styles.contains(&style) => {}
            Some((_, styles)) => styles.push(style),
            None if label.is_empty() => {}
            None => self.0.push((label.into(), vec![style])),
        }
    }

    pub(crate) fn height(&self, room: f64) -> f64 {
        if self.0.is_empty() { 0.0 } else { 4.0 + self.rows(room).len() as f64 * ROW }
    }

    /// Draws the legend, hanging from the middle of its top edge.
    pub(crate) fn draw(&self, canvas: &mut Canvas, [middle, top]: Point, room: f64) {
        let rows = self.rows(room);
        let left = middle - rows.iter().flatten().map(Item::right).fold(0.0, f64::max) / 2.0;
        for (index, row) in rows.iter().enumerate() {
            let y = top + 4.0 + ROW * (index as f64 + 0.5);
            for item in row {
                item.styles.iter().for_each(|style| style.sample(canvas, [left + item.left, y]));
                let start = [left + item.left + INDENT, y + MIDDLE * TICK_SIZE];
                canvas.text(&item.text, start, TICK_SIZE, "start");
            }
        }
    }

    fn rows(&self, room: f64) -> Vec<Vec<Item<'_>>> {
        let mut rows: Vec<Vec<Item>> = Vec::new();
        for (label, styles) in &self.0 {
            for (line, text) in text::wrap(label, TICK_SIZE, room - INDENT).into_iter().enumerate()
            {
                let left = rows.last().and_then(|row| row.last()).map_or(0.0, Item::right) + GAP;
                let item = Item { text, styles: if line == 0 { styles } else { &[] }, left };
                match rows.last_mut() {
                    Some(row) if line == 0 && item.right() <= room => row.push(item),
                    _ => rows.push(vec![Item { left: 0.0, ..item }]),
                }
            }
        }
        rows
    }
}
