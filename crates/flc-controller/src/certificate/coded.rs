//! The answer for a task's exported code.

use std::sync::Arc;

use formulas::Precision;
use numerics::{Progress, absolute_dot};

use super::failure::Failure;
use super::prover::Prover;
use super::refusal::{Cause, Outcome, Refusal};
use crate::code::program::{Expected, Program};
use crate::error::ControlError;
use crate::linear::outputs::Outputs;
use crate::model::Model;
use crate::pace::Pace;
use crate::task::resolved::Task;

/// It takes about twice this many passes over its task.
const HALFWAY: f64 = 4.0;
/// With no tube, the errors are taken to be this share of the shortest length scale or the rows' range.
const UNPROVEN_SHARE: f64 = 0.1;

/// The outcome for the code, and the code, unless the answer is no and it isn't wanted `anyway`.
///
/// The code is made to suit a trial's tube, which depends on the data alone. So δ is spent once.
pub(crate) fn certify_code(
    model: &Model,
    task: &Task,
    precision: Precision,
    anyway: bool,
    progress: Progress,
) -> Result<(Outcome, Option<Arc<Program>>), ControlError> {
    let pace = Pace::new(progress, HALFWAY);
    let mut prover = Prover::new(model, task, &pace)?;
    let sizes = prover.output_sizes(task)?.ok();
    let program = if sizes.is_some() || anyway {
        let expected = expected(&prover, task, sizes.as_deref());
        Some(Arc::new(Program::new(model, task, prover.design(task)?, &expected, precision)?))
    } else {
        None
    };
    let mut excess = None;
    if sizes.is_some() {
        let forecast = prover.forecast(task)?;
        prover.code.clone_from(&program);
        match prover.prove(task, forecast.as_ref())? {
            Ok(certificate) => return Ok((Ok(certificate), program)),
            Err(Failure::Excess(limit, bounds)) => excess = Some((limit, bounds)),
            Err(_) => {}
        }
        prover.code = None;
    }
    // The law's own answer gives the cause, but none of its bounds holds for the code.
    let refusal = match prover.answer_with_remedies(task)? {
        Err(refusal) => Refusal { excess, ..refusal },
        Ok(certificate) => Refusal {
            cause: Cause::Code { is_double: precision == Precision::Double },
            excess,
            gains_limited_by: None,
            remedies: Vec::new(),
            forecast: Some(Box::new(certificate.forecast)),
        },
    };
    Ok((Err(refusal), program.filter(|_| anyway)))
}

/// `sizes` are those of each chain's outputs in a trial, if there was a tube.
fn expected(prover: &Prover, task: &Task, sizes: Option<&[f64]>) -> Expected {
    let (model, outputs) = (prover.model, Outputs { order: prover.model.order() });
    let (mut errors, mut pushes) = (Vec::new(), Vec::new());
    if let Some(sizes) = sizes {
        for sizes in sizes.chunks_exact(outputs.count()) {
            let both = sizes[outputs.errors()].iter().zip(&sizes[outputs.estimates()]);
            errors.extend(both.map(|(error, estimate)| error.max(*estimate)));
            pushes.push(sizes[outputs.push()]);
        }
    } else {
        let scales = model.shortest_lengthscales().into_iter().zip(model.state_ranges());
        errors.extend(scales.map(|(scale, rows)| {
            UNPROVEN_SHARE * rows.map_or(scale, |rows| rows.width().min(scale))
        }));
        let chains = task.tracking.gains.iter().zip(errors.chunks_exact(outputs.order));
        pushes.extend(chains.map(|(gains, own)| absolute_dot(&gains.feedback(outputs.order), own)));
    }
    let (forcing, weights) = (prover.preview.forcing.clone(), prover.preview.weights.clone());
    Expected { errors, pushes, forcing, weights }
}
