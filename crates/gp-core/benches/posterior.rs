//! The posterior's main operations on 1,000 rows, at low rank ("smooth") and at full rank ("rough").

use std::hint::black_box;
use std::sync::Arc;

use criterion::{BatchSize, Criterion};
use gp_core::{FitOptions, Posterior, Prior, Rows, fit, unobserved};
use kernels::{ControlAffineKernel, Kernel, Profile};
use numerics::{Constant, StateFunction};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let cells = include_str!("../tests/reference/samples.csv")
        .lines()
        .skip(1)
        .flat_map(|line| line.split(','));
    let cells = cells.map(str::parse).collect::<Result<Vec<f64>, _>>()?;
    let columns = |first: usize, end: usize| {
        cells.chunks(4).flat_map(|row| row[first..end].to_vec()).collect()
    };
    let rows = Rows::new(2, 1, columns(0, 2), columns(2, 3), columns(3, 4))?;
    let means: Vec<Arc<dyn StateFunction>> =
        vec![Arc::new(Constant(0.0)), Arc::new(Constant(20.0))];
    let grid: Vec<f64> =
        (0..40_000).flat_map(|i| [i / 200, i % 200].map(|k| f64::from(k) / 39.8 - 2.5)).collect();

    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    for (name, shrink) in [("smooth", 1.0), ("rough", 0.005)] {
        let kernel = |sd, length: f64| {
            Kernel::isotropic(Profile::SquaredExponential, sd, shrink * length, 2)
        };
        let prior = Prior::new(
            ControlAffineKernel::new(kernel(1.585, 2.669)?, vec![kernel(2.645, 1.541)?])?,
            0.502,
        )?
        .with_means(means.clone())?;
        let posterior = Posterior::new(prior.clone(), rows.clone())?;
        let (mut workspace, mut out, x) = (posterior.workspace(), [0.0; 2], [1.2, 1.6]);
        let mut group = criterion.benchmark_group(name);
        group.bench_function("factorise", |b| {
            b.iter(|| Posterior::new(prior.clone(), rows.clone()))
        });
        group.bench_function("grid", |b| b.iter(|| posterior.predict(&grid)));
        group.bench_function("point", |b| {
            b.iter(|| posterior.predict_into(black_box(&x), &mut workspace).map(|p| p.sd(1)))
        });
        group.bench_function("means", |b| b.iter(|| posterior.means(black_box(&x), &mut out)));
        let add_twenty = |model: &mut Posterior| {
            rows.iter().skip(500).take(20).try_for_each(|(x, u, y)| model.add(x, u, y))
        };
        let warm = || {
            let mut model = posterior.clone();
            model.add(&x, &[0.1], 0.0).map(|()| model)
        };
        group.bench_function("add 20", |b| {
            b.iter_batched_ref(
                warm,
                |model| model.as_mut().map(add_twenty).is_ok(),
                BatchSize::PerIteration,
            )
        });
    }
    for plain in [true, false] {
        let options = FitOptions { plain, means: means.clone(), ..FitOptions::default() };
        criterion.bench_function(if plain { "fit/plain" } else { "fit/default" }, |b| {
            b.iter(|| fit(rows.clone(), &options, &unobserved))
        });
    }
    Ok(())
}
