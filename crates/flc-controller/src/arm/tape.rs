//! An arm's torque as a list of operations, which is both written as C and bounded for its rounding.

use std::cell::RefCell;
use std::ops::{Add, Mul, Neg, Sub};

use formulas::Precision;
use identify::Equations;
use numerics::Interval;
use rigid_body::Scalar;

/// One operation. Its indices are those of earlier ones.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Step {
    /// A state, or after them an acceleration.
    Variable(usize),
    Number(f64),
    Sum(usize, usize),
    Difference(usize, usize),
    Product(usize, usize),
    Negative(usize),
    Sine(usize),
    Cosine(usize),
    /// The nearest number between two others.
    Clip(usize, usize, usize),
}

/// The torques without friction's curve.
#[derive(Clone, Debug)]
pub(crate) struct Tape {
    pub(crate) steps: Vec<Step>,
    /// The step that gives each joint's torque.
    pub(crate) torques: Vec<usize>,
}

impl Step {
    pub(crate) fn operands(self) -> Vec<usize> {
        match self {
            Self::Variable(_) | Self::Number(_) => Vec::new(),
            Self::Negative(a) | Self::Sine(a) | Self::Cosine(a) => vec![a],
            Self::Sum(a, b) | Self::Difference(a, b) | Self::Product(a, b) => vec![a, b],
            Self::Clip(a, low, high) => vec![a, low, high],
        }
    }
}

impl Tape {
    pub(crate) fn new(arm: &Equations) -> Self {
        let (steps, joints) = (RefCell::new(Vec::new()), arm.drives().len());
        let [q, v, a] = [(0, 2), (1, 2), (2 * joints, 1)].map(|(first, step)| {
            (0..joints)
                .map(|joint| record(&steps, Step::Variable(first + step * joint)))
                .collect::<Vec<_>>()
        });
        let mut torques = vec![Traced::Known(0.0); joints];
        arm.smooth_torques(&mut arm.dynamics(), [&q, &v, &a], &mut torques);
        for ((torque, drive), position) in torques.iter_mut().zip(arm.drives()).zip(q) {
            let (knots, values) = (drive.load.knots(), drive.load.values());
            let mut load = Traced::Known(values[0]);
            for (&[low, high], [first, second]) in knots.array_windows().zip(values.array_windows())
            {
                let [x, from, to] = [position, Traced::Known(low), Traced::Known(high)]
                    .map(|own| own.index(&steps));
                let within = record(&steps, Step::Clip(x, from, to)) - Traced::Known(low);
                load = load + within * ((second - first) / (high - low));
            }
            *torque = *torque + load;
        }
        let torques = torques.iter().map(|torque| torque.index(&steps)).collect();
        Self { steps: steps.take(), torques }
    }

    /// For each torque, its size and how far the code's may be from it, for any `variables` in these
    /// ranges. It holds with or without fused multiply-adds.
    pub(crate) fn rounding(&self, variables: &[Interval], precision: Precision) -> Vec<(f64, f64)> {
        let mut found: Vec<(Interval, f64)> = Vec::with_capacity(self.steps.len());
        for &step in &self.steps {
            let (value, error) = (|k: usize| found[k].0, |k: usize| found[k].1);
            let (unit, library) = (precision.unit(), precision.library_error());
            let (value, carried, relative) = match step {
                Step::Variable(index) => (variables[index], 0.0, 0.0),
                // It is rounded to the precision, and was itself computed from a few others.
                Step::Number(number) => (Interval::point(number), 0.0, unit + 4.0 * f64::EPSILON),
                Step::Sum(a, b) => (value(a) + value(b), error(a) + error(b), unit),
                Step::Difference(a, b) => (value(a) - value(b), error(a) + error(b), unit),
                Step::Product(a, b) => {
                    let carried = value(a).magnitude() * error(b)
                        + (value(b).magnitude() + error(b)) * error(a);
                    (value(a) * value(b), carried, unit)
                }
                Step::Negative(a) => (-value(a), error(a), 0.0),
                Step::Sine(a) => (value(a).sin(), error(a), library),
                Step::Cosine(a) => (value(a).cos(), error(a), library),
                Step::Clip(a, low, high) => (
                    value(a).max(value(low)).min(value(high)),
                    error(a).max(error(low)).max(error(high)),
                    0.0,
                ),
            };
            let size = value.magnitude() + carried;
            let error = carried + relative * size + precision.tiny();
            found.push((value, if size < precision.largest() { error } else { f64::INFINITY }));
        }
        self.torques.iter().map(|&k| (found[k].0.magnitude(), found[k].1)).collect()
    }
}

/// A number that is known now, or the result of a step on a tape.
#[derive(Clone, Copy)]
enum Traced<'a> {
    Known(f64),
    Result(&'a RefCell<Vec<Step>>, usize),
}

fn record(steps: &RefCell<Vec<Step>>, step: Step) -> Traced<'_> {
    steps.borrow_mut().push(step);
    Traced::Result(steps, steps.borrow().len() - 1)
}

impl<'a> Traced<'a> {
    fn index(self, steps: &RefCell<Vec<Step>>) -> usize {
        match self {
            Self::Known(number) => record(steps, Step::Number(number)).index(steps),
            Self::Result(_, index) => index,
        }
    }

    fn joined(self, other: Self, step: fn(usize, usize) -> Step, now: fn(f64, f64) -> f64) -> Self {
        match (self, other) {
            (Self::Known(a), Self::Known(b)) => Self::Known(now(a, b)),
            (Self::Result(steps, _), _) | (_, Self::Result(steps, _)) => {
                record(steps, step(self.index(steps), other.index(steps)))
            }
        }
    }

    fn mapped(self, step: fn(usize) -> Step, now: fn(f64) -> f64) -> Self {
        match self {
            Self::Known(number) => Self::Known(now(number)),
            Self::Result(steps, index) => record(steps, step(index)),
        }
    }
}

impl Scalar for Traced<'_> {
    fn constant(value: f64) -> Self {
        Self::Known(value)
    }

    fn sin_cos(self) -> (Self, Self) {
        (self.mapped(Step::Sine, f64::sin), self.mapped(Step::Cosine, f64::cos))
    }
}

impl Add for Traced<'_> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        match (self, other) {
            (Self::Known(0.0), rest) | (rest, Self::Known(0.0)) => rest,
            _ => self.joined(other, Step::Sum, f64::add),
        }
    }
}

impl Sub for Traced<'_> {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        match (self, other) {
            (_, Self::Known(0.0)) => self,
            (Self::Known(0.0), _) => -other,
            _ => self.joined(other, Step::Difference, f64::sub),
        }
    }
}

impl Neg for Traced<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.mapped(Step::Negative, f64::neg)
    }
}

impl Mul for Traced<'_> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        match (self, other) {
            (Self::Known(0.0), _) | (_, Self::Known(0.0)) => Self::Known(0.0),
            (Self::Known(1.0), rest) | (rest, Self::Known(1.0)) => rest,
            (Self::Known(-1.0), rest) | (rest, Self::Known(-1.0)) => -rest,
            _ => self.joined(other, Step::Product, f64::mul),
        }
    }
}

impl Mul<f64> for Traced<'_> {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        self * Self::Known(factor)
    }
}
