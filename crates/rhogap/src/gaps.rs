//! Where a task lacks data: the ρ-gaps along its reference, and as maps.

use std::fmt;

use flc_controller::{GapMap, GapProfile, GapSettings, Gaps, Reading, Task};
use serde::{Deserialize, Serialize};

use crate::columns::numbered;
use crate::text::{list, short};
use crate::{Columns, Error, Fit, TaskSettings};

const INSTANTS: usize = 401;
/// The nodes along each side of a map.
const NODES: usize = 81;

/// How gaps are measured, and which maps are made.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct GapOptions {
    /// The free choices in the gap's definition.
    pub definition: GapSettings,
    /// The time of the maps. By default each function's is at its widest gap.
    pub at: Option<f64>,
    /// The two states that the maps vary, counted from 1. By default the first two of each chain.
    pub axes: Option<[usize; 2]>,
}

/// The gaps of f and of each g, chain after chain. Distances are in each function's length scales.
#[derive(Clone, Debug)]
pub struct GapSurvey {
    pub(crate) task: Task,
    pub(crate) order: usize,
    /// `f` and `g`, or with several chains `f_I` and `g_I_J`.
    pub functions: Vec<String>,
    /// The gaps along the reference.
    pub profile: GapProfile,
    /// A map for each function, which holds the others' readings too. None if there is one state.
    pub maps: Vec<GapMap>,
}

impl Fit {
    /// The ρ-gaps for a task. Of its conditions, only the tolerance and δ matter.
    ///
    /// A model with a URDF has [`arm_gaps`](Self::arm_gaps) instead.
    pub fn gaps(&self, settings: &TaskSettings, options: &GapOptions) -> Result<GapSurvey, Error> {
        self.gaps_of(self.continuous_task(settings)?, options)
    }

    pub(crate) fn gaps_of(&self, task: Task, options: &GapOptions) -> Result<GapSurvey, Error> {
        let model = self.model()?;
        let (chains, order, states) = (model.chains(), model.order(), model.states());
        options.check(states, task.duration)?;
        let gaps = Gaps::new(&model, &task, options.definition)?;
        let profile = gaps.along_reference(INSTANTS)?;
        let (mut functions, mut maps) = (Vec::new(), Vec::new());
        for (function, readings) in profile.readings.iter().enumerate() {
            let (chain, component) = (function / (chains + 1), function % (chains + 1));
            functions.push(match (chains, component) {
                (1, _) => ["f", "g"][component].to_owned(),
                (_, 0) => format!("f_{}", chain + 1),
                _ => format!("g_{}_{component}", chain + 1),
            });
            if states > 1 {
                let own = [chain * order, (chain * order + 1) % states];
                let axes = options.axes.map_or(own, |axes| axes.map(|axis| axis - 1));
                let time = options.at.unwrap_or(profile.times[widest(readings)]);
                maps.push(gaps.map(time, axes, axes.map(|axis| gaps.domain()[axis]), NODES)?);
            }
        }
        Ok(GapSurvey { task, order, functions, profile, maps })
    }
}

impl GapOptions {
    fn check(&self, states: usize, duration: f64) -> Result<(), Error> {
        let usable = |[a, b]: [usize; 2]| a != b && a.min(b) >= 1 && a.max(b) <= states;
        if !self.axes.is_none_or(usable) {
            Err(Error::setting("axes", format!("give two different states from 1 to {states}")))
        } else if !self.at.is_none_or(|time| (0.0..=duration).contains(&time)) {
            Err(Error::setting("at", format!("give a time from 0 to {duration}")))
        } else if self.definition.neighbours == 0 {
            Err(Error::setting("neighbours", "it must be at least 1"))
        } else if !(self.definition.window > 0.0 && self.definition.window <= 1.0) {
            Err(Error::setting("window", "it must be above 0 and at most 1"))
        } else {
            Ok(())
        }
    }
}

/// The first instant of the widest gap.
fn widest(readings: &[Reading]) -> usize {
    let rho = |instant: &usize| readings[*instant].gap.rho;
    (0..readings.len()).rev().max_by(|a, b| rho(a).total_cmp(&rho(b))).unwrap_or(0)
}

/// What `rhogap gaps --json` prints.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct GapSummary {
    /// The instants on the reference.
    pub times_s: Vec<f64>,
    /// The gaps of f and of each g, chain after chain.
    pub functions: Vec<FunctionGaps>,
}

/// One function's gaps, at each instant on the reference.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FunctionGaps {
    /// `f` or `g`, or with several chains `f_I` or `g_I_J`.
    pub name: String,
    /// Where its gap is widest.
    pub widest: WidestGap,
    /// The gap ρ. Data suffices where it is at most θ.
    #[serde(with = "numerics::spelling")]
    pub rho: Vec<f64>,
    /// The threshold θ.
    #[serde(with = "numerics::spelling")]
    pub theta: Vec<f64>,
    /// The distance to the rows that count, in length scales.
    #[serde(with = "numerics::spelling")]
    pub fill_distance: Vec<f64>,
}

/// The place on the reference where a function lacks data most.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct WidestGap {
    /// When the reference is there.
    pub time_s: f64,
    /// Its state then.
    pub state: Vec<f64>,
    /// The gap.
    #[serde(with = "numerics::spelling")]
    pub rho: f64,
}

impl GapSurvey {
    /// The time, the reference's state and the reading where a function's gap is widest.
    pub(crate) fn widest(&self, function: usize) -> (f64, Vec<f64>, Reading) {
        let readings = &self.profile.readings[function];
        let (time, reading) = (self.profile.times[widest(readings)], readings[widest(readings)]);
        (time, self.task.tracking.state(self.order, time), reading)
    }

    /// What `rhogap gaps --json` prints.
    pub fn summary(&self) -> GapSummary {
        let function = |(index, name): (usize, &String)| {
            let (time_s, state, reading) = self.widest(index);
            let series =
                |read: fn(&Reading) -> f64| self.profile.readings[index].iter().map(read).collect();
            FunctionGaps {
                name: name.clone(),
                widest: WidestGap { time_s, state, rho: reading.gap.rho },
                rho: series(|reading| reading.gap.rho),
                theta: series(|reading| reading.gap.theta),
                fill_distance: series(|reading| reading.fill_distance),
            }
        };
        let functions = self.functions.iter().enumerate().map(function).collect();
        GapSummary { times_s: self.profile.times.clone(), functions }
    }

    /// The maps as columns and values, row by row: the time, the state, and every function's ρ.
    pub fn map_table(&self) -> Columns {
        let (mut values, states) = (Vec::new(), self.order * self.task.tracking.gains.len());
        let is_new = |&(index, map): &(usize, &GapMap)| !self.maps[..index].contains(map);
        for (_, map) in self.maps.iter().enumerate().filter(is_new) {
            let mut state = self.task.tracking.state(self.order, map.time);
            for node in 0..NODES * NODES {
                state[map.axes[0]] = map.nodes[0][node / NODES];
                state[map.axes[1]] = map.nodes[1][node % NODES];
                values.push(map.time);
                values.extend(&state);
                values.extend(map.readings.iter().map(|readings| readings[node].gap.rho));
            }
        }
        let columns = std::iter::once("t".to_owned())
            .chain(numbered("x", states))
            .chain(self.functions.iter().map(|name| format!("rho_{name}")));
        (columns.collect(), values)
    }

    /// Where each function's gap is widest, a sentence each.
    pub(crate) fn sentences(&self) -> Vec<String> {
        let sentence = |(index, name): (usize, &String)| {
            let (time, state, Reading { fill_distance, gap, .. }) = self.widest(index);
            if self.profile.readings[index].iter().all(|reading| reading.gap.suffices()) {
                format!("{name}: the data suffices all along the reference.")
            } else if fill_distance.is_infinite() {
                format!("{name}: too few rows have the inputs that reveal it.")
            } else {
                format!(
                    "{name}: the gap is widest at t = {}, x = ({}), with ρ = {}. Rows with {} are \
                     {} length scales away.",
                    short(time),
                    list(&state),
                    short(gap.rho),
                    if name.starts_with('f') { "small inputs" } else { "a large input" },
                    short(fill_distance)
                )
            }
        };
        self.functions.iter().enumerate().map(sentence).collect()
    }
}

impl fmt::Display for GapSurvey {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.sentences().join("\n"))
    }
}
