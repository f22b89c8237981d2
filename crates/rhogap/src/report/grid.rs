//! A plot of the set that a grid's LDM admits.

use figures::{Colour, Figure, Grid, HeatMap, Layer, Panel};
use ldm::{GridLdm, Threshold};

use super::page::{Report, Section};
use crate::error::{Error, require_count};

/// The points along each axis of the plot.
const POINTS: usize = 201;

/// The SVG of G over a plane, with the edge of the set that the `threshold` admits.
///
/// The two `axes` count the states and then the actions, from 0. If both are states, G is that of the
/// best action. The other coordinates are those of `at`, a state and an action, or else the middle
/// of the grid.
pub fn plot_grid_ldm(
    ldm: &GridLdm,
    threshold: Threshold,
    axes: [usize; 2],
    at: Option<&[f64]>,
) -> Result<String, Error> {
    Ok(figure(ldm, Some(threshold), axes, at)?.to_svg())
}

impl Report {
    /// The report on a grid's LDM: G over its first two axes, with the edge of what any `threshold` admits.
    pub fn of_grid_ldm(ldm: &GridLdm, threshold: Option<Threshold>) -> Result<Self, Error> {
        let answer = "G bounds the highest energy that the system must meet from here on.";
        let lead = "Any other states are at the middle of the grid. Where the map is \
                    blank, the system may leave the grid.";
        let section = Section::new("G").text(lead).figure(&figure(ldm, threshold, [0, 1], None)?);
        Ok(Self::new(true, "An LDM on a grid", answer, Vec::new()).with_sections(vec![section]))
    }
}

fn figure(
    ldm: &GridLdm,
    threshold: Option<Threshold>,
    axes: [usize; 2],
    at: Option<&[f64]>,
) -> Result<Figure, Error> {
    let (ranges, (n, m)) = (ldm.grid().ranges(), ldm.grid().shape());
    if axes[0] == axes[1] || axes.iter().any(|&axis| axis >= n + m) {
        return Err(Error::setting(
            "axes",
            format!("give two different ones, each below {}", n + m),
        ));
    }
    let middle = |[lo, hi]: &[f64; 2]| lo.midpoint(*hi);
    let at = at.map_or_else(|| ranges.iter().map(middle).collect(), <[f64]>::to_vec);
    require_count("at", at.len(), n + m, "state and action")?;
    ldm.value(&at[..n], &at[n..])?;
    let of_states = axes.iter().all(|&axis| axis < n);
    let value = |x, y| {
        let mut pair = at.clone();
        (pair[axes[0]], pair[axes[1]]) = (x, y);
        let (state, action) = pair.split_at(n);
        if of_states { ldm.state_value(state) } else { ldm.value(state, action) }
            .unwrap_or(f64::NAN)
    };
    let [across, up] = axes.map(|axis| ranges[axis]);
    let map = |show: &(dyn Fn(f64) -> f64 + Sync)| {
        Grid::from_fn(across, up, [POINTS; 2], |x, y| show(value(x, y)))
    };
    // Where G is ∞ the map is left blank.
    let values = map(&|value| if value.is_finite() { value } else { f64::NAN });
    let [x, y] = axes.map(|axis| match axis.checked_sub(n) {
        Some(action) => format!("action {}", action + 1),
        None => format!("state {}", axis + 1),
    });
    let outline = threshold.map(Threshold::energy).map(|edge| {
        let admitted = map(&|value| f64::from(value <= edge));
        let outline = Layer::contours(&admitted, [0.5]).colour(Colour::Vermilion).size(2.0);
        outline.label(format!("G ≤ {}", crate::text::short(edge)))
    });
    let panel = (Panel::new(x, y).x_limits(across[0], across[1]).y_limits(up[0], up[1]))
        .heat_map(HeatMap::new(values).label(if of_states { "G at the best action" } else { "G" }))
        .layers(outline);
    Ok(Figure::new(panel).panel_size(340.0, 300.0))
}
