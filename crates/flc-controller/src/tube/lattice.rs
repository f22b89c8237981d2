//! The posterior on the nodes of nested lattices, computed on demand and kept.
//!
//! Between nodes everything is bounded by multilinear interpolation plus a second-order slack. Level
//! ℓ has 2^(ℓ/2) times the spacing of level 0, and so about 2^ℓ times its slack.

use std::collections::{HashMap, HashSet};

use numerics::Interval;

use super::preview::Preview;
use super::timeline::Timeline;
use crate::error::ControlError;
use crate::model::{Friction, Model};
use crate::nearby::Nearby;

/// The share of d that the slack takes at level 0, with up to two states. Each further state doubles
/// it, since the nodes grow with a higher power of their density.
const SLACK_SHARE: f64 = 0.01;
/// Roughly what multiplies an interpolation error's deviation in the slack.
const TYPICAL_SLACK_MULTIPLIER: f64 = 9.0;
/// The operations that the posterior at all nodes of one tube may take: about two seconds.
const NODE_WORK: f64 = 1e11;
/// The visits to the numbers at nodes that one march may take, for each state.
const VISITS: f64 = 1e8;
/// The most that the slack's share grows with the states.
const WIDEST_SLACK_SHARE: f64 = 0.08;
/// When nodes are missing, about this many are computed at once, for up to this many slices ahead.
const BATCH: (usize, usize) = (400, 600);

/// The nodes around a box: a level, and the first and last index along each state.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Cover {
    pub(super) level: i32,
    pub(super) ranges: Vec<(i64, i64)>,
}

impl Cover {
    pub(super) fn shape(&self) -> impl DoubleEndedIterator<Item = usize> {
        self.ranges.iter().map(|(first, last)| (last - first + 1) as usize)
    }

    /// Calls `visit` with each node's indices followed by the level. The first state runs fastest.
    fn for_each_key(&self, mut visit: impl FnMut(&[i64])) {
        let mut key: Vec<i64> =
            self.ranges.iter().map(|range| range.0).chain([i64::from(self.level)]).collect();
        loop {
            visit(&key);
            let Some(axis) =
                self.ranges.iter().zip(&key).position(|(range, &index)| index < range.1)
            else {
                return;
            };
            key[axis] += 1;
            key.iter_mut().zip(&self.ranges[..axis]).for_each(|(index, range)| *index = range.0);
        }
    }
}

pub(crate) struct Lattice<'a> {
    model: &'a Model,
    pub(crate) sources: Vec<Nearby<'a>>,
    base: Vec<f64>,
    /// States at whose zero a trend jumps. They have a node on each side of it: indices −1 and 0.
    pub(super) jumps: Vec<bool>,
    frictions: Vec<Vec<Friction>>,
    /// Each posterior's [`mean_norm`](gp_core::Posterior::mean_norm).
    pub(super) mean_norms: Vec<f64>,
    budget: f64,
    /// For each level, how many cells the reference passes through.
    path_cells: HashMap<i32, f64>,
    ids: HashMap<Box<[i64]>, usize>,
    points: Vec<f64>,
    /// For each node and chain: the means less their prior means and friction, the means' errors, the covariances.
    values: Vec<f64>,
    /// For each node and chain, the factor on a calibrated band.
    allowances: Vec<f64>,
}

impl<'a> Lattice<'a> {
    pub(crate) fn new(model: &'a Model, sources: Vec<Nearby<'a>>, preview: &Preview) -> Self {
        let (states, posteriors) = (model.states(), model.posteriors());
        let share =
            (SLACK_SHARE * 2f64.powi(states.saturating_sub(2) as i32)).min(WIDEST_SLACK_SHARE);
        let spacing = |state: usize| {
            let kernels =
                || posteriors.iter().flat_map(|posterior| posterior.prior().kernel().components());
            let fits = |spacing: &f64| {
                posteriors.iter().zip(&preview.forcing).all(|(posterior, forcing)| {
                    let terms =
                        posterior.prior().kernel().components().iter().zip(&preview.weights);
                    let sd: f64 = terms
                        .map(|(kernel, weight)| weight * kernel.interpolation_sd(state, *spacing))
                        .sum();
                    TYPICAL_SLACK_MULTIPLIER * sd <= share * forcing / states as f64
                })
            };
            let widest = 0.125
                * kernels()
                    .map(|kernel| kernel.lengthscales()[state])
                    .fold(f64::INFINITY, f64::min);
            (0..120).map(|step| widest * 0.9f64.powi(step)).find(fits).unwrap_or(widest * 3e-6)
        };
        let frictions = model.frictions();
        let jumps_at = |state| frictions.iter().flatten().any(|term| term.state == state);
        let per_node: f64 = sources.iter().map(Nearby::work).sum();
        Self {
            model,
            sources,
            base: (0..states).map(spacing).collect(),
            jumps: (0..states).map(jumps_at).collect(),
            frictions,
            mean_norms: posteriors.iter().map(|posterior| posterior.mean_norm()).collect(),
            budget: (NODE_WORK / per_node)
                .clamp(2000.0, 100_000.0)
                .max(4.0 * 3f64.powi(states as i32)),
            path_cells: HashMap::new(),
            ids: HashMap::new(),
            points: Vec::new(),
            values: Vec::new(),
            allowances: Vec::new(),
        }
    }

    /// The numbers kept for one chain at one node.
    pub(super) fn fields(&self) -> usize {
        (self.model.chains() + 1) * (self.model.chains() + 3)
    }

    pub(super) fn spacing(&self, level: i32) -> Vec<f64> {
        let factor = (0.5 * f64::from(level)).exp2();
        self.base.iter().map(|base| base * factor).collect()
    }

    pub(super) fn coordinate(&self, state: usize, index: i64, spacing: f64) -> f64 {
        match (self.jumps[state], index) {
            (true, 0) => f64::MIN_POSITIVE,
            (true, -1) => -f64::MIN_POSITIVE,
            (true, ..-1) => (index + 1) as f64 * spacing,
            _ => index as f64 * spacing,
        }
    }

    /// The first level from `least` on at which a whole tube as wide as `domain` is affordable.
    pub(super) fn affordable_level(
        &mut self,
        least: i32,
        domain: &[Interval],
        timeline: &Timeline,
    ) -> i32 {
        let chains = self.model.chains();
        let per_node = chains * self.fields() * domain.len();
        let per_slice = (VISITS / (per_node * (timeline.slices << chains)) as f64)
            .max(3f64.powi(domain.len() as i32));
        let fits = |level: &i32| {
            let sides: Vec<f64> = domain
                .iter()
                .zip(self.spacing(*level))
                .map(|(side, spacing)| side.width() / spacing + 2.0)
                .collect();
            let block: f64 = sides.iter().product();
            // Each cell that the reference enters adds about one face of the block.
            let face = block * sides.len() as f64 / sides.iter().sum::<f64>();
            block <= per_slice && block + face * self.cells_on_path(*level, timeline) <= self.budget
        };
        (least..least + 200).find(fits).unwrap_or(least + 200)
    }

    fn cells_on_path(&mut self, level: i32, timeline: &Timeline) -> f64 {
        if let Some(&count) = self.path_cells.get(&level) {
            return count;
        }
        let (spacing, margins) = (self.spacing(level), vec![Interval::ZERO; self.base.len()]);
        let cell = |slice| {
            timeline
                .around(slice, &margins)
                .iter()
                .zip(&spacing)
                .map(|(x, spacing)| (x.hi() / spacing).floor() as i64)
                .collect()
        };
        let count = (0..timeline.slices).map(cell).collect::<HashSet<Vec<i64>>>().len() as f64;
        self.path_cells.insert(level, count);
        count
    }

    /// Makes the levels chosen independent of the timelines that came before.
    pub(crate) fn forget_path(&mut self) {
        self.path_cells.clear();
    }

    /// The nodes around `domain`, unless it is too large or too remote to index.
    pub(super) fn cover(&self, level: i32, domain: &[Interval]) -> Option<Cover> {
        let ranges = domain.iter().zip(self.spacing(level)).zip(&self.jumps).map(
            |((side, spacing), &jumps)| {
                let (lo, hi) = (side.lo() / spacing, side.hi() / spacing);
                let first = lo.floor() as i64 - i64::from(jumps && lo <= 0.0 && lo > -1e13);
                let last = hi.ceil() as i64 - i64::from(jumps && hi < 0.0 && hi > -1e13);
                (lo > -1e13 && hi < 1e13 && hi - lo < 1e6 && side.magnitude() + spacing < 1e99)
                    .then(|| (first, last.max(first + 1)))
            },
        );
        Some(Cover { level, ranges: ranges.collect::<Option<_>>()? })
    }

    /// The nodes of `cover`. If some are new, those of the `upcoming` covers are computed with them,
    /// since a dense posterior is far cheaper in batches.
    pub(super) fn nodes(
        &mut self,
        cover: &Cover,
        preview: &Preview,
        upcoming: impl Fn(&Self, usize) -> Option<Cover>,
    ) -> Result<Vec<usize>, ControlError> {
        let (states, known) = (self.base.len(), self.ids.len());
        let ids = self.register(cover);
        if self.ids.len() == known {
            return Ok(ids);
        }
        let mut last = cover.clone();
        for ahead in 1..BATCH.1 {
            let Some(next) = upcoming(self, ahead).filter(|_| self.ids.len() < known + BATCH.0)
            else {
                break;
            };
            if next != last {
                self.register(&next);
                last = next;
            }
        }
        let (points, fields, chains) =
            (&self.points[known * states..], self.fields(), self.model.chains());
        self.values.resize(self.ids.len() * chains * fields, f64::NAN);
        self.allowances.resize(self.ids.len() * chains, 1.0);
        let nearest: Vec<_> =
            points.chunks_exact(states).map(|x| preview.nearest(x, &self.base)).collect();
        for (chain, posterior) in self.model.posteriors().iter().enumerate() {
            let predictions = self.sources[chain].predict(points)?;
            let found =
                predictions.chunks_exact(fields).zip(points.chunks_exact(states)).zip(&nearest);
            for (node, ((values, x), point)) in (known..).zip(found) {
                let (place, covariances) = (node * chains + chain, &values[2 * (chains + 1)..]);
                self.allowances[place] =
                    point.map_or(1.0, |point| preview.allowance(point, chain, covariances));
                let slot = &mut self.values[place * fields..][..fields];
                slot.copy_from_slice(values);
                slot.iter_mut()
                    .zip(posterior.prior().means())
                    .for_each(|(mean, prior)| *mean -= prior.value(x));
                self.frictions[chain].iter().for_each(|term| slot[term.component] -= term.at(x));
            }
        }
        Ok(ids)
    }

    fn register(&mut self, cover: &Cover) -> Vec<usize> {
        let (spacing, mut ids) = (self.spacing(cover.level), Vec::new());
        cover.for_each_key(|key| {
            ids.push(self.ids.get(key).copied().unwrap_or(self.ids.len()));
            if ids.last() == Some(&self.ids.len()) {
                self.ids.insert(key.into(), self.ids.len());
                for (state, &spacing) in spacing.iter().enumerate() {
                    self.points.push(self.coordinate(state, key[state], spacing));
                }
            }
        });
        ids
    }

    pub(super) fn values(&self, node: usize) -> &[f64] {
        let size = self.model.chains() * self.fields();
        &self.values[node * size..][..size]
    }

    pub(crate) fn allowance(&self, node: usize, chain: usize) -> f64 {
        self.allowances[node * self.model.chains() + chain]
    }

    pub(crate) fn point(&self, node: usize) -> &[f64] {
        &self.points[node * self.base.len()..][..self.base.len()]
    }
}
