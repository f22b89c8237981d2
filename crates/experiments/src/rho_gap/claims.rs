//! The numbers that each claim of Section V-B is about. Times are within one period.

use std::f64::consts::TAU;

use anyhow::Result;

use super::study::{INSTANTS, Study, peak};

pub(super) fn measure(seed: usize, study: &Study) -> Result<Vec<(String, f64)>> {
    let Study { profile, radii, run, run_radii, .. } = study;
    let mut found = vec![("seed".to_owned(), seed as f64)];
    let error = |k: usize| run.filtered_errors[k].abs();
    let settled = (0..run.times.len()).rfind(|&k| error(k) > run_radii[k]).map_or(0, |k| k + 1);
    let steady: Vec<usize> = (0..run.times.len()).filter(|&k| run.times[k] >= TAU).collect();
    let ratio = steady.iter().map(|&k| error(k) / run_radii[k]).fold(0.0, f64::max);
    found.push((
        "time from which the error is under the radius".into(),
        run.times[settled.min(run.times.len() - 1)],
    ));
    found.push(("largest error over radius after one period".into(), ratio));

    let on_profile = |t: f64| run.times.partition_point(|&time| time < 2.0 * TAU + t);
    let errors: Vec<f64> = profile.times.iter().map(|&t| error(on_profile(t))).collect();
    let rho = |function| (0..INSTANTS).map(|k| study.rho(function, k)).collect::<Vec<f64>>();
    for (name, values) in
        [("radius", radii), ("error", &errors), ("rho_f", &rho(0)), ("rho_g", &rho(1))]
    {
        let (high, low) = (peak(INSTANTS, |k| values[k]), peak(INSTANTS, |k| -values[k]));
        // A maximum is the largest value within a quarter of a second.
        let is_other_peak = |k: usize| {
            let near =
                (k + INSTANTS - 25..=k + INSTANTS + 25).map(|other| values[other % INSTANTS]);
            k.abs_diff(high) > 25 && near.fold(f64::NEG_INFINITY, f64::max) == values[k]
        };
        let second =
            peak(INSTANTS, |k| if is_other_peak(k) { values[k] } else { f64::NEG_INFINITY });
        for (extreme, k) in [("maximum", high), ("second maximum", second), ("minimum", low)] {
            found.push((format!("{name}: {extreme}"), values[k]));
            found.push((format!("{name}: time of {extreme}"), profile.times[k]));
        }
        found.push((
            format!("{name}: at the radius's minimum"),
            values[peak(INSTANTS, |k| -radii[k])],
        ));
        found.push((format!("{name}: correlation with the radius"), correlation(values, radii)));
    }

    for distance in [0.0, 0.1, 0.25, 0.5] {
        let mut gaps = [Vec::new(), Vec::new()];
        for (&t, side) in profile.times.iter().zip([1.0, -1.0].iter().cycle()) {
            let radius = 2.0 + side * distance;
            let readings = study.gaps.at(t, &[radius * t.sin(), radius * t.cos()])?;
            (0..2).for_each(|function| {
                gaps[function].push(study.units[function] * readings[function].gap.rho)
            });
        }
        for (name, mut gaps) in ["rho_f", "rho_g"].into_iter().zip(gaps) {
            gaps.sort_by(f64::total_cmp);
            found.push((
                format!("{name}: median at {distance} off the reference"),
                gaps[INSTANTS / 2],
            ));
        }
    }
    Ok(found)
}

/// Pearson's coefficient.
fn correlation(a: &[f64], b: &[f64]) -> f64 {
    let mean = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;
    let covariance = |a: &[f64], b: &[f64]| {
        let (mean_a, mean_b) = (mean(a), mean(b));
        a.iter().zip(b).map(|(a, b)| (a - mean_a) * (b - mean_b)).sum::<f64>()
    };
    covariance(a, b) / (covariance(a, a) * covariance(b, b)).sqrt()
}
