//! The exact Lyapunov density model of the spiral, on 201 × 201 states and 101 actions.

use ldm::spiral::{Data, Spiral};
use ldm::{Density, Graph};

use crate::data::{axis, grid};
use crate::page::Outcome;
use crate::peers::value_iteration;
use crate::python::{Argument, Python};
use crate::table::{Row, comparison};
use crate::timing::time;

const SIDE: usize = 201;
const ACTIONS: usize = 101;
const REACH: f64 = 10.0;

pub fn run(python: &mut Python) -> Outcome {
    let mut rows = Vec::new();
    for (data, name) in [(Data::ZeroMean, "Zero-mean"), (Data::Lqr, "LQR"), (Data::Ring, "Ring")] {
        let (energy, successors) = tables(data);
        let ours = time(|| Ok(Graph::new(ACTIONS, &energy, &successors)?.solve()))?;
        let compiled = time(|| Ok(value_iteration(ACTIONS, &energy, &successors)))?;
        let row = |goal| Row::new(format!("{name} data"), ours.clone()).goal(goal);
        rows.push(row(2.0).peer("compiled value iteration", compiled)?);
        if matches!(data, Data::Ring) {
            let successors: Vec<f64> = successors.into_iter().map(f64::from).collect();
            let arguments = [
                ("energy", Argument::matrix(&energy, ACTIONS)),
                ("successors", Argument::matrix(&successors, ACTIONS)),
            ];
            let numpy = python.time("with_numpy.value_iteration", &arguments)?;
            rows.push(row(20.0).peer("NumPy value iteration", numpy)?);
        }
    }
    Ok(Some(comparison(&rows).into()))
}

/// Each pair's energy, and the node nearest to its successor.
fn tables(data: Data) -> (Vec<f64>, Vec<i32>) {
    let (spiral, nodes, actions) = (Spiral::default(), axis(SIDE, REACH), axis(ACTIONS, 5.0));
    let states = grid([&nodes, &nodes]);
    let pair = |state: &[f64], action: f64| {
        let mut next = [0.0; 2];
        spiral.step(state, &[action], &mut next);
        let [row, column] = next.map(|x| ((x + REACH) / (nodes[1] - nodes[0])).round() as i32);
        let inside = next.iter().all(|x| x.abs() <= REACH);
        let successor = if inside { row * SIDE as i32 + column } else { -1 };
        (data.energy(&[state[0], state[1], action]), successor)
    };
    states.chunks(2).flat_map(|state| actions.iter().map(|&action| pair(state, action))).unzip()
}
