//! Choices that look at distances alone.

use fill_distance::Demand;

use super::pool::Pool;
use super::route::{Route, input_distance, largest, largest_inputs};
use crate::error::ControlError;
use crate::gaps::{GapSettings, Gaps, Gauge};
use crate::law::controller::Controller;
use crate::model::Model;
use crate::task::resolved::Task;

/// Takes the candidate that is farthest, in state and input, from every row so far.
pub(super) struct Farthest<'a> {
    route: &'a Route,
    pool: &'a Pool<'a>,
    sizes: Vec<f64>,
    /// −∞ once taken.
    distances: Vec<f64>,
}

impl<'a> Farthest<'a> {
    pub(super) fn new(route: &'a Route, pool: &'a Pool<'a>) -> Self {
        let sizes = largest_inputs(pool.candidates.iter().map(|candidate| &candidate.input[..]));
        let distances = vec![f64::INFINITY; pool.candidates.len()];
        let mut farthest = Self { route, pool, sizes, distances };
        pool.known[0].rows().iter().for_each(|(x, u, _)| farthest.cover(x, u));
        farthest
    }

    fn cover(&mut self, x: &[f64], u: &[f64]) {
        for (index, distance) in self.distances.iter_mut().enumerate() {
            let in_input = input_distance(u, &self.pool.candidates[index].input, &self.sizes);
            *distance = distance.min(self.route.distance(x, self.pool.state(index)) + in_input);
        }
    }

    pub(super) fn next(&mut self) -> Option<usize> {
        let (best, pool) = (largest(self.distances.iter().copied())?, self.pool);
        self.cover(pool.state(best), &pool.candidates[best].input);
        self.distances[best] = if pool.repeatable { 0.0 } else { f64::NEG_INFINITY };
        Some(best)
    }
}

/// The functions take turns. Each closes its widest ρ-gap with the nearest candidate in its window.
pub(super) struct WidestGap<'a> {
    route: &'a Route,
    pool: &'a Pool<'a>,
    /// States around the reference, with what the controller asks of each function there.
    sites: Vec<(Vec<f64>, Vec<Demand>)>,
    functions: Vec<Function>,
    used: Vec<bool>,
    turn: usize,
}

struct Function {
    gauge: Gauge,
    /// M, which grows once no candidate can close any gap.
    neighbours: usize,
}

impl<'a> WidestGap<'a> {
    pub(super) fn new(
        model: &Model,
        task: &Task,
        route: &'a Route,
        pool: &'a Pool<'a>,
    ) -> Result<Self, ControlError> {
        let gaps = Gaps::new(model, task, GapSettings::default())?;
        let mut controller = Controller::new(model, task.tracking.clone())?;
        let (mut sites, mut functions) = (Vec::new(), Vec::new());
        for (station, state) in route.sites() {
            let demands = gaps.demands(&mut controller, station.time, &state)?;
            sites.push((state, demands));
        }
        for posterior in pool.known {
            for (component, window) in pool.windows.iter().enumerate() {
                let gauge = Gauge::new(posterior.prior(), component, posterior.rows(), window, 1)?;
                functions.push(Function { gauge, neighbours: 1 });
            }
        }
        Ok(Self {
            route,
            pool,
            sites,
            functions,
            used: vec![false; pool.candidates.len()],
            turn: 0,
        })
    }

    pub(super) fn next(&mut self) -> Result<Option<usize>, ControlError> {
        let function = self.turn % self.functions.len();
        self.turn += 1;
        let window = self.functions[function].gauge.coverage.window();
        let unused = || (0..self.used.len()).filter(|&candidate| !self.used[candidate]);
        let mut open: Vec<usize> = unused()
            .filter(|&candidate| window.admits(&self.pool.candidates[candidate].input))
            .collect();
        if open.is_empty() {
            open = unused().collect();
        }
        let Some(best) = self.closing(function, &open)? else { return Ok(None) };
        for Function { gauge, .. } in &mut self.functions {
            gauge.coverage.insert(self.pool.state(best), &self.pool.candidates[best].input)?;
        }
        self.used[best] = !self.pool.repeatable;
        Ok(Some(best))
    }

    /// The candidate nearest to the widest gap that one of `open` narrows.
    fn closing(&mut self, function: usize, open: &[usize]) -> Result<Option<usize>, ControlError> {
        let Function { gauge, neighbours } = &mut self.functions[function];
        let (mut searcher, mut gaps) = (gauge.coverage.tree().searcher(), Vec::new());
        for (state, demands) in &self.sites {
            let fill = searcher.fill_distance(state, *neighbours)?;
            gaps.push((gauge.read(fill, demands[function])?.gap.rho, fill, state));
        }
        gaps.sort_by(|a, b| b.0.total_cmp(&a.0));
        let scales: Vec<f64> = gauge.coverage.tree().metric().scales().collect();
        let nearest = |state: &[f64]| {
            let distance =
                |candidate| self.route.distance_in(&scales, state, self.pool.state(candidate));
            let best = open[largest(open.iter().map(|&candidate| -distance(candidate)))?];
            Some((best, distance(best).sqrt()))
        };
        let narrowing = gaps.iter().find_map(|&(_, fill, state)| {
            nearest(state).filter(|&(_, distance)| distance < 0.999 * fill)
        });
        *neighbours += usize::from(narrowing.is_none());
        Ok(narrowing.or_else(|| nearest(gaps[0].2)).map(|(candidate, _)| candidate))
    }
}
