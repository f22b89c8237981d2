//! A run that passes the advised rows, for a plant that can't be placed at will.

use std::f64::consts::TAU;

use numerics::dot;

use super::plan::{NewRow, Survey, Sweep, Tone};
use super::route::{Dynamics, Route, largest, largest_inputs, sign};
use crate::certificate::refusal::Outcome;
use crate::error::ControlError;
use crate::gaps::reference_state;
use crate::model::Model;
use crate::task::resolved::Task;

/// The instants at which a run's inputs are checked.
const CHECKS: usize = 2048;
/// The share of the room between the task's input and the limit that the run plans to use. The
/// rest is for the model's errors.
const ROOM: f64 = 0.9;
/// The wobble's part of that.
const WOBBLE_ROOM: f64 = 0.6;
/// The wobbles that are tried for each chain.
const WOBBLES: usize = 96;

pub(super) struct Planner<'a> {
    pub(super) model: &'a Model,
    pub(super) task: &'a Task,
    pub(super) route: &'a Route,
}

impl Planner<'_> {
    /// `None` if the reference alone needs an input at the limit, or has no input at all.
    pub(super) fn plan(
        &self,
        survey: &Survey,
        advised: &[NewRow],
        expect: impl Fn(&[NewRow]) -> Result<Outcome, ControlError>,
    ) -> Result<Option<Sweep>, ControlError> {
        let limits = &self.radii();
        let needed = self.swings(&self.run(&[], &[], CHECKS)?);
        if needed.iter().zip(limits).any(|(needed, limit)| needed >= limit) {
            return Ok(None);
        }
        let ceilings = |share: f64| -> Vec<f64> {
            needed.iter().zip(limits).map(|(u, limit)| u + share * ROOM * (limit - u)).collect()
        };
        let dither = self.loudest_dither(survey.bandwidth_hz)?;
        let room: Vec<f64> =
            ceilings(WOBBLE_ROOM).iter().zip(&needed).map(|(top, u)| top - u).collect();
        let wobble = self.closest_wobble(advised, &room, 0.3 * dither[0].rate);
        let wobble =
            self.quieten(wobble, &ceilings(WOBBLE_ROOM), |tones| self.run(tones, &[], CHECKS))?;
        let dither =
            self.quieten(dither, &ceilings(1.0), |tones| self.run(&wobble, tones, CHECKS))?;
        let mut run = self.run(&wobble, &dither, CHECKS)?;
        run.iter_mut().for_each(|row| self.model.add_origins(&mut row.input));
        let passed: Vec<f64> = run.iter().flat_map(|row| &row.state).copied().collect();
        Ok(Some(Sweep {
            swings: Vec::new(),
            duration: self.task.duration,
            max_input: largest_inputs(run.iter().map(|row| &row.input[..])),
            miss: self.misses(advised, &passed).fold(0.0, f64::max).sqrt(),
            rows: survey.sweep_rows,
            expected: expect(&self.run(&wobble, &dither, survey.sweep_rows)?)?,
            wobble,
            dither,
        }))
    }

    /// Each row's squared distance from the nearest of the states `passed`.
    fn misses(&self, rows: &[NewRow], passed: &[f64]) -> impl Iterator<Item = f64> {
        rows.iter().map(|row| {
            let states = passed.chunks_exact(row.state.len());
            states.map(|state| self.route.distance(&row.state, state)).fold(f64::INFINITY, f64::min)
        })
    }

    fn reach(&self, chain: usize) -> &[f64] {
        &self.route.reach[chain * self.model.order()..][..self.model.order()]
    }

    /// The amplitude of a sine whose derivatives are all within a chain's reach.
    fn within_reach(&self, chain: usize, rate: f64) -> f64 {
        let sizes = self.reach(chain).iter().zip(0..).map(|(reach, k)| reach / rate.powi(k));
        sizes.fold(f64::INFINITY, f64::min)
    }

    /// Chain by chain, the tone that passes the best rows most closely, among those within the
    /// reach that need about `room` of the inputs at most.
    fn closest_wobble(&self, advised: &[NewRow], room: &[f64], fastest: f64) -> Vec<Tone> {
        let (chains, order) = (self.model.chains(), self.model.order());
        let inverse =
            largest_inputs(self.route.stations.iter().map(|station| &station.inverse[..]));
        let times: Vec<f64> = self.task.scattered_times(CHECKS / 4).collect();
        let mut passed: Vec<f64> =
            times.iter().flat_map(|&t| self.task.tracking.state(order, t)).collect();
        let slowest = (TAU / self.task.duration).min(0.5 * fastest);
        let closest = |chain: usize| {
            let pushes =
                room.iter().enumerate().map(|(j, room)| room / inverse[j * chains + chain]);
            let push = pushes.fold(f64::INFINITY, f64::min) / chains as f64;
            let tone = |index: usize| {
                let rate = slowest * (fastest / slowest).powf(index as f64 / WOBBLES as f64);
                let size = self.within_reach(chain, rate).min(push / rate.powi(order as i32));
                Tone::new(sign(index, 1) * size, rate)
            };
            let moved = |tone: Tone| {
                let mut moved = passed.clone();
                for (state, &t) in moved.chunks_exact_mut(chains * order).zip(&times) {
                    (0..order).for_each(|k| state[chain * order + k] += tone.derivative(k, t));
                }
                moved
            };
            let miss = |index| {
                self.misses(&advised[..advised.len().min(64)], &moved(tone(index))).sum::<f64>()
            };
            let best = tone(largest((0..WOBBLES).map(|index| -miss(index))).unwrap_or(0));
            passed = moved(best);
            best
        };
        (0..chains).map(closest).collect()
    }

    /// The dither that just keeps the states within the reach, or else swings an input by its limit.
    fn loudest_dither(&self, bandwidth_hz: f64) -> Result<Vec<Tone>, ControlError> {
        let (chains, order, task) = (self.model.chains(), self.model.order(), self.task);
        let stations =
            self.route.stations.iter().map(|station| Dynamics::at(self.model, &station.state));
        let stations = stations.collect::<Result<Vec<_>, _>>()?;
        let gains = largest_inputs(stations.iter().map(|dynamics| &dynamics.gain[..]));
        let radii = self.radii();
        // Feedback cancels a slow dither, and a slow one moves the state far.
        let lively = (0..chains).map(|chain| {
            let push = dot(&gains[chain * chains..], &radii);
            let gain = task.tracking.gains[chain].gain;
            (push / self.reach(chain)[order - 1]).max(gain).min(4.0 * gain)
        });
        let top = lively.fold(16.0 * TAU / task.duration, f64::max).min(TAU * bandwidth_hz);
        let dither = (0..chains).map(|input| {
            // Frequencies in these ratios never lock, so the inputs can be told apart.
            let rate = top * 0.5f64.powf(input as f64 * 0.618 % 1.0);
            let allowed = (0..chains).map(|chain| {
                self.within_reach(chain, rate)
                    / (gains[chain * chains + input] * self.response(chain, rate).0)
            });
            let uncancelled = 1.0 / (rate.powi(order as i32) * self.response(input, rate).0);
            Tone::new(allowed.fold(uncancelled * radii[input], f64::min), rate)
        });
        Ok(dither.collect())
    }

    /// The gain and the phase lag of 1 / ((s + k_c)(s + λ)ⁿ⁻¹), from a push to the position error.
    fn response(&self, chain: usize, rate: f64) -> (f64, f64) {
        let gains = self.task.tracking.gains[chain];
        let poles = std::iter::repeat_n(gains.lambda, self.model.order() - 1).chain([gains.gain]);
        poles
            .fold((1.0, 0.0), |(gain, lag), pole| (gain / rate.hypot(pole), lag + rate.atan2(pole)))
    }

    /// The model's steady motion under the tones, with μ_G taken as slow against the dither.
    fn run(
        &self,
        wobble: &[Tone],
        dither: &[Tone],
        count: usize,
    ) -> Result<Vec<NewRow>, ControlError> {
        let (model, chains, order) = (self.model, self.model.chains(), self.model.order());
        let row = |time: f64| {
            let gain = Dynamics::at(model, &reference_state(model, self.task, time)?)?.gain;
            let (mut state, mut highest) = (Vec::new(), Vec::new());
            for chain in 0..chains {
                let mut motion = self.task.tracking.derivatives(chain, order, time);
                for (k, value) in motion[..=order].iter_mut().enumerate() {
                    *value += wobble.get(chain).map_or(0.0, |tone| tone.derivative(k, time));
                    for (tone, gain) in dither.iter().zip(&gain[chain * chains..]) {
                        let (passed, lag) = self.response(chain, tone.rate);
                        *value += gain * passed * tone.derivative(k, time - lag / tone.rate);
                    }
                }
                state.extend(&motion[..order]);
                highest.push(motion[order]);
            }
            let input = Dynamics::at(model, &state)?.input(highest.into_iter());
            Ok(NewRow { time, state, input })
        };
        self.task.scattered_times(count).map(row).collect()
    }

    /// How far each input's limits are from their centre.
    fn radii(&self) -> Vec<f64> {
        self.task.input_limit.iter().map(|limit| limit.radius()).collect()
    }

    /// How far each input gets from the centre of its limits.
    fn swings(&self, run: &[NewRow]) -> Vec<f64> {
        let centred = |row: &NewRow| -> Vec<f64> {
            row.input
                .iter()
                .zip(&self.task.input_limit)
                .map(|(u, limit)| u - limit.centre())
                .collect()
        };
        largest_inputs(run.iter().map(centred).collect::<Vec<_>>().iter().map(Vec::as_slice))
    }

    /// Turns the tones down together until the run's inputs are under their ceilings.
    fn quieten(
        &self,
        mut tones: Vec<Tone>,
        ceilings: &[f64],
        run: impl Fn(&[Tone]) -> Result<Vec<NewRow>, ControlError>,
    ) -> Result<Vec<Tone>, ControlError> {
        for attempt in 0..30 {
            if self
                .swings(&run(&tones)?)
                .iter()
                .zip(ceilings)
                .all(|(peak, ceiling)| peak <= ceiling)
            {
                break;
            }
            let factor = if attempt < 29 { 0.85 } else { 0.0 };
            tones.iter_mut().for_each(|tone| *tone = Tone::new(factor * tone.amplitude, tone.rate));
        }
        Ok(tones)
    }
}
