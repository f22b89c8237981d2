//! Unstable spirals, their logs, and their exact LDMs.

use ldm::learned::{Ending, LearnedLdm, Transitions};
use ldm::spiral::Data;
use ldm::{Axis, Density, Grid, GridLdm};

const CELLS: usize = 101;
const EDGE: f64 = 10.0;

/// ṡ = [[growth, turn], [−turn, growth]] s + [0, gain]ᵀ a, with each action held for a period.
#[derive(Clone, Copy, Debug)]
pub(super) struct Case {
    pub(super) data: Data,
    pub(super) growth: f64,
    pub(super) turn: f64,
    pub(super) gain: f64,
    pub(super) period: f64,
}

pub(super) const USUAL: Case =
    Case { data: Data::ZeroMean, growth: 0.2, turn: 1.0, gain: 1.0, period: 0.1 };

impl Case {
    pub(super) fn dynamics(self) -> impl Fn(&[f64]) -> [f64; 2] + Sync {
        let Self { growth, turn, gain, period, .. } = self;
        let (sin, cos) = (turn * period).sin_cos();
        let (s, c) = ((growth * period).exp() * sin, (growth * period).exp() * cos);
        let input = [growth * s - turn * (c - 1.0), turn * s + growth * (c - 1.0)]
            .map(|entry| gain * entry / (growth * growth + turn * turn));
        move |z| [c * z[0] + s * z[1] + input[0] * z[2], c * z[1] - s * z[0] + input[1] * z[2]]
    }

    pub(super) fn log(self, rows: usize, seed: u64) -> Transitions {
        let (mut log, step) = (Transitions::new(2, 1).unwrap(), self.dynamics());
        for pair in self.data.samples(seed).take(rows) {
            log.push(&pair[..2], &pair[2..], &step(&pair)).unwrap();
            log.end_episode(Ending::Cut);
        }
        log
    }

    /// G from the true density and dynamics, by value iteration on a grid.
    pub(super) fn exact(self) -> impl Fn(&[f64]) -> f64 {
        let reach = if self.data == Data::Lqr { 16.0 } else { 3.0 };
        let states = [Axis::cells(-EDGE, EDGE, CELLS); 2];
        let grid = Grid::new(&states, &[Axis::cells(-reach, reach, 121)]).unwrap();
        let step = self.dynamics();
        let write = |s: &[f64], a: &[f64], next: &mut [f64]| {
            next.copy_from_slice(&step(&[s[0], s[1], a[0]]));
        };
        let solved = GridLdm::interpolated_estimate(&grid, &self.data, write).unwrap();
        move |pair| {
            let side = 2.0 * EDGE / CELLS as f64;
            let [xs, ys] = step(pair).map(|x| {
                let (below, part) = ((x / side).floor(), (x / side).rem_euclid(1.0));
                [(below * side, 1.0 - part), ((below + 1.0) * side, part)]
            });
            let corners = xs.iter().flat_map(|x| ys.map(|y| ([x.0, y.0], x.1 * y.1)));
            let future = corners.map(|(at, weight)| weight * solved.state_value(&at).unwrap());
            self.data.energy(pair).max(future.sum())
        }
    }

    /// Of new pairs in the dense set that holds 90% of the data, the shares of the irrecoverable
    /// and of the recoverable that the `ldm` rejects.
    pub(super) fn rejected(self, ldm: &LearnedLdm, exact: impl Fn(&[f64]) -> f64) -> [f64; 2] {
        let truth = self.data.threshold(0.9).unwrap().energy();
        let cutoff = ldm.density().threshold(0.9).unwrap().energy();
        let pairs = self.data.samples(99).take(50_000);
        let dense: Vec<_> = pairs.filter(|pair| self.data.energy(pair) <= truth).collect();
        let (mut rejected, mut counts) = ([0.0; 2], [0.0; 2]);
        for (pair, score) in dense.iter().zip(ldm.score(dense.as_flattened()).unwrap()) {
            let recoverable = usize::from(exact(pair) <= truth);
            counts[recoverable] += 1.0;
            rejected[recoverable] += f64::from(score.value > cutoff);
        }
        [rejected[0] / counts[0], rejected[1] / counts[1]]
    }
}
