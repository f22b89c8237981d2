//! Choosing a band and a tube that fit each other.
//!
//! A band holds on a set of nodes, and the tube that it gives decides which nodes are needed. All of
//! that depends on the data alone, so it may be iterated freely. Only the calibration is random, so
//! its final samples are drawn once, after the nodes are fixed.

use gp_core::{GpError, Progress};
use uniform_bounds::{BandError, Draws, LatticeBand, RkhsBand};

use super::assumptions::assumptions;
use crate::tube::{Fault, Lattice, March, Pilot, Proof, Stop, Timeline};
use crate::{Band, Certificate, ControlError, Excess, Model, Task};

/// Why a task wasn't proven, before any search for the cause.
pub(super) enum Failure {
    RoughReference { chain: usize, time: f64 },
    NoTube { time: f64, fault: Fault },
    Excess(Excess, Box<Certificate>),
}

/// Proves tasks that share a model, a reference and a disturbance, reusing the posterior at the nodes.
pub(super) struct Prover<'a> {
    pub(super) model: &'a Model,
    pub(super) pilot: Pilot,
    pub(super) progress: Progress<'a>,
    lattice: Lattice<'a>,
    marches: f64,
}

/// A proof with the bands that it was made with.
type Banded = (Proof, Vec<LatticeBand>);
/// A proof, or when and why there is none.
type Attempt = Result<Banded, (f64, Fault)>;

impl<'a> Prover<'a> {
    /// The `task` must have been checked.
    pub(super) fn new(
        model: &'a Model,
        task: &Task,
        progress: Progress<'a>,
    ) -> Result<Self, ControlError> {
        let pilot = Pilot::new(model, task)?;
        Ok(Self { model, lattice: Lattice::new(model, &pilot), pilot, progress, marches: 0.0 })
    }

    pub(super) fn prove(
        &mut self,
        task: &Task,
    ) -> Result<Result<Certificate, Failure>, ControlError> {
        let timeline = match Timeline::new(
            &task.tracking,
            self.model.order(),
            task.duration,
            task.sampling.lag(),
            &self.pilot,
        ) {
            Ok(timeline) => timeline,
            Err((chain, time)) => return Ok(Err(Failure::RoughReference { chain, time })),
        };
        self.lattice.forget_path();
        let delta = task.delta / self.model.chains() as f64;
        let mut search = Search { prover: self, task, timeline, delta };
        let (attempt, band) = match task.band {
            Band::Union => (search.union(None)?, Band::Union),
            Band::Calibrated => search.calibrated()?,
            Band::Rkhs { norm_bound, noise_bound } => {
                (search.rkhs(norm_bound, noise_bound)?, task.band)
            }
        };
        Ok(match attempt {
            Ok((proof, bands)) => within_limits(task, self.certificate(task, proof, &bands, band)),
            Err((time, fault)) => Err(Failure::NoTube { time, fault }),
        })
    }

    fn certificate(
        &self,
        task: &Task,
        proof: Proof,
        bands: &[LatticeBand],
        band: Band,
    ) -> Certificate {
        let largest = |values: &[f64], width: usize| {
            (0..width)
                .map(|i| values.iter().skip(i).step_by(width).copied().fold(0.0, f64::max))
                .collect()
        };
        let inputs: Vec<f64> = proof.tube.inputs.iter().map(|range| range.magnitude()).collect();
        Certificate {
            error: largest(&proof.tube.errors, self.model.states()),
            filtered_error: largest(&proof.tube.filtered_errors, self.model.chains()),
            max_input: largest(&inputs, self.model.chains()),
            tube: proof.tube,
            causes: proof.causes,
            band,
            multipliers: bands.iter().map(LatticeBand::multiplier).collect(),
            assumptions: assumptions(self.model, task, band),
        }
    }
}

fn within_limits(task: &Task, certificate: Certificate) -> Result<Certificate, Failure> {
    let first_past = |bounds: &[f64], stride: usize, limits: &[f64]| {
        bounds
            .iter()
            .step_by(stride)
            .zip(limits)
            .enumerate()
            .map(|(index, (&bound, &limit))| (index, bound, limit))
            .find(|(_, bound, limit)| bound > limit)
    };
    let order = certificate.error.len() / certificate.max_input.len();
    let input = first_past(&certificate.max_input, 1, &task.input_limit)
        .map(|(input, bound, limit)| Excess::Input { input, bound, limit });
    let tolerance = first_past(&certificate.error, order, &task.tolerance)
        .map(|(chain, bound, limit)| Excess::Tolerance { chain, bound, limit });
    match input.or(tolerance) {
        Some(excess) => Err(Failure::Excess(excess, Box::new(certificate))),
        None => Ok(certificate),
    }
}

struct Search<'s, 'a> {
    prover: &'s mut Prover<'a>,
    task: &'s Task,
    timeline: Timeline,
    /// Each chain's share of δ.
    delta: f64,
}

impl Search<'_, '_> {
    fn march(
        &mut self,
        bands: Vec<LatticeBand>,
        calibrated: bool,
        outer: Option<&Proof>,
    ) -> Result<Attempt, ControlError> {
        let Prover { model, pilot, lattice, progress, marches } = &mut *self.prover;
        // How many marches are needed isn't known, so the share approaches one without arriving.
        if progress(*marches / (*marches + 4.0)).is_break() {
            return Err(GpError::Interrupted.into());
        }
        *marches += 1.0;
        let march = March::new(model, self.task, &self.timeline, pilot, lattice, &bands);
        match if calibrated { march.calibrated(outer) } else { march }.run() {
            Ok(proof) => Ok(Ok((proof, bands))),
            Err(Stop::At(time, fault)) => Ok(Err((time, fault))),
            Err(Stop::Failed(error)) => Err(error.into()),
        }
    }

    fn rkhs(&mut self, norm_bound: f64, noise_bound: Option<f64>) -> Result<Attempt, ControlError> {
        let bands = self.prover.model.posteriors().iter().map(|posterior| {
            let band = RkhsBand::new(
                posterior,
                norm_bound,
                noise_bound.unwrap_or(posterior.prior().noise_sd()),
                self.delta,
            )?;
            Ok(LatticeBand::from_rkhs(posterior, &band))
        });
        self.march(bands.collect::<Result<_, BandError>>()?, false, None)
    }

    /// Marches with the union band, or with its slack and `trial` multipliers, for enough nodes.
    fn union(&mut self, trial: Option<&[f64]>) -> Result<Attempt, ControlError> {
        // The band grows only with the logarithm of the count, so a generous guess costs little.
        let mut nodes = 1000 << self.prover.model.states();
        let mut valid = None;
        loop {
            let bands =
                self.prover.model.posteriors().iter().enumerate().map(|(chain, posterior)| {
                    let band = LatticeBand::union(posterior, nodes, self.delta)?;
                    Ok(trial
                        .map_or(band, |multipliers| band.with_trial_multiplier(multipliers[chain])))
                });
            let attempt =
                self.march(bands.collect::<Result<_, BandError>>()?, trial.is_some(), None)?;
            let used = attempt.as_ref().map_or(usize::MAX, |(proof, _)| proof.nodes.len());
            match valid {
                Some(valid) => return Ok(if used <= nodes { attempt } else { valid }),
                None if attempt.is_err() => return Ok(attempt),
                None if used > nodes => nodes = 2 * used,
                // Only a final answer is worth a second march.
                None if trial.is_none() && 3 * used < nodes => {
                    (nodes, valid) = (used + used / 4, Some(attempt))
                }
                None => return Ok(attempt),
            }
        }
    }

    /// `last` marks the one calibration that the certificate rests on.
    fn calibrate(&self, proof: &Proof, last: bool) -> Result<Option<Vec<LatticeBand>>, BandError> {
        let lattice = &self.prover.lattice;
        let nodes = lattice.points(&proof.nodes);
        let bands = self.prover.model.posteriors().iter().zip(&proof.causes).enumerate().map(
            |(chain, (posterior, causes))| {
                let draws = Draws {
                    nodes: &nodes,
                    allowances: &proof
                        .nodes
                        .iter()
                        .map(|&node| lattice.allowance(node, chain))
                        .collect::<Vec<_>>(),
                    thorough: last && causes.model > 0.3 * causes.total(),
                    seed: self
                        .task
                        .seed
                        .wrapping_mul(64)
                        .wrapping_add(2 * chain as u64 + u64::from(last)),
                };
                LatticeBand::calibrated(posterior, &draws, self.delta)
            },
        );
        bands.collect()
    }

    fn calibrated(&mut self) -> Result<(Attempt, Band), ControlError> {
        // No calibrated band is much narrower than the union band over a couple of nodes.
        let scout = match self.union(Some(&self.union_multipliers(2)?))? {
            Ok(scout) => scout,
            failure => return Ok((failure, Band::Calibrated)),
        };
        let outer = match self.ample_tube(&scout)? {
            None => self.close_tube(&scout.0)?,
            ample => ample,
        };
        let bands =
            outer.as_ref().map(|(outer, _)| self.calibrate(outer, true)).transpose()?.flatten();
        let (Some(outer), Some(bands)) = (outer, bands) else {
            return Ok((self.union(None)?, Band::Union));
        };
        if bands.iter().zip(&outer.1).any(|(band, outer)| band.multiplier() > outer.multiplier()) {
            // δ is spent, and the outer tube isn't covered. Its margin makes this rare.
            return Ok((Err((self.task.duration, Fault::Unbounded)), Band::Calibrated));
        }
        Ok((self.march(bands, true, Some(&outer.0))?.or(Ok(outer)), Band::Calibrated))
    }

    fn union_multipliers(&self, nodes: usize) -> Result<Vec<f64>, BandError> {
        let posteriors = self.prover.model.posteriors().iter();
        posteriors
            .map(|posterior| Ok(LatticeBand::union(posterior, nodes, self.delta)?.multiplier()))
            .collect()
    }

    /// The tube for the union's multipliers, which no calibration passes, if it is little wider than
    /// they are. Near the limit of what g's band allows it is far wider, and no good to calibrate on.
    fn ample_tube(&mut self, (scout, bands): &Banded) -> Result<Option<Banded>, ControlError> {
        let nodes = 2 * scout.nodes.len();
        let multipliers = self.union_multipliers(nodes)?;
        let allowed = 1.1 * multipliers[0] / bands[0].multiplier();
        Ok(self.union(Some(&multipliers))?.ok().filter(|(ample, _)| {
            let mut chains = ample.causes.iter().zip(&scout.causes);
            ample.nodes.len() <= nodes
                && chains.all(|(ample, scout)| ample.total() <= allowed * scout.total())
        }))
    }

    /// A tube for multipliers a little above what a first, separate calibration finds.
    fn close_tube(&mut self, scout: &Proof) -> Result<Option<Banded>, ControlError> {
        let Some(first) = self.calibrate(scout, false)? else { return Ok(None) };
        for margin in [1.1, 1.03, 0.98] {
            let trial: Vec<f64> = first.iter().map(|band| margin * band.multiplier()).collect();
            if let Ok(found) = self.union(Some(&trial))? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }
}
