//! Whether residuals follow the motion, as they do once the plant's constants have changed.
//!
//! This finds changes that are too small to stand out by their size. Everything first passes the filter
//! that makes the held-out residuals white, which weighs each frequency by how quiet it was. The
//! statistic is then the part of the residuals that a feature of the motion explains. It must be beyond
//! chance, and large enough to matter.

use std::collections::HashMap;
use std::ops::Range;

use numerics::{dot, small};

use super::agreement::{Symptom, Tally};
use crate::screen::span::{centred, square};

/// The earlier rows that the filter predicts a residual from.
const MEMORY: usize = 8;
/// No frequency is taken to be quieter than this share of the average.
const QUIETEST: f64 = 0.01;
/// The shortest window. Each next one is twice as long, and the last is the whole log.
const SHORTEST: usize = 64;
/// About how often chance alone passes the limit, in the whole log and in all its windows.
const CHANCE: f64 = 3e-4;
/// Machines drift, and a long log shows any drift plainly. A change matters from this share of the
/// highest derivative on.
const DRIFT: f64 = 0.04;
/// It must also be this share of the held-out residuals, on a log that moves as much as the fitted one.
/// A gentler log must show more, since feedback and any fault in the model's form tie its residuals to
/// its motion too.
const NOTICEABLE: f64 = 0.15;

/// Part of a log may pass the worst part of the fitted one by this factor. A fault in the model's form,
/// such as a torque that droops, shows in any stretch that is unusually hard or gentle.
const MARGIN: f64 = 2.0;

/// An actuator that isn't linear has another gain on a gentle log, and the held-out residuals cover
/// that. So residuals that follow the input count only where they have grown by this factor.
const GROWN: f64 = 1.25;

/// A quantity at each row of the later log and of the fitted one.
#[derive(Clone, Copy)]
pub(super) struct Pair<'a> {
    pub(super) later: &'a [f64],
    pub(super) fitted: &'a [f64],
}

pub(super) struct Trends {
    /// Its weights, from the earliest row on.
    filter: Vec<f64>,
    residuals: Vec<f64>,
    held_out: Vec<f64>,
    predicted: Vec<f64>,
}

impl Trends {
    /// `predicted` is the later log's highest derivative, as the model has it.
    pub(super) fn new(residuals: Pair, predicted: &[f64]) -> Self {
        let filter = whitening(residuals.fitted);
        Self {
            held_out: filtered(&filter, residuals.fitted),
            residuals: filtered(&filter, residuals.later),
            predicted: filtered(&filter, predicted),
            filter,
        }
    }

    /// `symptom` gets the residuals' slope on the feature.
    pub(super) fn test(&self, feature: Pair, symptom: fn(f64) -> Symptom, tally: &mut Tally) {
        let [later, fitted] =
            [feature.later, feature.fitted].map(|all| filtered(&self.filter, all));
        let (noise, known, usual) =
            (root_mean_square(&self.held_out), self.held_out.len(), deviation(&fitted));
        // The fitted rows line up with the held-out residuals unless some were omitted.
        let mut worst = HashMap::new();
        for rows in windows(known).filter(|_| fitted.len() == known) {
            let own = explained(&fitted[rows.clone()], &self.held_out[rows.clone()]).abs();
            worst.entry(rows.len()).and_modify(|worst| *worst = own.max(*worst)).or_insert(own);
        }
        let windows: Vec<Range<usize>> = windows(later.len()).collect();
        for rows in windows.iter().cloned() {
            let (feature, residuals) = (&later[rows.clone()], &self.residuals[rows.clone()]);
            let (count, spread, explained) =
                (rows.len() as f64, deviation(feature), explained(feature, residuals));

            // The model's own error is that of its rows. The tail is Chernoff's.
            let left = (deviation(residuals).powi(2) - explained.powi(2)).sqrt().max(noise);
            let trials = if rows.len() == later.len() { 1 } else { windows.len() };
            let tail = (2.0 * (trials as f64 / CHANCE).ln()).sqrt();
            let by_chance = tail * left * (count.recip() + (known as f64).recip()).sqrt();
            let limit = by_chance
                .max(MARGIN * worst.get(&rows.len()).filter(|_| trials > 1).unwrap_or(&0.0))
                .max(DRIFT * deviation(&self.predicted[rows.clone()]))
                .max(NOTICEABLE * noise * (usual / spread).max(1.0));
            let symptom = symptom(explained / spread);
            if !matches!(symptom, Symptom::Gain { .. })
                || root_mean_square(residuals) > GROWN * noise
            {
                tally.note(explained.abs() / limit, rows.start..rows.end + MEMORY, symptom);
            }
        }
    }
}

/// The root mean square of the part of the `residuals` that follows the `feature`, with its sign.
fn explained(feature: &[f64], residuals: &[f64]) -> f64 {
    dot(&centred(feature), residuals) / residuals.len() as f64 / deviation(feature)
}

/// Those of each length overlap by half.
fn windows(rows: usize) -> impl Iterator<Item = Range<usize>> {
    let lengths = std::iter::successors(Some(SHORTEST), |length| Some(2 * length));
    let of_length = move |length: usize| {
        (0..=rows - length).step_by(length / 2).map(move |first| first..first + length)
    };
    let parts = lengths.take_while(move |&length| length < rows).flat_map(of_length);
    parts.chain((rows >= SHORTEST).then_some(0..rows))
}

/// A value less its best prediction from the ones before, by the equations of Yule and Walker.
fn whitening(values: &[f64]) -> Vec<f64> {
    let product =
        |lag: usize| dot(values, &values[lag..]) * if lag == 0 { 1.0 + QUIETEST } else { 1.0 };
    let products: Vec<f64> = (0..=MEMORY).map(product).collect();
    let mut matrix: Vec<f64> =
        (0..MEMORY * MEMORY).map(|k| products[(k / MEMORY).abs_diff(k % MEMORY)]).collect();
    let mut weights = products[1..].to_vec();
    small::solve(MEMORY, &mut matrix, &mut weights);
    weights.iter().rev().map(|weight| -weight).chain([1.0]).collect()
}

fn filtered(filter: &[f64], values: &[f64]) -> Vec<f64> {
    values.windows(filter.len()).map(|window| dot(filter, window)).collect()
}

fn deviation(values: &[f64]) -> f64 {
    root_mean_square(&centred(values))
}

pub(super) fn root_mean_square(values: &[f64]) -> f64 {
    (square(values) / values.len() as f64).sqrt()
}
