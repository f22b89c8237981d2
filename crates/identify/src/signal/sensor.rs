//! The error of each position's sensor.
//!
//! White noise is as strong at the Nyquist frequency as anywhere, and a plant's motion is weakest
//! there. So the noise is measured by a high difference of the readings, less the part of it that the
//! inputs are known to cause.

use super::filter::Taps;
use super::instants::Instants;
use super::run::Run;
use super::step::step;
use crate::evidence::Sensor;
use crate::scalar::evenly;
use crate::screen::regression::ChainScreening;

/// This difference keeps about the top sixth of the band. It fits inside the shortest filter.
const DIFFERENCE: usize = 20;
/// Enough samples to measure a deviation within a few percent.
const MOST_SAMPLES: usize = 20_000;

/// One per chain. `rows` are the instants at which the plant moves, and `delay` is in samples.
pub(crate) fn sensors(
    runs: &[Run],
    rows: &Instants,
    delay: f64,
    chains: &[ChainScreening],
) -> Vec<Sensor> {
    let rows = &rows.untapered();
    let sensor = |(chain, screened): (usize, &ChainScreening)| {
        let step = step(&runs.iter().map(|run| &run.positions[chain][..]).collect::<Vec<_>>());
        let measured = match rows.len() {
            0 => rows.grid.noise[chain],
            _ => noise_variance(rows, delay, chain, &screened.gain) * rows.grid.dulling(chain),
        };
        // A slow shaft's rounding error isn't white, so the readings can look cleaner than they are.
        Sensor { step, noise_sd: measured.sqrt().max(step / 12.0_f64.sqrt()) }
    };
    chains.iter().enumerate().map(sensor).collect()
}

fn noise_variance(rows: &Instants, delay: f64, chain: usize, gains: &[f64]) -> f64 {
    let Instants { grid, order, .. } = *rows;
    let of_position = Taps::difference(DIFFERENCE);
    let of_input = Taps::difference_of_input(DIFFERENCE, order, delay);
    let scale = grid.period_s.powi(order as i32);
    let chosen = evenly(rows.len() * rows.step(), MOST_SAMPLES);
    let (mut whole, mut undriven) = (0.0, 0.0);
    for index in &chosen {
        let (segment, sample) = rows.at[index / rows.step()];
        let (segment, sample) = (&grid.segments[segment], sample + index % rows.step());
        // The gains aren't fitted here: under feedback, the input would explain the noise itself.
        let pushes = segment.inputs.iter().map(|input| of_input.at(input, sample));
        let driven: f64 = pushes.zip(gains).map(|(push, gain)| scale * gain * push).sum();
        let difference = of_position.at(&segment.positions[chain], sample);
        whole += difference.powi(2);
        undriven += (difference - driven).powi(2);
    }
    // A lag, or a mode, keeps the fastest part of the input from the position.
    whole.min(undriven) / chosen.len() as f64 / Taps::noise_gain(&[(1.0, &of_position)])
}
