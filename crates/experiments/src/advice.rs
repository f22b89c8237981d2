//! Five strategies for choosing rows, new ones and from a log, judged by the certified radius.

mod bench;

use anyhow::Result;
use figures::{Figure, Layer, Panel};
use flc_controller::Strategy;
use rayon::prelude::*;

use crate::output::Output;
use bench::{Bench, COUNTS, Job};

const LAST: usize = COUNTS.len() - 1;

/// One way of choosing rows, with its radius for each seed and count.
struct Curves {
    name: &'static str,
    runs: Vec<Vec<f64>>,
}

pub(crate) fn run(output: &Output, quick: bool) -> Result<()> {
    let seeds = if quick { 1 } else { 20 };
    let (mut panels, mut all, mut summary) = (Vec::new(), Vec::new(), Vec::new());
    for bench in [Bench::paper()?, Bench::pendulum()?] {
        let models = (0..seeds).into_par_iter().map(|seed| bench.fitted(seed));
        let models: Vec<_> = models.collect::<Result<_>>()?;
        let measure = |(name, job)| {
            let runs = models.par_iter().enumerate();
            let runs = runs.map(|(seed, model)| bench.radii(model, job, seed as u64));
            Ok(Curves { name, runs: runs.collect::<Result<_>>()? })
        };
        let each = |job: fn(Strategy) -> Job| Strategy::ALL.map(|it| (it.name(), job(it))).to_vec();
        let recorded = [each(Job::Record), vec![("random, anywhere", Job::Scatter)]].concat();
        for (rows, jobs) in [("new rows", recorded), ("selected rows", each(Job::Select))] {
            let contenders: Vec<Curves> = jobs.into_iter().map(measure).collect::<Result<_>>()?;
            for own in &contenders {
                let case = (bench.name, rows, own.name);
                for (seed, radii) in own.runs.iter().enumerate() {
                    all.extend(COUNTS.iter().zip(radii).map(|(&count, &r)| (case, seed, count, r)));
                }
                for random in contenders.iter().filter(|other| other.name.starts_with("random")) {
                    let pairs = own.runs.iter().zip(&random.runs);
                    let [_, _, needed, _, most] =
                        quartiles(pairs.map(|(own, random)| rows_for(own, random[LAST])));
                    summary.push((case, own.spread(LAST)[2], random.name, needed, most));
                }
            }
            panels.push(panel(rows, &contenders).title(bench.name));
        }
    }
    output.figure("advice-strategies", &Figure::grid(2, panels).panel_size(320.0, 200.0))?;
    output.table("radii", &["plant", "job", "strategy", "seed", "rows", "radius"], all)?;
    let columns = [
        "plant",
        "job",
        "strategy",
        "median_radius_at_512",
        "baseline",
        "median_rows_to_match_512_of_baseline",
        "most_rows_to_match_512_of_baseline",
    ];
    output.table("summary", &columns, summary)
}

impl Curves {
    fn spread(&self, index: usize) -> [f64; 5] {
        quartiles(self.runs.iter().map(|radii| radii[index]))
    }
}

/// Each contender's median, between its quartiles.
fn panel(rows: &str, contenders: &[Curves]) -> Panel {
    let layers = contenders.iter().flat_map(|curves| {
        let spread = || (0..=LAST).map(|index| (COUNTS[index] as f64, curves.spread(index)));
        let bounded = spread().filter(|(_, q)| q[3].is_finite());
        [
            Layer::band(bounded.map(|(count, q)| (count, q[1], q[3]))).label(curves.name),
            Layer::line(spread().map(|(count, q)| (count, q[2]))).label(curves.name),
        ]
    });
    let axes = Panel::new(rows, "certified bound on |r|").log_x().log_y();
    axes.x_limits(COUNTS[0] as f64, COUNTS[LAST] as f64).layers(layers)
}

/// The least value, the three quartiles and the greatest.
fn quartiles(values: impl Iterator<Item = f64>) -> [f64; 5] {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    [0, 1, 2, 3, 4].map(|quarter| values[(quarter * (values.len() - 1)).div_ceil(4)])
}

/// Where the curve first falls to `target`, interpolated on logarithmic axes. Infinite if never.
fn rows_for(radii: &[f64], target: f64) -> f64 {
    let Some(first) = radii.iter().position(|&r| r.is_finite() && r <= target) else {
        return f64::INFINITY;
    };
    match first.checked_sub(1).map(|before| radii[before]) {
        Some(above) if above.is_finite() => {
            COUNTS[first - 1] as f64 * ((above / target).ln() / (above / radii[first]).ln()).exp2()
        }
        _ => COUNTS[first] as f64,
    }
}
