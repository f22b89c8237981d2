//! Bounded L-BFGS. This is the only module that knows the optimiser's library.

use std::cell::RefCell;

use basin::{
    BoxBounds, ConstraintDescription, ConstraintSet, Constraints, CostFunction, Executor,
    FirstOrderState, Gradient, Lbfgsb,
};

use crate::error::GpError;

const MAX_EVALUATIONS: usize = 200;
/// The search ends after this many evaluations that together gain less than the tolerance.
const PATIENCE: usize = 4;

/// A cost with its gradient, or `None` where it can't be computed.
type Cost<'a> = &'a (dyn Fn(&[f64]) -> Result<Option<(f64, Vec<f64>)>, GpError> + Sync);

/// The limits of one parameter, and roughly the root of the cost's curvature along it.
#[derive(Clone, Copy)]
pub(super) struct Range {
    pub(super) lo: f64,
    pub(super) hi: f64,
    pub(super) stiffness: f64,
}

/// The least cost found from `start`, and where. `None` if it couldn't be computed even there.
pub(super) fn minimise(
    cost: Cost,
    start: &[f64],
    ranges: &[Range],
    tolerance: f64,
) -> Result<Option<(f64, Vec<f64>)>, GpError> {
    let scaled = |pick: &dyn Fn(f64, &Range) -> f64| {
        start.iter().zip(ranges).map(|(&x, range)| pick(x, range) * range.stiffness).collect()
    };
    let record = RefCell::new(Record::default());
    let problem = Scaled {
        cost,
        ranges,
        tolerance,
        record: &record,
        lo: scaled(&|_, range| range.lo),
        hi: scaled(&|_, range| range.hi),
    };
    let state = FirstOrderState::new(scaled(&|x, range| x.clamp(range.lo, range.hi)));
    let outcome = Executor::new(problem, Lbfgsb::new().with_m_capacity(20), state)
        .max_iter(MAX_EVALUATIONS as u64)
        .run();
    match outcome {
        Err(basin::ConstraintSolveError::Evaluation(Stop::Failed(error))) => Err(error),
        _ => Ok(record.take().best),
    }
}

#[derive(Default)]
struct Record {
    best: Option<(f64, Vec<f64>)>,
    /// The first cost, and a divisor that keeps the first step short.
    origin: Option<(f64, f64)>,
    /// The best cost when it last improved by more than the tolerance.
    milestone: f64,
    stalled: usize,
    evaluations: usize,
}

enum Stop {
    Done,
    Failed(GpError),
}

struct Scaled<'a> {
    cost: Cost<'a>,
    ranges: &'a [Range],
    tolerance: f64,
    record: &'a RefCell<Record>,
    lo: Vec<f64>,
    hi: Vec<f64>,
}

impl Constraints for Scaled<'_> {
    type Set = ConstraintSet<BoxBounds<Vec<f64>>>;

    fn constraints(&self) -> <Self::Set as ConstraintDescription>::Borrowed<'_> {
        ConstraintSet::new().with_bounds(BoxBounds::new(Some(&self.lo), Some(&self.hi)))
    }
}

impl CostFunction for Scaled<'_> {
    type Param = Vec<f64>;
    type Output = f64;
    type Error = Stop;

    fn cost(&self, scaled: &Vec<f64>) -> Result<f64, Stop> {
        Ok(self.cost_and_gradient(scaled)?.0)
    }
}

impl Gradient for Scaled<'_> {
    type Gradient = Vec<f64>;

    fn gradient(&self, scaled: &Vec<f64>) -> Result<Vec<f64>, Stop> {
        Ok(self.cost_and_gradient(scaled)?.1)
    }

    fn cost_and_gradient(&self, scaled: &Vec<f64>) -> Result<(f64, Vec<f64>), Stop> {
        let unscale = |values: &[f64]| -> Vec<f64> {
            values.iter().zip(self.ranges).map(|(x, range)| x / range.stiffness).collect()
        };
        let parameters = unscale(scaled);
        let outcome = (self.cost)(&parameters).map_err(Stop::Failed)?;
        let record = &mut *self.record.borrow_mut();
        record.evaluations += 1;
        let Some((cost, gradient)) = outcome
            .filter(|(cost, gradient)| cost.is_finite() && gradient.iter().all(|g| g.is_finite()))
        else {
            // Worse than the start and flat, so the line search backs away.
            return if record.best.is_some() {
                Ok((1.0, vec![0.0; scaled.len()]))
            } else {
                Err(Stop::Done)
            };
        };
        let gradient = unscale(&gradient);
        let steepest = gradient
            .iter()
            .zip(self.ranges)
            .fold(1.0, |most: f64, (g, range)| most.max(g.abs() / range.stiffness));
        let (first, divisor) = *record.origin.get_or_insert((cost, steepest));
        if record.best.is_none() || cost < record.milestone - self.tolerance {
            (record.milestone, record.stalled) = (cost, 0);
        } else if cost < record.milestone + 10.0 * self.tolerance {
            record.stalled += 1;
        }
        if record.best.as_ref().is_none_or(|best| cost < best.0) {
            record.best = Some((cost, parameters));
        }
        if record.stalled >= PATIENCE || record.evaluations >= MAX_EVALUATIONS {
            return Err(Stop::Done);
        }
        Ok(((cost - first) / divisor, gradient.iter().map(|g| g / divisor).collect()))
    }
}
