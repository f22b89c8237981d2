//! Finding what a refusal is due to, by proving the task again without each suspect.

use super::prover::{Failure, Prover};
use crate::small::{dot, inverse};
use crate::tube::Fault;
use crate::{Cause, Certificate, ControlError, Excess, Refusal, Sampling, Task, Unknown};

/// A suggested rate keeps the bound within this factor of the fastest one's, so it isn't marginal.
const COMFORT: f64 = 2.0;

impl Prover<'_> {
    pub(super) fn diagnose(
        &mut self,
        task: &Task,
        failure: Failure,
    ) -> Result<Refusal, ControlError> {
        Ok(match failure {
            Failure::RoughReference { chain, time } => {
                Refusal { cause: Cause::RoughReference { chain, time }, excess: None }
            }
            Failure::NoTube { time, fault } => {
                Refusal { cause: self.why_no_tube(task, time, fault)?, excess: None }
            }
            Failure::Excess(excess, bound) => Refusal {
                cause: self.why_too_wide(task, excess, &bound)?,
                excess: Some((excess, bound)),
            },
        })
    }

    fn why_no_tube(
        &mut self,
        task: &Task,
        mut time: f64,
        mut fault: Fault,
    ) -> Result<Cause, ControlError> {
        let mut eased = Task { tolerance: Vec::new(), input_limit: Vec::new(), ..task.clone() };
        let any = |sizes: &[f64]| sizes.iter().any(|&size| size > 0.0);
        let sampled = Cause::Sampling { given: task.sampling, remedy: None };
        for suspect in [sampled, Cause::StateError, Cause::InitialError, Cause::Disturbance] {
            let present = match suspect {
                Cause::StateError => any(&std::mem::take(&mut eased.state_error)),
                Cause::InitialError => any(&std::mem::take(&mut eased.initial_error)),
                Cause::Disturbance => any(&std::mem::take(&mut eased.disturbance)),
                _ => {
                    std::mem::replace(&mut eased.sampling, Sampling::Continuous)
                        != Sampling::Continuous
                }
            };
            if !present {
                continue;
            }
            // The lattice was sized for the disturbance, so it is too coarse without it.
            let outcome = if suspect == Cause::Disturbance {
                Prover::new(self.model, &eased, self.progress)?.prove(&eased)?
            } else {
                self.prove(&eased)?
            };
            match (outcome, suspect) {
                (Ok(_), Cause::Sampling { .. }) => {
                    return self.blame_sampling(task);
                }
                (Ok(_), suspect) => return Ok(suspect),
                (Err(Failure::NoTube { time: later, fault: other }), _) => {
                    (time, fault) = (later, other)
                }
                (Err(_), _) => {}
            }
        }
        let state = task.tracking.state(self.model.order(), time);
        Ok(match (fault, self.singular_station()) {
            (Fault::UndefinedPrior, _) => Cause::UndefinedPrior { time, state },
            (_, Some(cause)) => cause,
            (Fault::Singular, None) if self.is_well_known(time) => {
                Cause::SingularGain { time, state }
            }
            _ => self.least_known(0..self.model.chains(), time + 0.01 * task.duration),
        })
    }

    fn why_too_wide(
        &mut self,
        task: &Task,
        excess: Excess,
        bound: &Certificate,
    ) -> Result<Cause, ControlError> {
        let chain = match excess {
            Excess::Tolerance { chain, .. } => chain,
            Excess::Input { input, limit, .. } => {
                let needs = self
                    .pilot
                    .stations
                    .iter()
                    .map(|station| (station.input[input].abs(), station.time));
                match needs.max_by(|a, b| a.0.total_cmp(&b.0)) {
                    Some((needed, time)) if needed > limit => {
                        return Ok(Cause::DemandingReference { time, input: needed });
                    }
                    _ => input,
                }
            }
        };
        let parts = bound.causes[chain];
        let largest = [
            parts.model,
            parts.disturbance,
            parts.sampling,
            parts.state_error,
            parts.initial_error,
        ]
        .into_iter()
        .fold(0.0, f64::max);
        Ok(if largest == parts.model {
            self.least_known(chain..chain + 1, task.duration)
        } else if largest == parts.disturbance {
            Cause::Disturbance
        } else if largest == parts.state_error {
            Cause::StateError
        } else if largest == parts.initial_error {
            Cause::InitialError
        } else {
            match self.prove(&Task { sampling: Sampling::Continuous, ..task.clone() })? {
                Ok(_) => self.blame_sampling(task)?,
                Err(_) => Cause::Sampling { given: task.sampling, remedy: None },
            }
        })
    }

    /// Looks for a round rate that certifies: with the same delay if one does, and otherwise with a
    /// delay of as many samples as now.
    fn blame_sampling(&mut self, task: &Task) -> Result<Cause, ControlError> {
        let given = task.sampling;
        let unremedied = Cause::Sampling { given, remedy: None };
        let Sampling::Sampled { rate: slow, delay } = given else { return Ok(unremedied) };
        let decimal = |value: f64| format!("{value:.1e}").parse().unwrap_or(value);
        let decade = slow.log10().floor() as i32;
        let rates = (decade..decade + 6)
            .flat_map(|decade| [1.0, 2.0, 5.0].map(|digit| decimal(digit * 10f64.powi(decade))));
        let rates: Vec<f64> = rates.filter(|&rate| rate > slow).collect();
        let at = |index: usize, keep_delay: bool| {
            let rate = rates[index];
            Sampling::Sampled {
                rate,
                delay: if keep_delay { delay } else { decimal(delay * slow / rate) },
            }
        };
        let mut prove_at = |sampling| self.prove(&Task { sampling, ..task.clone() });
        let fastest = rates.len() - 1;
        let Ok(best) = prove_at(at(fastest, false))? else { return Ok(unremedied) };
        let mut passes = |sampling| {
            let comfortable = |found: Certificate| {
                found.error.iter().zip(&best.error).all(|(found, best)| *found <= COMFORT * best)
            };
            prove_at(sampling).map(|outcome| outcome.is_ok_and(comfortable))
        };
        let keep_delay = delay > 0.0 && passes(at(fastest, true))?;
        // Slow rates fail quickly, so they are tried in order.
        for index in 0..fastest {
            if passes(at(index, keep_delay))? {
                return Ok(Cause::Sampling { given, remedy: Some(at(index, keep_delay)) });
            }
        }
        Ok(Cause::Sampling { given, remedy: Some(at(fastest, keep_delay)) })
    }

    /// The first place on the reference itself where μ_G turns over.
    fn singular_station(&self) -> Option<Cause> {
        let size = self.model.chains();
        let turned = self.pilot.stations.windows(2).find(|pair| {
            // G₀⁻¹G₁ is close to the identity between neighbours, unless a singular G lies between them.
            let (before, after) = (inverse(size, &pair[0].gain_matrix), &pair[1].gain_matrix);
            let column =
                |j: usize| after.iter().skip(j).step_by(size).copied().collect::<Vec<f64>>();
            let trace: f64 = (0..size).map(|j| dot(&before[j * size..][..size], &column(j))).sum();
            !trace.is_finite() || trace <= size as f64 - 1.0
        });
        turned.map(|pair| Cause::SingularGain { time: pair[1].time, state: pair[1].state.clone() })
    }

    /// Whether g is known well on the reference up to `time`, while the model's own value is what fails.
    fn is_well_known(&self, time: f64) -> bool {
        let doubts = self
            .pilot
            .stations
            .iter()
            .filter(|station| station.time <= time)
            .flat_map(|station| &station.chains);
        self.model.chains() > 1
            && doubts.map(|doubt| doubt.relative_gain_band).all(|band| band < 0.05)
    }

    /// Where, up to `time`, the model's doubt forces the widest tube.
    fn least_known(&self, chains: std::ops::Range<usize>, time: f64) -> Cause {
        let stations = self.pilot.stations.iter().filter(|station| station.time <= time);
        let places = stations.flat_map(|station| chains.clone().map(move |chain| (station, chain)));
        let width = |&(station, chain): &(&crate::tube::Station, usize)| {
            let doubt = &station.chains[chain];
            doubt.band
                / self.pilot.forcing[chain]
                / (1.0 - doubt.relative_gain_band).max(0.01 / doubt.relative_gain_band.max(1.0))
        };
        let Some((station, chain)) = places.max_by(|a, b| width(a).total_cmp(&width(b))) else {
            return Cause::RoughReference { chain: 0, time: 0.0 };
        };
        let doubt = &station.chains[chain];
        let g_matters = doubt.relative_gain_band > 0.6 || doubt.band > 2.0 * doubt.band_given_g;
        Cause::MissingData {
            chain,
            unknown: if g_matters { Unknown::G } else { Unknown::F },
            time: station.time,
            state: station.state.clone(),
        }
    }
}
