//! All the numbers in the exported code, with the bounds on their errors.

use formulas::Precision;
use numerics::{Interval, check};

use super::arm::ArmCopy;
use super::mean::{MeanCopy, Need};
use super::rounding::{Ceilings, LinearPart, Rounding};
use super::schedule::{Sampler, Schedule};
use super::track::Track;
use crate::error::ControlError;
use crate::law::clock::Clock;
use crate::law::design::Design;
use crate::model::Model;
use crate::task::conditions::{Conditions, gaussian_tail};
use crate::task::resolved::Task;

/// The ceilings, and the box of the mean's copy, are this many times the sizes that are expected.
const ROOM: f64 = 4.0;
/// A position's error is expected to be at least this many roundings of the position.
const LEAST_ROUNDINGS: f64 = 50.0;
/// No range is narrower than this share of its size, so that rounding its centre doesn't move it.
const NARROWEST: f64 = 1e-3;
/// The copy's error is sought to this share of the forcing, in single precision and in double.
const COPY_SHARES: [f64; 2] = [2e-3, 2e-4];
/// The most numbers in a reference's tables.
const MAX_NUMBERS: f64 = 1e6;

/// What the loop is expected to do. It sets resolutions and ceilings, and no bound's validity depends on it.
pub(crate) struct Expected {
    /// For each state, the size of its error, true or estimated.
    pub(crate) errors: Vec<f64>,
    /// For each chain, the size of its push.
    pub(crate) pushes: Vec<f64>,
    /// For each chain, a rough size of d.
    pub(crate) forcing: Vec<f64>,
    /// For f and each input, a rough size of what multiplies it.
    pub(crate) weights: Vec<f64>,
}

#[derive(Clone, Debug)]
pub(crate) struct Program {
    pub(crate) precision: Precision,
    pub(crate) design: Design,
    pub(crate) clock: Clock,
    /// How many samples are taken within the task.
    pub(crate) samples: usize,
    /// For each chain.
    pub(crate) schedules: Vec<Schedule>,
    /// For each chain.
    pub(crate) roundings: Vec<Rounding>,
    /// For each input, the value that the mean counts it from.
    pub(crate) origins: Vec<f64>,
    pub(crate) inversion: Inversion,
}

/// How the code gets from the demands to the inputs.
#[derive(Clone, Debug)]
pub(crate) enum Inversion {
    Mean(MeanCopy),
    Arm(ArmCopy),
}

impl Program {
    /// The `design` must be the task's, and have an observer.
    pub(crate) fn new(
        model: &Model,
        task: &Task,
        design: Design,
        expected: &Expected,
        precision: Precision,
    ) -> Result<Self, ControlError> {
        let clock = design.clock.ok_or(ControlError::TakesState)?;
        let (samples, order) = (clock.samples(task.duration), model.order());
        let sampler = Sampler { task, design: &design, clock, precision };
        let chains = expected.forcing.iter().enumerate();
        let schedules: Vec<_> =
            chains.map(|(chain, &size)| sampler.schedule(chain, size)).collect();
        let tracks = schedules.iter().flat_map(|of| of.aimed.iter().chain([&of.measured]));
        let numbers = tracks.map(Track::numbers).sum::<usize>() as f64;
        check::limit("numbers in the reference's tables", numbers, MAX_NUMBERS)
            .map_err(|fault| ControlError::setting("duration", fault))?;

        let (conditions, tail) =
            (Conditions::new(model, task)?, gaussian_tail(samples as f64, task.delta));
        let (mut errors, mut ranges, mut roundings) = (Vec::new(), Vec::new(), Vec::new());
        for (chain, (law, schedule)) in design.laws.iter().zip(&schedules).enumerate() {
            let position = LEAST_ROUNDINGS * precision.unit() * schedule.measured.range.magnitude();
            let least = |derivative: usize| position * law.fastest_rate().powi(derivative as i32);
            for (derivative, aimed) in schedule.aimed[..order].iter().enumerate() {
                let error = expected.errors[chain * order + derivative].max(least(derivative));
                let range =
                    aimed.range.hull(reference_range(task, order, chain * order + derivative));
                ranges.push(range.widened(
                    ROOM * error + NARROWEST * range.magnitude() + precision.tiny().sqrt(),
                ));
                errors.push(error);
            }
            let acting = &conditions.chains[chain];
            let ceilings = Ceilings {
                position: ROOM * errors[chain * order],
                // Twice the tail leaves a chance of about δ⁴.
                sensor: acting.misreading[0] + 2.0 * tail * acting.noise_sd,
                push: ROOM * expected.pushes[chain].max(least(order)),
            };
            let cold_pushes = &design.cold_pushes[chain];
            let linear = LinearPart { law, cold_pushes, schedule, clock, samples, precision };
            roundings.push(linear.rounding(ceilings).ok_or(ControlError::TakesState)?);
        }

        let share = COPY_SHARES[usize::from(precision == Precision::Double)];
        let of_chain =
            |forcing| expected.weights.iter().map(move |weight| share * forcing / weight);
        let goals: Vec<f64> = expected.forcing.iter().flat_map(of_chain).collect();
        let origins = (0..model.chains()).map(|input| model.input_origin(input)).collect();
        let need = Need { errors: &errors, ranges: &ranges, goals: &goals };
        let inversion = match model.arm() {
            Some(arm) => Inversion::Arm(ArmCopy::new(arm, &sampler)),
            None => Inversion::Mean(MeanCopy::new(model, &sampler, &need)?),
        };
        Ok(Self { precision, design, clock, samples, schedules, roundings, origins, inversion })
    }
}

/// About the range of one state of the reference. It also has the start, which no input is computed for.
fn reference_range(task: &Task, order: usize, state: usize) -> Interval {
    const INSTANTS: usize = 1024;
    let values = task.scattered_times(INSTANTS).map(|time| task.tracking.state(order, time)[state]);
    let defined = values.filter(|value| value.is_finite()).map(Interval::point);
    defined.reduce(Interval::hull).unwrap_or(Interval::ZERO)
}
