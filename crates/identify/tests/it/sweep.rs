//! g and the delay over many plants, rates, sensors, inputs and delays.

use identify::prepare;

use crate::simulation::{Experiment, Input, Plant, Sensor};

fn experiments() -> Vec<Experiment> {
    use Input::{Dithered, Multisine, Steps, Tracking, White};
    let mut all = Vec::new();
    for plant in [
        Plant::Tank,
        Plant::Pendulum,
        Plant::Rotor,
        Plant::Rubbing,
        Plant::Third,
        Plant::Fourth,
        Plant::Arm,
    ] {
        for input in [White, Steps, Multisine, Tracking, Dithered] {
            for sensor in
                [Sensor::Exact, Sensor::Counts(4096.0), Sensor::Noise(1e-3), Sensor::Noise(1e-2)]
            {
                for (rate_hz, seconds) in
                    [(20.0, 120.0), (100.0, 60.0), (500.0, 30.0), (2000.0, 20.0)]
                {
                    // Feedback is unstable with a long delay.
                    let longest: f64 =
                        if matches!(input, Tracking | Dithered) { 0.03 } else { 0.3 };
                    let seed = all.len() as u64;
                    let share = [0.0, 0.1, 0.35, 0.6, 1.0][all.len() % 5];
                    let delay = (10.0 * share * (longest * rate_hz).min(60.0)).round() / 10.0;
                    all.push(Experiment {
                        plant,
                        input,
                        sensor,
                        rate_hz,
                        seconds,
                        delay,
                        jitter: if seed % 7 == 3 { 0.2 } else { 0.0 },
                        seed,
                    });
                }
            }
        }
    }
    all
}

/// The median, the 95th percentile and the largest.
fn quantiles(errors: impl Iterator<Item = f64>) -> [f64; 3] {
    let mut errors: Vec<f64> = errors.map(f64::abs).collect();
    errors.sort_by(f64::total_cmp);
    [0.5, 0.95, 1.0].map(|share| errors[((errors.len() - 1) as f64 * share) as usize])
}

#[test]
#[ignore = "slow; with RHOGAP_WHOLE_SWEEP set, it prints the table of docs/samples.md"]
#[allow(clippy::print_stdout)]
fn gains_are_unbiased() {
    let whole = std::env::var_os("RHOGAP_WHOLE_SWEEP").is_some();
    let chosen: Vec<_> = experiments().into_iter().step_by(if whole { 1 } else { 9 }).collect();
    let mut all = Vec::new();
    for group in chosen.chunk_by(|a, b| a.plant == b.plant) {
        let errors = |experiment: &Experiment| {
            let found =
                prepare(&[experiment.run()], &experiment.options()).ok()?.into_result().ok()?;
            found.screening.check().ok()?;
            let delay_ms = 1e3 * experiment.delay_error(&found) / experiment.rate_hz;
            Some((100.0 * experiment.gain_error(&found), delay_ms))
        };
        let (gains, delays): (Vec<f64>, Vec<f64>) = group.iter().filter_map(errors).unzip();
        println!(
            "{:?}: {} of {} accepted, error of g {:.2?} %, error of the delay {:.2?} ms",
            group[0].plant,
            gains.len(),
            group.len(),
            quantiles(gains.iter().copied()),
            quantiles(delays.into_iter()),
        );
        all.extend(gains);
    }
    assert!(quantiles(all.into_iter())[1] < 5.0);
}
