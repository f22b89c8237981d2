//! What is believed of an arm before its log is seen.

use std::f64::consts::PI;
use std::ops::Range;

use numerics::{dot, small};
use rigid_body::{Dynamics, JointKind, PARAMETERS, Robot};

use super::design::{Motion, root_mean_square};
use super::posterior::{add_outer, inverse};
use super::terms::{Knots, PLAIN_TERMS, Terms};

/// The deviation of an inertial parameter, over its size for a typical body of this arm.
const DOUBT: f64 = 0.5;
/// The random motions on which terms are compared. Each gives a row for every joint.
const MOTIONS: usize = 40;
/// A term repeats earlier ones if they leave less than this share of it. Angles that a URDF gives to
/// five digits leave about as much.
const REPEATS: f64 = 1e-4;
/// A term is absent if it is this small beside its body's largest.
const ABSENT: f64 = 1e-5;
/// The kernels' length scale, over the log's range of positions or of the roots of speeds.
const LENGTH: f64 = 0.3;
/// Friction is mostly the same in both directions, but for its sign.
const OPPOSITE: f64 = -0.7;

/// Parameters that are independent of all others, and have the covariance `scale`² K.
pub(super) struct Group {
    pub(super) parameters: Range<usize>,
    /// K⁻¹.
    pub(super) precision: Vec<f64>,
    pub(super) scale: f64,
    pub(super) floor: Floor,
}

/// How low the data may take a group's scale.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Floor {
    /// It stays as it is.
    Fixed,
    /// The prior may only widen.
    One,
    /// To the size of this joint's residuals, so that the band stays as wide where there is no data.
    Residuals(usize),
}

pub(super) struct Prior {
    pub(super) terms: Terms,
    pub(super) groups: Vec<Group>,
    /// The deviation of each rigid parameter at a scale of one.
    pub(super) rigid_sds: Vec<f64>,
}

impl Prior {
    /// `torques` are each joint's root mean square. A drive's parameter may account for all of that.
    pub(super) fn new(robot: &Robot, knots: Vec<Knots>, motion: &Motion, torques: &[f64]) -> Self {
        let per_unit = |joint: usize, order| {
            torques[joint] / root_mean_square(motion.derivative(joint, order)).max(1e-12)
        };
        let rotors = (0..torques.len()).map(|joint| per_unit(joint, 2));
        let sds: Vec<f64> = rotors.chain(inertial_sds(robot)).collect();
        let (inertial, covariance) = separable(robot, &sds);
        let terms = Terms { robot: robot.clone(), inertial, knots };

        let group = |parameters: Range<usize>, covariance: &[f64], scale, floor| Group {
            precision: inverse(parameters.len(), covariance),
            parameters,
            scale,
            floor,
        };
        let mut groups = vec![group(0..terms.rigid(), &covariance, 1.0, Floor::One)];
        for (joint, Knots { speeds, positions }) in terms.knots.iter().enumerate() {
            let (start, size) = (terms.own(joint).start, torques[joint]);
            let plain = [per_unit(joint, 1), size, size];
            let plain = square_matrix(PLAIN_TERMS, |a, b| f64::from(a == b) * plain[a] * plain[b]);
            groups.push(group(start..start + PLAIN_TERMS, &plain, 1.0, Floor::Fixed));

            let root = |knot: usize| {
                (speeds[knot % speeds.len()] / motion.range(joint, 1).magnitude().max(1e-12)).sqrt()
            };
            let of_speed = square_matrix(2 * speeds.len(), |a, b| {
                matern(root(a) - root(b))
                    * if a / speeds.len() == b / speeds.len() { 1.0 } else { OPPOSITE }
            });
            let travel = motion.range(joint, 0).width().max(1e-12);
            let of_position = square_matrix(positions.len(), |a, b| {
                matern((positions[a] - positions[b]) / travel)
            });
            for (parameters, covariance) in
                terms.kernels(joint).into_iter().zip([of_speed, of_position])
            {
                groups.push(group(parameters, &covariance, 0.1 * size, Floor::Residuals(joint)));
            }
        }
        let rigid_sds =
            covariance.iter().step_by(terms.rigid() + 1).map(|variance| variance.sqrt()).collect();
        Self { terms, groups, rigid_sds }
    }
}

fn square_matrix(size: usize, entry: impl Fn(usize, usize) -> f64) -> Vec<f64> {
    (0..size * size).map(|k| entry(k / size, k % size)).collect()
}

/// The Matérn 3/2 correlation.
fn matern(distance: f64) -> f64 {
    kernels::Profile::Matern32.correlation(distance.abs() / LENGTH)
}

/// A URDF's mass may be missing, or a payload may, so each body is doubted by its own size and a typical one's.
fn inertial_sds(robot: &Robot) -> impl Iterator<Item = f64> {
    let (joints, length) = (robot.joints(), |v: &[f64; 3]| dot(v, v).sqrt());
    let gyration = |[mass, _, _, _, xx, _, yy, _, _, zz]: &[f64; PARAMETERS]| {
        if *mass > 0.0 { (0.5 * (xx + yy + zz).abs() / mass).sqrt() } else { 0.0 }
    };
    let or_one = |size: f64| if size > 0.0 { size } else { 1.0 };
    let carried = joints.iter().filter(|joint| joint.parent.is_some());
    let reach = carried.map(|joint| length(&joint.translation)).sum::<f64>()
        + joints.iter().map(|joint| gyration(&joint.inertia)).fold(0.0, f64::max);
    let typical =
        or_one(joints.iter().map(|joint| joint.inertia[0]).sum::<f64>() / joints.len() as f64);
    joints.iter().enumerate().flat_map(move |(index, joint)| {
        let children = joints.iter().filter(|child| child.parent == Some(index));
        let span = children.map(|child| length(&child.translation)).reduce(f64::max);
        // What an end carries may stick out far.
        let span =
            span.unwrap_or(0.25 * or_one(reach)).max(or_one(reach) / (2 * joints.len()) as f64);
        let (mass, size) =
            (DOUBT * (joint.inertia[0] + typical), span.max(gyration(&joint.inertia)));
        [0, 1, 1, 1, 2, 2, 2, 2, 2, 2].map(|power| mass * size.powi(power))
    })
}

/// The inertial parameters whose terms don't repeat earlier ones, and the covariance of the rigid
/// parameters once those stand in for the rest (Gautier, 1991). `sds` has the rotors' first.
fn separable(robot: &Robot, sds: &[f64]) -> (Vec<usize>, Vec<f64>) {
    let (joints, columns) = (robot.joints().len(), columns_on_random_motions(robot, sds));
    let norm = |column: &Vec<f64>| dot(column, column).sqrt();
    let (mut basis, mut kept, mut repeated) = (Vec::<Vec<f64>>::new(), Vec::new(), Vec::new());
    for (index, column) in columns.iter().enumerate() {
        let body = index.checked_sub(joints).map(|free| joints + free / PARAMETERS * PARAMETERS);
        let largest = body.map_or(0.0, |first| {
            columns[first..][..PARAMETERS].iter().map(norm).fold(0.0, f64::max)
        });
        if norm(column) < ABSENT * largest {
            continue;
        }
        let mut left = column.clone();
        for unit in &basis {
            let along = dot(unit, &left);
            left.iter_mut().zip(unit).for_each(|(left, unit)| *left -= along * unit);
        }
        let size = norm(&left);
        if body.is_none() || size > REPEATS * norm(column) {
            basis.push(left.iter().map(|entry| entry / size).collect());
            kept.push(index);
        } else {
            repeated.push(column);
        }
    }
    let size = kept.len();
    let mut covariance = square_matrix(size, |a, b| f64::from(a == b) * sds[kept[a]].powi(2));
    let triangle = square_matrix(size, |a, b| dot(&basis[a], &columns[kept[b]]));
    for column in repeated {
        let mut shares: Vec<f64> = basis.iter().map(|unit| dot(unit, column)).collect();
        small::solve(size, &mut triangle.clone(), &mut shares);
        shares.iter_mut().zip(&kept).for_each(|(share, &index)| *share *= sds[index]);
        add_outer(&mut covariance, &shares, 1.0);
    }
    (kept[joints..].iter().map(|index| index - joints).collect(), covariance)
}

/// Every rigid term, times its deviation.
fn columns_on_random_motions(robot: &Robot, sds: &[f64]) -> Vec<Vec<f64>> {
    let joints = robot.joints().len();
    let inertial = (0..joints * PARAMETERS).collect();
    let (all, mut room) =
        (Terms { robot: robot.clone(), inertial, knots: Vec::new() }, Dynamics::new(robot));
    let (mut columns, mut whole, mut rows) = (vec![Vec::new(); sds.len()], Vec::new(), Vec::new());
    // The squares of whole numbers, times an irrational one, are spread evenly and follow no line.
    let mut scattered = (1..).map(|k: u32| 2.0 * (f64::from(k * k) * 2f64.sqrt()).fract() - 1.0);
    for _ in 0..MOTIONS {
        let [q, v, a] = [PI, 2.0, 5.0].map(|size| {
            let sizes = robot
                .joints()
                .iter()
                .map(|joint| if joint.kind == JointKind::Prismatic { size / PI } else { size });
            sizes.zip(&mut scattered).map(|(size, share)| size * share).collect::<Vec<f64>>()
        });
        all.rigid_terms(&mut room, [&q, &v, &a], &mut whole, &mut rows);
        for (index, term) in rows.iter().enumerate() {
            columns[index % sds.len()].push(term * sds[index % sds.len()]);
        }
    }
    columns
}
