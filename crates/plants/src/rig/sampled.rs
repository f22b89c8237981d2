//! A rig in a sampled loop: logs and runs.

use std::ops::Range;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::gusts::Wind;
use super::machine::Rig;
use super::motion::Motion;
use crate::error::{RecordError, any, finite, positive};
use crate::multisine::Multisine;
use crate::recorder::RawLog;

/// A seed's streams for the sensor's noise and the gusts. Its multisine is stream 1.
const LOG_STREAMS: [u64; 2] = [2, 3];
const RUN_STREAMS: [u64; 2] = [4, 5];

/// An experiment for identification: u = multisine − `feedback` × the measured position.
#[derive(Clone, Debug, PartialEq)]
pub struct Recording {
    /// In seconds.
    pub duration: f64,
    /// The multisine's root mean square, in units of input.
    pub rms: f64,
    /// The multisine's band.
    pub band_hz: Range<f64>,
    /// Input per radian. It keeps a rig without gravity or a spring from wandering off.
    pub feedback: f64,
}

impl Rig {
    /// Records `recording`. The seed picks the multisine, the sensor's noise and the gusts.
    pub fn record(&self, recording: &Recording, seed: u64) -> Result<RawLog, RecordError> {
        let Recording { duration, rms, ref band_hz, feedback } = *recording;
        positive("band's start", band_hz.start)?;
        finite("band's end", band_hz.end, band_hz.end >= band_hz.start, "at least its start")?;
        let multisine = Multisine::new(rms, band_hz.clone(), seed);
        self.log(duration, seed, |t, position| multisine.at(t) - feedback * position)
    }

    /// Records `duration` seconds from rest at zero. `policy(t, measured position)` gives each command.
    pub fn log(
        &self,
        duration: f64,
        seed: u64,
        policy: impl FnMut(f64, f64) -> f64,
    ) -> Result<RawLog, RecordError> {
        self.sample([0.0; 2], duration, seed, LOG_STREAMS, policy, |_, _, _, _| ())
    }

    /// Closes the loop for `duration` seconds, from a position and a speed.
    ///
    /// The start is cold: there is no torque until the first command arrives, and the shaft is
    /// untwisted. `controller(measured position)` gives the command of each sample, the first at
    /// time 0. `watch(t, true position, true speed, command)` is called at the start and after
    /// every step of the integrator, with the command that acted during that step.
    ///
    /// The noise and the gusts are unrelated to those of a log with the same seed.
    pub fn run(
        &self,
        start: [f64; 2],
        duration: f64,
        seed: u64,
        mut controller: impl FnMut(f64) -> f64,
        watch: impl FnMut(f64, f64, f64, f64),
    ) -> Result<(), RecordError> {
        let policy = |_, position| controller(position);
        self.sample(start, duration, seed, RUN_STREAMS, policy, watch).map(drop)
    }

    fn sample(
        &self,
        start: [f64; 2],
        duration: f64,
        seed: u64,
        streams: [u64; 2],
        mut policy: impl FnMut(f64, f64) -> f64,
        mut watch: impl FnMut(f64, f64, f64, f64),
    ) -> Result<RawLog, RecordError> {
        self.check()?;
        positive("duration", duration)?;
        start.iter().try_for_each(|&value| any("first state", value))?;
        let [mut noise, gusts] = streams.map(|stream| {
            let mut random = ChaCha8Rng::seed_from_u64(seed);
            random.set_stream(stream);
            random
        });
        let wind = self.gusts.map(|settings| Wind::draw(settings, duration, gusts));
        let mut motion = Motion::new(self, start, wind);
        watch(0.0, start[0], start[1], 0.0);

        let period = self.rate_hz.recip();
        // A duration of whole periods must not gain a row by rounding.
        let rows = (duration * self.rate_hz * (1.0 - 1e-12)).ceil() as usize;
        let time: Vec<f64> = (0..rows).map(|row| row as f64 * period).collect();
        let (mut positions, mut commands) = (Vec::with_capacity(rows), Vec::with_capacity(rows));
        for (row, &t) in time.iter().enumerate() {
            let position = self.hardware.measure(motion.angle(), &mut noise);
            positions.push(position);
            commands.push(policy(t, position));
            for hold in self.hardware.holds(row, period) {
                let span = hold.span.min(duration - hold.start);
                motion.advance(hold.start, span, hold.acting(&commands), &mut watch);
            }
            if !(motion.is_finite() && commands[row].is_finite()) {
                return Err(RecordError::Diverged { time: t });
            }
        }
        Ok(RawLog { time, positions: vec![positions], inputs: vec![commands] })
    }
}
