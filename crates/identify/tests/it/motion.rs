//! States and actions at each row of a raw log.

use std::f64::consts::{PI, TAU};

use identify::{Clock, LogOptions, Motion, Run};

#[test]
fn a_wrapped_angle_keeps_its_turn_and_gets_its_velocity_on_both_sides_of_a_gap() {
    let times: Vec<_> =
        (0..400).chain(500..900).chain(950..955).map(|row| f64::from(row) / 100.0).collect();
    let angles: Vec<_> = times.iter().map(|t| (2.0 * t + t.sin() + PI) % TAU - PI).collect();
    let (positions, inputs) = (vec![angles.clone()], vec![times.clone()]);
    let run = Run { name: "spin".into(), clock: Clock::Stamps(times.clone()), positions, inputs };
    let options =
        LogOptions { cutoff_hz: Some(10.0), delay_s: Some(0.005), ..LogOptions::default() };
    let motion = Motion::new(&run, &options).unwrap().into_result().unwrap();

    let pairs = motion.pairs().as_chunks::<3>().0;
    assert!(pairs.len() == 805 && pairs[800..].iter().all(|pair| pair[0].is_nan()));
    for row in (40..360).chain(440..760) {
        // The ramp is held between rows, and averaged over a step of five of them.
        let expected = [angles[row], 2.0 + times[row].cos(), times[row] + 0.02];
        assert!(
            pairs[row].iter().zip(expected).all(|(ours, truth)| (ours - truth).abs() < 1e-3),
            "{row}"
        );
    }
    let stretches: Vec<Vec<_>> = motion.stretches().map(Iterator::collect).collect();
    let [first, _] = &stretches[..] else { panic!("the gap makes two stretches") };
    let [(state, action), (_, next_action)] = [first[0], first[1]];
    assert_eq!((state.len(), action.len()), (2, 1));
    assert!((next_action[0] - action[0] - 0.05).abs() < 1e-9);
}
