//! The functions that a learned model is compared with.

use numerics::Plant;

/// The true f and G of any [`Plant`].
pub trait Truth: Plant {
    /// f(x), one entry per chain.
    fn f(&self, x: &[f64]) -> Vec<f64> {
        let mut drift = vec![0.0; self.chains()];
        self.highest_derivatives(x, &vec![0.0; self.chains()], &mut drift);
        drift
    }

    /// G(x), row by row: entry `chain * chains + input`.
    fn g(&self, x: &[f64]) -> Vec<f64> {
        let (chains, drift) = (self.chains(), self.f(x));
        let (mut gains, mut forced) = (vec![0.0; chains * chains], vec![0.0; chains]);
        for input in 0..chains {
            let unit: Vec<f64> = (0..chains).map(|j| f64::from(j == input)).collect();
            self.highest_derivatives(x, &unit, &mut forced);
            for chain in 0..chains {
                gains[chain * chains + input] = forced[chain] - drift[chain];
            }
        }
        gains
    }
}

impl<P: Plant + ?Sized> Truth for P {}
