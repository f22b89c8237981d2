//! Draws every kind of layer into the folder that is given as the argument.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

use figures::{Colour, Figure, Grid, HeatMap, Layer, Panel, subscript};

fn steps(end: f64, count: u32) -> impl Iterator<Item = f64> {
    (0..=count).map(move |k| end * f64::from(k) / f64::from(count))
}

/// Looks like noise between −1 and 1.
fn jitter(t: f64) -> f64 {
    ((t * 12_989.8).sin() * 43_758.5).fract()
}

fn series() -> Figure {
    let wave = |t: f64| 0.3 * (3.0 * t).sin();
    let tube = Panel::new("time (s)", "angle (rad)")
        .title("The tube around the reference")
        .layer(
            Layer::band(steps(4.0, 400).map(|t| (t, wave(t) - 0.1, wave(t) + 0.1))).label("tube"),
        )
        .layer(Layer::line(steps(4.0, 400).map(|t| (t, wave(t)))).dashed().label("reference"))
        .layer(Layer::line(steps(4.0, 400).map(|t| (t, wave(t - 0.05)))).label("plant"));
    let residual = |t: f64| 1e-5 * (jitter(t) + if t == 500.0 { 4.0 } else { 0.0 });
    let long = Panel::new("time (s)", "residual")
        .title("A million points, one of them an outlier")
        .layer(Layer::line(steps(1000.0, 1_000_000).map(|t| (t, residual(t)))).size(0.8))
        .layer(Layer::horizontal(2e-5).dashed().label("limit"))
        .layer(Layer::vertical(800.0).colour(Colour::Vermilion).label("<b>&\" $5 to $6"));
    let rows = || (3..10).map(|k| 2f64.powi(k));
    let rates = [("greedy", -1.5), ("farthest point", -1.0), ("random", -0.5)];
    let decay = Panel::new("rows", "radius").title("Log axes").log_x().log_y().layers(
        rates.into_iter().flat_map(|(name, rate)| {
            let points = || rows().map(move |n| (n, n.powf(rate)));
            let bars = points().map(|(n, r)| (n, r, 0.6 * r, 1.5 * r));
            [Layer::line(points()).label(name), Layer::error_bars(bars).label(name)]
        }),
    );
    let cloud =
        steps(2.0, 300).map(|t| (t.round() + 0.2 * jitter(t), t.round() + 2.0 + jitter(t + 1.0)));
    let methods = Panel::new("", "rows needed")
        .title("Categories, and a title that is too long to stand on one line")
        .x_categories(["greedy", "mutual information gain", "random"])
        .y_limits(0.0, f64::INFINITY)
        .layer(Layer::scatter(cloud).opacity(0.6).label("seeds"));
    Figure::grid(2, [tube, long, decay, methods])
}

fn maps() -> Figure {
    let grid =
        |value: fn(f64, f64) -> f64| Grid::from_fn([-2.0, 2.0], [-2.0, 2.0], [200, 200], value);
    let gap = grid(|x, y| match (x + y, x - y) {
        (3.0.., _) => f64::INFINITY,
        (_, 3.0..) => f64::NAN,
        _ => x.hypot(y) - 1.0 + 0.3 * (3.0 * x).sin(),
    });
    let density = grid(|x, y| (-x * x - 2.0 * (y - x / 2.0).powi(2)).exp());
    let coarse = Grid::from_indices([-2.0, 2.0], [-2.0, 2.0], [9, 5], |i, j| (i + 3 * j) as f64);
    let spiral = || steps(12.0, 600).map(|t| (0.15 * t * t.cos(), 0.15 * t * t.sin()));
    let panel = |title| Panel::new("x₁", "x₂").title(title).equal_scales();
    let rho = format!("gap ρ{} (rad)", subscript("f"));
    Figure::grid(
        3,
        [
            panel("Diverging")
                .layer(Layer::contours(&gap, [0.0]).label("no gap"))
                .heat_map(HeatMap::new(gap).diverging(0.0).label(rho)),
            panel("Logarithmic")
                .layer(Layer::contours(&density, [0.01, 0.3]).dashed().label("levels"))
                .layer(Layer::line(spiral()).label("rollout"))
                .heat_map(HeatMap::new(density).log().limits(1e-5, 1.0).label("density")),
            panel("Coarse")
                .heat_map(HeatMap::new(coarse))
                .layer(Layer::scatter(spiral().step_by(10)).label("data")),
        ],
    )
}

fn main() -> Result<(), Box<dyn Error>> {
    let folder = PathBuf::from(env::args_os().nth(1).ok_or("usage: gallery DIR")?);
    fs::create_dir_all(&folder)?;
    for (name, figure) in [("series", series()), ("maps", maps())] {
        fs::write(folder.join(format!("{name}.svg")), figure.to_svg())?;
        fs::write(folder.join(format!("{name}.png")), figure.to_png()?)?;
    }
    Ok(())
}
