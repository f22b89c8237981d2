//! Slice after slice, finding a claim on d and verifying it.

use std::collections::HashSet;

use gp_core::GpError;
use numerics::Interval;
use uniform_bounds::LatticeBand;

use super::block::Block;
use super::history::History;
use super::response::Response;
use super::slice::{Loop, Reach, SliceBound, or_zeros};
use super::{Lattice, Pilot, Timeline};
use crate::{Causes, Model, Task, Tube};

/// How often a claim is raised or lowered on one slice.
const ATTEMPTS: usize = 60;
/// A claim this far past the pilot's size means that the tube is running away.
const RUNAWAY: f64 = 1e12;
/// Covers the rounding in the sums that make up a bound.
const ROUNDING: f64 = 1.0 + 1e-9;

/// Why no claim could be verified.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Fault {
    /// The tube grew to where μ_G may be singular.
    Singular,
    /// The tube grew without end.
    Unbounded,
    /// A prior mean has no bound on the tube.
    UndefinedPrior,
}

/// Why a march ended early.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Stop {
    At(f64, Fault),
    Failed(GpError),
}

/// A tube that holds whenever the bands that it was made with hold on its nodes.
pub(crate) struct Proof {
    pub(crate) tube: Tube,
    /// For each chain, what makes up its largest position error.
    pub(crate) causes: Vec<Causes>,
    /// The nodes used, in the order of their first use.
    pub(crate) nodes: Vec<usize>,

    /// For each slice, the level and the margins that were verified.
    plan: Vec<(i32, Vec<f64>)>,
}

/// One chain's past.
struct Chain {
    response: Response,
    forcing: History,
    parts: Vec<Causes>,
    outputs: Vec<History>,
    acceleration: History,
    /// What the earlier slices and the initial error add to each output on this slice.
    inherited: Vec<f64>,
    /// The largest position error so far, and its slice.
    worst: (f64, usize),
}

impl Chain {
    fn bin_of(&self, slice: usize) -> usize {
        self.response.edges.partition_point(|&edge| edge <= slice) - 1
    }

    /// A bin from p to q slices of lag reaches the slices from p to q ago.
    fn inherit(&mut self, slice: usize) {
        let (last, response) = (self.bin_of(slice), &self.response);
        self.inherited.clone_from(&response.free[last]);
        for bin in 1..=last {
            let forcing = self.forcing.max_ago(response.edges[bin], response.edges[bin + 1]);
            self.inherited
                .iter_mut()
                .zip(&response.masses[bin])
                .for_each(|(sum, mass)| *sum += mass * forcing);
        }
    }

    /// The outputs on this slice, if |d| ≤ `forcing` on it.
    fn outputs_for(&self, forcing: f64) -> impl Iterator<Item = f64> {
        let recent = forcing.max(self.forcing.max_ago(1, 1));
        self.inherited
            .iter()
            .zip(&self.response.masses[0])
            .map(move |(inherited, mass)| (inherited + mass * recent) * ROUNDING)
    }

    fn reach(&self, claim: Claim, window: usize) -> Reach {
        let outputs = self
            .outputs_for(claim.forcing)
            .zip(&self.outputs)
            .map(|(now, past)| now.max(past.max_ago(1, window)));
        Reach {
            outputs: outputs.collect(),
            acceleration: claim.acceleration.max(self.acceleration.max_ago(1, window)),
        }
    }

    /// Splits the largest position error in proportion to what each part of d contributes to it.
    fn causes(&self) -> Causes {
        let ((error, slice), response) = (self.worst, &self.response);
        let mut sum =
            Causes { initial_error: response.free[self.bin_of(slice)][0], ..Causes::default() };
        for bin in 0..=self.bin_of(slice) {
            sum = sum.plus(response.masses[bin][0], &self.parts[slice - response.edges[bin]]);
        }
        Causes::default().plus(error / sum.total().max(f64::MIN_POSITIVE), &sum)
    }
}

/// Bounds on |d| and |ėₙ| during one slice.
#[derive(Clone, Copy)]
struct Claim {
    forcing: f64,
    acceleration: f64,
}

impl Claim {
    fn times(self, factor: f64) -> Self {
        Self {
            forcing: self.forcing * factor + 1e-200,
            acceleration: self.acceleration * factor + 1e-200,
        }
    }
}

/// A verified slice.
struct Verified {
    claims: Vec<Claim>,
    bound: SliceBound,
    level: i32,
    margins: Vec<f64>,
    nodes: Option<Vec<usize>>,
}

pub(crate) struct March<'a, 'm> {
    closed_loop: Loop<'a>,
    lattice: &'a mut Lattice<'m>,
    pilot: &'a Pilot,
    /// A proof that is known to hold. The march then stays on its nodes, and can only improve on it.
    outer: Option<&'a Proof>,
    /// Whether the bands are widened by the nodes' allowances.
    calibrated: bool,
    mean_norms: Vec<f64>,
    chains: Vec<Chain>,
    block: Block,
    /// The block's nodes, until they have been counted.
    uncounted: Option<Vec<usize>>,
}

impl<'a, 'm> March<'a, 'm> {
    pub(crate) fn new(
        model: &'a Model,
        task: &Task,
        timeline: &'a Timeline,
        pilot: &'a Pilot,
        lattice: &'a mut Lattice<'m>,
        bands: &'a [LatticeBand],
    ) -> Self {
        let (order, initial_error) = (model.order(), or_zeros(&task.initial_error, model.states()));
        let chains = task.tracking.gains.iter().zip(initial_error.chunks_exact(order)).map(
            |(&gains, initial_error)| Chain {
                response: Response::new(gains, initial_error, timeline.slices, timeline.width),
                forcing: History::default(),
                parts: Vec::new(),
                outputs: vec![History::default(); order + 2],
                acceleration: History::default(),
                inherited: Vec::new(),
                worst: (0.0, 0),
            },
        );
        Self {
            closed_loop: Loop::new(model, task, timeline, bands),
            mean_norms: model.posteriors().iter().map(|posterior| posterior.mean_norm()).collect(),
            chains: chains.collect(),
            lattice,
            pilot,
            outer: None,
            calibrated: false,
            block: Block::default(),
            uncounted: None,
        }
    }

    /// Marks the bands as calibrated ones, or trials for them.
    pub(crate) fn calibrated(self, outer: Option<&'a Proof>) -> Self {
        Self { outer, calibrated: true, ..self }
    }

    pub(crate) fn run(mut self) -> Result<Proof, Stop> {
        let (timeline, order) = (self.closed_loop.timeline, self.closed_loop.model.order());
        let tube = Tube {
            step: timeline.width,
            errors: Vec::new(),
            filtered_errors: Vec::new(),
            inputs: Vec::new(),
        };
        let mut proof = Proof { tube, causes: Vec::new(), nodes: Vec::new(), plan: Vec::new() };
        let (mut claims, mut seen) =
            (vec![Claim { forcing: 0.0, acceleration: 0.0 }; self.chains.len()], HashSet::new());
        for slice in 0..timeline.slices {
            self.chains.iter_mut().for_each(|chain| chain.inherit(slice));
            let verified =
                self.settle(slice, claims.iter().map(|claim| claim.times(1.02)).collect())?;
            claims = verified.claims;
            for ((chain, claim), parts) in
                self.chains.iter_mut().zip(&claims).zip(verified.bound.forcing)
            {
                let outputs: Vec<f64> = chain.outputs_for(claim.forcing).collect();
                if outputs[0] > chain.worst.0 {
                    chain.worst = (outputs[0], slice);
                }
                if timeline.lag > 0.0 {
                    chain
                        .outputs
                        .iter_mut()
                        .zip(&outputs)
                        .for_each(|(history, &output)| history.push(output));
                    chain.acceleration.push(claim.acceleration);
                }
                chain.forcing.push(claim.forcing);
                chain.parts.push(parts);
                proof.tube.errors.extend(&outputs[..order]);
                proof.tube.filtered_errors.push(outputs[order]);
            }
            proof.tube.inputs.extend(verified.bound.inputs);
            proof
                .nodes
                .extend(verified.nodes.into_iter().flatten().filter(|&node| seen.insert(node)));
            proof.plan.push((verified.level, verified.margins));
        }
        proof.causes = self.chains.iter().map(Chain::causes).collect();
        Ok(proof)
    }

    /// Raises the claims until they verify, then lowers them while that still narrows the tube.
    fn settle(&mut self, slice: usize, mut claims: Vec<Claim>) -> Result<Verified, Stop> {
        let time = slice as f64 * self.closed_loop.timeline.width;
        let mut best: Option<Verified> = None;
        for _ in 0..ATTEMPTS {
            let mut found = match self.attempt(slice, &claims) {
                Err(Stop::At(..)) if best.is_some() => break,
                other => other?,
            };
            let pairs = || claims.iter().zip(&found.claims);
            if pairs().all(|(claim, found)| {
                found.forcing < claim.forcing && found.acceleration < claim.acceleration
            }) {
                // A claim feeds back on itself through the first bin of K·e, and through the last state's motion.
                let feedback =
                    |chain: &Chain| chain.response.masses[0].last().unwrap_or(&1.0).min(1.0) + 0.05;
                let loose = pairs().zip(&self.chains).any(|((claim, found), chain)| {
                    (claim.forcing / found.forcing - 1.0) * feedback(chain) > 0.01
                });
                claims = found.claims.iter().map(|claim| claim.times(1.003)).collect();
                // The nodes of a block count once a slice that used it is kept.
                found.nodes = if loose { self.uncounted.clone() } else { self.uncounted.take() };
                best = Some(found);
                if !loose {
                    break;
                }
            } else if best.is_some() {
                break;
            } else {
                let raised =
                    |claim: f64, found: f64| claim.max(1.02 * found + 0.2 * (found - claim));
                let raise = |(claim, found): (&Claim, &Claim)| Claim {
                    forcing: raised(claim.forcing, found.forcing),
                    acceleration: raised(claim.acceleration, found.acceleration),
                };
                claims = pairs().map(raise).collect();
            }
        }
        best.ok_or(Stop::At(time, Fault::Unbounded))
    }

    /// The bounds that follow from `claims`.
    fn attempt(&mut self, slice: usize, claims: &[Claim]) -> Result<Verified, Stop> {
        let Loop { model, timeline, bands, .. } = self.closed_loop;
        let stop = |fault| Stop::At(slice as f64 * timeline.width, fault);
        let reaches: Vec<Reach> = self
            .chains
            .iter()
            .zip(claims)
            .map(|(chain, &claim)| chain.reach(claim, timeline.window()))
            .collect();
        let mut margins = self.closed_loop.margins(&reaches);
        if let Some(outer) = self.outer {
            margins
                .iter_mut()
                .zip(&outer.plan[slice].1)
                .for_each(|(margin, known)| *margin = known.min(*margin));
        }
        let domain: Vec<Interval> = timeline.around(slice, &margins);
        let level = match self.outer {
            Some(outer) => outer.plan[slice].0,
            None => {
                // The slack may grow with d, since only its share matters. It stays up for a while after
                // a peak, so that a periodic reference meets the nodes that it has already paid for.
                let growths = self.chains.iter().zip(claims).zip(&self.pilot.forcing).map(
                    |((chain, claim), expected)| {
                        (claim.forcing / expected)
                            .max((chain.forcing.max_ago(1, slice) / expected).min(4.0))
                    },
                );
                let growth = growths.fold(f64::INFINITY, f64::min).clamp(1.0, 1e30);
                self.lattice.affordable_level(growth.log2() as i32, &domain, timeline)
            }
        };
        let cover = self.lattice.cover(level, &domain).ok_or(stop(Fault::Unbounded))?;
        if cover != self.block.cover {
            let upcoming = |lattice: &Lattice, ahead: usize| {
                (slice + ahead < timeline.slices)
                    .then(|| lattice.cover(level, &timeline.around(slice + ahead, &margins)))?
            };
            let nodes = self.lattice.nodes(&cover, self.pilot, upcoming).map_err(Stop::Failed)?;
            let mut block = Block::new(model, self.lattice, cover, &nodes, bands, &self.mean_norms);
            if self.calibrated {
                block.allow(self.lattice, &nodes);
            }
            if !block.is_finite() {
                return Err(stop(Fault::UndefinedPrior));
            }
            (self.block, self.uncounted) = (block, Some(nodes));
        }
        self.block.clip(self.lattice, &domain);
        let bound = self.closed_loop.bound(slice, &reaches, &domain, &self.block).map_err(stop)?;
        let found = bound.forcing.iter().zip(&bound.acceleration).map(|(parts, &acceleration)| {
            Claim { forcing: parts.total(), acceleration }.times(ROUNDING)
        });
        let claims: Vec<Claim> = found.collect();
        if !claims.iter().zip(&self.pilot.forcing).all(|(claim, expected)| {
            claim.forcing + claim.acceleration < RUNAWAY * expected.max(1.0)
        }) {
            return Err(stop(Fault::Unbounded));
        }
        Ok(Verified { claims, bound, level, margins, nodes: None })
    }
}
