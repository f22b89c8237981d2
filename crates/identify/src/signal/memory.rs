//! Whether the plant remembers its inputs in a state that the model lacks.
//!
//! Noise and disturbances have nothing to do with the inputs of another time. A hidden state that the
//! inputs drive does: a stable one with their past. An unstable one, which a controller held up during
//! the log, stays bounded only because the later inputs suit it, so it shows in both directions alike.

use std::f64::consts::PI;

use numerics::quantile;

use super::cutoff::SHORTEST_STRIDE;
use super::instants::Instants;
use super::lag::lagged;
use super::resonance::band::narrowed;
use crate::evidence::MissingState;
use crate::screen::regression::Regression;
use crate::screen::span::{Span, centred, square};

/// Enough rows to measure the shares below, and the fewest on which chance won't reach them.
const MOST_ROWS: usize = 3000;
const FEWEST_ROWS: usize = 150;
/// Fits are compared in the median of this many blocks, so that no single event decides.
const BLOCKS: usize = 20;
/// A state is missing if the fit with it leaves at most this share of what the fit without it leaves.
const PLAIN: f64 = 0.5;
/// It must also carry this share of the inputs' effect. The filters themselves are no truer than that.
const SLIGHTEST: f64 = 0.02;
/// It is unstable if its fit beats that of any one stable state by this factor.
const DECISIVE: f64 = 0.9;
/// The time constants that are tried, in strides.
const MEMORIES: [f64; 5] = [1.0, 2.0, 4.0, 8.0, 16.0];
/// The earlier rows whose inputs stand for a state that oscillates.
const ECHOES: usize = 6;

/// The missing state that the log shows most plainly. `delay` is in samples.
pub(super) fn missing_state(rows: &Instants, delay: f64) -> Option<MissingState> {
    within_band(rows, delay).or_else(|| {
        // The cutoff falls until the model fits, which can take it below the state and most of the input.
        let widest = Instants::whole(rows.grid, rows.order, SHORTEST_STRIDE, delay);
        let is_cut_off = |&frequency: &f64| frequency * rows.stride > PI;
        let hides = widest.len() >= FEWEST_ROWS
            && typical_frequencies(&widest, delay).iter().any(is_cut_off);
        hides.then(|| within_band(&widest.moving(), delay))?
    })
}

fn within_band(rows: &Instants, delay: f64) -> Option<MissingState> {
    let rows = Some(rows.untapered()).filter(|rows| rows.len() >= FEWEST_ROWS)?;
    let rows = narrowed(&rows, &typical_frequencies(&rows, delay), delay).at_most(MOST_ROWS);
    let data = rows.columns(delay);
    let regression = Regression::new(&data, &rows.grid.periods);
    let columns = |all: Vec<Vec<f64>>| all.iter().map(|own| centred(own)).collect::<Vec<_>>();
    let shifted = |strides: f64| columns(rows.inputs(delay + strides * rows.stride));
    let remembered = |strides: f64, both_ways: bool| {
        let lag = strides * rows.stride;
        let signals = rows.inputs_after(|input| {
            let mut past = lagged(input.iter().copied(), lag);
            if both_ways {
                let future = lagged(input.iter().rev().copied(), lag);
                past.iter_mut().zip(future.iter().rev()).for_each(|(sum, future)| *sum += future);
            }
            past
        });
        columns(rows.as_inputs(delay, &signals))
    };

    // Slope and curvature stand for an error in the delay, and for any lag or mode above the band.
    let (earlier, later) = (shifted(0.25), shifted(-0.25));
    let less = |(a, b): (&Vec<f64>, &Vec<f64>)| a.iter().zip(b).map(|(a, b)| a - b).collect();
    let model = regression.span(&data.inputs, regression.gain_varies(&data.inputs));
    let plain = model.extension().with(earlier.iter().zip(&later).map(less));
    let chains = regression.chains(&data.inputs);
    let fast = plain.extension().with(earlier);
    let pasts = MEMORIES.map(|strides| remembered(strides, false));
    let echoes = (1..=ECHOES).flat_map(|rows| shifted(rows as f64));
    let stable = fast.extension().with(pasts.iter().flatten().cloned().chain(echoes));
    let singles: Vec<Span> = pasts.into_iter().map(|past| plain.extension().with(past)).collect();
    let unstable = MEMORIES.map(|strides| plain.extension().with(remembered(strides, true)));

    let of_chain = |(chain, target): (usize, &Vec<f64>)| {
        let [without, quick] = [&plain, &fast].map(|span| Misfit::new(span, target));
        let pushes = chains[chain].gain.iter().zip(&data.inputs);
        let effect: f64 = pushes.map(|(gain, input)| gain * gain * square(&centred(input))).sum();
        let share = |with: &Misfit, without: &Misfit| {
            ((without.total() - with.total()) / effect).max(0.0).sqrt().min(1.0)
        };
        let best = |spans: &[Span]| {
            let fits = spans.iter().map(|span| Misfit::new(span, target));
            fits.min_by(|a, b| a.over(&without).total_cmp(&b.over(&without)))
        };
        let (both_ways, one_way) = (best(&unstable)?, best(&singles)?);
        let ratio = both_ways.over(&without);
        let is_unstable =
            ratio < PLAIN.min(DECISIVE * one_way.over(&without).min(quick.over(&without)));
        let found = if is_unstable {
            share(&both_ways, &without)
        } else {
            let with = Misfit::new(&stable, target);
            if with.over(&quick) < PLAIN { share(&with, &quick) } else { 0.0 }
        };
        (found > SLIGHTEST).then_some(MissingState { chain, share: found, is_unstable })
    };
    let found = regression.targets().iter().enumerate().filter_map(of_chain);
    found.max_by(|a, b| a.is_unstable.cmp(&b.is_unstable).then(a.share.total_cmp(&b.share)))
}

/// The root mean square frequency of each input, in radians per sample. Far above it, the residuals are
/// only the sensor's noise, which would hide any state.
fn typical_frequencies(rows: &Instants, delay: f64) -> Vec<f64> {
    let (rows, spacing) = (rows.at_most(MOST_ROWS), 0.25 * rows.stride);
    let frequency = |(early, late): (Vec<f64>, Vec<f64>)| {
        let change: f64 = early.iter().zip(&late).map(|(early, late)| (late - early).powi(2)).sum();
        (change / square(&centred(&late)).max(f64::MIN_POSITIVE)).sqrt() / spacing
    };
    rows.inputs(delay + spacing).into_iter().zip(rows.inputs(delay)).map(frequency).collect()
}

/// The sum of squares that a fit leaves in each block.
struct Misfit(Vec<f64>);

impl Misfit {
    fn new(span: &Span, target: &[f64]) -> Self {
        let residual = span.residual(target.to_vec());
        Self(residual.chunks(residual.len().div_ceil(BLOCKS).max(1)).map(square).collect())
    }

    fn total(&self) -> f64 {
        self.0.iter().sum()
    }

    /// The ratio to another misfit in the typical block.
    fn over(&self, other: &Self) -> f64 {
        quantile(self.0.iter().zip(&other.0).map(|(own, other)| own / other), 0.5)
    }
}
