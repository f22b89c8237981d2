//! What allows for a state that a fit ignored.
//!
//! A fit ignores a state whose effect is lost in the noise. That predicts best, but several such effects
//! add up at a corner of the box. So a band gives each of these states a slope, whose size the rows decide.

use std::borrow::Cow;

use gp_core::{GpError, Posterior, Shape, Trend};

/// A state is ignored if the kernel's slope has a deviation under this many standard errors of a fitted one.
const STANDARD_ERRORS: f64 = 3.0;

/// The slopes that a fitted prior's f lacks. Each may be as large as all that the targets vary by.
pub(crate) fn slopes(posterior: &Posterior) -> Vec<Trend> {
    let (prior, rows) = (posterior.prior(), posterior.rows());
    if !prior.is_fitted() || rows.is_empty() {
        return Vec::new();
    }
    let (kernel, (_, size)) = (prior.kernel().f(), moments(rows.y().iter()));
    let standard_error = prior.noise_sd() / (rows.len() as f64).sqrt();
    let slope = |state: usize| {
        let (centre, spread) = moments(rows.x().iter().skip(state).step_by(rows.states()));
        let is_angle = kernel.periods().get(state).is_some_and(Option::is_some);
        let has_one = prior.trends().iter().any(|own| own.shape.sloping_state() == Some(state));
        // Rows that never moved a state give its slope no scale.
        let varies = spread > 1e-13 * centre.abs();
        let is_ignored = kernel.slope_sd(state) * spread < STANDARD_ERRORS * standard_error;
        let (shape, sd) = (Shape::Linear { state, centre }, (size / spread).min(1e100));
        (is_ignored && varies && !is_angle && !has_one).then_some(Trend { component: 0, shape, sd })
    };
    (0..rows.states()).filter_map(slope).collect()
}

/// The [provable](Posterior::provable) posterior on the same rows, with these `slopes` as well.
pub(crate) fn with_slopes<'a>(
    posterior: &'a Posterior,
    slopes: &[Trend],
) -> Result<Cow<'a, Posterior>, GpError> {
    if slopes.is_empty() {
        return Ok(Cow::Borrowed(posterior));
    }
    let prior =
        posterior.prior().clone().with_trends([posterior.prior().trends(), slopes].concat())?;
    Ok(Cow::Owned(Posterior::new(prior, posterior.rows().clone())?.provable()?.clone()))
}

/// The mean and the standard deviation.
fn moments<'a>(values: impl Iterator<Item = &'a f64> + Clone) -> (f64, f64) {
    let count = values.clone().count() as f64;
    let mean = values.clone().sum::<f64>() / count;
    (mean, (values.map(|value| (value - mean).powi(2)).sum::<f64>() / count).sqrt())
}
