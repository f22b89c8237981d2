//! From a fill distance to a bound on the posterior variance, and to the ρ-gap.
//!
//! Equation numbers are those of Lederer, Capone, Umlauft and Hirche (2020).

use numerics::{ArgumentError, check};

use crate::correlation::Correlation;
use crate::error::{Error, require_magnitude, require_neighbours};
use crate::window::Window;

/// The prior standard deviations of the model y = f(x) + Σⱼ gⱼ(x) uⱼ + noise.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Deviations<'a> {
    /// The prior deviation of f, s<sub>f</sub>.
    pub f: f64,
    /// The prior deviation of each gⱼ, s<sub>gⱼ</sub>, one per input.
    pub g: &'a [f64],
    /// The deviation of the noise on the targets, s<sub>on</sub>.
    pub noise: f64,
}

/// What a controller asks of one function at one state: that `factor` (√β σ + γ) ≤ `tolerance`.
///
/// In words, the band on the function's error, times what multiplies it in the dynamics, must stay
/// within what the feedback can overcome. It is V̇<sub>σ</sub> ≤ ξ, from equations (25) and (26) of
/// Lederer et al. (2020), divided by |∂V/∂eₙ| for the Lyapunov function V.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Demand {
    /// The error that the feedback can overcome, ξ / |∂V/∂eₙ|.
    /// For V = r²/2 and ξ = χ |V̇<sub>nom</sub>| = χ k<sub>c</sub> r², it is χ
    /// k<sub>c</sub> |r|.
    pub tolerance: f64,
    /// What multiplies the function in the dynamics: 1 for f, and the control πⱼ for gⱼ.
    pub factor: f64,
    /// β of the error band √β σ + γ, where σ is the posterior deviation.
    pub beta: f64,
    /// γ of the error band: the part that data doesn't shrink.
    pub gamma: f64,
}

/// How far the data near a state is from meeting a [`Demand`]. No field is ever NaN.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gap {
    /// The ρ-gap, ρ = φ² − φ̄², where φ is the M-fill distance (Definition 2).
    /// It is −∞ where no data is needed, and otherwise ∞ where fewer
    /// than M rows count.
    pub rho: f64,
    /// The level θ that ρ must not pass.
    /// It is negative: the price of noise and of telling f from g. For the squared
    /// exponential it is (30) or (36), whatever the demand.
    pub theta: f64,
    /// φ̄ of (29) or (35): the fill distance that noiseless data of this function alone would need.
    /// It is 0 where γ uses up the tolerance, and ∞ where no data is needed.
    pub required_distance: f64,
}

impl Gap {
    /// Whether ρ ≤ θ, which proves that the demand is met (Theorem 1, Corollary 1). The converse
    /// doesn't hold: the bound sees only M rows.
    pub fn suffices(&self) -> bool {
        self.rho <= self.theta
    }
}

/// A bound on the posterior variance σ² of f or of one gⱼ, from the M-fill distance φ alone:
///
/// > σ² ≤ s² (1 − w κ(φ)²), with w = c / (s<sub>f</sub>² + Σⱼ ūⱼ² s<sub>gⱼ</sub>² +
/// > s<sub>on</sub>² / M).
///
/// Here κ is the kernel's correlation, and u̲ and ūⱼ are the [`Window`]'s lower and upper limits.
/// For f, s = s<sub>f</sub> and c = s<sub>f</sub>², which is (33). For gⱼ, s = s<sub>gⱼ</sub> and
/// c = u̲² s<sub>gⱼ</sub>², from (37). The prior means are taken as known. On a periodic axis, the
/// bound also holds for a kernel of the chord, which is never longer than the arc.
#[derive(Clone, Debug)]
pub struct VarianceBound<K> {
    correlation: K,
    prior_sd: f64,
    /// w: the share of a row's variance that is this function's.
    share: f64,
}

impl<K: Correlation> VarianceBound<K> {
    /// The bound for the function that `window` is for, whose kernel has this `correlation`.
    pub fn new(
        deviations: Deviations,
        correlation: K,
        window: &Window,
        m: usize,
    ) -> Result<Self, Error> {
        let Deviations { f, g, noise } = deviations;
        require_neighbours(m)?;
        check::count("deviations of g", window.upper.len(), g.len())?;
        for &deviation in [f, noise].iter().chain(g) {
            require_magnitude("a standard deviation", deviation)?;
        }
        let at_zero = correlation.at(0.0);
        check::require(
            (at_zero - 1.0).abs() < 1e-12,
            "the correlation at distance 0",
            at_zero,
            "1",
        )?;

        let (prior_sd, least_factor) = window.floor.map_or((f, 1.0), |(j, lower)| (g[j], lower));
        let own = (prior_sd * least_factor).powi(2);
        let varying = g.iter().zip(&window.upper).filter(|&(&sd, _)| sd > 0.0);
        let from_inputs: f64 = varying.map(|(sd, limit)| (sd * limit).powi(2)).sum();
        let total = f * f + from_inputs + noise * noise / m as f64;
        // Below 1, so that θ < 0 and a demand that γ alone breaks is never called met.
        let share = if own > 0.0 { (own / total).min(1.0 - 8.0 * f64::EPSILON) } else { 0.0 };
        Ok(Self { correlation, prior_sd, share })
    }

    /// The bound on σ² at a state with this M-fill distance.
    pub fn variance(&self, fill_distance: f64) -> Result<f64, Error> {
        require_distance(fill_distance)?;
        let kappa =
            if fill_distance.is_finite() { self.correlation.at(fill_distance) } else { 0.0 };
        check::require(kappa.abs() <= 1.0 + 1e-12, "the correlation", kappa, "between 0 and 1")?;
        Ok(self.prior_sd.powi(2) * (1.0 - self.share * kappa.clamp(0.0, 1.0).powi(2)))
    }

    /// The ρ-gap at a state with this M-fill distance.
    ///
    /// The demand allows the share q = (tolerance − γ |factor|)² / (β s² factor²) of the prior
    /// variance. Then κ(φ̄)² = 1 − q, and w κ(φ)² = 1 − q where φ² = φ̄² + θ.
    pub fn gap(&self, fill_distance: f64, demand: Demand) -> Result<Gap, Error> {
        require_distance(fill_distance)?;
        let allowed = self.allowed_share(demand)?;
        if allowed >= 1.0 {
            let theta = self.signed_reach(self.share.ln());
            return Ok(Gap { rho: f64::NEG_INFINITY, theta, required_distance: f64::INFINITY });
        }
        let decay = -(-allowed).ln_1p();
        let required = self.signed_reach(decay);
        Ok(Gap {
            rho: fill_distance.powi(2) - required,
            theta: (self.signed_reach(decay + self.share.ln()) - required).min(-f64::MIN_POSITIVE),
            required_distance: required.sqrt(),
        })
    }

    /// The share q of the prior variance that the demand allows.
    fn allowed_share(&self, demand: Demand) -> Result<f64, Error> {
        let Demand { tolerance, factor, beta, gamma } = demand;
        require_magnitude("the tolerance", tolerance)?;
        require_magnitude("the factor's magnitude", factor.abs())?;
        require_magnitude("β", beta)?;
        require_magnitude("γ", gamma)?;
        let room = tolerance - gamma * factor.abs();
        Ok(if factor == 0.0 {
            f64::INFINITY
        } else if room <= 0.0 {
            0.0
        } else {
            (room / (beta.sqrt() * self.prior_sd * factor)).powi(2)
        })
    }

    /// The squared reach, continued as an odd function. A negative decay means that even rows at
    /// the state itself fall short, and the squared exponential's formula continues the same way.
    fn signed_reach(&self, decay: f64) -> f64 {
        if decay == 0.0 || decay.is_infinite() {
            return if decay == 0.0 { 0.0 } else { decay };
        }
        self.correlation.squared_reach(decay.abs()).max(f64::MIN_POSITIVE).copysign(decay)
    }
}

fn require_distance(fill_distance: f64) -> Result<(), ArgumentError> {
    check::require(fill_distance >= 0.0, "the fill distance", fill_distance, "at least 0")
}
