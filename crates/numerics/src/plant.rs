//! Plants in canonical form, and the integrator that advances them.

/// Chains of integrators whose highest derivatives are f(x) + G(x) u, with one input per chain.
///
/// The state lists chain after chain, each from its position up to derivative `order − 1`.
pub trait Plant: Sync {
    /// The number of states in each chain.
    fn order(&self) -> usize;

    /// The number of chains, and of inputs.
    fn chains(&self) -> usize {
        1
    }

    /// Writes f(x) + G(x) u, one entry per chain.
    fn highest_derivatives(&self, x: &[f64], u: &[f64], out: &mut [f64]);

    /// Writes ẋ, one entry per state. They are NaN if a slice has the wrong length.
    fn rates(&self, x: &[f64], u: &[f64], out: &mut [f64]) {
        let (order, chains) = (self.order(), self.chains());
        let states = order * chains;
        if order == 0 || [x.len(), u.len(), out.len()] != [states, chains, states] {
            return out.fill(f64::NAN);
        }
        self.highest_derivatives(x, u, &mut out[..chains]);
        // Last chain first, so that no entry is overwritten before it is moved.
        for chain in (0..chains).rev() {
            let (first, last) = (chain * order, (chain + 1) * order - 1);
            out[last] = out[chain];
            out[first..last].copy_from_slice(&x[first + 1..=last]);
        }
    }
}

/// The classical fourth-order Runge–Kutta method. It owns its scratch space, so steps don't allocate.
#[derive(Clone, Debug)]
pub struct Rk4 {
    slope: Vec<f64>,
    probe: Vec<f64>,
    sum: Vec<f64>,
}

impl Rk4 {
    /// An integrator for `states` states.
    pub fn new(states: usize) -> Self {
        Self { slope: vec![0.0; states], probe: vec![0.0; states], sum: vec![0.0; states] }
    }

    /// Advances `x` from `t` to `t + dt`. `rates(t, x, out)` writes ẋ.
    ///
    /// An `x` with another number of states becomes NaN.
    pub fn step(
        &mut self,
        t: f64,
        dt: f64,
        x: &mut [f64],
        mut rates: impl FnMut(f64, &[f64], &mut [f64]),
    ) {
        if x.len() != self.sum.len() {
            return x.fill(f64::NAN);
        }
        self.slope.fill(0.0);
        self.sum.fill(0.0);
        for (lead, weight) in [(0.0, 1.0), (0.5, 2.0), (0.5, 2.0), (1.0, 1.0)] {
            for ((probe, x), slope) in self.probe.iter_mut().zip(&*x).zip(&self.slope) {
                *probe = x + lead * dt * slope;
            }
            rates(t + lead * dt, &self.probe, &mut self.slope);
            for (sum, slope) in self.sum.iter_mut().zip(&self.slope) {
                *sum += weight * slope;
            }
        }
        for (x, sum) in x.iter_mut().zip(&self.sum) {
            *x += dt / 6.0 * sum;
        }
    }
}
