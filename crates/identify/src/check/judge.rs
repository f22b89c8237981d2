//! Running the tests on each chain.

use gp_core::Posterior;

use super::agreement::{
    Agreement, ChainAgreement, CheckConditions, Disagreement, Finding, Symptom, Tally,
};
use super::arm;
use super::residuals::{Comparison, Residuals, beyond};
use super::size;
use super::trend::{Pair, Trends, root_mean_square};
use crate::error::{Argument, Error};
use crate::model::fitted::Fitted;
use crate::outcome::{Halt, Outcome, outcome_of};
use crate::samples::Samples;
use crate::screen::columns::Columns;
use crate::signal::later::{FEWEST_ROWS, LaterRows, Place, Reading, too_few};
use crate::signal::run::Run;

/// The tests of size look for the worst window, so they allow for this many of the model's own deviations.
const PEAK_DEVIATIONS: f64 = 2.0;
/// Outside its data, the model's deviation is taken to be at least this many times the held-out
/// residuals'. No certificate rests on it there, and only a gross change still shows.
const OUTSIDE: f64 = 2.0;
/// No residuals are taken to be finer than this share of the targets, which rounding alone would pass.
const FINEST: f64 = 1e-9;

impl Fitted {
    /// Whether later raw logs, in open or closed loop, agree with this model and with the disturbance
    /// that its own log showed. They are read through the model's filter, and may have another rate.
    ///
    /// Logs that are too short, or in which a position never changes, are refused.
    pub fn check_runs(
        &self,
        runs: &[Run],
        conditions: &CheckConditions,
    ) -> Result<Outcome<Agreement>, Error> {
        outcome_of(|| {
            let allowed = "none for a table's model, which is checked against rows";
            Argument::Runs.require(self.sampling().is_some(), runs.len() as f64, allowed)?;
            let Some(logged) = self.sampling() else { return Err(too_few(0)) };
            let delay_s = conditions.delay_s.unwrap_or(logged.input_delay_s - 0.5 / logged.rate_hz);
            Argument::Delay.require(delay_s.is_finite(), delay_s, "finite")?;
            let periods = self.periods().iter().step_by(self.order()).copied().collect();
            let reading = Reading {
                order: self.order(),
                inputs: self.names().inputs.len(),
                periods,
                logged,
                delay_s,
            };
            let Some(arm) = self.arm() else {
                return self.compare(LaterRows::new(runs, reading)?, conditions);
            };
            let (rows, comparisons) = arm::compare(arm, runs, reading)?;
            self.judge(rows, comparisons, conditions)
        })
    }

    /// The same for later rows that already hold the states, in the order recorded.
    pub fn check_samples(
        &self,
        samples: &Samples,
        conditions: &CheckConditions,
    ) -> Result<Outcome<Agreement>, Error> {
        self.refuse_arm("be checked against rows: give it raw logs")?;
        samples.validate()?;
        let Samples { chains, state_count, input_count, states, inputs, targets } = samples;
        Argument::States.require_count(*state_count, self.names().states.len(), "state")?;
        Argument::Inputs.require_count(*input_count, self.names().inputs.len(), "input")?;
        Argument::Chains.require_count(*chains, self.names().targets.len(), "chain")?;
        let split = |values: &[f64], width: usize| {
            (0..width).map(|at| values.iter().skip(at).step_by(width).copied().collect()).collect()
        };
        let (states, inputs) = (split(states, *state_count), split(inputs, *input_count));
        let columns =
            Columns { states, inputs, signs: Vec::new(), targets: split(targets, *chains) };
        let places =
            (1..=samples.rows()).map(|row| Place { run: 0, time: row as f64, is_resting: false });
        outcome_of(|| {
            self.compare(
                LaterRows { columns, places: places.collect(), faults: Vec::new() },
                conditions,
            )
        })
    }

    fn compare(&self, rows: LaterRows, conditions: &CheckConditions) -> Result<Agreement, Halt> {
        let chains = (0..self.posteriors().len()).map(|chain| Comparison::new(self, chain, &rows));
        let comparisons = chains.collect::<Result<_, _>>()?;
        self.judge(rows, comparisons, conditions)
    }

    fn judge(
        &self,
        rows: LaterRows,
        comparisons: Vec<Comparison>,
        conditions: &CheckConditions,
    ) -> Result<Agreement, Halt> {
        let (chains, given) = (self.names().targets.len(), &conditions.disturbance);
        numerics::check::sizes("disturbance", chains, given)
            .map_err(gp_core::GpError::from)
            .map_err(Error::from)?;
        if rows.places.len() < FEWEST_ROWS {
            return Err(too_few(rows.places.len()));
        }
        let (mut found, mut first) = (Vec::new(), None::<(usize, Disagreement)>);
        for (chain, comparison) in comparisons.into_iter().enumerate() {
            let (agreement, finding) = self.judge_chain(
                chain,
                comparison,
                &rows,
                given.get(chain).copied().unwrap_or(0.0),
            )?;
            if let Some(finding) =
                finding.filter(|own| first.as_ref().is_none_or(|(end, _)| own.rows.end < *end))
            {
                first = Some((finding.rows.end, located(chain, &finding, &agreement, &rows)));
            }
            found.push(agreement);
        }
        let (runs, times) = rows.places.iter().map(|place| (place.run, place.time)).unzip();
        Ok(Agreement {
            disagreement: first.map(|(_, found)| found),
            runs,
            times,
            chains: found,
            faults: rows.faults,
        })
    }

    fn judge_chain(
        &self,
        chain: usize,
        Comparison { later, held_out }: Comparison,
        rows: &LaterRows,
        allowed: f64,
    ) -> Result<(ChainAgreement, Option<Finding>), Halt> {
        if held_out.len() < FEWEST_ROWS {
            return Err(too_few(held_out.len()));
        }
        let spread = self.held_out().get(chain).map_or(0.0, |check| check.target_sd);
        let least = (FINEST * spread).max(1e-100);
        let held_out: Vec<f64> =
            held_out.iter().map(|value| value.abs().max(least).copysign(*value)).collect();
        let usual = root_mean_square(&held_out);
        let Residuals { values, predicted, mut deviations, are_outside } = later;
        for (deviation, _) in
            deviations.iter_mut().zip(are_outside).filter(|(_, is_outside)| *is_outside)
        {
            *deviation = deviation.max(OUTSIDE * usual);
        }
        // A residual counts for less where the model's own deviation rivals the held-out residuals.
        let counted = |model_deviations: f64| -> Vec<f64> {
            let one = |(&value, deviation): (&f64, &f64)| {
                beyond(value, allowed) / (model_deviations * deviation / usual).hypot(1.0)
            };
            values.iter().zip(&deviations).map(one).collect()
        };

        let mut tally = Tally::default();
        size::test(&counted(PEAK_DEVIATIONS), &held_out, &mut tally);
        // An arm has no posteriors, and no tests of trends: its slow reversals would set them off.
        if let Some(fitted) = self.posteriors().get(chain).map(Posterior::rows) {
            let trends = Trends::new(Pair { later: &counted(1.0), fitted: &held_out }, &predicted);
            let known: Vec<f64> = match held_out.len() == fitted.len() {
                true => {
                    fitted.y().iter().zip(&held_out).map(|(y, residual)| y - residual).collect()
                }
                false => fitted.y().to_vec(),
            };
            let response = Pair { later: &predicted, fitted: &known };
            trends.test(response, |share| Symptom::Response { share }, &mut tally);
            if self.order() > 1 {
                let speed = chain * self.order() + 1;
                let speeds: Vec<f64> = fitted.iter().map(|(x, ..)| x[speed]).collect();
                let speed = Pair { later: &rows.columns.states[speed], fitted: &speeds };
                trends.test(speed, |slope| Symptom::Damping { slope }, &mut tally);
            }
            if let Some(later) = rows.columns.inputs.get(chain) {
                let inputs: Vec<f64> = fitted.iter().map(|(_, u, _)| u[chain]).collect();
                trends.test(
                    Pair { later, fitted: &inputs },
                    |slope| Symptom::Gain { slope },
                    &mut tally,
                );
            }
        }
        let unknown = deviations.iter().filter(|&&deviation| deviation > usual).count();
        let agreement = ChainAgreement {
            rmse: root_mean_square(&values),
            holdout_rmse: usual,
            holdout_peak: held_out.iter().fold(0.0, |peak, value| value.abs().max(peak)),
            score: tally.score,
            unknown_share: unknown as f64 / values.len() as f64,
            residuals: values,
        };
        Ok((agreement, tally.first))
    }
}

/// The finding, from the first of its rows whose residual is at least half of the largest.
fn located(
    chain: usize,
    finding: &Finding,
    agreement: &ChainAgreement,
    rows: &LaterRows,
) -> Disagreement {
    let last = rows.places[finding.rows.end - 1];
    let own = || finding.rows.clone().filter(|&row| rows.places[row].run == last.run);
    let largest = own().map(|row| agreement.residuals[row].abs()).fold(0.0, f64::max);
    let row = own()
        .find(|&row| agreement.residuals[row].abs() >= 0.5 * largest)
        .unwrap_or(finding.rows.start);
    let at = |columns: &[Vec<f64>]| columns.iter().map(|column| column[row]).collect();
    Disagreement {
        chain,
        run: last.run,
        time: rows.places[row].time,
        until: last.time,
        state: at(&rows.columns.states),
        input: at(&rows.columns.inputs),
        symptom: finding.symptom,
    }
}
