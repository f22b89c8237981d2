//! What is believed before any data is seen.

use std::sync::Arc;

use kernels::{ControlAffineKernel, Kernel};
use numerics::{Constant, StateFunction, check};
use serde::{Deserialize, Serialize};

use crate::error::GpError;
use crate::rows::{Rows, check_finite};

/// Each trend adds a column to every factor.
const MAX_TRENDS: usize = 128;
/// A band this many times wider says nothing.
pub(crate) const WIDEST: f64 = 1000.0;

/// The known form of a [`Trend`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    /// 1 everywhere.
    Constant,
    /// The sign of one state, counted from 0. On a velocity, this is Coulomb friction.
    Sign(usize),
    /// One state less a constant. Its size is a slope, such as a spring's or a damper's.
    Linear {
        /// The state, counted from 0.
        state: usize,
        /// Where the shape is zero.
        centre: f64,
    },
}

impl Shape {
    /// h(x), or NaN if `x` lacks the state.
    #[inline]
    pub fn value(self, x: &[f64]) -> f64 {
        match self {
            Self::Constant => 1.0,
            Self::Sign(state) => {
                x.get(state).map_or(f64::NAN, |&x| f64::from(i8::from(x > 0.0) - i8::from(x < 0.0)))
            }
            Self::Linear { state, centre } => x.get(state).map_or(f64::NAN, |x| x - centre),
        }
    }

    /// The state along which h rises by one per unit, if it is [linear](Self::Linear).
    pub fn sloping_state(self) -> Option<usize> {
        if let Self::Linear { state, .. } = self { Some(state) } else { None }
    }
}

/// A term b·h(x) of one component, with a known shape h and an unknown size b ~ N(0, sd²).
///
/// The posterior's covariances include what remains unknown about b.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trend {
    /// Which function has the term: 0 for f, and j for gⱼ.
    pub component: usize,
    /// The term's known shape h.
    pub shape: Shape,
    /// The standard deviation of its size b, before data is seen.
    pub sd: f64,
}

/// Independent Gaussian processes for f and each gⱼ, and the noise on the targets.
#[derive(Clone, Debug)]
pub struct Prior {
    kernel: ControlAffineKernel,
    noise_sd: f64,
    means: Vec<Arc<dyn StateFunction>>,
    trends: Vec<Trend>,
    fitted: bool,
    widening: f64,
}

impl Prior {
    /// A prior with zero means and no trends. `noise_sd` is the standard deviation of the targets' noise.
    pub fn new(kernel: impl Into<ControlAffineKernel>, noise_sd: f64) -> Result<Self, GpError> {
        check::size("noise's deviation", noise_sd)?;
        let kernel = kernel.into();
        let means =
            vec![Arc::new(Constant(0.0)) as Arc<dyn StateFunction>; kernel.components().len()];
        Ok(Self { kernel, noise_sd, means, trends: Vec::new(), fitted: false, widening: 1.0 })
    }

    /// Sets the prior mean of f, then that of each gⱼ.
    pub fn with_means(self, means: Vec<Arc<dyn StateFunction>>) -> Result<Self, GpError> {
        check::count("prior means", self.components(), means.len())?;
        Ok(Self { means, ..self })
    }

    /// Sets the trends, of which there may be 128.
    pub fn with_trends(self, trends: Vec<Trend>) -> Result<Self, GpError> {
        check::limit("trends", trends.len() as f64, MAX_TRENDS as f64)?;
        for trend in &trends {
            check::size("trend's deviation", trend.sd)?;
            check::index("component", trend.component, self.components())?;
            if let Shape::Sign(state) | Shape::Linear { state, .. } = trend.shape {
                check::index("state", state, self.states())?;
            }
            if let Shape::Linear { centre, .. } = trend.shape {
                check_finite("trend's centre", 1, 0, &[centre])?;
            }
        }
        Ok(Self { trends, ..self })
    }

    /// Says whether the hyperparameters were [fitted](Self::is_fitted).
    /// Known ones need no [widening](Self::widening), so `false` resets that.
    pub fn with_fitted(mut self, fitted: bool) -> Self {
        self.set_fitted(fitted);
        self
    }

    pub(crate) fn set_fitted(&mut self, fitted: bool) {
        self.fitted = fitted;
        self.widening = if fitted { self.widening } else { 1.0 };
    }

    /// Marks the prior as fitted, with this [widening](Self::widening), which is from 1 to 1,000.
    pub fn with_widening(mut self, widening: f64) -> Result<Self, GpError> {
        self.set_widening(widening).map(|()| self)
    }

    pub(crate) fn set_widening(&mut self, widening: f64) -> Result<(), GpError> {
        let is_usable = (1.0..=WIDEST).contains(&widening);
        check::require(is_usable, "widening", widening, "from 1 to 1000")?;
        (self.fitted, self.widening) = (true, widening);
        Ok(())
    }

    /// The factor on the posterior's deviations that allows for other hyperparameters, which the rows
    /// don't rule out. A default [`fit`](crate::fit()) measures it, and for any other prior it is 1.
    ///
    /// The bands of `rhogap-uniform-bounds` include it. Predictions don't.
    pub fn widening(&self) -> f64 {
        self.widening
    }

    /// Whether the hyperparameters are estimates from data, as after a default [`fit`](crate::fit()).
    pub fn is_fitted(&self) -> bool {
        self.fitted
    }

    /// The kernels of f and each gⱼ.
    pub fn kernel(&self) -> &ControlAffineKernel {
        &self.kernel
    }

    /// The deviation of the noise on the targets.
    pub fn noise_sd(&self) -> f64 {
        self.noise_sd
    }

    /// The prior mean of f, then that of each gⱼ.
    pub fn means(&self) -> &[Arc<dyn StateFunction>] {
        &self.means
    }

    /// The terms of known shape and unknown size.
    pub fn trends(&self) -> &[Trend] {
        &self.trends
    }

    /// The number of states.
    pub fn states(&self) -> usize {
        self.kernel.states()
    }

    /// The number of unknown functions: f, and one g per input.
    pub fn components(&self) -> usize {
        self.means.len()
    }

    pub(crate) fn kernel_of(&self, component: usize) -> &Kernel {
        &self.kernel.components()[component]
    }

    pub(crate) fn trends_of(&self, component: usize) -> impl Iterator<Item = &Trend> {
        self.trends.iter().filter(move |trend| trend.component == component)
    }

    /// What `component`'s trends add to its covariance between `a` and `b`.
    pub(crate) fn trend_covariance(&self, component: usize, a: &[f64], b: &[f64]) -> f64 {
        self.trends_of(component)
            .map(|trend| trend.sd * trend.sd * trend.shape.value(a) * trend.shape.value(b))
            .sum()
    }

    /// The prior variance of `component` where its linear trends are zero.
    pub(crate) fn central_variance(&self, component: usize) -> f64 {
        let level = self.trends_of(component).filter(|trend| trend.shape.sloping_state().is_none());
        self.kernel_of(component).variance() + level.map(|trend| trend.sd * trend.sd).sum::<f64>()
    }

    /// The prior variance of f + Σⱼ gⱼ uⱼ at `x`.
    pub(crate) fn variance_at(&self, x: &[f64], u: &[f64]) -> f64 {
        let of = |c: usize| self.kernel_of(c).variance() + self.trend_covariance(c, x, x);
        of(0) + u.iter().enumerate().map(|(j, u)| u * u * of(j + 1)).sum::<f64>()
    }

    /// A target less its prior mean.
    pub(crate) fn residual(
        &self,
        row: usize,
        x: &[f64],
        u: &[f64],
        y: f64,
    ) -> Result<f64, GpError> {
        let forced: f64 = self.means[1..].iter().zip(u).map(|(g, u)| g.value(x) * u).sum();
        let mean = self.means[0].value(x) + forced;
        check_finite("prior mean", 1, row, &[mean])?;
        Ok(y - mean)
    }

    pub(crate) fn residuals(&self, rows: &Rows) -> Result<Vec<f64>, GpError> {
        check::count("states in a row", self.states(), rows.states())?;
        check::count("inputs in a row", self.kernel.inputs(), rows.inputs())?;
        rows.iter().enumerate().map(|(row, (x, u, y))| self.residual(row, x, u, y)).collect()
    }
}
