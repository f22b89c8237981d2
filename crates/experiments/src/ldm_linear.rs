//! LDMs of an unstable spiral under three distributions of data, and rollouts under each filter.

mod figure;
mod rollouts;

use std::ops::ControlFlow::Continue;

use anyhow::Result;
use ldm::spiral::{Data, Spiral};
use ldm::{GridLdm, Method, Progress, Refinement};

use crate::output::Output;
use rollouts::{Policy, Trial};

/// The share of the data that the dense set holds.
const SHARE: f64 = 0.9;

pub(crate) fn run(output: &Output, quick: bool) -> Result<()> {
    let (cells, actions, rollouts) = if quick { (101, 51, 200) } else { (201, 101, 10_000) };
    let (spiral, grid) = (Spiral::default(), Spiral::grid(cells, actions)?);
    let step = |state: &[f64], action: &[f64], next: &mut [f64]| spiral.step(state, action, next);
    // Where nothing moves, the LDM is the energy itself.
    let stand_still = |state: &[f64], _: &[f64], next: &mut [f64]| next.copy_from_slice(state);

    let (mut panels, mut areas, mut outcomes) = (Vec::new(), Vec::new(), Vec::new());
    for (data, name) in Data::ALL.into_iter().zip(["zero-mean", "LQR", "ring"]) {
        let threshold = data.threshold(SHARE)?;
        let density = GridLdm::snapped_estimate(&grid, &data, stand_still)?;
        let snapped = GridLdm::snapped_estimate(&grid, &data, step)?;
        let interpolated = GridLdm::interpolated_estimate(&grid, &data, step)?;
        let estimated_area = interpolated.admitted_volume(threshold);
        let record = |progress| {
            if let Progress::Solved { depth, cells, admitted_volume: area } = progress {
                areas.push((name, depth, cells, area, area / estimated_area));
            }
            Continue(())
        };
        let sound =
            GridLdm::sound(&grid, &data, &spiral, Refinement { threshold, depth: 3 }, record)?;

        let constraints = [
            ("density", &density),
            ("snapped estimate", &snapped),
            ("interpolated estimate", &interpolated),
            ("sound", &sound),
        ];
        for (constraint, ldm) in constraints {
            let (trial, area) = (Trial::new(data, threshold, ldm)?, ldm.admitted_volume(threshold));
            let policies = [(Policy::Outward, "outward"), (Policy::Random, "random")];
            let tried = if ldm.method() == Method::Sound { 2 } else { 1 };
            for &(policy, policy_name) in &policies[..tried] {
                let tally = trial.tally(policy, rollouts)?;
                let counts = (rollouts, tally.escapes, tally.far_escapes, tally.fallbacks);
                outcomes.push((name, constraint, area, policy_name, counts, tally.worst_excess));
            }
        }
        panels.extend(figure::row(name, data, threshold, [&density, &interpolated, &sound])?);
    }

    output.figure("ldm-linear", &figure::assemble(panels))?;
    output.table(
        "refinement",
        &["data", "depth", "cells", "area", "share_of_interpolated"],
        areas,
    )?;
    let columns = [
        "data",
        "constraint",
        "area",
        "policy",
        "rollouts",
        "left_the_dense_set",
        "left_by_over_one_nat",
        "fell_back",
        "worst_energy_over_threshold",
    ];
    output.table("rollouts", &columns, outcomes)
}
