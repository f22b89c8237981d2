//! How far exported code is from the law, on one slice.

use numerics::Interval;

use super::block::Block;
use super::bounds::Fault;
use super::chain::Reach;
use super::lattice::Lattice;
use crate::code::program::{Inversion, Program};
use crate::linear::outputs::Outputs;

/// For each chain and component, the most by which the code's inputs solve the law's equation for
/// another value of that term. The `block` must be clipped to the `domain`.
///
/// The mean and its copy are each within their own slack of their interpolants. The difference of
/// those is multilinear in each cell, and so is largest at a corner.
pub(super) fn term_errors(
    program: &Program,
    lattice: &Lattice,
    block: &Block,
    domain: &[Interval],
    reaches: &[Reach],
) -> Result<Vec<f64>, Fault> {
    let Program { inversion: Inversion::Mean(mean), roundings, design, .. } = program else {
        return Err(Fault::Unbounded);
    };
    let chains = reaches.len();
    let outputs = Outputs { order: domain.len() / chains };
    if !are_under_ceilings(program, reaches)
        || !mean.axes.iter().zip(domain).all(|(axis, &side)| axis.covers(side))
    {
        return Err(Fault::Unbounded);
    }

    let edges = block.edges(lattice, domain);
    let functions_along = |(state, edges): (usize, &Vec<f64>)| {
        let at = |&x: &f64| {
            let mut values = vec![0.0; mean.functions(state)];
            mean.axes[state].values(x, &mut values);
            values
        };
        edges.iter().map(at).collect::<Vec<_>>()
    };
    let tables: Vec<_> = edges.iter().enumerate().map(functions_along).collect();
    let mut errors = vec![0.0_f64; mean.entries.len()];
    let (mut point, mut functions) = (vec![0.0; domain.len()], vec![&[][..]; domain.len()]);
    let of_chains = errors.chunks_exact_mut(chains + 1).zip(mean.entries.chunks_exact(chains + 1));
    for (chain, (errors, entries)) in of_chains.enumerate() {
        for (mut index, means) in block.corners(chain).enumerate() {
            for (state, edges) in edges.iter().enumerate() {
                let along = index % edges.len();
                (point[state], functions[state]) = (edges[along], &tables[state][along]);
                index /= edges.len();
            }
            // The block's μ_f is less J₀·x.
            let mut linear =
                numerics::dot(&design.laws[chain].slope, &point[chain * outputs.order..]);
            for ((error, entry), mean) in errors.iter_mut().zip(entries).zip(means) {
                *error = error.max((mean + linear - entry.learned.at(&functions)).abs());
                linear = 0.0;
            }
        }
        errors[0] += roundings[chain].demand;
    }

    let widest = |edges: &Vec<f64>| edges.array_windows().map(|[a, b]| b - a).fold(0.0, f64::max);
    let widths: Vec<f64> = edges.iter().map(widest).collect();
    for (index, (error, rounding)) in
        errors.iter_mut().zip(mean.rounding(domain, &program.origins)).enumerate()
    {
        let slack = mean.entries[index].learned.slack(&mean.axes, domain, &widths);
        *error += block.mean_slack[index] + slack + rounding;
    }
    // Adding an input's origin rounds it once, and the origin itself was rounded. Such a model has no typed prior.
    for (chain, errors) in errors.chunks_exact_mut(chains + 1).enumerate() {
        for (gain, origin) in (1..).zip(&program.origins).filter(|(_, origin)| **origin != 0.0) {
            let largest = block.corners(chain).map(|means| means[gain].abs()).fold(0.0, f64::max);
            let per_unit = 3.0 * program.precision.unit() * (largest + errors[gain]);
            errors[0] += per_unit * origin.abs();
            errors[gain] += per_unit;
        }
    }
    if errors.iter().all(|error| error.is_finite()) { Ok(errors) } else { Err(Fault::Unbounded) }
}

/// Whether the bounds on the rounding in the code's linear part apply.
pub(super) fn are_under_ceilings(program: &Program, reaches: &[Reach]) -> bool {
    let push = Outputs { order: program.design.laws[0].order() }.push();
    reaches.iter().zip(&program.roundings).all(|(Reach { ranges, .. }, rounding)| {
        ranges[0].magnitude() <= rounding.ceilings.position
            && ranges[push].magnitude() <= rounding.ceilings.push
    })
}
