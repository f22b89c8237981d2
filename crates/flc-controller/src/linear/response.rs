//! How one chain's outputs respond to the forcing d, to the sensor, to the start and to the log's residuals.

use numerics::{absolute_dot, check, dot};

use super::outputs::Outputs;
use super::quadrature::{Kicks, Mass};
use super::replay::{Extent, largest_residual, replay};
use super::ringing::{Jolt, Ringing};
use super::system::{Run, System};
use crate::code::rounding::Rounding;
use crate::error::ControlError;
use crate::model::MAX_ORDER;
use crate::pace::Pace;
use crate::task::conditions::{ChainConditions, Disturbance, gaussian_tail};
use crate::task::resolved::Task;

/// The most holds over which a response is followed.
pub(crate) const MAX_HOLDS: f64 = 1e7;
/// A response has died away once each hold adds this share of its sum.
const DEAD: f64 = 1e-15;
/// A bin is this many times narrower than its lag, so that their number grows only as a logarithm.
const BINS_PER_OCTAVE: usize = 12;
/// A cold start is over well within this many slices.
const EARLY_SLICES: usize = 32;

/// The part of the impulse response that reaches from `nearest` to `farthest` slices ago.
pub(crate) struct Bin {
    pub(crate) nearest: usize,
    pub(crate) farthest: usize,
    /// For each phase of a hold and each output, the area of its response to d over the bin.
    pub(crate) masses: Vec<Mass>,
}

/// Bounds on the sizes of the outputs. Each list has an entry for each output.
pub(crate) struct Response {
    pub(crate) bins: Vec<Bin>,
    /// The response to any d of size one.
    pub(crate) unit: Vec<f64>,
    /// The response to the errors of the sensor, and to the rounding.
    pub(crate) sensor: Vec<f64>,
    /// The response to the rounding in exported code, or zeros.
    pub(crate) rounding: Vec<f64>,
    /// The response to the replayed residuals, or zeros.
    pub(crate) replayed: Vec<f64>,
    pub(crate) ringing: Ringing,
    /// The most that the replayed residuals can have moved the push by, on each of the first slices.
    early_pushes: Vec<f64>,
    /// The response to the initial error on each slice. The last holds for all later slices.
    free: Vec<Vec<f64>>,
}

/// The holds that a task lasts, and how many of them make a slice.
#[derive(Clone, Copy)]
pub(crate) struct Slicing {
    pub(crate) holds: usize,
    pub(crate) per_slice: usize,
}

impl Response {
    /// The loop must be stable.
    pub(crate) fn new(
        system: &System,
        conditions: &ChainConditions,
        jolt: Option<Jolt>,
        extent: Extent,
        task: &Task,
        slicing: Slicing,
        pace: &Pace,
    ) -> Result<Self, ControlError> {
        let follower = Follower { system, slicing, pace };
        let bins = follower.bins()?;
        let by_phase =
            (0..bins[0].masses.len()).map(|at| bins.iter().map(|bin| bin.masses[at].total).sum());
        let unit = system.outputs.largest(by_phase);
        let mut initial_error = conditions.initial_error.clone();
        jolt.into_iter().for_each(|jolt| jolt.displace(&mut initial_error));
        let mut response = Self {
            sensor: if system.is_sampled {
                follower.sensor(conditions, gaussian_tail(slicing.holds as f64, task.delta))?
            } else {
                continuous_sensor(system, &conditions.misreading, &unit)
            },
            replayed: match &conditions.disturbance {
                Disturbance::Replayed(residuals) => replay(system, residuals, extent, task, pace)?,
                Disturbance::Within(_) => vec![0.0; system.outputs.count()],
            },
            free: follower.free(&initial_error)?,
            ringing: jolt.map(|jolt| jolt.ringing(system, slicing.per_slice)).unwrap_or_default(),
            rounding: vec![0.0; system.outputs.count()],
            early_pushes: Vec::new(),
            bins,
            unit,
        };
        if let Disturbance::Replayed(residuals) = &conditions.disturbance {
            let largest = largest_residual(residuals, task).max(response.covered_by_replay());
            response.early_pushes = response.early_pushes(largest, system.outputs);
        }
        Ok(response)
    }

    /// The first inputs, which make up for the cold start, are computed before a disturbance has had time
    /// to show. So they answer no more of it than any w up to `largest` would give by then.
    fn early_pushes(&self, largest: f64, outputs: Outputs) -> Vec<f64> {
        let push = outputs.push();
        let by_slice = |slice: usize| {
            let bins = || self.bins.iter().filter(|bin| bin.nearest <= slice);
            let area = |at: usize| bins().map(|bin| bin.masses[at].total).sum();
            largest * outputs.largest((0..self.bins[0].masses.len()).map(area))[push]
        };
        (0..EARLY_SLICES).map(by_slice).take_while(|&size| size < self.replayed[push]).collect()
    }

    /// The response of the push that the law gives to the replayed residuals, during a slice.
    pub(crate) fn replayed_push(&self, slice: usize, outputs: Outputs) -> f64 {
        self.early_pushes.get(slice).copied().unwrap_or(self.replayed[outputs.push()])
    }

    /// Makes the bounds hold for exported code, whose linear part has this `rounding`.
    pub(crate) fn add_rounding(
        &mut self,
        system: &System,
        rounding: &Rounding,
        slicing: Slicing,
        pace: &Pace,
    ) -> Result<(), ControlError> {
        self.rounding = Follower { system, slicing, pace }.rounding(rounding)?;
        self.sensor.iter_mut().zip(&self.rounding).for_each(|(sum, size)| *sum += size);
        Ok(())
    }

    /// The response to the initial error during a slice.
    pub(crate) fn free(&self, slice: usize) -> &[f64] {
        &self.free[slice.min(self.free.len() - 1)]
    }

    /// The largest size of d, whatever its course, that the replayed residuals cover on every output.
    pub(crate) fn covered_by_replay(&self) -> f64 {
        let moved = self.replayed.iter().zip(&self.unit).filter(|(_, unit)| **unit > 0.0);
        moved.map(|(replayed, unit)| replayed / unit).reduce(f64::min).unwrap_or(0.0)
    }
}

/// A misreading ε acts as the forcing −K·ε, and is itself part of W and z.
fn continuous_sensor(system: &System, misreading: &[f64], unit: &[f64]) -> Vec<f64> {
    let outputs = system.outputs;
    let forcing = dot(&system.law.gains.feedback(outputs.order), misreading);
    let mut sizes: Vec<f64> = unit.iter().map(|unit| unit * forcing).collect();
    sizes[outputs.push()] += forcing;
    for direct in [outputs.estimates(), outputs.mismatches()] {
        sizes[direct].iter_mut().zip(misreading).for_each(|(size, error)| *size += error);
    }
    sizes
}

struct Follower<'a> {
    system: &'a System<'a>,
    slicing: Slicing,
    pace: &'a Pace<'a>,
}

impl<'a> Follower<'a> {
    /// Calls `visit` with each hold from `first` on, until the task ends or the sizes that it writes
    /// for each phase and output have died away. Returns their sums.
    fn follow(
        &self,
        first: usize,
        mut visit: impl FnMut(usize, &mut [f64]),
    ) -> Result<Vec<f64>, ControlError> {
        let System { whole, clock, outputs, .. } = self.system;
        let mut sizes = vec![0.0; whole.views.rows().len()];
        let (mut sums, mut quiet) = (sizes.clone(), 0);
        for hold in first..self.slicing.holds {
            self.pace.step(hold, self.slicing.holds, 0.1)?;
            check::limit("steps of the loop's response", hold as f64, MAX_HOLDS)
                .map_err(|fault| ControlError::setting("gain", fault))?;
            sizes.fill(0.0);
            visit(hold, &mut sizes);
            sums.iter_mut().zip(&sizes).for_each(|(sum, size)| *sum += size);
            let is_dead = sizes.iter().zip(&sums).all(|(size, sum)| *size <= DEAD * sum);
            quiet = if is_dead { quiet + 1 } else { 0 };
            // Whatever the law still remembers shows in the outputs within this many holds.
            if quiet > clock.queued + outputs.count() {
                break;
            }
        }
        Ok(sums)
    }

    /// A run at t = 0 with an error in one state.
    fn displaced(&self, state: usize, size: f64) -> Run<'a> {
        let mut run = self.system.started_cold(&vec![0.0; self.system.clock.queued + 1]);
        run.state[state] = size;
        run
    }

    /// The forcing in a hold reaches later holds through the state at the next sample if it comes
    /// before that, and otherwise through the state at the start of the next hold.
    fn bins(&self) -> Result<Vec<Bin>, ControlError> {
        let (system, per_slice) = (self.system, self.slicing.per_slice);
        let (clock, order, count) = (system.clock, system.outputs.order, system.outputs.count());
        let from_sample = (0..order).map(|state| {
            let mut run = self.displaced(state, 1.0);
            run.memory.started = true;
            run.advance(&[]);
            run
        });
        let from_start = (0..order).map(|state| {
            let mut run = system.at_rest();
            run.state[state] = 1.0;
            run
        });
        let mut routes: Vec<(Kicks, Vec<Run>)> =
            vec![(Kicks::new(system, clock.period - clock.remainder), from_sample.collect())];
        if clock.remainder > 0.0 {
            routes.push((Kicks::new(system, clock.remainder), from_start.collect()));
        }

        let mut bins = vec![Bin { nearest: 0, farthest: 0, masses: self.own_hold() }];
        let mut weights = vec![[0.0; MAX_ORDER]; bins[0].masses.len()];
        let (mut bends, mut masses) = (vec![0.0; count], bins[0].masses.clone());
        let sums = self.follow(1, |lag, sizes| {
            masses.fill(Mass::default());
            bends.fill(0.0);
            for (kicks, runs) in &mut routes {
                for (state, run) in runs.iter_mut().enumerate() {
                    weights
                        .iter_mut()
                        .zip(run.at_phases())
                        .for_each(|(row, value)| row[state] = value);
                    let bent = bends.iter_mut().zip(run.bends());
                    bent.for_each(|(sum, bend)| *sum += bend * kicks.areas[state]);
                    run.advance(&[]);
                }
                let rows = masses.iter_mut().zip(&weights);
                rows.for_each(|(mass, row)| *mass = *mass + kicks.mass(&row[..order]));
            }
            for ((mass, size), &bend) in masses.iter_mut().zip(sizes).zip(bends.iter().cycle()) {
                *mass = *mass + Mass::unsigned(bend);
                *size = mass.total;
            }
            match bins.last_mut() {
                Some(bin) if lag <= bin.farthest * per_slice => {
                    bin.masses.iter_mut().zip(&masses).for_each(|(sum, &mass)| *sum = *sum + mass);
                }
                _ => {
                    let edge = (lag - 1) / per_slice;
                    let farthest = edge + 1 + edge / BINS_PER_OCTAVE;
                    bins.push(Bin { nearest: lag / per_slice, farthest, masses: masses.clone() });
                }
            }
        })?;
        // The holds that weren't followed, at the size where the response was left.
        let masses = sums.iter().map(|sum| Mass::unsigned(sum * DEAD * MAX_HOLDS)).collect();
        bins.push(Bin { nearest: 1, farthest: usize::MAX, masses });
        Ok(bins)
    }

    /// What the forcing does within its own hold, before any sample can answer it.
    fn own_hold(&self) -> Vec<Mass> {
        let System { views, parts, clock, outputs, .. } = self.system;
        let (part, whole) = (clock.period / *parts as f64, Kicks::new(self.system, clock.period));
        let at_phase = |phase: usize| {
            let kicks = Kicks::new(self.system, phase as f64 * part);
            let mass = |view: &[f64]| {
                let view = &view[..outputs.order];
                kicks.mass(view)
                    + Mass::unsigned(absolute_dot(view, &whole.steepest) * part * part / 8.0)
            };
            views.rows().map(mass).collect::<Vec<_>>()
        };
        (0..=*parts).flat_map(at_phase).collect()
    }

    /// Misreadings count through the absolute response to one sample's, and white noise through
    /// `tail` deviations of its own response.
    fn sensor(&self, conditions: &ChainConditions, tail: f64) -> Result<Vec<f64>, ControlError> {
        let outputs = self.system.outputs;
        let mut by_phase = vec![0.0; self.system.whole.views.rows().len()];
        for (state, &misreading) in conditions.misreading.iter().enumerate() {
            let noise = tail * conditions.noise_sd;
            if misreading + noise == 0.0 {
                continue;
            }
            let misread = |mut run: Run<'a>| {
                run.advance(
                    &(0..=state).map(|index| f64::from(index == state)).collect::<Vec<_>>(),
                );
                run
            };
            // The observer takes its first sample as it is, so that one has a response of its own.
            let mut runs = [self.system.at_rest(), self.displaced(0, 0.0)].map(misread);
            let (mut sums, mut squares) = (vec![0.0; by_phase.len()], vec![0.0; by_phase.len()]);
            let (mut worst, mut sizes) = (vec![0.0_f64; by_phase.len()], [Vec::new(), Vec::new()]);
            let count = outputs.count();
            self.follow(1, |_, both| {
                for (run, sizes) in runs.iter_mut().zip(&mut sizes) {
                    sizes.clear();
                    sizes.extend(run.at_phases().map(f64::abs));
                    for (output, bend) in run.bends().enumerate() {
                        sizes.iter_mut().skip(output).step_by(count).for_each(|size| *size += bend);
                    }
                    run.advance(&[]);
                }
                for (at, (&later, &first)) in sizes[0].iter().zip(&sizes[1]).enumerate() {
                    let deviation = (squares[at] + first * first).sqrt();
                    worst[at] = worst[at].max(misreading * (sums[at] + first) + noise * deviation);
                    (sums[at], squares[at]) = (sums[at] + later, squares[at] + later * later);
                    both[at] = later + first;
                }
            })?;
            by_phase.iter_mut().zip(worst).for_each(|(total, worst)| *total += worst);
        }
        Ok(outputs.largest(by_phase))
    }

    /// Each rounding may take any course, so it counts through its absolute response.
    fn rounding(&self, rounding: &Rounding) -> Result<Vec<f64>, ControlError> {
        let outputs = self.system.outputs;
        let mut runs = vec![(self.system.at_rest(), rounding.push)];
        runs[0].0.advance_with(&[], 1.0);
        for (state, &size) in rounding.estimates.iter().enumerate() {
            let mut run = self.system.at_rest();
            run.memory.known[state].0[0] = 1.0;
            runs.push((run, size));
        }
        let mut sizes = self.follow(1, |_, sizes| {
            for (run, size) in &mut runs {
                let ranges = sizes.iter_mut().zip(run.ranges());
                ranges.for_each(|(sum, range)| *sum += *size * range.magnitude());
                run.advance(&[]);
            }
        })?;
        let misread = ChainConditions {
            disturbance: Disturbance::Within(0.0),
            misreading: vec![rounding.misreading],
            noise_sd: 0.0,
            initial_error: Vec::new(),
        };
        for (size, misread) in sizes.iter_mut().zip(self.sensor(&misread, 0.0)?) {
            *size = *size * (1.0 + DEAD * MAX_HOLDS) + misread;
        }
        for direct in [outputs.estimates(), outputs.mismatches()] {
            sizes[direct].iter_mut().zip(&rounding.states).for_each(|(size, error)| *size += error);
        }
        Ok(outputs.largest(sizes))
    }

    fn free(&self, initial_error: &[f64]) -> Result<Vec<Vec<f64>>, ControlError> {
        let count = self.system.outputs.count();
        let displaced = initial_error.iter().enumerate().filter(|(_, size)| **size > 0.0);
        let mut runs: Vec<Run> =
            displaced.map(|(state, &size)| self.displaced(state, size)).collect();
        let mut free = vec![vec![0.0; count]];
        self.follow(0, |hold, sizes| {
            for run in &mut runs {
                sizes
                    .iter_mut()
                    .zip(run.ranges())
                    .for_each(|(sum, range)| *sum += range.magnitude());
                run.advance(&[]);
            }
            free.resize_with(hold / self.slicing.per_slice + 1, || vec![0.0; count]);
            let slice = free[hold / self.slicing.per_slice].iter_mut();
            slice.zip(&*sizes).for_each(|(most, size)| *most = size.max(*most));
        })?;
        // A response that died within a slice mustn't leave that slice's size to all later ones.
        let peaks = self.system.outputs.largest(free.iter().flatten().copied());
        free.push(peaks.iter().map(|peak| peak * DEAD * MAX_HOLDS).collect());
        Ok(free)
    }
}
