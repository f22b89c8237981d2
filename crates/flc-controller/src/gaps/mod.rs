//! The ρ-gaps of a model for a task: along the reference, and as maps.

mod arm;
mod gauge;

use fill_distance::Demand;
use numerics::{Interval, check, dot};
use uniform_bounds::{JointBand, SeparateBands};

use crate::error::ControlError;
use crate::law::controller::Controller;
use crate::model::Model;
use crate::task::resolved::Task;

pub use arm::ArmGaps;
pub use gauge::Reading;
pub(crate) use gauge::{Gauge, windows};

/// The most instants in a profile, and the most nodes in a map.
const MAX_POINTS: f64 = (1 << 20) as f64;
/// Stands for an input or a tolerance with no finite value.
const HUGE: f64 = 1e40;

/// The free choices in Definition 2. The defaults are the paper's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GapSettings {
    /// M: how many rows a ball must hold.
    pub neighbours: usize,
    /// The share of the rows that count for each function: those with the smallest inputs for f,
    /// and those with the largest uⱼ for gⱼ.
    pub window: f64,
    /// Σχ: the share of the nominal decay of V that model errors may use up. The functions of a
    /// chain take equal parts.
    pub budget: f64,
}

impl Default for GapSettings {
    fn default() -> Self {
        Self { neighbours: 1, window: 0.1, budget: 0.5 }
    }
}

/// ρ = φ² − φ̄² for f and each gⱼ of each chain, with V = r²/2 and ξ = χ k<sub>c</sub> r².
///
/// Source: Lederer, Capone, Umlauft and Hirche (2020), Definition 2, corrected as in
/// [`fill_distance`]. A task with a tolerance asks nothing of smaller errors, so |r| is taken as at
/// least λⁿ⁻¹ times the tolerance.
///
/// Readings come chain after chain, and within a chain f first and then each gⱼ.
#[derive(Clone, Debug)]
pub struct Gaps<'a> {
    model: &'a Model,
    task: &'a Task,
    settings: GapSettings,
    gauges: Vec<Gauge>,
    /// β and γ for each gauge.
    bands: Vec<(f64, f64)>,
    domain: Vec<Interval>,
}

/// The gaps at evenly spaced instants on the reference.
#[derive(Clone, Debug, PartialEq)]
pub struct GapProfile {
    /// The instants.
    pub times: Vec<f64>,
    /// For each function, its reading at each instant.
    pub readings: Vec<Vec<Reading>>,
}

/// The gaps at one time, on a plane through the reference's state.
#[derive(Clone, Debug, PartialEq)]
pub struct GapMap {
    /// The time.
    pub time: f64,
    /// The two states that vary.
    pub axes: [usize; 2],
    /// The values that each takes.
    pub nodes: [Vec<f64>; 2],
    /// For each function, its reading at each node. The second axis varies fastest.
    pub readings: Vec<Vec<Reading>>,
}

impl<'a> Gaps<'a> {
    /// The gaps under a band that holds on the [`domain`](Self::domain) with the task's δ.
    pub fn new(
        model: &'a Model,
        task: &'a Task,
        settings: GapSettings,
    ) -> Result<Self, ControlError> {
        model.refuse_arm("the ρ-gap")?;
        task.check(model)?;
        for (name, value) in [("window", settings.window), ("budget", settings.budget)] {
            check::require(value > 0.0 && value <= 1.0, name, value, "above 0 and at most 1")?;
        }
        let domain = domain(model, task)?;
        let (mut gauges, mut bands) = (Vec::new(), Vec::new());
        for posterior in model.posteriors() {
            let band = JointBand::new(posterior, &domain, task.delta / model.chains() as f64)?;
            let (prior, rows) = (posterior.prior(), posterior.rows());
            for (component, window) in windows(rows, settings.window)?.iter().enumerate() {
                gauges.push(Gauge::new(prior, component, rows, window, settings.neighbours)?);
                bands.push((band.multiplier().powi(2), band.slack()[component]));
            }
        }
        Ok(Self { model, task, settings, gauges, bands, domain })
    }

    /// Takes β and γ from the paper's Lemma 1 instead, for a model with one chain.
    pub fn with_bands(self, bands: &SeparateBands) -> Result<Self, ControlError> {
        check::count("functions with a band", self.gauges.len(), bands.gammas().len())?;
        let bands = bands.gammas().iter().map(|&gamma| (bands.beta(), gamma)).collect();
        Ok(Self { bands, ..self })
    }

    /// A box around the data and the reference.
    pub fn domain(&self) -> &[Interval] {
        &self.domain
    }

    /// The readings at state `x` and time `t`.
    pub fn at(&self, t: f64, x: &[f64]) -> Result<Vec<Reading>, ControlError> {
        Ok(self.read([(t, x.to_vec())])?.concat())
    }

    /// The readings on the reference, at `count` instants from 0 to the task's duration.
    pub fn along_reference(&self, count: usize) -> Result<GapProfile, ControlError> {
        check::limit("points", count as f64, MAX_POINTS)?;
        let times = spaced(Interval::new(0.0, self.task.duration), count);
        let places = times.iter().map(|&t| (t, self.task.tracking.state(self.model.order(), t)));
        Ok(GapProfile { readings: self.read(places)?, times })
    }

    /// The readings at `time` on `count` × `count` nodes, with the states `axes` running over
    /// `ranges`. The other states are the reference's.
    pub fn map(
        &self,
        time: f64,
        axes: [usize; 2],
        ranges: [Interval; 2],
        count: usize,
    ) -> Result<GapMap, ControlError> {
        check::limit("points", (count as f64).powi(2), MAX_POINTS)?;
        let last = axes[0].max(axes[1]);
        let usable = axes[0] != axes[1] && last < self.model.states();
        check::require(usable, "axes", last as f64, "two different states of the model")?;
        let nodes = ranges.map(|range| spaced(range, count));
        let centre = self.task.tracking.state(self.model.order(), time);
        let places = (0..count * count).map(|node| {
            let mut x = centre.clone();
            (x[axes[0]], x[axes[1]]) = (nodes[0][node / count], nodes[1][node % count]);
            (time, x)
        });
        Ok(GapMap { readings: self.read(places)?, time, axes, nodes })
    }

    fn read(
        &self,
        places: impl IntoIterator<Item = (f64, Vec<f64>)>,
    ) -> Result<Vec<Vec<Reading>>, ControlError> {
        let mut controller = Controller::new(self.model, self.task.tracking.clone())?;
        let mut searchers: Vec<_> =
            self.gauges.iter().map(|gauge| gauge.coverage.tree().searcher()).collect();
        let mut readings = vec![Vec::new(); self.gauges.len()];
        for (t, x) in places {
            for (function, demand) in self.demands(&mut controller, t, &x)?.into_iter().enumerate()
            {
                let fill = searchers[function].fill_distance(&x, self.settings.neighbours)?;
                readings[function].push(self.gauges[function].read(fill, demand)?);
            }
        }
        Ok(readings)
    }

    /// What the controller asks of each function at one state and time.
    pub(crate) fn demands(
        &self,
        controller: &mut Controller<&Model>,
        t: f64,
        x: &[f64],
    ) -> Result<Vec<Demand>, ControlError> {
        let (chains, order) = (self.model.chains(), self.model.order());
        let desired = reference_state(self.model, self.task, t)?;
        let inputs = match controller.input(t, x) {
            Ok(inputs) => inputs.to_vec(),
            // Where μ_G is singular, no density of data on g is enough.
            Err(ControlError::NoInput { .. }) => vec![HUGE; chains],
            Err(fault) => return Err(fault),
        };
        let errors: Vec<f64> = x.iter().zip(desired).map(|(x, desired)| x - desired).collect();
        let share = self.settings.budget / (chains + 1) as f64;
        let demands = self.bands.iter().enumerate().map(|(function, &(beta, gamma))| {
            let (chain, component) = (function / (chains + 1), function % (chains + 1));
            let gains = self.task.tracking.gains[chain];
            let filter = gains.filter(order);
            let least = filter[0] * self.task.tolerance.get(chain).unwrap_or(&0.0);
            let filtered = dot(&filter, &errors[chain * order..]).abs().max(least);
            let factor = if component == 0 { 1.0 } else { inputs[component - 1].abs().min(HUGE) };
            Demand { tolerance: (share * gains.gain * filtered).min(HUGE), factor, beta, gamma }
        });
        Ok(demands.collect())
    }
}

pub(crate) fn reference_state(
    model: &Model,
    task: &Task,
    time: f64,
) -> Result<Vec<f64>, ControlError> {
    let state = task.tracking.state(model.order(), time);
    if state.iter().all(|x| x.abs() < HUGE) {
        Ok(state)
    } else {
        Err(ControlError::NoInput { time })
    }
}

/// The hull of the data and the reference, with a margin.
pub(crate) fn domain(model: &Model, task: &Task) -> Result<Vec<Interval>, ControlError> {
    let path = task.scattered_times(1024).map(|t| reference_state(model, task, t));
    let (path, first) = (path.collect::<Result<Vec<_>, _>>()?.concat(), &model.posteriors()[0]);
    let side = |state: usize| {
        let values = path.iter().chain(first.rows().x()).skip(state).step_by(model.states());
        let hull =
            values.map(|&x| Interval::point(x)).fold(Interval::point(path[state]), Interval::hull);
        let scale = first.prior().kernel().f().lengthscales()[state];
        hull.widened(if hull.width() > 0.0 { 0.1 * hull.width() } else { scale })
    };
    Ok((0..model.states()).map(side).collect())
}

fn spaced(range: Interval, count: usize) -> Vec<f64> {
    (0..count).map(|k| range.lo() + range.width() * k as f64 / (count - 1).max(1) as f64).collect()
}
