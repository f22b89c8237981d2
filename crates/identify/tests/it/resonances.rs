//! The modes that a log rules out, against shafts whose mode is known.

use std::f64::consts::TAU;

use identify::{Data, LogOptions, Resonance};
use numerics::quantile;
use plants::{Cogging, Friction, Gusts, Hardware, Recording, Rig, Shaft, StandardRig};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::simulation::{Experiment, Plant};
use crate::support::{data, run_of, shaken};

fn flexible(frequency_hz: f64) -> Rig {
    Rig {
        shaft: Some(Shaft { frequency_hz, damping: 0.02, inertia_ratio: 2.0 }),
        hardware: Hardware { delay: 0.002, resolution: TAU / 16384.0, noise_sd: 0.0 },
        ..Rig::default()
    }
}

fn resonance(rig: &Rig, top_hz: f64) -> Resonance {
    data(&[shaken(rig, 20.0, top_hz, 1)]).resonance().unwrap()
}

#[test]
fn a_mode_far_above_the_excitation_is_bounded_closely() {
    for (mode_hz, least_share) in [(15.0, 0.6), (25.0, 0.5), (60.0, 0.3), (110.0, 0.15)] {
        let found = resonance(&flexible(mode_hz), 3.0).ruled_out_below_hz;
        assert!((least_share * mode_hz..mode_hz).contains(&found), "{mode_hz}: {found}");
    }
}

#[test]
fn a_mode_that_is_excited_is_seen() {
    for mode_hz in [7.0, 18.0] {
        let found = resonance(&flexible(mode_hz), 12.0);
        assert!((found.seen_hz.unwrap() / mode_hz - 1.0).abs() < 0.1, "{found:?}");
        assert!(found.ruled_out_below_hz < mode_hz);
    }
}

#[test]
fn a_lag_that_cancels_the_bend_does_not_hide_the_mode() {
    // The gain is flat to second order when τ²/2 = 1/ω².
    let rig = Rig { lag: Some(2.0_f64.sqrt() / (TAU * 20.0)), ..flexible(20.0) };
    assert!(resonance(&rig, 6.0).ruled_out_below_hz < 20.0);
}

#[test]
fn no_other_imperfection_passes_for_a_mode() {
    for StandardRig { name, rig, recording, .. } in StandardRig::all() {
        let log = rig.record(&Recording { duration: 15.0, ..recording.clone() }, 1).unwrap();
        let found = data(&[run_of(&rig, log)]).resonance().unwrap();
        assert!(found.ruled_out_below_hz > recording.band_hz.end, "{name}: {found:?}");
        match rig.shaft {
            Some(shaft) => assert!(found.ruled_out_below_hz < shaft.frequency_hz),
            None => assert_eq!(found.seen_hz, None, "{name}"),
        }
    }
}

#[test]
fn a_mode_after_one_input_of_an_arm_is_found() {
    let mut run = Experiment { plant: Plant::Arm, seconds: 20.0, ..Experiment::default() }.run();
    let rigid = data(&[run.clone()]).resonance().unwrap();
    assert!(rigid.seen_hz.is_none() && rigid.ruled_out_below_hz > 5.0, "{rigid:?}");

    // Through a mode, the command u + ü/ω² gives the torque u that moved this arm.
    let (torque, per_sample) = (run.inputs[1].clone(), TAU * 4.0 / 100.0);
    for (command, [before, now, after]) in run.inputs[1][1..].iter_mut().zip(torque.array_windows())
    {
        *command += (before - 2.0 * now + after) / (per_sample * per_sample);
    }
    let found = data(&[run]).resonance().unwrap();
    assert!((2.0..4.0).contains(&found.ruled_out_below_hz), "{found:?}");
}

/// Random rigs and experiments.
struct Draws(ChaCha8Rng);

impl Draws {
    fn between(&mut self, low: f64, high: f64) -> f64 {
        self.0.random_range(low.ln()..high.ln()).exp()
    }

    fn sometimes<T>(&mut self, draw: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.0.random_bool(0.25).then(|| draw(self))
    }

    fn shaft(&mut self) -> Rig {
        let hardware = Hardware {
            delay: self.0.random_range(0.0..0.008),
            resolution: TAU / self.between(1e3, 1e6),
            noise_sd: self.sometimes(|draws| draws.between(1e-5, 1e-3)).unwrap_or(0.0),
        };
        let shaft = Shaft {
            frequency_hz: self.between(4.0, 150.0),
            damping: self.between(0.005, 0.2),
            inertia_ratio: self.between(0.2, 10.0),
        };
        let rate_hz = self.between(50.0, 1000.0);
        let (gravity, viscous) = (self.between(0.05, 1.0), self.between(0.02, 0.15));
        Rig { rate_hz, gravity, viscous, hardware, shaft: Some(shaft), ..Rig::default() }
    }

    fn imperfect_shaft(&mut self) -> Rig {
        let friction = self.sometimes(|draws| {
            let sliding = draws.between(0.005, 0.04);
            Friction { sliding, breakaway: sliding * draws.between(1.0, 1.6), stribeck_speed: 0.05 }
        });
        let cogging = self.sometimes(|draws| Cogging {
            amplitude: draws.between(0.003, 0.02),
            periods: draws.between(6.0, 48.0),
        });
        let gusts = self.sometimes(|draws| Gusts {
            sd: draws.between(0.003, 0.03),
            correlation_time: draws.between(0.02, 0.5),
        });
        let [lag, dead_zone, droop] = [(0.001, 0.03), (0.03, 0.2), (1.5, 6.0)]
            .map(|(low, high)| self.sometimes(|draws| draws.between(low, high)));
        Rig { friction, cogging, gusts, lag, dead_zone, droop, ..self.shaft() }
    }

    fn imperfect_rigid(&mut self) -> Rig {
        Rig { shaft: None, ..self.imperfect_shaft() }
    }

    /// From 20 s of a multisine, a chirp or random steps, in open or closed loop.
    fn resonance(&mut self, rig: &Rig, seed: u64) -> Option<Resonance> {
        let top_hz = self.between(2.0, 15.0).min(rig.rate_hz / 5.0);
        let (feedback, mut level) = (self.sometimes(|_| 1.0).unwrap_or(0.0), 0.0);
        let log = match seed % 4 {
            0 => rig.log(20.0, seed, |t, q| (TAU * top_hz * t * t / 40.0).sin() - feedback * q),
            1 => rig.log(20.0, seed, |_, q| {
                if self.0.random_bool(top_hz / rig.rate_hz) {
                    level = self.0.random_range(-1.2..1.2);
                }
                level - feedback * q
            }),
            _ => {
                let band_hz = 0.1..top_hz;
                rig.record(&Recording { duration: 20.0, rms: 0.7, band_hz, feedback }, seed)
            }
        };
        let data = Data::from_runs(&[run_of(rig, log.ok()?)], &LogOptions::default());
        data.unwrap().into_result().ok()?.resonance()
    }
}

/// On these clean logs, the least error in filtering the input outweighs the mode's bend.
#[test]
fn a_very_slight_bend_is_not_ruled_out() {
    for seed in [155, 174, 227] {
        let mut draws = Draws(ChaCha8Rng::seed_from_u64(seed));
        let rig = draws.shaft();
        let found = draws.resonance(&rig, seed).unwrap();
        assert!(found.ruled_out_below_hz < rig.shaft.unwrap().frequency_hz, "{seed}: {found:?}");
    }
}

#[test]
fn a_lag_on_a_very_clean_log_is_not_a_mode() {
    let mut draws = Draws(ChaCha8Rng::seed_from_u64(2274));
    let rig = draws.imperfect_rigid();
    assert!(rig.lag.is_some());
    assert_eq!(draws.resonance(&rig, 274).unwrap().seen_hz, None);
}

#[test]
#[ignore = "slow; with RHOGAP_WHOLE_SWEEP set, it prints the table of docs/evidence.md"]
#[allow(clippy::print_stdout)]
fn true_modes_are_not_ruled_out_and_rigid_plants_show_none() {
    let seeds = if std::env::var_os("RHOGAP_WHOLE_SWEEP").is_some() { 400 } else { 30 };
    let families = [
        ("shafts", Draws::shaft as fn(&mut Draws) -> Rig),
        ("imperfect shafts", Draws::imperfect_shaft),
        ("rigid", Draws::imperfect_rigid),
    ];
    for (family, (name, draw)) in (0..).zip(families) {
        let trial = |seed| {
            let mut draws = Draws(ChaCha8Rng::seed_from_u64(1000 * family + seed));
            let rig = draw(&mut draws);
            Some((rig.shaft.map(|shaft| shaft.frequency_hz), draws.resonance(&rig, seed)?))
        };
        let found: Vec<_> = (0..seeds).filter_map(trial).collect();
        let is_wrong = |(mode_hz, found): &&(Option<f64>, Resonance)| {
            mode_hz.map_or(found.seen_hz.is_some(), |hz| found.ruled_out_below_hz > hz)
        };
        let wrong = found.iter().filter(is_wrong).count();
        let shares = found.iter().filter_map(|&(hz, found)| Some(found.ruled_out_below_hz / hz?));
        let shares = [0.25, 0.5, 0.75, 1.0].map(|share| quantile(shares.clone(), share));
        println!("{name}: {} logs, {wrong} wrong, shares {shares:.2?}", found.len());
        let allowed = if name == "rigid" { 0 } else { found.len().div_ceil(100) };
        assert!(found.len() as u64 > seeds * 9 / 10 && wrong <= allowed, "{name}");
    }
}
