//! A first look along the reference. It sets resolutions and explains refusals, and proves nothing.

use gp_core::{GpError, Prediction};

use crate::small::{self, absolute_dot, dot};
use crate::{Model, Task};

const STATIONS: usize = 256;
/// The reference alone is cheap, so its pace is read at more instants.
const INSTANTS: usize = 8192;
/// A typical band, in deviations.
const TYPICAL_MULTIPLIER: f64 = 4.0;
/// A node with this allowance takes almost none of δ, so more would gain nothing.
const WIDEST_ALLOWANCE: f64 = 1.25;

/// The model at one instant on the reference.
pub(crate) struct Station {
    pub(crate) time: f64,
    pub(crate) state: Vec<f64>,
    /// The input that holds the model on the reference. Zero where there is none.
    pub(crate) input: Vec<f64>,
    /// μ_G, row by row.
    pub(crate) gain_matrix: Vec<f64>,
    inverse: Vec<f64>,
    pub(crate) chains: Vec<Doubt>,
}

/// What is unknown about one chain at a station.
pub(crate) struct Doubt {
    /// The band on f + g·u at the station's input.
    pub(crate) band: f64,
    /// The band that would remain if g were known.
    pub(crate) band_given_g: f64,
    /// How much the band grows per unit of feedback. At one, feedback can't catch up with it.
    pub(crate) relative_gain_band: f64,
}

pub(crate) struct Pilot {
    pub(crate) stations: Vec<Station>,
    /// For each chain, a rough size of d.
    pub(crate) forcing: Vec<f64>,
    /// For f and each input, a rough size of what multiplies it.
    pub(super) weights: Vec<f64>,
    /// The most that any derivative of the reference moves per unit of time, as a share of its range.
    pub(super) pace: f64,
    /// For each chain, a rough size of its feedback, and the largest deviation on the reference under it.
    strain: Vec<(f64, f64)>,
}

impl Pilot {
    pub(crate) fn new(model: &Model, task: &Task) -> Result<Self, GpError> {
        let (chains, order) = (model.chains(), model.order());
        let times =
            (0..STATIONS).map(|station| task.duration * station as f64 / (STATIONS - 1) as f64);
        let on_reference = times.map(|time| (time, task.tracking.state(order, time)));
        let (times, states): (Vec<f64>, Vec<Vec<f64>>) =
            on_reference.filter(|(_, x)| x.iter().all(|x| x.abs() < 1e100)).unzip();
        let points = states.concat();
        let predictions = model
            .posteriors()
            .iter()
            .map(|posterior| posterior.predict(&points))
            .collect::<Result<Vec<_>, _>>()?;

        let mut pilot = Self {
            stations: Vec::new(),
            forcing: vec![0.0; chains],
            weights: vec![0.0; chains + 1],
            pace: pace(task, order),
            strain: Vec::new(),
        };

        for (index, (time, state)) in times.into_iter().zip(states).enumerate() {
            let here: Vec<_> = predictions.iter().map(|chain| chain.at(index)).collect();
            let gain_matrix: Vec<f64> =
                here.iter().flat_map(|p| &p.means()[1..]).copied().collect();
            let inverse = small::inverse(chains, &gain_matrix);
            let demand: Vec<f64> = (0..chains)
                .map(|chain| {
                    task.tracking.derivatives(chain, order, time)[order] - here[chain].mean(0)
                })
                .collect();
            let input: Vec<f64> =
                inverse.chunks_exact(chains).map(|row| finite_or_zero(dot(row, &demand))).collect();
            let doubts = here.iter().enumerate().map(|(chain, p)| {
                let per_feedback: Vec<f64> =
                    (0..chains).map(|j| inverse[j * chains + chain]).collect();
                let g_sds: Vec<f64> = (1..=chains).map(|j| p.sd(j)).collect();
                Doubt {
                    band: TYPICAL_MULTIPLIER * p.sd_at(&input),
                    band_given_g: TYPICAL_MULTIPLIER
                        * small::inverse(chains + 1, p.covariances())[0]
                            .recip()
                            .sqrt()
                            .min(p.sd(0)),
                    relative_gain_band: TYPICAL_MULTIPLIER * absolute_dot(&per_feedback, &g_sds),
                }
            });
            let doubts: Vec<Doubt> = doubts.collect();
            pilot
                .forcing
                .iter_mut()
                .zip(&doubts)
                .for_each(|(forcing, doubt)| *forcing = doubt.band.max(*forcing));
            pilot.stations.push(Station {
                time,
                state,
                input,
                gain_matrix,
                inverse,
                chains: doubts,
            });
        }
        for (chain, forcing) in pilot.forcing.iter_mut().enumerate() {
            *forcing = (*forcing + task.disturbance.get(chain).unwrap_or(&0.0)).max(1e-100);
        }
        pilot.weights[0] = 1.0;
        for station in &pilot.stations {
            for ((weight, input), row) in pilot.weights[1..]
                .iter_mut()
                .zip(&station.input)
                .zip(station.inverse.chunks_exact(chains))
            {
                *weight =
                    weight.max(input.abs() + finite_or_zero(absolute_dot(row, &pilot.forcing)));
            }
        }
        for (chain, predictions) in predictions.iter().enumerate() {
            let loop_gain = pilot
                .stations
                .iter()
                .map(|station| station.chains[chain].relative_gain_band)
                .fold(0.0, f64::max)
                .min(0.97);
            let feedback = 1.15 * pilot.forcing[chain] / (1.0 - loop_gain * loop_gain).sqrt();
            let deviations = pilot
                .stations
                .iter()
                .zip(predictions.iter())
                .map(|(station, p)| station.deviation(chain, feedback, &p));
            pilot.strain.push((feedback, deviations.fold(0.0, f64::max)));
        }
        Ok(pilot)
    }

    /// The station nearest to `x`, with distances in `units`.
    pub(super) fn nearest(&self, x: &[f64], units: &[f64]) -> Option<&Station> {
        let distance = |station: &Station| {
            station
                .state
                .iter()
                .zip(x)
                .zip(units)
                .map(|((a, b), unit)| ((a - b) / unit).powi(2))
                .sum::<f64>()
        };
        self.stations
            .iter()
            .map(|station| (distance(station), station))
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .map(|nearest| nearest.1)
    }

    /// How much wider a calibrated band can be at a point near `station` without raising the tube's peak.
    pub(super) fn allowance(
        &self,
        station: &Station,
        chain: usize,
        prediction: &Prediction,
    ) -> f64 {
        let (feedback, peak) = self.strain[chain];
        finite_or_zero(peak / station.deviation(chain, feedback, prediction))
            .clamp(1.0, WIDEST_ALLOWANCE)
    }
}

impl Station {
    /// The deviation of f + g·u at the station's input, moved either way by `feedback` on one chain.
    fn deviation(&self, chain: usize, feedback: f64, prediction: &Prediction) -> f64 {
        let at = |feedback: f64| {
            let moved = self.input.iter().zip(self.inverse.chunks_exact(self.input.len()));
            prediction.sd_at(
                &moved
                    .map(|(u, row)| u + finite_or_zero(feedback * row[chain]))
                    .collect::<Vec<_>>(),
            )
        };
        at(feedback).max(at(-feedback))
    }
}

fn finite_or_zero(value: f64) -> f64 {
    if value.is_finite() { value } else { 0.0 }
}

fn pace(task: &Task, order: usize) -> f64 {
    let mut fastest = 0.0;
    for chain in 0..task.tracking.references.len() {
        let mut ranges = vec![(f64::INFINITY, f64::NEG_INFINITY); order + 2];
        for time in task.scattered_times(INSTANTS) {
            for (range, value) in
                ranges.iter_mut().zip(task.tracking.derivatives(chain, order + 1, time))
            {
                *range = (range.0.min(value), range.1.max(value));
            }
        }
        for pair in ranges.windows(2) {
            fastest =
                finite_or_zero(pair[1].0.abs().max(pair[1].1.abs()) / (pair[0].1 - pair[0].0))
                    .max(fastest);
        }
    }
    fastest
}
