//! How fast a kernel, and the functions drawn from it, can vary.
//!
//! Each deviation here is that of a linear functional under the prior. So it also bounds the same
//! functional's deviation under any posterior, and, times ‖h‖, its value on any h of the kernel's
//! reproducing kernel Hilbert space.

use std::f64::consts::TAU;

use crate::kernel::Kernel;

impl Kernel {
    /// The Lipschitz constant of k(·, x′) in the Euclidean norm: s² max|κ′| / min l.
    pub fn lipschitz(&self) -> f64 {
        self.variance() * self.profile().steepest_slope() / self.shortest_lengthscale()
    }

    /// The constant C in sd(h(x) − h(x′)) ≤ C ‖x − x′‖, for a draw h: s √(−κ″(0)) / min l.
    ///
    /// It is also a Lipschitz constant of any posterior's deviation.
    pub fn increment_constant(&self) -> f64 {
        self.sd() * self.profile().slope_sd() / self.shortest_lengthscale()
    }

    /// The deviation of a draw's derivative along `state`: s √(−κ″(0)) / l.
    pub fn slope_sd(&self, state: usize) -> f64 {
        self.sd() * self.profile().slope_sd() / self.lengthscale(state)
    }

    /// A bound on the deviation of a draw's error under linear interpolation along `state`, between
    /// nodes that lie `spacing` apart.
    ///
    /// With ρ = spacing/(2l), it is 0.87 s ρ² for the squared exponential, 2.5 s ρ² for Matérn 5/2
    /// and 2.64 s ρ<sup>1.5</sup> for Matérn 3/2, plus a term for the circle's curvature if the
    /// state is periodic. For multilinear interpolation, add the bounds of the states.
    pub fn interpolation_sd(&self, state: usize, spacing: f64) -> f64 {
        let half = 0.5 * spacing.abs();
        let straight =
            self.sd() * self.profile().taylor_remainder_sd(half / self.lengthscale(state));
        straight + self.slope_sd(state) * self.curvature(state) * 0.5 * half * half
    }

    /// A bound on the deviation of ∂h(x) − ∂h(x′) along `state`, for a draw h and |xᵢ − xᵢ′| ≤ `offsets[i]`.
    pub fn slope_change_sd(&self, state: usize, offsets: &[f64]) -> f64 {
        if state >= self.states() || offsets.len() != self.states() {
            return f64::NAN;
        }
        let squared: f64 =
            offsets.iter().zip(self.lengthscales()).map(|(d, l)| (d / l).powi(2)).sum();
        let straight =
            self.sd() * self.profile().slope_change_sd(squared.sqrt()) / self.lengthscale(state);
        straight + self.slope_sd(state) * self.curvature(state) * offsets[state].abs()
    }

    fn lengthscale(&self, state: usize) -> f64 {
        self.lengthscales().get(state).copied().unwrap_or(f64::NAN)
    }

    fn curvature(&self, state: usize) -> f64 {
        self.periods().get(state).copied().flatten().map_or(0.0, |period| TAU / period)
    }

    fn shortest_lengthscale(&self) -> f64 {
        self.lengthscales().iter().copied().fold(f64::INFINITY, f64::min)
    }
}
