//! The paper's closed loop, on one draw of the noise.

use std::f64::consts::TAU;

use anyhow::Result;
use flc_controller::{
    Controller, GapProfile, GapSettings, Gaps, Model, Scenario, Task, TheoremTwo, Trajectory,
    certify, simulate,
};
use gp_core::unobserved;
use plants::PaperPlant;
use uniform_bounds::SeparateBands;

use crate::paper::{self, DISC};

pub(super) const DURATION: f64 = 30.0;
/// Instants in one period of the reference.
pub(super) const INSTANTS: usize = 629;

/// The paper's model on one draw of the noise.
pub(super) struct Draw {
    model: Model,
    bands: SeparateBands,
}

/// The closed loop on one draw.
pub(super) struct Study<'a> {
    pub(super) gaps: Gaps<'a>,
    /// Over one period.
    pub(super) profile: GapProfile,
    /// The radius (45) at the profile's instants.
    pub(super) radii: Vec<f64>,
    pub(super) run: Trajectory,
    /// The radius (45) at the run's instants and states.
    pub(super) run_radii: Vec<f64>,
    /// l_f² and l_g², which bring gaps into the paper's units.
    pub(super) units: [f64; 2],
}

impl Draw {
    pub(super) fn new(seed: u64) -> Result<Self> {
        let model = paper::model(seed)?;
        Ok(Self { bands: paper::bands(&model)?, model })
    }

    /// η, the largest α on X and on the reference, the largest radius there, and the certificate's.
    pub(super) fn condition(&self, task: &Task) -> Result<[f64; 5]> {
        let theorem = TheoremTwo::new(&self.model, &task.tracking, &self.bands)?;
        let on_disc =
            theorem.at(0.0, &paper::disc())?.iter().map(|at| at.alpha).fold(0.0, f64::max);
        let (mut alpha, mut radius) = (0.0f64, 0.0f64);
        for t in (0..INSTANTS).map(|k| TAU * k as f64 / (INSTANTS - 1) as f64) {
            let here = theorem.at(t, &task.tracking.state(2, t))?[0];
            (alpha, radius) = (alpha.max(here.alpha), radius.max(here.radius));
        }
        let task = Task { band: flc_controller::Band::Union, ..task.clone() };
        let certified = certify(&self.model, &task, &unobserved)?;
        let certified = certified.map_or(f64::INFINITY, |found| found.filtered_error[0]);
        Ok([theorem.eta(), on_disc, alpha, radius, certified])
    }
}

impl<'a> Study<'a> {
    pub(super) fn new(draw: &'a Draw, task: &'a Task) -> Result<Self> {
        let Draw { model, bands } = draw;
        let theorem = TheoremTwo::new(model, &task.tracking, bands)?;
        let gaps = Gaps::new(model, task, GapSettings::default())?.with_bands(bands)?;
        let profile = gaps.along_reference(INSTANTS)?;
        let radius = |t: f64, x: &[f64]| Ok(theorem.at(t, x)?[0].radius);
        let radii = profile.times.iter().map(|&t| radius(t, &task.tracking.state(2, t)));
        let from_rest =
            Scenario { initial_error: vec![0.0, -2.0], ..Scenario::new(DURATION, task.sampling) };
        let run =
            simulate(&PaperPlant, &mut Controller::new(model, task.tracking.clone())?, &from_rest)?;
        let run_radii = run.times.iter().zip(run.states.chunks(2)).map(|(&t, x)| radius(t, x));
        let kernels = model.posteriors()[0].prior().kernel().components();
        Ok(Self {
            radii: radii.collect::<Result<_>>()?,
            run_radii: run_radii.collect::<Result<_>>()?,
            units: [0, 1].map(|function| kernels[function].lengthscales()[0].powi(2)),
            gaps,
            profile,
            run,
        })
    }

    /// ρ_f or ρ_g at one of the profile's instants, in the states' units squared.
    pub(super) fn rho(&self, function: usize, instant: usize) -> f64 {
        self.units[function] * self.profile.readings[function][instant].gap.rho
    }

    /// The maps when the radius is largest and when it is smallest, in the second period.
    pub(super) fn snapshots(&self, count: usize) -> Result<[flc_controller::GapMap; 2]> {
        let side = numerics::Interval::new(-DISC, DISC);
        let map = |sign: f64| {
            let instant = peak(INSTANTS, |k| sign * self.radii[k]);
            self.gaps.map(TAU + self.profile.times[instant], [0, 1], [side; 2], count)
        };
        Ok([map(1.0)?, map(-1.0)?])
    }
}

/// The index of the largest value.
pub(super) fn peak(count: usize, value: impl Fn(usize) -> f64) -> usize {
    (0..count).max_by(|&a, &b| value(a).total_cmp(&value(b))).unwrap_or(0)
}
