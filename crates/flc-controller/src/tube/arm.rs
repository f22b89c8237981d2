//! The bound on d during one slice, for an arm.
//!
//! The law's torque gives the mean arm the acceleration a = x_d⁽ⁿ⁾(s) + W + J₀·z at x̂, with the
//! friction c of the reference's speed. The true arm, at x, gets a + y. Taking one equation from the
//! other, and multiplying by any fixed matrix N, leaves
//!
//! y = S·(x − x̂) + N (c(law) − c(q̇)) − N Φ(x, a + y) Δθ + (I − N M(q)) y,
//!
//! where S is −N times a slope of the mean's torque between x and x̂. The right side is affine in y, so
//! if it maps a box of y into itself, the true arm's one solution is in that box. Then
//! d = y + w − J₀·(e − z) − x_d⁽ⁿ⁾(t) + x_d⁽ⁿ⁾(s), whose terms in S are bounded as for any plant.

use identify::Arm;
use numerics::{Interval, absolute_dot, dot, small};

use super::bounds::{ErrorBudget, Fault};
use super::chain::Reach;
use super::closed_loop::ClosedLoop;
use super::coded::are_under_ceilings;
use super::slice::{SliceBound, change_along};
use super::spans::Spans;
use crate::arm::cell::{Cell, Expander, distances};
use crate::code::program::Inversion;
use crate::linear::outputs::Outputs;

const OUTPUTS: Outputs = Outputs { order: 2 };
/// For each joint, a cell has this share more room than the tube needs, so that it serves for the
/// slices that follow. Room widens its remainders, but the cells of long arms are slow to make.
const ROOM: f64 = 0.05;
/// It also keeps this share of the room of the cell before it.
const KEPT: f64 = 0.7;
/// How often a cell is widened for the accelerations that it leads to.
const WIDENINGS: usize = 8;
/// Covers the rounding in the curves, and in the solution for y.
const ROUNDING: f64 = 1e-9;

/// A march's cell, which moves along with it.
pub(super) struct ArmSlices<'a> {
    closed_loop: &'a ClosedLoop<'a>,
    arm: &'a Arm,
    spans: &'a Spans,
    expander: Expander<'a>,
    /// The span, its cell, and how far exported code's torques are from the law's there.
    current: Option<(usize, Cell, Vec<f64>)>,
    /// For each variable, how far the cell reaches past its span.
    margins: Vec<f64>,
    /// The last bound on each |y|.
    surprises: Vec<f64>,
}

/// Where one slice's variables are.
struct Place<'a> {
    slice: usize,
    reaches: &'a [Reach],
    /// Every true and estimated state, and then each a.
    variables: Vec<Interval>,
}

/// What one joint's two curves add on a slice, as torques.
struct Curves {
    /// The friction that the law allows for, less the true arm's.
    friction: Interval,
    /// The same for the mean arm.
    known_friction: Interval,
    load_slopes: Interval,
    load_band: f64,
}

impl<'a> ArmSlices<'a> {
    /// `None` unless the model is an arm.
    pub(super) fn new(closed_loop: &'a ClosedLoop<'a>) -> Option<Self> {
        let (arm, spans) = closed_loop.model.arm().zip(closed_loop.spans.as_ref())?;
        let (margins, surprises) = (vec![0.0; 3 * arm.joints()], vec![0.0; arm.joints()]);
        Some(Self {
            closed_loop,
            arm,
            spans,
            expander: Expander::new(arm, &spans.band),
            current: None,
            margins,
            surprises,
        })
    }

    /// The `domain` must hold every true and estimated state.
    pub(super) fn bound(
        &mut self,
        slice: usize,
        reaches: &[Reach],
        domain: &[Interval],
    ) -> Result<SliceBound, Fault> {
        if self.closed_loop.code.as_ref().is_some_and(|code| !are_under_ceilings(code, reaches)) {
            return Err(Fault::Unbounded);
        }
        let mut place = Place { slice, reaches, variables: domain.to_vec() };
        for (joint, reach) in reaches.iter().enumerate() {
            place.variables.push(self.demand(&place, joint, reach.ranges[OUTPUTS.push()]));
        }
        for _ in 0..WIDENINGS {
            self.cover(slice, &self.with_surprises(&place))?;
            let (bound, surprises) = self.bound_in_cell(&place).ok_or(Fault::Unbounded)?;
            self.surprises = surprises;
            if self
                .current
                .as_ref()
                .is_some_and(|(_, cell, _)| cell.holds(&self.with_surprises(&place)))
            {
                return Ok(bound);
            }
        }
        Err(Fault::Unbounded)
    }

    /// How far exported code's a is from the law's.
    fn demand_error(&self, joint: usize) -> f64 {
        self.closed_loop.code.as_ref().map_or(0.0, |code| code.roundings[joint].demand)
    }

    /// a, for this range of W.
    fn demand(&self, place: &Place, joint: usize, push: Interval) -> Interval {
        let ClosedLoop { design, timeline, .. } = self.closed_loop;
        let estimates =
            place.reaches[joint].ranges[OUTPUTS.estimates()].iter().zip(&design.laws[joint].slope);
        let pushed =
            (timeline.aimed_at(place.slice, joint)[2] + push).widened(self.demand_error(joint));
        estimates.fold(pushed, |sum, (&estimate, &slope)| sum + estimate * slope)
    }

    /// The variables, with each a widened to hold a + y.
    fn with_surprises(&self, place: &Place) -> Vec<Interval> {
        let (states, demands) = place.variables.split_at(2 * self.surprises.len());
        let accelerations =
            demands.iter().zip(&self.surprises).map(|(demand, &size)| demand.widened(size));
        states.iter().copied().chain(accelerations).collect()
    }

    /// Makes the cell one of this slice's span that holds these `ranges`.
    fn cover(&mut self, slice: usize, ranges: &[Interval]) -> Result<(), Fault> {
        let index = self.spans.spans.partition_point(|span| span.end <= slice);
        if self.current.as_ref().is_some_and(|(span, cell, _)| *span == index && cell.holds(ranges))
        {
            return Ok(());
        }
        let (reference, timeline) =
            (&self.spans.spans[index].reference, &self.closed_loop.timeline);
        let (centre, states) =
            (reference.iter().map(|range| range.mid()).collect::<Vec<_>>(), 2 * self.arm.joints());
        let mut radii = distances(&centre, ranges);
        for (variable, (radius, margin)) in radii.iter_mut().zip(&mut self.margins).enumerate() {
            let (joint, order) = variable
                .checked_sub(states)
                .map_or((variable / 2, variable % 2), |joint| (joint, 2));
            let (desired, range) = (timeline.reference(slice, joint)[order], ranges[variable]);
            let needed = (desired.lo() - range.lo()).max(range.hi() - desired.hi());
            *margin = ((1.0 + ROOM * self.arm.joints() as f64) * needed).max(KEPT * *margin);
            *radius = radius.max(0.5 * reference[variable].width() + *margin).max(f64::EPSILON);
        }
        let whole = centre
            .iter()
            .zip(&radii)
            .map(|(&centre, &radius)| Interval::point(centre).widened(radius));
        let code_errors = match self.closed_loop.code.as_ref().map(|code| &code.inversion) {
            Some(Inversion::Arm(copy)) => copy.errors(&whole.collect::<Vec<_>>()),
            _ => vec![0.0; self.arm.joints()],
        };
        self.current =
            Some((index, self.expander.cell(&centre, radii).ok_or(Fault::Unbounded)?, code_errors));
        Ok(())
    }

    /// The speeds at which the law may take a joint's friction.
    fn speeds_of_law(&self, place: &Place, joint: usize) -> Interval {
        let ClosedLoop { design, timeline, .. } = self.closed_loop;
        if design.has_observer() {
            timeline.aimed_at(place.slice, joint)[1]
        } else {
            place.variables[2 * joint + 1]
        }
    }

    /// The bound and each |y|, which hold if the cell holds every a + y. `None` if y has no bound.
    fn bound_in_cell(&self, place: &Place) -> Option<(SliceBound, Vec<f64>)> {
        let (ClosedLoop { design, timeline, conditions, .. }, (_, cell, torque_errors)) =
            (self.closed_loop, self.current.as_ref()?);
        let (&Place { slice, reaches, ref variables }, joints) = (place, self.arm.joints());
        let (part, distances) = (cell.part(variables), cell.distances(variables));
        let (mut mismatches, mut speeds, mut halfway) = (Vec::new(), Vec::new(), variables.clone());
        let mut curves = Vec::new();
        for (joint, Reach { ranges, .. }) in reaches.iter().enumerate() {
            let desired = timeline.reference(slice, joint);
            mismatches.extend(ranges[OUTPUTS.mismatches()].iter().map(|range| range.magnitude()));
            speeds.extend(&desired[1..=2]);
            for (order, &estimate) in ranges[OUTPUTS.estimates()].iter().enumerate() {
                halfway[2 * joint + order] = desired[order] + (ranges[order] + estimate) * 0.5;
            }
            curves.push(self.curves(place, cell, joint));
        }
        // S is the average slope from x to x̂, and the average of an affine function is its value halfway.
        let halfway = cell.part(&halfway);
        let moved = mismatches.iter().zip(&speeds);
        let gaps: Vec<f64> = moved
            .map(|(gap, speed): (_, &Interval)| gap + timeline.age * speed.magnitude())
            .collect();

        // |y| ≤ b + P |y|, where P is the sum of what the mean's M and the band on M each add.
        let (mut surprises, mut parts) = (Vec::new(), Vec::new());
        let leftover: Vec<f64> =
            cell.leftover.iter().map(|entry| entry.over(&part).magnitude()).collect();
        let mass_band = |joint: usize| &cell.slope_bands[(3 * joint + 2) * joints..][..joints];
        for (joint, row) in cell.inverse.chunks_exact(joints).enumerate() {
            let slopes = cell.slopes[2 * joints * joint..][..2 * joints].iter();
            let mut slopes: Vec<Interval> = slopes.map(|slope| slope.over(&halfway)).collect();
            let mut band = cell.central_bands[joint]
                + dot(&cell.slope_bands[3 * joints * joint..], &distances);
            let (mut friction, mut known_friction) = (Interval::ZERO, Interval::ZERO);
            for (other, (&entry, curves)) in row.iter().zip(&curves).enumerate() {
                slopes[2 * other] = slopes[2 * other] - curves.load_slopes * entry;
                friction = friction + curves.friction * entry;
                known_friction = known_friction + curves.known_friction * entry;
                band += entry.abs() * curves.load_band;
            }
            let code = absolute_dot(row, torque_errors);
            let moved: f64 =
                slopes.iter().zip(&gaps).map(|(slope, gap)| slope.magnitude() * gap).sum();
            surprises.push((moved + friction.magnitude() + band + code) * (1.0 + ROUNDING));
            for (slope, &mean) in slopes[2 * joint..].iter_mut().zip(&design.laws[joint].slope) {
                *slope = *slope - Interval::point(mean);
            }
            let change = change_along(
                self.closed_loop,
                (slice, reaches),
                joint,
                &slopes,
                &mismatches,
                &speeds,
            );
            let frictions = [friction.hull(Interval::ZERO), known_friction];
            parts.push((band, code + self.demand_error(joint), frictions, change));
        }
        let mut contraction: Vec<f64> = (0..joints * joints)
            .map(|k| {
                f64::from(k / joints == k % joints)
                    - leftover[k]
                    - mass_band(k / joints)[k % joints]
            })
            .collect();
        let is_bounded = small::solve_contraction(joints, &mut contraction, &mut surprises);
        if !is_bounded || !surprises.iter().all(|size| size.is_finite()) {
            return None;
        }

        let mut bound = self.inputs(place, cell, torque_errors);
        for (joint, (band, code, [friction, known_friction], change)) in
            parts.into_iter().enumerate()
        {
            let mut budget = ErrorBudget {
                model: band + code + dot(mass_band(joint), &surprises),
                disturbance: conditions.chains[joint].disturbance.bound(),
                sampling: change.size,
                ..ErrorBudget::default()
            };
            let either_way = budget.total() + dot(&leftover[joint * joints..], &surprises);
            bound.claims.push([either_way - friction.lo(), either_way + friction.hi()]);
            budget.disturbance += known_friction.magnitude();
            budget.model += (friction.magnitude() - known_friction.magnitude()).max(0.0);
            bound.forcing.push(budget.scaled_to(either_way + friction.magnitude()));
            bound.drifts.push(change.drift);
            bound.code_errors.push(code);
        }
        Some((bound, surprises))
    }

    fn curves(&self, place: &Place, cell: &Cell, joint: usize) -> Curves {
        let (drive, position) = (&self.arm.mean().drives()[joint], place.variables[2 * joint]);
        let speed = self.closed_loop.timeline.reference(place.slice, joint)[1]
            + place.reaches[joint].ranges[1];
        let allowed = drive.friction.range(self.speeds_of_law(place, joint));
        let friction = allowed - self.spans.band.frictions[joint].range(speed);
        Curves {
            friction: friction.widened(ROUNDING * allowed.magnitude()),
            known_friction: allowed - drive.friction.range(speed),
            load_slopes: drive.load.slopes(position),
            load_band: cell.load_bands[joint].range(position).hi(),
        }
    }

    /// A bound with only the torques filled in.
    fn inputs(&self, place: &Place, cell: &Cell, torque_errors: &[f64]) -> SliceBound {
        let (timeline, joints) = (&self.closed_loop.timeline, self.arm.joints());
        let demands =
            (0..joints).map(|joint| Some(self.demand(place, joint, place.reaches[joint].push?)));
        let commands = demands.collect::<Option<Vec<_>>>().map_or(Vec::new(), |demands| {
            let part = cell.part(&[&place.variables[..2 * joints], &demands].concat());
            let drives = self.arm.mean().drives().iter().enumerate();
            let torques = drives.map(|(joint, drive)| {
                let curves = drive.load.range(place.variables[2 * joint])
                    + drive.friction.range(self.speeds_of_law(place, joint));
                let torque = cell.torques[joint].over(&part) + curves;
                torque.widened(torque_errors[joint] + ROUNDING * torque.magnitude())
            });
            torques.collect()
        });
        let is_partly_cold = timeline.holds(place.slice).start < timeline.clock.cold_holds();
        let acting = |joint: usize| match commands.get(joint) {
            Some(&command) if !is_partly_cold => command,
            command => command.map_or(Interval::ZERO, |command| command.hull(Interval::ZERO)),
        };
        SliceBound { inputs: (0..joints).map(acting).collect(), commands, ..SliceBound::default() }
    }
}
