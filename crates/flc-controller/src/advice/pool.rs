//! The rows that a strategy chooses from.

use fill_distance::Window;
use gp_core::{Posterior, Rows};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::route::{Route, sign};
use crate::error::ControlError;
use crate::gaps::{GapSettings, windows};
use crate::model::Model;
use crate::task::limit::InputLimit;

/// The step of the difference quotients that stand for slopes, in length scales.
pub(super) const PROBE: f64 = 0.05;
/// The share of the inputs' sizes that counts for f at the low end, and for g at the high end.
const WINDOW: f64 = 0.2;
/// A longer log is shortlisted to this many rows, or to twice as many as are wanted.
const SHORTLIST: usize = 4096;

pub(super) struct Candidate {
    /// Which of the pool's points is its state.
    pub(super) point: usize,
    pub(super) input: Vec<f64>,
    /// The station that it belongs to, or its row in the log.
    pub(super) origin: usize,
}

pub(super) struct Pool<'a> {
    /// What is known before any candidate is taken.
    pub(super) known: &'a [Posterior],
    /// Each station followed by a probe along each state, and then the candidates' states.
    pub(super) points: Vec<f64>,
    pub(super) candidates: Vec<Candidate>,
    /// The inputs that count for f, then for each gⱼ.
    pub(super) windows: Vec<Window>,
    /// Whether a candidate can be recorded again.
    pub(super) repeatable: bool,
    states: usize,
}

impl<'a> Pool<'a> {
    fn new(known: &'a [Posterior], route: &Route, windows: Vec<Window>, repeatable: bool) -> Self {
        let (states, mut points) = (route.scales.len(), Vec::new());
        for station in &route.stations {
            points.extend(&station.state);
            for (probed, scale) in route.scales.iter().enumerate() {
                points.extend(&station.state);
                let place = points.len() - states + probed;
                points[place] += PROBE * scale;
            }
        }
        Self { known, points, candidates: Vec::new(), windows, repeatable, states }
    }

    fn push(&mut self, state: &[f64], inputs: impl IntoIterator<Item = Vec<f64>>, origin: usize) {
        let point = self.points.len() / self.states;
        self.points.extend(state);
        self.candidates.extend(inputs.into_iter().map(|input| Candidate { point, input, origin }));
    }

    pub(super) fn state(&self, candidate: usize) -> &[f64] {
        &self.points[self.candidates[candidate].point * self.states..][..self.states]
    }

    /// Each site on the route with the input that the task needs there, with the least, and with
    /// corners of the box of inputs.
    pub(super) fn around(
        model: &'a Model,
        route: &Route,
        limits: &[InputLimit],
    ) -> Result<Self, ControlError> {
        // A size of input that lies this share of the way from the least allowed to the greatest.
        let size = |limit: &InputLimit, share: f64| {
            let (least, most) = (limit.clip(0.0).abs(), limit.low.abs().max(limit.high.abs()));
            least + share * (most - least)
        };
        let quiet: Vec<f64> = limits.iter().map(|limit| size(limit, WINDOW)).collect();
        let unlimited = vec![f64::INFINITY; limits.len()];
        let loud = limits
            .iter()
            .enumerate()
            .map(|(j, limit)| Window::for_g(j, size(limit, 1.0 - WINDOW), &unlimited));
        let windows =
            std::iter::once(Window::for_f(&quiet)).chain(loud).collect::<Result<_, _>>()?;
        let mut pool = Self::new(model.posteriors(), route, windows, true);
        for (site, (station, state)) in route.sites().enumerate() {
            // Ties go to the first candidate, so the signs take turns at being first.
            let corners = (site..site + 2 * limits.len().next_power_of_two()).map(|corner| {
                let signed = |(j, limit): (usize, &InputLimit)| {
                    if sign(corner, 2 * j + 1) > 0.0 { limit.high } else { limit.low }
                };
                limits.iter().enumerate().map(signed).collect()
            });
            let inputs = corners.chain([
                limits.iter().map(|limit| limit.clip(0.0)).collect(),
                station.input.clone(),
            ]);
            pool.push(&state, inputs, site / 3);
        }
        Ok(pool)
    }

    /// `count` rows that are uniform within the reach of the route and within the limits.
    pub(super) fn at_random(
        model: &'a Model,
        route: &Route,
        limits: &[InputLimit],
        count: usize,
        random: &mut ChaCha8Rng,
    ) -> Self {
        let mut pool = Self::new(model.posteriors(), route, Vec::new(), false);
        for _ in 0..count {
            let station = random.random_range(0..route.stations.len());
            let mut within = |size: &f64| size * random.random_range(-1.0..=1.0);
            let centre = route.stations[station].state.iter().zip(&route.reach);
            let state: Vec<f64> = centre.map(|(x, reach)| x + within(reach)).collect();
            pool.push(
                &state,
                [limits.iter().map(|limit| limit.centre() + within(&limit.radius())).collect()],
                station,
            );
        }
        pool
    }

    /// The rows of a log. Of a long one, half the shortlist is nearest the route and the rest is
    /// evenly spaced.
    pub(super) fn of_log(
        priors: &'a [Posterior],
        route: &Route,
        log: &Rows,
        wanted: usize,
    ) -> Result<Self, ControlError> {
        let mut pool =
            Self::new(priors, route, windows(log, GapSettings::default().window)?, false);
        let size = SHORTLIST.max(2 * wanted).min(log.len());
        let mut listed = vec![size == log.len(); log.len()];
        if size < log.len() {
            let each = size / (2 * route.stations.len());
            for station in &route.stations {
                let distances = log.iter().map(|(x, ..)| route.distance(x, &station.state));
                let mut rows: Vec<(f64, usize)> = distances.zip(0..).collect();
                let (nearest, ..) = rows.select_nth_unstable_by(each, |a, b| a.0.total_cmp(&b.0));
                nearest.iter().for_each(|&(_, row)| listed[row] = true);
            }
            (0..size / 2).for_each(|k| listed[k * log.len() / (size / 2)] = true);
        }
        for (row, (x, u, _)) in log.iter().enumerate().filter(|(row, _)| listed[*row]) {
            pool.push(x, [u.to_vec()], row);
        }
        Ok(pool)
    }
}
