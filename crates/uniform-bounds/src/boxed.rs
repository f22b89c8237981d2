//! A band that knows its box, its model and its assumptions.

use std::borrow::Cow;

use gp_core::{Posterior, Predictions};
use kernels::Kernel;
use numerics::{Interval, check};

use crate::assumption::Assumption;
use crate::error::BandError;
use crate::joint::JointBand;
use crate::overlooked;
use crate::widening::widening;

/// A kernel is as good as constant along a side that is this share of its length scale.
const FLAT: f64 = 1e-4;
/// A box that passes the rows by this share of their range is said to extrapolate.
const BEYOND: f64 = 0.25;
/// For each deviation and length scale. With fewer, a fit often takes the noise for the function, and its
/// band is then far too narrow.
const ROWS_PER_HYPERPARAMETER: usize = 10;

/// Where a [`BoxBand`] is to hold, and how surely.
#[derive(Clone, Debug, PartialEq)]
pub struct Region {
    /// The box's lower end: one number for all the states, one for each, or none for the rows' least.
    pub low: Vec<f64>,
    /// The box's upper end, in the same form. With none it is the rows' greatest.
    pub high: Vec<f64>,
    /// The chance δ that the band fails anywhere.
    pub delta: f64,
}

impl Default for Region {
    /// The smallest box that holds the rows, with δ = 0.01.
    fn default() -> Self {
        Self { low: Vec::new(), high: Vec::new(), delta: 0.01 }
    }
}

/// Bounds on the true functions that hold at every point of a box, for every output and input, at once.
///
/// Each posterior gets a [`JointBand`] with an equal share of δ. An approximate one is replaced by its
/// [provable](Posterior::provable) one. A state that a fit ignored is given a slope, of any size that
/// the rows can hide. In those two cases the band isn't centred on the posterior's own mean.
///
/// A point outside the box is refused, and so is a fit to under ten rows for each hyperparameter of its kernels.
#[derive(Clone, Debug)]
pub struct BoxBand<'a> {
    posteriors: Vec<Cow<'a, Posterior>>,
    bands: Vec<JointBand>,
    domain: Vec<Interval>,
    delta: f64,
    origins: Vec<f64>,
    /// The states that were given a slope, in any output.
    sloped: Vec<usize>,
    /// The fewest rows that any output's band is from, if some were left out.
    selected: Option<usize>,
    doubts: Vec<String>,
}

impl<'a> BoxBand<'a> {
    /// The band for `posteriors`, one for each output, which must have the same states and inputs.
    pub fn new(posteriors: &'a [Posterior], region: &Region) -> Result<Self, BandError> {
        check::risk("delta", region.delta)?;
        check::require(!posteriors.is_empty(), "the number of outputs", 0.0, "at least 1")?;
        let (domain, components) =
            (domain(posteriors, region)?, posteriors[0].prior().components());
        posteriors.iter().try_for_each(require_rows)?;
        let share = region.delta / posteriors.len() as f64;
        let posteriors =
            posteriors.iter().map(Posterior::provable).collect::<Result<Vec<_>, _>>()?;
        let selected = posteriors.iter().filter(|own| own.omitted_rows() > 0);
        let selected = selected.map(|own| own.rows().len()).min();
        let slopes: Vec<_> = posteriors.iter().map(|own| overlooked::slopes(own)).collect();
        let has_slope = |&state: &usize| {
            slopes.iter().flatten().any(|own| own.shape.sloping_state() == Some(state))
        };
        let sloped = (0..domain.len()).filter(has_slope).collect();
        let posteriors = posteriors.into_iter().zip(&slopes);
        let posteriors = posteriors.map(|(own, slopes)| overlooked::with_slopes(own, slopes));
        let posteriors = posteriors.collect::<Result<Vec<_>, _>>()?;
        let bands = posteriors.iter().map(|posterior| {
            check::count("components", components, posterior.prior().components())?;
            JointBand::joining(posterior, &domain, share, true)
        });
        let (bands, origins) = (bands.collect::<Result<_, _>>()?, vec![0.0; components - 1]);
        Ok(Self {
            posteriors,
            bands,
            domain,
            delta: region.delta,
            origins,
            sloped,
            selected,
            doubts: Vec::new(),
        })
    }

    /// The same band, with its own copy of the posteriors.
    pub fn into_owned(self) -> BoxBand<'static> {
        let Self { posteriors, bands, domain, delta, origins, sloped, selected, doubts } = self;
        let posteriors = posteriors.into_iter().map(|own| Cow::Owned(own.into_owned())).collect();
        BoxBand { posteriors, bands, domain, delta, origins, sloped, selected, doubts }
    }

    /// Takes inputs as they were logged, for posteriors that count them from `origins`. Missing ones are zero.
    #[must_use]
    pub fn with_inputs_counted_from(mut self, origins: &[f64]) -> Self {
        self.origins.iter_mut().zip(origins).for_each(|(own, origin)| *own = *origin);
        self
    }

    /// Lists a fit's warnings with the [`assumptions`](Self::assumptions).
    #[must_use]
    pub fn with_doubts(self, doubts: &[String]) -> Self {
        Self { doubts: doubts.to_vec(), ..self }
    }

    /// The box, with an interval for each state.
    pub fn domain(&self) -> &[Interval] {
        &self.domain
    }

    /// Each output's band, with its multiplier and its slack.
    pub fn outputs(&self) -> &[JointBand] {
        &self.bands
    }

    /// What the bounds rest on.
    pub fn assumptions(&self) -> Vec<Assumption> {
        let fitted = || self.posteriors.iter().filter(|own| own.prior().is_fitted());
        let widest = fitted().map(|own| widening(own)).reduce(f64::max);
        let states = |holds: fn(&Posterior, usize, Interval) -> bool| {
            let any = |&state: &usize| {
                self.posteriors.iter().any(|own| holds(own, state, self.domain[state]))
            };
            Some((0..self.domain.len()).filter(any).collect::<Vec<_>>())
                .filter(|all| !all.is_empty())
        };
        let sloped = Some(self.sloped.clone()).filter(|all| !all.is_empty());
        [Assumption::Drawn { delta: self.delta }, Assumption::Noise]
            .into_iter()
            .chain(widest.map(|widening| Assumption::Fitted { widening }))
            .chain((fitted().count() < self.posteriors.len()).then_some(Assumption::Known))
            .chain(sloped.map(|states| Assumption::Sloped { states }))
            .chain(states(is_flat).map(|states| Assumption::Flat { states }))
            .chain(states(is_beyond).map(|states| Assumption::Extrapolated { states }))
            .chain(self.selected.map(|rows| Assumption::Selected { rows }))
            .chain(self.doubts.iter().cloned().map(Assumption::Doubt))
            .collect()
    }

    /// The bounds on f + Σⱼ gⱼ uⱼ, point by point and then output by output.
    ///
    /// `inputs` has a row for each of the `points`. For ordinary regression it is empty.
    pub fn bounds(&self, points: &[f64], inputs: &[f64]) -> Result<Vec<Interval>, BandError> {
        let (predicted, width) = (self.predict(points)?, self.origins.len());
        let count = points.len() / self.domain.len();
        check::count("input values", count * width, inputs.len())?;
        check::table("u", inputs, width.max(1))?;
        let (mut bounds, mut u) = (Vec::with_capacity(count * self.bands.len()), Vec::new());
        for point in 0..count {
            u.clear();
            u.extend(self.origins.iter().zip(&inputs[point * width..]).map(|(from, u)| u - from));
            bounds.extend(self.bands.iter().zip(&predicted).map(|(band, all)| {
                let at = all.at(point);
                around(at.mean_at(&u), band.half_width(&at, &u))
            }));
        }
        Ok(bounds)
    }

    /// The bounds on f and then on each gⱼ, point by point and then output by output. They hold on
    /// the same event as [`bounds`](Self::bounds).
    pub fn component_bounds(&self, points: &[f64]) -> Result<Vec<Interval>, BandError> {
        let (predicted, mut bounds) = (self.predict(points)?, Vec::new());
        // f is the response to inputs that were logged as zero.
        let idle: Vec<f64> = self.origins.iter().map(|origin| -origin).collect();
        for point in 0..points.len() / self.domain.len() {
            for (band, all) in self.bands.iter().zip(&predicted) {
                let at = all.at(point);
                let gain = |j: usize| around(at.mean(j), band.component_half_width(&at, j));
                bounds.push(around(at.mean_at(&idle), band.half_width(&at, &idle)));
                bounds.extend((1..=idle.len()).map(gain));
            }
        }
        Ok(bounds)
    }

    fn predict(&self, points: &[f64]) -> Result<Vec<Predictions>, BandError> {
        let states = self.domain.len();
        check::table("x", points, states)?;
        let mut entries = points.iter().zip(self.domain.iter().cycle()).enumerate();
        if let Some((at, (&value, side))) = entries.find(|(_, (x, side))| !side.contains(**x)) {
            let (row, state, low, high) = (at / states, at % states, side.lo(), side.hi());
            return Err(BandError::Outside { row, state, value, low, high });
        }
        self.posteriors.iter().map(|posterior| Ok(posterior.predict(points)?)).collect()
    }
}

fn require_rows(posterior: &Posterior) -> Result<(), BandError> {
    let (prior, rows) = (posterior.prior(), posterior.rows().len());
    let needed = ROWS_PER_HYPERPARAMETER * prior.components() * (1 + prior.states());
    match prior.is_fitted() && rows < needed {
        true => Err(BandError::Underdetermined { rows, needed }),
        false => Ok(()),
    }
}

fn is_flat(posterior: &Posterior, state: usize, side: Interval) -> bool {
    let prior = posterior.prior();
    let slopes = prior.trends().iter().any(|trend| trend.shape.sloping_state() == Some(state));
    let ignores = |kernel: &Kernel| side.width() < FLAT * kernel.lengthscales()[state];
    side.width() > 0.0 && !slopes && prior.kernel().components().iter().all(ignores)
}

fn is_beyond(posterior: &Posterior, state: usize, side: Interval) -> bool {
    let rows = posterior.rows();
    let values = rows.x().iter().skip(state).step_by(rows.states()).map(|&x| Interval::point(x));
    let near = values.reduce(Interval::hull).map(|range| range.widened(BEYOND * range.width()));
    !near.is_some_and(|near| near.contains(side.lo()) && near.contains(side.hi()))
}

fn around(mean: f64, half_width: f64) -> Interval {
    Interval::new(mean - half_width, mean + half_width)
}

fn domain(posteriors: &[Posterior], region: &Region) -> Result<Vec<Interval>, BandError> {
    let states = posteriors[0].prior().states();
    let end = |name, given: &[f64], state: usize, outer: fn(f64, f64) -> f64| {
        if given.is_empty() {
            let values =
                posteriors.iter().flat_map(|own| own.rows().x().iter().skip(state).step_by(states));
            return values.copied().reduce(outer).ok_or(BandError::Domain(states));
        }
        check::count(name, if given.len() == 1 { 1 } else { states }, given.len())?;
        check::table(name, given, given.len())?;
        Ok(given[state % given.len()])
    };
    let side = |state| {
        let low = end("low", &region.low, state, f64::min)?;
        let high = end("high", &region.high, state, f64::max)?;
        check::require(low <= high, "high", high, "at least `low`")?;
        Ok(Interval::new(low, high))
    };
    (0..states).map(side).collect()
}
