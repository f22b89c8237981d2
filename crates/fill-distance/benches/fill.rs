//! M-fill distances of 10⁵ points in the plane at 10⁶ queries, with the tree's build included.

use std::hint::black_box;

use criterion::Criterion;
use fill_distance::{Error, KdTree, Metric};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

fn main() -> Result<(), Error> {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let mut uniform = |rows: usize| (0..2 * rows).map(|_| rng.random()).collect::<Vec<f64>>();
    let (points, queries) = (uniform(100_000), uniform(1_000_000));
    let axis: Vec<_> = (0..1000).map(|i| f64::from(i) / 999.0).collect();
    let metric = Metric::euclidean(2)?;
    let build = || KdTree::new(black_box(&points), metric.clone());

    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    criterion.bench_function("build", |b| b.iter(build));
    for m in [1, 10] {
        criterion.bench_function(&format!("grid/M={m}"), |b| {
            b.iter(|| build()?.fill_distances_on_grid(&[&axis, &axis], m));
        });
        criterion.bench_function(&format!("scattered/M={m}"), |b| {
            b.iter(|| build()?.fill_distances(&queries, m));
        });
    }
    criterion.final_summary();
    Ok(())
}
