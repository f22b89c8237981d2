//! Plants drawn from the posterior, near the reference.
//!
//! A few states on the reference serve as *anchors*. Near one, the learned mean is taken to first
//! order, and a plant's departure from the mean is that at the anchor. The departures at all anchors
//! are drawn jointly. Friction and typed priors are exact.

use fill_distance::{KdTree, Metric};
use numerics::{Interval, StateFunction};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use super::outcome::{BATCHES, LANES};
use crate::error::ControlError;
use crate::law::lanes::Lanes;
use crate::model::{Friction, Model, sign};
use crate::nearby::Nearby;
use crate::task::resolved::Task;

/// The task is cut into this many spans of time, each of which has one anchor.
const SPANS: usize = 4096;
const MOST_ANCHORS: usize = 96;
/// Anchors are no closer than this many length scales, or ranges of the reference if those are less.
const SPACING: f64 = 0.025;
/// The share of each anchor's variance that the draws may leave out.
const LEFT_OUT: f64 = 1e-3;

type Runs = Lanes<LANES>;

pub(super) struct Plants<'a> {
    model: &'a Model,
    anchors: Vec<f64>,
    /// The anchor of each span.
    nearest: Vec<usize>,
    spans_per_second: f64,
    /// For each anchor, chain and component: the smooth, learned mean, and then its gradient.
    expansions: Vec<f64>,
    /// For each chain, then each anchor, component and batch: the plants less the mean.
    departures: Vec<Vec<Runs>>,
    frictions: Vec<Vec<Friction>>,
    /// The term and the function of each prior mean that isn't constant.
    typed: Vec<(usize, &'a dyn StateFunction)>,
}

impl<'a> Plants<'a> {
    /// `None` if the reference is undefined somewhere.
    pub(super) fn draw(
        model: &'a Model,
        task: &Task,
        sources: &[Nearby],
    ) -> Result<Option<Self>, ControlError> {
        let (states, spans_per_second) = (model.states(), SPANS as f64 / task.duration);
        let times = (0..SPANS).map(|span| (span as f64 + 0.5) / spans_per_second);
        let path: Vec<f64> =
            times.flat_map(|time| task.tracking.state(model.order(), time)).collect();
        if numerics::check::table("reference", &path, states).is_err() {
            return Ok(None);
        }
        let (anchors, nearest) = spread_anchors(model, &path)?;
        let priors = model.posteriors().iter().flat_map(|posterior| posterior.prior().means());
        let varies = |(_, prior): &(usize, &dyn StateFunction)| {
            let mut slopes = vec![Interval::ZERO; states];
            prior.slopes(&vec![Interval::ENTIRE; states], &mut slopes);
            slopes.iter().any(|slope| *slope != Interval::ZERO)
        };
        let departures = sources.iter().zip(0..).map(|(source, chain)| {
            let mut random = ChaCha8Rng::seed_from_u64(task.seed);
            random.set_stream(u64::MAX - chain);
            Ok::<_, ControlError>(departures(source.joint(&anchors)?, &mut random))
        });
        let mut plants = Self {
            model,
            departures: departures.collect::<Result<_, _>>()?,
            anchors,
            nearest,
            spans_per_second,
            expansions: Vec::new(),
            frictions: model.frictions(),
            typed: priors.map(|prior| &**prior).enumerate().filter(varies).collect(),
        };
        plants.expansions = plants.expand()?;
        Ok(Some(plants))
    }

    fn expand(&self) -> Result<Vec<f64>, ControlError> {
        let (states, components) = (self.model.states(), self.model.chains() + 1);
        let (mut expansions, mut means, mut slope) =
            (Vec::new(), vec![0.0; components], vec![0.0; states]);
        for anchor in self.anchors.chunks_exact(states) {
            for (chain, posterior) in self.model.posteriors().iter().enumerate() {
                posterior.means(anchor, &mut means)?;
                self.frictions[chain]
                    .iter()
                    .for_each(|term| means[term.component] -= term.at(anchor));
                let mut gradients = posterior.mean_gradients(anchor)?;
                for (component, gradient) in gradients.chunks_exact_mut(states).enumerate() {
                    let term = chain * components + component;
                    if let Some((_, prior)) = self.typed.iter().find(|typed| typed.0 == term) {
                        means[component] -= prior.value(anchor);
                        prior.gradient(anchor, &mut slope);
                        gradient.iter_mut().zip(&slope).for_each(|(own, typed)| *own -= typed);
                    }
                    expansions.push(means[component]);
                    expansions.extend(
                        gradient.iter().map(|&own| if own.is_finite() { own } else { 0.0 }),
                    );
                }
            }
        }
        Ok(expansions)
    }

    pub(super) fn anchor_at(&self, time: f64) -> usize {
        self.nearest[((time * self.spans_per_second) as usize).min(SPANS - 1)]
    }

    /// Writes μ_f and μ_G, chain after chain, at the states `desired` + `errors`.
    #[inline(always)]
    pub(super) fn means(&self, place: &Place, errors: &[Runs], out: &mut [Runs]) {
        let (Place { anchor, desired, friction_follows_reference }, states) = (place, errors.len());
        let expansions =
            self.expansions[anchor * out.len() * (states + 1)..].chunks_exact(states + 1);
        let anchor = &self.anchors[anchor * states..][..states];
        for (mean, expansion) in out.iter_mut().zip(expansions) {
            let steps = desired.iter().zip(anchor).zip(self.model.periods());
            let steps = steps.map(|((to, from), &period)| shorter_way(to - from, period));
            let on_reference: f64 =
                steps.zip(&expansion[1..]).map(|(step, slope)| step * slope).sum();
            *mean = Lanes::splat(expansion[0] + on_reference);
            mean.add_combination(&expansion[1..], errors);
        }
        for (means, frictions) in
            out.chunks_exact_mut(self.frictions.len() + 1).zip(&self.frictions)
        {
            for &Friction { component, state, size } in frictions {
                let (desired, felt) = (desired[state], f64::from(!friction_follows_reference));
                means[component]
                    .update(&errors[state], |mean, e| mean + size * sign(desired + felt * e));
            }
        }
        for &(term, prior) in &self.typed {
            let mut x = desired.to_vec();
            for (lane, mean) in out[term].0.iter_mut().enumerate() {
                x.iter_mut()
                    .zip(desired.iter().zip(errors))
                    .for_each(|(x, (to, e))| *x = to + e.0[lane]);
                *mean += prior.value(&x);
            }
        }
    }

    /// Turns the `means` at an anchor into the f and G of one batch's plants.
    #[inline(always)]
    pub(super) fn depart(&self, anchor: usize, batch: usize, means: &mut [Runs]) {
        let components = self.departures.len() + 1;
        for (means, departures) in means.chunks_exact_mut(components).zip(&self.departures) {
            let own = departures[anchor * components * BATCHES + batch..].iter().step_by(BATCHES);
            means
                .iter_mut()
                .zip(own)
                .for_each(|(mean, own)| mean.update(own, |mean, own| mean + own));
        }
    }
}

/// Where on the reference the means are wanted.
pub(super) struct Place<'a> {
    pub(super) anchor: usize,
    pub(super) desired: &'a [f64],
    pub(super) friction_follows_reference: bool,
}

#[inline(always)]
fn shorter_way(step: f64, period: Option<f64>) -> f64 {
    period.map_or(step, |period| step - period * (step / period).round())
}

/// Anchors along `path`, none far from the one before, and the anchor of each of its states.
fn spread_anchors(model: &Model, path: &[f64]) -> Result<(Vec<f64>, Vec<usize>), ControlError> {
    let states = model.states();
    let scales = model.shortest_lengthscales().into_iter().enumerate().map(|(state, scale)| {
        let values = path.iter().skip(state).step_by(states).map(|&x| Interval::point(x));
        let range = values.reduce(Interval::hull).map_or(0.0, Interval::width);
        if range > 1e-9 * scale { scale.min(range) } else { scale }
    });
    let metric = Metric::scaled(&scales.collect::<Vec<_>>())?.with_periods(model.periods())?;
    let mut spacing = SPACING;
    loop {
        let (mut anchors, mut nearest) = (path[..states].to_vec(), Vec::new());
        let mut tree = KdTree::new(&anchors, metric.clone())?;
        for x in path.chunks_exact(states) {
            let found = tree.searcher().nearest(x, 1)?[0];
            if found.distance > spacing {
                if tree.len() == MOST_ANCHORS {
                    break;
                }
                tree.insert(x)?;
                anchors.extend(x);
            }
            nearest.push(if found.distance > spacing { tree.len() - 1 } else { found.row });
        }
        if nearest.len() == SPANS {
            return Ok((anchors, nearest));
        }
        spacing *= (SPANS as f64 / nearest.len() as f64).clamp(1.3, 10.0);
    }
}

/// Joint draws of every component at every anchor, through a pivoted Cholesky factor.
fn departures(mut covariances: Vec<Vec<f64>>, random: &mut ChaCha8Rng) -> Vec<Runs> {
    let variances: Vec<f64> =
        covariances.iter().zip(0..).map(|(column, own)| column[own]).collect();
    let mut left = variances.clone();
    let (mut factor, mut draws) = (Vec::<Vec<f64>>::new(), vec![Runs::ZERO; left.len() * BATCHES]);
    while factor.len() < left.len() {
        let shares = left.iter().zip(&variances).map(|(left, all)| left / all.abs()).enumerate();
        let largest =
            shares.filter(|(_, share)| *share > LEFT_OUT).max_by(|a, b| a.1.total_cmp(&b.1));
        let Some((pivot, _)) = largest else { break };
        let mut column = std::mem::take(&mut covariances[pivot]);
        for earlier in &factor {
            column
                .iter_mut()
                .zip(earlier)
                .for_each(|(entry, known)| *entry -= known * earlier[pivot]);
        }
        column[pivot] = left[pivot];
        let normals: [Runs; BATCHES] =
            std::array::from_fn(|_| Runs::from_fn(|_| random.sample(StandardNormal)));
        let deviation = left[pivot].sqrt();
        for ((entry, left), draws) in
            column.iter_mut().zip(&mut left).zip(draws.chunks_exact_mut(BATCHES))
        {
            // Rounding must not give an anchor more variance than it has.
            let most = left.max(0.0).sqrt();
            *entry = (*entry / deviation).max(-most).min(most);
            *left -= *entry * *entry;
            draws
                .iter_mut()
                .zip(&normals)
                .for_each(|(draw, normal)| draw.update(normal, |d, n| d + *entry * n));
        }
        left[pivot] = 0.0;
        factor.push(column);
    }
    draws
}
