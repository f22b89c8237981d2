//! All that a march needs of a task, whatever the band.

use std::sync::Arc;

use numerics::dot;

use super::spans::Spans;
use super::timeline::Timeline;
use crate::code::program::Program;
use crate::error::ControlError;
use crate::law::design::{Design, OnReference};
use crate::linear::replay::Extent;
use crate::linear::response::Response;
use crate::linear::ringing::Jolt;
use crate::linear::system::System;
use crate::model::Model;
use crate::pace::Pace;
use crate::task::conditions::{ChainConditions, Conditions};
use crate::task::resolved::Task;

pub(crate) struct ClosedLoop<'a> {
    pub(crate) model: &'a Model,
    pub(crate) conditions: Conditions<'a>,
    pub(crate) design: Design,
    pub(crate) timeline: Timeline,
    /// For an arm, which has these in place of a lattice.
    pub(crate) spans: Option<Spans>,
    /// For each chain, once [`respond`](Self::respond) has been called.
    pub(crate) responses: Vec<Response>,
    /// For each chain, the most by which its reference misses the points that it was made from.
    pub(super) misses: Vec<f64>,
    /// The exported code that runs in place of the law, if any. It must have the same design.
    pub(crate) code: Option<Arc<Program>>,
}

impl<'a> ClosedLoop<'a> {
    /// `pace` is the reference's, as for [`Timeline::new`].
    pub(crate) fn new(
        model: &'a Model,
        task: &Task,
        design: Design,
        pace: f64,
    ) -> Result<Self, ControlError> {
        let timeline = Timeline::new(task, &design, pace)?;
        Ok(Self {
            model,
            conditions: Conditions::new(model, task)?,
            spans: model.arm().map(|arm| Spans::new(arm, &timeline, task.delta)),
            timeline,
            design,
            responses: Vec::new(),
            misses: task.tracking.references.iter().map(|reference| reference.miss()).collect(),
            code: None,
        })
    }

    /// Finds the responses. The loop must be stable.
    pub(crate) fn respond(
        &mut self,
        extent: Extent,
        task: &Task,
        pace: &Pace,
    ) -> Result<(), ControlError> {
        let (systems, slicing) = (self.systems(), self.timeline.slicing);
        let start = OnReference::new(self.model, &task.tracking, 0.0)?;
        let respond = |(chain, acting): (usize, &ChainConditions)| {
            // A reference that is undefined at the start is refused for that.
            let needed = start.as_ref().map_or(0.0, |start| start.demand[chain].abs());
            let feedback = task.tracking.gains[chain].feedback(self.model.order());
            let step = needed + dot(&feedback, &acting.initial_error);
            let jolt = self.conditions.rigid_below.map(|lowest_hz| Jolt { step, lowest_hz });
            Response::new(&systems[chain], acting, jolt, extent, task, slicing, pace)
        };
        let found = self.conditions.chains.iter().enumerate().map(respond);
        let mut responses: Vec<Response> = found.collect::<Result<_, _>>()?;
        let roundings = self.code.iter().flat_map(|code| &code.roundings);
        for ((response, system), rounding) in responses.iter_mut().zip(&systems).zip(roundings) {
            response.add_rounding(system, rounding, slicing, pace)?;
        }
        self.responses = responses;
        Ok(())
    }

    pub(super) fn systems(&self) -> Vec<System<'_>> {
        let (clock, is_sampled) = (self.timeline.clock, self.design.clock.is_some());
        self.design.laws.iter().map(|law| System::new(law, clock, is_sampled)).collect()
    }
}
