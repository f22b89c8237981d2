//! Choosing a band and a tube that fit each other.
//!
//! A band holds on a set of nodes, and the tube that it gives decides which nodes are needed. All of
//! that depends on the data alone, so it may be iterated freely. Only the calibration is random, so
//! its final samples are drawn once, after the nodes are fixed.

use uniform_bounds::{BandError, Draws, LatticeBand, RkhsBand};

use super::failure::{Failure, Halt, answered};
use crate::pace::Pace;
use crate::task::resolved::{Band, Task};
use crate::tube::bounds::Fault;
use crate::tube::closed_loop::ClosedLoop;
use crate::tube::lattice::Lattice;
use crate::tube::march::{March, Nodes, Proof};
use crate::tube::preview::Preview;

/// A first guess at a tube's nodes, for each corner of a cell. The band grows only with the
/// logarithm of the count, so a generous guess costs little.
const NODES_PER_CORNER: usize = 1000;
/// No calibrated band is much narrower than the union band over this many nodes.
const FEWEST_NODES: usize = 2;
/// Above this share of a bound, the model's part is worth a more thorough calibration.
const WORTH_THOROUGHNESS: f64 = 0.3;
/// A tube may be this much wider than in proportion to its band, and still be calibrated on.
const IN_PROPORTION: f64 = 1.1;
/// The factors on a first calibration's multipliers for which a tube is sought, until one closes.
const MARGINS: [f64; 3] = [1.1, 1.03, 0.98];
/// An estimate of a multiplier is raised by this factor, which covers the scatter between calibrations.
const ESTIMATE_MARGIN: f64 = 1.04;

/// A proof with the bands that it was made with.
pub(super) struct Banded {
    pub(super) proof: Proof,
    pub(super) bands: Vec<LatticeBand>,
    pub(super) kind: Band,
}

/// Which samples a calibration draws.
#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    /// They only guide a choice.
    Estimate,
    /// The certificate rests on them.
    Final,
}

pub(super) struct Banding<'a, 'm> {
    pub(super) closed_loop: &'a ClosedLoop<'a>,
    pub(super) task: &'a Task,
    pub(super) lattice: &'a mut Lattice<'m>,
    pub(super) preview: &'a Preview,
    pub(super) pace: &'a Pace<'a>,
}

impl Banding<'_, '_> {
    /// The proof that a certificate may rest on. It spends δ.
    pub(super) fn prove(&mut self) -> Result<Banded, Halt> {
        self.lattice.forget_path();
        match self.task.band {
            _ if self.closed_loop.spans.is_some() => self.of_arm(),
            Band::Calibrated if self.may_calibrate() => self.calibrated(),
            Band::Calibrated | Band::Union => self.union(),
            Band::Rkhs { norm_bound, noise_bound } => self.rkhs(norm_bound, noise_bound),
        }
    }

    /// One march, for a tube that is a little wider than [`prove`](Self::prove) would find. It
    /// spends nothing, and nothing may rest on it.
    ///
    /// `estimate` keeps the multipliers from one trial to the next, once a tube has shown them.
    pub(super) fn trial(&mut self, estimate: &mut Option<Estimate>) -> Result<Banded, Halt> {
        self.lattice.forget_path();
        if self.closed_loop.spans.is_some() {
            return self.of_arm();
        }
        if let Band::Rkhs { norm_bound, noise_bound } = self.task.band {
            return self.rkhs(norm_bound, noise_bound);
        }
        let Estimate { multipliers, kind } = match estimate {
            Some(known) => known,
            None if !self.may_calibrate() => {
                estimate.insert(Estimate::new(&self.union_bands(self.guess())?, Band::Union))
            }
            None => {
                let narrowest = self.narrowest()?.proof;
                let calibrated = match self.task.band {
                    Band::Calibrated => self.calibrate(&narrowest, Purpose::Estimate)?,
                    _ => None,
                };
                let kind = if calibrated.is_some() { Band::Calibrated } else { Band::Union };
                let bands =
                    calibrated.map_or_else(|| self.union_bands(narrowest.nodes.len()), Ok)?;
                estimate.insert(Estimate::new(&bands, kind))
            }
        };
        let nodes = if *kind == Band::Calibrated { Nodes::Allowing } else { Nodes::Alike };
        self.march(self.trial_bands(self.guess(), multipliers)?, nodes, *kind)
    }

    /// An arm's band is a union over its spans, which are known before any march.
    fn of_arm(&mut self) -> Result<Banded, Halt> {
        self.march(Vec::new(), Nodes::Alike, Band::Union)
    }

    /// Each chain's share of δ.
    fn delta(&self) -> f64 {
        self.task.delta / self.closed_loop.model.chains() as f64
    }

    /// Whether even a tube with fewer nodes than usual could be calibrated in time.
    fn may_calibrate(&self) -> bool {
        let mut posteriors = self.closed_loop.model.posteriors().iter();
        posteriors
            .all(|posterior| LatticeBand::can_calibrate(posterior, self.guess() / 4, self.delta()))
    }

    fn guess(&self) -> usize {
        NODES_PER_CORNER << self.closed_loop.model.states()
    }

    fn march(&mut self, bands: Vec<LatticeBand>, nodes: Nodes, kind: Band) -> Result<Banded, Halt> {
        let Self { closed_loop, preview, pace, .. } = *self;
        let march =
            March { closed_loop, lattice: self.lattice, preview, bands: &bands, nodes, pace };
        Ok(Banded { proof: march.run()?, bands, kind })
    }

    fn rkhs(&mut self, norm_bound: f64, noise_bound: Option<f64>) -> Result<Banded, Halt> {
        let bands = self.closed_loop.model.posteriors().iter().map(|posterior| {
            let noise_bound = noise_bound.unwrap_or(posterior.prior().noise_sd());
            let band = RkhsBand::new(posterior, norm_bound, noise_bound, self.delta())?;
            Ok(LatticeBand::from_rkhs(posterior, &band))
        });
        self.march(bands.collect::<Result<_, BandError>>()?, Nodes::Alike, self.task.band)
    }

    fn union_bands(&self, nodes: usize) -> Result<Vec<LatticeBand>, BandError> {
        let posteriors = self.closed_loop.model.posteriors().iter();
        posteriors.map(|posterior| LatticeBand::union(posterior, nodes, self.delta())).collect()
    }

    /// The union band's slack for so many nodes, with other multipliers.
    fn trial_bands(
        &self,
        nodes: usize,
        multipliers: &[f64],
    ) -> Result<Vec<LatticeBand>, BandError> {
        let bands = self.union_bands(nodes)?.into_iter().zip(multipliers);
        Ok(bands.map(|(band, &multiplier)| band.with_trial_multiplier(multiplier)).collect())
    }

    /// Marches with the union band, or with its slack and `trial` multipliers, for more and more
    /// nodes until they are enough. Returns their number too.
    fn with_enough_nodes(&mut self, trial: Option<&[f64]>) -> Result<(Banded, usize), Halt> {
        let mut nodes = self.guess();
        loop {
            let found = match trial {
                Some(multipliers) => self.march(
                    self.trial_bands(nodes, multipliers)?,
                    Nodes::Allowing,
                    Band::Calibrated,
                )?,
                None => self.march(self.union_bands(nodes)?, Nodes::Alike, Band::Union)?,
            };
            if found.proof.nodes.len() <= nodes {
                return Ok((found, nodes));
            }
            nodes = 2 * found.proof.nodes.len();
        }
    }

    fn union(&mut self) -> Result<Banded, Halt> {
        let (valid, allowed) = self.with_enough_nodes(None)?;
        let used = valid.proof.nodes.len();
        if 3 * used >= allowed {
            return Ok(valid);
        }
        // The guess was far too generous, so a second march is worth its time.
        let fewer = used + used / 4;
        let tighter = answered(self.march(self.union_bands(fewer)?, Nodes::Alike, Band::Union))?;
        Ok(tighter.ok().filter(|tighter| tighter.proof.nodes.len() <= fewer).unwrap_or(valid))
    }

    /// The tube for the narrowest band that a calibration could give.
    pub(super) fn narrowest(&mut self) -> Result<Banded, Halt> {
        let multipliers = multipliers(&self.union_bands(FEWEST_NODES)?);
        Ok(self.with_enough_nodes(Some(&multipliers))?.0)
    }

    /// `None` if it would take too long.
    fn calibrate(&self, proof: &Proof, purpose: Purpose) -> Result<Option<Vec<LatticeBand>>, Halt> {
        let nodes: Vec<f64> =
            proof.nodes.iter().flat_map(|&node| self.lattice.point(node)).copied().collect();
        let (is_final, mut bands) = (purpose == Purpose::Final, Vec::new());
        for (chain, posterior) in self.closed_loop.model.posteriors().iter().enumerate() {
            self.pace.advance(0.5)?;
            let (budget, stream) = (proof.budgets[chain], 2 * chain as u64 + u64::from(is_final));
            let allowances: Vec<f64> =
                proof.nodes.iter().map(|&node| self.lattice.allowance(node, chain)).collect();
            let draws = Draws {
                nodes: &nodes,
                allowances: &allowances,
                thorough: is_final && budget.model > WORTH_THOROUGHNESS * budget.total(),
                seed: self.task.seed.wrapping_mul(64).wrapping_add(stream),
            };
            let Some(band) = LatticeBand::calibrated(posterior, &draws, self.delta())? else {
                return Ok(None);
            };
            bands.push(band);
        }
        Ok(Some(bands))
    }

    /// Calibrates on the nodes of an *outer* tube, whose band is no narrower than the calibrated one,
    /// and then marches inside it.
    fn calibrated(&mut self) -> Result<Banded, Halt> {
        let narrowest = self.narrowest()?;
        let outer = match self.outer_by_union(&narrowest)? {
            None => self.outer_by_estimate(&narrowest.proof)?,
            found => found,
        };
        let Some(outer) = outer else { return self.union() };
        let Some(bands) = self.calibrate(&outer.proof, Purpose::Final)? else {
            return self.union();
        };
        if bands
            .iter()
            .zip(&outer.bands)
            .any(|(band, outer)| band.multiplier() > outer.multiplier())
        {
            // δ is spent, and the outer tube isn't covered. Its margin makes this rare.
            return Err(
                Failure::NoTube { time: self.task.duration, fault: Fault::Unbounded }.into()
            );
        }
        let inner = answered(self.march(bands, Nodes::Within(&outer.proof), Band::Calibrated))?;
        Ok(inner.unwrap_or(outer))
    }

    /// The tube for the union's multipliers, which no calibration passes, if it is little wider than
    /// they are. Near the limit of what g's band allows it is far wider, and no good to calibrate on.
    fn outer_by_union(&mut self, narrowest: &Banded) -> Result<Option<Banded>, Halt> {
        let nodes = 2 * narrowest.proof.nodes.len();
        let widest = multipliers(&self.union_bands(nodes)?);
        let allowed = IN_PROPORTION * widest[0] / narrowest.bands[0].multiplier();
        let found = answered(self.with_enough_nodes(Some(&widest)))?.ok().map(|(found, _)| found);
        Ok(found.filter(|Banded { proof, .. }| {
            let mut positions =
                largest_errors(proof).into_iter().zip(largest_errors(&narrowest.proof));
            proof.nodes.len() <= nodes && positions.all(|(wide, narrow)| wide <= allowed * narrow)
        }))
    }

    /// A tube for multipliers a little above what a first, separate calibration finds.
    fn outer_by_estimate(&mut self, narrowest: &Proof) -> Result<Option<Banded>, Halt> {
        let Some(first) = self.calibrate(narrowest, Purpose::Estimate)? else { return Ok(None) };
        for margin in MARGINS {
            let trial: Vec<f64> = first.iter().map(|band| margin * band.multiplier()).collect();
            if let Ok((found, _)) = answered(self.with_enough_nodes(Some(&trial)))? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }
}

/// Multipliers that a final proof is unlikely to need more than, and the band that they are for.
pub(super) struct Estimate {
    multipliers: Vec<f64>,
    kind: Band,
}

impl Estimate {
    pub(super) fn new(bands: &[LatticeBand], kind: Band) -> Self {
        Self {
            multipliers: bands.iter().map(|band| ESTIMATE_MARGIN * band.multiplier()).collect(),
            kind,
        }
    }
}

pub(super) fn multipliers(bands: &[LatticeBand]) -> Vec<f64> {
    bands.iter().map(LatticeBand::multiplier).collect()
}

fn largest_errors(proof: &Proof) -> Vec<f64> {
    proof.budgets.iter().map(|budget| budget.total()).collect()
}
