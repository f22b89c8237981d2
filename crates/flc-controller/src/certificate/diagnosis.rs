//! Finding what a failure is due to, by trying the task again without each suspect.

use numerics::{dot, small};

use super::failure::Failure;
use super::outcome::Certificate;
use super::prover::Prover;
use super::refusal::{Cause, Excess, Unknown};
use super::search::{Family, Trials};
use crate::error::ControlError;
use crate::sampling::Sampling;
use crate::task::resolved::Task;
use crate::tube::bounds::Fault;
use crate::tube::preview::ReferencePoint;

/// Sampling is out of the way at this many samples in the time constant of the gain.
const AMPLE_SAMPLES: f64 = 30.0;
/// A task that is only tried has at most this many samples, so that the trial is quick.
pub(super) const MOST_TRIAL_SAMPLES: f64 = 3e5;
/// g is known well where its band is under this share of it.
const WELL_KNOWN: f64 = 0.05;
/// g is to blame where its band is over this share of it, or where it more than doubles the band on f + g·u.
const POORLY_KNOWN: f64 = 0.6;
/// A disturbance dwarfs the band when it is this many times larger.
const DOMINANT: f64 = 20.0;
/// The gains just past the best are this much higher.
const JUST_PAST: f64 = 1.3;

impl Prover<'_> {
    /// The reference's fault, if no gains could make up for it.
    pub(super) fn fault_of_reference(&self, task: &Task, failure: &Failure) -> Option<Cause> {
        match failure {
            Failure::Reference(rough @ Cause::RoughReference { .. }) => Some(rough.clone()),
            Failure::Reference(cause) => {
                self.singular_point().or(self.too_demanding(task)).or(Some(cause.clone()))
            }
            _ => self.singular_point().or(self.too_demanding(task)),
        }
    }

    /// Why the task fails with its own gains.
    pub(super) fn cause(&mut self, task: &Task, failure: &Failure) -> Result<Cause, ControlError> {
        Ok(match failure {
            Failure::Reference(cause) | Failure::Unstable(cause) => cause.clone(),
            Failure::NoTube { time, fault } => self.why_no_tube(task, *time, *fault)?,
            Failure::Excess(Excess::Input { .. }, _) => Cause::InputLimit,
            Failure::Excess(Excess::Tolerance { chain, .. }, bounds) => {
                self.largest_part(task, *chain, bounds)
            }
        })
    }

    /// Why no gains pass: what goes wrong just past those that came closest.
    pub(super) fn limit_on_gains(
        &mut self,
        task: &Task,
        family: &Family,
        trials: &Trials,
    ) -> Result<Cause, ControlError> {
        // With no bound at all, the most promising gains that are stable say the most.
        let place = trials.best(task).map(|best| (best + 1).min(trials.all.len() - 1));
        let nearest = || trials.all.iter().position(|(scale, _)| *scale >= trials.promising);
        let unstable = |place: &usize| matches!(trials.all[*place].1, Err(Failure::Unstable(_)));
        let stable = || (0..trials.all.len()).rev().find(|place| !unstable(place));
        let place =
            place.or_else(|| nearest().filter(|place| !unstable(place)).or(stable()).or(nearest()));
        let fresh;
        let (scale, attempt) = match place {
            Some(place) => (trials.all[place].0, &trials.all[place].1),
            None => {
                let scale = JUST_PAST * trials.promising;
                fresh = self.trial(&family.at(task, scale))?;
                (scale, &fresh)
            }
        };
        let slow = Cause::Sampling { given: task.sampling, is_unstable: false };
        let Err(failure) = attempt else { return Ok(slow) };
        let cause = self.cause(&family.at(task, scale), failure)?;
        // Gains would drive the model's part and the disturbance's to nothing, but for the sampling.
        let is_outrun = matches!(failure, Failure::Excess(..))
            && matches!(cause, Cause::MissingData { .. } | Cause::Disturbance)
            && task.sampling != Sampling::Continuous;
        Ok(if is_outrun || matches!(cause, Cause::Sampling { .. }) { slow } else { cause })
    }

    fn largest_part(&self, task: &Task, chain: usize, bounds: &Certificate) -> Cause {
        let budget = bounds.causes[chain];
        let parts = [
            (budget.model, self.least_known(chain..chain + 1, task.duration)),
            (budget.disturbance, Cause::Disturbance),
            (budget.sampling, Cause::Sampling { given: task.sampling, is_unstable: false }),
            (budget.state_error, self.misreading(task)),
            (budget.initial_error, Cause::InitialError),
        ];
        parts
            .into_iter()
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .map_or(Cause::Disturbance, |part| part.1)
    }

    fn misreading(&self, task: &Task) -> Cause {
        if task.observers(self.model).is_some() { Cause::SensorError } else { Cause::StateError }
    }

    /// Takes the suspects away one after another, until there is a tube.
    fn why_no_tube(
        &mut self,
        task: &Task,
        mut time: f64,
        mut fault: Fault,
    ) -> Result<Cause, ControlError> {
        let (mut eased, chains) = (task.clone(), self.model.chains());
        let slow = Cause::Sampling { given: task.sampling, is_unstable: false };
        // The band on g turns feedback into more forcing. Where that nearly sustains itself even with
        // ample sampling, any suspect would tip the balance, and none of them is the cause.
        let gains = self.push_gains(&Task {
            sampling: ample_sampling(task),
            disturbance: vec![0.0; chains],
            ..task.clone()
        })?;
        let passed = self.preview.points.iter().filter(|point| point.time <= time);
        let loops = passed.flat_map(|point| {
            point.chains.iter().zip(&gains).enumerate().map(move |(chain, (unknown, gain))| {
                (unknown.relative_gain_band * gain, point, chain)
            })
        });
        if let Some((loop_gain, point, chain)) = loops.max_by(|a, b| a.0.total_cmp(&b.0))
            && loop_gain > POORLY_KNOWN
            && fault != Fault::UndefinedPrior
        {
            let (time, state) = (point.time, point.state.clone());
            return Ok(Cause::MissingData { chain, unknown: Unknown::G, time, state });
        }
        // Each is cleared, and says whether there was anything to clear.
        let clear = |sizes: &mut Vec<f64>, count: usize, by_default: bool| {
            let was_present =
                sizes.iter().any(|&size| size > 0.0) || (sizes.is_empty() && by_default);
            *sizes = vec![0.0; if was_present { count } else { sizes.len() }];
            was_present
        };
        for suspect in [slow, self.misreading(task), Cause::InitialError, Cause::Disturbance] {
            let is_present = match suspect {
                Cause::SensorError => clear(&mut eased.sensor_error, chains, true),
                Cause::StateError => clear(&mut eased.state_error, self.model.states(), false),
                Cause::InitialError => clear(&mut eased.initial_error, self.model.states(), false),
                Cause::Disturbance => {
                    clear(&mut eased.disturbance, chains, !self.model.evidence().chains.is_empty())
                }
                _ => std::mem::replace(&mut eased.sampling, ample_sampling(task)) != eased.sampling,
            };
            if !is_present {
                continue;
            }
            // A lattice that was sized for a large disturbance is too coarse without it.
            let attempt = if suspect == Cause::Disturbance && self.is_disturbance_dominant() {
                Prover::new(self.model, &eased, self.pace)?.bare_trial(&eased)?
            } else {
                self.bare_trial(&eased)?
            };
            match attempt {
                Ok(_) => return Ok(suspect),
                Err(Failure::NoTube { time: later, fault: other }) => {
                    (time, fault) = (later, other)
                }
                Err(_) => {}
            }
        }
        let state = task.tracking.state(self.model.order(), time);
        Ok(match fault {
            Fault::UndefinedPrior => Cause::UndefinedPrior { time, state },
            Fault::Singular if self.is_well_known(time) => Cause::SingularGain { time, state },
            _ => self.least_known(0..chains, time + 0.01 * task.duration),
        })
    }

    fn is_disturbance_dominant(&self) -> bool {
        self.preview.forcing.iter().enumerate().any(|(chain, forcing)| {
            self.preview.points.iter().all(|point| DOMINANT * point.chains[chain].band < *forcing)
        })
    }

    /// Where the input that merely holds the reference is farthest past its limit.
    fn too_demanding(&self, task: &Task) -> Option<Cause> {
        let needs = self.preview.points.iter().flat_map(|point| {
            let logged =
                point.input.iter().enumerate().map(|(j, u)| u + self.model.input_origin(j));
            logged
                .zip(&task.input_limit)
                .map(|(input, limit)| (limit.share(input), point.time, input))
        });
        let (share, time, input) = needs.max_by(|a, b| a.0.total_cmp(&b.0))?;
        (share > 1.0).then_some(Cause::DemandingReference { time, input })
    }

    /// The first place on the reference itself where μ_G turns over.
    fn singular_point(&self) -> Option<Cause> {
        let size = self.model.chains();
        let turned = self.preview.points.array_windows().find(|[before, after]| {
            // G₀⁻¹G₁ is close to the identity between neighbours, unless a singular G lies between them.
            let (before, after) = (small::inverse(size, &before.gain_matrix), &after.gain_matrix);
            let column =
                |j: usize| after.iter().skip(j).step_by(size).copied().collect::<Vec<f64>>();
            let trace: f64 = (0..size).map(|j| dot(&before[j * size..][..size], &column(j))).sum();
            after.iter().all(|entry| entry.is_finite())
                && (!trace.is_finite() || trace <= size as f64 - 1.0)
        });
        turned
            .map(|[_, after]| Cause::SingularGain { time: after.time, state: after.state.clone() })
    }

    /// Whether g is known well on the reference up to `time`, while the model's own value is what fails.
    fn is_well_known(&self, time: f64) -> bool {
        let passed = self.preview.points.iter().filter(|point| point.time <= time);
        let mut unknowns = passed.flat_map(|point| &point.chains);
        self.model.chains() > 1 && unknowns.all(|unknown| unknown.relative_gain_band < WELL_KNOWN)
    }

    /// Where, up to `time`, what is unknown of the model forces the widest tube.
    fn least_known(&self, chains: std::ops::Range<usize>, time: f64) -> Cause {
        let passed = self.preview.points.iter().filter(|point| point.time <= time);
        let places = passed.flat_map(|point| chains.clone().map(move |chain| (point, chain)));
        // Feedback multiplies the band by 1/(1 − the relative band on g), which is kept finite and rising.
        let width = |&(point, chain): &(&ReferencePoint, usize)| {
            let (band, relative) =
                (point.chains[chain].band, point.chains[chain].relative_gain_band);
            band / self.preview.forcing[chain] / (1.0 - relative).max(0.01 / relative.max(1.0))
        };
        let Some((point, chain)) = places.max_by(|a, b| width(a).total_cmp(&width(b))) else {
            return Cause::RoughReference { chain: 0, time: 0.0 };
        };
        let unknown = &point.chains[chain];
        let g_matters =
            unknown.relative_gain_band > POORLY_KNOWN || unknown.band > 2.0 * unknown.band_given_g;
        Cause::MissingData {
            chain,
            unknown: if g_matters { Unknown::G } else { Unknown::F },
            time: point.time,
            state: point.state.clone(),
        }
    }
}

/// A rate that is fast for the gains and for the reference, with no delay.
fn ample_sampling(task: &Task) -> Sampling {
    let Sampling::Sampled { rate, .. } = task.sampling else { return Sampling::Continuous };
    let fastest = task.tracking.gains.iter().map(|gains| gains.gain).fold(0.0, f64::max);
    let ample = (AMPLE_SAMPLES * fastest).max(10.0 * rate).min(MOST_TRIAL_SAMPLES / task.duration);
    Sampling::Sampled { rate: ample.max(rate), delay: 0.0 }
}
