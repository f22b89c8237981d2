//! The fill distance and the variance bound of one unknown function.

use fill_distance::{
    Correlation, Coverage, Demand, Deviations, Gap, Metric, VarianceBound, Window,
};
use gp_core::{Prior, Rows, Shape};
use kernels::Profile;

use crate::error::ControlError;

/// Rows that are more length scales away than this count for nothing, which keeps φ̄ finite.
const HORIZON: f64 = 10.0;

/// What the data near one state says about one function. Distances are in its length scales.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reading {
    /// φ: the M-fill distance over the rows whose inputs reveal this function.
    pub fill_distance: f64,
    /// The bound on the function's posterior deviation that φ gives, by (33) or (37). It takes any
    /// linear trend as known.
    pub sd_bound: f64,
    /// ρ, and the θ below which the data suffices.
    pub gap: Gap,
}

/// The least correlation of a function, trends included, between states a given distance apart.
#[derive(Clone, Copy, Debug)]
struct Decay {
    profile: Profile,
    /// The kernel's share of the variance.
    local: f64,
    /// The constant trends' share, less that of the signs, which may differ at any distance.
    lasting: f64,
}

impl Correlation for Decay {
    fn at(&self, distance: f64) -> f64 {
        match distance {
            0.0 => 1.0,
            HORIZON.. => 0.0,
            _ => (self.local * self.profile.correlation(distance) + self.lasting).max(0.0),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Gauge {
    pub(crate) coverage: Coverage,
    bound: VarianceBound<Decay>,
}

impl Gauge {
    pub(crate) fn new(
        prior: &Prior,
        component: usize,
        rows: &Rows,
        window: &Window,
        neighbours: usize,
    ) -> Result<Self, ControlError> {
        let kernels = prior.kernel().components();
        // Slopes are learned from all the rows at once, so no neighbourhood can lack data on them.
        let level = || prior.trends().iter().filter(|trend| trend.shape.sloping_state().is_none());
        let trends = |component| level().filter(move |trend| trend.component == component);
        let deviations: Vec<f64> = (kernels.iter().enumerate())
            .map(|(c, kernel)| trends(c).fold(kernel.sd(), |sd, trend| sd.hypot(trend.sd)))
            .collect();
        let (kernel, variance) = (&kernels[component], deviations[component].powi(2));
        let signed = trends(component).map(|trend| {
            trend.sd.powi(2) * if trend.shape == Shape::Constant { 1.0 } else { -1.0 }
        });
        let share = |part: f64| part / variance.max(f64::MIN_POSITIVE);
        let decay = Decay {
            profile: kernel.profile(),
            local: share(kernel.variance()),
            lasting: share(signed.sum()),
        };
        let deviations =
            Deviations { f: deviations[0], g: &deviations[1..], noise: prior.noise_sd() };
        let metric = Metric::scaled(kernel.lengthscales())?.with_periods(kernel.periods())?;
        Ok(Self {
            bound: VarianceBound::new(deviations, decay, window, neighbours)?,
            coverage: Coverage::new(rows.x(), rows.u(), metric, window.clone())?,
        })
    }

    pub(crate) fn read(&self, fill_distance: f64, demand: Demand) -> Result<Reading, ControlError> {
        Ok(Reading {
            fill_distance,
            sd_bound: self.bound.variance(fill_distance)?.sqrt(),
            gap: self.bound.gap(fill_distance, demand)?,
        })
    }
}

/// The window of f, then of each gⱼ. Each admits about `share` of the rows: for f those whose
/// inputs are all smallest, and for gⱼ those whose uⱼ is largest.
pub(crate) fn windows(rows: &Rows, share: f64) -> Result<Vec<Window>, ControlError> {
    let sizes = |j: usize| rows.iter().map(move |(_, u, _)| u[j].abs());
    let largest: Vec<f64> = (0..rows.inputs()).map(|j| sizes(j).fold(0.0, f64::max)).collect();
    let ranked = |mut values: Vec<f64>| {
        let rank = ((share * values.len() as f64).ceil() as usize).saturating_sub(1);
        values.sort_by(f64::total_cmp);
        values.get(rank).map_or(0.0, |value| value.abs())
    };
    let relative =
        |u: &[f64]| u.iter().zip(&largest).fold(0.0, |a, (u, top)| (u / top).abs().max(a));
    // The margin keeps the row that sets the level inside after rounding.
    let level = ranked(rows.iter().map(|(_, u, _)| relative(u)).collect()) * (1.0 + 1e-12);
    let for_f = Window::for_f(&largest.iter().map(|top| level * top).collect::<Vec<_>>());
    let for_g = (0..rows.inputs())
        .map(|j| Window::for_g(j, ranked(sizes(j).map(|size| -size).collect()), &largest));
    Ok(std::iter::once(for_f).chain(for_g).collect::<Result<_, _>>()?)
}
