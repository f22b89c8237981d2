//! A fit's figures, for people.

use identify::{Fitted, Resonance, Sensor};

use super::summary::{ChainSummary, FitSummary};
use crate::text::{list, percent, short};

/// Short sentences on the data and on each chain.
pub(crate) fn findings(fit: &Fitted) -> Vec<String> {
    let mut lines = vec![match fit.sampling() {
        None => format!("Fitted {} rows.", fit.rows()),
        Some(log) => format!(
            "Fitted {} rows, from {} Hz filtered at {} Hz. The input acts {} ms late ({} samples).",
            fit.rows(),
            short(log.rate_hz),
            short(log.cutoff_hz),
            short(1e3 * log.input_delay_s),
            short(log.input_delay_s * log.rate_hz),
        ),
    }];
    let (summary, names) = (FitSummary::new(fit), fit.names());
    lines.extend(summary.resonance.map(of_resonance));
    lines.extend(periods(fit).map(|period| format!("{period}.")));
    let positions = names.states.iter().step_by(fit.order());
    for ((position, target), chain) in positions.zip(&names.targets).zip(&summary.chains) {
        lines.extend(chain.sensor.map(|sensor| format!("{position}: {}", of_sensor(sensor))));
        lines.extend(of_chain(chain).iter().map(|line| format!("{target}: {line}")));
    }
    lines.extend(summary.notes.iter().map(|note| format!("Note: {note}.")));
    lines.extend(summary.warnings.iter().map(|doubt| format!("Warning: {doubt}.")));
    lines
}

/// A clause for each periodic state.
pub(crate) fn periods(fit: &Fitted) -> impl Iterator<Item = String> {
    let states = fit.names().states.iter().zip(fit.posteriors()[0].prior().kernel().f().periods());
    states.filter_map(|(name, &period)| Some(format!("{name} has the period {}", short(period?))))
}

fn of_resonance(resonance: Resonance) -> String {
    let below = short(resonance.ruled_out_below_hz);
    match resonance.seen_hz.map(short) {
        Some(seen) => {
            format!("The log shows a resonance near {seen} Hz, and none below {below} Hz.")
        }
        None if resonance.ruled_out_below_hz == 0.0 => "The log rules out no resonance.".into(),
        None => format!("The log rules out a resonance below {below} Hz."),
    }
}

fn of_sensor(sensor: Sensor) -> String {
    let steps = (sensor.step > 0.0).then(|| format!("steps of {} and ", short(sensor.step)));
    let deviation = short(sensor.noise_sd);
    format!("the sensor has {}an error of deviation {deviation}.", steps.unwrap_or_default())
}

fn of_chain(chain: &ChainSummary) -> Vec<String> {
    let friction = chain.friction.map(|size| format!(", friction {}", short(size)));
    let mut lines =
        vec![format!("median g {}{}.", list(&chain.median_g), friction.unwrap_or_default())];
    let sizes = [chain.holdout_rmse, chain.target_sd, chain.disturbance];
    if let [Some(rmse), Some(spread), Some(largest)] = sizes.map(|size| size.map(short)) {
        lines.push(format!(
            "held-out RMSE {rmse} against a spread of {spread}, largest residual {largest}."
        ));
    }
    if let Some(coverage) = chain.holdout_coverage {
        let regions = chain.holdout_coverage_near_rest.zip(chain.holdout_coverage_moving);
        let regions = regions.map(|(slow, fast)| {
            format!(" ({} near zero velocity, {} elsewhere)", percent(slow), percent(fast))
        });
        lines.push(format!("{} within 2σ{}.", percent(coverage), regions.unwrap_or_default()));
    }
    if chain.omitted_rows > 0 {
        lines.push(format!("{} rows omitted, as too many to hold.", chain.omitted_rows));
    }
    if chain.jitter > 0.0 {
        lines.push(format!("jitter {} added to the noise's variance.", short(chain.jitter)));
    }
    lines
}
