//! A grid of panels, as SVG.

use std::mem::take;

use crate::canvas::{Canvas, INK, Point, rectangle};
use crate::legend::Legend;
use crate::numbers::PanelNumbers;
use crate::panel::Panel;
use crate::plan::Plan;

/// The margin around each panel.
const MARGIN: f64 = 7.0;

/// A grid of panels, filled row by row. A legend that they all share is drawn once, at the bottom.
#[derive(Clone, Debug)]
pub struct Figure {
    columns: usize,
    panels: Vec<Panel>,
    panel_size: Point,
}

impl Figure {
    /// A figure of one panel.
    pub fn new(panel: Panel) -> Self {
        Self::grid(1, [panel]).panel_size(520.0, 300.0)
    }

    /// A figure with `columns` panels in each row.
    pub fn grid(columns: usize, panels: impl IntoIterator<Item = Panel>) -> Self {
        let panels: Vec<Panel> = panels.into_iter().collect();
        let columns = columns.clamp(1, panels.len().max(1));
        let panel_size = match columns {
            1 => [640.0, 190.0],
            2 => [320.0, 230.0],
            _ => [230.0, 200.0],
        };
        Self { columns, panels, panel_size }
    }

    /// Sets the size of each panel's axes, from 50 to 4,000 pixels. Text is 12 pixels high.
    pub fn panel_size(self, width: f64, height: f64) -> Self {
        let usable = |side: f64| if side >= 50.0 { side.min(4000.0) } else { 50.0 };
        Self { panel_size: [width, height].map(usable), ..self }
    }

    /// What each panel shows, for other plotting tools.
    pub fn numbers(&self) -> Vec<PanelNumbers> {
        self.panels.iter().map(PanelNumbers::of).collect()
    }

    /// The figure as one `<svg>` element, for a file or to stand inline in HTML.
    pub fn to_svg(&self) -> String {
        let mut plans: Vec<Plan> =
            self.panels.iter().map(|p| Plan::new(p, self.panel_size)).collect();
        let legend = take_shared_legend(&mut plans);
        let columns = (0..self.columns).map(|k| plans.iter().skip(k).step_by(self.columns));
        let (columns, width) = tracks(columns, 0);
        let (rows, bottom) = tracks(plans.chunks(self.columns).map(<[Plan]>::iter), 1);
        let room = width - 2.0 * MARGIN;
        let size = [width.ceil(), (bottom + legend.height(room)).ceil()];

        let mut canvas = Canvas::default();
        canvas.element(
            "svg",
            &[
                ("xmlns", &"http://www.w3.org/2000/svg"),
                ("viewBox", &format!("0 0 {} {}", size[0], size[1])),
                ("width", &size[0]),
                ("height", &size[1]),
                ("style", &"max-width:100%;height:auto"),
                ("font-family", &"DejaVu Sans, Helvetica, Arial, sans-serif"),
                ("fill", &INK),
                ("stroke-linecap", &"round"),
                ("stroke-linejoin", &"round"),
            ],
            |svg| {
                svg.fill(&rectangle([0.0; 2], size), "#ffffff", 1.0);
                for (index, plan) in plans.iter().enumerate() {
                    let (column, row) =
                        (&columns[index % self.columns], &rows[index / self.columns]);
                    svg.placed([column.origin, row.origin], 0, |at| plan.draw(at, column.before));
                }
                legend.draw(svg, [width / 2.0, bottom - MARGIN], room);
            },
        );
        canvas.finish()
    }
}

fn take_shared_legend(plans: &mut [Plan]) -> Legend {
    if plans.len() < 2 || plans.iter().any(|plan| plan.legend != plans[0].legend) {
        return Legend::default();
    }
    plans.iter_mut().fold(Legend::default(), |_, plan| take(&mut plan.legend))
}

/// A column or a row of panels, whose frames all start at `origin`.
struct Track {
    origin: f64,
    before: f64,
}

/// Lays groups of panels one after another along an axis, and gives their whole length.
fn tracks<'a>(
    groups: impl Iterator<Item = impl Iterator<Item = &'a Plan<'a>> + Clone>,
    axis: usize,
) -> (Vec<Track>, f64) {
    let mut end = 0.0;
    let tracks = groups.map(|group| {
        let before = group.clone().map(|plan| plan.before()[axis]).fold(0.0, f64::max);
        let origin = (end + MARGIN + before).ceil();
        end = origin + group.map(|plan| plan.after()[axis]).fold(0.0, f64::max) + MARGIN;
        Track { origin, before }
    });
    (tracks.collect(), end.max(2.0 * MARGIN))
}
