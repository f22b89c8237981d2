//! A Gaussian process's error band as an LDM's energy, and its mean with that band as the dynamics.

use std::error::Error;
use std::ops::ControlFlow::Continue;

use gp_core::{FitOptions, Posterior, Predictions, Rows, fit, unobserved};
use ldm::{Axis, Dynamics, EnergyBound, Grid, GridLdm, Interval, Refinement, Threshold, Verdict};
use numerics::{Plant, Rk4};
use plants::{Multisine, PaperPlant, Recorder};
use uniform_bounds::LatticeBand;

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

/// Both states lie within this of zero.
pub(crate) const REACH: f64 = 4.0;
/// The error in ẍ that counts as accurate.
pub(crate) const ACCURACY: f64 = 0.6;
/// How long each input is held, in seconds.
const HOLD: f64 = 0.15;
const NODES: usize = 101;
const SPACING: f64 = 2.0 * REACH / (NODES - 1) as f64;

/// The paper's plant, learned from its closed loop with a dither added.
pub(crate) fn learn() -> Result<Posterior> {
    let (feedback, dither) = (PaperPlant::prior_controller(1.0), Multisine::new(0.15, 0.1..1.5, 0));
    let policy = |t: f64, x: &[f64], u: &mut [f64]| {
        feedback(t, x, u);
        u[0] += dither.at(t);
    };
    let table = Recorder::new(1000, 0.04).table(&PaperPlant, policy, 0.5)?;
    Ok(fit(Rows::new(2, 1, table.x, table.u, table.y)?, &FitOptions::default(), &unobserved)?)
}

/// A posterior with two states, one input and no friction term, bounded between the nodes of a lattice.
pub(crate) struct Banded {
    nodes: Predictions,
    multiplier: f64,
    /// For f and g, how far the truth's error, and the mean, can be from their interpolants.
    band_slack: Vec<f64>,
    mean_slack: Vec<f64>,
}

impl Banded {
    /// Everything that follows holds with probability 1 − `delta`.
    pub(crate) fn new(posterior: &Posterior, delta: f64) -> Result<Self> {
        let points: Vec<f64> = (0..NODES * NODES)
            .flat_map(|node| [node / NODES, node % NODES].map(|i| i as f64 * SPACING - REACH))
            .collect();
        let band = LatticeBand::union(posterior, NODES * NODES, delta)?;
        let kernels = posterior.prior().kernel().components().iter();
        Ok(Self {
            nodes: posterior.predict(&points)?,
            multiplier: band.multiplier(),
            band_slack: band.slack(posterior, &[SPACING; 2]),
            mean_slack: kernels
                .map(|k| {
                    posterior.mean_norm()
                        * (k.interpolation_sd(0, SPACING) + k.interpolation_sd(1, SPACING))
                })
                .collect(),
        })
    }

    /// The range of the true ẍ, and the largest band, over a box of states and inputs.
    fn acceleration(&self, states: [Interval; 2], input: Interval) -> Option<(Interval, f64)> {
        let indices = |side: Interval| {
            (side.magnitude() < REACH).then(|| {
                ((side.lo() + REACH) / SPACING) as usize
                    ..=(((side.hi() + REACH) / SPACING) as usize + 1).min(NODES - 1)
            })
        };
        let weighted = |sizes: &[f64]| sizes[0] + sizes[1] * input.magnitude();
        let (mut lo, mut hi, mut band) = (f64::INFINITY, f64::NEG_INFINITY, 0.0);
        for row in indices(states[0])? {
            for node in indices(states[1])?.map(|column| self.nodes.at(row * NODES + column)) {
                // The mean is linear in u and the deviation convex, so the ends suffice.
                for u in [[input.lo()], [input.hi()]] {
                    (lo, hi) = (lo.min(node.mean_at(&u)), hi.max(node.mean_at(&u)));
                    band = f64::max(
                        band,
                        self.multiplier * node.sd_at(&u) + weighted(node.mean_errors()),
                    );
                }
            }
        }
        let band = band + weighted(&self.band_slack);
        Some((Interval::new(lo, hi).widened(band + weighted(&self.mean_slack)), band))
    }

    /// The same over a whole hold. If a guess of ẍ holds wherever it can take the state, it is right.
    fn during_hold(&self, states: &[Interval], input: Interval) -> Option<(Interval, f64)> {
        let (mut guess, _) = self.acceleration([states[0], states[1]], input)?;
        for _ in 0..4 {
            guess = guess.widened(0.5 * guess.width());
            let velocity = states[1] + Interval::new(0.0, HOLD) * guess;
            let (found, band) = self
                .acceleration([states[0] + Interval::new(0.0, HOLD) * velocity, velocity], input)?;
            if guess.lo() < found.lo() && found.hi() < guess.hi() {
                return Some((found, band));
            }
            guess = found;
        }
        None
    }

    /// The LDM of the band: from a pair with G ≤ c, the band can be kept under c for ever.
    pub(crate) fn solve(&self) -> Result<GridLdm> {
        let grid = Grid::new(&[Axis::cells(-REACH, REACH, 80); 2], &[Axis::levels(-0.5, 0.5, 21)])?;
        Ok(GridLdm::sound(
            &grid,
            self,
            self,
            Refinement { threshold: Threshold::from_energy(ACCURACY)?, depth: 2 },
            |_| Continue(()),
        )?)
    }
}

impl EnergyBound for Banded {
    fn upper_bound(&self, pair: &[Interval]) -> f64 {
        self.during_hold(pair, pair[2]).map_or(f64::INFINITY, |(_, band)| band)
    }
}

impl Dynamics for Banded {
    fn image(&self, states: &[Interval], input: &[Interval], next: &mut [Interval]) {
        let acceleration =
            self.during_hold(states, input[0]).map_or(Interval::ENTIRE, |(range, _)| range);
        next[0] = states[0] + states[1] * HOLD + acceleration * (0.5 * HOLD * HOLD);
        next[1] = states[1] + acceleration * HOLD;
    }
}

/// The true plant under a policy that pushes outward, through the filter.
pub(crate) struct Rollout {
    /// The states, ten to a hold.
    pub(crate) states: Vec<[f64; 2]>,
    /// The model's largest true error in ẍ on the way.
    pub(crate) model_error: f64,
    /// How often the filter found no admitted input.
    pub(crate) fallbacks: usize,
}

pub(crate) fn roll_out(
    posterior: &Posterior,
    ldm: &GridLdm,
    mut x: [f64; 2],
    holds: usize,
) -> Result<Rollout> {
    let (filter, mut rk4) =
        (ldm.filter(Threshold::from_energy(ACCURACY)?)?.into_result()?, Rk4::new(2));
    let mut rollout = Rollout { states: Vec::new(), model_error: 0.0, fallbacks: 0 };
    for _ in 0..holds {
        let mut u = [0.5 * x[1].signum()];
        rollout.fallbacks += usize::from(filter.apply(&x, &mut u)? == Verdict::Fallback);
        for _ in 0..10 {
            let (mut means, mut truth) = ([0.0; 2], [0.0]);
            posterior.means(&x, &mut means)?;
            PaperPlant.highest_derivatives(&x, &u, &mut truth);
            rollout.model_error =
                rollout.model_error.max((truth[0] - means[0] - means[1] * u[0]).abs());
            rollout.states.push(x);
            rk4.step(0.0, HOLD / 10.0, &mut x, |_, x, rates| PaperPlant.rates(x, &u, rates));
        }
    }
    Ok(rollout)
}
