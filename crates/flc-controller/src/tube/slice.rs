//! The bound on d during one slice, given how large the outputs can be.
//!
//! The input u that acts at time t was computed for an instant s, at the state x̂ = x_d(s) + z, so
//! that μ(x̂) = x_d⁽ⁿ⁾(s) + W + J₀·z, where μ(x) = μ_f(x) + μ_G(x) u. With Δ the model's error and S
//! the slope of μ somewhere between x and x̂, that leaves e⁽ⁿ⁾ = J₀·e + W + d for
//!
//! d = Δ(x, u) + w + (S − J₀)·(e − z) + [S·(x_d(t) − x_d(s)) − x_d⁽ⁿ⁾(t) + x_d⁽ⁿ⁾(s)] + friction.
//!
//! The bracket is close to a *drift* times t − s. That part is known, and only the rest is bounded.
//! Exported code solves for u with slightly other terms, and that difference joins d.

use numerics::{Interval, dot};
use uniform_bounds::LatticeBand;

use super::block::Block;
use super::bounds::{ErrorBudget, Fault};
use super::chain::{Claim, Reach};
use super::closed_loop::ClosedLoop;
use super::inputs::Inputs;
use crate::linear::outputs::Outputs;
use crate::model::{Friction, sign};

/// What follows from a [`Reach`] of every chain.
#[derive(Default)]
pub(super) struct SliceBound {
    /// For each chain, the bounds on d.
    pub(super) claims: Vec<Claim>,
    /// For each chain, the parts of the larger of those.
    pub(super) forcing: Vec<ErrorBudget>,
    /// For each chain, the drift that would have left the least to bound.
    pub(super) drifts: Vec<f64>,
    /// The range of each input that acts.
    pub(super) inputs: Vec<Interval>,
    /// The same for the controller's inputs alone. Empty if every hold is cold.
    pub(super) commands: Vec<Interval>,
    /// For each chain, what exported code adds to d.
    pub(super) code_errors: Vec<f64>,
}

/// One slice, with a box that holds every true and estimated state.
pub(super) struct Slice<'a> {
    pub(super) closed_loop: &'a ClosedLoop<'a>,
    pub(super) bands: &'a [LatticeBand],
    pub(super) frictions: &'a [Vec<Friction>],
    pub(super) index: usize,
    pub(super) reaches: &'a [Reach],
    pub(super) domain: &'a [Interval],
    /// It must be clipped to the domain.
    pub(super) block: &'a Block,
    /// For each chain and component, how far exported code is from the law's term. Zeros for the law itself.
    pub(super) code_errors: &'a [f64],
}

/// A bound on the terms of d that come from x̂ not being x, with the drift that suits it.
#[derive(Clone, Copy, Default)]
pub(super) struct Change {
    pub(super) size: f64,
    pub(super) drift: f64,
}

impl Slice<'_> {
    pub(super) fn bound(&self) -> Result<SliceBound, Fault> {
        let ClosedLoop { model, timeline, conditions, .. } = self.closed_loop;
        let demands: Option<Vec<Interval>> = (0..model.chains()).map(|c| self.demand(c)).collect();
        let commanded = demands
            .map(|demands| Inputs::enclose(self.block, &self.extras()?, &demands))
            .transpose()?;
        let commands = commanded.as_ref().map_or(Vec::new(), |inputs| inputs.ranges[1..].to_vec());
        let inputs = match commanded {
            Some(inputs) if timeline.holds(self.index).start >= timeline.clock.cold_holds() => {
                inputs
            }
            some_cold => Inputs::with_zero(some_cold, model.chains()),
        };

        let outputs = Outputs { order: model.order() };
        let mismatches: Vec<f64> = self
            .reaches
            .iter()
            .flat_map(|reach| &reach.ranges[outputs.mismatches()])
            .map(|range| range.magnitude())
            .collect();
        // Continuous control on an exact state cancels the mean, whatever it does.
        let is_exact = timeline.age == 0.0
            && conditions
                .chains
                .iter()
                .flat_map(|acting| &acting.misreading)
                .all(|&size| size == 0.0);
        let (mut claims, mut forcing, mut drifts) = (Vec::new(), Vec::new(), Vec::new());
        let sizes: Vec<f64> = inputs.ranges.iter().map(|range| range.magnitude()).collect();
        let code_errors: Vec<f64> =
            self.code_errors.chunks_exact(sizes.len()).map(|terms| dot(terms, &sizes)).collect();
        for (chain, acting) in conditions.chains.iter().enumerate() {
            let change = if is_exact {
                Change::default()
            } else {
                self.mean_change(chain, &inputs.ranges, &mismatches)
            };
            let friction = self.friction_error(chain, &inputs.ranges, is_exact);
            let mut budget = ErrorBudget {
                model: self.model_error(chain, &inputs) + code_errors[chain],
                disturbance: acting.disturbance.bound(),
                ..ErrorBudget::default()
            };
            let either_way = budget.total() + change.size;
            claims.push([either_way - friction.lo(), either_way + friction.hi()]);
            let friction = friction.magnitude();
            if self.closed_loop.design.has_observer() {
                budget.sampling = change.size;
                budget.disturbance += friction;
            } else if timeline.age > 0.0 {
                budget.sampling = change.size + friction;
            } else {
                budget.state_error = change.size + friction;
            }
            forcing.push(budget);
            drifts.push(change.drift);
        }
        Ok(SliceBound {
            claims,
            forcing,
            drifts,
            inputs: inputs.ranges[1..].to_vec(),
            commands,
            code_errors,
        })
    }

    /// x_d⁽ⁿ⁾(s) + W − J₀·x_d(s): what μ(x̂) − J₀·x̂ is made to equal. `None` if every hold is cold.
    fn demand(&self, chain: usize) -> Option<Interval> {
        let slope = &self.closed_loop.design.laws[chain].slope;
        let aimed_at = self.closed_loop.timeline.aimed_at(self.index, chain);
        let pushed = aimed_at[slope.len()] + self.reaches[chain].push?;
        Some(
            aimed_at
                .iter()
                .zip(slope)
                .fold(pushed, |sum, (&desired, &slope)| sum - desired * slope),
        )
    }

    /// For each chain and component, what the law's mean holds besides the block's interpolant.
    fn extras(&self) -> Result<Vec<Interval>, Fault> {
        let posteriors = self.closed_loop.model.posteriors();
        let priors = posteriors.iter().flat_map(|posterior| posterior.prior().means());
        let mut extras: Vec<Interval> = priors
            .zip(self.block.mean_slack.iter().zip(self.code_errors))
            .map(|(mean, (slack, error))| mean.range(self.domain).widened(slack + error))
            .collect();
        for (extras, frictions) in extras.chunks_exact_mut(posteriors.len() + 1).zip(self.frictions)
        {
            for friction in frictions {
                let extra = &mut extras[friction.component];
                *extra = *extra + self.signs_of_law(friction.state) * friction.size;
            }
        }
        if extras.iter().all(|extra| extra.is_finite()) {
            Ok(extras)
        } else {
            Err(Fault::UndefinedPrior)
        }
    }

    /// The signs that the law can give to friction on `state`.
    fn signs_of_law(&self, state: usize) -> Interval {
        let ClosedLoop { design, timeline, model, .. } = self.closed_loop;
        let (chain, derivative) = (state / model.order(), state % model.order());
        let desired = timeline.aimed_at(self.index, chain)[derivative];
        signs(if design.has_observer() { desired } else { self.domain[state] })
    }

    /// The friction that acts, less the friction that the law allows for. It holds zero.
    fn friction_error(&self, chain: usize, weights: &[Interval], is_exact: bool) -> Interval {
        let ClosedLoop { timeline, model, .. } = self.closed_loop;
        let error = |term: &Friction| {
            let (owner, derivative) = (term.state / model.order(), term.state % model.order());
            let desired = timeline.reference(self.index, owner)[derivative];
            let acting = signs(desired + self.reaches[owner].ranges[derivative]);
            let allowed = self.signs_of_law(term.state);
            let jump = Interval::new(acting.lo() - allowed.hi(), acting.hi() - allowed.lo());
            jump * weights[term.component] * term.size
        };
        let unsure = self.frictions[chain].iter().filter(|_| !is_exact);
        unsure.map(error).fold(Interval::ZERO, |sum, error| sum + error).hull(Interval::ZERO)
    }

    /// The band on f + g·u. Interpolating the nodes' bands gives at most the root of the interpolated
    /// variance, which is multilinear in x and convex in u, so corners and vertices suffice.
    fn model_error(&self, chain: usize, inputs: &Inputs) -> f64 {
        let (block, components) = (self.block, inputs.ranges.len());
        let sizes: Vec<f64> = inputs.ranges.iter().map(|range| range.magnitude()).collect();
        let mut variance = 0.0;
        for weights in &inputs.vertices {
            let products: Vec<f64> =
                weights.iter().flat_map(|a| weights.iter().map(move |b| a * b)).collect();
            variance = block
                .corners(chain)
                .map(|corner| dot(&products, &corner[2 * components..]))
                .fold(variance, f64::max);
        }
        let mean_error = block
            .corners(chain)
            .map(|corner| dot(&sizes, &corner[components..]))
            .fold(0.0, f64::max);
        self.bands[chain].multiplier() * variance.sqrt()
            + mean_error
            + dot(&sizes, &block.band_slack[chain * components..])
    }

    /// The least of the bounds on the terms in S. The learned mean enters by its own slopes, or by
    /// its interpolant's and twice the slack. A typed prior enters by its slopes, or, since it may
    /// jump, by its variation.
    fn mean_change(&self, chain: usize, weights: &[Interval], mismatches: &[f64]) -> Change {
        let (ClosedLoop { model, timeline, .. }, states) = (self.closed_loop, mismatches.len());
        let speeds: Vec<Interval> = (0..model.chains())
            .flat_map(|chain| &timeline.reference(self.index, chain)[1..=model.order()])
            .copied()
            .collect();
        // From the slopes of each component to those of f + g·u.
        let weighted = |slopes: &[Interval]| -> Vec<Interval> {
            let along = |state: usize| {
                let terms = weights.iter().zip(slopes.iter().skip(state).step_by(states));
                terms.fold(Interval::ZERO, |sum, (&weight, &slope)| sum + weight * slope)
            };
            (0..states).map(along).collect()
        };
        let sizes: Vec<f64> = weights.iter().map(|weight| weight.magnitude()).collect();
        let (block, first) = (self.block, chain * weights.len());
        let learned = [
            (weighted(&block.slopes[first * states..]), 0.0),
            (
                weighted(&block.quotients[first * states..]),
                2.0 * dot(&sizes, &block.mean_slack[first..]),
            ),
        ];

        let priors = model.posteriors()[chain].prior().means();
        let mut slopes = vec![Interval::ZERO; priors.len() * states];
        let of_each = priors.iter().zip(slopes.chunks_exact_mut(states));
        of_each.for_each(|(prior, out)| prior.slopes(self.domain, out));
        let mut typed = vec![(weighted(&slopes), 0.0)];
        if slopes.iter().any(|slope| *slope != Interval::ZERO) {
            let moved = mismatches.iter().zip(&speeds);
            let steps: Vec<f64> =
                moved.map(|(gap, speed)| gap + timeline.age * speed.magnitude()).collect();
            let varied = priors
                .iter()
                .zip(&sizes)
                .map(|(prior, size)| size * prior.variation(self.domain, &steps));
            typed.push((vec![Interval::ZERO; states], varied.sum()));
        }

        let pairs =
            learned.iter().flat_map(|learned| typed.iter().map(move |typed| (learned, typed)));
        let changes = pairs.map(|((learned, slack), (typed, variation))| {
            let slopes: Vec<Interval> = learned.iter().zip(typed).map(|(&a, &b)| a + b).collect();
            let change = change_along(
                self.closed_loop,
                (self.index, self.reaches),
                chain,
                &slopes,
                mismatches,
                &speeds,
            );
            Change { size: change.size + slack + variation, ..change }
        });
        let unbounded = Change { size: f64::INFINITY, drift: 0.0 };
        changes.fold(unbounded, |least, next| if next.size < least.size { next } else { least })
    }
}

/// The terms in S, for `slopes` that hold S − J₀.
pub(super) fn change_along(
    closed_loop: &ClosedLoop,
    (slice, reaches): (usize, &[Reach]),
    chain: usize,
    slopes: &[Interval],
    mismatches: &[f64],
    speeds: &[Interval],
) -> Change {
    let ClosedLoop { design, timeline, model, .. } = closed_loop;
    let moved = slopes.iter().zip(mismatches).filter(|(_, mismatch)| **mismatch > 0.0);
    let from_mismatch: f64 = moved.map(|(slope, mismatch)| slope.magnitude() * mismatch).sum();
    if timeline.age == 0.0 {
        return Change { size: from_mismatch, drift: 0.0 };
    }
    let (order, reference) = (model.order(), timeline.reference(slice, chain));
    let own = design.laws[chain].slope.iter().zip(&speeds[chain * order..]);
    let own = own.fold(Interval::ZERO, |sum, (&slope, &speed)| sum + speed * slope);
    let drift = slopes.iter().zip(speeds).fold(own, |sum, (&slope, &speed)| sum + slope * speed);
    // Where the highest derivative of the reference jumps, it counts by its range.
    let (next, range) = (reference[order + 1], reference[order].width());
    let (drift, jump) = if 0.5 * timeline.age * next.width() <= range {
        (drift - next, 0.0)
    } else {
        (drift, range)
    };
    let unknown = (drift - Interval::point(reaches[chain].drift)).magnitude();
    Change { size: from_mismatch + timeline.age * unknown + jump, drift: drift.mid() }
}

fn signs(range: Interval) -> Interval {
    Interval::new(sign(range.lo()), sign(range.hi()))
}
