//! How far an arm's parameters can be from their mean, in the sums that a proof needs.
//!
//! Every such sum is one Gaussian number, and is fixed by the data and the reference before any
//! march. The band holds if none passes its *multiplier* times its deviation. That is far narrower
//! than an ellipsoid around hundreds of parameters, and the union bound gives its chance.

use std::f64::consts::FRAC_2_PI;

use identify::{Arm, Curve, TwoWayCurve};
use numerics::Interval;

use crate::task::conditions::gaussian_tail;

/// No state or acceleration on a tube may be larger. Viscous friction's error is followed this far.
pub(super) const FARTHEST: f64 = 1e9;
/// Three kinds of sum share δ equally: those at the cells' centres, friction's, and all the rest.
const KINDS: f64 = 3.0;

pub(crate) struct ArmBand {
    /// The multiplier of each joint's acceleration at a cell's centre.
    pub(crate) central: f64,
    /// That of its slopes, of the loads' changes, and of each rigid parameter.
    pub(crate) others: f64,
    pub(crate) frictions: Vec<FrictionBand>,
}

/// A joint's friction is split into its *level*, the average over the log, and the rest. The data
/// knows the level only together with the offset and gravity, so it is counted with those.
pub(crate) struct FrictionBand {
    /// The weight of each parameter in the level.
    pub(super) level: Vec<f64>,
    /// The least and the most that the mean's curve and the error in the rest can add up to.
    ends: [TwoWayCurve; 2],
}

impl ArmBand {
    /// For so many `cells`, each with its own centre.
    pub(crate) fn new(arm: &Arm, cells: usize, delta: f64) -> Self {
        let (terms, joints) = (arm.terms(), arm.joints());
        let multiplier = |sums: usize| normal_quantile(sums as f64, delta / KINDS) + arm.shift();
        let speeds: usize = terms.knots().iter().map(|knots| 2 * (knots.speeds.len() + 1)).sum();
        let positions: usize = terms.knots().iter().map(|knots| knots.positions.len()).sum();
        Self {
            central: multiplier(cells * joints),
            others: multiplier(terms.rigid() + cells * (3 * joints * joints + positions)),
            frictions: (0..joints)
                .map(|joint| FrictionBand::new(arm, joint, multiplier(speeds)))
                .collect(),
        }
    }
}

impl FrictionBand {
    /// The error is straight between the knots, so its bound may be too.
    fn new(arm: &Arm, joint: usize, multiplier: f64) -> Self {
        let (terms, mean) = (arm.terms(), &arm.mean().drives()[joint].friction);
        let mut level = vec![0.0; terms.count()];
        for (state, ..) in arm.rows().iter() {
            for (index, weight) in terms.speed_terms(joint, state[2 * joint + 1]) {
                level[index] += weight / arm.rows().len() as f64;
            }
        }
        let speeds = terms.knots()[joint].speeds.iter().copied().filter(|&speed| speed < FARTHEST);
        let knots: Vec<f64> = speeds.chain([FARTHEST]).collect();
        let end = |side: f64| {
            let [forward, backward] =
                [(true, &mean.forward), (false, &mean.backward)].map(|(is_forward, curve)| {
                    Curve::new(&knots, |size| {
                        let mut change = level.clone();
                        terms
                            .one_way_terms(joint, is_forward, size)
                            .iter()
                            .for_each(|&(index, weight)| change[index] -= weight);
                        curve.at(size) + side * multiplier * arm.sd(&change)
                    })
                });
            TwoWayCurve { forward, backward }
        };
        Self { ends: [-1.0, 1.0].map(end), level }
    }

    /// What the true friction can be at these `speeds`, less the mean's viscous part and the level's error.
    pub(crate) fn range(&self, speeds: Interval) -> Interval {
        self.ends[0].range(speeds).hull(self.ends[1].range(speeds))
    }
}

/// How many deviations all of so many Gaussian numbers stay within, but for the chance δ.
///
/// By Mills' ratio, one passes z with a chance of at most √(2/π) exp(−z²/2)/z.
fn normal_quantile(count: f64, delta: f64) -> f64 {
    let solved = |z: f64| (2.0 * (count * FRAC_2_PI.sqrt() / (delta * z)).ln()).max(1.0).sqrt();
    // The function falls, so from above its fixed point it steps below, and then above again.
    solved(solved(gaussian_tail(count, delta)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantiles_are_just_above_scipys() {
        for (count, delta, exact) in
            [(1.0, 0.05, 1.959964), (100.0, 0.01, 3.890592), (1e4, 1e-5, 6.109410)]
        {
            let found = normal_quantile(count, delta);
            assert!(exact < found && found < 1.06 * exact, "{found} {exact}");
        }
    }
}
