//! The rigs, against closed forms.

use std::f64::consts::{PI, TAU};

use plants::{Cogging, Friction, Gusts, Hardware, RecordError, Rig, Shaft, StandardRig};

/// A body with θ̈ = u.
fn free() -> Rig {
    Rig { inertia: 0.5, motor: 0.5, gravity: 0.0, viscous: 0.0, ..Rig::default() }
}

/// The time, position, speed and command at each step, under a constant command.
fn path(rig: &Rig, start: [f64; 2], duration: f64, command: f64) -> Vec<[f64; 4]> {
    let mut steps = Vec::new();
    rig.run(start, duration, 0, |_| command, |t, x, v, u| steps.push([t, x, v, u])).unwrap();
    assert!((steps[steps.len() - 1][0] - duration).abs() < 1e-12);
    steps
}

fn assert_follows(steps: &[[f64; 4]], tolerance: f64, exact: impl Fn(f64) -> f64) {
    for &[t, x, ..] in steps {
        assert!((x - exact(t)).abs() <= tolerance, "{x} for {} at {t}", exact(t));
    }
}

#[test]
fn nothing_acts_before_the_delay_has_passed() {
    for delay in [0.0, 0.0013, 0.005, 0.0171] {
        let rig = Rig { hardware: Hardware { delay, ..Hardware::default() }, ..free() };
        let steps = path(&rig, [1.0, -2.0], 0.1234, 2.0);
        assert_follows(&steps, 1e-13, |t| 1.0 - 2.0 * t + (t - delay).max(0.0).powi(2));
        assert!(steps.iter().all(|&[t, .., u]| u == if t > delay + 1e-12 { 2.0 } else { 0.0 }));
    }
}

#[test]
fn a_log_and_a_run_see_the_same_counts() {
    let hardware = Hardware { delay: 0.007, resolution: 0.01, noise_sd: 0.0 };
    let rig = Rig { hardware, ..Rig::default() };
    let log = rig.log(1.0, 0, |_, position| 1.0 - position).unwrap();
    let mut seen = Vec::new();
    let controller = |position| {
        seen.push(position);
        1.0 - position
    };
    rig.run([0.0; 2], 1.0, 0, controller, |_, _, _, _| ()).unwrap();
    assert_eq!((seen.len(), &seen), (200, &log.positions[0]));
    assert!(seen.iter().all(|x| (x * 100.0 - (x * 100.0).round()).abs() < 1e-9) && seen[99] > 0.1);
}

#[test]
fn a_step_passes_the_dead_zone_the_droop_and_the_lag() {
    let rig = Rig { dead_zone: Some(0.5), droop: Some(2.0), lag: Some(0.002), ..free() };
    for (command, settled) in
        [(0.4, 0.0), (3.5, 2.0 * 1.5_f64.tanh()), (-1.5, -2.0 * 0.5_f64.tanh())]
    {
        let exact = |t: f64| settled * (0.5 * t * t - 0.002 * t - 4e-6 * (-t / 0.002).exp_m1());
        assert_follows(&path(&rig, [0.0; 2], 0.5, command), 1e-9, exact);
    }
}

#[test]
fn a_shaft_rings_at_its_frequency_and_damping() {
    for (frequency_hz, damping) in [(15.0, 0.02), (200.0, 0.02), (200.0, 0.0)] {
        let rig =
            Rig { shaft: Some(Shaft { frequency_hz, damping, inertia_ratio: 3.0 }), ..free() };
        let mode = TAU * frequency_hz;
        let (decay, ring) = (damping * mode, mode * (1.0 - damping * damping).sqrt());
        // The load trails the centre of mass by the step response of 1/(s² + 2ζωs + ω²).
        let swing =
            |t: f64| (-decay * t).exp() * ((ring * t).cos() + decay / ring * (ring * t).sin());
        let exact = |t: f64| 0.5 * t * t - (1.0 - swing(t)) / (mode * mode);
        assert_follows(&path(&rig, [0.0; 2], 0.2, 1.0), 0.01 / (mode * mode), exact);
    }
}

#[test]
fn gravity_a_spring_and_cogging_keep_the_energy() {
    let cogging = Some(Cogging { amplitude: 0.05, periods: 24.0 });
    let rig = Rig { viscous: 0.0, spring: 0.1, cogging, ..Rig::default() };
    let energy = |&[_, x, v, _]: &[f64; 4]| {
        0.01 * v * v - 0.5 * x.cos() + 0.05 * x * x - 0.05 / 24.0 * (24.0 * x).cos()
    };
    let steps = path(&rig, [1.0, 40.0], 5.0, 0.0);
    assert!(steps.iter().all(|step| (energy(step) - energy(&steps[0])).abs() < 1e-6));
}

#[test]
fn friction_holds_until_the_breakaway_torque() {
    let friction = Some(Friction { sliding: 0.3, breakaway: 0.5, stribeck_speed: 0.01 });
    let rig = Rig { friction, ..free() };
    assert_follows(&path(&rig, [0.2, 0.0], 1.0, -0.999), 0.0, |_| 0.2);

    // Behind a lag, the torque 1 − exp(−t/0.1) passes 0.5 at 0.1 ln 2.
    let steps = path(&Rig { lag: Some(0.1), ..rig }, [0.0; 2], 3.0, 2.0);
    let last_still = steps.iter().rfind(|step| step[2] == 0.0).unwrap();
    assert!((last_still[0] - 0.1 * 2.0_f64.ln()).abs() < 1e-8);
    let ([t0, _, v0, _], [t1, _, v1, _]) = (steps[steps.len() - 100], steps[steps.len() - 1]);
    assert!(((v1 - v0) / (t1 - t0) - (1.0 - 0.3) / 0.5).abs() < 1e-9);
}

#[test]
fn a_spring_with_dry_friction_loses_equal_steps_and_stops() {
    let friction = Some(Friction { sliding: 0.2, breakaway: 0.2, stribeck_speed: 0.01 });
    let steps = path(&Rig { spring: 2.0, friction, ..free() }, [0.75, 0.0], 8.0, 0.0);
    // Each half swing takes π/2 s, about a centre at ±0.1: 0.75, −0.55, 0.35, −0.15, −0.05.
    assert_follows(&steps, 1e-8, |t| {
        let half = (2.0 * t / PI).floor();
        let swing = 0.1 * (PI * half).cos() + (0.65 - 0.2 * half) * (2.0 * t).cos();
        if half < 4.0 { swing } else { -0.05 }
    });
    assert_eq!(steps[steps.len() - 1][2], 0.0);
}

#[test]
fn stopping_takes_the_time_that_stribecks_curve_gives() {
    let friction = Some(Friction { sliding: 5.0, breakaway: 10.0, stribeck_speed: 0.01 });
    let steps = path(&Rig { friction, ..free() }, [0.0, 1.0], 0.2, 0.0);
    let speeds = (0..100_000).map(|i| (f64::from(i) + 0.5) * 1e-5);
    let exact: f64 = speeds.map(|v| 0.5e-5 / (5.0 + 5.0 * (-v * v * 1e4).exp())).sum();
    let stop = steps.iter().find(|step| step[2] == 0.0).unwrap()[0];
    assert!((stop - exact).abs() < 1e-6, "{stop} for {exact}");
}

#[test]
fn gusts_have_their_covariance_and_differ_between_log_and_run() {
    let rig = Rig { gusts: Some(Gusts { sd: 0.5, correlation_time: 0.1 }), ..free() };
    let log = rig.log(300.0, 0, |_, _| 0.0).unwrap();
    let pushes: Vec<f64> =
        log.positions[0].windows(3).map(|x| (x[0] - 2.0 * x[1] + x[2]) * 4e4).collect();
    for (rows, expected) in [(0, 1.0), (20, f64::exp(-1.0))] {
        let sum: f64 = pushes.iter().zip(&pushes[rows..]).map(|(a, b)| a * b).sum();
        assert!((sum / pushes.len() as f64 - expected).abs() < 0.1);
    }
    let run = path(&rig, [0.0; 2], 1.0, 0.0);
    assert!((run[run.len() - 1][1] - log.positions[0][200]).abs() > 1e-3);
    assert_eq!(run, path(&rig, [0.0; 2], 1.0, 0.0));
    assert_ne!(rig.log(1.0, 1, |_, _| 0.0), rig.log(1.0, 2, |_, _| 0.0));
}

#[test]
fn standard_recordings_surround_their_tasks() {
    // Each task is centre + size·sin(rate·t).
    let sines = [
        (0.0, 0.4, 2.0),
        (0.0, 0.5, 2.0),
        (0.0, 0.4, PI),
        (0.0, 0.3, PI),
        (0.0, 0.4, 1.5),
        (0.0, 0.3, PI),
        (0.0, 0.4, PI),
        (0.2, 0.2, 2.0),
    ];
    for (standard, (centre, size, rate)) in StandardRig::all().into_iter().zip(sines) {
        let StandardRig { name, rig, recording, task } = standard;
        let formula = format!("{centre} + {size}*sin({rate}*t)").replace(&PI.to_string(), "pi");
        assert_eq!(formula.trim_start_matches("0 + "), task.reference);
        assert!(
            task.gain * (rig.hardware.delay + 0.5 / rig.rate_hz + rig.lag.unwrap_or(0.0)) <= 0.25
        );
        for seed in 0..5 {
            let log = rig.record(&recording, seed).unwrap();
            let rows =
                log.positions[0].windows(5).map(|x| (x[2], (x[4] - x[0]) * rig.rate_hz / 4.0));
            assert!(rows.clone().all(|(x, _)| x.abs() < 2.5), "{name} swings too far");
            for phase in (0..12).map(|step| f64::from(step) * TAU / 12.0) {
                let (x, v) = (centre + size * phase.sin(), size * rate * phase.cos());
                let near = |row: (f64, f64)| (row.0 - x).abs() < 0.1 && (row.1 - v).abs() < 0.4;
                assert!(rows.clone().any(near), "{name}, seed {seed}, phase {phase}");
            }
        }
    }
}

#[test]
fn bad_rigs_and_unstable_loops_are_errors() {
    let instant = Rig { lag: Some(0.0), ..free() }.log(1.0, 0, |_, _| 0.0);
    assert!(matches!(instant, Err(RecordError::Setting(fault)) if fault.name() == "lag"));
    for StandardRig { rig, .. } in StandardRig::all().into_iter().filter(|s| s.rig.droop.is_none())
    {
        let result = rig.log(5.0, 0, |_, position| 1.0 + 1e12 * position);
        assert!(matches!(result, Err(RecordError::Diverged { .. })));
    }
}
