//! The hyperparameters as a vector: logarithms of their ratios to the data's own scales.
//!
//! The search sees only these ratios, so its result doesn't depend on units.

use std::f64::consts::TAU;
use std::sync::Arc;

use faer::Mat;
use kernels::{ControlAffineKernel, Kernel};
use numerics::{Constant, check};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::minimise::Range;
use super::options::FitOptions;
use crate::error::GpError;
use crate::prior::{Prior, Shape, Trend};
use crate::rows::Rows;

/// A trend's prior deviation over the scale of its component: wide enough that the data decides.
const TREND_WIDTH: f64 = 30.0;
/// Friction's scale over that of f: a modest part of what the targets vary by.
const FRICTION_SHARE: f64 = 0.1;
/// The prior deviation of f's change over one spread of a state, over f's scale. Under feedback, f
/// and g·u can each be far larger than their sum.
const F_SLOPE_WIDTH: f64 = 10.0;
/// The same for g, which a controller needs to keep its sign.
const G_SLOPE_WIDTH: f64 = 0.3;
/// Past this many slopes in all the gⱼ, their kernels are left to find them.
const MOST_G_SLOPES: usize = 32;
/// The least noise, over the targets' scale. No sensor is better than the guarded figure.
const LEAST_PLAIN_NOISE: f64 = 1e-6;
const LEAST_GUARDED_NOISE: f64 = 1e-3;
/// How hard log s is pushed up, and the width of the prior on each log l. The law divides by g, and
/// the data says less about g than about f, so g's deviation is pushed harder and its scales held tighter.
/// The trends take f's slope, so under a push of one its kernel shrinks to the bend that the rows show,
/// and is too sure beyond them.
const F_LEANING: (f64, f64) = (1.5, 1.0);
const G_LEANING: (f64, f64) = (2.0, 0.4);
/// The centre of that prior: two spreads.
const USUAL_LENGTHSCALE: f64 = std::f64::consts::LN_2;
/// A kernel that the rows don't support keeps its deviation over this. New rows can then still bend it.
const FADING: f64 = 16.0;
/// In regression, the logarithm of the length scale of a state that is ignored: 10⁹ spreads.
pub(super) const IGNORED: f64 = 9.0 * std::f64::consts::LN_10;
/// In regression the noise's variance includes this share of the kernel's for each row, up to so many.
/// That keeps exact targets clear of the jitter, whose steps would stop a search.
const NUGGET: (f64, usize) = (1e-13, 2048);

type Components = std::ops::Range<usize>;

/// For each component log s and its log length scales, and last log s_on.
pub(super) struct Space<'a> {
    options: &'a FitOptions,
    states: usize,
    /// The typical size of f and of each gⱼ.
    sizes: Vec<f64>,
    /// The spread of each state. The plain model has one for all.
    spreads: Vec<f64>,
    trends: Vec<Trend>,
    /// The number of rows, for the default fit without inputs.
    regression: Option<usize>,
    /// The prior mean of f, if none is given.
    level: f64,
}

/// The root mean square, about the mean if `centred`. Constant values give their own size, or one.
fn scale(values: impl Iterator<Item = f64> + Clone, centred: bool) -> f64 {
    let count = values.clone().count() as f64;
    let mean = values.clone().sum::<f64>() / count;
    let centre = if centred { mean } else { 0.0 };
    let rms = (values.map(|value| (value - centre).powi(2)).sum::<f64>() / count).sqrt();
    [rms, mean.abs()]
        .into_iter()
        .find(|&size| size > 1e-13 * mean.abs() && size > 1e-60)
        .unwrap_or(1.0)
}

impl<'a> Space<'a> {
    pub(super) fn new(rows: &Rows, options: &'a FitOptions) -> Result<Self, GpError> {
        let (states, plain) = (rows.states(), options.guards().is_none());
        check::size("noise floor", options.guards().map_or(0.0, |guards| guards.noise_floor))?;
        let mut spreads: Vec<f64> = (0..states)
            .map(|state| scale(rows.x().iter().skip(state).step_by(states).copied(), true))
            .collect();
        let unwrapped = spreads.clone();
        for (spread, period) in spreads.iter_mut().zip(&options.periods) {
            *spread = period.map_or(*spread, |period| spread.min(period / TAU));
        }
        if plain {
            spreads = vec![scale(spreads.iter().copied(), false)];
        }
        let mut space = Self {
            options,
            states,
            sizes: vec![1.0; rows.inputs() + 1],
            spreads,
            trends: Vec::new(),
            regression: (!plain && rows.inputs() == 0).then_some(rows.len()),
            level: 0.0,
        };
        let residuals = space.residuals(rows)?;
        let (size, varying) =
            (scale(residuals.iter().copied(), false), scale(residuals.iter().copied(), !plain));
        // How much f + g·ū can differ from f: an input far from zero moves f's constant that far.
        let mut offset = size;
        for component in 1..=rows.inputs() {
            let inputs = (0..rows.len()).map(|row| rows.weight(row, component));
            space.sizes[component] = varying / scale(inputs.clone(), !plain);
            offset = offset.max(space.sizes[component] * scale(inputs, false));
        }
        space.sizes[0] = varying;
        if let Some(guards) = options.guards() {
            let trend =
                |component, shape, size: f64| Trend { component, shape, sd: TREND_WIDTH * size };
            if !space.is_regression() {
                space.trends.push(trend(0, Shape::Constant, offset));
            } else if options.means.is_empty() {
                space.level = residuals.iter().sum::<f64>() / rows.len() as f64;
            } else {
                space.sizes[0] = size;
            }
            space.trends.extend(
                (1..=rows.inputs())
                    .map(|component| trend(component, Shape::Constant, space.sizes[component])),
            );
            space.trends.extend(
                guards
                    .friction_states
                    .iter()
                    .map(|&state| trend(0, Shape::Sign(state), FRICTION_SHARE * varying)),
            );
            if !space.is_regression() {
                space.trends.extend(space.slopes(rows, &unwrapped));
            }
        }
        space.residuals(rows)?;
        Ok(space)
    }

    /// A linear trend in each state that isn't an angle, so that the kernels are left with the bends.
    fn slopes(&self, rows: &Rows, spreads: &[f64]) -> Vec<Trend> {
        let is_straight =
            |&state: &usize| self.options.periods.get(state).is_none_or(Option::is_none);
        let components =
            if self.states * rows.inputs() > MOST_G_SLOPES { 1 } else { self.sizes.len() };
        let mut trends = Vec::new();
        for state in (0..self.states).filter(is_straight) {
            let values = rows.x().iter().skip(state).step_by(self.states);
            let shape = Shape::Linear { state, centre: values.sum::<f64>() / rows.len() as f64 };
            trends.extend((0..components).map(|component| {
                let width = if component == 0 { F_SLOPE_WIDTH } else { G_SLOPE_WIDTH };
                let sd = (width * self.sizes[component] / spreads[state]).min(1e100);
                Trend { component, shape, sd }
            }));
        }
        trends
    }

    /// The components of f, and of all the gⱼ.
    pub(super) fn groups(&self) -> [Components; 2] {
        [0..1, 1..self.sizes.len()]
    }

    /// Where the length scales of these components are in the vector.
    pub(super) fn lengthscale_places(&self, components: Components) -> Vec<usize> {
        let width = self.per_component();
        components.flat_map(|c| c * width + 1..(c + 1) * width).collect()
    }

    /// The same parameters, with no length scale of these components under the usual one.
    pub(super) fn smoothed(&self, parameters: &[f64], components: Components) -> Vec<f64> {
        let mut smooth = parameters.to_vec();
        for place in self.lengthscale_places(components) {
            smooth[place] = smooth[place].max(USUAL_LENGTHSCALE);
        }
        smooth
    }

    /// The same parameters, with the kernels of these components too faint to bend a trend.
    pub(super) fn faded(&self, parameters: &[f64], components: Components) -> Vec<f64> {
        let mut faded = parameters.to_vec();
        components.for_each(|component| faded[component * self.per_component()] -= FADING.ln());
        faded
    }

    pub(super) fn is_plain(&self) -> bool {
        self.options.guards().is_none()
    }

    /// Whether this is the default fit without inputs, which has no linear trends and no leanings.
    pub(super) fn is_regression(&self) -> bool {
        self.regression.is_some()
    }

    /// The part of the noise's deviation that follows the kernel's, over the size of f.
    fn nugget(&self, parameters: &[f64]) -> f64 {
        let share = |rows: usize| NUGGET.0 * rows.min(NUGGET.1) as f64;
        self.regression.map_or(0.0, |rows| share(rows).sqrt() * parameters[0].exp())
    }

    /// In regression, the derivatives of log s, each log lᵢ and log s_on, with a column per parameter.
    pub(super) fn chain_rule(&self, parameters: &[f64]) -> Mat<f64> {
        let last = parameters.len() - 1;
        let own = 1.0 / (1.0 + (self.nugget(parameters) / parameters[last].exp()).powi(2));
        let mut chain = Mat::identity(last + 1, last + 1);
        (chain[(last, 0)], chain[(last, last)]) = (1.0 - own, own);
        chain
    }

    fn per_component(&self) -> usize {
        1 + self.spreads.len()
    }

    pub(super) fn residuals(&self, rows: &Rows) -> Result<Vec<f64>, GpError> {
        self.prior(&vec![0.0; self.sizes.len() * self.per_component() + 1])?.residuals(rows)
    }

    pub(super) fn prior(&self, parameters: &[f64]) -> Result<Prior, GpError> {
        let kernels =
            parameters.chunks_exact(self.per_component()).zip(&self.sizes).map(|(logs, size)| {
                let scales = logs[1..]
                    .iter()
                    .zip(&self.spreads)
                    .map(|(log, spread)| (spread * log.exp()).min(1e100));
                Kernel::new(
                    self.options.profile,
                    size * logs[0].exp(),
                    scales.cycle().take(self.states).collect(),
                )?
                .with_periods(&self.options.periods)
            });
        let mut kernels = kernels.collect::<Result<Vec<_>, _>>()?;
        let kernel = ControlAffineKernel::new(kernels.remove(0), kernels)?;
        let noise = parameters[parameters.len() - 1].exp().hypot(self.nugget(parameters));
        let prior = Prior::new(kernel, self.sizes[0] * noise)?.with_trends(self.trends.clone())?;
        if !self.options.means.is_empty() {
            prior.with_means(self.options.means.clone())
        } else if self.is_regression() {
            prior.with_means(vec![Arc::new(Constant(self.level))])
        } else {
            Ok(prior)
        }
    }

    /// Where each parameter may lie. The noise is known far better than the rest, as its stiffness says.
    pub(super) fn ranges(&self, rows: usize) -> Vec<Range> {
        let range = |lo: f64, hi: f64| Range { lo: lo.ln(), hi: hi.ln(), stiffness: 3.0 };
        let (sd, length) = if self.is_plain() {
            (range(1e-7, 1e3), range(3e-3, 1e3))
        } else if let Some(all) = self.regression {
            // The targets' mean is itself uncertain by about this much, so the kernel can't vanish.
            (range((all as f64).sqrt().recip(), 1e3), Range { hi: IGNORED, ..range(3e-3, 1.0) })
        } else {
            (range(1e-5, 1e2), range(1e-2, 1e2))
        };
        let component = std::iter::once(sd).chain(std::iter::repeat_n(length, self.spreads.len()));
        let least = if self.is_regression() { LEAST_PLAIN_NOISE } else { LEAST_GUARDED_NOISE };
        let floor = (self.options.guards())
            .map_or(LEAST_PLAIN_NOISE, |guards| (guards.noise_floor / self.sizes[0]).max(least));
        let noise = Range {
            stiffness: (2.0 * rows as f64).sqrt().max(3.0),
            ..range(floor, 2.0 * floor.max(1.0))
        };
        component.cycle().take(self.sizes.len() * self.per_component()).chain([noise]).collect()
    }

    /// Starting points. The first two are fixed, one smooth and one that can follow fine detail.
    pub(super) fn starts(&self, count: usize, seed: u64) -> Vec<Vec<f64>> {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        // Points lie further apart in more states.
        let longer = self.regression.map_or(0.0, |_| 0.5 * (self.states.max(2) as f64 / 2.0).ln());
        let start = |index: usize| {
            let mut jiggle =
                |width: f64| if index < 2 { 0.0 } else { rng.random_range(-width..width) };
            let mut parameters = Vec::new();
            for component in 0..self.sizes.len() {
                parameters.push(if component == 0 { 0.0 } else { -2.0 } + jiggle(1.5));
                let length = if index == 1 && component == 0 { -1.2 } else { 0.5 };
                parameters.extend((0..self.spreads.len()).map(|_| length + longer + jiggle(1.0)));
            }
            parameters.push(-1.5 + jiggle(1.0));
            parameters
        };
        (0..count).map(start).collect()
    }

    /// What is minimised, and its gradient, from the log likelihood and its gradient by state. The prior
    /// against short length scales counts `thrift` times.
    pub(super) fn cost(
        &self,
        parameters: &[f64],
        likelihood: f64,
        by_state: &[f64],
        thrift: f64,
    ) -> (f64, Vec<f64>) {
        if self.is_regression() {
            let chain = self.chain_rule(parameters);
            let along = |place| -numerics::dot(chain.col_as_slice(place), by_state);
            return (-likelihood, (0..parameters.len()).map(along).collect());
        }
        let (mut cost, mut gradient) = (-likelihood, Vec::with_capacity(parameters.len()));
        let components = parameters
            .chunks_exact(self.per_component())
            .zip(by_state.chunks_exact(self.states + 1));
        for (component, (logs, slopes)) in components.enumerate() {
            if self.is_plain() {
                gradient.extend([-slopes[0], -slopes[1..].iter().sum::<f64>()]);
                continue;
            }
            let (lean, width) = if component == 0 { F_LEANING } else { G_LEANING };
            cost -= lean * logs[0];
            gradient.push(-slopes[0] - lean);
            for (log, slope) in logs[1..].iter().zip(&slopes[1..]) {
                let offset = (log - USUAL_LENGTHSCALE) / width;
                let weight = if offset < 0.0 { thrift } else { 1.0 };
                cost += 0.5 * weight * offset * offset;
                gradient.push(weight * offset / width - slope);
            }
        }
        gradient.push(-by_state[by_state.len() - 1]);
        (cost, gradient)
    }
}
