//! Bounds on where a box of states and actions can go in one step.

use numerics::{Interval, check};

use crate::boxes::{ROUNDING, centre, half_diagonal, radius};
use crate::error::Error;

/// Dynamics whose step can be enclosed over a whole box, as a guarantee needs.
///
/// Any `Fn(&[Interval], &[Interval], &mut [Interval])` will do, with the arguments of
/// [`image`](Self::image). This crate's own dynamics give unbounded images for slices of the wrong length.
pub trait Dynamics: Sync {
    /// Writes to `next` a box that holds every successor of every pair in `states` × `actions`,
    /// disturbances included. A periodic side needn't be wrapped. An unbounded side counts as
    /// leaving the grid, and so does one that is left unwritten.
    fn image(&self, states: &[Interval], actions: &[Interval], next: &mut [Interval]);

    /// The row-major images of one box of states under each of the row-major boxes of `actions`.
    /// Override it where the actions can share work.
    fn images(&self, states: &[Interval], actions: &[Interval], next: &mut [Interval]) {
        for (action, next) in per_action(states, actions, next) {
            self.image(states, action, next);
        }
    }

    /// The numbers of states and actions, if known, so that a grid of another shape is refused.
    fn shape(&self) -> Option<(usize, usize)> {
        None
    }
}

/// Pairs each box of `actions` with its image. If the lengths don't allow that, there are no pairs,
/// and every image is unbounded.
fn per_action<'a>(
    states: &[Interval],
    actions: &'a [Interval],
    next: &'a mut [Interval],
) -> impl Iterator<Item = (&'a [Interval], &'a mut [Interval])> {
    let count = next.len().checked_div(states.len()).unwrap_or(0);
    let width = actions.len().checked_div(count).unwrap_or(0);
    let fits = width > 0 && (count * states.len(), count * width) == (next.len(), actions.len());
    if !fits {
        next.fill(Interval::ENTIRE);
    }
    let pairs = actions.chunks(width.max(1)).zip(next.chunks_mut(states.len().max(1)));
    pairs.take(if fits { count } else { 0 })
}

impl<F: Fn(&[Interval], &[Interval], &mut [Interval]) + Sync> Dynamics for F {
    fn image(&self, states: &[Interval], actions: &[Interval], next: &mut [Interval]) {
        self(states, actions, next);
    }
}

/// Encloses a step `step(state, action, next)` from its value at a box's centre.
///
/// The constants must hold on the whole grid, and the step must be accurate to 12 digits. Any
/// larger error, such as an integrator's, belongs in [`Disturbed`].
#[derive(Clone, Debug)]
pub struct LipschitzDynamics<F> {
    step: F,
    constants: Constants,
}

#[derive(Clone, Debug)]
enum Constants {
    Norm(f64),
    Entries { matrix: Vec<f64>, states: usize, actions: usize },
}

impl<F: Fn(&[f64], &[f64], &mut [f64]) + Sync> LipschitzDynamics<F> {
    /// Given ‖f(z) − f(z′)‖ ≤ L ‖z − z′‖, where z is the state followed by the action.
    pub fn new(step: F, constant: f64) -> Result<Self, Error> {
        let usable = constant >= 0.0 && constant.is_finite();
        check::require(usable, "the step's Lipschitz constant", constant, "finite and at least 0")?;
        Ok(Self { step, constants: Constants::Norm(constant) })
    }

    /// Given |∂fᵢ/∂zⱼ| ≤ Lᵢⱼ, as a row-major `matrix` with a row per state. This is tighter than
    /// one constant, which widens every side by the box's whole diagonal.
    pub fn per_entry(step: F, states: usize, matrix: &[f64]) -> Result<Self, Error> {
        let columns = matrix.len().checked_div(states).unwrap_or(0);
        let usable = columns > states && columns * states == matrix.len();
        let name = "the number of Lipschitz constants";
        check::require(usable, name, matrix.len() as f64, "states × (states + actions)")?;
        check::table_with(
            "the Lipschitz constants",
            matrix,
            columns,
            "finite and at least 0",
            |entry| (!(0.0..f64::INFINITY).contains(&entry)).then_some(entry),
        )?;
        let (matrix, actions) = (matrix.to_vec(), columns - states);
        Ok(Self { step, constants: Constants::Entries { matrix, states, actions } })
    }
}

impl<F: Fn(&[f64], &[f64], &mut [f64]) + Sync> Dynamics for LipschitzDynamics<F> {
    fn image(&self, states: &[Interval], actions: &[Interval], next: &mut [Interval]) {
        if next.len() == states.len() {
            self.images(states, actions, next);
        } else {
            next.fill(Interval::ENTIRE);
        }
    }

    fn images(&self, states: &[Interval], actions: &[Interval], next: &mut [Interval]) {
        let state = centre(states);
        let (mut action, mut successor) = (Vec::new(), state.clone());
        for (actions, next) in per_action(states, actions, next) {
            if self.shape().is_some_and(|shape| shape != (states.len(), actions.len())) {
                next.fill(Interval::ENTIRE);
                continue;
            }
            action.clear();
            action.extend(actions.iter().map(|side| side.mid()));
            successor.fill(f64::NAN);
            (self.step)(&state, &action, &mut successor);
            for (i, (next, &middle)) in next.iter_mut().zip(&successor).enumerate() {
                let sides = states.iter().chain(actions);
                let spread = match &self.constants {
                    Constants::Norm(constant) => constant * half_diagonal(sides),
                    Constants::Entries { matrix, states, actions } => {
                        let row = matrix.iter().skip(i * (states + actions));
                        row.zip(sides).map(|(constant, &side)| constant * radius(side)).sum()
                    }
                };
                let rounding = ROUNDING * (middle.abs() + state[i].abs());
                *next = Interval::point(middle).widened(spread + rounding);
            }
        }
    }

    fn shape(&self) -> Option<(usize, usize)> {
        match self.constants {
            Constants::Norm(_) => None,
            Constants::Entries { states, actions, .. } => Some((states, actions)),
        }
    }
}

/// Dynamics with an added disturbance w, whose size may depend on the state and the action.
#[derive(Clone, Debug)]
pub struct Disturbed<D, W> {
    nominal: D,
    bound: W,
}

impl<D: Dynamics, W: Fn(&[Interval], &[Interval], &mut [f64]) + Sync> Disturbed<D, W> {
    /// `bound(states, actions, sizes)` writes, for each state, at least the largest |wᵢ| of one
    /// step from anywhere in the box. A size that is negative, NaN or unwritten rules the box out.
    pub fn new(nominal: D, bound: W) -> Self {
        Self { nominal, bound }
    }
}

impl<D: Dynamics, W: Fn(&[Interval], &[Interval], &mut [f64]) + Sync> Dynamics for Disturbed<D, W> {
    fn image(&self, states: &[Interval], actions: &[Interval], next: &mut [Interval]) {
        if next.len() == states.len() {
            self.images(states, actions, next);
        } else {
            next.fill(Interval::ENTIRE);
        }
    }

    fn images(&self, states: &[Interval], actions: &[Interval], next: &mut [Interval]) {
        self.nominal.images(states, actions, next);
        let mut sizes = vec![0.0; states.len()];
        for (actions, next) in per_action(states, actions, next) {
            sizes.fill(f64::NAN);
            (self.bound)(states, actions, &mut sizes);
            for (side, &size) in next.iter_mut().zip(&sizes) {
                *side = if size >= 0.0 { side.widened(size) } else { Interval::ENTIRE };
            }
        }
    }

    fn shape(&self) -> Option<(usize, usize)> {
        self.nominal.shape()
    }
}
