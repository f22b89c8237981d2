//! One kernel on a filled cube, from 20 to 10⁵ rows and from 1 to 8 states.

use anyhow::Result;
use figures::{Figure, Layer, Panel};

use super::gp::{likelihood, our_batch, our_factor, our_point};
use crate::data::{self, Case};
use crate::page::{Outcome, Section};
use crate::peers::gprx;
use crate::python::Python;
use crate::table::{Row, markdown};
use crate::timing::time;

const ROWS: [usize; 3] = [20, 1000, 100_000];
const STATES: [usize; 4] = [1, 2, 4, 8];
/// Further sizes for the plot, at two states.
const PLOTTED_ROWS: [usize; 3] = [100, 300, 3000];
/// The peers' dense factors aren't tried on more rows than this.
const PEER_ROWS: usize = 3000;
const POINTS: usize = 2000;
const WORK: [&str; 3] = ["Factorise", "2,000 points", "One point"];

struct Size {
    rows: usize,
    states: usize,
    factor: String,
    /// The root mean square distance from the mean to the true function.
    error: f64,
    timings: [Row; 3],
}

pub fn run(python: &mut Python) -> Outcome {
    let (mut sizes, mut lines) = (Vec::new(), Vec::new());
    for rows in ROWS {
        for states in STATES {
            let (size, fit) = (measure(python, rows, states)?, fit(rows, states)?.brief());
            let [factorise, batch, point] = size.timings.each_ref().map(Row::brief);
            let (factor, error) = (size.factor.clone(), format!("{:.3}", size.error));
            let (rows, states) = (rows.to_string(), states.to_string());
            lines.push([rows, states, factor, error, fit, factorise, batch, point]);
            sizes.push(size);
        }
    }
    for rows in PLOTTED_ROWS {
        sizes.push(measure(python, rows, 2)?);
    }
    sizes.sort_by_key(|size| (size.rows, size.states));
    let plots = vec![
        ("rows", plot("rows, at two states", &sizes, |s| (s.states == 2).then_some(s.rows))),
        ("states", plot("states, at 1,000 rows", &sizes, |s| (s.rows == 1000).then_some(s.states))),
    ];
    let header = ["Rows", "States", "Factor", "Error", "Fit", WORK[0], WORK[1], WORK[2]];
    Ok(Some(Section { markdown: markdown(header, lines), plots }))
}

fn fit(rows: usize, states: usize) -> Result<Row> {
    let (case, work) = (Case::cube(rows, states, 0)?, format!("Fit, {rows} × {states}"));
    if rows > PEER_ROWS {
        return Ok(Row::new(work, time(|| data::fit_default(&case.rows))?.map(likelihood)));
    }
    Row::new(work, time(|| data::fit_plain(&case.rows))?.map(likelihood))
        .peer_fit("gprx", gprx::fit(&case.rows)?)
}

fn measure(python: &mut Python, rows: usize, states: usize) -> Result<Size> {
    let (case, points) = (Case::cube(rows, states, 0)?, data::uniform(POINTS * states, 1.25, 4));
    let (x, factor) = (&points[..states], our_factor(&case)?);
    let (batch, point) = (our_batch(&factor.answer, &points)?, our_point(&factor.answer, x)?);
    let errors = points.chunks(states).zip(&batch.answer).map(|(x, f)| f - data::cube_drift(x));
    let error = (errors.map(|error| error * error).sum::<f64>() / POINTS as f64).sqrt();
    let (kind, work) =
        (data::factor(&factor.answer), WORK.map(|w| format!("{w}, {rows} × {states}")));
    let mut factor = Row::new(&work[0], factor.map(likelihood));
    let (mut batch, mut point) = (Row::new(&work[1], batch), Row::new(&work[2], point));
    if rows <= PEER_ROWS {
        factor = factor
            .peer("gprx", gprx::factorise(&case)?)?
            .peer("SciPy", python.time("with_scipy.factorise", &case.arguments())?)?;
        batch = batch
            .peer("gprx", gprx::predict(&case, &points)?)?
            .peer("SciPy", python.time("with_scipy.predict", &case.arguments_at(&points))?)?;
        point = point
            .peer("gprx", gprx::predict(&case, x)?)?
            .peer("SciPy", python.time("with_scipy.predict", &case.arguments_at(x))?)?;
    }
    Ok(Size { rows, states, factor: kind, error, timings: [factor, batch, point] })
}

/// Time against `place`, for the sizes that have one.
fn plot(label: &str, sizes: &[Size], place: fn(&Size) -> Option<usize>) -> Figure {
    let panel = |work: usize| {
        let layers = ["rhogap", "gprx", "SciPy"].into_iter().flat_map(|name| {
            let point = |size| Some((place(size)? as f64, size.timings[work].seconds(name)?));
            let points = || sizes.iter().filter_map(point);
            [Layer::line(points()).label(name), Layer::scatter(points()).size(5.0).label(name)]
        });
        Panel::new(label, "seconds").title(WORK[work]).log_x().log_y().layers(layers)
    };
    Figure::grid(3, (0..3).map(panel)).panel_size(220.0, 220.0)
}
