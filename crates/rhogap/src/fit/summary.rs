//! A fit's figures, as JSON and for people.

use gp_core::{Posterior, Shape};
use identify::Fitted;
use numerics::quantile;
use serde_json::{Value, json};

use crate::text::{list, number, numbers, percent, short};

/// What `rhogap fit --json` prints.
pub(crate) fn summary(fit: &Fitted) -> Value {
    let chain = |(chain, posterior): (usize, &Posterior)| {
        let check = fit.held_out().get(chain);
        json!({
            "median_g": numbers(&median_g(posterior)),
            "holdout_rmse": check.map(|check| number(check.rmse)),
            "holdout_coverage": check.map(|check| check.coverage),
            "holdout_coverage_near_rest": check.and_then(|check| check.coverage_near_rest),
            "holdout_coverage_moving": check.and_then(|check| check.coverage_moving),
            "extrapolated_rows": check.map(|check| check.extrapolated_rows),
            "target_sd": check.map(|check| number(check.target_sd)),
            "disturbance": check.map(|check| number(check.disturbance)),
            "friction": friction(posterior),
            "log_marginal_likelihood": number(posterior.log_marginal_likelihood()),
            "hyperparameters": fit.hyperparameters()[chain],
            "rank": posterior.rank(),
            "omitted_rows": posterior.omitted_rows(),
            "jitter": posterior.jitter(),
        })
    };
    let sampling = fit.sampling();
    json!({
        "rows": fit.rows(),
        "order": fit.order(),
        "names": fit.names(),
        "periods": fit.posteriors()[0].prior().kernel().f().periods(),
        "rate_hz": sampling.map(|log| log.rate_hz),
        "cutoff_hz": sampling.map(|log| log.cutoff_hz),
        "input_delay_s": sampling.map(|log| log.input_delay_s),
        "reason": null,
        "notes": fit.notes(),
        "warnings": fit.warnings(),
        "chains": fit.posteriors().iter().enumerate().map(chain).collect::<Value>(),
    })
}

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
    lines.extend(periods(fit).map(|period| format!("{period}.")));
    for chain in 0..fit.posteriors().len() {
        lines.extend(chain_findings(fit, chain));
    }
    lines.extend(fit.notes().iter().map(|note| format!("Note: {note}.")));
    let warning = |doubt| format!("Warning: {doubt}.");
    lines.extend(fit.warnings().iter().map(warning));
    lines
}

/// A clause for each periodic state.
pub(crate) fn periods(fit: &Fitted) -> impl Iterator<Item = String> {
    let states = fit.names().states.iter().zip(fit.posteriors()[0].prior().kernel().f().periods());
    states.filter_map(|(name, &period)| Some(format!("{name} has the period {}", short(period?))))
}

fn chain_findings(fit: &Fitted, chain: usize) -> Vec<String> {
    let (name, posterior) = (&fit.names().targets[chain], &fit.posteriors()[chain]);
    let friction = friction(posterior).map(|size| format!(", friction {}", short(size)));
    let gains = list(&median_g(posterior));
    let mut lines = vec![format!("median g {gains}{}.", friction.unwrap_or_default())];
    if let Some(check) = fit.held_out().get(chain) {
        lines.push(format!(
            "held-out RMSE {} against a spread of {}, largest residual {}.",
            short(check.rmse),
            short(check.target_sd),
            short(check.disturbance)
        ));
        let regions = check.coverage_near_rest.zip(check.coverage_moving).map(|(slow, fast)| {
            format!(" ({} near zero velocity, {} elsewhere)", percent(slow), percent(fast))
        });
        lines.push(format!(
            "{} within 2σ{}.",
            percent(check.coverage),
            regions.unwrap_or_default()
        ));
    }
    if posterior.omitted_rows() > 0 {
        lines.push(format!("{} rows omitted, as too many to hold.", posterior.omitted_rows()));
    }
    if posterior.jitter() > 0.0 {
        lines.push(format!("jitter {} added to the noise's variance.", short(posterior.jitter())));
    }
    lines.iter().map(|line| format!("{name}: {line}")).collect()
}

/// For each input, the median of μ_g over the rows.
fn median_g(posterior: &Posterior) -> Vec<f64> {
    let components = posterior.prior().components();
    let at = |x: &[f64]| {
        let mut means = vec![0.0; components];
        posterior.means(x, &mut means).ok().map(|()| means)
    };
    let states = typical_states(posterior);
    let means: Vec<Vec<f64>> = states.chunks(posterior.prior().states()).filter_map(at).collect();
    (1..components).map(|input| quantile(means.iter().map(|row| row[input]), 0.5)).collect()
}

/// The size c of a fitted term −c sign(velocity).
fn friction(posterior: &Posterior) -> Option<f64> {
    let mut trends = posterior.trend_sizes().into_iter();
    trends.find(|(trend, _)| matches!(trend.shape, Shape::Sign(_))).map(|(_, size)| -size)
}

/// The states of at most 2,000 rows, spread over the posterior's own.
pub(crate) fn typical_states(posterior: &Posterior) -> Vec<f64> {
    let rows = posterior.rows();
    let count = rows.len().min(2000);
    rows.select((0..count).map(|index| index * rows.len() / count)).x().to_vec()
}
