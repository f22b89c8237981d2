//! g and the delay over many plants, rates, sensors, inputs and delays.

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

#[test]
#[ignore = "takes minutes; prints the figures of docs/logs.md"]
#[allow(clippy::print_stdout)]
fn whole_sweep() {
    let (mut gains, mut delays, mut refused) = (Vec::new(), Vec::new(), 0);
    for experiment in experiments() {
        let found = experiment.prepare();
        let (gain, delay) = (experiment.gain_error(&found), experiment.delay_error(&found));
        let Experiment { plant, input, sensor, rate_hz, .. } = experiment;
        let verdict = found.screening.check();
        println!(
            "{} {plant:?} {input:?} {sensor:?} {rate_hz} Hz, delay {}: g {:+.1}%, delay {delay:+.2}, cutoff {:.1} Hz, friction {:.2?}, excitation {:.3}, {}",
            experiment.jitter,
            experiment.delay,
            100.0 * gain,
            found.cutoff_hz,
            found.screening.chains[0].friction,
            found.screening.excitation[0],
            if verdict.is_ok() { "accepted" } else { "refused" },
        );
        match verdict {
            Ok(()) => {
                gains.push(100.0 * gain.abs());
                delays.push(1e3 * delay.abs() / rate_hz);
            }
            Err(_) => refused += 1,
        }
    }
    let quantiles = |errors: &mut Vec<f64>| {
        errors.sort_by(f64::total_cmp);
        [0.5, 0.95, 1.0].map(|share| errors[((errors.len() - 1) as f64 * share) as usize])
    };
    let (gain, delay) = (quantiles(&mut gains), quantiles(&mut delays));
    println!("{} accepted, {refused} refused. Median, 95th percentile and worst:", gains.len());
    println!("error of g {gain:.2?} %, error of the delay {delay:.2?} ms");
    assert!(gain[1] < 5.0);
}
