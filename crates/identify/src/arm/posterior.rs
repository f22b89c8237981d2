//! The posterior over an arm's parameters.

use std::sync::Arc;

use gp_core::Rows;
use numerics::{check, dot, small};
use serde::{Deserialize, Serialize};

use super::equations::{Equations, MAX_ARM_JOINTS, positions_and_speeds};
use super::findings::ArmFindings;
use super::terms::Terms;
use crate::error::Error;
use crate::evidence::Residuals;

/// A Gaussian posterior over the parameters of a robot arm's [`Terms`], with what its log showed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Record", into = "Record")]
pub struct Arm {
    record: Arc<Record>,
    /// Row by row.
    covariance: Vec<f64>,
    mean: Equations,
}

/// All that is stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Record {
    pub(super) terms: Terms,
    pub(super) mean: Vec<f64>,
    /// The lower triangle, row by row.
    pub(super) covariance: Vec<f64>,
    pub(super) shift: f64,
    pub(super) periods: Vec<Option<f64>>,
    pub(super) rows: Rows,
    pub(super) residuals: Vec<Residuals>,
    pub(super) findings: ArmFindings,
}

impl Arm {
    /// What the torques are linear in.
    pub fn terms(&self) -> &Terms {
        &self.record.terms
    }

    /// The number of joints.
    pub fn joints(&self) -> usize {
        self.terms().joints()
    }

    /// The arm that controllers invert. It is the posterior's mean, moved by [`shift`](Self::shift).
    pub fn mean(&self) -> &Equations {
        &self.mean
    }

    /// How many deviations the mean was moved to make its mass matrix positive definite, usually none.
    pub fn shift(&self) -> f64 {
        self.record.shift
    }

    /// Up to a few thousand of the log's states and torques, which show where it went. Their targets are zero.
    pub fn rows(&self) -> &Rows {
        &self.record.rows
    }

    /// The period of each state that is an angle which was logged wrapped.
    pub fn periods(&self) -> &[Option<f64>] {
        &self.record.periods
    }

    /// For each joint, the torque that the model couldn't predict. All have the same instants.
    pub fn residuals(&self) -> &[Residuals] {
        &self.record.residuals
    }

    /// What the fit found out besides the parameters.
    pub fn findings(&self) -> &ArmFindings {
        &self.record.findings
    }

    /// Σ φ for weights φ on the first parameters, as far as those go.
    fn spread(&self, weights: &[f64]) -> Vec<f64> {
        let mut sums = vec![0.0; weights.len()];
        let rows = self.covariance.chunks_exact(self.record.mean.len()).zip(weights);
        for (row, weight) in rows.filter(|(_, weight)| **weight != 0.0) {
            sums.iter_mut().zip(row).for_each(|(sum, entry)| *sum += weight * entry);
        }
        sums
    }

    /// The deviation of the sum of the first parameters, with these `weights`.
    pub fn sd(&self, weights: &[f64]) -> f64 {
        let rows = self.covariance.chunks_exact(self.record.mean.len()).zip(weights).enumerate();
        let rows = rows.filter(|(_, (_, weight))| **weight != 0.0);
        let terms =
            rows.map(|(k, (row, own))| own * (2.0 * dot(&row[..k], weights) + row[k] * own));
        terms.sum::<f64>().abs().sqrt()
    }

    /// The same for a few parameters, each with its weight. It is NaN if one doesn't exist.
    pub fn sparse_sd(&self, terms: &[(usize, f64)]) -> f64 {
        let count = self.record.mean.len();
        if terms.iter().any(|term| term.0 >= count) {
            return f64::NAN;
        }
        let pairs = terms.iter().flat_map(|a| terms.iter().map(move |b| (a, b)));
        pairs.map(|(a, b)| a.1 * b.1 * self.covariance[a.0 * count + b.0]).sum::<f64>().abs().sqrt()
    }

    /// Arms from the posterior. `normal` gives independent standard normal numbers.
    pub fn draw(&self, count: usize, mut normal: impl FnMut() -> f64) -> Vec<Equations> {
        let size = self.record.mean.len();
        let whitener = small::whitener(size, &self.covariance);
        let one = |_| {
            let mut departure: Vec<f64> = Vec::with_capacity(size);
            for (k, row) in whitener.chunks_exact(size).enumerate() {
                departure.push((normal() - dot(row, &departure)) / row[k]);
            }
            departure.iter_mut().zip(&self.record.mean).for_each(|(own, mean)| *own += mean);
            self.terms().equations(&departure)
        };
        (0..count).map(one).collect()
    }

    /// For each joint, f and its row of G at a `state`, and their covariances to first order.
    pub fn predict(&self, state: &[f64]) -> Result<Vec<JointPrediction>, Error> {
        let (terms, joints) = (self.terms(), self.joints());
        Error::require_count("the point", "states", 2 * joints, state.len())?;
        Error::require_finite("the point", "state", state, (1, state.len()))?;
        let (room, still) = (&mut self.mean.dynamics(), &[0.0; MAX_ARM_JOINTS][..joints]);
        let ([q, v], mut drift) = (positions_and_speeds(state), vec![0.0; joints]);
        let inverse = self.mean.inverse_mass(room, state);
        self.mean.accelerations(room, state, still, &mut drift);
        // A change δθ moves an acceleration q̈ by −M⁻¹ Φ(q, q̇, q̈) δθ.
        let mut changes = vec![terms.all_terms(room, [&q[..joints], &v[..joints], &drift])];
        changes
            .extend(inverse.chunks_exact(joints).map(|column| self.inertial_terms(state, column)));
        let of_joint = |(row, &drift): (&[f64], &f64)| {
            let weights: Vec<Vec<f64>> = changes.iter().map(|rows| combined(row, rows)).collect();
            let spreads: Vec<Vec<f64>> = weights.iter().map(|own| self.spread(own)).collect();
            let entry = |a: usize, b: usize| dot(&spreads[a.min(b)], &weights[a.max(b)]);
            let covariances = (0..=joints).flat_map(|a| (0..=joints).map(move |b| entry(a, b)));
            JointPrediction { means: [&[drift], row].concat(), covariances: covariances.collect() }
        };
        Ok(inverse.chunks_exact(joints).zip(&drift).map(of_joint).collect())
    }

    /// Each joint's rigid terms in M q̈, at a `state`.
    pub(super) fn inertial_terms(&self, state: &[f64], accelerations: &[f64]) -> Vec<f64> {
        inertial_terms(self.terms(), state, accelerations)
    }

    /// The posterior as it would be if rows with this motion were measured at its own mean.
    ///
    /// Each row has a state and then each joint's acceleration, and is as noisy as those of the log.
    pub fn with_expected_rows(&self, motion: &[f64]) -> Result<Self, Error> {
        let (size, joints) = (self.record.mean.len(), self.joints());
        Error::require_count(
            "the rows",
            "numbers past a whole row",
            0,
            motion.len() % (3 * joints),
        )?;
        Error::require_finite("the rows", "number", motion, (1, 3 * joints))?;
        let (mut precision, room) = (inverse(size, &self.covariance), &mut self.mean.dynamics());
        let (mut x, mut u) = (self.rows().x().to_vec(), self.rows().u().to_vec());
        let mut torques = vec![0.0; joints];
        for (state, accelerations) in
            motion.chunks_exact(3 * joints).map(|row| row.split_at(2 * joints))
        {
            let [q, v] = positions_and_speeds(state);
            let rows = self.terms().all_terms(room, [&q[..joints], &v[..joints], accelerations]);
            for (row, joint) in rows.chunks_exact(size).zip(&self.findings().joints) {
                add_outer(&mut precision, row, joint.noise_sd.powi(-2));
            }
            self.mean.torques(room, [state; 2], accelerations, &mut torques);
            x.extend(state);
            u.extend(&torques);
        }
        let targets = vec![0.0; u.len() / joints];
        let (rows, covariance) = (
            Rows::new(2 * joints, joints, x, u, targets)?,
            lower_triangle(size, &inverse(size, &precision)),
        );
        Record { rows, covariance, ..Record::clone(&self.record) }.try_into()
    }

    /// Every number that decides what the model does, for a digest.
    pub(crate) fn numbers(&self) -> Vec<Vec<f64>> {
        let Record { terms, mean, covariance, shift, periods, rows, residuals, .. } = &*self.record;
        let mut lists =
            vec![mean.clone(), covariance.clone(), vec![*shift], rows.x().into(), rows.u().into()];
        lists.push(terms.inertial.iter().map(|&free| free as f64).collect());
        lists.push(periods.iter().map(|period| period.unwrap_or(0.0)).collect());
        for ((joint, knots), residuals) in
            terms.robot.joints().iter().zip(&terms.knots).zip(residuals)
        {
            let place =
                [joint.parent.map_or(-1.0, |parent| parent as f64), f64::from(joint.kind as u8)];
            let sizes = [joint.damping, joint.friction, residuals.period_s];
            lists.push(
                [
                    joint.rotation.as_flattened(),
                    &joint.translation,
                    &joint.axis,
                    &joint.inertia,
                    &place,
                    &sizes,
                ]
                .concat(),
            );
            lists.extend([knots.speeds.clone(), knots.positions.clone(), residuals.runs.concat()]);
        }
        lists
    }
}

/// One joint's acceleration f + G τ at a state. Component 0 is f, and component j is the entry of G for torque j.
#[derive(Clone, Debug, PartialEq)]
pub struct JointPrediction {
    /// The value of each component for the [`mean`](Arm::mean) arm.
    pub means: Vec<f64>,
    /// The components' covariances, row by row.
    pub covariances: Vec<f64>,
}

/// Σⱼ `weights`ⱼ times row j.
pub(super) fn combined(weights: &[f64], rows: &[f64]) -> Vec<f64> {
    let mut sums = vec![0.0; rows.len() / weights.len()];
    for (row, weight) in rows.chunks_exact(sums.len()).zip(weights) {
        sums.iter_mut().zip(row).for_each(|(sum, entry)| *sum += weight * entry);
    }
    sums
}

/// Each joint's rigid terms in M q̈, at a `state`.
pub(super) fn inertial_terms(terms: &Terms, state: &[f64], accelerations: &[f64]) -> Vec<f64> {
    let (joints, [q, _]) = (terms.joints(), positions_and_speeds(state));
    let (room, still) =
        (&mut rigid_body::Dynamics::new(&terms.robot), &[0.0; MAX_ARM_JOINTS][..joints]);
    let [mut moving, weight] = [accelerations, still].map(|a| {
        let mut rows = Vec::new();
        terms.rigid_terms(room, [&q[..joints], still, a], &mut Vec::new(), &mut rows);
        rows
    });
    moving.iter_mut().zip(weight).for_each(|(term, weight)| *term -= weight);
    moving
}

/// Adds `weight` · v vᵀ to the lower triangle of a square matrix.
pub(super) fn add_outer(matrix: &mut [f64], v: &[f64], weight: f64) {
    for (k, row) in matrix.chunks_exact_mut(v.len()).enumerate().filter(|(k, _)| v[*k] != 0.0) {
        let factor = weight * v[k];
        row[..=k].iter_mut().zip(v).for_each(|(sum, entry)| *sum += factor * entry);
    }
}

/// The inverse of a positive definite matrix, of which only the lower triangle is read.
pub(super) fn inverse(size: usize, matrix: &[f64]) -> Vec<f64> {
    let mut inverse = vec![0.0; size * size];
    small::whitener(size, matrix)
        .chunks_exact(size)
        .for_each(|row| add_outer(&mut inverse, row, 1.0));
    symmetric(size, &lower_triangle(size, &inverse))
}

pub(super) fn lower_triangle(size: usize, matrix: &[f64]) -> Vec<f64> {
    matrix.chunks_exact(size).zip(1..).flat_map(|(row, length)| &row[..length]).copied().collect()
}

fn symmetric(size: usize, triangle: &[f64]) -> Vec<f64> {
    let entry = |high: usize, low: usize| triangle[high * (high + 1) / 2 + low];
    (0..size)
        .flat_map(|row| (0..size).map(move |column| entry(row.max(column), row.min(column))))
        .collect()
}

impl TryFrom<Record> for Arm {
    type Error = Error;

    fn try_from(record: Record) -> Result<Self, Error> {
        let require =
            |holds: bool, fault| if holds { Ok(()) } else { Err(Error::Damaged { fault }) };
        let Record { terms, mean, covariance, shift, periods, rows, residuals, findings } = &record;
        require(terms.is_consistent(), "the arm's `terms` don't fit each other")?;
        let (size, joints) = (terms.count(), terms.joints());
        let are_numbers = |values: &[f64]| check::table("numbers", values, 1).is_ok();
        require(
            [mean.len(), covariance.len()] == [size, size * (size + 1) / 2]
                && are_numbers(mean)
                && are_numbers(covariance),
            "the arm's `mean` or `covariance` doesn't suit its terms",
        )?;
        let covariance = symmetric(size, covariance);
        let is_positive =
            small::whitener(size, &covariance).iter().step_by(size + 1).all(|&pivot| pivot > 0.0);
        require(
            is_positive && *shift >= 0.0,
            "the arm's `covariance` isn't positive definite, or its `shift` is negative",
        )?;
        require(
            [rows.states(), periods.len(), 2 * rows.inputs()] == [2 * joints; 3]
                && !rows.is_empty()
                && periods.iter().flatten().all(|&period| period > 0.0),
            "the arm's `rows` or `periods` don't suit its joints",
        )?;
        let lengths = |own: &Residuals| own.runs.iter().map(Vec::len).collect::<Vec<_>>();
        let is_signal = |own: &Residuals| {
            check::positive("period", own.period_s).is_ok()
                && !own.runs.is_empty()
                && own.runs.iter().all(|run| !run.is_empty() && are_numbers(run))
                && (own.period_s, lengths(own)) == (residuals[0].period_s, lengths(&residuals[0]))
        };
        require(
            residuals.len() == joints && residuals.iter().all(is_signal),
            "the arm's `residuals` aren't one signal for each joint",
        )?;
        require(
            findings.joints.len() == joints
                && findings.joints.iter().all(|joint| joint.noise_sd > 0.0),
            "the arm's `findings` don't suit its joints",
        )?;
        Ok(Self { mean: terms.equations(mean), covariance, record: Arc::new(record) })
    }
}

impl From<Arm> for Record {
    fn from(arm: Arm) -> Self {
        Arc::unwrap_or_clone(arm.record)
    }
}
