//! The lowest gains that certify a tolerance.

use gp_core::Progress;

use super::prover::{Failure, Prover};
use crate::error::{check_count, check_positive};
use crate::{Certificate, ControlError, Excess, Gains, Model, Refusal, Task};

/// The ratio between gains in the first scan.
const STRIDE: f64 = 1.6;
/// The search ends when the gains are known to this ratio.
const PRECISION: f64 = 1.02;

/// What [`tune`] found.
#[derive(Clone, Debug, PartialEq)]
pub enum Tuning {
    /// The lowest gains that certify the tolerance.
    Met {
        /// For each chain.
        gains: Vec<Gains>,
        /// What they certify.
        certificate: Certificate,
    },
    /// No gains certify it.
    Missed {
        /// The gains with the smallest bound within the input limit, and that bound, if any gains have one.
        best: Option<(Vec<Gains>, Certificate)>,
        /// What stops higher gains from doing better.
        limit: Refusal,
    },
}

/// Searches for the lowest gains, to three digits, with which `task` is certified. The task's own gains are ignored.
///
/// The position error is about d/(k<sub>c</sub> λⁿ⁻¹), and what sampling can carry is set by
/// k<sub>c</sub> + (n − 1)λ. For a given product that sum is least at λ = k<sub>c</sub>, so the
/// search keeps them equal, unless `lambdas` fixes λ for each chain. The chains' gains rise
/// together, in the ratio that their tolerances ask for.
pub fn tune(
    model: &Model,
    task: &Task,
    lambdas: Option<&[f64]>,
    progress: Progress,
) -> Result<Tuning, ControlError> {
    check_count("tolerance", model.chains(), task.tolerance.len())?;
    task.tolerance.iter().try_for_each(|&tolerance| check_positive("tolerance", tolerance))?;
    if let Some(lambdas) = lambdas {
        check_count("lambdas", model.chains(), lambdas.len())?;
        lambdas.iter().try_for_each(|&lambda| check_positive("lambda", lambda))?;
    }
    let mut task = task.clone();
    task.tracking.gains = vec![Gains { gain: 1.0, lambda: 1.0 }; model.chains()];
    task.check(model)?;
    let prover = Prover::new(model, &task, progress)?;
    let order = model.order() as f64;
    let estimate = |chain: usize| {
        let product = prover.pilot.forcing[chain] / task.tolerance[chain];
        lambdas.map_or(product.powf(order.recip()), |lambdas| {
            product / lambdas[chain].powf(order - 1.0)
        })
    };
    let estimates: Vec<f64> = (0..model.chains()).map(estimate).collect();
    let fastest = estimates.iter().copied().fold(0.0, f64::max);
    // No loop is stable with a gain far above 1/T.
    let highest = (1.5 / (task.sampling.lag() * fastest)).min(1e4);
    let lowest = (highest / 300.0).min(0.1);
    Search { prover, task, estimates, lambdas, best: None }.run(lowest, highest)
}

struct Search<'a> {
    prover: Prover<'a>,
    task: Task,
    estimates: Vec<f64>,
    lambdas: Option<&'a [f64]>,
    /// The scale whose bound came closest to the tolerance within the input limit, and by what ratio.
    best: Option<(f64, f64, Certificate)>,
}

impl Search<'_> {
    fn gains(&self, scale: f64) -> Vec<Gains> {
        let for_chain = |(chain, estimate): (usize, &f64)| {
            let gain = format!("{:.2e}", (scale * estimate).clamp(1e-12, 1e12))
                .parse()
                .unwrap_or(*estimate);
            Gains { gain, lambda: self.lambdas.map_or(gain, |lambdas| lambdas[chain]) }
        };
        self.estimates.iter().enumerate().map(for_chain).collect()
    }

    fn attempt(&mut self, scale: f64) -> Result<Result<Certificate, Failure>, ControlError> {
        self.task.tracking.gains = self.gains(scale);
        let outcome = self.prover.prove(&self.task)?;
        if let Err(Failure::Excess(Excess::Tolerance { .. }, bound)) = &outcome {
            let positions = bound.error.iter().step_by(self.prover.model.order());
            let ratio = positions
                .zip(&self.task.tolerance)
                .map(|(error, tolerance)| error / tolerance)
                .fold(0.0, f64::max);
            if self.best.as_ref().is_none_or(|best| ratio < 0.999 * best.1) {
                self.best = Some((scale, ratio, (**bound).clone()));
            }
        }
        Ok(outcome)
    }

    fn run(mut self, lowest: f64, highest: f64) -> Result<Tuning, ControlError> {
        // The estimate is usually close, so the scan starts there and comes back for the lower gains.
        let first = (0.8f64).min(highest / 16.0);
        let upward =
            (0..).map(|step| first * STRIDE.powi(step)).take_while(|&scale| scale <= highest);
        let downward =
            (1..).map(|step| first / STRIDE.powi(step)).take_while(|&scale| scale >= lowest);
        for scales in [upward.collect::<Vec<_>>(), downward.collect()] {
            for scale in scales {
                if let Ok(certificate) = self.attempt(scale)? {
                    return self.descend(scale, certificate);
                }
                if self
                    .best
                    .as_ref()
                    .is_some_and(|best| (scale / best.0).ln().abs() > 1.5 * STRIDE.ln())
                {
                    break;
                }
            }
        }
        // The gains that pass may lie between two of the scan's.
        let mut stride = STRIDE;
        while let Some(centre) =
            self.best.as_ref().map(|best| best.0).filter(|_| stride > PRECISION)
        {
            stride = stride.sqrt();
            for scale in [centre / stride, centre * stride] {
                if let Ok(certificate) = self.attempt(scale)? {
                    return self.descend(scale, certificate);
                }
            }
        }
        let beyond = self.best.as_ref().map_or((1.0f64).min(highest / 8.0), |best| 1.2 * best.0);
        let best = self.best.take().map(|(scale, _, certificate)| (self.gains(scale), certificate));
        match self.attempt(beyond)? {
            Ok(certificate) => self.descend(beyond, certificate),
            Err(failure) => {
                Ok(Tuning::Missed { best, limit: self.prover.diagnose(&self.task, failure)? })
            }
        }
    }

    /// From gains that pass, down to the lowest that do.
    fn descend(
        &mut self,
        mut passing: f64,
        mut certificate: Certificate,
    ) -> Result<Tuning, ControlError> {
        let mut failing: Option<f64> = None;
        for _ in 0..40 {
            let scale = match failing {
                Some(failing) if passing / failing <= PRECISION => break,
                Some(failing) => (passing * failing).sqrt(),
                None => passing / STRIDE,
            };
            match self.attempt(scale)? {
                Ok(found) => (passing, certificate) = (scale, found),
                Err(_) => failing = Some(scale),
            }
        }
        Ok(Tuning::Met { gains: self.gains(passing), certificate })
    }
}
