//! An arm's mean, and the band on its error, over one box of positions, speeds and accelerations.
//!
//! The torque's error is Φ Δθ, and what matters is N Φ Δθ, with N the inverse mass matrix at the box's
//! centre. Apart from friction, that is its value and slopes at the centre, the change of each joint's
//! load from the centre to its knots, and a remainder times each rigid parameter's own error. The
//! [`ArmBand`] bounds each of those.

use identify::{Arm, Curve, positions_and_speeds};
use numerics::{Interval, absolute_dot};
use rigid_body::{Dynamics, Scalar};

use super::affine::{Affine, Part, SYMBOLS};
use super::band::{ArmBand, FARTHEST};
use super::dual::Dual;

/// Lists of *variables* have the states, and then each joint's acceleration.
pub(crate) struct Cell {
    centre: Vec<f64>,
    pub(crate) radii: Vec<f64>,
    /// N, row by row.
    pub(crate) inverse: Vec<f64>,
    /// The torques, without the drives' curves.
    pub(crate) torques: Vec<Affine>,
    /// For each joint and state, −N times the slope of those.
    pub(crate) slopes: Vec<Affine>,
    /// I − N M(q), row by row.
    pub(crate) leftover: Vec<Affine>,
    /// For each joint, the band on its acceleration at the centre, with the remainders'.
    pub(crate) central_bands: Vec<f64>,
    /// For each joint and variable, the band on that acceleration's slope.
    pub(crate) slope_bands: Vec<f64>,
    /// For each joint, the band on its load's change from the centre.
    pub(crate) load_bands: Vec<Curve>,
}

/// Room to make cells.
pub(crate) struct Expander<'a> {
    arm: &'a Arm,
    band: &'a ArmBand,
    plain: Dynamics<Affine>,
    with_slopes: Dynamics<Dual<Affine>>,
    parameter_sds: Vec<f64>,
}

impl<'a> Expander<'a> {
    pub(crate) fn new(arm: &'a Arm, band: &'a ArmBand) -> Self {
        let parameter_sds =
            (0..arm.terms().rigid()).map(|index| arm.sparse_sd(&[(index, 1.0)])).collect();
        Self {
            arm,
            band,
            plain: arm.mean().dynamics(),
            with_slopes: arm.mean().dynamics(),
            parameter_sds,
        }
    }

    /// The `radii` must be above zero. The Gaussian numbers depend on the `centre` alone. `None` if
    /// the box is absurdly large.
    pub(crate) fn cell(&mut self, centre: &[f64], radii: Vec<f64>) -> Option<Cell> {
        let Self { arm, band, .. } = *self;
        let (joints, states) = (arm.joints(), 2 * arm.joints());
        if !radii.iter().zip(centre).all(|(radius, centre)| radius + centre.abs() < FARTHEST) {
            return None;
        }
        let inverse = arm.mean().inverse_mass(&mut arm.mean().dynamics(), &centre[..states]);
        let symbols = [(0, 2), (1, 2), (states, 1)]
            .map(|(first, step)| (0..joints).map(move |joint| first + step * joint));
        let motion = symbols
            .clone()
            .map(|own| own.map(|k| Affine::variable(k, centre[k], radii[k])).collect::<Vec<_>>());
        // Row `joint` of N times a column of a table with a row for each joint.
        let divided = |joint: usize, table: &[Affine], column: usize| {
            let entries = table.iter().skip(column).step_by(table.len() / joints);
            inverse[joint * joints..]
                .iter()
                .zip(entries)
                .fold(Affine::constant(0.0), |sum, (&n, entry)| sum.plus(n, entry))
        };

        let (mut out, mut gradients) =
            (vec![Dual::constant(0.0); joints], vec![Affine::constant(0.0); joints * states]);
        for state in 0..states {
            let [q, v, a] = [0, 1, 2].map(|order| {
                let seeded = |(&value, symbol)| Dual {
                    value,
                    slope: Affine::constant(-f64::from(symbol == state)),
                };
                motion[order].iter().zip(symbols[order].clone()).map(seeded).collect::<Vec<_>>()
            });
            arm.mean().smooth_torques(&mut self.with_slopes, [&q, &v, &a], &mut out);
            gradients
                .iter_mut()
                .skip(state)
                .step_by(states)
                .zip(&out)
                .for_each(|(entry, torque)| *entry = torque.slope);
        }
        let mut mass = vec![Affine::constant(0.0); joints * joints];
        arm.mean().mass_matrix(&mut self.plain, &motion[0], &mut mass);
        let leftover = (0..joints * joints).map(|k| {
            Affine::constant(f64::from(k / joints == k % joints))
                - divided(k / joints, &mass, k % joints)
        });

        let (mut terms, [q, _]) = (Vec::new(), positions_and_speeds(&centre[..states]));
        arm.terms().rigid_terms(
            &mut self.plain,
            motion.each_ref().map(Vec::as_slice),
            &mut Vec::new(),
            &mut terms,
        );
        let (mut central_bands, mut slope_bands) = (Vec::new(), Vec::new());
        for (joint, row) in inverse.chunks_exact(joints).enumerate() {
            let own: Vec<Affine> =
                (0..arm.terms().rigid()).map(|index| divided(joint, &terms, index)).collect();
            let read = |part: &dyn Fn(&Affine) -> f64| own.iter().map(part).collect::<Vec<f64>>();
            let mut central = read(&|term| term.centre);
            central.resize(arm.terms().count(), 0.0);
            for (other, entry) in row.iter().enumerate() {
                let level = central.iter_mut().zip(&band.frictions[other].level);
                level.for_each(|(sum, weight)| *sum += entry * weight);
                for (index, weight) in arm.terms().position_terms(other, q[other]) {
                    central[index] += entry * weight;
                }
            }
            let remainders = absolute_dot(&read(&|term| term.remainder), &self.parameter_sds);
            central_bands.push(band.central * arm.sd(&central) + band.others * remainders);
            slope_bands.extend(
                radii.iter().enumerate().map(|(k, radius)| {
                    band.others * arm.sd(&read(&|term| term.slopes[k] / radius))
                }),
            );
        }
        Some(Cell {
            torques: out.iter().map(|torque| torque.value).collect(),
            slopes: (0..joints * states)
                .map(|k| divided(k / states, &gradients, k % states))
                .collect(),
            leftover: leftover.collect(),
            load_bands: (0..joints)
                .map(|joint| load_band(arm, joint, q[joint], band.others))
                .collect(),
            centre: centre.into(),
            radii,
            inverse,
            central_bands,
            slope_bands,
        })
    }
}

/// A change is straight between the knots and the centre, so its bound may be too.
fn load_band(arm: &Arm, joint: usize, centre: f64, multiplier: f64) -> Curve {
    let mut knots = [&arm.terms().knots()[joint].positions[..], &[centre]].concat();
    knots.sort_by(f64::total_cmp);
    knots.dedup();
    let terms = |position| arm.terms().position_terms(joint, position);
    let less_central = terms(centre).map(|(index, weight)| (index, -weight));
    Curve::new(&knots, |knot| {
        multiplier * arm.sparse_sd([terms(knot), less_central].as_flattened())
    })
}

impl Cell {
    /// How far each of some variables' `ranges` reaches from the centre.
    pub(crate) fn distances(&self, ranges: &[Interval]) -> Vec<f64> {
        distances(&self.centre, ranges)
    }

    pub(crate) fn holds(&self, ranges: &[Interval]) -> bool {
        self.distances(ranges).iter().zip(&self.radii).all(|(distance, radius)| distance <= radius)
    }

    /// The variables' `ranges` as a part of the box, which must [hold](Self::holds) them.
    pub(crate) fn part(&self, ranges: &[Interval]) -> Part {
        let mut part = Part { middles: [0.0; SYMBOLS], reaches: [0.0; SYMBOLS] };
        for (k, &range) in ranges.iter().enumerate() {
            let shares = (range - Interval::point(self.centre[k])) / Interval::point(self.radii[k]);
            (part.middles[k], part.reaches[k]) = (shares.mid(), 0.5 * shares.width());
        }
        part
    }
}

/// How far each of the `ranges` reaches from its `centre`.
pub(crate) fn distances(centre: &[f64], ranges: &[Interval]) -> Vec<f64> {
    ranges
        .iter()
        .zip(centre)
        .map(|(&range, &centre)| (range - Interval::point(centre)).magnitude())
        .collect()
}

#[cfg(test)]
mod tests {
    use identify::{Clock, LogOptions, Robot, Run, identify_arm, unobserved};
    use numerics::dot;
    use plants::SevenJointArm;
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;
    use rand_distr::StandardNormal;

    use super::*;

    /// The enclosures against plain numbers at points of the box, and the band against drawn arms.
    #[test]
    fn a_cell_holds_the_mean_and_the_drawn_arms_everywhere_in_its_box() {
        let (rig, mut random) = (SevenJointArm::new(0), ChaCha8Rng::seed_from_u64(0));
        let log = rig.record(10.0).unwrap();
        let run = Run {
            name: "log".into(),
            clock: Clock::Period(1e-3),
            positions: log.positions,
            inputs: log.inputs,
        };
        let robot = Robot::from_urdf(rig.urdf()).unwrap();
        let fitted = identify_arm(&robot, &[run], &LogOptions::default(), &unobserved)
            .unwrap()
            .into_result()
            .unwrap();
        let arm = fitted.arm().unwrap();
        let (band, mean, room) =
            (ArmBand::new(arm, 1, 1e-4), arm.mean(), &mut arm.mean().dynamics());
        let drawn = arm.draw(40, || random.sample(StandardNormal));
        let (mut expander, mut closest) = (Expander::new(arm, &band), 0.0_f64);
        for (index, drawn) in drawn.iter().enumerate() {
            let accelerations = (0..7).map(|_| random.random_range(-5.0..5.0));
            let centre: Vec<f64> =
                arm.rows().x()[14 * index..][..14].iter().copied().chain(accelerations).collect();
            let size = 0.3f64.powi(index as i32 % 4);
            let radii =
                (0..21).map(|k| size * if k < 14 { [0.05, 1.0][k % 2] } else { 50.0 }).collect();
            let cell = expander.cell(&centre, radii).unwrap();
            let point: Vec<f64> = centre
                .iter()
                .zip(&cell.radii)
                .map(|(x, radius)| x + radius * random.random_range(-1.0..1.0))
                .collect();
            let ranges: Vec<Interval> = point.iter().map(|&x| Interval::point(x)).collect();
            let (part, (state, a)) = (cell.part(&ranges), point.split_at(14));
            let mut smooth = |state: &[f64]| {
                let ([q, v], mut out) = (positions_and_speeds(state), [0.0; 7]);
                mean.smooth_torques(room, [&q[..7], &v[..7], a], &mut out);
                out
            };
            let rows = || cell.inverse.chunks_exact(7).enumerate();
            assert!(
                smooth(state)
                    .iter()
                    .zip(&cell.torques)
                    .all(|(&exact, found)| found.over(&part).contains(exact))
            );
            for varied in 0..14 {
                let [before, after] = [-1e-5, 1e-5].map(|step| {
                    smooth(
                        &(0..14)
                            .map(|k| state[k] + step * f64::from(k == varied))
                            .collect::<Vec<_>>(),
                    )
                });
                for (joint, row) in rows() {
                    let slope = (dot(row, &before) - dot(row, &after)) / 2e-5;
                    assert!(
                        cell.slopes[14 * joint + varied].over(&part).widened(1e-6).contains(slope)
                    );
                }
            }
            let (mut mass, [mut ours, mut theirs]) = ([0.0; 49], [[0.0; 7]; 2]);
            mean.mass_matrix(room, &positions_and_speeds(state)[0][..7], &mut mass);
            mean.torques(room, [state; 2], a, &mut ours);
            drawn.torques(room, [state; 2], a, &mut theirs);
            for (joint, row) in rows() {
                for (column, entries) in mass.chunks_exact(7).enumerate() {
                    let exact = f64::from(joint == column) - dot(row, entries);
                    assert!(cell.leftover[7 * joint + column].over(&part).contains(exact));
                }
                let rigid = cell.central_bands[joint]
                    + dot(&cell.slope_bands[21 * joint..], &cell.distances(&ranges));
                let allowed = row.iter().enumerate().fold(
                    Interval::ZERO.widened(rigid),
                    |sum, (other, &entry)| {
                        let (position, speed) = (state[2 * other], state[2 * other + 1]);
                        let friction = band.frictions[other].range(Interval::point(speed))
                            - Interval::point(mean.drives()[other].friction.at(speed));
                        sum + friction.widened(cell.load_bands[other].at(position)) * entry
                    },
                );
                let error = dot(row, &theirs) - dot(row, &ours);
                assert!(allowed.contains(error), "{error} {allowed:?}");
                closest = closest.max(error.abs() / allowed.magnitude());
            }
        }
        assert!(closest > 0.15, "{closest}");
    }
}
