//! The disturbance and the sensor's error in the runs of a forecast.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use super::outcome::LANES;
use crate::law::lanes::Lanes;
use crate::task::conditions::{ChainConditions, Conditions, Disturbance};
use crate::task::resolved::Task;

/// The sensor's noise is read from this many normal numbers, which is far quicker than drawing them.
const NORMALS: usize = 1 << 13;
/// Adding this and taking it away again rounds a number to a whole one, in a way that vectorises.
const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;

type Runs = Lanes<LANES>;

/// What all batches read their influences from.
pub(super) struct Records {
    /// For each chain, the running sum of its residuals, from zero. Empty unless they are replayed.
    sums: Vec<Vec<f64>>,
    normals: Vec<f64>,
}

impl Records {
    pub(super) fn new(task: &Task, conditions: &Conditions) -> Self {
        let sums = conditions.chains.iter().map(|chain| {
            let Disturbance::Replayed(residuals) = &chain.disturbance else { return Vec::new() };
            let values = std::iter::once(&0.0).chain(residuals.runs.iter().flatten());
            values.scan(0.0, |sum, value| Some(*sum + value).inspect(|next| *sum = *next)).collect()
        });
        let is_noisy = conditions.chains.iter().any(|chain| chain.noise_sd > 0.0);
        let normals = ChaCha8Rng::seed_from_u64(task.seed).sample_iter(StandardNormal);
        let normals = normals.take(if is_noisy { NORMALS + LANES } else { 0 }).collect();
        Self { sums: sums.collect(), normals }
    }
}

/// What acts on one chain in one batch.
pub(super) struct Influences<'a> {
    conditions: &'a ChainConditions<'a>,
    sums: &'a [f64],
    normals: &'a [f64],
    /// The row of the residuals at which each run starts.
    starts: [usize; LANES],
    /// The residuals' integral up to the start of the hold, in rows.
    integral: Runs,
    /// The disturbance in this hold.
    pub(super) disturbance: Runs,
    /// For each state that is measured, where the sensor's steps lie, in steps.
    offsets: Vec<Runs>,
}

impl<'a> Influences<'a> {
    pub(super) fn new(
        conditions: &'a ChainConditions,
        records: &'a Records,
        chain: usize,
        random: &mut ChaCha8Rng,
    ) -> Self {
        let (sums, size) = (&records.sums[chain][..], conditions.disturbance.bound());
        let starts = std::array::from_fn(|_| random.random_range(0..sums.len().max(2) - 1));
        Self {
            conditions,
            sums,
            normals: &records.normals,
            starts,
            integral: Runs::from_fn(|lane| sums.get(starts[lane]).copied().unwrap_or(0.0)),
            disturbance: Runs::from_fn(|_| size * random.random_range(-1.0..=1.0)),
            offsets: conditions
                .misreading
                .iter()
                .map(|_| Runs::from_fn(|_| random.random()))
                .collect(),
        }
    }

    /// Sets the disturbance for the hold from `start` to `end`: the residuals' average, as they repeat.
    #[inline(always)]
    pub(super) fn enter(&mut self, start: f64, end: f64) {
        let Disturbance::Replayed(residuals) = &self.conditions.disturbance else { return };
        let (sums, rows, reached) = (self.sums, self.sums.len() - 1, end / residuals.period_s);
        let (laps, row, share) =
            (reached as usize / rows, reached as usize % rows, reached.fract());
        let integral = Runs::from_fn(|lane| {
            let row = self.starts[lane] + row;
            let (laps, row) = if row < rows { (laps, row) } else { (laps + 1, row - rows) };
            laps as f64 * sums[rows] + sums[row] + share * (sums[row + 1] - sums[row])
        });
        let per_row = residuals.period_s / (end - start);
        self.disturbance = integral;
        self.disturbance.update(&self.integral, |now, before| (now - before) * per_row);
        self.integral = integral;
    }

    /// Turns the true `errors` of the chain's states into what its sensors read.
    #[inline(always)]
    pub(super) fn misread(&self, desired: &[f64], errors: &mut [Runs], random: &mut ChaCha8Rng) {
        let ChainConditions { misreading, noise_sd, .. } = self.conditions;
        if *noise_sd > 0.0 {
            let normals = &self.normals[random.random_range(0..NORMALS)..][..LANES];
            errors[0]
                .0
                .iter_mut()
                .zip(normals)
                .for_each(|(error, normal)| *error += noise_sd * normal);
        }
        for (state, &half_step) in misreading.iter().enumerate().filter(|(_, size)| **size > 0.0) {
            let (step, per_step, desired) = (2.0 * half_step, 0.5 / half_step, desired[state]);
            errors[state].update(&self.offsets[state], |error, offset| {
                let counts = (desired + error) * per_step + offset;
                error + step * ((counts + ROUNDER) - ROUNDER - counts)
            });
        }
    }
}
