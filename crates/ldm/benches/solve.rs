//! The exact solvers on the spiral, with each successor rounded to its cell, and one filter step.

use std::cell::LazyCell;
use std::hint::black_box;
use std::ops::ControlFlow::Continue;

use criterion::{Criterion, SamplingMode, Throughput};
use ldm::spiral::{Data, Spiral};
use ldm::{Density, Graph, GridLdm, Refinement};

const ACTIONS: usize = 101;

/// Energies and successors on `side` × `side` states.
fn tables(data: Data, side: usize) -> (Vec<f64>, Vec<i32>) {
    let (spiral, spacing) = (Spiral::default(), 20.0 / (side - 1) as f64);
    let pair = |index: usize| {
        let state = [index / ACTIONS / side, index / ACTIONS % side];
        let [x, y] = state.map(|node| node as f64 * spacing - 10.0);
        let (action, mut next) = ((index % ACTIONS) as f64 / 10.0 - 5.0, [0.0; 2]);
        spiral.step(&[x, y], &[action], &mut next);
        let [row, column] = next.map(|value| ((value + 10.0) / spacing).round() as i32);
        let inside = next.iter().all(|value| value.abs() <= 10.0);
        (data.energy(&[x, y, action]), if inside { row * side as i32 + column } else { -1 })
    };
    (0..side * side * ACTIONS).map(pair).unzip()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    let mut group = criterion.benchmark_group("graph");
    group.sampling_mode(SamplingMode::Flat);
    let scaling = [101, 317, 1001].map(|side| (Data::Ring, side));
    for (data, side) in Data::ALL.map(|data| (data, 201)).into_iter().chain(scaling) {
        let tables = LazyCell::new(|| tables(data, side));
        let graph = || Graph::new(ACTIONS, black_box(&tables.0), &tables.1);
        group.throughput(Throughput::Elements((side * side * ACTIONS) as u64));
        group.bench_function(format!("solve/{data:?}/{side}"), |b| {
            LazyCell::force(&tables);
            b.iter(|| graph().map(|graph| graph.solve()));
        });
        if side == 201 {
            group.bench_function(format!("iterate/{data:?}/{side}"), |b| {
                b.iter(|| graph().map(|graph| graph.iterate(usize::MAX)));
            });
        }
    }
    group.finish();

    let (grid, threshold) = (Spiral::grid(201, ACTIONS)?, Data::Lqr.threshold(0.9)?);
    let refinement = Refinement { threshold, depth: 1 };
    let ldm = GridLdm::sound(&grid, &Data::Lqr, &Spiral::default(), refinement, |_| Continue(()))?;
    let filter = ldm.filter(threshold)?.into_result()?;
    criterion
        .bench_function("filter", |b| b.iter(|| filter.apply(black_box(&[2.0, 1.0]), &mut [5.0])));
    criterion.final_summary();
    Ok(())
}
