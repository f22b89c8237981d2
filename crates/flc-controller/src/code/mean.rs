//! The compact copy of the model's mean.

use std::f64::consts::PI;

use formulas::{Precision, StateFormula};
use numerics::{Interval, StateFunction};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::arithmetic::sum_error;
use super::fitting::Sites;
use super::schedule::Sampler;
use super::series::{Axis, Series};
use super::track::Track;
use crate::error::ControlError;
use crate::model::{Friction, Model, sign};

/// The points that the copy is fitted on: near the reference, and all over its box.
const NEAR_POINTS: usize = 1500;
const FAR_POINTS: usize = 700;
/// How far the near points are from the reference, in expected errors.
const NEAR: f64 = 1.3;
/// What an error counts for at a far point. No certificate depends on it.
const FAR_WEIGHT: f64 = 0.02;
/// No goal is finer than this many roundings of the largest value.
const FINEST: f64 = 100.0;

/// One of μ_f and the entries of μ_G: the sum of a learned part, the typed prior and friction.
#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub(crate) learned: Series,
    pub(crate) prior: StateFormula,
    /// It takes the reference's sign, so it depends on the sample alone.
    pub(crate) friction: Option<Track>,
    /// The part of the code's error that is the same everywhere.
    steady_error: f64,
}

#[derive(Clone, Debug)]
pub(crate) struct MeanCopy {
    pub(crate) axes: Vec<Axis>,
    /// For each chain, μ_f and then its row of μ_G.
    pub(crate) entries: Vec<Entry>,
    precision: Precision,
}

/// Where the copy is needed, and how closely.
pub(super) struct Need<'a> {
    /// For each state, the expected size of its error.
    pub(super) errors: &'a [f64],
    /// For each state, a range that holds the tube with room to spare.
    pub(super) ranges: &'a [Interval],
    /// For each entry, an error that wouldn't show in the bounds.
    pub(super) goals: &'a [f64],
}

/// The learned parts on some axes, with their errors near the reference, over their goals.
struct Attempt {
    axes: Vec<Axis>,
    series: Vec<Series>,
    shortfall: f64,
}

impl MeanCopy {
    /// It spans the data as well as the tube, so that the law can recover from afar, unless that
    /// would cost accuracy on the tube.
    pub(super) fn new(model: &Model, sampler: &Sampler, need: &Need) -> Result<Self, ControlError> {
        let (precision, components) = (sampler.precision, model.chains() + 1);
        let with_data = need.ranges.iter().zip(model.state_ranges());
        let wide: Vec<_> = with_data.map(|(&tube, data)| tube.hull(data.unwrap_or(tube))).collect();
        let mut best = Attempt::new(model, sampler, need, &wide);
        if best.shortfall > 0.0 && wide != need.ranges {
            let narrow = Attempt::new(model, sampler, need, need.ranges);
            best = if narrow.shortfall < best.shortfall { narrow } else { best };
        }
        let (Attempt { axes, series, .. }, frictions) = (best, model.frictions());
        let entry = |(index, learned): (usize, Series)| {
            let (chain, component) = (index / components, index % components);
            let typed = model.posteriors()[chain].prior().means()[component].formula();
            let prior = typed.and_then(|text| StateFormula::parse(&text, model.states()).ok());
            let terms = frictions[chain].iter().filter(|term| term.component == component);
            let terms: Vec<&Friction> = terms.collect();
            let force = |sample: usize| {
                let speed =
                    |state| sampler.aimed(state / model.order(), state % model.order(), sample);
                terms.iter().map(|term| term.size * sign(speed(term.state))).sum()
            };
            let friction = (!terms.is_empty())
                .then(|| sampler.track(&sampler.values(force), 0.0, need.goals[index]));
            Ok(Entry {
                steady_error: learned.rounding(&axes, precision)
                    + friction.as_ref().map_or(0.0, |track| track.error),
                prior: prior.ok_or(ControlError::NoFormula)?,
                learned,
                friction,
            })
        };
        let entries =
            series.into_iter().enumerate().map(entry).collect::<Result<_, ControlError>>()?;
        Ok(Self { axes, entries, precision })
    }

    /// How many functions of `state` the series use.
    pub(crate) fn functions(&self, state: usize) -> usize {
        let products = self.entries.iter().flat_map(|entry| &entry.learned.products);
        1 + products.map(|product| product.factors[state]).max().unwrap_or(0)
    }

    /// For each entry, the rounding in evaluating it on `domain` and in solving for the inputs, as a
    /// change in that entry. The axes must cover the domain.
    ///
    /// Elimination with partial pivoting solves exactly with a matrix that is off by at most
    /// γ₃ₘ |L||U|, and row k of U is at most 2ᵏ times its column's largest entry (Higham, theorem 9.4).
    /// Adding each input to its origin rounds both, which μ_G passes on.
    pub(crate) fn rounding(&self, domain: &[Interval], origins: &[f64]) -> Vec<f64> {
        let (precision, chains) = (self.precision, self.entries.len().isqrt());
        let of_entry = |entry: &Entry| {
            let error = entry.steady_error + entry.prior.rounding(domain, precision);
            let friction = entry.friction.as_ref().map_or(0.0, |track| track.range.magnitude());
            let size =
                entry.learned.size() + entry.prior.range(domain).magnitude() + friction + error;
            (error + sum_error(precision, 3, size), size)
        };
        let (errors, sizes): (Vec<f64>, Vec<f64>) = self.entries.iter().map(of_entry).unzip();
        let of_solving = |index: usize| match index % (chains + 1) {
            0 => {
                let shifts = origins.iter().map(|origin| sum_error(precision, 2, origin.abs()));
                shifts.zip(&sizes[index + 1..]).map(|(shift, gain)| shift * gain).sum()
            }
            column => {
                let largest =
                    sizes.iter().skip(column).step_by(chains + 1).fold(0.0, |a, &b| b.max(a));
                sum_error(precision, 3 * chains + 1, f64::from(1 << chains) * largest)
            }
        };
        errors.iter().enumerate().map(|(index, error)| error + of_solving(index)).collect()
    }
}

impl Attempt {
    fn new(model: &Model, sampler: &Sampler, need: &Need, ranges: &[Interval]) -> Self {
        let (precision, sides) = (sampler.precision, ranges.iter().zip(model.periods()));
        let axes: Vec<Axis> =
            sides.map(|(&range, &period)| Axis::new(range, period, precision)).collect();
        let (mut points, mut weights) = (Vec::new(), Vec::new());
        let mut values = vec![Vec::new(); need.goals.len()];
        let frictions = model.frictions();
        for (point, weight) in scatter(sampler, need, &axes, ranges) {
            let Some(learned) = learned_parts(model, &frictions, &point) else { continue };
            values.iter_mut().zip(learned).for_each(|(column, value)| column.push(value));
            points.extend(point);
            weights.push(weight);
        }
        let sites = Sites::new(&axes, &points, &weights);
        let fit = |(values, goal): (&Vec<f64>, &f64)| {
            let largest = values.iter().fold(0.0, |largest, value| value.abs().max(largest));
            let goal = goal.max(FINEST * precision.unit() * largest);
            let (series, misses) = sites.fit(values, goal, precision);
            let near = misses.iter().zip(&weights).filter(|(_, weight)| **weight == 1.0);
            (series, near.map(|(miss, _)| miss.abs() / goal - 1.0).fold(0.0, f64::max))
        };
        let (series, shortfalls): (_, Vec<f64>) =
            values.par_iter().zip(need.goals).map(fit).unzip();
        Self { axes, series, shortfall: shortfalls.iter().sum() }
    }
}

/// States with their weights. Each is denser towards the ends of its range, where a polynomial strays.
fn scatter(
    sampler: &Sampler,
    need: &Need,
    axes: &[Axis],
    ranges: &[Interval],
) -> Vec<(Vec<f64>, f64)> {
    let (mut random, order) = (ChaCha8Rng::seed_from_u64(0), sampler.design.laws[0].order());
    let (task, mut found) = (sampler.task, Vec::new());
    for time in [task.duration].into_iter().chain(task.scattered_times(NEAR_POINTS)) {
        let desired = task.tracking.state(order, time).into_iter().zip(need.errors);
        let near = desired.map(|(x, error)| x + NEAR * error * random.random_range(0.0..PI).cos());
        found.push((near.collect(), 1.0));
    }
    for _ in 0..FAR_POINTS {
        let far = axes.iter().zip(ranges).map(|(axis, range)| match axis {
            Axis::Range { .. } => {
                range.mid() + 0.5 * range.width() * random.random_range(0.0..PI).cos()
            }
            Axis::Turn { rate, .. } => range.mid() + random.random_range(-PI..PI) / rate,
        });
        found.push((far.collect(), FAR_WEIGHT));
    }
    found
}

/// Each entry less its typed prior and its friction, unless one is undefined at `x`.
fn learned_parts(model: &Model, frictions: &[Vec<Friction>], x: &[f64]) -> Option<Vec<f64>> {
    let mut all = vec![0.0; model.chains() * (model.chains() + 1)];
    let chains = model.posteriors().iter().zip(frictions);
    for (means, (posterior, frictions)) in all.chunks_exact_mut(model.chains() + 1).zip(chains) {
        posterior.means(x, means).ok()?;
        means
            .iter_mut()
            .zip(posterior.prior().means())
            .for_each(|(mean, prior)| *mean -= prior.value(x));
        frictions.iter().for_each(|term| means[term.component] -= term.at(x));
    }
    all.iter().all(|value| value.is_finite()).then_some(all)
}
