//! Vectorised covariance functions for Gaussian processes, with derivatives and Lipschitz constants.
