//! M-fill distances of 10⁵ points in the plane at 10⁶ queries, with the tree's build included.

use std::num::NonZero;

use anyhow::{Context, Result, anyhow};
use fill_distance::{KdTree, Metric};
use kiddo::{ImmutableKdTree, SquaredEuclidean};

use crate::data;
use crate::page::Outcome;
use crate::python::{Argument, Python};
use crate::table::{Row, comparison};
use crate::timing::time;

pub fn run(python: &mut Python) -> Outcome {
    let (points, scattered) = (data::uniform(200_000, 1.0, 1), data::uniform(2_000_000, 1.0, 2));
    let axis = data::axis(1000, 1.0);
    let grid = data::grid([&axis, &axis]);
    let tree = || KdTree::new(&points, Metric::euclidean(2)?);
    let mut rows = Vec::new();
    for m in [1, 10] {
        let arguments = [
            ("points", Argument::matrix(&points, 2)),
            ("queries", Argument::matrix(&grid, 2)),
            ("m", Argument::Value(m.into())),
        ];
        let ours = time(|| Ok(tree()?.fill_distances_on_grid(&[&axis, &axis], m)?))?;
        rows.push(
            Row::new(format!("On a grid, M = {m}"), ours)
                .goal(2.0)
                .peer("pykdtree", python.time("with_pykdtree.fill_distances", &arguments)?)?
                .peer("SciPy", python.time("with_scipy.fill_distances", &arguments)?)?,
        );
        let ours = time(|| Ok(tree()?.fill_distances(&scattered, m)?))?;
        rows.push(
            Row::new(format!("Scattered, M = {m}"), ours)
                .goal(1.0)
                .peer("kiddo", time(|| kiddo(points.as_chunks().0, scattered.as_chunks().0, m))?)?,
        );
    }
    Ok(Some(comparison(&rows).into()))
}

fn kiddo(points: &[[f64; 2]], queries: &[[f64; 2]], m: usize) -> Result<Vec<f64>> {
    let tree = ImmutableKdTree::<f64, 2>::new_from_slice_parallel(points)
        .map_err(|error| anyhow!("{error:?}"))?;
    let batch = tree.query_batch(queries);
    Ok(if m == 1 {
        let found = batch.nearest_one::<SquaredEuclidean<f64>>().execute();
        found.iter().map(|nearest| nearest.distance.sqrt()).collect()
    } else {
        let count = NonZero::new(m).context("M is zero")?;
        let found = batch.nearest_n::<SquaredEuclidean<f64>>(count).execute();
        found.iter().map(|nearest| nearest[m - 1].distance.sqrt()).collect()
    })
}
