//! Slice after slice, finding a claim on d and verifying it.

use std::collections::HashSet;

use numerics::Interval;
use uniform_bounds::LatticeBand;

use super::arm::ArmSlices;
use super::block::Block;
use super::bounds::{ErrorBudget, Fault, Tube};
use super::chain::{Chain, Claim, ROUNDING, Reach};
use super::closed_loop::ClosedLoop;
use super::coded::term_errors;
use super::lattice::Lattice;
use super::preview::Preview;
use super::slice::{Slice, SliceBound};
use crate::error::ControlError;
use crate::linear::outputs::Outputs;
use crate::model::Friction;
use crate::pace::Pace;

/// How often a claim is raised or lowered on one slice.
const ATTEMPTS: usize = 40;
/// A claim this far past the preview's size means that the tube is running away.
const RUNAWAY: f64 = 1e12;
/// A first claim is this much above the last bound, which most slices then pass at once.
const HEADROOM: f64 = 1.02;
/// A claim that failed is raised past the new bound by this share of the miss, since the bound will follow.
const OVERSHOOT: f64 = 0.2;
/// A claim that is kept is this much above its bound, so that the bound is strictly below it.
const STRICTLY: f64 = 1.003;
/// A slice is tried again if a lower claim would narrow one of its outputs by this factor.
const WORTH_RETRYING: f64 = 1.01;
/// The lattice stays coarse after a peak in d of up to this factor, so that a periodic reference
/// meets the nodes that it has already paid for.
const REMEMBERED_GROWTH: f64 = 4.0;

/// Why a march ended early.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Stop {
    At(f64, Fault),
    Failed(ControlError),
}

/// A tube that holds whenever the bands that it was made with hold on its nodes.
#[derive(Default)]
pub(crate) struct Proof {
    pub(crate) tube: Tube,
    /// For each input, its range from the arrival of the first on.
    pub(crate) commands: Vec<Interval>,
    /// For each chain, what makes up its largest position error.
    pub(crate) budgets: Vec<ErrorBudget>,
    /// For each chain, the largest size of each output.
    pub(crate) sizes: Vec<f64>,
    /// For each chain, the most that exported code adds to d.
    pub(crate) code_errors: Vec<f64>,
    /// The nodes used, in the order of their first use.
    pub(crate) nodes: Vec<usize>,
    /// For each slice, the lattice's level and the margins that were verified.
    plan: Vec<(i32, Vec<Interval>)>,
}

/// How the bands apply to the nodes.
#[derive(Clone, Copy)]
pub(crate) enum Nodes<'a> {
    /// Every node has the band's multiplier.
    Alike,
    /// Each node has the multiplier times its allowance, as in a calibrated band.
    Allowing,
    /// The same, inside a proof that is known to hold. The march stays on that proof's nodes, and
    /// can only improve on it.
    Within(&'a Proof),
}

/// A verified slice.
struct Verified {
    claims: Vec<Claim>,
    bound: SliceBound,
    level: i32,
    margins: Vec<Interval>,
    /// The nodes of its block, unless they have been counted.
    nodes: Option<Vec<usize>>,
}

pub(crate) struct March<'a, 'm> {
    pub(crate) closed_loop: &'a ClosedLoop<'a>,
    pub(crate) lattice: &'a mut Lattice<'m>,
    pub(crate) preview: &'a Preview,
    pub(crate) bands: &'a [LatticeBand],
    pub(crate) nodes: Nodes<'a>,
    pub(crate) pace: &'a Pace<'a>,
}

/// What changes during a march.
struct State<'a> {
    chains: Vec<Chain<'a>>,
    frictions: Vec<Vec<Friction>>,
    block: Block,
    /// An arm has this in place of blocks.
    arm: Option<ArmSlices<'a>>,
    /// The block's nodes, until they have been counted.
    uncounted: Option<Vec<usize>>,
}

impl March<'_, '_> {
    pub(crate) fn run(mut self) -> Result<Proof, Stop> {
        let ClosedLoop { model, timeline, misses, .. } = self.closed_loop;
        let (systems, outputs) = (self.closed_loop.systems(), Outputs { order: model.order() });
        let chains = systems.iter().enumerate();
        let mut state = State {
            chains: chains
                .map(|(chain, system)| Chain::new(self.closed_loop, chain, system))
                .collect(),
            frictions: model.frictions(),
            block: Block::default(),
            arm: ArmSlices::new(self.closed_loop),
            uncounted: None,
        };
        let mut proof = Proof {
            sizes: vec![0.0; model.chains() * outputs.count()],
            code_errors: vec![0.0; model.chains()],
            ..Proof::default()
        };
        proof.tube.start = timeline.clock.start(0);
        proof.tube.step = timeline.clock.period * timeline.slicing.per_slice as f64;
        let (mut claims, mut seen) = (vec![[0.0_f64; 2]; model.chains()], HashSet::new());
        for slice in 0..timeline.slices {
            self.pace.advance((timeline.slices as f64).recip()).map_err(Stop::Failed)?;
            state.chains.iter_mut().for_each(Chain::open);
            // Friction is left out at first, or its claim could keep the speed's range at zero by itself.
            let first =
                claims.iter().map(|&[down, up]| [above(down.min(up), HEADROOM); 2]).collect();
            let Verified { claims: kept, bound, level, margins, nodes } =
                self.settle(&mut state, slice, first)?;
            claims = kept;
            for (index, chain) in state.chains.iter_mut().enumerate() {
                let mut sizes =
                    chain.close(claims[index], bound.forcing[index], bound.drifts[index]);
                let largest = proof.sizes[index * outputs.count()..].iter_mut().zip(&sizes);
                largest.for_each(|(largest, size)| *largest = size.max(*largest));
                proof.code_errors[index] = proof.code_errors[index].max(bound.code_errors[index]);
                sizes[0] += misses[index];
                proof.tube.errors.extend(&sizes[outputs.errors()]);
                proof.tube.filtered_errors.push(sizes[outputs.filtered_error()]);
            }
            proof.tube.inputs.extend(bound.inputs);
            if proof.commands.is_empty() {
                proof.commands.clone_from(&bound.commands);
            }
            proof
                .commands
                .iter_mut()
                .zip(bound.commands)
                .for_each(|(all, own)| *all = all.hull(own));
            proof.nodes.extend(nodes.into_iter().flatten().filter(|&node| seen.insert(node)));
            proof.plan.push((level, margins));
        }
        proof.budgets = state.chains.iter().map(Chain::budget).collect();
        Ok(proof)
    }

    /// Raises the claims until they verify, then lowers them while that still narrows the tube.
    fn settle(
        &mut self,
        state: &mut State,
        slice: usize,
        mut claims: Vec<Claim>,
    ) -> Result<Verified, Stop> {
        let reaches_for = |chains: &[Chain], claims: &[Claim]| -> Vec<Reach> {
            chains.iter().zip(claims).map(|(chain, &claim)| chain.reach(claim)).collect()
        };
        let mut best: Option<Verified> = None;
        for _ in 0..ATTEMPTS {
            let reaches = reaches_for(&state.chains, &claims);
            let mut found = match self.attempt(state, slice, &claims, &reaches) {
                Err(Stop::At(..)) if best.is_some() => break,
                other => other?,
            };
            if claims
                .iter()
                .flatten()
                .zip(found.claims.iter().flatten())
                .all(|(claim, found)| found < claim)
            {
                found
                    .claims
                    .iter_mut()
                    .flatten()
                    .for_each(|claim| *claim = above(*claim, STRICTLY));
                claims.clone_from(&found.claims);
                let narrower = reaches_for(&state.chains, &claims);
                let is_loose = reaches.iter().zip(&narrower).any(|(wide, narrow)| {
                    wide.ranges
                        .iter()
                        .zip(&narrow.ranges)
                        .any(|(a, b)| a.width() > WORTH_RETRYING * b.width())
                });
                // The nodes of a block count once a slice that used it is kept.
                found.nodes =
                    if is_loose { state.uncounted.clone() } else { state.uncounted.take() };
                best = Some(found);
                if !is_loose {
                    break;
                }
            } else if best.is_some() {
                break;
            } else {
                for (claim, found) in claims.iter_mut().flatten().zip(found.claims.concat()) {
                    *claim = claim.max(HEADROOM * found + OVERSHOOT * (found - *claim));
                }
            }
        }
        best.ok_or(Stop::At(self.closed_loop.timeline.start(slice), Fault::Unbounded))
    }

    /// The bounds on d that follow from `claims`, whose outputs are `reaches`.
    fn attempt(
        &mut self,
        state: &mut State,
        slice: usize,
        claims: &[Claim],
        reaches: &[Reach],
    ) -> Result<Verified, Stop> {
        let (closed_loop, bands) = (self.closed_loop, self.bands);
        let (timeline, outputs) =
            (&closed_loop.timeline, Outputs { order: closed_loop.model.order() });
        let stop = |fault| Stop::At(timeline.start(slice), fault);
        let both = reaches.iter().flat_map(|Reach { ranges, .. }| {
            ranges[outputs.errors()].iter().zip(&ranges[outputs.estimates()])
        });
        let mut margins: Vec<Interval> =
            both.map(|(error, estimate)| error.hull(*estimate)).collect();
        if let Nodes::Within(outer) = self.nodes {
            let known = margins.iter_mut().zip(&outer.plan[slice].1);
            for (margin, known) in known {
                *margin = Interval::new(margin.lo().max(known.lo()), margin.hi().min(known.hi()));
            }
        }
        let domain = timeline.around(slice, &margins);
        if let Some(arm) = &mut state.arm {
            let bound = arm.bound(slice, reaches, &domain);
            return bound.and_then(|bound| self.verified(bound, 0, margins)).map_err(stop);
        }
        let level = match self.nodes {
            Nodes::Within(outer) => outer.plan[slice].0,
            _ => self.lattice.affordable_level(self.least_level(state, claims), &domain, timeline),
        };
        let cover = self.lattice.cover(level, &domain).ok_or(stop(Fault::Unbounded))?;
        if cover != state.block.cover {
            let upcoming = |lattice: &Lattice, ahead: usize| {
                (slice + ahead < timeline.slices)
                    .then(|| lattice.cover(level, &timeline.around(slice + ahead, &margins)))?
            };
            let nodes = self.lattice.nodes(&cover, self.preview, upcoming).map_err(Stop::Failed)?;
            let mut block = Block::new(closed_loop, self.lattice, cover, &nodes, bands);
            if !matches!(self.nodes, Nodes::Alike) {
                block.allow(self.lattice, &nodes);
            }
            if !block.is_finite() {
                return Err(stop(Fault::UndefinedPrior));
            }
            (state.block, state.uncounted) = (block, Some(nodes));
        }
        state.block.clip(self.lattice, &domain);
        let (frictions, block, domain) = (&state.frictions, &state.block, &domain);
        let code_errors = &match &closed_loop.code {
            Some(code) => term_errors(code, self.lattice, block, domain, reaches).map_err(stop)?,
            None => vec![0.0; block.mean_slack.len()],
        };
        let bound = Slice {
            closed_loop,
            bands,
            frictions,
            index: slice,
            reaches,
            domain,
            block,
            code_errors,
        }
        .bound();
        bound.and_then(|bound| self.verified(bound, level, margins)).map_err(stop)
    }

    /// The claims that a `bound` supports, unless they have run away.
    fn verified(
        &self,
        bound: SliceBound,
        level: i32,
        margins: Vec<Interval>,
    ) -> Result<Verified, Fault> {
        let claims: Vec<Claim> =
            bound.claims.iter().map(|claim| claim.map(|side| above(side, ROUNDING))).collect();
        let mut expected = claims.iter().zip(&self.preview.forcing);
        if !expected.all(|([down, up], expected)| down + up < RUNAWAY * expected.max(1.0)) {
            return Err(Fault::Unbounded);
        }
        Ok(Verified { claims, bound, level, margins, nodes: None })
    }

    /// The lattice's slack may grow with d, since only its share matters.
    fn least_level(&self, state: &State, claims: &[Claim]) -> i32 {
        let chains = state.chains.iter().zip(claims).zip(&self.preview.forcing);
        let growths = chains.map(|((chain, [down, up]), expected)| {
            (down.max(*up) / expected)
                .max((chain.largest_claim() / expected).min(REMEMBERED_GROWTH))
        });
        growths.fold(f64::INFINITY, f64::min).clamp(1.0, 1e30).log2() as i32
    }
}

/// Larger by a factor, even if it is zero.
fn above(claim: f64, factor: f64) -> f64 {
    claim * factor + 1e-200
}
