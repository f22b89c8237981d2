//! The pilot that makes the hopper's data, and the search that found it.

use std::cell::RefCell;

use numerics::dot;
use plants::Hopper;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::evolution::maximise;
use crate::ldm_worlds::world::normal;

/// Each action is held for this many of the hopper's steps.
pub(super) const HOLD: usize = 4;
/// The speed that the search asks for at full throttle, in m/s.
const TOP_SPEED: f64 = 1.5;
/// The usual size of each state but the distance.
const SIZES: [f64; 11] = [0.15, 0.1, 0.3, 0.3, 0.5, 1.0, 1.5, 1.5, 3.0, 3.0, 6.0];
/// A linear law has, for each joint, a gain on each of those states and on 1.
const LAW: usize = 3 * 12;

/// What [`search`] found: the law that stands, and then the law that hops.
#[rustfmt::skip]
pub(super) const GAINS: [f64; 2 * LAW] = [
    -0.089, -1.153, -0.785, 0.073, -0.207, -0.960, 0.168, -0.881, -0.123, 0.923, -0.001, -0.050,
    -0.283, -0.391, 0.327, -0.675, 0.486, 0.305, 0.374, -0.451, 0.768, -0.573, -0.084, -0.234,
    1.240, -0.107, 0.770, -0.961, -0.786, -0.812, 0.186, 0.180, 0.188, 0.166, -0.449, 0.866,
    0.208, -1.313, -0.421, 0.296, -0.187, -0.314, 0.306, -0.565, -0.487, 0.847, 0.330, 0.423,
    0.452, -0.424, 0.405, -0.590, 0.329, 0.158, 0.214, -0.558, 1.113, -0.567, -0.257, -0.209,
    1.210, -0.340, 0.560, -0.902, -0.002, -1.201, -0.117, 0.031, 0.148, 0.175, -0.037, 1.404,
];

pub(super) fn restart(hopper: &mut Hopper, rng: &mut ChaCha8Rng) {
    hopper.reset(|| rng.random_range(-0.005..0.005));
}

pub(super) fn hold(hopper: &mut Hopper, torques: [f64; 3]) {
    (0..HOLD).for_each(|_| hopper.step(torques));
}

/// A noisy blend of the two laws, which stands at throttle 0 and hops fastest at 1.
pub(super) fn torques(
    gains: &[f64],
    hopper: &Hopper,
    throttle: f64,
    noise: f64,
    rng: &mut ChaCha8Rng,
) -> [f64; 3] {
    let mut state = hopper.state();
    state[1] -= 1.25;
    let features: [f64; 12] =
        std::array::from_fn(|i| if i < 11 { state[i + 1] / SIZES[i] } else { 1.0 });
    [0, 1, 2].map(|joint| {
        let [stand, hop] = [0, LAW].map(|law| dot(&gains[law + 12 * joint..][..12], &features));
        ((1.0 - throttle) * stand + throttle * hop + noise * normal(rng)).clamp(-1.0, 1.0)
    })
}

/// Learns to hop, and then to stand, start and brake as well.
pub(crate) fn search(quick: bool) -> Vec<f64> {
    let [first, second] = if quick { [2, 2] } else { [80, 150] };
    let mut law = vec![0.0; LAW];
    maximise(&mut law, 0.1, first, 0, |law, seed| {
        trial(&law.repeat(2), 1.0, [130, 0], &mut ChaCha8Rng::seed_from_u64(seed))
    });
    let mut gains = law.repeat(2);
    maximise(&mut gains, 0.08, second, 1, |gains, seed| {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let throttles = [1.0, rng.random_range(0.4..0.9)];
        let trial = |throttle| trial(gains, throttle, [rng.random_range(50..90), 70], &mut rng);
        throttles.map(trial).iter().sum()
    });
    gains
}

/// How well the speed follows the throttle, which is open for `run` steps and then shut for `rest`.
/// Steps after a fall score 0.
fn trial(gains: &[f64], throttle: f64, [run, rest]: [usize; 2], rng: &mut ChaCha8Rng) -> f64 {
    thread_local! {
        static HOPPER: RefCell<Hopper> = RefCell::new(Hopper::rough());
    }
    HOPPER.with_borrow_mut(|hopper| {
        restart(hopper, rng);
        // While it learns to hop, standing still must earn little.
        let (wait, upright) = if rest > 0 { (rng.random_range(0..20), 1.2) } else { (0, 1.1) };
        let mut total = 0.0;
        for step in 0..wait + run + rest {
            let throttle = if (wait..wait + run).contains(&step) { throttle } else { 0.0 };
            let torques = torques(gains, hopper, throttle, 0.1, rng);
            hold(hopper, torques);
            if hopper.has_fallen() {
                break;
            }
            total += upright - (hopper.state()[6] - throttle * TOP_SPEED).abs() / TOP_SPEED;
        }
        total / (wait + run + rest) as f64
    })
}
