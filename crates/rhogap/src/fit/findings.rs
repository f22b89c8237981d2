//! A fit's figures, for people.

use identify::{Fitted, Lag, Replay, Resonance, Sensor};

use super::arm::JointSummary;
use super::summary::{ChainSummary, FitSummary, simulation};
use crate::text::{list, percent, short};

/// The faults that are spelled out. The JSON has them all.
const SHOWN_FAULTS: usize = 10;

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
    lines.extend(summary.input_lag.map(|lag| of_lag(lag, fit.order())));
    let counted = names.inputs.iter().zip(&summary.input_origins).filter(|(_, from)| **from != 0.0);
    lines.extend(counted.map(|(input, origin)| {
        format!("{input} is far from zero, so it is taken to idle at its mean, {origin:.6}.")
    }));
    lines.extend(summary.vouched_hz.map(|hertz| match hertz {
        0.0 => "The input's effect is nowhere twice the residuals.".into(),
        _ => format!("The log vouches for the model up to {} Hz.", short(hertz)),
    }));
    lines.extend(summary.resonance.map(of_resonance));
    lines.extend(periods(fit).map(|period| format!("{period}.")));
    let positions = names.states.iter().step_by(fit.order());
    let chains = positions.zip(&names.targets).zip(&summary.chains);
    for (index, ((position, target), chain)) in chains.enumerate() {
        lines.extend(chain.sensor.map(|sensor| format!("{position}: {}", of_sensor(sensor))));
        lines.extend(of_chain(chain).iter().map(|line| format!("{target}: {line}")));
        lines.extend(
            simulation(fit).map(|run| format!("{position}: {}", of_simulation(run, index))),
        );
    }
    if let Some(arm) = &summary.arm {
        lines.extend(arm.joints.iter().map(JointSummary::sentence).chain([arm.sentence()]));
    }
    lines.extend(summary.faults.iter().take(SHOWN_FAULTS).map(|fault| format!("Fault: {fault}.")));
    let unshown = summary.faults.len().checked_sub(SHOWN_FAULTS).filter(|&more| more > 0);
    lines.extend(unshown.map(|more| format!("The JSON lists {more} more faults.")));
    lines.extend(summary.notes.iter().map(|note| format!("Note: {note}.")));
    lines.extend(summary.warnings.iter().map(|doubt| format!("Warning: {doubt}.")));
    lines
}

/// A clause for each periodic state.
pub(crate) fn periods(fit: &Fitted) -> impl Iterator<Item = String> {
    let states = fit.names().states.iter().zip(fit.periods());
    states.filter_map(|(name, &period)| Some(format!("{name} has the period {}", short(period?))))
}

fn of_lag(lag: Lag, order: usize) -> String {
    let [lag_ms, delay_ms] = [lag.time_constant_s, lag.delay_s].map(|time| short(1e3 * time));
    let consequence = match lag {
        Lag { is_state: true, .. } => format!("That is one more state, so the order is {order}"),
        _ if lag.matters() => "The model has no state for that".into(),
        _ => "A delay stands in for that".into(),
    };
    format!("The input has a lag of {lag_ms} ms after a delay of {delay_ms} ms. {consequence}.")
}

fn of_simulation(run: &Replay, chain: usize) -> String {
    let [error, trivial] = [&run.error, &run.trivial_error].map(|all| short(all[chain]));
    match run.horizon_s.map(short) {
        None => format!(
            "a free run on a held-out stretch is off by {error} RMS, against a spread of {trivial}."
        ),
        Some(ahead) => format!(
            "{ahead} s ahead on a held-out stretch, the model is off by {error} RMS, against a motion of {trivial}."
        ),
    }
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
    let sizes = [chain.holdout_rmse, chain.target_sd, chain.largest_residual];
    if let [Some(rmse), Some(spread), Some(largest)] = sizes.map(|size| size.map(short)) {
        lines.push(format!(
            "held-out RMSE {rmse} against a spread of {spread}, largest residual {largest}."
        ));
    }
    if let Some(counted) = chain
        .disturbance
        .filter(|&counted| Some(short(counted)) != chain.largest_residual.map(short))
    {
        lines.push(format!(
            "{} of that is disturbance, and the rest is missing data.",
            short(counted)
        ));
    }
    if let Some(rows) = chain.rows_per_witness.filter(|&rows| rows >= 1.5) {
        lines.push(format!(
            "neighbouring residuals are alike, so {} rows count as one.",
            short(rows)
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
        lines.push(format!(
            "{} rows omitted from controllers, as too many. Predictions use them.",
            chain.omitted_rows
        ));
    }
    if chain.jitter > 0.0 {
        lines.push(format!("jitter {} added to the noise's variance.", short(chain.jitter)));
    }
    lines
}
